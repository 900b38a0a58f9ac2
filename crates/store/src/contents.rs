//! Arenas for the content of entries and links that are about to be stored.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;
use frostline_key::Digest;

use crate::encoding::{Domain, push_bytes, sha256};
use crate::entry::{Evidence, Shape};
use crate::value::Properties;

/// Numbers distinct values in order of first appearance.
#[derive(Clone, Debug)]
pub(crate) struct Dictionary<T> {
    pub(crate) values: Vec<T>,
    numbers: HashMap<T, u32>,
    last: u32,
}

impl<T> Default for Dictionary<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: HashMap::default(), last: 0 }
    }
}

impl<T: Hash + Eq> Dictionary<T> {
    #[inline]
    pub(crate) fn number<Q>(&mut self, value: &Q) -> u32
    where
        T: Borrow<Q>,
        Q: Hash + Eq + ToOwned<Owned = T> + ?Sized,
    {
        if self.values.get(self.last as usize).is_none_or(|last| last.borrow() != value) {
            self.last = self.numbers.get(value).copied().unwrap_or_else(|| {
                let number = self.values.len() as u32;
                self.values.push(value.to_owned());
                self.numbers.insert(value.to_owned(), number);
                number
            });
        }
        self.last
    }
}

/// Byte strings by row. Rows that are empty cost nothing until one is not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    /// Sets `row`, which must come after every row set before.
    #[inline]
    pub(crate) fn set(&mut self, row: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.ends.resize(row, self.bytes.len());
            self.bytes.extend_from_slice(bytes);
            self.ends.push(self.bytes.len());
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> &[u8] {
        let Some(&end) = self.ends.get(row) else { return &[] };
        &self.bytes[row.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}

/// The content of many entries, before they have ids. Fill one per thread or batch.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    shapes: Dictionary<Shape>,
    rows: Vec<(Digest, u32)>,
    properties: Strings,
    evidence: Strings,
    scratch: Vec<u8>,
}

impl Contents {
    /// An empty arena.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one entry's content, computes its digest and returns its row.
    pub fn push(
        &mut self,
        shape: &Shape,
        properties: Properties<'_>,
        evidence: Option<&Evidence>,
    ) -> usize {
        let row = self.rows.len();
        self.scratch.clear();
        evidence.iter().for_each(|evidence| evidence.encode(&mut self.scratch));
        self.evidence.set(row, &self.scratch);
        self.properties.set(row, properties.0);

        self.scratch.clear();
        self.scratch.extend_from_slice(Domain::Entry.prefix());
        shape.encode(&mut self.scratch);
        push_bytes(&mut self.scratch, self.evidence.get(row));
        self.scratch.extend_from_slice(properties.0);
        self.rows.push((sha256(&self.scratch), self.shapes.number(shape)));
        row
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The content that [`Self::push`] put in `row`.
    pub fn get(&self, row: usize) -> Content<'_> {
        Content { contents: self, row }
    }
}

/// One row of [`Contents`].
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    contents: &'a Contents,
    row: usize,
}

impl<'a> Content<'a> {
    /// The content digest, which covers family, labels, evidence and properties but not the id.
    #[inline]
    pub fn digest(self) -> Digest {
        self.contents.rows[self.row].0
    }

    /// The family and labels.
    #[inline]
    pub fn shape(self) -> &'a Shape {
        &self.contents.shapes.values[self.contents.rows[self.row].1 as usize]
    }

    /// The properties.
    #[inline]
    pub fn properties(self) -> Properties<'a> {
        Properties(self.contents.properties.get(self.row))
    }

    /// The evidence, if there is any.
    pub fn evidence(self) -> Option<Evidence> {
        Evidence::decode(self.encoded_evidence())
    }

    pub(crate) fn encoded_evidence(self) -> &'a [u8] {
        self.contents.evidence.get(self.row)
    }
}

/// The types, discriminators and properties of many links, before their ends have ids.
#[derive(Clone, Debug, Default)]
pub struct LinkBatch {
    pub(crate) types: Dictionary<String>,
    rows: usize,
    /// Empty for as long as all the links have one type.
    type_numbers: Vec<u32>,
    pub(crate) discriminators: Strings,
    pub(crate) properties: Strings,
}

impl LinkBatch {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one link and returns its row. The discriminator is empty where none is declared.
    #[inline]
    pub fn push(
        &mut self,
        link_type: &str,
        discriminator: &str,
        properties: Properties<'_>,
    ) -> usize {
        let (row, type_number) = (self.rows, self.types.number(link_type));
        self.rows += 1;
        if self.types.values.len() > 1 {
            self.type_numbers.resize(row, 0);
            self.type_numbers.push(type_number);
        }
        self.discriminators.set(row, discriminator.as_bytes());
        self.properties.set(row, properties.0);
        row
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The type of the link in `row`.
    pub fn link_type(&self, row: usize) -> &str {
        &self.types.values[self.type_number(row)]
    }

    #[inline]
    pub(crate) fn type_number(&self, row: usize) -> usize {
        self.type_numbers.get(row).map_or(0, |number| *number as usize)
    }

    /// The discriminator of the link in `row`.
    pub fn discriminator(&self, row: usize) -> &str {
        str::from_utf8(self.discriminators.get(row)).unwrap_or_default()
    }

    /// The properties of the link in `row`.
    #[inline]
    pub fn properties(&self, row: usize) -> Properties<'_> {
        Properties(self.properties.get(row))
    }
}

/// A link's content digest, which covers its type and properties. Its id covers its ends.
pub fn link_digest(link_type: &str, properties: Properties<'_>) -> Digest {
    let mut body = Vec::with_capacity(link_type.len() + properties.0.len() + 4);
    push_bytes(&mut body, link_type.as_bytes());
    body.extend_from_slice(properties.0);
    Domain::Link.digest(&body)
}
