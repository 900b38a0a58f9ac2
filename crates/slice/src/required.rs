//! What the active objects need.

use frostline_capsule::Reason;
use frostline_graph::{Budget, Follow, NodeSet, RankedSet, Traversal};
use frostline_store::ontology::{Require, Rules};
use frostline_store::{Direction, Generation, Link, Node, Prefetch, StoreError};

use crate::SliceError;
use crate::adjust::Adjustment;
use crate::objects::{Pick, Trail, find_pick};

/// An entry that is not active, and the link that ties it to the slice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tied {
    pub(crate) node: Node,
    pub(crate) reason: Reason,
    pub(crate) via: Link,
}

/// Both ends of each active link and, transitively, each requiring link with its target.
pub(crate) struct Required {
    pub(crate) entries: Vec<Tied>,
    pub(crate) links: Vec<Pick<Link>>,
    /// The active and the required entries.
    pub(crate) members: RankedSet,
}

impl Required {
    pub(crate) fn find(
        generation: &Generation,
        active_entries: &[Pick<Node>],
        active_links: &[Pick<Link>],
        adjustments: &[Adjustment],
        budget: &Budget,
    ) -> Result<Self, SliceError> {
        let mut members: NodeSet = active_entries.iter().map(|pick| pick.object).collect();
        let (mut entries, mut links) = (Vec::new(), Vec::new());
        for &Pick { object: via, .. } in active_links {
            let ends = [via.from, via.to].into_iter().filter(|end| members.insert(*end));
            entries.extend(ends.map(|node| Tied { node, reason: Reason::LinkEnd, via }));
        }

        if let Some(requiring) = Requiring::of(generation)? {
            let reason = Reason::Dependency;
            let closure = Traversal::run(members.iter(), u32::MAX, &requiring, budget)?;
            let targets = closure.iter().filter_map(|entry| Some((entry.node, entry.via?)));
            entries.extend(targets.map(|(node, via)| Tied { node, reason, via }));
            members = closure.nodes().set().clone();
            links =
                requiring.gather(&members.iter().collect::<Vec<_>>(), budget, |_, object, _| {
                    let is_active = find_pick(active_links, object).is_some();
                    (!is_active).then_some(Pick { object, reason, trail: Trail::None })
                })?;
        }
        budget.keep::<Tied>(entries.len())?;
        entries.sort_by_key(|entry| entry.node);

        for entry in &mut entries {
            if Adjustment::excluded(adjustments, |objects| objects.has_entry(entry.node)) {
                entry.reason = Reason::ExcludedButRequired;
            }
        }
        for link in &mut links {
            if Adjustment::excluded(adjustments, |objects| objects.has_link(link.object)) {
                link.reason = Reason::ExcludedButRequired;
            }
        }
        Ok(Self { entries, links, members: members.ranked() })
    }
}

/// Follows the links that require their targets.
struct Requiring<'g> {
    generation: &'g Generation,
    by_type: Vec<Require>,
}

impl<'g> Requiring<'g> {
    /// `None` if no link of the graph can require anything.
    fn of(generation: &'g Generation) -> Result<Option<Self>, SliceError> {
        let rules = Rules::of(generation)?;
        let by_type: Vec<_> =
            generation.link_types().iter().map(|name| rules.require(name)).collect();
        let any = by_type.iter().any(|require| *require != Require::Never);
        Ok(any.then_some(Self { generation, by_type }))
    }
}

impl Follow for Requiring<'_> {
    fn for_each(&self, node: Node, mut visit: impl FnMut(Link, Node)) -> Result<usize, StoreError> {
        let links = self.generation.links(node, Direction::Out)?;
        let (read, mut links, mut previous) = (links.len(), links.into_iter().peekable(), None);
        while let Some(link) = links.next() {
            let link_type = Some(link.link_type);
            let requires = match self.by_type[link.link_type.index()] {
                Require::Never => false,
                Require::Always => true,
                // Links of one type lie together.
                Require::WhenOnly => {
                    previous != link_type && links.peek().map(|next| next.link_type) != link_type
                }
            };
            if requires {
                visit(link, link.to);
            }
            previous = link_type;
        }
        Ok(read)
    }

    fn prefetch(&self, nodes: impl Iterator<Item = Node> + Clone) -> Result<(), StoreError> {
        self.generation.prefetch(nodes, Prefetch::Links(Direction::Out))
    }
}
