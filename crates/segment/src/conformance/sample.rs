//! Segments to append, and what a read of them must show.

use crate::crypto::sha256;
use crate::{
    Append, Header, LedgerId, Position, Record, Records, Seal, SegmentStore, StoreError, Target,
    Visitor,
};

const AWKWARD: [&str; 12] =
    ["", " ", "007", "1e3", "NULL", "\\N", "a\0b", "a\0c", "'\";--", "\t\r\n\\", "é", "e\u{301}😀"];

/// A segment with the right shape. A store checks no signature, so it has none.
#[derive(Clone)]
pub(super) struct Sample {
    pub(super) header: Header,
    pub(super) previous: Option<String>,
    pub(super) seal: Seal,
    batches: Vec<Records>,
}

impl Sample {
    /// The segment after `before`. Samples with different `author`s differ.
    pub(super) fn after(before: Option<&Self>, author: usize, record_count: u64) -> Self {
        let segment = before.map_or(1, |before| before.seal.segment + 1);
        let first_seq = before.map_or(1, |before| before.seal.first_seq + before.seal.record_count);
        let mut batches = vec![Records::starting_at(first_seq)];
        for seq in first_seq..first_seq + record_count {
            let (id, key) = (format!("kit.é-1-{seq}"), Self::key(author, seq));
            let target = match seq % 5 {
                0 => Target::AliasOf(&id),
                1 => Target::Assigned { family: "", id: &id },
                _ => Target::Assigned { family: "run\0s", id: &id },
            };
            let last = batches.len() - 1;
            batches[last].push(Record {
                key: &key,
                target,
                supersedes: (seq % 3 == 0).then_some(&id),
            });
            if batches[last].is_full() {
                batches.push(batches[last].successor());
            }
        }
        let name = format!("{segment} by {author}");
        let seal = Seal {
            segment,
            first_seq,
            record_count,
            created_at: "2026-01-02T03:04:05Z".into(),
            subject: format!("{{\"z\": \"\\u0000 é\",  \"a\": \"{name}\"}}"),
            body_sha256: sha256(&[name.as_bytes()]).to_string(),
            signatures: "[ {\"role\": \"kit\"} ]".into(),
        };
        let header = before.map_or_else(
            || Header { ledger: LedgerId::new(format!("{author:032}")), series: "007".into() },
            |before| before.header.clone(),
        );
        Self {
            header,
            previous: before.map(|before| before.seal.body_sha256.clone()),
            seal,
            batches,
        }
    }

    fn key(author: usize, seq: u64) -> String {
        match AWKWARD.get(seq as usize - 1) {
            Some(key) => (*key).into(),
            None if seq == 20 => "long ".repeat(20_000),
            None => format!("w:{author}:{seq}"),
        }
    }

    /// A history whose segments have these numbers of records.
    pub(super) fn history(record_counts: &[u64]) -> Vec<Self> {
        let mut history = Vec::new();
        for &count in record_counts {
            history.push(Self::after(history.last(), 0, count));
        }
        history
    }

    pub(super) fn as_append(&self) -> Append<'_> {
        Append::sealed(
            &self.header,
            self.previous.as_deref(),
            &self.seal,
            self.batches.iter().cloned(),
        )
    }
}

/// One call that a store made to its visitor.
#[derive(Debug, PartialEq)]
pub(super) enum Shown {
    Header(Header),
    Seal(Seal),
    Record(u64, String, [Option<String>; 4]),
}

impl Visitor for Vec<Shown> {
    fn header(&mut self, header: Header) {
        self.push(Shown::Header(header));
    }

    fn seal(&mut self, seal: Seal) {
        self.push(Shown::Seal(seal));
    }

    fn record(&mut self, seq: u64, record: Record<'_>) {
        let columns = record.columns().map(|column| column.map(String::from));
        self.push(Shown::Record(seq, record.key.into(), columns));
    }
}

pub(super) fn read(store: &mut dyn SegmentStore, from: Position) -> Result<Vec<Shown>, StoreError> {
    let mut shown = Vec::new();
    store.read(from, &mut shown).map(|()| shown)
}

/// Compares what a read from `from` showed with what `history` holds.
pub(super) fn compare(shown: &[Shown], history: &[Sample], from: Position) -> Result<(), String> {
    let mut expected = Vec::<Shown>::new();
    expected.extend(history.first().map(|first| Shown::Header(first.header.clone())));
    for sample in history.iter().filter(|sample| sample.seal.segment >= from.segment) {
        expected.seal(sample.seal.clone());
    }
    for batch in history.iter().flat_map(|sample| &sample.batches) {
        for (seq, record) in batch.seqs().zip(batch.iter()).filter(|(seq, _)| *seq >= from.seq) {
            expected.record(seq, record);
        }
    }
    let describe = |item: Option<&Shown>| item.map_or("nothing".into(), |item| format!("{item:?}"));
    match (0..shown.len().max(expected.len())).find(|&at| shown.get(at) != expected.get(at)) {
        None => Ok(()),
        Some(at) => Err(format!(
            "a read from {from:?} showed {:.300} where {:.300} was due",
            describe(shown.get(at)),
            describe(expected.get(at))
        )),
    }
}
