//! What an entry has beside its properties.

use frostline_key::Digest;
use serde::{Deserialize, Serialize};

use crate::encoding::{Reader, push_bytes, push_varint};

/// An entry's family and labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Shape {
    family: String,
    labels: Vec<String>,
}

impl Shape {
    /// The order and repetition of `labels` do not count.
    pub fn new<L: Into<String>>(
        family: impl Into<String>,
        labels: impl IntoIterator<Item = L>,
    ) -> Self {
        let mut labels: Vec<String> = labels.into_iter().map(Into::into).collect();
        labels.sort();
        labels.dedup();
        Self { family: family.into(), labels }
    }

    /// The family, which decides the base of the entry's id.
    pub fn family(&self) -> &str {
        &self.family
    }

    /// The labels, in byte order.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether `label` is one of them.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        push_bytes(out, self.family.as_bytes());
        push_varint(out, self.labels.len() as u64);
        self.labels.iter().for_each(|label| push_bytes(out, label.as_bytes()));
    }
}

/// What is disclosed of the bytes behind an entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "disclosure", rename_all = "lowercase")]
pub enum Evidence {
    /// The store holds the bytes.
    Local {
        /// Their SHA-256.
        digest: Digest,
        /// Their number.
        length: u64,
    },
    /// The bytes lie elsewhere, and are never fetched.
    External {
        /// A URI, or a path relative to the source.
        reference: String,
        /// Their SHA-256, if known.
        digest: Option<Digest>,
        /// Their number, if known.
        length: Option<u64>,
    },
    /// There is nothing to check the entry against.
    Unverifiable,
}

impl Evidence {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Local { digest, length } => {
                out.push(1);
                out.extend_from_slice(&digest.0);
                push_varint(out, *length);
            }
            Self::External { reference, digest, length } => {
                out.push(2);
                push_bytes(out, reference.as_bytes());
                out.push(digest.is_some().into());
                out.extend(digest.iter().flat_map(|digest| digest.0));
                out.push(length.is_some().into());
                length.iter().for_each(|length| push_varint(out, *length));
            }
            Self::Unverifiable => out.push(3),
        }
    }

    /// `None` for no bytes, which is how an entry without evidence is stored.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        Some(match reader.byte()? {
            1 => Self::Local { digest: Digest(reader.array()?), length: reader.varint()? },
            2 => Self::External {
                reference: reader.text()?.into(),
                digest: if reader.byte()? == 1 { Some(Digest(reader.array()?)) } else { None },
                length: if reader.byte()? == 1 { Some(reader.varint()?) } else { None },
            },
            _ => Self::Unverifiable,
        })
    }
}

/// Where an entry's id came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdKind {
    /// A ledger.
    Ledger,
    /// The store's own counter, so a rebuild may change it.
    Minted,
    /// The source.
    Public,
}

impl IdKind {
    /// Whether a rebuild gives the same id.
    pub fn is_stable(self) -> bool {
        self != Self::Minted
    }
}

/// A source key that names an entry. Keys are no part of any digest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyRecord<'a> {
    /// The key.
    pub key: &'a str,
    /// The ledger segment that bound it; 0 if none did.
    pub segment: u64,
    /// What the writer wants to remember of the key. The store does not look inside.
    pub note: &'a [u8],
}

impl<'a> KeyRecord<'a> {
    /// A key with no segment and no note.
    pub fn new(key: &'a str) -> Self {
        Self { key, ..Self::default() }
    }

    #[inline]
    pub(crate) fn encode(self, out: &mut Vec<u8>) {
        push_bytes(out, self.key.as_bytes());
        push_varint(out, self.segment);
        push_bytes(out, self.note);
    }

    /// Encodes `records` again, with the first `cut` bytes of each key replaced by `prefix`.
    #[inline]
    pub(crate) fn rebase(records: &[u8], cut: usize, prefix: &str, out: &mut Vec<u8>) {
        let mut reader = Reader(records);
        while let (Some(key), Some(segment), Some(note)) =
            (reader.bytes(), reader.varint(), reader.bytes())
        {
            let rest = key.get(cut..).unwrap_or_default();
            push_varint(out, (prefix.len() + rest.len()) as u64);
            out.extend_from_slice(prefix.as_bytes());
            out.extend_from_slice(rest);
            push_varint(out, segment);
            push_bytes(out, note);
        }
    }

    #[inline]
    pub(crate) fn decode_all(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut reader = Reader(bytes);
        std::iter::from_fn(move || {
            Some(Self { key: reader.text()?, segment: reader.varint()?, note: reader.bytes()? })
        })
    }
}

/// An ontology as a generation keeps it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OntologyDocument {
    /// Its name; a generation has one ontology of each.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Its canonical text.
    pub text: String,
}

impl OntologyDocument {
    /// The digest of all three.
    pub fn digest(&self) -> Digest {
        let mut body = Vec::new();
        for part in [&self.name, &self.version, &self.text] {
            push_bytes(&mut body, part.as_bytes());
        }
        crate::encoding::Domain::Ontology.digest(&body)
    }
}
