//! Keeps the bulk of a large write in temporary files, so that it need not fit in memory.
//!
//! The files have no name. The system frees them when they are closed, however the process ends, so
//! a dry run, a refusal or a crash leaves nothing behind.

mod contents;
mod links;

use std::fs::File;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{env, io};

use bytes::Bytes;
use frostline_system::os;

pub use self::contents::{ContentReader, LazyContent, SpilledContents};
pub use self::links::SpilledLinks;
use crate::threads::get_or_try_init;

const FOLDER_VARIABLE: &str = "FROSTLINE_SCRATCH";
/// Most writes are smaller than this, and make no file.
const HELD_BYTES: u64 = 16 << 20;

/// A temporary file that could not be made, written or read back.
#[derive(Debug, thiserror::Error)]
#[error("cannot keep a temporary file in {}", folder.display())]
pub struct SpillError {
    /// Where the file is, or was to be.
    pub folder: PathBuf,
    /// The cause.
    pub source: io::Error,
}

/// Where temporary files go. [`Store::scratch`](crate::Store::scratch) gives the usual place.
#[derive(Clone, Debug)]
pub struct Scratch {
    place: ScratchPlace,
    held_bytes: u64,
}

#[derive(Clone, Debug)]
enum ScratchPlace {
    In(PathBuf),
    /// On the disk of a store's folder, which need not exist yet.
    Near(PathBuf),
}

impl Default for Scratch {
    /// The folder that `FROSTLINE_SCRATCH` names, or else the system's for temporary files.
    fn default() -> Self {
        Self::for_store(None)
    }
}

impl Scratch {
    /// Temporary files go in `folder`, which must exist.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { place: ScratchPlace::In(folder.into()), held_bytes: HELD_BYTES }
    }

    /// The system's folder may be small or in memory, while a store's disk must have room anyway.
    pub(crate) fn for_store(folder: Option<&Path>) -> Self {
        match (env::var_os(FOLDER_VARIABLE).filter(|chosen| !chosen.is_empty()), folder) {
            (Some(chosen), _) => Self::in_folder(chosen),
            (None, None) => Self::in_folder(env::temp_dir()),
            (None, Some(folder)) => {
                Self { place: ScratchPlace::Near(folder.into()), held_bytes: HELD_BYTES }
            }
        }
    }

    /// Sets how many bytes each [`Spill`] keeps in memory before it makes its file; 16 MiB by default.
    #[must_use]
    pub fn holding(self, held_bytes: u64) -> Self {
        Self { held_bytes, ..self }
    }

    /// A new, empty spill.
    pub fn spill(&self) -> Spill {
        let (given, file, end) = Default::default();
        Spill(Arc::new(SpillState { scratch: self.clone(), given, file, end }))
    }

    fn create_file(&self) -> Result<SpillFile, SpillError> {
        match &self.place {
            ScratchPlace::In(folder) => SpillFile::create(folder),
            ScratchPlace::Near(store) => {
                let store = path::absolute(store).unwrap_or_else(|_| store.clone());
                let existing = store.ancestors().find(|it| it.is_dir()).unwrap_or(&store);
                // A dry run must work on a store that its user may only read.
                SpillFile::create(existing).or_else(|error| match error.source.kind() {
                    io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                        SpillFile::create(&env::temp_dir())
                    }
                    _ => Err(error),
                })
            }
        }
    }
}

#[derive(Debug)]
struct SpillFile {
    file: File,
    folder: PathBuf,
}

impl SpillFile {
    fn create(folder: &Path) -> Result<Self, SpillError> {
        match tempfile::tempfile_in(folder) {
            Ok(file) => Ok(Self { file, folder: folder.into() }),
            Err(source) => Err(SpillError { folder: folder.into(), source }),
        }
    }

    fn failed(&self, source: io::Error) -> SpillError {
        SpillError { folder: self.folder.clone(), source }
    }
}

/// Takes bytes from any number of threads. It holds the first few in memory and writes the rest to
/// one temporary file, which goes when the spill and all that it was given have been dropped.
#[derive(Clone, Debug)]
pub struct Spill(Arc<SpillState>);

#[derive(Debug)]
struct SpillState {
    scratch: Scratch,
    /// How many bytes it was given, and how many of them are in the file.
    given: AtomicU64,
    end: AtomicU64,
    file: OnceLock<Arc<SpillFile>>,
}

impl Default for Spill {
    fn default() -> Self {
        Scratch::default().spill()
    }
}

impl Spill {
    pub(crate) fn keep(&self, bytes: impl Into<Bytes>) -> Result<Spilled, SpillError> {
        let (SpillState { scratch, given, end, file }, bytes) = (&*self.0, bytes.into());
        let length = bytes.len() as u64;
        if length == 0 || given.fetch_add(length, Relaxed) + length <= scratch.held_bytes {
            return Ok(bytes.into());
        }
        let file = get_or_try_init(file, || scratch.create_file().map(Arc::new))?;
        let start = end.fetch_add(length, Relaxed);
        os::write_at(&file.file, &bytes, start).map_err(|error| file.failed(error))?;
        Ok(Spilled(Location::InFile { file: file.clone(), start, length: bytes.len() }))
    }
}

/// Bytes that a [`Spill`] keeps.
#[derive(Clone, Debug)]
pub(crate) struct Spilled(Location);

#[derive(Clone, Debug)]
enum Location {
    Held(Bytes),
    InFile { file: Arc<SpillFile>, start: u64, length: usize },
}

impl From<Bytes> for Spilled {
    fn from(bytes: Bytes) -> Self {
        Self(Location::Held(bytes))
    }
}

impl Spilled {
    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Location::Held(bytes) => bytes.len(),
            Location::InFile { length, .. } => *length,
        }
    }

    /// Fills `out` with the bytes from `offset` on, of which there must be enough.
    pub(crate) fn read_into(&self, offset: usize, out: &mut [u8]) -> Result<(), SpillError> {
        match &self.0 {
            Location::Held(bytes) => out.copy_from_slice(&bytes[offset..][..out.len()]),
            Location::InFile { file, start, .. } => {
                os::read_exact_at(&file.file, out, start + offset as u64)
                    .map_err(|it| file.failed(it))?;
            }
        }
        Ok(())
    }

    /// `range` must lie within the bytes.
    pub(crate) fn read(&self, range: Range<usize>) -> Result<Bytes, SpillError> {
        if let Location::Held(bytes) = &self.0 {
            return Ok(bytes.slice(range));
        }
        let mut bytes = vec![0; range.len()];
        self.read_into(range.start, &mut bytes)?;
        Ok(bytes.into())
    }

    pub(crate) fn whole(&self) -> Result<Bytes, SpillError> {
        self.read(0..self.len())
    }
}
