//! Turns rows of encoded properties into columns.

use std::sync::Arc;

use arrow_array::types::{Date32Type, Float64Type, Int64Type, TimestampMicrosecondType};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, ScalarBuffer};
use foldhash::HashMap;

use super::{PREFIX, RARE};
use crate::encoding::push_bytes;
use crate::error::StoreError;
use crate::sheet::{SheetWriter, binary, text};
use crate::value::{Cell, Properties, tag};

/// A property that fewer than one row in this many has gets no column. This bounds the nulls.
const RARE_BELOW_ONE_IN: usize = 32;

/// What the first pass learns of one property.
struct Survey<'a> {
    name: &'a [u8],
    /// The tag of all its values, or null if they differ.
    tag: u8,
    count: usize,
    bytes: usize,
}

struct Builder {
    tag: u8,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    nulls: NullBufferBuilder,
}

impl Builder {
    fn new(survey: &Survey<'_>, rows: usize) -> Self {
        let capacity = width(survey.tag).map_or(survey.bytes, |width| width * rows);
        Self {
            tag: survey.tag,
            bytes: Vec::with_capacity(capacity),
            ends: Vec::new(),
            nulls: NullBufferBuilder::new(rows),
        }
    }

    #[inline]
    fn pad_to(&mut self, row: usize) {
        if self.nulls.len() < row {
            self.nulls.append_n_nulls(row - self.nulls.len());
            match width(self.tag) {
                Some(width) => self.bytes.resize(row * width, 0),
                None => self.ends.resize(row, self.bytes.len()),
            }
        }
    }

    #[inline]
    fn set(&mut self, row: usize, cell: Cell<'_>) {
        self.pad_to(row);
        self.nulls.append_non_null();
        match self.tag {
            tag::NULL | tag::LIST | tag::MAP => cell.write(&mut self.bytes),
            _ => self.bytes.extend_from_slice(cell.payload),
        }
        if width(self.tag).is_none() {
            self.ends.push(self.bytes.len());
        }
    }

    fn finish(mut self, rows: usize) -> Result<ArrayRef, StoreError> {
        self.pad_to(rows);
        let (bytes, nulls) = (self.bytes, self.nulls.finish());
        Ok(match self.tag {
            tag::BOOL => {
                Arc::new(BooleanArray::new(bytes.iter().map(|byte| *byte != 0).collect(), nulls))
            }
            tag::INT => Arc::new(primitive::<Int64Type>(&bytes, nulls)),
            tag::FLOAT => Arc::new(primitive::<Float64Type>(&bytes, nulls)),
            tag::DATE => Arc::new(primitive::<Date32Type>(&bytes, nulls)),
            tag::TIMESTAMP => {
                Arc::new(primitive::<TimestampMicrosecondType>(&bytes, nulls).with_timezone_utc())
            }
            tag::TEXT => text(&self.ends, bytes, nulls)?,
            _ => binary(&self.ends, bytes, nulls)?,
        })
    }
}

#[inline]
fn width(tag: u8) -> Option<usize> {
    match tag {
        tag::BOOL => Some(1),
        tag::DATE => Some(4),
        tag::INT | tag::FLOAT | tag::TIMESTAMP => Some(8),
        _ => None,
    }
}

fn primitive<T: ArrowPrimitiveType>(bytes: &[u8], nulls: Option<NullBuffer>) -> PrimitiveArray<T> {
    PrimitiveArray::new(ScalarBuffer::from(Buffer::from_slice_ref(bytes)), nulls)
}

pub(crate) fn push_property_columns(
    sheet: &mut SheetWriter,
    rows: &[Properties<'_>],
) -> Result<(), StoreError> {
    let mut surveys: Vec<Survey<'_>> = Vec::new();
    let mut numbers: HashMap<&[u8], usize> = HashMap::default();
    let mut number_of_cell: Vec<u32> = Vec::new();
    for row in rows {
        // Rows mostly have the names of the first row, so the next name is a good guess.
        let mut number = 0;
        for (name, cell) in row.cells() {
            if surveys.get(number).is_none_or(|guess| guess.name != name) {
                number = *numbers.entry(name).or_insert_with(|| {
                    surveys.push(Survey { name, tag: cell.tag, count: 0, bytes: 0 });
                    surveys.len() - 1
                });
            }
            let survey = &mut surveys[number];
            survey.tag = if survey.tag == cell.tag { cell.tag } else { tag::NULL };
            survey.count += 1;
            survey.bytes += cell.payload.len();
            number_of_cell.push(number as u32);
            number += 1;
        }
    }

    let is_common = |survey: &Survey<'_>| survey.count * RARE_BELOW_ONE_IN >= rows.len();
    let mut builders: Vec<_> = surveys
        .iter()
        .map(|survey| is_common(survey).then(|| Builder::new(survey, rows.len())))
        .collect();
    let has_rare = builders.iter().any(Option::is_none);
    let (mut rare, mut rare_ends) = (Vec::new(), Vec::new());
    let mut number_of_cell = number_of_cell.into_iter();
    for (row, properties) in rows.iter().enumerate() {
        for ((name, cell), number) in properties.cells().zip(number_of_cell.by_ref()) {
            match &mut builders[number as usize] {
                Some(builder) => builder.set(row, cell),
                None => {
                    push_bytes(&mut rare, name);
                    cell.write(&mut rare);
                }
            }
        }
        if has_rare {
            rare_ends.push(rare.len());
        }
    }

    let mut common: Vec<_> = surveys
        .iter()
        .zip(builders)
        .filter_map(|(survey, builder)| Some((survey.name, builder?)))
        .collect();
    common.sort_by_key(|(name, _)| *name);
    for (name, builder) in common {
        sheet.push(
            format!("{PREFIX}{}", String::from_utf8_lossy(name)),
            builder.finish(rows.len())?,
        );
    }
    if has_rare {
        sheet.push(RARE, binary(&rare_ends, rare, None)?);
    }
    Ok(())
}
