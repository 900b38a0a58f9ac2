//! CSV and TSV files: finding the header, and the rows below it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;

use super::records::{Records, StrayQuote};
use super::{Block, BlockReader, Cells, read_bytes};
use crate::tables::error::{CellProblem, HeaderProblem, RowProblem, TableError};
use crate::tables::header::{Column, Header};
use crate::tables::manifest::Table;
use crate::tables::rows::{Places, RowPlace};

const DELIMITERS: [u8; 4] = *b",\t;|";
/// How many rows that are not blank may stand above the header.
const TITLE_ROWS: usize = 50;

pub(super) fn scan<R: BlockReader>(
    table: &Table,
    usual_delimiter: u8,
    named: &[&String],
    prepare: impl FnOnce(&mut Header) -> Result<R, TableError>,
) -> Result<Vec<R::Batch>, TableError> {
    let bytes = read_bytes(&table.file)?;
    let (text, encoding, malformed) = table.dialect.encoding.decode(&bytes);
    let found = find_header(&text, table, usual_delimiter, named)?;
    // UTF-16 passes for UTF-8 that has a NUL beside every letter.
    let foreign = match malformed {
        true => text.find(char::REPLACEMENT_CHARACTER),
        false => text.find('\0').filter(|_| found.cells.iter().any(|cell| cell.contains('\0'))),
    };
    if let Some(offset) = foreign {
        return Err(found.error_at(&text, offset, table, CellProblem::Encoding(encoding.name())));
    }
    let mut header = Header::new(table, found.columns())?;
    let reader = prepare(&mut header)?;
    let mut body = found.body;
    let chunks: Vec<_> = std::iter::from_fn(|| body.next_chunk()).collect();
    let read = |chunk| reader.read(&found.block(chunk, &header, table)?);
    let batches: Vec<_> = chunks.into_par_iter().with_max_len(1).map(read).collect();
    batches.into_iter().collect()
}

struct HeaderRow<'t> {
    line: u64,
    cells: Vec<Cow<'t, str>>,
    body: Records<'t>,
}

/// The header is the row, under any usual delimiter, that holds most of the `named` columns; of
/// several, the first with the most cells.
fn find_header<'t>(
    text: &'t str,
    table: &'t Table,
    usual_delimiter: u8,
    named: &[&String],
) -> Result<HeaderRow<'t>, TableError> {
    let dialect = &table.dialect;
    let others = DELIMITERS.into_iter().filter(|&other| other != usual_delimiter);
    let delimiters: Vec<u8> = match dialect.delimiter {
        Some(delimiter) => vec![delimiter],
        None => [usual_delimiter].into_iter().chain(others).collect(),
    };
    let named: Vec<String> = named.iter().map(|name| Column::folded(name)).collect();
    let searched = if dialect.header_row.is_some() || named.is_empty() { 1 } else { TITLE_ROWS };
    let mut rows = Vec::new();
    for delimiter in delimiters {
        let mut body = Records::new(text, delimiter, dialect);
        let enough = rows.len() + searched;
        while !body.rest.is_empty() && rows.len() < enough {
            let (line, mut cells) = (body.line, Vec::new());
            if body.read(&mut cells).is_err() {
                body.skip_line();
            } else if !is_blank(&cells) && line >= dialect.header_row.unwrap_or(1) {
                rows.push(HeaderRow { line, cells, body });
            }
        }
    }
    let rank = |row: &HeaderRow<'_>| {
        let held = Column::count_named(&row.columns(), &named);
        let filled = row.cells.iter().filter(|cell| !cell.is_empty()).count();
        // With no name to go by, a later row is no likelier for being wider.
        (Reverse(held), if held == 0 { row.line } else { 0 }, Reverse(filled), row.line)
    };
    rows.into_iter().min_by_key(rank).ok_or_else(|| TableError::Header {
        path: table.file.to_path_buf(),
        problem: HeaderProblem::Empty.into(),
    })
}

fn is_blank(cells: &[Cow<'_, str>]) -> bool {
    cells.iter().all(|cell| cell.is_empty())
}

impl<'t> HeaderRow<'t> {
    fn columns(&self) -> Vec<Column> {
        self.cells.iter().map(|cell| Column::new(cell, true)).collect()
    }

    fn block<'a>(
        &self,
        mut chunk: Records<'a>,
        header: &'a Header,
        table: &Table,
    ) -> Result<Block<'a>, TableError> {
        let width = self.cells.len();
        // A delimiter at the end of the header adds no column that rows must have.
        let needed =
            self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let (mut cells, mut rows, mut places) = (Vec::new(), 0, Places::new(&table.file));
        while !chunk.rest.is_empty() {
            let (start, line) = (cells.len(), chunk.line);
            let place = || RowPlace { file: Arc::clone(&table.file), row: line };
            chunk.read(&mut cells).map_err(|StrayQuote| TableError::Cell {
                place: place(),
                column: header.describe(cells.len() - start),
                problem: CellProblem::Quote.into(),
            })?;
            let row = &cells[start..];
            // Files that were joined end to end repeat their header.
            if is_blank(row) || (needed > 1 && row == self.cells) {
                cells.truncate(start);
                continue;
            }
            if row.len() < needed || !is_blank(row.get(width..).unwrap_or_default()) {
                let problem = RowProblem::Width {
                    found: row.len(),
                    expected: needed,
                    header_row: self.line,
                    delimiter: chunk.delimiter.into(),
                };
                return Err(TableError::Row { place: place(), problem: problem.into() });
            }
            cells.resize(start + width, Cow::Borrowed(""));
            places.set(rows, line);
            rows += 1;
        }
        Ok(Block { header, cells: Cells::Written(cells), rows, places })
    }

    /// An error in the cell that holds the byte at `offset`.
    fn error_at(
        &self,
        text: &'t str,
        offset: usize,
        table: &Table,
        problem: CellProblem,
    ) -> TableError {
        let mut before = Records::new(&text[..offset], self.body.delimiter, &table.dialect);
        let (mut row, mut column) = (1, 0);
        while !before.rest.is_empty() {
            let (line, mut cells) = (before.line, Vec::new());
            let whole = before.read(&mut cells).is_ok();
            (row, column) = match whole {
                true if text[..offset].ends_with(['\n', '\r']) => (before.line, 0),
                true => (line, cells.len() - 1),
                false => (line, cells.len()),
            };
            if !whole {
                before.skip_line();
            }
        }
        let name = self.columns().into_iter().nth(column).filter(|_| row > self.line);
        let column = name.map_or((column + 1).to_string(), |column| format!("{:?}", column.name));
        let place = RowPlace { file: Arc::clone(&table.file), row };
        TableError::Cell { place, column, problem: problem.into() }
    }
}
