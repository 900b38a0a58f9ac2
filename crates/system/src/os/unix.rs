//! Linux and macOS.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use rustix::fs::FlockOperation;
use rustix::io::Errno;
use rustix::process::{self, Flock, FlockType, Pid, Resource, Signal};

use super::{ProcessLimits, RangeLocks};

pub(crate) const CACHE_HOME: (&str, &str) = ("HOME", ".cache");
pub(crate) const CONFIG_HOME: (&str, &str) = ("HOME", ".config");
pub(crate) const DATA_HOME: (&str, &str) = ("HOME", ".local/share");

/// The variable that names the folder of libpq's files, and the names below it of its password file
/// and of its folder of certificates.
pub const LIBPQ_FILES: [&str; 3] = ["HOME", ".pgpass", ".postgresql"];

/// Where the usual builds of libpq connect when no host is given.
pub fn libpq_default_host() -> &'static str {
    Some("/var/run/postgresql").filter(|folder| Path::new(folder).is_dir()).unwrap_or("/tmp")
}

/// The name of SQLite's file layer that takes no locks.
pub const SQLITE_WITHOUT_LOCKS: &str = "unix-none";

/// Fills `buffer` from `offset` on. Several threads may read one file so at once.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// This machine's name.
pub fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// What `ulimit` allows this process.
pub fn process_limits() -> ProcessLimits {
    let limit = |resource| process::getrlimit(resource).current;
    ProcessLimits {
        memory: limit(Resource::As).into_iter().chain(limit(Resource::Data)).min(),
        threads: limit(Resource::Nproc),
    }
}

/// Whether it is certain that no process has this id.
pub fn has_no_process(id: u32) -> bool {
    let id = i32::try_from(id).ok().and_then(Pid::from_raw);
    id.is_some_and(|id| process::test_kill_process(id) == Err(Errno::SRCH))
}

/// Does to a process what Ctrl-C does.
pub(crate) fn interrupt(id: u32) {
    if let Some(id) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        _ = process::kill_process(id, Signal::INT);
    }
}

pub(crate) fn was_aborted(status: ExitStatus) -> bool {
    status.signal() == Some(Signal::ABORT.as_raw())
}

/// Ends this process by the signal in `status`, if it can. Otherwise it gives the status to exit with.
pub(crate) fn end_like(status: ExitStatus) -> u8 {
    if let Some(signal) = status.signal().and_then(Signal::from_named_raw) {
        _ = process::kill_process(process::getpid(), signal);
    }
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// Writes `bytes` at `offset` of `file`. Threads may share the file.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Whether the two describe one file.
pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Whether users other than its owner have any access to a file.
pub fn is_open_to_others(file: &Metadata) -> bool {
    file.mode() & 0o077 != 0
}

/// The permissions with these Unix mode bits, on a system that has them.
pub fn permissions(mode: u32) -> Option<Permissions> {
    Some(Permissions::from_mode(mode))
}

/// Creates `folder` if need be, and fails unless only this user can then open it.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::symlink_metadata(folder)?;
    if !metadata.is_dir() || metadata.uid() != process::geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    if is_open_to_others(&metadata) {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Asks about the locks on `file`, and takes none.
pub fn range_locks(file: &File) -> RangeLocks {
    match process::fcntl_getlk(file, &Flock::from(FlockType::WriteLock)) {
        Ok(None) => RangeLocks::Free,
        Ok(Some(_)) => RangeLocks::Held,
        Err(_) => RangeLocks::Unsupported,
    }
}

/// Locks all of `file`, which is open for writing, until it is closed. Returns what it found.
pub fn lock_all_ranges(file: &File) -> RangeLocks {
    match rustix::fs::fcntl_lock(file, FlockOperation::NonBlockingLockExclusive) {
        Ok(()) => RangeLocks::Free,
        Err(Errno::AGAIN | Errno::ACCESS) => RangeLocks::Held,
        Err(_) => RangeLocks::Unsupported,
    }
}

/// Whether `folder` is known to be on this machine's own disk, where no other machine changes it.
pub fn is_on_local_disk(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|file_system| is_local(&file_system))
}

#[cfg(target_os = "linux")]
fn is_local(file_system: &rustix::fs::StatFs) -> bool {
    const LOCAL: [(&str, u32); 9] = [
        ("bcachefs", 0xca45_1a4e),
        ("btrfs", 0x9123_683e),
        ("ext4", 0xef53),
        ("f2fs", 0xf2f5_2010),
        ("overlay", 0x794c_7630),
        ("squashfs", 0x7371_7368),
        ("tmpfs", 0x0102_1994),
        ("xfs", 0x5846_5342),
        ("zfs", 0x2fc1_2fc1),
    ];
    LOCAL.iter().any(|(_, magic)| *magic == file_system.f_type as u32)
}

#[cfg(not(target_os = "linux"))]
fn is_local(file_system: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    u64::from(file_system.f_flags) & MNT_LOCAL != 0
}

/// Whether a mapping of a file in `folder` stays readable after anyone deletes the file. On a
/// network file system it does not: another machine's delete would kill this process.
pub fn mappings_outlive_deletion(folder: &Path) -> bool {
    is_on_local_disk(folder)
}

/// A path as another program printed it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.to_vec()).into()
}

/// A path below a repository's root, as git spells it.
pub(crate) fn path_for_git(path: &Path) -> OsString {
    path.into()
}
