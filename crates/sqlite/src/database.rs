//! Connections, and what SQLite's errors mean for a ledger.

use std::path::Path;
use std::time::Duration;

use frostline_segment::{Damage, Overtaken, Problem, StoreError};
use frostline_system::os::{self, RangeLocks};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::raw_file::RawFile;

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

pub(crate) fn changed_meanwhile() -> Failure {
    Failure(Overtaken.into())
}

pub(crate) enum Access {
    Read,
    /// Falls back to reading where the file is write-protected.
    Write,
}

pub(crate) fn connect(file: &RawFile, access: Access) -> Result<Connection, Failure> {
    let flags = OpenFlags::SQLITE_OPEN_NO_MUTEX
        | match access {
            Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
            Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
    // Safety does not rest on SQLite's locks: writers have the lock file, and readers check afterwards.
    let connection = match file.locks() {
        RangeLocks::Unsupported => {
            Connection::open_with_flags_and_vfs(&file.path, flags, os::SQLITE_WITHOUT_LOCKS)?
        }
        RangeLocks::Free | RangeLocks::Held => Connection::open_with_flags(&file.path, flags)?,
    };
    connection.busy_timeout(BUSY_WAIT)?;
    if let Access::Write = access {
        // EXTRA also syncs the folder once the journal is deleted, which is the moment of commit.
        // On macOS, only a full sync empties the drive's own cache.
        connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA synchronous = EXTRA")?;
    }
    Ok(connection)
}

/// Opens a file that no one else can be using, with no need of locks, even in WAL mode.
pub(crate) fn connect_alone(path: &Path) -> Result<Connection, Failure> {
    let connection =
        Connection::open_with_flags_and_vfs(path, OpenFlags::default(), os::SQLITE_WITHOUT_LOCKS)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_asks_for_the_strongest_sync() {
        let empty = tempfile::NamedTempFile::new().unwrap();
        let file = RawFile::open(empty.path()).unwrap().unwrap();
        let connection = connect(&file, Access::Write).map_err(|failure| failure.0).unwrap();
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u8>(0));
        assert_eq!((pragma("fullfsync"), pragma("synchronous")), (Ok(1), Ok(3)));
    }
}
