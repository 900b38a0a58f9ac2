//! Freezing, revising and projecting, and coming back to a capsule later.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use frostline_capsule::Capsule;
use frostline_collect::LedgerAccess;
use frostline_slice::{
    Changes, Mismatch, Options, Request, Slice, SliceError, Source, Unstable, revise, validate,
};
use frostline_store::Store;

use super::selection::{self, Objects};
use super::world::{Seen, World};
use super::write::{Collect, Write};
use crate::random::Random;
use crate::reading::{self, Graph, Row};

/// A capsule, and all that was true of it on the day that it was frozen.
#[derive(Clone)]
pub(super) struct Frozen {
    bytes: Arc<[u8]>,
    rows: Arc<[Row]>,
    version: Seen,
    active: Objects,
    /// What it was first selected by.
    request: Request,
    is_revision: bool,
}

impl Frozen {
    fn open(&self) -> Result<Capsule> {
        Ok(Capsule::from_reader(Cursor::new(self.bytes.clone()), "the capsule")?)
    }
}

fn bytes_of(slice: &Slice, unstable: Unstable) -> Result<Arc<[u8]>, SliceError> {
    let mut file = Cursor::new(Vec::new());
    slice.freeze(&mut file, unstable).map(|_| file.into_inner().into())
}

/// A projection holds its members as they were, though perhaps not all of their keys.
pub(super) fn check_projection(found: &Graph, members: &Graph) -> Result<()> {
    let is_alike = found.entries.iter().zip(&members.entries).all(|((id, it), (other, member))| {
        (id, &it.content, it.is_stable) == (other, &member.content, member.is_stable)
            && it.keys.is_subset(&member.keys)
    });
    let is_whole = found.entries.len() == members.entries.len() && found.links == members.links;
    ensure!(is_alike && is_whole, "the projection is {found:?}, and should be {members:?}");
    Ok(())
}

impl World<'_> {
    fn is_retained(&self, frozen: &Frozen) -> bool {
        self.versions.values().any(|seen| seen.graph.digest == frozen.version.graph.digest)
    }

    /// Unlike equal content, the very Version that it was frozen from surely has its checkpoint.
    fn has_own_version(&self, frozen: &Frozen) -> bool {
        self.versions.values().any(|seen| Arc::ptr_eq(&seen.graph, &frozen.version.graph))
    }

    fn keep(&mut self, slice: &Slice, frozen: Frozen) -> Result<()> {
        let is_refused =
            matches!(bytes_of(slice, Unstable::Refuse), Err(SliceError::Unstable { .. }));
        ensure!(is_refused != frozen.version.graph.is_stable(), "freeze misjudges what is stable");
        let (bytes, rows) = (bytes_of(slice, Unstable::Allow)?, reading::rows(slice)?.into());
        let frozen = Frozen { bytes, rows, ..frozen };
        selection::check(&frozen.rows, &frozen.version.graph, &frozen.active)?;
        self.check_capsule(&frozen)?;
        self.capsules.push(frozen);
        Ok(())
    }

    pub(super) fn freeze(&mut self, random: &mut Random) -> Result<()> {
        let Some((name, version)) = random.pick(self.versions.clone()) else { return Ok(()) };
        let Some((request, active)) = selection::choose(&version.graph, random) else {
            return Ok(());
        };
        self.note("freezes", (&name, &request));
        let source = Source::version(&self.store(), &name)?;
        let slice = Slice::evaluate(&source, &request, &Options::default())?;
        let (bytes, rows) = (Arc::default(), Arc::default());
        self.keep(&slice, Frozen { bytes, rows, version, active, request, is_revision: false })
    }

    fn any_retained(&self, random: &mut Random) -> Option<Frozen> {
        random.pick(self.capsules.iter().filter(|frozen| self.has_own_version(frozen))).cloned()
    }

    /// Includes an entry, in the same Version or another that has all the active objects.
    pub(super) fn revise(&mut self, random: &mut Random) -> Result<()> {
        let Some(mut frozen) = self.any_retained(random) else { return Ok(()) };
        let has_all = |graph: &Graph| {
            let mut active = frozen.active.iter();
            active.all(|id| graph.entries.contains_key(id) || graph.links.contains_key(id))
        };
        let fitting = self.versions.iter().filter(|(_, seen)| has_all(&seen.graph));
        let (name, version) = random.pick(fitting).context("its own Version should fit")?;
        let Some(id) = random.pick(version.graph.entries.keys()) else { return Ok(()) };
        let changes = Changes {
            include: [id.clone()].into(),
            version: Some(name.clone()),
            ..Changes::default()
        };
        frozen.active.insert(id.clone());
        (frozen.version, frozen.is_revision) = (version.clone(), true);
        self.note("revisions", &changes);
        let slice = revise(&self.store(), &frozen.open()?, &changes, &Options::default())?;
        self.keep(&slice, frozen)
    }

    pub(super) fn projection(&mut self, random: &mut Random) -> Result<Option<Write>> {
        let Some(frozen) = self.any_retained(random) else { return Ok(None) };
        if !frozen.request.exclude.is_empty() {
            return Ok(None);
        }
        let mut members = Graph::clone(&frozen.version.graph);
        let ids = selection::members(&members, &frozen.active);
        members.entries.retain(|id, _| ids.contains(id));
        members.links.retain(|id, _| ids.contains(id));
        let (capsule, name) = (frozen.open()?.into(), self.new_name());
        Ok(Some(Write::Project { capsule, name, members: members.into() }))
    }

    pub(super) fn revisit_capsule(&mut self, random: &mut Random) -> Result<()> {
        let Some(frozen) = random.pick(&self.capsules).cloned() else { return Ok(()) };
        self.note("validations", &frozen.request);
        self.check_capsule(&frozen)
    }

    /// It reads as it first did, and validates exactly when its Version is retained.
    fn check_capsule(&self, frozen: &Frozen) -> Result<()> {
        let capsule = frozen.open()?;
        ensure!(reading::rows(&capsule)? == *frozen.rows, "a capsule reads otherwise than it did");
        match (validate(&self.store(), &capsule, &Options::default()), self.is_retained(frozen)) {
            (Ok(_), true) | (Err(SliceError::VersionGone { .. }), false) => Ok(()),
            // Its own Version was released, and equal content from another state of the ledger stays.
            (Err(SliceError::Invalid { source: Mismatch::Checkpoint { .. }, .. }), true)
                if !self.has_own_version(frozen) =>
            {
                Ok(())
            }
            (Ok(_), false) => bail!("a capsule validates without its Version"),
            (Err(error), _) => Err(error).context("a capsule does not validate"),
        }
    }

    /// The promise itself: an old capsule's sources and today's ledger make its Version again.
    pub(super) fn rebuild_for_capsule(&mut self, random: &mut Random) -> Result<()> {
        let covered = self.capsules.iter().filter(|frozen| frozen.version.graph.is_stable());
        let Some(frozen) = random.pick(covered).cloned() else { return Ok(()) };
        let capsule = frozen.open()?;
        let Some((sources, checkpoint)) =
            frozen.version.sources.as_ref().zip(capsule.context().checkpoint.clone())
        else {
            return Ok(());
        };
        self.note("rebuilds for a capsule", &frozen.request);
        let store = Store::in_memory();
        for batch in sources.deal(random.of([1, 2, 4]), random) {
            let collect =
                Collect { batch, prune: false, has_key: false, retain: None, order: random.bits() };
            let mut then = LedgerAccess::new((self.ledger)()?);
            then.as_of = Some(checkpoint.clone());
            collect.run(&store, then, self.scratch.path())?;
        }
        let digest = store.retain("again")?;
        ensure!(digest == frozen.version.graph.digest, "the rebuilt Version has another digest");
        validate(&store, &capsule, &Options::default()).context("after a rebuild")?;
        if !frozen.is_revision {
            let source = Source::version(&store, "again")?;
            let slice = Slice::evaluate(&source, &frozen.request, &Options::default())?;
            ensure!(
                bytes_of(&slice, Unstable::Refuse)? == frozen.bytes,
                "it freezes to other bytes"
            );
        }
        Ok(())
    }
}
