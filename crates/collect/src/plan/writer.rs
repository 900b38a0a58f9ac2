//! Puts the decided entries into a draft.

use frostline_graph::NodeSet;
use frostline_key::Id;
use frostline_store::{Draft, KeyRecord, Place, SpaceHandle};

use super::items::Item;
use super::placement::Placement;
use super::spot::{Spelling, Spot, Spots};
use crate::error::CollectError;

/// A draft that takes spots.
pub(super) struct Writer<'a> {
    pub(super) draft: Draft<'a>,
    spots: &'a Spots<'a>,
    handles: Vec<Option<SpaceHandle>>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(spots: &'a Spots<'a>) -> Self {
        Self { draft: Draft::new(spots.base), spots, handles: Vec::new() }
    }

    #[inline]
    pub(super) fn place(&mut self, spot: Spot) -> Result<Place, CollectError> {
        Ok(match self.spots.spell(spot) {
            Spelling::StoredPublic(node) => self.draft.place_of(node),
            Spelling::NewPublic(id) => self.draft.place_public(&Id::new(id)?)?,
            Spelling::Numbered(space, number, kind) => {
                let position = spot.space as usize;
                self.handles.resize(self.handles.len().max(position + 1), None);
                let handle = match self.handles[position] {
                    Some(handle) => handle,
                    None => *self.handles[position].insert(self.draft.space(space, kind)?),
                };
                self.draft.place(handle, number)?
            }
        })
    }

    pub(super) fn places(&mut self, ends: &[[Spot; 2]]) -> Result<Vec<[Place; 2]>, CollectError> {
        ends.iter().map(|[from, to]| Ok([self.place(*from)?, self.place(*to)?])).collect()
    }

    /// Puts the entries that change and removes those that lose all their keys. Returns each
    /// item's place.
    pub(super) fn put_entries(
        &mut self,
        placement: &'a Placement<'a>,
    ) -> Result<Vec<Place>, CollectError> {
        let mut lost_a_key = NodeSet::default();
        lost_a_key.extend(placement.survey.gone().map(|gone| gone.node));
        lost_a_key
            .extend(placement.items.list.iter().filter_map(Item::moved_from).map(|it| it.node));
        for node in lost_a_key.iter().filter(|node| !placement.has(self.spots.of(*node))) {
            self.draft.remove_entry(node);
        }

        let is_as_stored = |item: &Item<'_>| {
            item.stored.is_some_and(|stored| {
                let same_record = stored.same_note && stored.segment == item.segment();
                same_record && stored.same_content && !lost_a_key.contains(stored.node)
            })
        };
        let changed = placement.items.list.iter().filter(|item| !is_as_stored(item));
        let (count, bytes) = changed
            .fold((0, 0), |(count, bytes), it| (count + 1, bytes + it.key.len() + it.note.0.len()));
        self.draft.reserve(count, bytes, self.spots.new_public_count());
        let mut places = vec![Place::NOWHERE; placement.items.list.len()];
        for group in placement.groups() {
            let place = self.place(group.spot())?;
            group.positions().for_each(|position| places[position] = place);
            if !group.items().all(is_as_stored) {
                let record = |it: &'a Item<'a>| KeyRecord {
                    key: it.key,
                    segment: it.segment(),
                    note: it.note.0,
                };
                self.draft.put_entry(place, group.first().content, group.items().map(record));
            }
        }
        Ok(places)
    }
}
