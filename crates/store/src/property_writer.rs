//! Builds canonically encoded properties.

use std::ops::Range;

use crate::encoding::push_bytes;
use crate::value::{Cell, MAX_NESTING, Properties, Value, ValueRef};

/// Properties that have no encoding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PropertyError {
    /// Two values under one name.
    #[error("the property {0:?} is given twice")]
    Duplicate(String),
    /// Lists and maps past [`MAX_NESTING`].
    #[error("the property {0:?} nests more than {MAX_NESTING} levels deep")]
    TooDeep(String),
}

/// Encodes one entry's or link's properties. Reuse it: after the first rows it allocates nothing.
#[derive(Debug, Default)]
pub struct PropertyWriter {
    bytes: Vec<u8>,
    last_name: Option<Range<usize>>,
    out_of_order: bool,
    too_deep: Option<String>,
}

impl PropertyWriter {
    /// A writer with no properties.
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets the properties so far.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.last_name = None;
        self.out_of_order = false;
        self.too_deep = None;
    }

    /// Adds a property; a null adds nothing. Any order will do, and ascending names are fastest.
    #[inline]
    pub fn push(&mut self, name: &str, value: ValueRef<'_>) {
        if !matches!(value, ValueRef::Null) {
            self.push_name(name.as_bytes());
            value.encode(&mut self.bytes);
        }
    }

    /// [`Self::push`] for an owned value.
    pub fn push_value(&mut self, name: &str, value: &Value) {
        if !matches!(value, Value::Null) {
            self.push_name(name.as_bytes());
            if value.encode(MAX_NESTING, &mut self.bytes).is_none() {
                self.too_deep = Some(name.into());
            }
        }
    }

    #[inline]
    pub(crate) fn push_cell(&mut self, name: &[u8], cell: Cell<'_>) {
        self.push_name(name);
        cell.write(&mut self.bytes);
    }

    #[inline]
    fn push_name(&mut self, name: &[u8]) {
        if let Some(last) = self.last_name.take() {
            self.out_of_order |= self.bytes[last].iter().ge(name);
        }
        push_bytes(&mut self.bytes, name);
        self.last_name = Some(self.bytes.len() - name.len()..self.bytes.len());
    }

    /// The properties pushed since the last [`Self::clear`].
    #[inline]
    pub fn finish(&mut self) -> Result<Properties<'_>, PropertyError> {
        if let Some(name) = &self.too_deep {
            return Err(PropertyError::TooDeep(name.clone()));
        }
        if self.out_of_order {
            self.sort()?;
        }
        Ok(self.written())
    }

    /// [`Self::finish`], for cells that were pushed in order.
    pub(crate) fn written(&self) -> Properties<'_> {
        Properties(&self.bytes)
    }

    fn sort(&mut self) -> Result<(), PropertyError> {
        let unsorted = self.bytes.clone();
        let mut cells: Vec<_> = Properties(&unsorted).cells().collect();
        cells.sort_by_key(|(name, _)| *name);
        if let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(PropertyError::Duplicate(String::from_utf8_lossy(pair[0].0).into()));
        }
        self.clear();
        cells.into_iter().for_each(|(name, cell)| self.push_cell(name, cell));
        Ok(())
    }
}
