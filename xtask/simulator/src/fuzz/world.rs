//! A ledger and a store beside what they should hold, and the checks that follow every write.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use frostline_store::{Bytes, ObjectStore, Store};
use tempfile::TempDir;

use super::backends::{Backend, OpenLedger};
use super::capsules::Frozen;
use super::faults::{Fault, Gate, Gated, Mishap};
use super::model::Ids;
use super::readers::Reader;
use super::sources::{Sources, Variety};
use super::write::Write;
use crate::random::Random;
use crate::reading::{self, Graph};
use crate::tally::Tally;

/// A generation as it was first read.
#[derive(Clone)]
pub(super) struct Seen {
    pub(super) graph: Arc<Graph>,
    /// What it was collected from, unless it is a projection.
    pub(super) sources: Option<Arc<Sources>>,
}

pub(super) struct World<'t> {
    pub(super) backend: Backend,
    pub(super) variety: Variety,
    pub(super) describe: bool,
    pub(super) tally: &'t mut Tally,
    pub(super) scratch: TempDir,
    pub(super) objects: Arc<dyn ObjectStore>,
    pub(super) ledger: OpenLedger,
    /// The jobs and tables as they are now, collected or not.
    pub(super) sources: Sources,
    pub(super) ids: Ids,
    pub(super) current: Option<Seen>,
    /// Whether the ledger is as it was when the current generation was made.
    pub(super) is_in_step: bool,
    pub(super) versions: BTreeMap<String, Seen>,
    pub(super) capsules: Vec<Frozen>,
    pub(super) readers: Vec<Reader>,
    names: u32,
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
            tally,
            objects: backend.store(scratch.path())?,
            ledger: backend.ledger(scratch.path())?,
            scratch,
            sources: Sources::default(),
            ids: Ids::default(),
            current: None,
            is_in_step: false,
            versions: BTreeMap::new(),
            capsules: Vec::new(),
            readers: Vec::new(),
            names: 0,
        })
    }

    /// Counts an operation, and describes it if that was asked for.
    pub(super) fn note(&mut self, kind: &'static str, detail: impl std::fmt::Debug) {
        self.tally.add("operations in all", 1);
        self.tally.add(kind, 1);
        if self.describe {
            eprintln!("{kind}: {detail:?}");
        }
    }

    pub(super) fn new_name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    pub(super) fn store(&self) -> Store {
        Store::new(self.objects.clone())
    }

    pub(super) fn head(&self) -> Result<Option<Bytes>> {
        Ok(self.objects.head()?.map(|(bytes, _)| bytes))
    }

    pub(super) fn collected(&self) -> Arc<Sources> {
        self.current.as_ref().and_then(|seen| seen.sources.clone()).unwrap_or_default()
    }

    fn collected_after(&self, write: &Write) -> Arc<Sources> {
        match write {
            Write::Collect(it) => self.collected().after(&it.batch, it.prune).into(),
            _ => self.collected(),
        }
    }

    /// A collect that was overtaken first binds the keys of `planned`, its first idea of the store.
    fn follow_ledger(&mut self, write: &Write, planned: Option<&Sources>) -> Result<()> {
        let bindings = reading::stored_bindings(&mut (self.ledger)()?)?;
        self.is_in_step &= bindings == self.ids.bindings;
        if let Some(planned) = planned.filter(|_| matches!(write, Write::Collect(_))) {
            let (keys, mut first) = (planned.contents(), bindings.clone());
            first.retain(|key, _| keys.contains_key(key) || self.ids.bindings.contains_key(key));
            self.ids.advance(first, &write.licence(planned))?;
        }
        self.ids.advance(bindings, &write.licence(&self.collected_after(write)))
    }

    /// Writes, and checks that all of it happened or, after a fault, perhaps none.
    /// Returns how many writes reached the backends.
    pub(super) fn write(&mut self, write: &Write, fault: Option<(Fault, u64)>) -> Result<usize> {
        self.note(write.kind(), (write, fault));
        let gate = Gate::default();
        gate.state().fault = fault.map(|(fault, _)| fault);
        let store = Store::new(Arc::new(Gated(self.objects.clone(), gate.clone())));
        let ledger = Box::new(Gated((self.ledger)()?, gate.clone()));
        let (scratch, head) = (self.scratch.path().to_owned(), self.head()?);
        let planned = self.collected_after(write);
        let run = || write.run(&store, ledger, &scratch);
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
            Ok(told) => self.check_told(write, &told).map(|()| true)?,
            Err(_) if struck.is_some_and(|it| it != Mishap::Overtaken) => self.head()? != head,
            Err(error) => return Err(error.context(format!("one of the {} failed", write.kind()))),
        };
        if has_landed {
            self.expect(write)?;
        }
        self.check_store()?;
        Ok(gate.state().writes.iter().sum())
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
        let is_kept =
            match write {
                Write::Split(keys) => keys.iter().all(|key| !bindings[key].is_alias),
                Write::Join { key, id, .. } => has(key, id),
                Write::Collect(it) if it.has_key => it.batch.contents().keys().all(|key| {
                    bindings.contains_key(key) || super::sources::public_id(key).is_some()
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
                    (Graph::read(&self.store().current()?)?, self.collected_after(write));
                self.ids.check(&graph, &sources)?;
                self.current = Some(Seen { graph: graph.into(), sources: Some(sources) });
                self.is_in_step = true;
                collect.retain.clone().zip(self.current.clone())
            }
            Write::Retain(name) => Some(name.clone()).zip(self.current.clone()),
            Write::Release(name) => self.versions.remove(name).and(None),
            Write::Project { name, members, .. } => {
                let graph = Graph::read(&self.store().version(name)?)?;
                super::capsules::check_projection(&graph, members)?;
                Some((name.clone(), Seen { graph: graph.into(), sources: None }))
            }
            Write::Gc => self.read_everything().map(|()| None)?,
            Write::Assign { .. } | Write::Split(_) | Write::Join { .. } => None,
        };
        self.versions.extend(retained);
        Ok(())
    }

    /// The head names just the generations that it should. A digest stands for all their content.
    fn check_store(&self) -> Result<()> {
        let head = self.store().head_if_any()?.unwrap_or_default();
        let meant = self.current.as_ref().map(|seen| seen.graph.digest);
        ensure!(head.current() == meant, "the current generation is not the one last collected");
        let meant = self.versions.iter().map(|(name, seen)| (name.as_str(), seen.graph.digest));
        ensure!(head.versions().eq(meant), "the Versions are not those that were retained");
        Ok(())
    }

    /// Every generation that the head names still reads as it first did.
    pub(super) fn read_everything(&self) -> Result<()> {
        let store = self.store();
        if let Some(seen) = &self.current {
            ensure!(Graph::read(&store.current()?)? == *seen.graph, "the head has changed");
            store.check()?;
        }
        for (name, seen) in &self.versions {
            ensure!(Graph::read(&store.version(name)?)? == *seen.graph, "{name} has changed");
        }
        Ok(())
    }
}
