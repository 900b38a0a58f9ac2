//! A backend in a local folder.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytes::Bytes;
use frostline_segment::folder;
use frostline_system::os;

use super::file_head::FileHead;
use super::{HeadTag, ObjectError, ObjectName, ObjectStore, Pieces, Pin, Swap};
use crate::threads::wait_in_parallel;

/// Shorter ranges are cheaper to copy than to map.
const MAP_FROM_BYTES: u64 = 32 * 1024;

/// A folder with `head.json` and `objects/`. It is safe on file systems whose locks are missing, or
/// reach only one machine.
#[derive(Clone, Debug)]
pub struct FileStore {
    root: PathBuf,
    objects: PathBuf,
    may_map: OnceLock<bool>,
}

impl FileStore {
    /// The store in `folder`, which the first write creates.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let root = folder.into();
        Self { objects: root.join("objects"), root, may_map: OnceLock::new() }
    }

    fn path(&self, name: &ObjectName) -> PathBuf {
        self.objects.join(name.as_str())
    }

    fn with_object<T>(
        &self,
        name: &ObjectName,
        action: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<T, ObjectError> {
        let path = self.path(name);
        File::open(&path).and_then(action).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle => {
                ObjectError::Missing(name.clone())
            }
            ErrorKind::UnexpectedEof => ObjectError::TooShort(name.clone()),
            _ => failed("read", &path)(error),
        })
    }

    /// The object's name is durable only once the folder is synced.
    fn put_one(&self, name: &ObjectName, pieces: &mut Pieces<'_>) -> Result<(), ObjectError> {
        let path = self.path(name);
        // It begins as the object's name does, so `gc` frees it if this process is killed.
        let temporary = self.objects.join(format!("{name}.{:x}.tmp", random()));
        replace(&temporary, &path, pieces).inspect_err(|_| _ = fs::remove_file(&temporary))
    }

    fn create_folder(&self) -> Result<(), ObjectError> {
        // The first head makes the path to it durable.
        fs::create_dir_all(&self.objects).map_err(failed("create", &self.objects))
    }
}

pub(super) fn failed(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> ObjectError {
    move |error| ObjectError::backend(format!("{verb} {}", path.display()), error)
}

pub(super) fn absent_is_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// Gives `path` the bytes of `pieces`, by way of `temporary`. A file that has them is left alone,
/// since replacing it would detach the pins that readers hold on it.
fn replace(temporary: &Path, path: &Path, pieces: &mut Pieces<'_>) -> Result<(), ObjectError> {
    let (mut present, mut pieces, mut equal) = (File::open(path).ok(), pieces.peekable(), 0);
    if let Some(present) = &mut present {
        while let Some(piece) =
            pieces.next_if(|it| it.as_ref().is_ok_and(|piece| goes_on_with(present, piece)))
        {
            equal += piece?.len() as u64;
        }
        if pieces.peek().is_none() && matches!(present.read(&mut [0]), Ok(0)) {
            return Ok(());
        }
    }
    let unwritten = |error| failed("write", path)(error);
    let mut file = File::create(temporary).map_err(unwritten)?;
    if let Some(mut present) = present.filter(|_| equal > 0) {
        let copied = present.rewind().and_then(|()| io::copy(&mut present.take(equal), &mut file));
        copied.map_err(unwritten)?;
    }
    for piece in pieces {
        file.write_all(&piece?).map_err(unwritten)?;
    }
    file.sync_all().and_then(|()| fs::rename(temporary, path)).map_err(unwritten)
}

/// Whether the next bytes of `file` are `expected`.
fn goes_on_with(file: &mut File, expected: &[u8]) -> bool {
    let mut buffer = vec![0; expected.len().min(1 << 16)];
    expected.chunks(1 << 16).all(|part| {
        let read = &mut buffer[..part.len()];
        file.read_exact(read).is_ok() && read == part
    })
}

pub(super) fn sync_folder(path: &Path) -> Result<(), ObjectError> {
    folder::sync_folder(path).map_err(failed("sync", path))
}

#[expect(unsafe_code, reason = "the one place that maps files")]
fn map(file: &File, range: Range<u64>) -> io::Result<Bytes> {
    let mut options = memmap2::MmapOptions::new();
    // Every byte is about to be checksummed, so fault the pages in at once.
    options.offset(range.start).len((range.end - range.start) as usize).populate();
    // SAFETY: an object's file is complete before it gets its name, and is never written again.
    Ok(Bytes::from_owner(unsafe { options.map(file)? }))
}

impl ObjectStore for FileStore {
    fn location(&self) -> String {
        self.root.display().to_string()
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.root)
    }

    fn read(&self, name: &ObjectName, range: Range<u64>) -> Result<Bytes, ObjectError> {
        self.with_object(name, |file| {
            let length = range.end.saturating_sub(range.start);
            if length >= MAP_FROM_BYTES {
                if file.metadata()?.len() < range.end {
                    return Err(ErrorKind::UnexpectedEof.into());
                }
                if *self.may_map.get_or_init(|| os::mappings_outlive_deletion(&self.objects)) {
                    return map(&file, range);
                }
            }
            let mut bytes = vec![0; length as usize];
            os::read_exact_at(&file, &mut bytes, range.start)?;
            Ok(bytes.into())
        })
    }

    fn put(&self, objects: &[(ObjectName, Bytes)]) -> Result<(), ObjectError> {
        self.create_folder()?;
        wait_in_parallel(objects, |(name, bytes)| {
            self.put_one(name, &mut std::iter::once(Ok(bytes.clone())))
        })?;
        sync_folder(&self.objects)
    }

    fn put_pieces(
        &self,
        name: &ObjectName,
        _: u64,
        pieces: &mut Pieces<'_>,
    ) -> Result<(), ObjectError> {
        self.create_folder()?;
        self.put_one(name, pieces)?;
        sync_folder(&self.objects)
    }

    fn list(&self) -> Result<Vec<(ObjectName, u64)>, ObjectError> {
        let list = || {
            let mut objects = Vec::new();
            for entry in absent_is_none(fs::read_dir(&self.objects))?.into_iter().flatten() {
                let entry = entry?;
                if let Some(name) = entry.file_name().to_str().and_then(ObjectName::new)
                    && let Some(metadata) = absent_is_none(entry.metadata())?
                {
                    objects.push((name, metadata.len()));
                }
            }
            Ok(objects)
        };
        list().map_err(failed("list", &self.objects))
    }

    fn delete(&self, names: &[ObjectName]) -> Result<(), ObjectError> {
        for path in names.iter().map(|name| self.path(name)) {
            absent_is_none(fs::remove_file(&path)).map_err(failed("delete", &path))?;
        }
        FileHead(&self.root).reserve_room();
        Ok(())
    }

    fn head(&self) -> Result<Option<(Bytes, HeadTag)>, ObjectError> {
        Ok(FileHead(&self.root).read()?.map(|head| (head.clone(), HeadTag(head))))
    }

    fn swap_head(&self, expected: Option<&HeadTag>, head: Bytes) -> Result<Swap, ObjectError> {
        if expected.is_none() || !self.root.is_dir() {
            folder::create_folder(&self.objects).map_err(failed("create", &self.objects))?;
        }
        FileHead(&self.root).swap(expected, &head)
    }

    /// Where there is no `flock` there are no pins.
    fn pin(&self, name: &ObjectName) -> Result<Option<Pin>, ObjectError> {
        self.with_object(name, |file| Ok(file.lock_shared().ok().map(|()| Box::new(file) as Pin)))
    }

    fn is_pinned(&self, name: &ObjectName) -> Result<bool, ObjectError> {
        let path = self.path(name);
        let is_locked = |is_writable| match File::options()
            .read(true)
            .write(is_writable)
            .open(&path)?
            .try_lock()
        {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        };
        // NFS gives an exclusive lock only on a file that is open for writing.
        Ok(is_locked(false).or_else(|_: io::Error| is_locked(true)).unwrap_or(false))
    }
}
