//! What lies just outside the members.

use frostline_graph::{Budget, Follow, NodeSet, Route, Way};
use frostline_store::{Generation, Link, Node};

use crate::SliceError;
use crate::objects::Pick;

/// An entry that is no member, with the least of its links to active entries, and their number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outsider {
    pub(crate) node: Node,
    pub(crate) via: Link,
    pub(crate) links: u32,
}

/// The links that touch an active entry and are not members.
pub(crate) struct Boundary {
    /// Their other ends, where those are not members.
    pub(crate) entries: Vec<Outsider>,
    /// The rest of them.
    pub(crate) links: Vec<Link>,
}

impl Boundary {
    pub(crate) fn find(
        generation: &Generation,
        active: &[Pick<Node>],
        members: &NodeSet,
        is_member: impl Fn(Link) -> bool + Sync,
        budget: &Budget,
    ) -> Result<Self, SliceError> {
        let active: Vec<_> = active.iter().map(|pick| pick.object).collect();
        let is_active: NodeSet = active.iter().copied().collect();
        let mut links =
            Route::new(generation, Way::Both).gather(&active, budget, |near, link, far| {
                // A link between active entries is met twice, and kept at its source.
                let is_repeat = near != link.from && is_active.contains(far);
                (!members.contains(far) || !is_repeat && !is_member(link)).then_some(link)
            })?;

        let outside_end =
            |link: &Link| [link.from, link.to].into_iter().find(|end| !members.contains(*end));
        let outside = links.iter().filter_map(outside_end).collect::<NodeSet>().ranked();
        budget.keep::<Outsider>(outside.len())?;
        // By rank, the place of the least link and the number of links. Small, since access is random.
        let mut tallies = vec![(0_u32, 0_u32); outside.len()];
        for (link, at) in links.iter().zip(0..) {
            let Some(rank) = outside_end(link).and_then(|node| outside.rank(node)) else {
                continue;
            };
            let (least, count) = &mut tallies[rank];
            if *count == 0 || *link < links[*least as usize] {
                *least = at;
            }
            *count += 1;
        }
        let outsider = |(node, (least, count)): (Node, (u32, u32))| Outsider {
            node,
            via: links[least as usize],
            links: count,
        };
        let entries = outside.set().iter().zip(tallies).map(outsider).collect();
        links.retain(|link| outside_end(link).is_none());
        links.sort();
        links.shrink_to_fit();
        Ok(Self { entries, links })
    }
}
