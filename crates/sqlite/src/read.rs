//! Reading one snapshot of the file.

use std::path::Path;

use frostline_segment::{Damage, Position, Problem, Seal, Visitor};
use rusqlite::{Connection, OptionalExtension, Row};

use crate::database::Failure;
use crate::{records, schema};

pub(crate) fn read(
    connection: &mut Connection,
    path: &Path,
    from: Position,
    visitor: &mut dyn Visitor,
) -> Result<(), Failure> {
    let snapshot = connection.transaction()?;
    visitor.header(schema::check(&snapshot)?);

    let mut seals = snapshot.prepare(
        "SELECT segment, first_seq, record_count, created_at, subject, body_sha256, signatures
         FROM segments WHERE segment >= ?1 ORDER BY segment",
    )?;
    let (mut rows, mut end) = (seals.query([lower_bound(from.segment)])?, 0);
    while let Some(row) = rows.next()? {
        let segment = number(row, 0).unwrap_or(0);
        let problem = || Problem::malformed("has a column of the wrong type");
        let seal = seal(segment, row).ok_or_else(|| Damage::in_segment(segment, problem()))?;
        end = seal.first_seq.saturating_add(seal.record_count);
        visitor.seal(seal);
    }
    records::read(&snapshot, path, (from.seq, end.saturating_sub(from.seq)), visitor)
}

/// The number and the digest of the last segment.
pub(crate) fn last_seal(connection: &Connection) -> Result<Option<(u64, String)>, Failure> {
    let last = "SELECT segment, body_sha256 FROM segments ORDER BY segment DESC LIMIT 1";
    let last: Option<(i64, _)> = connection.query_row(last, [], |row| row.try_into()).optional()?;
    Ok(last.map(|(segment, digest)| (segment.cast_unsigned(), digest)))
}

/// A read from the start also shows rows numbered below 1, so that the reader refuses them.
pub(crate) fn lower_bound(first: u64) -> i64 {
    if first <= 1 { i64::MIN } else { i64::try_from(first).unwrap_or(i64::MAX) }
}

#[inline]
pub(crate) fn number(row: &Row<'_>, column: usize) -> Option<u64> {
    row.get_ref(column).ok()?.as_i64().ok()?.try_into().ok()
}

fn seal(segment: u64, row: &Row<'_>) -> Option<Seal> {
    Some(Seal {
        segment,
        first_seq: number(row, 1)?,
        record_count: number(row, 2)?,
        created_at: row.get(3).ok()?,
        subject: row.get(4).ok()?,
        body_sha256: row.get(5).ok()?,
        signatures: row.get(6).ok()?,
    })
}
