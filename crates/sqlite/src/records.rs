//! Reading the records. Stepping through rows is most of the time that opening a ledger takes, so
//! other connections read parts of a large one.

use std::num::NonZero;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use frostline_segment::{Damage, Problem, Record, Records, Visitor};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params_from_iter};

use crate::database::{Failure, connect};
use crate::read::{last_seal, lower_bound, number};

/// How many records one connection reads at a time.
const STRETCH: i64 = 8192;
const MOST_CONNECTIONS: usize = 4;

/// Shows `visitor` the records of `snapshot` from `first` on, of which about `count` are expected.
pub(crate) fn read(
    snapshot: &Connection,
    path: &Path,
    (first, count): (u64, u64),
    visitor: &mut dyn Visitor,
) -> Result<(), Failure> {
    let mut next = lower_bound(first);
    if let (Ok(first), true) = (u32::try_from(first), count > 4 * STRETCH as u64) {
        next = read_in_turns(snapshot, path, first, visitor)?;
    }
    scan(snapshot, next, None, |seq, record| visitor.record(seq, record))
}

/// Goes on for as long as the others bring whole stretches, and returns the `seq` to go on from.
/// Whatever is wrong with the rest is then for `snapshot` alone to find.
fn read_in_turns(
    snapshot: &Connection,
    path: &Path,
    first: u32,
    visitor: &mut dyn Visitor,
) -> Result<i64, Failure> {
    let connections = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_CONNECTIONS);
    let (head, mut next) = (last_seal(snapshot)?, lower_bound(first.into()));
    if connections == 1 {
        return Ok(next);
    }
    thread::scope(|scope| {
        let start = |turn: usize| {
            let (sender, stretches) = sync_channel(1);
            let starts = (turn..).step_by(connections).map(move |nth| nth as i64 * STRETCH);
            let (starts, head) = (starts.map(move |offset| i64::from(first) + offset), &head);
            scope.spawn(move || read_ahead(path, head, starts, &sender));
            stretches
        };
        let others: Vec<_> = (1..connections).map(start).collect();
        loop {
            let end = next.max(1) + STRETCH;
            scan(snapshot, next, Some(end), |seq, record| visitor.record(seq, record))?;
            next = end;
            for stretches in &others {
                let Ok(records) = stretches.recv() else { return Ok(next) };
                records.seqs().zip(records.iter()).for_each(|(seq, it)| visitor.record(seq, it));
                next += STRETCH;
            }
        }
    })
}

/// Sends the stretches that begin at `starts`, if the file still ends in the seal `head`.
fn read_ahead(
    path: &Path,
    head: &Option<(u64, String)>,
    starts: impl Iterator<Item = i64>,
    sender: &SyncSender<Records>,
) -> Result<(), Failure> {
    let Some(mut connection) = connect(path)? else { return Ok(()) };
    // A writer that is waiting for the first connection may keep this one out.
    connection.busy_timeout(Duration::ZERO)?;
    let snapshot = connection.transaction()?;
    if last_seal(&snapshot)? != *head {
        return Ok(());
    }
    for start in starts {
        let (mut records, mut is_regular) = (Records::starting_at(start.cast_unsigned()), true);
        scan(&snapshot, start, Some(start + STRETCH), |seq, record| {
            is_regular &= seq == records.seqs().end;
            records.push(record);
        })?;
        if !is_regular || records.iter().len() as i64 != STRETCH || sender.send(records).is_err() {
            break;
        }
    }
    Ok(())
}

fn scan(
    connection: &Connection,
    start: i64,
    end: Option<i64>,
    mut visit: impl FnMut(u64, Record<'_>),
) -> Result<(), Failure> {
    let mut records = connection.prepare_cached(&format!(
        "SELECT seq, key, family, id, alias_of, supersedes FROM records
         WHERE seq >= ?1 {} ORDER BY seq",
        end.map_or("", |_| "AND seq < ?2")
    ))?;
    let mut rows = records.query(params_from_iter([start].into_iter().chain(end)))?;
    while let Some(row) = rows.next()? {
        let seq = number(row, 0).unwrap_or(0);
        let damage = |problem| Damage::in_record(seq, Problem::malformed(problem));
        visit(seq, record(row).map_err(damage)?);
    }
    Ok(())
}

#[inline]
fn record<'row>(row: &'row Row<'_>) -> Result<Record<'row>, &'static str> {
    let text = |column: usize| match row.get_ref(column) {
        Ok(ValueRef::Null) => Ok(None),
        Ok(ValueRef::Text(bytes)) => {
            str::from_utf8(bytes).map(Some).or(Err("is not valid Unicode"))
        }
        _ => Err("has a column that is not text"),
    };
    let key = text(1)?.ok_or("has no key")?;
    Record::from_columns(key, [text(2)?, text(3)?, text(4)?, text(5)?])
        .ok_or("is neither an assignment nor an alias")
}
