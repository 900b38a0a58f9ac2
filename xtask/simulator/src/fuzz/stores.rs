//! Whole stores: deleting and rebuilding one, and copying Versions between two.

use std::collections::BTreeMap;
use std::mem;

use anyhow::{Result, ensure};

use super::world::{Seen, Site, World};
use super::write::{Collect, Write};
use crate::random::Random;

/// The id of each key that has a stable one.
fn stable_ids(seen: &Seen) -> BTreeMap<&String, &String> {
    let stable = seen.graph.entries.iter().filter(|(_, entry)| entry.is_stable);
    stable.flat_map(|(id, entry)| entry.keys.iter().map(move |key| (key, id))).collect()
}

impl World<'_> {
    /// Deletes the store, and collects what it held in other batches and another order.
    pub(super) fn rebuild(&mut self, random: &mut Random) -> Result<()> {
        let (sources, ledger_seen) = (self.collected(), self.here.ledger_seen.clone());
        let Some(before) = self.here.current.take() else { return Ok(()) };
        self.note("rebuilds", ());
        // A collect can revise a shared id in the ledger, with no new row, and then fail in the store.
        let was_in_step = ledger_seen == (self.ids.acts.len(), self.shared_contents()?);
        self.here = Site::new(self.backend.store(self.scratch.path())?);
        for batch in sources.deal(random.of([1, 2, 4]), random) {
            let collect = Collect { has_key: random.one_in(2), ..self.collect_of(batch, random) };
            self.write(&Write::Collect(collect), None)?;
        }
        let after = self.here.current.as_ref();
        if was_in_step && ledger_seen.0 == self.ids.acts.len() {
            let (before, after) = (Some(stable_ids(&before)), after.map(stable_ids));
            ensure!(
                before == after,
                "a rebuild changed the stable ids from {before:?} to {after:?}"
            );
        }
        if was_in_step && before.graph.is_stable() {
            self.tally.add("digests compared after a rebuild", 1);
            let is_same = after.is_some_and(|after| after.graph == before.graph);
            ensure!(is_same, "the rebuilt store has another digest");
        }
        Ok(())
    }

    pub(super) fn change_stores(&mut self) -> Result<()> {
        if self.describe {
            eprintln!("on to the other store");
        }
        mem::swap(&mut self.here, &mut self.there);
        Ok(())
    }

    pub(super) fn pull(&mut self, random: &mut Random) -> Result<()> {
        let name = self.new_name();
        self.risk(self.offer(&self.there, name, random)?, random)
    }

    pub(super) fn push(&mut self, random: &mut Random) -> Result<()> {
        self.change_stores()?;
        self.pull(random)?;
        self.revisit_capsule(random)?;
        self.change_stores()
    }

    /// The write that copies one of the Versions of `site` to `name` in another store.
    pub(super) fn offer(
        &self,
        site: &Site,
        name: String,
        random: &mut Random,
    ) -> Result<Option<Write>> {
        let Some((original, seen)) = random.pick(site.versions.clone()) else { return Ok(None) };
        Ok(Some(Write::Receive { from: self.project_of(site)?.into(), original, name, seen }))
    }
}
