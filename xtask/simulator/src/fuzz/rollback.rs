//! Ledgers that were rolled back or forked.

use anyhow::{Result, ensure};
use frostline_ledger::{MemoryStore, SegmentStore};
use frostline_segment::{Append, Header, Position, Record, Records, Seal, Visitor};

use super::world::World;
use super::write::Write;
use crate::random::Random;
use crate::reading;

impl World<'_> {
    /// Offers the store an older copy of the ledger, as it was or extended another way.
    pub(super) fn roll_back(&mut self, random: &mut Random) -> Result<()> {
        let Some(seen) = self.current.clone() else { return Ok(()) };
        let mut whole = Whole::default();
        (self.ledger)()?.read(Position::START, &mut whole)?;
        let copy = whole.first_segments(random.below(whole.seals.len()))?;
        let then = reading::stored_bindings(&mut copy.clone())?;
        let is_forgotten = |key| self.ids.bindings.contains_key(key) && !then.contains_key(key);
        let mut shown = seen.graph.entries.values().filter(|entry| entry.is_stable);
        if !shown.any(|entry| entry.keys.iter().any(is_forgotten)) {
            return Ok(());
        }
        let forks = random.of([0, 1, whole.seals.len()]);
        self.note("rollbacks and forks", (then.len(), forks));
        let (store, scratch) = (self.store(), self.scratch.path());
        for fork in 0..forks {
            let assign = Write::Assign { keys: vec![format!("fork:{fork}")], family: "records" };
            assign.run(&store, Box::new(copy.clone()), scratch)?;
        }
        let state = || anyhow::Ok((self.head()?, reading::stored_bindings(&mut copy.clone())?));
        let (before, collect) = (state()?, self.collect_of(self.sources.clone(), random));
        let outcome = Write::Collect(collect).run(&store, Box::new(copy.clone()), scratch);
        ensure!(outcome.is_err(), "a collect took a ledger that has lost ids of the store");
        ensure!(state()? == before, "a refused collect wrote something");
        Ok(())
    }
}

/// A ledger's rows, as they are stored.
#[derive(Default)]
struct Whole {
    header: Option<Header>,
    seals: Vec<Seal>,
    records: Vec<Records>,
}

impl Visitor for Whole {
    fn header(&mut self, header: Header) {
        self.header = Some(header);
    }

    fn seal(&mut self, seal: Seal) {
        self.records.push(Records::starting_at(seal.first_seq));
        self.seals.push(seal);
    }

    fn record(&mut self, seq: u64, record: Record<'_>) {
        self.records[self.seals.partition_point(|seal| seal.first_seq <= seq) - 1].push(record);
    }
}

impl Whole {
    fn first_segments(&self, count: usize) -> Result<MemoryStore> {
        let (mut copy, mut previous) = (MemoryStore::new(), None);
        let Some(header) = &self.header else { return Ok(copy) };
        for (seal, records) in self.seals.iter().zip(&self.records).take(count) {
            copy.append(Append::sealed(header, previous, seal, [records.clone()]))?;
            previous = Some(&seal.body_sha256);
        }
        Ok(copy)
    }
}
