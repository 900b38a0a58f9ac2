//! Parquet and Arrow files.

use std::error::Error;
use std::fs::File;
use std::io::{Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use rayon::prelude::*;

use super::{ArrowColumn, Block, BlockReader, Cells, map_in_order, unreadable};
use crate::tables::error::TableError;
use crate::tables::header::{Column, Header};
use crate::tables::manifest::{Format, Table};
use crate::tables::rows::Places;

const BLOCK_ROWS: usize = 8192;

pub(super) fn scan_parquet<R: BlockReader>(
    table: &Table,
    prepare: impl FnOnce(&mut Header) -> Result<R, TableError>,
) -> Result<Vec<R::Batch>, TableError> {
    // A handle has one position, so each row group is read through a handle of its own.
    let open = || {
        let mut file = File::open(&table.file)?;
        // Reading is what fails on a folder.
        file.read(&mut [0]).map(|_| file)
    };
    let open = || open().map_err(unreadable(&table.file));
    let file = open()?;
    let metadata = decode(table, || ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()))?;
    let mut header = header(table, metadata.schema())?;
    let reader = prepare(&mut header)?;
    let wanted = ProjectionMask::roots(metadata.parquet_schema(), read_columns(&header));
    let groups = metadata.metadata().row_groups();
    let rows = groups.iter().map(|group| u64::try_from(group.num_rows()).unwrap_or(0));
    let starts = rows.scan(0, |next: &mut u64, rows| {
        Some((std::mem::replace(next, (*next + rows).min(i64::MAX as u64)), rows))
    });
    let read_group = |(group, (start, rows))| {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(open()?, metadata.clone())
            .with_row_groups(vec![group])
            .with_projection(wanted.clone())
            .with_batch_size(BLOCK_ROWS);
        let batches = decode(table, || builder.build())?;
        let (batches, found) = read_batches(table, &header, &reader, start, batches)?;
        if found != rows {
            return Err(damaged(
                table,
                format!("a row group has {found} of its {rows} rows").into(),
            ));
        }
        Ok(batches)
    };
    let starts: Vec<_> = starts.enumerate().collect();
    let groups: Vec<_> = starts.into_par_iter().with_max_len(1).map(read_group).collect();
    Ok(groups.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

pub(super) fn scan_arrow<R: BlockReader>(
    table: &Table,
    prepare: impl FnOnce(&mut Header) -> Result<R, TableError>,
) -> Result<Vec<R::Batch>, TableError> {
    let bytes = std::fs::read(&table.file).map_err(unreadable(&table.file))?;
    let batches: Box<dyn RecordBatchReader + Send> = if bytes.starts_with(b"ARROW1") {
        check_blocks(&bytes).ok_or_else(|| damaged(table, "its footer is unsound".into()))?;
        Box::new(decode(table, || FileReader::try_new(Cursor::new(bytes), None))?)
    } else if bytes.ends_with(b"\xff\xff\xff\xff\0\0\0\0") {
        Box::new(decode(table, || StreamReader::try_new(Cursor::new(bytes), None))?)
    } else {
        // A stream that is cut between two batches would otherwise read as a shorter table.
        return Err(damaged(table, "it has neither a file's start nor a stream's end".into()));
    };
    let mut header = header(table, &batches.schema())?;
    let reader = prepare(&mut header)?;
    let wanted: Vec<_> = read_columns(&header).collect();
    let batches = batches.map(|batch| batch?.project(&wanted));
    Ok(read_batches(table, &header, &reader, 0, batches)?.0)
}

/// Arrow's reader believes the lengths in a file's footer, and panics on some.
fn check_blocks(bytes: &[u8]) -> Option<()> {
    let (front, length) = bytes.strip_suffix(b"ARROW1")?.split_last_chunk()?;
    let start = front.len().checked_sub(u32::from_le_bytes(*length) as usize)?;
    let footer = arrow_ipc::root_as_footer(&front[start..]).ok()?;
    let mut blocks = footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten();
    let is_sound = |block: &arrow_ipc::Block| {
        let parts = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        parts[1] >= 8 && parts.iter().all(|part| (0..start as i64).contains(part))
    };
    blocks.all(is_sound).then_some(())
}

fn header(table: &Table, schema: &Schema) -> Result<Header, TableError> {
    Header::new(
        table,
        schema.fields().iter().map(|field| Column::new(field.name(), false)).collect(),
    )
}

fn read_columns(header: &Header) -> impl Iterator<Item = usize> {
    (0..header.columns.len()).filter(|&at| header.columns[at].is_read)
}

/// Also counts the rows.
fn read_batches<R: BlockReader>(
    table: &Table,
    header: &Header,
    reader: &R,
    rows_before: u64,
    mut batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send,
) -> Result<(Vec<R::Batch>, u64), TableError> {
    let (mut rows, mut rest) = (0, None::<RecordBatch>);
    let mut next_slice = || {
        let batch = match rest.take() {
            None => decode(table, || batches.next().transpose())?,
            rest => rest,
        };
        let Some(batch) = batch else { return Ok(None) };
        let length = batch.num_rows().min(BLOCK_ROWS);
        rest =
            Some(batch.slice(length, batch.num_rows() - length)).filter(|rest| rest.num_rows() > 0);
        rows += length as u64;
        Ok(Some((rows - length as u64, batch.slice(0, length))))
    };
    let read = |(start, batch): (u64, RecordBatch)| {
        let mut columns: Vec<_> = header.columns.iter().map(|_| ArrowColumn::Null).collect();
        for (at, array) in read_columns(header).zip(batch.columns()) {
            columns[at] = decode(table, || Ok::<_, ArrowError>(ArrowColumn::new(array)))?;
        }
        let mut places = Places::new(&table.file);
        places.set(0, rows_before + start + 1);
        reader.read(&Block { header, cells: Cells::Typed(columns), rows: batch.num_rows(), places })
    };
    Ok((map_in_order(std::iter::from_fn(|| next_slice().transpose()), read)?, rows))
}

/// Runs a decoder on foreign bytes, some of which make it panic.
fn decode<T, E: Error + Send + Sync + 'static>(
    table: &Table,
    decoder: impl FnOnce() -> Result<T, E>,
) -> Result<T, TableError> {
    match catch_unwind(AssertUnwindSafe(decoder)) {
        Ok(result) => result.map_err(|error| damaged(table, error.into())),
        Err(_) => Err(damaged(table, "its parts contradict each other".into())),
    }
}

fn damaged(table: &Table, source: Box<dyn Error + Send + Sync>) -> TableError {
    let format = if table.format == Format::Parquet { "Parquet" } else { "Arrow" };
    TableError::Damaged { path: table.file.to_path_buf(), format, source }
}
