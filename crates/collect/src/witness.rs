//! The store as a witness of the ledger.

use std::collections::BTreeSet;

use frostline_ledger::{LedgerId, Witness};
use frostline_store::{Generation, Head, IdKind, Store, StoreError};

use crate::error::CollectError;

/// What `store` knows of its ledger: from its own collects, and from each Version that was copied or
/// projected into it.
pub fn store_witnesses(store: &Store) -> Result<Vec<Witness>, StoreError> {
    let Some(head) = store.head_if_any()? else { return Ok(Vec::new()) };
    let mut witnesses = Vec::new();
    for opened in versions(store, head.imported()) {
        let (name, version) = opened?;
        let name = format!("the Version {name:?} in the store {}", store.location());
        witnesses.extend(generation_witness(&version, &name).map(Witness::perhaps_foreign));
    }
    witnesses.extend(collected_witness(store, head));
    Ok(witnesses)
}

/// What one generation saw of its ledger, if it has ids from one.
pub(crate) fn generation_witness(generation: &Generation, name: &str) -> Option<Witness> {
    let (witness, holder) =
        (Witness::new(name, generation.checkpoint()?.clone()), generation.clone());
    Some(witness.holding(move |id| Ok(holder.find(id.as_str())?.is_some())))
}

/// Refuses ids from the ledger `own` that look like those of an imported Version from another ledger.
pub(crate) fn check_foreign_ids(
    store: &Store,
    head: &Head,
    own: Option<&LedgerId>,
    next: &Generation,
) -> Result<(), CollectError> {
    let spaces = |generation: &Generation| -> BTreeSet<_> {
        let chunks = generation.chunks().filter(|chunk| chunk.id_kind() == IdKind::Ledger);
        chunks.filter_map(|chunk| chunk.space().cloned()).collect()
    };
    for opened in versions(store, head.imported()) {
        let (name, version) = opened?;
        if version.checkpoint().map(|checkpoint| &checkpoint.ledger) != own
            && let Some(space) = spaces(&version).intersection(&spaces(next)).next()
        {
            return Err(CollectError::ForeignIds { version: name.into(), space: space.clone() });
        }
    }
    Ok(())
}

/// Opens those of the Versions `names` that have not been released since the head was read.
pub(crate) fn versions<'h>(
    store: &Store,
    names: impl Iterator<Item = &'h str>,
) -> impl Iterator<Item = Result<(&'h str, Generation), StoreError>> {
    names.filter_map(|name| match store.version(name) {
        Err(StoreError::UnknownVersion { .. }) => None,
        version => Some(version.map(|version| (name, version))),
    })
}

/// What `store` remembers of its ledger, if it has seen one. It holds the ids of its newest
/// generation and of every retained Version, and those that have left, whose revisions it remembers.
fn collected_witness(store: &Store, head: Head) -> Option<Witness> {
    let checkpoint = head.witness()?;
    let witness = Witness::new(format!("the store {}", store.location()), checkpoint.clone());
    let (store, generations) = (store.clone(), std::sync::OnceLock::new());
    Some(witness.holding(move |id| {
        // Opened on first use, since only a merge that renumbered makes the ledger ask.
        if generations.get().is_none() {
            let versions = head.versions().map(|(name, _)| store.version(name));
            let all = versions.chain(head.current().map(|_| store.current()));
            _ = generations.set(all.collect::<Result<Vec<_>, _>>()?);
        }
        for generation in generations.get().into_iter().flatten() {
            if generation.find(id.as_str())?.is_some()
                || generation.departed(id.as_str())?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }))
}
