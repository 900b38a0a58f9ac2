//! CSV as RFC 4180 has it, with `\n` line ends. A null is an empty cell and empty text is `""`.

use arrow_schema::Schema;

use super::column::Column;

pub(super) fn header(schema: &Schema, out: &mut Vec<u8>) {
    line(schema.fields(), out, |field, out| {
        out.extend_from_slice(field.name().as_bytes());
        true
    });
}

pub(super) fn row(columns: &[Column], row: usize, out: &mut Vec<u8>) {
    line(columns, out, |column, out| column.write_plain(row, out));
}

fn line<T>(cells: &[T], out: &mut Vec<u8>, write: impl Fn(&T, &mut Vec<u8>) -> bool) {
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        let start = out.len();
        // Readers skip an empty line, so a lone null is quoted too.
        if write(cell, out) || cells.len() == 1 {
            protect(out, start);
        }
    }
    out.push(b'\n');
}

/// Makes the cell at the end of `out` one cell, and never a formula.
fn protect(out: &mut Vec<u8>, start: usize) {
    if is_formula(&out[start..]) {
        out.insert(start, b'\'');
    }
    let cell = &out[start..];
    // Some spreadsheets also split at `;` and tabs, which would start a cell that was not checked.
    let special = |b| matches!(b, b'"' | b',' | b'\n' | b'\r' | b';' | b'\t');
    if cell.is_empty() || cell.iter().fold(false, |found, &b| found | special(b)) {
        let end = out.len();
        out.push(b'"');
        for index in start..end {
            let byte = out[index];
            out.push(byte);
            if byte == b'"' {
                out.push(byte);
            }
        }
        out.push(b'"');
        out.drain(start..end);
    }
}

fn is_formula(cell: &[u8]) -> bool {
    let is_number = || str::from_utf8(cell).is_ok_and(|text| text.parse::<f64>().is_ok());
    matches!(cell.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', _, ..]) && !is_number()
}
