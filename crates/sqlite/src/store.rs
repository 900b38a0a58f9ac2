//! The segment store on a file.

use std::collections::BTreeSet;
use std::path::{self, PathBuf};
use std::time::Duration;

use frostline_segment::folder::sync_folder;
use frostline_segment::{Append, Position, SegmentStore, StoreError, Visitor};
use tempfile::TempDir;

use crate::database::connect;
use crate::git::{GitError, GitPath};
use crate::lock::Lock;
use crate::paths::{folder_of, follow_links, with_suffix};
use crate::{read, write};

/// A handle on a ledger file, which need not exist yet.
///
/// Each call opens the file anew, so a file that git has replaced in the meantime is noticed.
/// The writer's turn is httk's lock file, so the two programs exclude each other.
#[derive(Debug)]
pub struct SqliteStore {
    path: PathBuf,
    lock_wait: Duration,
    locks: Vec<Lock>,
    /// For a copy taken out of git: what to call it, and the folder that holds it.
    from_git: Option<(String, TempDir)>,
}

impl SqliteStore {
    /// A handle on the file at `path`. Nothing is touched until it is used.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            lock_wait: Duration::from_secs(5),
            locks: Vec::new(),
            from_git: None,
        }
    }

    /// Sets how long a writer waits for another's lock. The default is five seconds.
    pub fn with_lock_wait(self, lock_wait: Duration) -> Self {
        Self { lock_wait, ..self }
    }

    /// A temporary copy of each distinct version of the file in the history of git's HEAD, newest
    /// first. There are none without git, or outside a work tree.
    pub fn git_history(
        &self,
    ) -> Result<impl Iterator<Item = Result<Self, GitError>> + use<>, GitError> {
        let git = GitPath::find(&follow_links(&self.path)?)?;
        let commits = git.as_ref().map_or(Ok(Vec::new()), GitPath::commits)?;
        let mut seen = BTreeSet::new();
        Ok(commits.into_iter().filter_map(move |commit| {
            let git = git.as_ref()?;
            let blob = git.blob(&commit).map(|blob| blob.filter(|blob| seen.insert(blob.clone())));
            let name = format!("the copy in git commit {commit:.12}");
            Some(blob.transpose()?.and_then(|blob| Self::extracted(git, &blob, name)))
        }))
    }

    fn extracted(git: &GitPath, blob: &str, name: String) -> Result<Self, GitError> {
        let (folder, path) = git.extract(blob)?;
        Ok(Self { from_git: Some((name, folder)), ..Self::new(path) })
    }
}

impl SegmentStore for SqliteStore {
    fn location(&self) -> String {
        self.from_git
            .as_ref()
            .map_or_else(|| self.path.display().to_string(), |(name, _)| name.clone())
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        let path = follow_links(&self.path)?;
        let Some(mut file) = connect(&path).map_err(|failure| failure.0)? else { return Ok(()) };
        read::read(&mut file, from, visitor).map_err(|failure| failure.0)?;
        // A writer may have died between its commit and its sync of the folder. A power cut would
        // then take back ids that this read is about to show.
        Ok(sync_folder(folder_of(&path))?)
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        write::append(&follow_links(&self.path)?, append).map_err(|failure| failure.0)
    }

    /// Locks the file under its real name, which every Frostline writer shares, and also under
    /// the name of a symbolic link that was given, which is the only one that httk would lock.
    fn begin_turn(&mut self) -> Result<(), StoreError> {
        self.end_turn();
        let mut names = vec![follow_links(&self.path)?];
        if self.path.is_symlink() {
            names.push(path::absolute(&self.path)?);
        }
        let lock = |name: &PathBuf| Lock::acquire(&with_suffix(name, ".lock"), self.lock_wait);
        self.locks = names.iter().map(lock).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn end_turn(&mut self) {
        self.locks.clear();
    }

    /// The copy at git's HEAD, unless the file is that very copy.
    fn earlier_copy(&mut self) -> Result<Option<Box<dyn SegmentStore>>, StoreError> {
        let Some(git) = GitPath::find(&follow_links(&self.path)?)? else { return Ok(None) };
        match git.blob("HEAD")? {
            Some(blob) if !git.is_unchanged()? => {
                Ok(Some(Box::new(Self::extracted(&git, &blob, "the copy at git's HEAD".into())?)))
            }
            _ => Ok(None),
        }
    }
}
