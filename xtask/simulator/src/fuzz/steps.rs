//! What a campaign does next.

use anyhow::{Result, ensure};
use frostline_store::SLOT_BITS;

use super::faults::{Fault, Mishap, Place};
use super::sources::Sources;
use super::world::World;
use super::write::{Collect, Write};
use crate::random::Random;

impl World<'_> {
    pub(super) fn step(&mut self, random: &mut Random) -> Result<()> {
        let write = match random.below(100) {
            0..26 => {
                self.edit(random);
                None
            }
            26..46 => Some(Write::Collect(self.any_collect(random))),
            46..49 => self.collect_twice(random).and(Ok(None))?,
            49..54 => self.settle(random).and(Ok(None))?,
            54..56 => self.rebuild(random).and(Ok(None))?,
            56..58 => self.roll_back(random).and(Ok(None))?,
            58..62 => self.current.is_some().then_some(Write::Gc),
            62..64 => self.current.is_some().then(|| Write::Retain(self.new_name())),
            64..68 => random.pick(self.versions.keys()).cloned().map(Write::Release),
            68..70 => Some(self.assignment(random)),
            70..72 => self.split(random),
            72..75 => self.join(random),
            75..80 => self.freeze(random).and(Ok(None))?,
            80..82 => self.revise(random).and(Ok(None))?,
            82..84 => self.projection(random)?,
            84..90 => self.revisit_capsule(random).and(Ok(None))?,
            90..92 => self.rebuild_for_capsule(random).and(Ok(None))?,
            92..95 => self.begin_reading(random).and(Ok(None))?,
            _ => self.go_on_reading().and(Ok(None))?,
        };
        let Some(write) = write else { return Ok(()) };
        let place = match write {
            Write::Collect(_) => random.of([Place::Ledger, Place::Store, Place::Store]),
            Write::Assign { .. } | Write::Split(_) | Write::Join { .. } => Place::Ledger,
            _ => Place::Store,
        };
        let nth = if place == Place::Ledger { random.of([0, 0, 0, 1]) } else { random.below(4) };
        let failure = random.of([Mishap::Error, Mishap::FullDisk, Mishap::Landed, Mishap::Lost]);
        let mishap = random.of([failure, failure, Mishap::Overtaken]);
        let fault = random.one_in(2).then(|| (Fault { place, nth, mishap }, random.bits()));
        self.write(&write, fault).map(drop)
    }

    /// What runs while another writer stands still.
    pub(super) fn rival(&mut self, random: &mut Random) -> Result<()> {
        for _ in 0..=random.below(2) {
            self.edit(random);
            let write = match random.below(4) {
                0 if self.current.is_some() => Write::Gc,
                1 => self.assignment(random),
                // It brings no rows, which could leave the other writer dropping most of them.
                _ => {
                    let collect = self.any_collect(random);
                    Write::Collect(Collect { batch: collect.batch.without_rows(), ..collect })
                }
            };
            self.write(&write, None)?;
        }
        Ok(())
    }

    fn edit(&mut self, random: &mut Random) {
        self.note("edits of sources", ());
        (0..=random.below(3)).for_each(|_| self.sources.edit(self.variety, random));
    }

    pub(super) fn collect_of(&self, batch: Sources, random: &mut Random) -> Collect {
        let prune = self.collected().loses_most_rows_to(&batch);
        Collect { batch, prune, has_key: true, retain: None, order: random.bits() }
    }

    fn any_collect(&mut self, random: &mut Random) -> Collect {
        let batch = self.sources.deal(random.of([1, 2, 3]), random).swap_remove(0);
        let mut collect = self.collect_of(batch, random);
        collect.prune |= random.one_in(4);
        collect.has_key = !random.one_in(5);
        collect.retain = random.one_in(8).then(|| self.new_name());
        collect
    }

    fn collect_twice(&mut self, random: &mut Random) -> Result<()> {
        let collect = self.any_collect(random);
        self.write(&Write::Collect(collect.clone()), None)?;
        let writes =
            self.write(&Write::Collect(Collect { order: random.bits(), ..collect }), None)?;
        ensure!(writes == 0, "a collect with nothing new made {writes} writes");
        Ok(())
    }

    /// Does what a user would before publishing: splits what has diverged, collects and retains.
    fn settle(&mut self, random: &mut Random) -> Result<()> {
        let collect = self.collect_of(self.sources.clone(), random);
        self.write(&Write::Collect(collect.clone()), None)?;
        let entries = self.current.iter().flat_map(|seen| seen.graph.entries.values());
        let unstable = entries.filter(|entry| !entry.is_stable).flat_map(|entry| &entry.keys);
        let is_alias = |key: &&String| self.ids.bindings.get(*key).is_some_and(|it| it.is_alias);
        let mut diverged: Vec<_> = unstable.filter(is_alias).cloned().collect();
        diverged.sort();
        if !diverged.is_empty() {
            self.write(&Write::Split(diverged), None)?;
        }
        let retain = Some(self.new_name());
        self.write(&Write::Collect(Collect { retain, ..collect }), None).map(drop)
    }

    /// Deletes the store, and collects what it held in other batches and another order.
    fn rebuild(&mut self, random: &mut Random) -> Result<()> {
        let (sources, was_in_step) = (self.collected(), self.is_in_step);
        let Some(before) = self.current.take() else { return Ok(()) };
        self.note("rebuilds", ());
        self.objects = self.backend.store(self.scratch.path())?;
        self.versions.clear();
        for batch in sources.deal(random.of([1, 2, 4]), random) {
            let collect = Collect { has_key: random.one_in(2), ..self.collect_of(batch, random) };
            self.write(&Write::Collect(collect), None)?;
        }
        if was_in_step && before.graph.is_stable() {
            self.tally.add("digests compared after a rebuild", 1);
            let after = self.current.as_ref().map(|seen| &seen.graph);
            ensure!(after == Some(&before.graph), "the rebuilt store has another digest");
        }
        Ok(())
    }

    /// Gives ids to keys of no source. Now and then they fill a chunk, so that later ids span two.
    fn assignment(&mut self, random: &mut Random) -> Write {
        let is_large = random.one_in(400) && self.ids.bindings.len() < 1 << SLOT_BITS;
        let (count, name) = (if is_large { (1 << SLOT_BITS) - 8 } else { 3 }, self.new_name());
        let keys = (0..count).map(|number| format!("{name}:{number:05}")).collect();
        Write::Assign { keys, family: random.of(["records", "runs"]) }
    }

    fn split(&self, random: &mut Random) -> Option<Write> {
        let (key, _) = random.pick(self.ids.bindings.iter().filter(|it| it.1.is_alias))?;
        Some(Write::Split(vec![key.clone()]))
    }

    fn join(&self, random: &mut Random) -> Option<Write> {
        let (key, own) = random.pick(self.ids.bindings.iter().filter(|it| !it.1.is_alias))?;
        let space = own.id.trim_end_matches(char::is_numeric);
        let others =
            self.ids.bindings.values().filter(|it| it.id != own.id && it.id.starts_with(space));
        let id = random.pick(others)?.id.clone();
        let entry = self.current.as_ref().and_then(|seen| seen.graph.entries.get(&id));
        let content = entry.filter(|_| random.one_in(2)).map(|it| (it.content.clone(), it.digest));
        Some(Write::Join { key: key.clone(), id, content })
    }
}
