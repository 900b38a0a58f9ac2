//! Keys that share an id can each have the same link. It is stored once, under the first workspace
//! that gives it, and stays for as long as any of them does.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::keyed::KeyedLink;
use crate::error::CollectError;
use crate::plan::id_table::IdHandle;
use crate::state::Attachment;

/// The attachment that is present while a workspace gives a link that is stored under another.
pub(super) const REPEATING: &str = "collect/repeating";

/// What makes two links one: the ids of their ends, their type and their discriminator.
type Identity = ([IdHandle; 2], Box<str>, Box<str>);

/// The links with a shared end that have been placed so far.
#[derive(Default)]
pub(super) struct Repeats<'a> {
    /// Each link's workspace, and a copy of the [`KeyedLink`], encoded, which outlives its batch.
    first: HashMap<Identity, (&'a str, Vec<u8>)>,
    is_any_across_workspaces: bool,
}

impl<'a> Repeats<'a> {
    /// Whether `link`, whose keys have the ids `ends`, is yet to be placed.
    pub(super) fn is_first(
        &mut self,
        link: KeyedLink<'_>,
        ends: [IdHandle; 2],
        workspace: &'a str,
    ) -> Result<bool, CollectError> {
        let identity = (ends, link.link_type.into(), link.discriminator.into());
        let (owner, first) = match self.first.entry(identity) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert((workspace, postcard::to_extend(&link, Vec::new())?));
                return Ok(true);
            }
        };
        let first: KeyedLink<'_> = postcard::from_bytes(first)?;
        if first.properties != link.properties {
            return Err(CollectError::ConflictingLinks {
                link_type: link.link_type.into(),
                ends: [first, link].map(|it| it.ends.map(Into::into)).into(),
            });
        }
        self.is_any_across_workspaces |= *owner != workspace;
        Ok(false)
    }

    /// The content of [`REPEATING`], if it is to be present.
    pub(super) fn attachment(&self) -> Result<Option<Vec<u8>>, CollectError> {
        self.is_any_across_workspaces.then(|| Attachment::encode(&())).transpose()
    }
}
