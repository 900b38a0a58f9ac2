//! A ledger that is kept in git: merging its copies, and keeping pushed ids where they are.
//!
//! An id counts as published once a remote-tracking branch holds it. That does not depend on which
//! side git calls "ours", which a rebase swaps.

mod driver;
mod pushed;
mod set_up;
mod settle;
mod sides;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use frostline_ledger::{Book, Clash, Id, Witness};
use frostline_sqlite::SqliteStore;
use frostline_system::git::{Conflict, FileVersion, GitError, ObjectId, Repository};

pub use self::driver::DriverFiles;
pub(crate) use self::set_up::{USES_DRIVER, configure_driver};
pub use self::settle::Settled;
pub use self::sides::{GitMerge, Side};
use super::GuardedLedger;
use crate::{ProjectError, paths};

/// Why copies of a ledger or a lock file are not merged, or why a merge in git stops a write.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum MergeError {
    /// `is_frostlines` tells whether it is the ledger or the lock file.
    #[error("git has an unresolved conflict in {}", path.display())]
    Unresolved { path: PathBuf, is_frostlines: bool },

    #[error("the merge would renumber {id}, which is published on {branch}")]
    WouldRenumberPushed { id: Id, branch: String },

    /// `place` is a tag, a branch or a commit. `keep` is the side that would prevail.
    #[error(
        "the merge would renumber {id}, which {place} holds, and which may have been published"
    )]
    PerhapsPushed { id: Id, place: String, keep: Side },

    /// Each is an id, and a branch that holds it.
    #[error(
        "both copies of the ledger are published, and their ids clash: {} on {}, and {} on {}",
        .ours.0, .ours.1, .theirs.0, .theirs.1
    )]
    BothPushed { ours: (Id, String), theirs: (Id, String) },

    /// In the clashes, "here" is git's "ours".
    #[error("the two copies of the ledger clash, and git cannot tell which should prevail")]
    Undecided { clashes: Vec<Clash> },

    #[error("each side gave the Version name {name:?} to other content")]
    VersionName { name: String },

    #[error(
        "{old} was published on {branch}, and the merge in segment {merge} renumbered it to {new}"
    )]
    RenumberedPushed { old: Id, new: Id, merge: u64, branch: String },
}

/// A file's place in a repository.
pub(super) struct InGit {
    pub(super) git: Repository,
    pub(super) path: PathBuf,
}

impl InGit {
    fn find(file: &Path) -> Result<Option<Self>, ProjectError> {
        let real = paths::real(file).map_err(ProjectError::reading(file))?;
        Ok(repository_around(&real)?.map(|(git, path)| Self { git, path }))
    }

    fn version_at(&self, commit: &ObjectId) -> Result<Option<FileVersion>, GitError> {
        self.git.file_at(commit, &self.path)
    }

    fn copy(&self, version: &FileVersion, name: String) -> Result<SqliteStore, GitError> {
        SqliteStore::in_git(&self.git, version, name)
    }

    /// The versions that others may have seen and that HEAD includes, or is about to, where they
    /// are not HEAD's own. Picking a side in a conflict, or reverting a commit, drops one of these.
    fn merged_versions(&self) -> Result<Vec<FileVersion>, GitError> {
        let Some(head) = self.git.commit("HEAD")? else { return Ok(Vec::new()) };
        let fork = self.git.upstream()?.map(|upstream| self.git.merge_base(&head, &upstream));
        let mut forks = self.git.last_pushed(&head)?;
        forks.extend(fork.transpose()?.flatten().filter(|fork| !forks.contains(fork)));
        let mut versions = Vec::new();
        for fork in forks {
            let pushed = self.version_at(&fork)?;
            versions.extend(self.versions_replaced_by(&fork, pushed.as_ref())?);
            versions.extend(pushed);
        }
        if let Some(incoming) = self.git.commit("MERGE_HEAD")? {
            versions.extend(self.version_at(&incoming)?);
        }
        if !versions.is_empty() {
            let mut seen = BTreeSet::from_iter(self.version_at(&head)?.map(|own| own.blob));
            versions.retain(|version| seen.insert(version.blob.clone()));
        }
        Ok(versions)
    }

    /// The versions that remote-tracking branches and tags have made since they parted from HEAD,
    /// each with where it is.
    fn unmerged_versions(&self) -> Result<Vec<(String, FileVersion)>, GitError> {
        let (mut versions, mut seen) = (Vec::new(), BTreeSet::new());
        let branches = self.git.unmerged_tips()?;
        let head = if branches.is_empty() { None } else { self.git.commit("HEAD")? };
        for (branch, tip) in branches {
            let Some(version) = self.version_at(&tip)?.filter(|it| seen.insert(it.blob.clone()))
            else {
                continue;
            };
            let fork = head.as_ref().map(|head| self.git.merge_base(head, &tip)).transpose()?;
            let shared = fork.flatten().map(|fork| self.version_at(&fork)).transpose()?.flatten();
            if shared.is_none_or(|shared| shared.blob != version.blob) {
                versions.push((branch, version));
            }
        }
        Ok(versions)
    }

    /// What a copy saw. A damaged one has nothing to say, and nor has one that Git LFS cannot
    /// download, as on a compute node.
    fn witness(
        &self,
        version: &FileVersion,
        name: String,
    ) -> Result<Option<(Witness, SqliteStore)>, GitError> {
        let mut copy = match self.copy(version, name) {
            Err(GitError::NotFetched { .. }) => return Ok(None),
            copy => copy?,
        };
        let witness = Witness::of_copy(&mut copy).ok().flatten();
        Ok(witness.map(|witness| (witness.perhaps_foreign(), copy)))
    }

    /// What the file was before its last change up to `commit`, which made it `now`. A loss stops
    /// all later writes, so the last change is the one to look at.
    fn versions_replaced_by(
        &self,
        commit: &ObjectId,
        now: Option<&FileVersion>,
    ) -> Result<Vec<FileVersion>, GitError> {
        let parents = self.git.parents_of_last_change(commit, &self.path)?;
        let before = parents.iter().filter_map(|parent| self.version_at(parent).transpose());
        let before: Vec<_> = before.collect::<Result<_, _>>()?;
        // A file that grew was not rolled back, and a large one is slow to take out of git.
        let has_grown = match (&before[..], now) {
            ([only], Some(now)) => self.git.size_of(only)? < self.git.size_of(now)?,
            _ => false,
        };
        Ok(if has_grown { Vec::new() } else { before })
    }

    fn copy_in_commit(&self, version: &FileVersion) -> Result<SqliteStore, GitError> {
        self.copy(version, name_of_copy(version))
    }
}

/// The records of `copy` are read only if the witness is asked about an id.
fn holding_ids_of(witness: Witness, mut copy: SqliteStore) -> Witness {
    let book = LazyLock::new(move || Book::read(&mut copy, &[]).ok());
    witness.holding(move |id| Ok(book.as_ref().is_some_and(|it| it.find_id(id.as_str()).is_ok())))
}

fn name_of_copy(version: &FileVersion) -> String {
    format!("the copy in git commit {:.12}", version.commit)
}

/// The repository that holds `path`. Compute nodes often have no git, and must still work.
pub(crate) fn repository_around(path: &Path) -> Result<Option<(Repository, PathBuf)>, GitError> {
    match Repository::containing(path) {
        Err(GitError::NotInstalled { .. }) => Ok(None),
        found => found,
    }
}

impl GuardedLedger {
    pub(super) fn in_git(&self) -> Result<Option<InGit>, ProjectError> {
        self.location.path().map_or(Ok(None), InGit::find)
    }

    fn lock_in_git(&self) -> Result<Option<InGit>, ProjectError> {
        self.folder.as_ref().map_or(Ok(None), |folder| InGit::find(&folder.lock_path()))
    }

    /// A file in which git has an unresolved conflict, so that the ledger cannot be written.
    pub(crate) fn conflict(&self) -> Result<Option<PathBuf>, ProjectError> {
        Ok(self.conflict_beside(self.in_git()?.as_ref())?.map(|(path, _)| path))
    }

    /// Also tells whether the file is the `ledger` or the lock file, which come first.
    fn conflict_beside(
        &self,
        ledger: Option<&InGit>,
    ) -> Result<Option<(PathBuf, bool)>, ProjectError> {
        let lock = if ledger.is_none() { self.lock_in_git()? } else { None };
        let Some(InGit { git, path: own }) = ledger.or(lock.as_ref()) else { return Ok(None) };
        let conflicts = git.conflicts()?.into_iter().map(|Conflict { path, .. }| {
            let is_frostlines = path == *own || path.ends_with(crate::LOCK_FILE);
            (path, is_frostlines)
        });
        Ok(conflicts.min_by_key(|(_, is_frostlines)| !is_frostlines))
    }

    /// Refuses while git has an unresolved conflict, and else gives the witnesses that a writer must
    /// ask beside git's HEAD.
    ///
    /// Any conflict counts: the ledger on disk may be only one side's, and a source with conflict
    /// markers would get permanent ids for them.
    pub(crate) fn writers_witnesses_in_git(&self) -> Result<Vec<Witness>, ProjectError> {
        let ledger = self.in_git()?;
        if let Some((path, is_frostlines)) = self.conflict_beside(ledger.as_ref())? {
            return Err(MergeError::Unresolved { is_frostlines, path }.into());
        }
        let mut witnesses = Vec::new();
        if let Some(ledger) = ledger {
            for version in ledger.merged_versions()? {
                witnesses.extend(ledger.witness(&version, name_of_copy(&version))?.map(|it| it.0));
            }
            for (branch, version) in ledger.unmerged_versions()? {
                let witness = ledger.witness(&version, format!("the copy on {branch}"))?;
                witnesses.extend(
                    witness.map(|(witness, copy)| holding_ids_of(witness, copy).elsewhere()),
                );
            }
        }
        Ok(witnesses)
    }
}
