//! Which outputs have each of the workflow engine's content ids.

use std::sync::OnceLock;

use frostline_key::compare_ids;
use frostline_store::{Node, StoreError};

use super::placement::Placement;
use super::spot::Spot;
use crate::error::CollectError;
use crate::note::ContentId;
use crate::state::Attachment;

pub(super) const CONTENT_IDS: &str = "collect/content-ids";

pub(super) struct ContentIds<'a> {
    /// Sorted.
    pub(super) keys: Vec<(ContentId, &'a str)>,
    /// At the first position of each content id, the least id among its outputs.
    least: Vec<OnceLock<Option<Spot>>>,
    /// The stored entries with a content id that another output now has too, or no longer has.
    pub(super) contested: Vec<Node>,
    pub(super) is_changed: bool,
}

impl<'a> ContentIds<'a> {
    pub(super) fn update(
        stored: &'a Attachment,
        placement: &Placement<'a>,
    ) -> Result<Self, CollectError> {
        let mut keys: Vec<(ContentId, &str)> = stored.decode()?;
        let items = placement.items;
        let changed = items.list.iter().filter(|item| {
            item.is_placed_anew() || item.stored.is_some_and(|stored| !stored.same_note)
        });
        let mut added: Vec<_> =
            changed.filter_map(|item| Some((item.note.content_id()?, item.key))).collect();
        added.sort_unstable();

        let mut contested = Vec::new();
        for (content_id, key) in &keys {
            if added.binary_search_by_key(&content_id, |(added, _)| added).is_ok() {
                contested.extend(placement.base.find_key(key)?);
            }
        }
        let gone: foldhash::HashSet<_> = placement.survey.gone().map(|gone| gone.key).collect();
        let before = keys.len();
        keys.retain(|(content_id, key)| match items.position(key) {
            Some(position) => items.list[position].note.content_id() == Some(*content_id),
            None => !gone.contains(key),
        });
        let is_changed = keys.len() < before || !added.is_empty();
        keys.append(&mut added);
        keys.sort();
        keys.dedup();
        Ok(Self { least: vec![OnceLock::new(); keys.len()], keys, contested, is_changed })
    }

    pub(super) fn find(
        &self,
        content_id: &ContentId,
        placement: &Placement<'_>,
    ) -> Result<Option<Spot>, StoreError> {
        let first = self.keys.partition_point(|(other, _)| other < content_id);
        let outputs = self.keys[first..].iter().take_while(|(other, _)| other == content_id);
        if outputs.clone().next().is_none() {
            return Ok(None);
        }
        if let Some(least) = self.least[first].get() {
            return Ok(*least);
        }
        let mut ids = Vec::new();
        for (_, key) in outputs {
            if let Some(spot) = placement.spot_of_key(key)? {
                ids.push((placement.spots.id(spot)?, spot));
            }
        }
        let least = ids.into_iter().min_by(|a, b| compare_ids(&a.0, &b.0));
        Ok(*self.least[first].get_or_init(|| least.map(|(_, spot)| spot)))
    }
}
