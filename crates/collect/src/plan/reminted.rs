//! Finds content that has come back under a new key and a new id: the usual sign of a key that
//! changed by accident, or was renamed without the ledger being told.

use foldhash::HashMap;
use frostline_store::{ContentReader, IdKind, Node};

use super::affected::GoneKey;
use super::features::{Features, hash};
use super::placement::{PlacedKey, Placement};
use super::scope::Scope;
use crate::error::CollectError;
use crate::note::{Kind, Note, first_part, set_output_key};
use crate::report::Remint;

/// How many keys of a new workspace are looked for in the others.
const PROBES: usize = 32;

/// `is_renamed` tells, by position, the keys that took an old key's place and id.
pub(super) fn find(
    placement: &Placement<'_>,
    scope: &Scope<'_>,
    is_renamed: &dyn Fn(usize) -> bool,
) -> Result<Vec<Remint>, CollectError> {
    let mut found = find_vanished(placement, is_renamed)?;
    found.extend(find_copied_workspaces(placement, scope, is_renamed)?);
    found.sort_by_key(|(position, ..)| *position);
    found.dedup_by_key(|(position, ..)| *position);
    let mut reminted = Vec::new();
    for (position, old_key, node) in found {
        let (new, ids) = (placement.key(position), placement.ids);
        if new.id() != ids.of(node) {
            let (old_id, new_id) = (ids.spell(ids.of(node))?, ids.spell(new.id())?);
            reminted.push(Remint { old_key, old_id, new_key: new.key.into(), new_id });
        }
    }
    Ok(reminted)
}

/// The position of a new key, and the key and the entry that had its content.
type Match = (usize, String, Node);

fn find_vanished(
    placement: &Placement<'_>,
    is_renamed: &dyn Fn(usize) -> bool,
) -> Result<Vec<Match>, CollectError> {
    let affected = &placement.affected;
    let is_new = |it: &PlacedKey<'_>| it.stored.is_none() && !is_renamed(it.position);
    if affected.gone().all(|it| it.renamed_to.is_some()) || !placement.keys().any(|it| is_new(&it))
    {
        return Ok(Vec::new());
    }
    let mut vanished = HashMap::<_, Vec<_>>::default();
    for gone in affected.gone().filter(|it| it.renamed_to.is_none()) {
        if let Some(summary) = summary_of_gone(gone, placement)? {
            vanished.entry(summary).or_default().push(gone);
        }
    }
    vanished.values_mut().for_each(|gone| gone.reverse());

    let (mut found, mut rows, mut reader) =
        (Vec::new(), HashMap::default(), ContentReader::default());
    for new in placement.keys().filter(is_new) {
        let Some(summary) = summary_of(new, placement, &mut reader)? else { continue };
        match (vanished.get_mut(&summary), new.note.kind()) {
            (Some(gone), Kind::Row) if gone.len() == 1 => {
                _ = rows.insert(summary, (new, gone[0], 0))
            }
            (None, _) | (_, Kind::Row) => {}
            (Some(gone), _) => {
                found.extend(gone.pop().map(|it| (new.position, it.key.into(), it.node)))
            }
        }
    }
    // Rows often have the same values, so they count only with content that no other row has.
    if !rows.is_empty() {
        for row in placement.keys().filter(|it| it.note.kind() == Kind::Row) {
            if let Some((.., count)) =
                summary_of(row, placement, &mut reader)?.and_then(|it| rows.get_mut(&it))
            {
                *count += 1;
            }
        }
    }
    let unique = rows.into_values().filter(|(.., count)| *count == 1);
    found.extend(unique.map(|(new, gone, _)| (new.position, gone.key.into(), gone.node)));
    Ok(found)
}

/// The keys of a new workspace that repeats one which no source gives, and which so stays in the store.
fn find_copied_workspaces(
    placement: &Placement<'_>,
    scope: &Scope<'_>,
    is_renamed: &dyn Fn(usize) -> bool,
) -> Result<Vec<Match>, CollectError> {
    let (base, mut found) = (placement.base, Vec::new());
    let original = |new: PlacedKey<'_>, workspace: &str| -> Result<_, CollectError> {
        let key = format!("{workspace}{}", &new.key[first_part(new.key).len()..]);
        Ok(match base.find_key(&key)? {
            Some(node) if base.entry_digest(node)? == new.content.digest() => {
                (base.id_kind(node) == IdKind::Ledger).then_some((new.position, key, node))
            }
            _ => None,
        })
    };
    for workspace in scope.new_workspaces.iter().filter(|_| !scope.absent_workspaces.is_empty()) {
        let keys = placement.keys().filter(|it| first_part(it.key) == *workspace);
        let probes: Vec<_> = keys.clone().take(PROBES).collect();
        for absent in &scope.absent_workspaces {
            let mut equal = 0;
            for probe in &probes {
                equal += usize::from(original(*probe, absent)?.is_some());
            }
            if equal * 2 > probes.len() {
                for new in keys.clone().filter(|it| !is_renamed(it.position)) {
                    found.extend(original(new, absent)?);
                }
            }
        }
    }
    Ok(found)
}

/// A hash of what would stay the same if the key were renamed: an output's content, a row's apart
/// from its key columns, or a run's with its outputs. `None` for a row that has only its key.
fn summary_of(
    it: PlacedKey<'_>,
    placement: &Placement<'_>,
    reader: &mut ContentReader,
) -> Result<Option<u64>, CollectError> {
    if it.note.kind() == Kind::Row {
        let columns = key_properties(it.content.shape().family(), placement);
        return Ok(summary_of_row(&Features::of(it.content, reader, &columns)?));
    }
    let of_output = |key: &str| Ok(placement.find(key).map(|output| hash(output.content.digest())));
    with_outputs(hash(it.content.digest()), it.key, it.note, of_output).map(Some)
}

fn summary_of_gone(
    it: GoneKey<'_>,
    placement: &Placement<'_>,
) -> Result<Option<u64>, CollectError> {
    let base = placement.base;
    if it.note.kind() == Kind::Row {
        let columns = key_properties(base.shape(it.node)?.family(), placement);
        return Ok(summary_of_row(&Features::of_stored(base, it.node, &columns)?));
    }
    let of_output = |key: &str| {
        Ok(base.find_key(key)?.map(|node| base.entry_digest(node)).transpose()?.map(hash))
    };
    with_outputs(hash(base.entry_digest(it.node)?), it.key, it.note, of_output).map(Some)
}

fn summary_of_row(features: &Features) -> Option<u64> {
    (!features.is_bare()).then(|| features.whole().hash)
}

/// Adds the outputs of a run to its `summary`, since runs of one workflow are often equal otherwise.
fn with_outputs(
    mut summary: u64,
    key: &str,
    note: Note<'_>,
    of_output: impl Fn(&str) -> Result<Option<u64>, CollectError>,
) -> Result<u64, CollectError> {
    let mut output = String::new();
    for (role, _) in note.declaration()?.outputs {
        set_output_key(&mut output, key, role);
        summary = hash((summary, role, of_output(&output)?));
    }
    Ok(summary)
}

fn key_properties<'p>(family: &str, placement: &'p Placement<'_>) -> Vec<&'p str> {
    let families = placement.affected.source_keys.keyed_families.iter();
    // A family that no table has any more may have been renamed to any of the others.
    let is_given = families.clone().any(|it| it.name == family);
    families
        .filter(|it| it.name == family || !is_given)
        .flat_map(|it| it.key_properties())
        .collect()
}
