//! Decides each key's id: the one that it holds, a new one from the ledger, or a store-minted one.

use foldhash::HashMap;
use frostline_key::Digest;
use frostline_store::IdKind;

use super::items::{Item, Items};
use super::registry::Registry;
use super::spot::{Spot, Spots};
use crate::error::CollectError;
use crate::note::Kind;
use crate::report::Instability;

/// Gives bound keys their ids, unless that would put an id on another thing.
pub(super) fn hold_bound(items: &mut [Item<'_>], registry: &Registry<'_, '_>) {
    let mut aliases = Vec::new();
    for (position, item) in items.iter_mut().enumerate() {
        let Some(binding) = item.binding else { continue };
        if !registry.is_in_family(binding, item.content.shape().family()) {
            item.instability = Some(Instability::OtherFamily);
        } else if binding.is_alias {
            aliases.push((binding.spot, position));
        } else {
            item.spot = Some(binding.spot);
        }
    }
    if aliases.is_empty() {
        return;
    }
    aliases.sort_unstable();
    let mut owners: HashMap<_, _> = aliases.iter().map(|(spot, _)| (*spot, None)).collect();
    for item in items.iter() {
        if let Some(owner) = item.spot.and_then(|spot| owners.get_mut(&spot)) {
            *owner = Some(item.content.digest());
        }
    }
    for group in aliases.chunk_by(|a, b| a.0 == b.0) {
        let claims: Vec<_> = group.iter().map(|(_, at)| Claim::of(&items[*at], registry)).collect();
        for (holds, &(spot, position)) in holders(owners[&group[0].0], &claims).zip(group) {
            match holds {
                true => items[position].spot = Some(spot),
                false => items[position].instability = Some(Instability::Diverged),
            }
        }
    }
}

/// An alias's claim to a shared id.
struct Claim {
    content: Digest,
    /// The content that the id had when the alias was made, if that was recorded.
    recorded: Option<Digest>,
    seq: Option<u64>,
}

impl Claim {
    fn of(item: &Item<'_>, registry: &Registry<'_, '_>) -> Self {
        Self {
            content: item.content.digest(),
            recorded: item.binding.and_then(|alias| registry.recorded_digest(item.key, alias)),
            seq: registry.seq_of(item.key),
        }
    }
}

/// Which aliases hold their id. With the owner absent, aliases of different revisions can each
/// match their own record; an id has one content, so the newest of those decides.
fn holders(owner: Option<Digest>, claims: &[Claim]) -> impl Iterator<Item = bool> {
    let all_agree = claims.iter().all(|claim| claim.content == claims[0].content);
    let is_valid = move |claim: &Claim| claim.recorded.map_or(all_agree, |it| it == claim.content);
    let newest = claims.iter().filter(|claim| is_valid(claim)).max_by_key(|claim| claim.seq);
    claims.iter().map(move |claim| match owner {
        Some(content) => claim.content == content,
        None => is_valid(claim) && newest.is_some_and(|newest| newest.content == claim.content),
    })
}

/// Binds the stable keys that the ledger does not know, or says why they stay unbound.
pub(super) fn bind_new(
    items: &mut Items<'_>,
    registry: &mut Registry<'_, '_>,
    spots: &mut Spots<'_>,
) -> Result<(), CollectError> {
    let mut order = numbering_order(items, |item| item.instability.is_none());
    order.retain(|position| {
        let item = &mut items.list[*position];
        let unstable = (!item.note.is_stable()).then_some(Instability::NoStableIdentity);
        item.instability = registry.cannot_bind().filter(|it| *it == Instability::NoLedger);
        item.instability = item.instability.or(unstable).or(registry.cannot_bind());
        item.instability.is_none()
    });
    registry.reserve(order.len());
    let holds_ledger_id = |item: &Item<'_>| item.segment() > 0;
    let mut twins = Twins::new(&items.list, &order, holds_ledger_id);
    for position in order {
        let item = &mut items.list[position];
        item.binding = registry.bind(item, twins.find(item), spots)?;
        item.spot = item.binding.map(|binding| binding.spot);
        twins.offer(item);
    }
    Ok(())
}

/// Gives the remaining keys store-minted ids of `space`, and returns the new count of those.
/// A key keeps the one that it has, unless others that shared it have the better claim.
pub(super) fn mint_rest(items: &mut Items<'_>, space: u32, spots: &Spots<'_>) -> u64 {
    let mut minted = spots.base.minted();
    let mut order = numbering_order(items, |_| true);
    let minted_before =
        |item: &Item<'_>| item.stored.filter(|stored| spots.kind(stored.spot) == IdKind::Minted);
    let mut sharers: Vec<_> = order
        .iter()
        .filter_map(|&at| Some((minted_before(&items.list[at])?, items.list[at].key, at)))
        .map(|(stored, key, at)| (stored.spot, !stored.same_content, key, at))
        .collect();
    sharers.sort_unstable();
    for group in sharers.chunk_by(|a, b| a.0 == b.0) {
        let content = items.list[group[0].3].content.digest();
        for &(spot, .., position) in group {
            let item = &mut items.list[position];
            item.spot = (item.content.digest() == content).then_some(spot);
        }
    }
    order.retain(|position| items.list[*position].spot.is_none());
    let mut twins = Twins::new(&items.list, &order, |item| item.instability.is_some());
    for position in order {
        let item = &mut items.list[position];
        item.spot = twins.find(item).or_else(|| {
            minted += 1;
            Some(Spot { space, number: minted })
        });
        twins.offer(item);
    }
    minted
}

/// The wanted items that have no id yet, in the order in which httk numbers them: rows and plain
/// outputs, then each job's products and its run. Carried keys follow the sources' own.
fn numbering_order(items: &Items<'_>, wanted: impl Fn(&Item<'_>) -> bool) -> Vec<usize> {
    let (mut order, mut later) = (Vec::with_capacity(items.list.len()), Vec::new());
    for (position, item) in items.list.iter().enumerate() {
        if item.spot.is_none() && wanted(item) {
            let is_first = matches!(item.note.kind(), Kind::Row | Kind::Output);
            if is_first && position < items.seen { &mut order } else { &mut later }.push(position);
        }
    }
    order.append(&mut later);
    order
}

/// The least id that each content has among outputs. Runs and rows are never merged.
struct Twins(HashMap<Digest, Spot>);

impl Twins {
    /// Knows the items that `may_share`, if any of those `waiting` for an id is an output.
    fn new(items: &[Item<'_>], waiting: &[usize], may_share: impl Fn(&Item<'_>) -> bool) -> Self {
        let outputs = waiting.iter().filter(|at| items[**at].note.kind().is_output()).count();
        let mut twins = Self(HashMap::with_capacity_and_hasher(outputs, Default::default()));
        if outputs > 0 {
            items.iter().filter(|item| may_share(item)).for_each(|item| twins.offer(item));
        }
        twins
    }

    fn offer(&mut self, item: &Item<'_>) {
        if let Some(spot) = item.spot.filter(|_| item.note.kind().is_output()) {
            let least = self.0.entry(item.content.digest()).or_insert(spot);
            *least = spot.min(*least);
        }
    }

    fn find(&self, item: &Item<'_>) -> Option<Spot> {
        item.note.kind().is_output().then(|| self.0.get(&item.content.digest()).copied())?
    }
}
