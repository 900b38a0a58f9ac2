//! Turns one chunk's text into Tantivy's postings.
//!
//! Tantivy's own writer allocates for each document and grows a list for each term. A chunk is
//! small enough to note every token in one array and sort that once, which is several times faster.

use std::hash::BuildHasher;
use std::io;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::FieldSerializer;

use crate::analyzer::Analyzer;

#[derive(Clone, Copy, Default)]
struct Occurrence {
    row: u32,
    position: u32,
}

struct Term {
    spelling: Range<usize>,
    occurrences: usize,
}

#[derive(Default)]
pub(crate) struct Inverter {
    analyzer: Analyzer,
    hasher: RandomState,
    /// Indexes into `terms`.
    table: HashTable<usize>,
    terms: Vec<Term>,
    spellings: Vec<u8>,
    /// Every token with its term, in reading order.
    tokens: Vec<(usize, Occurrence)>,
    /// The token count of each finished row, in Tantivy's one-byte code.
    lengths: Vec<u8>,
    row_start: usize,
    next: Occurrence,
}

impl Inverter {
    /// Adds one text to the current row.
    pub(crate) fn push(&mut self, text: &str) {
        let Self { analyzer, hasher, table, terms, spellings, tokens, next, .. } = self;
        analyzer.tokens(text, |token| {
            let token = token.as_bytes();
            let spelling = |term: &usize| &spellings[terms[*term].spelling.clone()];
            let term = *table
                .entry(
                    hasher.hash_one(token),
                    |term| spelling(term) == token,
                    |term| hasher.hash_one(spelling(term)),
                )
                .or_insert(terms.len())
                .get();
            if term == terms.len() {
                let start = spellings.len();
                spellings.extend_from_slice(token);
                terms.push(Term { spelling: start..spellings.len(), occurrences: 0 });
            }
            terms[term].occurrences += 1;
            tokens.push((term, *next));
            next.position = next.position.saturating_add(1);
        });
        // A gap, so that no phrase runs from one text into the next.
        next.position = next.position.saturating_add(1);
    }

    pub(crate) fn end_row(&mut self) {
        let length = u32::try_from(self.tokens.len() - self.row_start).unwrap_or(u32::MAX);
        self.lengths.push(FieldNormReader::fieldnorm_to_id(length));
        self.row_start = self.tokens.len();
        self.next = Occurrence { row: self.next.row + 1, position: 0 };
    }

    pub(crate) fn token_count(&self) -> u64 {
        self.tokens.len() as u64
    }

    pub(crate) fn lengths(&self) -> &[u8] {
        &self.lengths
    }

    /// Writes every term in byte order, with its rows and positions.
    pub(crate) fn write(&self, mut out: FieldSerializer<'_>) -> io::Result<()> {
        let mut ends = Vec::with_capacity(self.terms.len());
        let mut total = 0;
        for term in &self.terms {
            ends.push(total);
            total += term.occurrences;
        }
        let mut by_term = vec![Occurrence::default(); total];
        for &(term, occurrence) in &self.tokens {
            by_term[ends[term]] = occurrence;
            ends[term] += 1;
        }

        let spelling = |term: usize| &self.spellings[self.terms[term].spelling.clone()];
        let mut order: Vec<_> =
            (0..ends.len()).map(|term| (prefix(spelling(term)), term)).collect();
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| spelling(a.1).cmp(spelling(b.1))));

        let mut gaps = Vec::new();
        for (_, term) in order {
            let occurrences = &by_term[ends[term] - self.terms[term].occurrences..ends[term]];
            let rows = occurrences.chunk_by(|a, b| a.row == b.row);
            out.new_term(spelling(term), rows.clone().count() as u32, true)?;
            for row in rows {
                gaps.clear();
                gaps.push(row[0].position);
                gaps.extend(row.windows(2).map(|pair| pair[1].position - pair[0].position));
                out.write_doc(row[0].row, row.len() as u32, &gaps);
            }
            out.close_term()?;
        }
        out.close()
    }
}

/// The first eight bytes, as a number that sorts as they do.
fn prefix(spelling: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes.iter_mut().zip(spelling).for_each(|(slot, byte)| *slot = *byte);
    u64::from_be_bytes(bytes)
}
