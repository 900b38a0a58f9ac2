//! Records, alone and in batches.

use std::ops::Range;

/// One binding of a key, as it is stored and signed. Any text may be empty or hold NUL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The source key.
    pub key: &'a str,
    /// What the key is bound to.
    pub target: Target<'a>,
    /// The id that the key had until now, if it had one.
    pub supersedes: Option<&'a str>,
}

/// What a record binds its key to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// An id of its own.
    Assigned {
        /// The id's family.
        family: &'a str,
        /// The id.
        id: &'a str,
    },
    /// An id that another record assigns.
    AliasOf(&'a str),
}

impl<'a> Record<'a> {
    /// The record with the columns `key` and `[family, id, alias_of, supersedes]`, unless they
    /// are neither an assignment nor an alias.
    #[inline]
    pub fn from_columns(key: &'a str, columns: [Option<&'a str>; 4]) -> Option<Self> {
        let target = match columns {
            [Some(family), Some(id), None, _] => Target::Assigned { family, id },
            [None, None, Some(id), _] => Target::AliasOf(id),
            _ => return None,
        };
        Some(Self { key, target, supersedes: columns[3] })
    }

    /// The columns `[family, id, alias_of, supersedes]`.
    #[inline]
    pub fn columns(&self) -> [Option<&'a str>; 4] {
        match self.target {
            Target::Assigned { family, id } => [Some(family), Some(id), None, self.supersedes],
            Target::AliasOf(id) => [None, None, Some(id), self.supersedes],
        }
    }
}

/// Records with consecutive `seq` numbers, in one buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Records {
    first_seq: u64,
    text: String,
    rows: Vec<Row>,
}

/// Where a record's key, family, id and superseded id begin, and where the last ends.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    bounds: [usize; 5],
    alias: bool,
    supersedes: bool,
}

/// A batch this large is worth a hand-over between threads, and still fits a core's cache.
const FULL_BYTES: usize = 256 * 1024;
const FULL_ROWS: usize = 4096;

impl Records {
    /// An empty batch whose first record will have the number `first_seq`.
    pub fn starting_at(first_seq: u64) -> Self {
        Self { first_seq, text: String::new(), rows: Vec::new() }
    }

    /// An empty batch that follows this one, with room for as much.
    pub fn successor(&self) -> Self {
        Self {
            first_seq: self.seqs().end,
            text: String::with_capacity(self.text.len().min(FULL_BYTES) + 1024),
            rows: Vec::with_capacity(self.rows.len() + 64),
        }
    }

    /// Adds the next record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) {
        let (family, id, alias) = match record.target {
            Target::Assigned { family, id } => (family, id, false),
            Target::AliasOf(id) => ("", id, true),
        };
        let mut bounds = [self.text.len(); 5];
        let parts = [record.key, family, id, record.supersedes.unwrap_or("")];
        for (end, part) in bounds[1..].iter_mut().zip(parts) {
            self.text.push_str(part);
            *end = self.text.len();
        }
        self.rows.push(Row { bounds, alias, supersedes: record.supersedes.is_some() });
    }

    /// Whether it is time to start another batch.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL_BYTES || self.rows.len() >= FULL_ROWS
    }

    /// The records' `seq` numbers.
    #[inline]
    pub fn seqs(&self) -> Range<u64> {
        self.first_seq..self.first_seq + self.rows.len() as u64
    }

    /// The records, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> + Clone {
        self.rows.iter().map(|row| {
            let part = |at: usize| &self.text[row.bounds[at]..row.bounds[at + 1]];
            let target = if row.alias {
                Target::AliasOf(part(2))
            } else {
                Target::Assigned { family: part(1), id: part(2) }
            };
            Record { key: part(0), target, supersedes: row.supersedes.then(|| part(3)) }
        })
    }

    /// All of the records' text, run together.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}
