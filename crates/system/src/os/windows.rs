//! Windows.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::{ProcessLimits, RangeLocks};

pub(crate) const CACHE_HOME: (&str, &str) = ("LOCALAPPDATA", "cache");
pub(crate) const CONFIG_HOME: (&str, &str) = ("APPDATA", "");
pub(crate) const DATA_HOME: (&str, &str) = ("LOCALAPPDATA", "");

/// The variable that names the folder of libpq's files, and the names below it of its password file
/// and of its folder of certificates.
pub const LIBPQ_FILES: [&str; 3] = ["APPDATA", "postgresql/pgpass.conf", "postgresql"];

/// Where libpq connects when no host is given.
pub fn libpq_default_host() -> &'static str {
    "localhost"
}

/// The name of SQLite's file layer that takes no locks.
pub const SQLITE_WITHOUT_LOCKS: &str = "win32-none";

/// Fills `buffer` from `offset` on. Several threads may read one file so at once.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
    }
    Ok(())
}

/// This machine's name.
pub fn hostname() -> String {
    env::var("COMPUTERNAME").unwrap_or_default()
}

/// Windows has no `ulimit`.
pub fn process_limits() -> ProcessLimits {
    ProcessLimits::default()
}

/// Whether it is certain that no process has this id. Here it never is.
pub fn has_no_process(_id: u32) -> bool {
    false
}

// Without `ulimit` there is no watcher, so these three are never called.
pub(crate) fn interrupt(_id: u32) {}

pub(crate) fn was_aborted(_status: ExitStatus) -> bool {
    false
}

pub(crate) fn end_like(status: ExitStatus) -> u8 {
    status.code().unwrap_or(1) as u8
}

/// Whether `folder` is known to be on this machine's own disk. Here it never is.
pub fn is_on_local_disk(_folder: &Path) -> bool {
    false
}

/// Writes `bytes` at `offset` of `file`. Threads may share the file.
pub fn write_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        match file.seek_write(bytes, offset)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            written => (bytes, offset) = (&bytes[written..], offset + written as u64),
        }
    }
    Ok(())
}

/// Whether the two describe one file. Stable Rust gives no file number, so this compares times.
pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    let marks = |file: &Metadata| (file.created().ok(), file.modified().ok(), file.len());
    marks(one) == marks(other)
}

/// Whether users other than its owner have any access to a file. Access lists are not examined.
pub fn is_open_to_others(_file: &Metadata) -> bool {
    false
}

/// Windows has no mode bits: a new file inherits its folder's access list.
pub fn permissions(_mode: u32) -> Option<Permissions> {
    None
}

/// Creates `folder` if need be. Inside the user's profile, it inherits private access.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// Windows cannot be asked about a lock without taking it, and all its file systems have them.
pub fn range_locks(_file: &File) -> RangeLocks {
    RangeLocks::Free
}

/// Locks all of `file`, which is open for writing, until it is closed. Returns what it found.
pub fn lock_all_ranges(file: &File) -> RangeLocks {
    match file.try_lock() {
        Ok(()) => RangeLocks::Free,
        Err(TryLockError::WouldBlock) => RangeLocks::Held,
        Err(TryLockError::Error(_)) => RangeLocks::Unsupported,
    }
}

/// Whether a mapping of a file stays readable after anyone deletes the file. Here the delete fails.
pub fn mappings_outlive_deletion(_folder: &Path) -> bool {
    false
}

/// A path as another program printed it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A path below a repository's root, as git spells it.
pub(crate) fn path_for_git(path: &Path) -> OsString {
    path.to_string_lossy().replace('\\', "/").into()
}
