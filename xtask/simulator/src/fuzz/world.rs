//! A ledger and its stores beside what they should hold, and the checks that follow every write.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, mpsc};
use std::{fmt, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use frostline::Project;
use frostline::collect::CollectError;
use frostline::project::{ProjectError, SharingError};
use frostline::store::{Bytes, ObjectStore, Store};
use tempfile::TempDir;

use super::backends::{Backend, OpenLedger, Setup};
use super::borders;
use super::capsules::Frozen;
use super::faults::{Fault, Gate, Gated, Mishap};
use super::model::{Ids, Licence, SharedContents};
use super::readers::Reader;
use super::sources::{Sources, Variety, is_by_path, public_id};
use super::write::Write;
use crate::random::Random;
use crate::reading::{self, Act, Graph};
use crate::tally::Tally;

/// A generation as it was first read.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    pub(super) graph: Arc<Graph>,
    /// What it was collected from, unless it is a projection.
    pub(super) sources: Option<Arc<Sources>>,
    /// Whether it was collected under a fork of the campaign's ledger.
    pub(super) is_of_fork: bool,
}

/// A store, and what it should hold.
pub(super) struct Site {
    pub(super) objects: Arc<dyn ObjectStore>,
    pub(super) current: Option<Seen>,
    /// How many rows the ledger had when the current generation was made, and what it had on record.
    pub(super) ledger_seen: (usize, SharedContents),
    pub(super) versions: BTreeMap<String, Seen>,
    /// Every id that was ever collected here.
    pub(super) shown: BTreeSet<String>,
}

impl Site {
    pub(super) fn new(objects: Arc<dyn ObjectStore>) -> Self {
        let (ledger_seen, versions, shown) = Default::default();
        Self { objects, current: None, ledger_seen, versions, shown }
    }

    pub(super) fn store(&self) -> Store {
        Store::new(self.objects.clone())
    }

    /// Takes in the next generation, in which a store-minted id is new or stays with one of its keys.
    fn advance(&mut self, next: Seen) -> Result<()> {
        for (id, entry) in &next.graph.entries {
            let before = self.current.as_ref().and_then(|seen| seen.graph.entries.get(id));
            let has_stayed = before.is_some_and(|it| !it.keys.is_disjoint(&entry.keys));
            let is_new = self.shown.insert(id.clone());
            ensure!(entry.is_stable || is_new || has_stayed, "the store minted {id} again");
        }
        self.current = Some(next);
        Ok(())
    }
}

pub(super) struct World<'t> {
    pub(super) backend: Backend,
    pub(super) variety: Variety,
    pub(super) describe: bool,
    pub(super) is_fork: bool,
    pub(super) tally: &'t mut Tally,
    pub(super) scratch: TempDir,
    pub(super) ledger: OpenLedger,
    pub(super) ids: Ids,
    /// The store that is being worked on.
    pub(super) here: Site,
    /// A second store of the same ledger.
    pub(super) there: Site,
    /// The jobs and tables as they are now, collected or not.
    pub(super) sources: Sources,
    pub(super) capsules: Vec<Frozen>,
    pub(super) readers: Vec<Reader>,
    pub(super) names: u32,
}

fn is_for_other_content(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ProjectError::Sharing(SharingError::OtherContent { .. })))
}

/// Ends a campaign whose sources are rightly refused, since no later step would put them in order.
#[derive(Debug)]
pub(super) struct DeadEnd;

impl fmt::Display for DeadEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the sources give one link two weights")
    }
}

fn is_for_conflicting_links(error: &anyhow::Error, sources: &Sources) -> bool {
    let Some(ProjectError::Collect(error)) = error.downcast_ref() else { return false };
    matches!(&**error, CollectError::ConflictingLinks { ends, .. } if sources.links_conflict(&ends[0][0], &ends[1][0]))
}

impl<'t> World<'t> {
    pub(super) fn new(
        backend: Backend,
        variety: Variety,
        describe: bool,
        tally: &'t mut Tally,
    ) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        Ok(Self {
            backend,
            variety,
            describe,
            is_fork: false,
            tally,
            here: Site::new(backend.store(scratch.path())?),
            there: Site::new(backend.store(scratch.path())?),
            ledger: backend.ledger(scratch.path())?,
            scratch,
            sources: Sources::default(),
            ids: Ids::default(),
            capsules: Vec::new(),
            readers: Vec::new(),
            names: 0,
        })
    }

    pub(super) fn start_ledger(&mut self) -> Result<()> {
        let families = ["records", "rows", "runs"];
        borders::start_at(self.variety.start, &families, &mut (self.ledger)()?)?;
        self.ids.advance(&self.stored_acts()?, &Licence::Merge)
    }

    pub(super) fn project_of(&self, site: &Site) -> Result<Project> {
        Setup::new(site.objects.clone(), self.ledger.clone()).project()
    }

    pub(super) fn project(&self) -> Result<Project> {
        self.project_of(&self.here)
    }

    /// The store and the ledger, with all their calls passing through `gate`.
    pub(super) fn behind(&self, gate: &Gate) -> Setup {
        let objects = Arc::new(Gated(self.here.objects.clone(), gate.clone()));
        let (ledger, gate) = (self.ledger.clone(), gate.clone());
        Setup::new(objects, Arc::new(move || Ok(Box::new(Gated(ledger()?, gate.clone())))))
    }

    /// Counts an operation, and describes it if that was asked for.
    pub(super) fn note(&mut self, kind: &'static str, detail: impl std::fmt::Debug) {
        self.tally.note(kind, self.describe.then_some(detail));
    }

    pub(super) fn new_name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    pub(super) fn stored_acts(&self) -> Result<Vec<Act>> {
        reading::stored_acts(&mut (self.ledger)()?)
    }

    pub(super) fn shared_contents(&self) -> Result<SharedContents> {
        self.ids.shared_contents(&mut (self.ledger)()?)
    }

    pub(super) fn head(&self) -> Result<Option<Bytes>> {
        Ok(self.here.objects.head()?.map(|(bytes, _)| bytes))
    }

    pub(super) fn collected(&self) -> Arc<Sources> {
        self.here.current.as_ref().and_then(|seen| seen.sources.clone()).unwrap_or_default()
    }

    fn collected_after(&self, write: &Write) -> Arc<Sources> {
        match write {
            Write::Collect(it) => self.collected().after(&it.batch, it.prune).into(),
            _ => self.collected(),
        }
    }

    /// A collect that was overtaken first binds the keys of `planned`, its first idea of the store.
    fn follow_ledger(&mut self, write: &Write, planned: Option<&Sources>) -> Result<()> {
        let acts = self.stored_acts()?;
        let mut news = self.ids.news(&acts)?;
        if let Some(planned) = planned.filter(|_| matches!(write, Write::Collect(_))) {
            let keys = planned.contents();
            let count = news.iter().take_while(|(key, _)| keys.contains_key(key)).count();
            self.ids.advance(&news[..count], &write.licence(planned))?;
            news = &news[count..];
        }
        self.ids.advance(news, &write.licence(&self.collected_after(write)))
    }

    /// Writes, and checks that all of it happened or, after a fault, perhaps none.
    /// Returns how many writes reached the backends.
    pub(super) fn write(&mut self, write: &Write, fault: Option<(Fault, u64)>) -> Result<usize> {
        self.note(write.kind(), (write, fault));
        let gate = Gate::default();
        gate.state().fault = fault.map(|(fault, _)| fault);
        gate.state().is_collect = matches!(write, Write::Collect(_));
        let (setup, must_refuse) = (self.behind(&gate), self.joins_unlike_contents(write));
        let (scratch, head) = (self.scratch.path().to_owned(), self.head()?);
        let planned = self.collected_after(write);
        let run = || write.run(&setup, &scratch);
        let outcome = match fault {
            Some((Fault { mishap: Mishap::Overtaken, .. }, seed)) => {
                self.overtake(write, run, &gate, seed)?
            }
            _ => run(),
        };

        let struck = gate.state().struck;
        self.tally.add("faults that struck", usize::from(struck.is_some()));
        self.follow_ledger(write, (struck == Some(Mishap::Overtaken)).then_some(&planned))?;
        let has_landed = match outcome {
            Ok(_) if must_refuse => bail!("a key came to share an id that has other content"),
            Err(error) if must_refuse && is_for_other_content(&error) => false,
            Ok(told) => self.check_told(write, &told).map(|()| true)?,
            Err(_) if struck.is_some_and(|it| it != Mishap::Overtaken) => self.head()? != head,
            Err(error) if is_for_conflicting_links(&error, &self.collected_after(write)) => {
                ensure!(self.head()? == head || struck.is_some(), "a refused collect wrote");
                bail!(DeadEnd)
            }
            Err(error) => return Err(error.context(format!("one of the {} failed", write.kind()))),
        };
        if has_landed {
            self.expect(write)?;
        }
        self.check_store()?;
        Ok(gate.state().writes.iter().sum())
    }

    /// Whether `write` would have a key share an id, where the store has the two with other contents.
    fn joins_unlike_contents(&self, write: &Write) -> bool {
        let (Write::Join { key, id }, Some(seen)) = (write, &self.here.current) else {
            return false;
        };
        let own = seen.graph.entries.values().find(|entry| entry.keys.contains(key));
        own.zip(seen.graph.entries.get(id)).is_some_and(|(own, other)| own.digest != other.digest)
    }

    /// Runs the writer on a thread, and another writer from start to end while it stands still.
    fn overtake<T: Send>(
        &mut self,
        write: &Write,
        run: impl FnOnce() -> T + Send,
        gate: &Gate,
        seed: u64,
    ) -> Result<T> {
        let ((waiting, is_waiting), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
        gate.state().pause = Some((waiting, may_go_on));
        thread::scope(|scope| {
            let writer = scope.spawn(|| {
                let outcome = crate::without_panic(|| Ok(run()));
                gate.state().pause = None;
                outcome
            });
            let go_on: mpsc::Sender<()> = go_on;
            if is_waiting.recv().is_ok() {
                self.follow_ledger(write, None)?;
                self.rival(&mut Random::new(seed)).context("while overtaking another writer")?;
            }
            drop(go_on);
            writer.join().map_err(|_| anyhow!("the writer panicked"))?
        })
    }

    fn check_told(&self, write: &Write, told: &[(String, String)]) -> Result<()> {
        let bindings = &self.ids.bindings;
        let has = |key: &String, id: &String| bindings.get(key).is_some_and(|it| it.id == *id);
        let is_kept = match write {
            Write::SplitDiverged(keys) if !told.iter().map(|it| &it.0).eq(keys) => false,
            Write::Join { key, id } => has(key, id),
            Write::Collect(it) if it.has_key => it.batch.contents().keys().all(|key| {
                bindings.contains_key(key) || public_id(key).is_some() || is_by_path(key)
            }),
            _ => told.iter().all(|(key, id)| has(key, id)),
        };
        ensure!(is_kept, "the ledger lacks what one of the {} acknowledged", write.kind());
        Ok(())
    }

    /// Brings the expectations up to date with a write that has landed.
    fn expect(&mut self, write: &Write) -> Result<()> {
        let retained = match write {
            Write::Collect(collect) => {
                let (graph, sources) =
                    (Graph::read(&self.here.store().current()?)?, self.collected_after(write));
                let on_record = self.shared_contents()?;
                self.ids.check(&graph, &sources, &on_record)?;
                self.tally
                    .add("collects across the border of a chunk", borders::crossed(&graph).into());
                let (graph, is_of_fork) = (graph.into(), self.is_fork);
                self.here.advance(Seen { graph, sources: Some(sources), is_of_fork })?;
                self.here.ledger_seen = (self.ids.acts.len(), on_record);
                collect.retain.clone().zip(self.here.current.clone())
            }
            Write::Retain(name) => Some(name.clone()).zip(self.here.current.clone()),
            Write::Release(name) => self.here.versions.remove(name).and(None),
            Write::Project { name, members, .. } => {
                let graph = Graph::read(&self.here.store().version(name)?)?;
                super::capsules::check_projection(&graph, members)?;
                Some((
                    name.clone(),
                    Seen { graph: graph.into(), sources: None, is_of_fork: self.is_fork },
                ))
            }
            Write::Receive { name, seen, .. } => {
                let graph = Graph::read(&self.here.store().version(name)?)?;
                ensure!(graph == *seen.graph, "the copy of a Version differs from it");
                Some((name.clone(), seen.clone()))
            }
            Write::Gc => self.read_everything().map(|()| None)?,
            Write::Assign { .. }
            | Write::Split(_)
            | Write::SplitDiverged(_)
            | Write::Join { .. } => None,
        };
        self.here.versions.extend(retained);
        Ok(())
    }

    /// The head names just the generations that it should. A digest stands for all their content.
    fn check_store(&self) -> Result<()> {
        let head = self.here.store().head_if_any()?.unwrap_or_default();
        let meant = self.here.current.as_ref().map(|seen| seen.graph.digest);
        ensure!(head.current() == meant, "the current generation is not the one last collected");
        let meant =
            self.here.versions.iter().map(|(name, seen)| (name.as_str(), seen.graph.digest));
        ensure!(head.versions().eq(meant), "the Versions are not those that were retained");
        Ok(())
    }

    /// Every generation that the head names still reads as it first did.
    fn read_everything(&self) -> Result<()> {
        let store = self.here.store();
        if let Some(seen) = &self.here.current {
            ensure!(Graph::read(&store.current()?)? == *seen.graph, "the head has changed");
        }
        store.check()?;
        for (name, seen) in &self.here.versions {
            ensure!(Graph::read(&store.version(name)?)? == *seen.graph, "{name} has changed");
        }
        Ok(())
    }
}
