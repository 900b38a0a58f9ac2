//! Connections, and what SQLite's errors mean for a ledger.

use std::path::Path;
use std::time::Duration;

use frostline_segment::{Damage, Problem, StoreError};
use rusqlite::{Connection, ErrorCode, OpenFlags};

/// How long to wait for SQLite's own locks, which are held only for one read or one append.
const BUSY_WAIT: Duration = Duration::from_secs(60);

/// A [`StoreError`] that SQLite's errors convert to.
pub(crate) struct Failure(pub(crate) StoreError);

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                malformed(format!("is no sound SQLite file ({error})"))
            }
            Some(ErrorCode::DatabaseBusy) => Self(StoreError::Unavailable(error.into())),
            _ => Self(StoreError::failed(error)),
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self(error)
    }
}

impl From<Damage> for Failure {
    fn from(damage: Damage) -> Self {
        Self(damage.into())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self(error.into())
    }
}

/// A fault of the whole file, described by text that completes "it ...".
pub(crate) fn malformed(text: impl Into<String>) -> Failure {
    Damage::in_ledger(Problem::malformed(text)).into()
}

/// Opens the file at the absolute `path`, if there is one.
///
/// Readers too ask for write access, which SQLite needs to roll back the journal of a killed writer.
/// It falls back to reading where the file is write-protected.
pub(crate) fn connect(path: &Path) -> Result<Option<Connection>, Failure> {
    if !path.try_exists()? {
        return Ok(None);
    }
    if !path.is_file() {
        return Err(StoreError::failed("it is not a file").into());
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_WAIT)?;
    Ok(Some(connection))
}
