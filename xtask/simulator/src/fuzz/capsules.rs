//! Freezing, revising and projecting, and coming back to a capsule later.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use frostline::Project;
use frostline::capsule::Capsule;
use frostline::project::ProjectError;
use frostline::slice::{Changes, Options, Request, Slice, SliceError, Unstable};

use super::backends::Setup;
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
        self.here.versions.values().any(|seen| seen.graph.digest == frozen.version.graph.digest)
    }

    /// Those of a fork whose ledger was merged into ours.
    pub(super) fn adopt_capsules_of(&mut self, other: &World<'_>) -> Result<()> {
        other.capsules.iter().try_for_each(|frozen| self.check_capsule(frozen))?;
        self.capsules.extend_from_slice(&other.capsules);
        Ok(())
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
        let Some((name, version)) = random.pick(self.here.versions.clone()) else { return Ok(()) };
        let Some((request, active)) = selection::choose(&version.graph, random) else {
            return Ok(());
        };
        self.note("freezes", (&name, &request));
        let slice = self.project()?.slice(&request, Some(&name), &Options::default())?;
        let (bytes, rows) = (Arc::default(), Arc::default());
        self.keep(&slice, Frozen { bytes, rows, version, active, request, is_revision: false })
    }

    fn any_retained(&self, random: &mut Random) -> Option<Frozen> {
        random.pick(self.capsules.iter().filter(|frozen| self.is_retained(frozen))).cloned()
    }

    /// Includes an entry, in the same Version or another that has all the active objects.
    pub(super) fn revise(&mut self, random: &mut Random) -> Result<()> {
        let Some(mut frozen) = self.any_retained(random) else { return Ok(()) };
        let has_all = |graph: &Graph| {
            let mut active = frozen.active.iter();
            active.all(|id| graph.entries.contains_key(id) || graph.links.contains_key(id))
        };
        let fitting = self.here.versions.iter().filter(|(_, seen)| has_all(&seen.graph));
        let (name, version) = random.pick(fitting).context("its own Version should fit")?;
        let Some(id) = random.pick(version.graph.entries.keys()) else { return Ok(()) };
        let changes = Changes {
            include: [id.clone()].into(),
            version: Some(name.clone()),
            ..Changes::default()
        };
        let (own, version) = (frozen.version.graph.clone(), version.clone());
        frozen.active.insert(id.clone());
        (frozen.version, frozen.is_revision) = (version, true);
        self.note("revisions", &changes);
        match self.project()?.revise(&frozen.open()?, &changes, &Options::default()) {
            Ok(slice) => self.keep(&slice, frozen),
            Err(error) if self.is_for_other_things(&error, &own, &frozen.version.graph) => {
                self.tally.add("revisions refused for an id that two stores minted", 1);
                Ok(())
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Whether `error` names only store-minted ids that have other keys in `own` than in `other`.
    fn is_for_other_things(&self, error: &ProjectError, own: &Graph, other: &Graph) -> bool {
        let ProjectError::Slice(cause) = error else { return false };
        let SliceError::OtherThings(ids) = &**cause else { return false };
        // Keys are in no digest, so they may come from any Version that has this one.
        let graphs = self.here.versions.values().map(|seen| &seen.graph);
        graphs.filter(|graph| graph.digest == own.digest).any(|own| {
            ids.0.iter().all(|id| {
                let entries = own.entries.get(id).zip(other.entries.get(id));
                entries.is_some_and(|(it, other)| !it.is_stable && it.keys.is_disjoint(&other.keys))
            })
        })
    }

    pub(super) fn project_capsule(&mut self, random: &mut Random) -> Result<()> {
        let frozen = self.any_retained(random).filter(|it| it.request.exclude.is_empty());
        let Some(frozen) = frozen else { return Ok(()) };
        let mut members = Graph::clone(&frozen.version.graph);
        let ids = selection::members(&members, &frozen.active);
        members.entries.retain(|id, _| ids.contains(id));
        members.links.retain(|id, _| ids.contains(id));
        // Keys are in no digest, so they may come from any Version that has this one.
        for seen in self.here.versions.values().filter(|it| it.graph.digest == members.digest) {
            for (id, member) in &mut members.entries {
                member.keys.extend(seen.graph.entries[id].keys.iter().cloned());
            }
        }
        let (capsule, name) = (frozen.open()?.into(), self.new_name());
        self.risk(Write::Project { capsule, name, members: members.into() }, random)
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
        if self.head()?.is_none() {
            return Ok(());
        }
        check_validation(&self.project()?, &capsule, self.is_retained(frozen))
    }

    /// The promise itself: an old capsule's sources and today's ledger make its Version again.
    pub(super) fn rebuild_for_capsule(&mut self, random: &mut Random) -> Result<()> {
        let covered = self.capsules.iter().filter(|frozen| frozen.version.graph.is_stable());
        let Some(frozen) = random.pick(covered).cloned() else { return Ok(()) };
        let (capsule, version) = (frozen.open()?, &frozen.version);
        let has_checkpoint = capsule.context().checkpoint.is_some();
        let Some(sources) = version.sources.as_ref().filter(|_| has_checkpoint) else {
            return Ok(());
        };
        // The ledger cannot be read as a fork of it was, but only as the merge left it.
        let as_of = !version.is_of_fork && random.one_in(2);
        self.note("rebuilds for a capsule", (&frozen.request, as_of));
        self.split_and_join_again(&version.graph, random)?;
        let setup = Setup::with_empty_store(self.ledger.clone());
        for batch in sources.deal(random.of([1, 2, 4]), random) {
            let collect =
                Collect { batch, prune: false, has_key: false, retain: None, order: random.bits() };
            collect.run(&setup, as_of.then(|| frozen.open()).transpose()?, self.scratch.path())?;
        }
        let project = setup.project()?;
        let again = project.retain("again", None)?;
        let is_same = again.digest() == version.graph.digest;
        if !as_of {
            self.ids.check(&Graph::read(&again)?, sources, &self.shared_contents()?)?;
            return check_validation(&project, &capsule, is_same).context("after a rebuild");
        }
        ensure!(is_same, "the rebuilt Version has another digest");
        check_validation(&project, &capsule, true).context("after a rebuild as of the capsule")?;
        if !frozen.is_revision {
            let slice = project.slice(&frozen.request, Some("again"), &Options::default())?;
            let is_same = bytes_of(&slice, Unstable::Refuse)? == frozen.bytes;
            ensure!(is_same, "it freezes to other bytes");
        }
        Ok(())
    }

    /// Undoes a split of an alias in `graph`, which moves its checkpoint and leaves its digest.
    fn split_and_join_again(&mut self, graph: &Graph, random: &mut Random) -> Result<()> {
        let aliases = self.ids.bindings.iter().filter_map(|(key, binding)| {
            graph.entries.get(&binding.id).filter(|it| it.keys.contains(key))?;
            binding.is_alias.then(|| (key.clone(), binding.id.clone()))
        });
        let Some((key, id)) = random.pick(aliases) else { return Ok(()) };
        self.write(&Write::Split(key.clone()), None)?;
        self.write(&Write::Join { key, id }, None).map(drop)
    }
}

fn check_validation(project: &Project, capsule: &Capsule, is_retained: bool) -> Result<()> {
    let is_lost = |error: &ProjectError| match error {
        ProjectError::VersionReleased { .. } | ProjectError::VersionNeverHeld { .. } => true,
        ProjectError::Slice(cause) => matches!(**cause, SliceError::VersionGone { .. }),
        _ => false,
    };
    match project.validate(capsule, &Options::default()) {
        Ok(_) if is_retained => Ok(()),
        Ok(_) => bail!("a capsule validates without its Version"),
        Err(error) if !is_retained && is_lost(&error) => Ok(()),
        Err(error) => Err(error).context("a capsule does not validate"),
    }
}
