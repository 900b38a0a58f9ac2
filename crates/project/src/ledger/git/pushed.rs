//! Which ids remote-tracking branches hold.

use std::collections::BTreeSet;

use frostline_ledger::{
    Book, Checkpoint, Clash, Id, OnClash, Standing, Witness, check_witness_quickly,
};
use frostline_segment::read_checkpoint;
use frostline_system::git::{FileVersion, ObjectId};

use super::{InGit, MergeError};
use crate::{GuardedLedger, ProjectError};

/// The copies of one ledger on remote-tracking branches, each with its branch's name.
#[derive(Default)]
pub(super) struct PushedCopies(Vec<(String, Book)>);

impl PushedCopies {
    /// The copies of the ledger `own` that the branches have now.
    pub(super) fn find(file: Option<&InGit>, own: &Book) -> Result<Self, ProjectError> {
        let mut copies = Self::default();
        if let Some(file) = file {
            file.for_each_pushed(own, false, |branch, book| {
                copies.0.push((branch.into(), book));
                Ok(())
            })?;
        }
        Ok(copies)
    }

    /// The copies that may have been pushed though no branch shows it, with the `lost` one, which
    /// a remote-tracking branch has had and given up.
    pub(super) fn in_doubt(
        file: Option<&InGit>,
        lost: Option<&FileVersion>,
    ) -> Result<Self, ProjectError> {
        let Some(file) = file else { return Ok(Self::default()) };
        let mut places = file.git.perhaps_pushed()?;
        if let Some(FileVersion { commit, .. }) = lost
            && let Some(branch) = file.git.remote_branch_with(commit)?
        {
            places.push((format!("the earlier commit {commit:.12} of {branch}"), commit.clone()));
        }
        let mut copies = Vec::new();
        for (place, commit) in places {
            let Some(version) = file.version_at(&commit)? else { continue };
            let copy = Book::read(&mut file.copy_in_commit(&version)?, &[]);
            copies.extend(copy.ok().map(|book| (place, book)));
        }
        Ok(Self(copies))
    }

    /// Refuses to let `whole` replace `part`, which it has taken in, if that renumbered a pushed id.
    /// A merge by hand cannot know of a push that was not fetched yet.
    pub(super) fn check_earlier_merge(
        file: Option<&InGit>,
        whole: &Book,
        part: &Book,
    ) -> Result<(), ProjectError> {
        let standing = part.checkpoint().and_then(|last| whole.standing(&last).ok());
        let Some(standing) = standing.filter(|it| !it.renumbered().is_empty()) else {
            return Ok(());
        };
        let (pushed, merge) = (Self::find(file, whole)?, standing.segment());
        // Once the merge itself is pushed, refusing it protects nobody.
        let held = pushed.holding(part, standing.renumbered().keys());
        match held.filter(|_| !pushed.include_fork_of(whole, merge - 1)) {
            Some((old, branch)) => {
                let new = standing.renumbered()[&old].clone();
                Err(MergeError::RenumberedPushed { old, new, merge, branch }.into())
            }
            None => Ok(()),
        }
    }

    /// Whether any of them has the segment of `side` that follows the fork point `common`.
    pub(super) fn include_fork_of(&self, side: &Book, common: u64) -> bool {
        let first = side.checkpoint_at(common + 1);
        first.is_some_and(|first| self.0.iter().any(|(_, copy)| copy.standing(&first).is_ok()))
    }

    /// One of the `ids` of `side` that a branch holds for the same thing, with that branch.
    pub(super) fn holding<'a>(
        &self,
        side: &Book,
        mut ids: impl Iterator<Item = &'a Id>,
    ) -> Option<(Id, String)> {
        ids.find_map(|id| {
            let key = first_key(side, id)?;
            let (branch, _) = self.0.iter().find(|(_, copy)| first_key(copy, id) == Some(key))?;
            Some((id.clone(), branch.clone()))
        })
    }
}

/// The key that `id` was assigned to. Two copies mean the same by an id if they agree on this.
pub(super) fn first_key<'a>(book: &'a Book, id: &Id) -> Option<&'a str> {
    Some(book.id_history(book.find_id(id.as_str()).ok()?).first()?.key)
}

/// Refuses `book` if a merge in it gave another id to a thing of `copy`, which was on `branch`.
fn check_none_moved(book: &Book, copy: &Book, branch: &str) -> Result<(), ProjectError> {
    for (merge, old, new) in book.renumberings() {
        let Some(key) = first_key(copy, old) else { continue };
        let has_moved = first_key(book, old) != Some(key)
            && book.key_history(key).iter().any(|it| book.id(it.binding.id) == *new);
        if has_moved {
            let (old, new, branch) = (old.clone(), new.clone(), branch.into());
            return Err(MergeError::RenumberedPushed { old, new, merge, branch }.into());
        }
    }
    Ok(())
}

impl InGit {
    /// Refuses `book` if it and an unmerged branch have each pushed one id for another thing.
    fn check_no_rivals(&self, book: &Book) -> Result<(), ProjectError> {
        if self.unmerged_versions()?.is_empty() {
            return Ok(());
        }
        let (pushed, mut own) = (PushedCopies::find(Some(self), book)?, book.clone());
        for (branch, copy) in &pushed.0 {
            let clashes = own.diff(copy)?.clashes;
            let ids = clashes.iter().filter_map(|clash| match clash {
                Clash::Id { id, .. } => Some(id),
                _ => None,
            });
            if let Some(ours) = pushed.holding(book, ids) {
                let theirs = (ours.0.clone(), branch.clone());
                return Err(MergeError::BothPushed { ours, theirs }.into());
            }
        }
        Ok(())
    }

    /// Looks in the history for a commit that renumbered ids of the pushed commit that it was made
    /// on, or that it pulled. A new clone has no other record of what was pushed when.
    fn check_history(&self, book: &Book) -> Result<(), ProjectError> {
        let copy_at = |commit: &ObjectId| {
            self.version_at(commit)?.map(|version| self.copy_in_commit(&version)).transpose()
        };
        for commit in self.git.commits_changing(&self.path)? {
            let Some(upstream) = commit.upstream_parent() else { continue };
            let Some(mut before) = copy_at(upstream)? else { continue };
            let Ok(Some(seen)) = read_checkpoint(&mut before) else { continue };
            if !book.standing(&seen).is_ok_and(|it| !it.renumbered().is_empty()) {
                continue;
            }
            let Some(mut after) = copy_at(&commit.id)? else { continue };
            let after = Book::read(&mut after, &[])?;
            let is_excused = |merge: u64| {
                let subject = &after.segments()[merge as usize - 1].subject;
                subject.annotations.as_ref().is_some_and(|it| it.unpushed)
            };
            if let Ok(Standing::Absorbed { merge, .. }) = after.standing(&seen)
                && !is_excused(merge)
                && let Some(branch) = self.git.remote_branch_with(upstream)?
            {
                check_none_moved(&after, &Book::read(&mut before, &[])?, &branch)?;
            }
        }
        Ok(())
    }

    /// Visits each distinct copy of the ledger `own` on a remote-tracking branch. `with_earlier`
    /// adds those that the branches had before, as far as this clone remembers.
    fn for_each_pushed(
        &self,
        own: &Book,
        with_earlier: bool,
        mut visit: impl FnMut(&str, Book) -> Result<(), ProjectError>,
    ) -> Result<(), ProjectError> {
        let identity = |book: &Book| book.checkpoint().map(|checkpoint| checkpoint.ledger);
        let mut seen = BTreeSet::new();
        for (branch, tip) in self.git.remote_branches()? {
            let mut commits = vec![tip];
            if with_earlier {
                commits.extend(self.git.earlier_commits(&branch)?);
            }
            for commit in commits {
                let version = self.version_at(&commit)?;
                let Some(version) = version.filter(|it| seen.insert(it.blob.clone())) else {
                    continue;
                };
                let book = Book::read(&mut self.copy(&version, format!("on {branch}"))?, &[])?;
                if identity(&book) == identity(own) {
                    visit(&branch, book)?;
                }
            }
        }
        Ok(())
    }
}

impl GuardedLedger {
    /// Whether the ledger is shared through git, and no remote-tracking branch has it as far as
    /// `checkpoint` yet. Until one does, a merge may renumber the newest ids.
    pub(crate) fn is_unpushed(&self, checkpoint: &Checkpoint) -> Result<bool, ProjectError> {
        let Some(file) = self.in_git()? else { return Ok(false) };
        let witness = Witness::new("", checkpoint.clone()).holding(|_| Ok(false));
        let branches = file.git.remote_branches()?;
        // A Version that was pulled from elsewhere has its ids from another ledger.
        if branches.is_empty() || check_witness_quickly(&witness, &mut self.backend()?).is_err() {
            return Ok(false);
        }
        let mut seen = BTreeSet::new();
        for (_, tip) in branches {
            if let Some(version) = file.version_at(&tip)?.filter(|it| seen.insert(it.blob.clone()))
                && check_witness_quickly(&witness, &mut file.copy_in_commit(&version)?).is_ok()
            {
                return Ok(false);
            }
        }
        // With no copy on any branch, nobody else can be giving out these ids.
        Ok(!seen.is_empty())
    }

    /// Refuses to take `theirs` into this ledger if that renumbers an id which has been pushed, and
    /// else says how to merge it.
    pub(crate) fn check_renumbering(&self, theirs: &Book) -> Result<OnClash, ProjectError> {
        let Some(file) = self.in_git()? else { return Ok(OnClash::Renumber) };
        let difference = self.read()?.diff(theirs)?;
        if difference.renumbered.is_empty() {
            return Ok(OnClash::Renumber);
        }
        let pushed = PushedCopies::find(Some(&file), theirs)?;
        if let Some((id, branch)) = pushed.holding(theirs, difference.renumbered.keys()) {
            return Err(MergeError::WouldRenumberPushed { id, branch }.into());
        }
        // git can speak only for this clone's own commits. Another's may be pushed and not fetched.
        let at_head = file.git.commit("HEAD")?.map(|head| file.version_at(&head)).transpose()?;
        let copy = at_head.flatten().map(|version| file.copy_in_commit(&version)).transpose()?;
        let committed = copy.and_then(|mut copy| read_checkpoint(&mut copy).ok()?);
        let is_own = committed
            .is_some_and(|it| it.segment > difference.common && theirs.standing(&it).is_ok());
        Ok(if is_own { OnClash::RenumberUnpushed } else { OnClash::Renumber })
    }

    /// Checks that no merge in `book` has renumbered an id that was ever on a remote-tracking
    /// branch, and that no such branch has one of its pushed ids on another thing.
    pub(crate) fn check_pushed_ids_stand(&self, book: &Book) -> Result<(), ProjectError> {
        let Some(file) = self.in_git()? else { return Ok(()) };
        file.check_no_rivals(book)?;
        if book.renumberings().next().is_none() {
            return Ok(());
        }
        file.for_each_pushed(book, true, |branch, copy| check_none_moved(book, &copy, branch))?;
        file.check_history(book)
    }
}
