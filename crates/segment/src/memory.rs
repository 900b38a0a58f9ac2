//! A ledger kept in memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Append, Header, Position, Records, Seal, SegmentStore, StoreError, Visitor};

/// A store in memory. Clones are handles on the same ledger.
///
/// It grants only what the contract promises: there are no turns, so writers race.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore(Arc<Mutex<Stored>>);

#[derive(Clone, Debug, Default)]
struct Stored {
    header: Option<Header>,
    seals: Vec<Seal>,
    batches: Vec<Records>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// A separate store that starts with the same segments, as a copy of a file would.
    pub fn fork(&self) -> Self {
        Self(Arc::new(Mutex::new(self.stored().clone())))
    }

    fn stored(&self) -> MutexGuard<'_, Stored> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SegmentStore for MemoryStore {
    fn location(&self) -> String {
        "in memory".into()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        let stored = self.stored();
        let Some(header) = &stored.header else { return Ok(()) };
        visitor.header(header.clone());
        for seal in stored.seals.iter().filter(|seal| seal.segment >= from.segment) {
            visitor.seal(seal.clone());
        }
        for batch in stored.batches.iter().filter(|batch| batch.seqs().end > from.seq) {
            for (seq, record) in batch.seqs().zip(batch.iter()).filter(|(seq, _)| *seq >= from.seq)
            {
                visitor.record(seq, record);
            }
        }
        Ok(())
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        let mut stored = self.stored();
        append.check_head(stored.seals.last().map(|seal| (seal.segment, &*seal.body_sha256)))?;
        let header = append.header;
        let mut batches = Vec::new();
        let seal = append.drain(|batch| {
            batches.push(batch.clone());
            Ok::<_, StoreError>(())
        })?;
        stored.header.get_or_insert_with(|| header.clone());
        stored.batches.append(&mut batches);
        stored.seals.push(seal);
        Ok(())
    }
}
