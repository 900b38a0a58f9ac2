//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use crate::cancel;
use crate::error::{CommandError, CommandResult, Context};

/// Gives `fill` a buffered temporary file, and on success makes it durable under `path`.
///
/// A file that was there is replaced, or left as it was if anything fails. A device or a pipe,
/// such as `/dev/stdout`, is written in place.
pub(crate) fn write<T>(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> CommandResult<T>,
) -> CommandResult<T> {
    let failed = || format!("cannot write {}", path.display());
    let fill = |file: &File| {
        let mut writer = BufWriter::with_capacity(256 << 10, file);
        let result = fill(&mut writer)?;
        writer.flush().context(failed)?;
        Ok(result)
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&File::options().write(true).open(path).context(failed)?);
    }
    // Through a symbolic link, the file that it points to is the one replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).context(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let cancelled = cancel::flag();
    let temporary = tempfile::Builder::new()
        .prefix(".frostline-")
        .make_in(folder, |name| File::create_new(name))
        .context(failed)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions()).context(failed)?;
    }
    let result = fill(temporary.as_file())?;
    if cancelled.load(Ordering::Relaxed) {
        return Err(CommandError::new("cancelled"));
    }
    temporary.as_file().sync_all().context(failed)?;
    temporary.persist(&target).map_err(|failure| failure.error).context(failed)?;
    #[cfg(unix)]
    File::open(folder).and_then(|folder| folder.sync_all()).context(failed)?;
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write(&path, |file| Ok(file.write_all(b"old")?)).unwrap();
        let failure = write::<()>(&path, |file| {
            file.write_all(&vec![0; 1 << 20])?;
            Err(CommandError::new("stopped"))
        });
        assert!(failure.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
