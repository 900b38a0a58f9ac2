//! Puts rows into columns, with no allocation per row.

use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, UInt32Builder, UInt64Builder};
use arrow_array::{ArrayRef, ListArray, RecordBatch, StringArray};
use arrow_buffer::{Buffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::ArrowError;

use crate::run::label_field;
use crate::{CapsuleError, Reason, Row, Run, Section, schema};

/// Makes a [`Run`] from rows.
pub struct RunBuilder {
    section: Section,
    reasons: Vec<Reason>,
    id: Text,
    label_counts: Vec<usize>,
    labels: Text,
    digest: Text,
    stable: BooleanBuilder,
    root: Text,
    predecessor: Text,
    via_link: Text,
    depth: UInt32Builder,
    links: UInt64Builder,
    evidence: Text,
}

impl RunBuilder {
    /// An empty run of `section`, with room for `rows` rows.
    pub fn new(section: Section, rows: usize) -> Self {
        Self {
            section,
            reasons: Vec::with_capacity(rows),
            id: Text::new(rows),
            label_counts: Vec::with_capacity(rows),
            labels: Text::new(rows),
            digest: Text::new(rows),
            stable: BooleanBuilder::with_capacity(rows),
            root: Text::new(rows),
            predecessor: Text::new(rows),
            via_link: Text::new(rows),
            depth: UInt32Builder::with_capacity(rows),
            links: UInt64Builder::with_capacity(rows),
            evidence: Text::new(rows),
        }
    }

    /// Adds `row` to the builder's section.
    pub fn push(&mut self, row: &Row<'_>) {
        self.reasons.push(row.reason);
        self.id.push(Some(row.id));
        self.label_counts.push(row.labels.iter().len());
        row.labels.iter().for_each(|label| self.labels.push(Some(label)));
        self.digest.push(row.digest.map(|digest| digest.hex()));
        self.stable.append_value(row.stable);
        self.root.push(row.root);
        self.predecessor.push(row.predecessor);
        self.via_link.push(row.via_link);
        self.depth.append_option(row.depth);
        self.links.append_option(row.links);
        self.evidence.push(row.evidence);
    }

    /// The run. It fails if one column holds 2 GiB of text.
    pub fn finish(mut self) -> Result<Run, CapsuleError> {
        let rows = self.reasons.len();
        let constant = |word| Arc::new(StringArray::new_repeated(word, rows));
        let mut reason = Text::new(rows);
        self.reasons.iter().for_each(|word| reason.push(Some(word.as_str())));
        let label_text = self.labels.finish()?;
        let label_ends = OffsetBuffer::from_lengths(self.label_counts);
        let columns: Vec<ArrayRef> = vec![
            constant(self.section.role().as_str()),
            constant(self.section.kind().as_str()),
            self.id.finish()?,
            Arc::new(ListArray::try_new(label_field(), label_ends, label_text, None)?),
            self.digest.finish()?,
            Arc::new(self.stable.finish()),
            reason.finish()?,
            self.root.finish()?,
            self.predecessor.finish()?,
            self.via_link.finish()?,
            Arc::new(self.depth.finish()),
            Arc::new(self.links.finish()),
            self.evidence.finish()?,
        ];
        Ok(Run::new(self.section, RecordBatch::try_new(schema(), columns)?, self.reasons))
    }
}

/// A text column. Unlike Arrow's builder it takes bytes, and reports overflow without a panic.
struct Text {
    bytes: Vec<u8>,
    ends: Vec<i32>,
    nulls: NullBufferBuilder,
}

impl Text {
    fn new(rows: usize) -> Self {
        let mut ends = Vec::with_capacity(rows + 1);
        ends.push(0);
        Self { bytes: Vec::new(), ends, nulls: NullBufferBuilder::new(rows) }
    }

    #[inline]
    fn push(&mut self, text: Option<impl AsRef<[u8]>>) {
        self.nulls.append(text.is_some());
        if let Some(text) = text {
            let text = text.as_ref();
            if self.bytes.is_empty() {
                // The values of one column are much alike in length.
                self.bytes.reserve((text.len() + 8).min(128) * self.ends.capacity());
            }
            self.bytes.extend_from_slice(text);
        }
        self.ends.push(self.bytes.len() as i32);
    }

    fn finish(mut self) -> Result<ArrayRef, ArrowError> {
        let length = self.bytes.len();
        i32::try_from(length).map_err(|_| ArrowError::OffsetOverflowError(length))?;
        let (ends, bytes) = (OffsetBuffer::new(self.ends.into()), Buffer::from_vec(self.bytes));
        Ok(Arc::new(StringArray::try_new(ends, bytes, self.nulls.finish())?))
    }
}
