//! Rows whose every column is text.

use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::{FormatArgs, Printer};
use crate::error::CommandResult;
use crate::ui;

const BATCH_ROWS: usize = 8192;

/// Prints rows of `N` text columns as they come.
pub(crate) struct TextRows<const N: usize> {
    printer: Printer<ui::Stdout>,
    schema: SchemaRef,
    columns: [StringBuilder; N],
}

impl<const N: usize> TextRows<N> {
    pub(crate) fn new(format: FormatArgs, names: [&str; N]) -> CommandResult<Self> {
        let schema = Schema::new(names.map(|name| Field::new(name, DataType::Utf8, true)).to_vec());
        let columns = names.map(|_| StringBuilder::new());
        Ok(Self { printer: format.printer(&schema)?, schema: schema.into(), columns })
    }

    pub(crate) fn push(&mut self, cells: [Option<&str>; N]) -> CommandResult {
        self.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.append_option(cell));
        if self.columns[0].len() == BATCH_ROWS { self.flush() } else { Ok(()) }
    }

    pub(crate) fn finish(mut self) -> CommandResult {
        self.flush()?;
        self.printer.finish()
    }

    fn flush(&mut self) -> CommandResult {
        let columns = self.columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef);
        self.printer.write(&RecordBatch::try_new(self.schema.clone(), columns.collect())?)
    }
}
