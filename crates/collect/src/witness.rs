//! The store as a witness of the ledger.

use frostline_ledger::Witness;
use frostline_store::{Store, StoreError};

/// What `store` remembers of its ledger, if it has seen one. It holds the ids of its newest
/// generation and of every retained Version.
pub fn store_witness(store: &Store) -> Result<Option<Witness>, StoreError> {
    let Some(head) = store.head_if_any()? else { return Ok(None) };
    let Some(checkpoint) = head.witness() else { return Ok(None) };
    let witness = Witness::new(format!("the store {}", store.location()), checkpoint.clone());
    let (store, generations) = (store.clone(), std::sync::OnceLock::new());
    Ok(Some(witness.holding(move |id| {
        // Opened on first use, since only a merge that renumbered makes the ledger ask.
        if generations.get().is_none() {
            let versions = head.versions().map(|(name, _)| store.version(name));
            let all = versions.chain(head.current().map(|_| store.current()));
            _ = generations.set(all.collect::<Result<Vec<_>, _>>()?);
        }
        for generation in generations.get().into_iter().flatten() {
            if generation.find(id.as_str())?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    })))
}
