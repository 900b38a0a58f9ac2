//! Making the names of files durable.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path};

/// Makes the names in `folder` durable. One that this user may not read, or whose file system is
/// read-only or cannot sync folders, is passed over.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
    File::open(folder).and_then(|folder| folder.sync_all()).or_else(|error| match error.kind() {
        PermissionDenied | ReadOnlyFilesystem | InvalidInput | Unsupported => Ok(()),
        _ => Err(error),
    })
}

/// Creates `folder` if need be, and makes the whole path to it durable. Folders that exist are
/// synced too, since whoever made them may not have done that.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    path::absolute(folder)?.ancestors().skip(1).try_for_each(sync_folder)
}
