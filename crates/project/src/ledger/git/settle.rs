//! Mending a ledger and a lock file that git has left in conflict, or with only one side's ids.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use frostline_ledger::{Book, LedgerError, Witness};
use frostline_segment::{Outline, read_checkpoint};
use frostline_system::git::{Conflict, FileVersion};

use super::pushed::first_key;
use super::sides::{includes, write_ledger};
use super::{GitMerge, InGit, Side, configure_driver};
use crate::{GuardedLedger, LockFile, ProjectError};

/// What [`GuardedLedger::merge_from_git`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settled {
    /// Each merge of two copies of the ledger.
    pub merges: Vec<GitMerge>,
    /// The files whose conflicts are now resolved and staged, by their paths in the repository.
    pub resolved: Vec<PathBuf>,
}

impl GuardedLedger {
    /// Resolves git's conflicts in the ledger and the lock file, as the merge driver would have.
    /// It also takes in each copy in git's history that the ledger lacks, as after a conflict was
    /// settled by picking a side; those of remote-tracking branches and tags that have other ids; and one that the store has seen
    /// and that only the reflog or a stash still has.
    ///
    /// `keep` says which side prevails where git cannot tell. A pushed id is never renumbered.
    pub fn merge_from_git(&self, keep: Option<Side>) -> Result<Settled, ProjectError> {
        let (ledger, lock) = (self.in_git()?, self.lock_in_git()?);
        if ledger.is_none() && lock.is_none() {
            return Err(ProjectError::LedgerNotInGit { location: self.location.clone() });
        }
        let lock_conflict = lock.as_ref().map(InGit::conflict).transpose()?.flatten();
        let lock = lock.zip(lock_conflict);
        let merged_lock = lock.as_ref().map(|(file, it)| merge_lock(file, it, keep)).transpose()?;

        let mut settled = Settled::default();
        if let Some(file) = &ledger {
            // The turn keeps other writers out while the file is replaced.
            let mut backend = self.backend()?;
            let location = self.location.to_string();
            backend.begin_turn().map_err(|source| LedgerError::Write { location, source })?;
            let conflict = file.conflict()?;
            let book = self.merge_copies(file, conflict.as_ref(), keep, &mut settled.merges)?;
            if read_checkpoint(&mut backend).ok().flatten() != book.checkpoint() {
                write_ledger(&book, &file.on_disk())?;
            }
            if conflict.is_some() {
                settled.resolved.push(file.stage()?);
            }
        }
        if let Some(((file, _), merged)) = lock.zip(merged_lock) {
            let path = file.on_disk();
            fs::write(&path, merged.to_text()?).map_err(ProjectError::writing(&path))?;
            settled.resolved.push(file.stage()?);
        }
        self.folder.iter().for_each(|folder| configure_driver(folder));
        Ok(settled)
    }

    /// The ledger on disk, with both sides of a `conflict` and every committed copy taken in.
    fn merge_copies(
        &self,
        file: &InGit,
        conflict: Option<&Conflict>,
        keep: Option<Side>,
        merges: &mut Vec<GitMerge>,
    ) -> Result<Book, ProjectError> {
        let trusted = self.trusted_signers();
        let read = |version: &FileVersion, side: Side| -> Result<_, ProjectError> {
            let mut copy = file.copy(version, format!("{} ({side})", self.location))?;
            Ok(Book::read_trusting(&mut copy, &trusted)?)
        };
        let mut merge = |sides, lost: Option<&FileVersion>| -> Result<_, ProjectError> {
            let (book, merge) = self.merge_sides(sides, keep, Some(file), lost)?;
            merges.push(merge);
            Ok(book)
        };
        let mut book = match conflict.and_then(|it| it.ours.as_ref().zip(it.theirs.as_ref())) {
            None => self.read()?,
            Some((ours, theirs)) => {
                let (ours, theirs) = (read(ours, Side::Ours)?, read(theirs, Side::Theirs)?);
                // Another program may have extended the side that is on disk.
                match self.read().ok() {
                    Some(own) if includes(&own, &ours) => merge((own, theirs), None)?,
                    Some(own) if includes(&own, &theirs) => merge((ours, own), None)?,
                    Some(own) if !includes(&ours, &own) && !includes(&theirs, &own) => {
                        let both = merge((ours, theirs), None)?;
                        merge((both, own), None)?
                    }
                    _ => merge((ours, theirs), None)?,
                }
            }
        };
        let own = [file.merged_versions()?, file.git.history(&file.path)?].into_iter().flatten();
        // A third branch that clashes must not stand in the way of resolving a conflict.
        let unmerged = if conflict.is_none() { file.unmerged_versions()? } else { Vec::new() };
        let unmerged = unmerged.into_iter().map(|(_, version)| (version, true));
        for (version, is_unmerged) in own.map(|version| (version, false)).chain(unmerged) {
            // A damaged or unrelated copy has nothing to give.
            let Ok(Some(seen)) = Witness::of_copy(&mut file.copy_in_commit(&version)?) else {
                continue;
            };
            if lacks(&book, &seen) {
                let theirs = read(&version, Side::Theirs)?;
                // Renames and withdrawals alone can wait until their branch is merged.
                if !is_unmerged || has_other_ids(&theirs, &book) {
                    book = merge((book, theirs), Some(&version))?;
                }
            }
        }
        for (_, store) in self.stores.iter().filter(|_| conflict.is_none()) {
            for witness in store.witnesses()? {
                if lacks(&book, &witness)
                    && let Some(version) = file.abandoned_version_with(&witness)?
                {
                    book = merge((book, read(&version, Side::Theirs)?), Some(&version))?;
                }
            }
        }
        Ok(book)
    }
}

/// Whether `witness` saw something of this very ledger that `book` does not have.
fn lacks(book: &Book, witness: &Witness) -> bool {
    let seen = witness.checkpoint();
    book.checkpoint().is_some_and(|own| own.ledger == seen.ledger) && book.standing(seen).is_err()
}

/// Whether `copy` has an id that `book` lacks, or has given to another key.
fn has_other_ids(copy: &Book, book: &Book) -> bool {
    let common = copy.common_segment(book).unwrap_or(0);
    let mut ids = copy.history_after(common).map(|change| copy.id(change.binding.id));
    ids.any(|id| first_key(copy, &id) != first_key(book, &id))
}

fn merge_lock(
    file: &InGit,
    conflict: &Conflict,
    keep: Option<Side>,
) -> Result<LockFile, ProjectError> {
    let read = |version: &Option<FileVersion>| -> Result<_, ProjectError> {
        let Some(version) = version else { return Ok(LockFile::default()) };
        let scratch = tempfile::tempdir().map_err(ProjectError::reading(&file.path))?;
        let copy = scratch.path().join(crate::LOCK_FILE);
        file.git.extract(version, &copy)?;
        LockFile::read(&copy)
    };
    let base = read(&conflict.base).unwrap_or_default();
    Ok(read(&conflict.ours)?.merge(&base, read(&conflict.theirs)?, keep)?)
}

impl InGit {
    /// A version with all that `witness` saw, among the commits that HEAD has left and the stashes.
    fn abandoned_version_with(
        &self,
        witness: &Witness,
    ) -> Result<Option<FileVersion>, ProjectError> {
        let mut commits = self.git.earlier_commits("HEAD")?;
        if self.git.commit("refs/stash")?.is_some() {
            commits.extend(self.git.earlier_commits("refs/stash")?);
        }
        let (seen, mut blobs) = (witness.checkpoint(), BTreeSet::new());
        for commit in commits {
            if let Some(version) =
                self.version_at(&commit)?.filter(|it| blobs.insert(it.blob.clone()))
                && let Ok(mut copy) = self.copy_in_commit(&version)
                && let Ok(Some(outline)) = Outline::read(&mut copy, seen.segment)
                && outline.running_at(seen.segment) == Some(seen.digest)
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }

    fn conflict(&self) -> Result<Option<Conflict>, ProjectError> {
        Ok(self.git.conflicts()?.into_iter().find(|conflict| conflict.path == self.path))
    }

    fn on_disk(&self) -> PathBuf {
        self.git.root().join(&self.path)
    }

    /// Tells git that the file's conflict is resolved, and returns its path.
    fn stage(&self) -> Result<PathBuf, ProjectError> {
        self.git.run([
            "update-index".as_ref(),
            "--add".as_ref(),
            "--".as_ref(),
            self.path.as_os_str(),
        ])?;
        Ok(self.path.clone())
    }
}
