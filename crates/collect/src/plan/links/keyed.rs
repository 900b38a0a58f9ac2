//! The links of a manifest that must be remembered by their ends' keys.
//!
//! A link between two of the manifest's own rows, each with an id to itself, is *direct*: the
//! stored link says all there is to say. Any other is *keyed*: an end may be missing for now, or
//! may part from the keys that it shares an id with, and the link must then follow its own key.

use std::collections::{BTreeMap, BTreeSet};

use frostline_graph::NodeSet;
use frostline_store::{Direction, Link, LinkBatch, Properties, PropertyWriter};
use serde::{Deserialize, Serialize};

use super::repeats::Repeats;
use crate::error::CollectError;
use crate::note::{Kind, first_part};
use crate::plan::id_table::IdHandle;
use crate::plan::placement::Placement;
use crate::plan::scope::Scope;
use crate::state::{Attachment, Workspace};

/// The source name of a workspace's direct links.
pub(super) fn direct_source(workspace: &str) -> String {
    format!("rows:{workspace}")
}

/// The source name of a workspace's keyed links, and of the attachment that lists them.
pub(super) fn keyed_source(workspace: &str) -> String {
    format!("collect/links:{workspace}")
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct KeyedLink<'a> {
    #[serde(borrow)]
    pub(super) ends: [&'a str; 2],
    pub(super) link_type: &'a str,
    pub(super) discriminator: &'a str,
    pub(super) properties: &'a [u8],
}

/// Links with the ids of their ends.
#[derive(Default)]
pub(super) struct PlacedLinks {
    pub(super) links: LinkBatch,
    pub(super) ends: Vec<[IdHandle; 2]>,
}

/// One workspace's keyed links, looked up anew.
pub(super) struct ResolvedLinks {
    /// Those that turned out to be direct.
    pub(super) direct: PlacedLinks,
    pub(super) keyed: PlacedLinks,
    pub(super) attachment: Option<Vec<u8>>,
}

pub(super) fn resolve<'n>(
    mut links: Vec<KeyedLink<'_>>,
    name: &'n str,
    workspace: &mut Workspace,
    placement: &Placement<'_>,
    repeats: &mut Repeats<'n>,
) -> Result<ResolvedLinks, CollectError> {
    links.sort_unstable();
    let (mut direct, mut keyed, mut kept) =
        (PlacedLinks::default(), PlacedLinks::default(), Vec::new());
    workspace.pending_links = 0;
    for link in links {
        let KeyedLink { ends: [from, to], link_type, discriminator, properties } = link;
        let ends = placement.find_end(from, name)?.zip(placement.find_end(to, name)?);
        let Some((from, to)) = ends else {
            workspace.pending_links += 1;
            kept.push(link);
            continue;
        };
        let is_direct = from.is_own_row && to.is_own_row;
        if !is_direct {
            kept.push(link);
        }
        let ends = [from.id, to.id];
        if !(from.is_shared || to.is_shared) || repeats.is_first(link, ends, name)? {
            let placed = if is_direct { &mut direct } else { &mut keyed };
            placed.links.push(link_type, discriminator, Properties::from_bytes(properties));
            placed.ends.push(ends);
        }
    }
    let into: BTreeSet<_> = kept.iter().flat_map(|link| link.ends.map(first_part)).collect();
    workspace.links_into = into.into_iter().map(Into::into).collect();
    Ok(ResolvedLinks { direct, keyed, attachment: Attachment::encode_list(&kept)? })
}

/// The direct links of stored rows that change id or key, or come to share an id, while their manifest is
/// not at hand. They become keyed links.
#[derive(Default)]
pub(super) struct DetachedLinks {
    pub(super) removed: Vec<Link>,
    /// By workspace, encoded [`KeyedLink`]s one after another.
    encoded: BTreeMap<String, Vec<u8>>,
}

impl DetachedLinks {
    pub(super) fn find(placement: &Placement<'_>, scope: &Scope<'_>) -> Result<Self, CollectError> {
        let base = placement.base;
        let rows = placement
            .kept_keys()
            .filter(|it| it.note.kind() == Kind::Row && (it.is_shared || it.is_placed_anew()))
            .filter_map(|it| Some((it.stored?.node, it.note.workspace(it.key))));
        let renamed = placement
            .affected
            .gone()
            .filter(|it| it.note.kind() == Kind::Row && it.renamed_to.is_some());
        let renamed = renamed.map(|it| (it.node, it.note.workspace(it.key)));
        let rows =
            rows.chain(renamed.filter(|(_, workspace)| !scope.replaced.contains_key(*workspace)));
        let mut nodes = NodeSet::default();
        let rows: Vec<_> = rows.filter(|(node, _)| nodes.insert(*node)).collect();

        let (mut detached, mut scratch) = (Self::default(), PropertyWriter::new());
        for (node, workspace) in rows {
            let source = direct_source(workspace);
            let encoded = detached.encoded.entry(workspace.into()).or_default();
            let incoming = base.links(node, Direction::In)?.iter();
            let incoming = incoming.filter(|link| !nodes.contains(link.from));
            for link in base.links(node, Direction::Out)?.iter().chain(incoming) {
                if base.link_source(link)? != source {
                    continue;
                }
                let keys = [base.first_keys(link.from, 1)?, base.first_keys(link.to, 1)?];
                let keyed = KeyedLink {
                    ends: keys.each_ref().map(|keys| keys.iter().next().unwrap_or_default().key),
                    link_type: base.link_type_name(link.link_type),
                    discriminator: &base.link_discriminator(link)?,
                    properties: base.read_link_properties(link, &mut scratch)?.as_bytes(),
                };
                *encoded = postcard::to_extend(&keyed, std::mem::take(encoded))?;
                detached.removed.push(link);
            }
        }
        Ok(detached)
    }

    pub(super) fn has_any_of(&self, workspace: &str) -> bool {
        self.encoded.get(workspace).is_some_and(|links| !links.is_empty())
    }

    pub(super) fn of(&self, workspace: &str) -> Result<Vec<KeyedLink<'_>>, CollectError> {
        let mut rest = self.encoded.get(workspace).map_or(&[][..], Vec::as_slice);
        let mut links = Vec::new();
        while !rest.is_empty() {
            let (link, later) = postcard::take_from_bytes(rest)?;
            links.push(link);
            rest = later;
        }
        Ok(links)
    }
}
