//! New selections from a capsule: a revision of it, or its selector run again.

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use frostline_capsule::{
    Capsule, CapsuleError, CapsuleFormat, CapsuleRevision, DiffCounts, Rows, Section,
};
use frostline_key::LinkId;
use frostline_store::{Generation, Store};

use crate::base::Base;
use crate::carried::Carried;
use crate::lineage::Lineage;
use crate::objects::{Object, Objects};
use crate::validate::stored_plan;
use crate::{Names, Options, Slice, SliceError, SliceWarning, Source, validate};

/// How to revise a capsule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Ids of entries or links to make active.
    pub include: BTreeSet<String>,
    /// Ids of entries or links to take out. An entry takes its links with it.
    pub exclude: BTreeSet<String>,
    /// The name of the Version to move to; otherwise the capsule's own.
    pub version: Option<String>,
    /// Leave out active objects that the Version lacks, rather than refuse.
    pub drop_missing: bool,
}

/// Validates `capsule`, keeps its active objects and their reasons, applies `changes`, and finds
/// the required rows and the boundary afresh. The selector is not run.
///
/// Freezing the result gives a capsule of the current format that records `capsule` as its parent.
pub fn revise(
    store: &Store,
    capsule: &Capsule,
    changes: &Changes,
    options: &Options,
) -> Result<Slice, SliceError> {
    let own = validate(store, capsule, options)?.slice().plan.source.clone();
    let source = match &changes.version {
        Some(name) => related_version(store, name, (capsule, &own.generation), options)?,
        None => own,
    };
    let generation = &source.generation;
    let mut plan = stored_plan(&source, capsule, options)?;
    plan.format = CapsuleFormat::CURRENT;

    let mut gone = Vec::new();
    let carried = Carried::new(generation, capsule, &plan.budget, &mut gone)?;
    let is_excluded = |id: &str| changes.exclude.contains(id);
    let is_meant = |id: &&String| {
        is_excluded(id)
            || LinkId::parse(id)
                .is_some_and(|link| is_excluded(&link.from) || is_excluded(&link.to))
    };
    let dropped: Vec<_> = gone.iter().filter(|id| !is_meant(id)).cloned().collect();
    if !changes.drop_missing {
        Names(dropped.clone()).refuse(SliceError::MembersGone)?;
    }

    let mut left_out = dropped.clone();
    for section in [Section::REQUIRED_ENTRIES, Section::REQUIRED_LINKS] {
        for run in capsule.runs(section)? {
            for row in run?.rows() {
                if Object::find(generation, row.id)?.is_none() {
                    left_out.push(row.id.into());
                }
            }
        }
    }

    // A member that is gone may be excluded by name, though the Version does not know it.
    let (gone, mut unknown): (BTreeSet<_>, _) =
        (gone.iter().chain(&left_out).collect(), Vec::new());
    let exclude = changes.exclude.iter().filter(|id| !gone.contains(id));
    Objects::find(generation, changes.include.iter().chain(exclude), &mut unknown)?;
    Names(unknown).refuse(SliceError::UnknownIds)?;

    if !left_out.is_empty() {
        plan.notes.warnings.push(SliceWarning::Dropped(Names(left_out)));
    }
    plan.revisions.push(CapsuleRevision {
        parent: capsule.fingerprint(),
        parent_version: capsule.context().version,
        include: changes.include.iter().cloned().collect(),
        exclude: changes.exclude.iter().cloned().collect(),
        dropped,
    });
    plan.adjust(Base::Carried(carried))
}

/// The Version `name`, unless members of the capsule, which is of `own`, are other things there.
fn related_version(
    store: &Store,
    name: &str,
    (capsule, own): (&Capsule, &Generation),
    options: &Options,
) -> Result<Source, SliceError> {
    let (source, head) = (Source::version(store, name)?, store.head()?);
    let other = &source.generation;
    // What a store collects is checked against its ledger then, but a Version can be pulled from any.
    let is_imported = head.is_imported(name) || head.has_imported(own.digest());
    if !is_imported {
        return Ok(source);
    }
    // Two stores of one ledger agree on its ids, but each mints the others by itself.
    let has_one_ledger = Lineage::new(options).is_shared((own.checkpoint(), own), other)?;
    if has_one_ledger && own.unstable_count() == 0 && other.unstable_count() == 0 {
        return Ok(source);
    }
    let is_vouched_for = |node, other_node| {
        has_one_ledger && own.id_kind(node).is_stable() && other.id_kind(other_node).is_stable()
    };
    let mut differing = Vec::new();
    for section in [Section::ACTIVE_ENTRIES, Section::REQUIRED_ENTRIES] {
        for run in capsule.runs(section)? {
            for row in run?.rows() {
                if let Some((node, other_node)) = own.find(row.id)?.zip(other.find(row.id)?)
                    && !is_vouched_for(node, other_node)
                    && !own.is_same_thing(node, (other, other_node))?
                {
                    differing.push(row.id.into());
                }
            }
        }
    }
    Names(differing).refuse(SliceError::OtherThings).map(|()| source)
}

/// A capsule's selector, evaluated again. See [`rerun`].
#[derive(Debug)]
pub struct Rerun<'a> {
    capsule: &'a Capsule,
    slice: Slice,
}

/// Evaluates the selector of `capsule`, with each revision's includes and excludes, against
/// `source`. The capsule's own Version is not needed. Ids and keys that `source` lacks are warnings.
pub fn rerun<'a>(
    source: &Source,
    capsule: &'a Capsule,
    options: &Options,
) -> Result<Rerun<'a>, SliceError> {
    let mut slice = stored_plan(source, capsule, options)?.run()?;
    let notes = &mut slice.plan.notes;
    notes.warnings.extend(notes.unknown().map(SliceWarning::Unknown));
    // So that a limit fails here, and not after some rows of the difference.
    slice.required()?;
    Ok(Rerun { capsule, slice })
}

impl Rerun<'_> {
    /// The capsule whose selector was run.
    pub fn capsule(&self) -> &Capsule {
        self.capsule
    }

    /// The graph that it was run on.
    pub fn generation(&self) -> &Generation {
        self.slice.generation()
    }

    /// What the caller may not have meant.
    pub fn warnings(&self) -> &[SliceWarning] {
        self.slice.warnings()
    }

    /// What would come, go and change, as [`frostline_capsule::diff`] gives it.
    pub fn diff<E: From<SliceError> + From<CapsuleError>>(
        &self,
        take: impl FnMut(RecordBatch) -> Result<(), E>,
    ) -> Result<DiffCounts, E> {
        frostline_capsule::diff(self.capsule, &self.slice, take)
    }
}
