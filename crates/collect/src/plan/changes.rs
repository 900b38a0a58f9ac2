//! Lists what happens to each key.

use frostline_system::threads;

use super::assign::Assigned;
use super::id_table::IdHandle;
use super::per_key::PerKey;
use super::placement::{PlacedEntry, PlacedKey, Placement};
use super::reminted;
use super::scope::Scope;
use crate::error::CollectError;
use crate::report::{Instability, KeyBlock, KeyChange, KeyList, Remint};

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) changes: KeyList<KeyChange>,
    pub(crate) unchanged: u64,
    pub(crate) unstable: KeyList<Instability>,
    pub(crate) reminted: Vec<Remint>,
}

/// Whether [`list`] would list any change.
pub(super) fn any(placement: &Placement<'_>) -> bool {
    placement.keys().any(is_changed) || placement.affected.gone().any(|it| it.renamed_to.is_none())
}

#[inline]
fn is_changed(it: PlacedKey<'_>) -> bool {
    it.is_placed_anew() || it.stored.is_some_and(|stored| !stored.same_content)
}

pub(super) fn list(placement: &Placement<'_>, scope: &Scope<'_>) -> Result<Changes, CollectError> {
    let mut former_keys = PerKey::new(placement.affected.len());
    for gone in placement.affected.gone() {
        gone.renamed_to.inspect(|position| former_keys.set(*position, Some(gone.key)));
    }
    let is_renamed = |position| former_keys.get(position).is_some();
    let reminted = reminted::find(placement, scope, &is_renamed)?;
    let mut listed = Changes { reminted, ..Changes::default() };
    let mut is_listed = Vec::with_capacity(placement.affected.len());
    for it in placement.keys() {
        listed.unchanged += u64::from(!is_changed(it) && !it.is_kept);
        is_listed.push(is_changed(it) || matches!(it.assigned, Assigned::Minted(..)));
    }
    let blocks = threads::try_map(placement.entry_blocks(), |entries| {
        let entries = entries.filter(|entry| entry.positions().any(|at| is_listed[at]));
        list_block(entries, &former_keys, placement)
    })?;
    for block in blocks {
        listed.changes.push(block.changes);
        listed.unstable.push(block.unstable);
    }
    let (ids, mut id, mut block) = (placement.ids, String::new(), KeyBlock::new());
    for gone in placement.affected.gone().filter(|it| it.renamed_to.is_none()) {
        ids.spell_into(ids.of(gone.node), &mut id)?;
        block.push(KeyChange::Gone, gone.key, &id, "")?;
    }
    listed.changes.push(block);
    Ok(listed)
}

/// What is listed of some entries.
#[derive(Clone)]
struct Block {
    changes: KeyBlock<KeyChange>,
    unstable: KeyBlock<Instability>,
}

/// `former_keys` has, by position, the key that each renamed key had.
fn list_block<'p>(
    entries: impl Iterator<Item = PlacedEntry<'p>>,
    former_keys: &PerKey<Option<&str>>,
    placement: &Placement<'_>,
) -> Result<Block, CollectError> {
    let (ids, mut id) = (placement.ids, String::new());
    let spell_other = |id: Option<IdHandle>| id.map_or(Ok(String::new()), |id| ids.spell(id));
    let mut listed = Block { changes: KeyBlock::new(), unstable: KeyBlock::new() };
    for entry in entries {
        let founder = founder(entry);
        for it in entry.keys() {
            let former_key = former_keys.get(it.position);
            let change = match it.stored {
                None if former_key.is_some() => Some(KeyChange::Renamed),
                None if founder == Some(it.position) => Some(KeyChange::New),
                None => Some(KeyChange::Aliased),
                Some(_) if it.is_placed_anew() => Some(KeyChange::Moved),
                Some(stored) => (!stored.same_content).then_some(KeyChange::Revised),
            };
            if let Some(change) = change {
                ids.spell_into(it.id(), &mut id)?;
                let former_id = spell_other(it.moved_from().map(|stored| stored.id))?;
                let former =
                    former_key.filter(|_| change == KeyChange::Renamed).unwrap_or(&former_id);
                listed.changes.push(change, it.key, &id, former)?;
            }
            if let Assigned::Minted(minted, cause) = it.assigned {
                ids.spell_into(minted, &mut id)?;
                let claimed = spell_other(placement.affected.key(it.position).claim.id())?;
                listed.unstable.push(cause, it.key, &id, &claimed)?;
            }
        }
    }
    // A copy has no spare capacity.
    Ok(listed.clone())
}

/// The position of the key that a new entry is new with; its other new keys are aliases.
fn founder(entry: PlacedEntry<'_>) -> Option<usize> {
    let is_owner = |it: &PlacedKey<'_>| matches!(it.assigned, Assigned::Ledger(id) if !id.is_alias);
    let first = || entry.keys().all(|it| it.stored.is_none()).then(|| entry.first());
    entry.keys().find(is_owner).or_else(first).map(|it| it.position)
}
