//! Ways to damage a file.

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use crate::random::Random;

/// Edits, deletes, reorders, splices or truncates `bytes`, and says how.
pub(super) fn bytes(bytes: &mut Vec<u8>, donor: &[u8], random: &mut Random) -> String {
    let length = bytes.len();
    // Formats keep their framing near their ends.
    let near = random.below(length.min(2048));
    let anywhere = random.below(length);
    let at = random.of([anywhere, anywhere, near, length.saturating_sub(near + 1)]);
    let longest = random.of([4, 64, 4096]).min(length / 2);
    let range = at..length.min(at + 1 + random.below(longest));
    let how = match random.below(12) {
        0..=2 => {
            bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << random.below(8));
            "a bit flipped"
        }
        3 | 4 => {
            let number: i64 =
                random.of([0, 1, -1, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN]);
            let word = number.to_le_bytes().into_iter().take(random.of([1, 4, 8]));
            bytes[at & !3..].iter_mut().zip(word).for_each(|(byte, new)| *byte = new);
            "an extreme number written"
        }
        5 => {
            let digit = bytes[at..].iter_mut().find(|byte| byte.is_ascii_digit());
            digit.into_iter().for_each(|digit| *digit = b'0' + random.below(10) as u8);
            "the next digit changed"
        }
        6 => {
            bytes[range.clone()].fill(0);
            "zeroed"
        }
        7 => {
            bytes.drain(range.clone());
            "deleted"
        }
        8 => {
            bytes[at..length.min(at + 2 * range.len())].rotate_left(range.len());
            "swapped with what follows"
        }
        9 => {
            bytes.splice(at..at, bytes[range.clone()].to_vec());
            "repeated"
        }
        10 => {
            let part = donor.iter().skip(at).take(range.len());
            bytes.splice(range.clone(), part.copied());
            "taken from another file"
        }
        _ => {
            bytes.truncate(at);
            "cut off"
        }
    };
    format!("{how} at {range:?}")
}

/// Edits, deletes, reorders, splices or truncates the rows of a ledger file, and says how.
pub(super) fn rows(ledger: &Path, donor: &Path, random: &mut Random) -> Result<String> {
    let connection = Connection::open(ledger)?;
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON")?;
    connection.execute("ATTACH ?1 AS donor", [donor.to_string_lossy()])?;
    let (table, columns): (_, &[_]) = random.of([
        ("records", &["key", "family", "id", "alias_of", "supersedes"][..]),
        (
            "segments",
            &["first_seq", "record_count", "created_at", "subject", "body_sha256", "signatures"],
        ),
        ("meta", &["value"]),
    ]);
    let count: u32 =
        connection.query_one(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))?;
    let [row, other, cut] = [count, count, 300].map(|bound| 1 + random.below(bound as usize));
    let (column, segment) = (columns[random.below(columns.len())], 1 + random.below(5));
    let set = |value: &str| {
        format!("UPDATE OR IGNORE {table} SET {column} = {value} WHERE rowid = {row}")
    };
    let drop_from = format!(
        "DELETE FROM records WHERE seq >= (SELECT first_seq FROM segments WHERE segment = {segment});
         DELETE FROM segments WHERE segment >= {segment};"
    );
    let statement = match random.below(10) {
        0 => set(random.of(["NULL", "''", "-1", "9223372036854775807", "1.5", "x'ff'"])),
        1 => set(&format!("(SELECT {column} FROM {table} WHERE rowid = {other})")),
        2 => set(&format!("(SELECT {column} FROM donor.{table} WHERE rowid = {row})")),
        3 => set(&format!("substr({column}, 1, {cut} - 1) || substr({column}, {cut} + 1)")),
        4 => set(&format!("replace({column}, '{}', '{}')", cut % 10, other % 10)),
        5 => format!("DELETE FROM {table} WHERE rowid = {row}"),
        6 => [(row, 0), (other, row), (0, other)]
            .map(|(from, to)| format!("UPDATE {table} SET rowid = {to} WHERE rowid = {from};"))
            .concat(),
        7 => format!(
            "INSERT INTO records SELECT max(seq) + 1, 'added', 'records', 'demo.records-1-{row}', NULL, NULL
             FROM records"
        ),
        8 => drop_from,
        _ => format!(
            "{drop_from} INSERT OR IGNORE INTO records SELECT * FROM donor.records;
             INSERT OR IGNORE INTO segments SELECT * FROM donor.segments"
        ),
    };
    connection.execute_batch(&statement)?;
    Ok(statement)
}
