//! httk's lock file, which can be reclaimed when Frostline left it behind.
//!
//! Whoever creates `<ledger>.lock` may write. Frostline also holds the kernel's lock on that file,
//! which ends with the process however it dies, and says so in the file. A file that makes this
//! claim on this host, and is not locked, provably has no owner; a process id could not prove it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use frostline_segment::{StoreError, retry, timestamp};
use serde::{Deserialize, Serialize};

use crate::paths::temporary_beside;

/// The fields are in canonical order.
#[derive(Serialize, Deserialize)]
struct Holder {
    created: String,
    #[serde(default)]
    frostline_flock: bool,
    hostname: String,
    pid: u32,
}

/// A lock file that this process made. Dropping it removes the file.
#[derive(Debug)]
pub(crate) struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    pub(crate) fn acquire(path: &Path, wait: Duration) -> Result<Self, StoreError> {
        let is_held = |error: &StoreError| matches!(error, StoreError::Locked { .. });
        retry(wait, is_held, || {
            let holder = match inspect(path)? {
                Some(holder) => holder,
                None => match Self::create(path)? {
                    Some(lock) => return Ok(lock),
                    None => "another writer".into(),
                },
            };
            Err(StoreError::Locked { holder: format!("{holder}, in {}", path.display()) })
        })
    }

    /// The file gets its name last, so that no crash leaves one that cannot be reclaimed.
    fn create(path: &Path) -> io::Result<Option<Self>> {
        let mut file = temporary_beside(path, 0o644)?;
        let holder = Holder {
            created: timestamp(SystemTime::now()),
            frostline_flock: file.as_file().try_lock().is_ok(),
            hostname: hostname(),
            pid: std::process::id(),
        };
        file.write_all((serde_json::to_string(&holder)? + "\n").as_bytes())?;
        file.as_file().sync_data()?;
        match file.persist_noclobber(path) {
            Ok(file) => Ok(Some(Self { path: path.into(), file })),
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(failed) => Err(failed.error),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind is reclaimed by the next writer.
        _ = remove_if_same(&self.path, &self.file);
    }
}

fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// Describes who holds the lock at `path`, after removing it if its holder is dead.
fn inspect(path: &Path) -> io::Result<Option<String>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let Ok(holder) = serde_json::from_reader::<_, Holder>(io::BufReader::new((&file).take(4096)))
    else {
        return Ok(Some("an unknown writer".into()));
    };
    if holder.frostline_flock && holder.hostname == hostname() && file.try_lock().is_ok() {
        return remove_if_same(path, &file).map(|()| None);
    }
    let Holder { created, hostname, pid, .. } = holder;
    Ok(Some(format!(
        "process {pid} on {} since {}",
        hostname.escape_debug(),
        created.escape_debug()
    )))
}

/// The caller holds the kernel's lock on `file`, so no one else can be removing it.
fn remove_if_same(path: &Path, file: &File) -> io::Result<()> {
    let ours = file.metadata()?;
    match fs::metadata(path) {
        Ok(named) if (named.dev(), named.ino()) == (ours.dev(), ours.ino()) => {
            fs::remove_file(path)
        }
        _ => Ok(()),
    }
}
