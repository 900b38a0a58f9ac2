//! Lists what happens to each key.

use foldhash::HashMap;
use frostline_store::StoreError;

use super::items::Item;
use super::placement::{Group, Placement};
use crate::note::{Kind, Note};
use crate::report::{Change, Instability, KeyList, Remint};

#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) changes: KeyList<Change>,
    pub(crate) unchanged: u64,
    pub(crate) unstable: KeyList<Instability>,
    pub(crate) reminted: Vec<Remint>,
}

pub(super) fn list(placement: &Placement<'_>) -> Result<Changes, StoreError> {
    let spots = placement.spots;
    let mut listed = Changes { reminted: find_reminted(placement)?, ..Changes::default() };
    let new = placement.items.list.iter().filter(|item| item.stored.is_none());
    listed.changes.reserve(new.map(|item| item.key));
    let (mut id, mut other) = (String::new(), String::new());
    for group in placement.groups() {
        let founder = founder(group);
        for (position, item) in group.positions().zip(group.items()) {
            let change = match item.stored {
                None if founder == Some(position) => Some(Change::New),
                None => Some(Change::Aliased),
                Some(_) if item.is_placed_anew() => Some(Change::Moved),
                Some(stored) => (!stored.same_content).then_some(Change::Revised),
            };
            if change.is_some() || item.instability.is_some() {
                spots.set_id(item.spot, &mut id)?;
            }
            if let Some(change) = change {
                spots.set_id(item.moved_from().map(|stored| stored.spot), &mut other)?;
                listed.changes.push(change, item.key, &id, &other);
            }
            if let Some(instability) = item.instability {
                spots.set_id(item.binding.map(|binding| binding.spot), &mut other)?;
                listed.unstable.push(instability, item.key, &id, &other);
            }
            listed.unchanged += u64::from(change.is_none() && position < placement.items.seen);
        }
    }
    for gone in placement.survey.gone() {
        spots.set_id(Some(spots.of(gone.node)), &mut id)?;
        listed.changes.push(Change::Gone, gone.key, &id, "");
    }
    Ok(listed)
}

/// The position of the key that a new entry is new with; its other new keys are aliases.
fn founder(group: Group<'_>) -> Option<usize> {
    let is_owner =
        |item: &Item<'_>| item.segment() > 0 && item.binding.is_some_and(|it| !it.is_alias);
    let members = || group.positions().zip(group.items());
    let owner = members().find(|(_, item)| is_owner(item));
    let first = || members().next().filter(|_| group.items().all(|item| item.stored.is_none()));
    owner.or_else(first).map(|(position, _)| position)
}

fn find_reminted(placement: &Placement<'_>) -> Result<Vec<Remint>, StoreError> {
    let spots = placement.spots;
    // Runs of one workflow often have equal content, so a job that has outputs is judged by those.
    let tells = |note: Note<'_>| {
        note.kind() != Kind::Run || note.declaration().is_ok_and(|run| run.outputs.is_empty())
    };
    let mut vanished = HashMap::default();
    for gone in placement.survey.gone().filter(|gone| tells(gone.note)) {
        vanished.entry(placement.base.entry_digest(gone.node)?).or_insert(gone);
    }
    let mut reminted = Vec::new();
    for item in placement.items.list.iter().filter(|item| item.stored.is_none()) {
        if vanished.is_empty() {
            break;
        }
        if let (Some(spot), Some(gone)) = (item.spot, vanished.remove(&item.content.digest()))
            && spot != spots.of(gone.node)
        {
            reminted.push(Remint {
                old_key: gone.key.into(),
                old_id: spots.id(spots.of(gone.node))?,
                new_key: item.key.into(),
                new_id: spots.id(spot)?,
            });
        }
    }
    Ok(reminted)
}
