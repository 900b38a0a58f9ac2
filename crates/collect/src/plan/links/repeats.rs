//! Keys that share an id can each have the same link. It is stored once, under the first workspace
//! that gives it, and stays for as long as any of them does.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::keyed::KeyedLink;
use crate::error::CollectError;
use crate::plan::id_table::IdHandle;

/// The attachment that lists the workspaces which give a link that is stored under another.
pub(super) const REPEATING_WORKSPACES: &str = "collect/repeating";

/// The links with a shared end that have been placed so far.
#[derive(Default)]
pub(super) struct Repeats<'a> {
    /// By the ids of its ends, its type and its discriminator, a link and its workspace.
    first: HashMap<([IdHandle; 2], &'a str, &'a str), (KeyedLink<'a>, &'a str)>,
    pub(super) workspaces: Vec<&'a str>,
}

impl<'a> Repeats<'a> {
    /// Whether `link`, whose keys have the ids `ends`, is yet to be placed.
    pub(super) fn is_first(
        &mut self,
        link: KeyedLink<'a>,
        ends: [IdHandle; 2],
        workspace: &'a str,
    ) -> Result<bool, CollectError> {
        let (first, owner) = match self.first.entry((ends, link.link_type, link.discriminator)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                place.insert((link, workspace));
                return Ok(true);
            }
        };
        if first.properties != link.properties {
            return Err(CollectError::ConflictingLinks {
                link_type: link.link_type.into(),
                ends: [first, link].map(|it| it.ends.map(Into::into)).into(),
            });
        }
        if owner != workspace && self.workspaces.last() != Some(&workspace) {
            self.workspaces.push(workspace);
        }
        Ok(false)
    }
}
