//! Splits delimited text into records and cells.
//!
//! This is stricter than the usual readers in one way: a stray quote is an error, where they would
//! take the following rows for the rest of its cell.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use crate::tables::manifest::Dialect;

/// The bytes of text that one thread takes at a time.
const CHUNK_BYTES: usize = 512 * 1024;

/// A quoted cell that is not closed where the cell ends.
pub(super) struct StrayQuote;

/// A position in a text, at the start of a record.
#[derive(Clone, Copy)]
pub(super) struct Records<'t> {
    pub(super) rest: &'t str,
    /// The line on which `rest` begins, from 1.
    pub(super) line: u64,
    pub(super) delimiter: u8,
    /// The last byte of a line's end.
    newline: u8,
    dialect: &'t Dialect,
}

impl<'t> Records<'t> {
    pub(super) fn new(text: &'t str, delimiter: u8, dialect: &'t Dialect) -> Self {
        let first_end = memchr2(b'\n', b'\r', text.as_bytes()).map_or("\n", |at| &text[at..]);
        let newline =
            if first_end.trim_start_matches('\r').starts_with('\n') { b'\n' } else { b'\r' };
        Self { rest: text, line: 1, delimiter, newline, dialect }
    }

    /// Appends the cells of the next record.
    #[inline]
    pub(super) fn read(&mut self, cells: &mut Vec<Cow<'t, str>>) -> Result<(), StrayQuote> {
        loop {
            let cell = self.cell()?;
            cells.push(if self.dialect.formula_guard { unguard(cell) } else { cell });
            let (length, ends_record) = match self.rest.as_bytes() {
                [] => return Ok(()),
                [b'\r', b'\n', ..] => (2, true),
                [b'\n' | b'\r', ..] => (1, true),
                [byte, ..] if *byte == self.delimiter => (1, false),
                _ => {
                    cells.pop();
                    return Err(StrayQuote);
                }
            };
            self.rest = &self.rest[length..];
            if ends_record {
                self.line += 1;
                return Ok(());
            }
        }
    }

    #[inline]
    fn cell(&mut self) -> Result<Cow<'t, str>, StrayQuote> {
        if self.dialect.quotes
            && matches!(self.rest.as_bytes().first(), Some(b'"' | b' '))
            && let Some(inner) = self.rest.trim_start_matches(' ').strip_prefix('"')
        {
            let (length, doubled) = quoted_length(inner.as_bytes()).ok_or(StrayQuote)?;
            let cell = &inner[..length];
            self.rest = inner[length + 1..].trim_start_matches(' ');
            let mut cell =
                if doubled { cell.replace("\"\"", "\"").into() } else { Cow::Borrowed(cell) };
            if memchr2(b'\n', b'\r', cell.as_bytes()).is_some() {
                self.line += memchr_iter(self.newline, cell.as_bytes()).count() as u64;
                // Converting a file's line ends converts those in its cells too.
                if self.dialect.trim && cell.contains('\r') {
                    cell = cell.replace("\r\n", "\n").replace('\r', "\n").into();
                }
            }
            return Ok(cell);
        }
        let length = memchr3(self.delimiter, b'\n', b'\r', self.rest.as_bytes());
        let cell;
        (cell, self.rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        Ok(if self.dialect.trim { trim(cell) } else { cell }.into())
    }

    /// Goes on after a stray quote, from the next line.
    pub(super) fn skip_line(&mut self) {
        self.rest = self.rest.split_once(char::from(self.newline)).map_or("", |(_, rest)| rest);
        self.line += 1;
    }

    /// Takes whole records off the front, so that threads can read them apart.
    pub(super) fn next_chunk(&mut self) -> Option<Self> {
        let bytes = Some(self.rest.as_bytes()).filter(|bytes| !bytes.is_empty())?;
        let line_end = |from: usize| {
            let found = bytes.get(from..).and_then(|rest| memchr(self.newline, rest));
            let end = found.map_or(bytes.len(), |at| from + at + 1);
            end + usize::from(bytes[end - 1..].starts_with(b"\r\n"))
        };
        let (mut at, mut end) = (0, line_end(CHUNK_BYTES));
        while let Some(quote) = memchr(b'"', &bytes[at..end]).filter(|_| self.dialect.quotes) {
            let before = bytes[..at + quote].iter().rfind(|&&byte| byte != b' ');
            at += quote + 1;
            if before.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte)) {
                at = quoted_length(&bytes[at..]).map_or(bytes.len(), |(length, _)| at + length + 1);
                if at >= end {
                    end = line_end(at);
                }
            }
        }
        let chunk = Self { rest: &self.rest[..end], ..*self };
        self.line += memchr_iter(self.newline, chunk.rest.as_bytes()).count() as u64;
        self.rest = &self.rest[end..];
        Some(chunk)
    }
}

/// Where the closing quote is, and whether doubled ones come before it.
#[inline]
fn quoted_length(bytes: &[u8]) -> Option<(usize, bool)> {
    let mut from = 0;
    loop {
        let quote = from + memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > 0));
        }
        from = quote + 2;
    }
}

#[inline]
fn trim(cell: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last()) {
        cell
    } else {
        cell.trim()
    }
}

/// Removes the apostrophe that keeps a spreadsheet from running a cell as a formula.
fn unguard(cell: Cow<'_, str>) -> Cow<'_, str> {
    match cell {
        Cow::Borrowed(text) => text.strip_prefix('\'').unwrap_or(text).into(),
        Cow::Owned(text) if text.starts_with('\'') => text[1..].to_owned().into(),
        unguarded => unguarded,
    }
}
