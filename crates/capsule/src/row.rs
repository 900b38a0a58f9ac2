//! One object of a selection.

use std::fmt;
use std::ops::Range;

use arrow_array::StringArray;
use frostline_key::Digest;
use serde::{Deserialize, Serialize};

use crate::{Reason, Section};

/// One object of a selection, and why it is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    /// The row's role and kind.
    pub section: Section,
    /// An entry's id, a link's id, or a Version's digest.
    pub id: &'a str,
    /// An entry's labels, or a link's type.
    pub labels: Labels<'a>,
    /// A member's content digest.
    pub digest: Option<Digest>,
    /// False for a store-minted id, and for a link with such an end.
    pub stable: bool,
    /// The rule that put the row there.
    pub reason: Reason,
    /// The starting entry that the traversal came from.
    pub root: Option<&'a str>,
    /// The entry one step back.
    pub predecessor: Option<&'a str>,
    /// The link between the predecessor and this entry.
    pub via_link: Option<&'a str>,
    /// Steps from the root.
    pub depth: Option<u32>,
    /// How many links join a boundary entry to active entries.
    pub links: Option<u64>,
    /// A member's evidence, as the JSON of a [`Disclosure`].
    pub evidence: Option<&'a str>,
}

impl<'a> Row<'a> {
    /// A stable row with no labels, digest, explanation or evidence.
    pub fn new(section: Section, id: &'a str, reason: Reason) -> Self {
        Self {
            section,
            id,
            labels: Labels::many(&[]),
            digest: None,
            stable: true,
            reason,
            root: None,
            predecessor: None,
            via_link: None,
            depth: None,
            links: None,
            evidence: None,
        }
    }

    /// The name of the first column in which two rows differ.
    pub fn first_difference(&self, other: &Self) -> Option<&'static str> {
        let columns = [
            ("role", self.section.role() == other.section.role()),
            ("kind", self.section.kind() == other.section.kind()),
            ("id", self.id == other.id),
            ("labels", self.labels == other.labels),
            ("digest", self.digest == other.digest),
            ("stable", self.stable == other.stable),
            ("reason", self.reason == other.reason),
            ("root", self.root == other.root),
            ("predecessor", self.predecessor == other.predecessor),
            ("via_link", self.via_link == other.via_link),
            ("depth", self.depth == other.depth),
            ("links", self.links == other.links),
            ("evidence", self.evidence == other.evidence),
        ];
        columns.into_iter().find(|(_, is_equal)| !is_equal).map(|(name, _)| name)
    }

    /// The row's evidence, if it discloses any.
    pub fn disclosure(&self) -> Option<Disclosure> {
        serde_json::from_str(self.evidence?).ok()
    }
}

/// What is known of the bytes behind an entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Disclosure {
    /// The store holds the bytes.
    Local {
        /// Their SHA-256.
        digest: Digest,
        /// Their number.
        length: u64,
    },
    /// The bytes lie elsewhere, and are never fetched.
    External {
        /// A URI or a path relative to the source.
        reference: String,
        /// Their SHA-256, if it is known.
        digest: Option<Digest>,
        /// Their number, if it is known.
        length: Option<u64>,
    },
    /// Nothing can be checked.
    Unverifiable,
}

/// The JSON that goes in [`Row::evidence`].
impl fmt::Display for Disclosure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// A borrowed list of labels.
#[derive(Clone)]
pub struct Labels<'a> {
    source: LabelSource<'a>,
    range: Range<usize>,
}

#[derive(Clone, Copy)]
enum LabelSource<'a> {
    One(&'a str),
    Many(&'a [String]),
    Column(&'a StringArray),
}

impl<'a> Labels<'a> {
    /// A single label.
    pub fn one(label: &'a str) -> Self {
        Self { source: LabelSource::One(label), range: 0..1 }
    }

    /// These labels.
    pub fn many(labels: &'a [String]) -> Self {
        Self { source: LabelSource::Many(labels), range: 0..labels.len() }
    }

    pub(crate) fn in_column(column: &'a StringArray, range: Range<usize>) -> Self {
        Self { source: LabelSource::Column(column), range }
    }

    /// The labels, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let source = self.source;
        self.range.clone().map(move |at| match source {
            LabelSource::One(label) => label,
            LabelSource::Many(labels) => &labels[at],
            LabelSource::Column(column) => column.value(at),
        })
    }
}

impl PartialEq for Labels<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Labels<'_> {}

impl fmt::Debug for Labels<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
