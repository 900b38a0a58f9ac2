//! Where every key of the next generation is, once all ids are decided.

use frostline_store::{Generation, Node, StoreError};

use super::items::{Item, Items};
use super::spot::{Spot, Spots};
use super::survey::Survey;
use crate::note::{Kind, Note};

pub(super) struct Placement<'a> {
    pub(super) base: &'a Generation,
    pub(super) items: &'a Items<'a>,
    pub(super) spots: &'a Spots<'a>,
    pub(super) survey: &'a Survey,
    /// The positions of the items, by id.
    order: Vec<(Spot, u32)>,
    /// By position, whether the item shares its id with another key.
    pub(super) shared: Vec<bool>,
}

/// The entry that a key names.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) spot: Spot,
    /// Whether the key is a row of the workspace that was asked about, and its entry's only key.
    pub(super) is_own_row: bool,
    pub(super) is_shared: bool,
}

impl<'a> Placement<'a> {
    pub(super) fn new(items: &'a Items<'a>, spots: &'a Spots<'a>, survey: &'a Survey) -> Self {
        let placed = items.list.iter().zip(0..).filter_map(|(item, at)| Some((item.spot?, at)));
        let mut order = Vec::with_capacity(items.list.len());
        order.extend(placed);
        order.sort();
        let mut shared = vec![false; items.list.len()];
        for group in order.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            group.iter().for_each(|(_, position)| shared[*position as usize] = true);
        }
        Self { base: spots.base, items, spots, survey, order, shared }
    }

    /// Each id with its keys, those of the sources first.
    pub(super) fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let groups = self.order.chunk_by(|a, b| a.0 == b.0);
        groups.map(|members| Group { items: &self.items.list, members })
    }

    /// Whether any of the items has this id.
    pub(super) fn has(&self, spot: Spot) -> bool {
        self.order.binary_search_by_key(&spot, |(spot, _)| *spot).is_ok()
    }

    pub(super) fn spot_of_key(&self, key: &str) -> Result<Option<Spot>, StoreError> {
        match self.items.position(key) {
            Some(position) => Ok(self.items.list[position].spot),
            None => Ok(self.untouched(self.base.find_key(key)?).map(|node| self.spots.of(node))),
        }
    }

    pub(super) fn spot_of_id(&self, id: &str) -> Result<Option<Spot>, StoreError> {
        let stored = self.base.find(id)?;
        if let Some(node) = self.untouched(stored) {
            return Ok(Some(self.spots.of(node)));
        }
        let stored = stored.map(|node| self.spots.of(node));
        Ok(self.spots.candidates(id).chain(stored).find(|spot| self.has(*spot)))
    }

    /// [`Self::spot_of_key`] for an end of one of `workspace`'s links.
    pub(super) fn find_end(&self, key: &str, workspace: &str) -> Result<Option<Found>, StoreError> {
        let found = |spot, note: Note<'_>, is_shared: bool| {
            let is_own = note.kind() == Kind::Row && note.workspace(key) == workspace;
            Found { spot, is_own_row: is_own && !is_shared, is_shared }
        };
        if let Some(position) = self.items.position(key) {
            let item = &self.items.list[position];
            return Ok(item.spot.map(|spot| found(spot, item.note, self.shared[position])));
        }
        let Some(node) = self.untouched(self.base.find_key(key)?) else { return Ok(None) };
        let keys = self.base.keys(node)?;
        let mut keys = keys.iter();
        let first = keys.next();
        Ok(first.map(|first| found(self.spots.of(node), Note(first.note), keys.next().is_some())))
    }

    /// A visited entry's keys are all among the items, or gone.
    fn untouched(&self, node: Option<Node>) -> Option<Node> {
        node.filter(|node| !self.survey.visited.contains(*node))
    }
}

/// The keys of one id.
#[derive(Clone, Copy)]
pub(super) struct Group<'g> {
    items: &'g [Item<'g>],
    members: &'g [(Spot, u32)],
}

impl<'g> Group<'g> {
    pub(super) fn spot(self) -> Spot {
        self.members[0].0
    }

    pub(super) fn first(self) -> &'g Item<'g> {
        &self.items[self.members[0].1 as usize]
    }

    pub(super) fn positions(self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|(_, position)| *position as usize)
    }

    pub(super) fn items(self) -> impl Iterator<Item = &'g Item<'g>> {
        self.positions().map(move |position| &self.items[position])
    }
}
