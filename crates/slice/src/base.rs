//! The active objects, before include and exclude.

use frostline_capsule::{Kind, RUN_ROWS, Reason, Run};
use frostline_graph::{Budget, Follow, Reached, Route, Traversal, Way};
use frostline_store::{Generation, Link, Node};

use crate::carried::Carried;
use crate::objects::{Pick, Trail, settle};
use crate::start::Start;
use crate::{Request, SliceError};

/// The active objects of a selector, or those of an earlier capsule.
pub(crate) enum Base {
    Selected(Selected),
    Carried(Carried),
}

impl Base {
    /// The entries, in id order.
    pub(crate) fn entries(&self) -> Vec<Pick<Node>> {
        match self {
            Self::Selected(selected) => selected.entries(),
            Self::Carried(carried) => carried.entries.picks.clone(),
        }
    }

    /// The links, in link order.
    pub(crate) fn links(&self, budget: &Budget) -> Result<Vec<Pick<Link>>, SliceError> {
        match self {
            Self::Selected(selected) => selected.links(budget),
            Self::Carried(carried) => Ok(carried.links.picks.clone()),
        }
    }

    /// How the traversal reached `node`.
    pub(crate) fn reached(&self, node: Node) -> Option<&Reached> {
        let Self::Selected(selected) = self else { return None };
        selected.traversal.get(node)
    }

    /// The run and the place in it of row `at` of the earlier capsule's active `kind`.
    pub(crate) fn carried(&self, kind: Kind, at: u32) -> Option<(&Run, usize)> {
        let Self::Carried(carried) = self else { return None };
        let runs = if kind == Kind::Link { &carried.links.runs } else { &carried.entries.runs };
        let (at, run_rows) = (at as usize, RUN_ROWS as usize);
        Some((&runs[at / run_rows], at % run_rows))
    }
}

/// A start, and the traversal from it.
pub(crate) struct Selected {
    pub(crate) start: Start,
    route: Route,
    depth: u32,
    /// The route to take inner links by, if they are wanted.
    inner: Option<Route>,
    traversal: Traversal,
}

impl Selected {
    pub(crate) fn new(
        generation: &Generation,
        request: &Request,
        mut start: Start,
        budget: &Budget,
    ) -> Result<Self, SliceError> {
        budget.decode(start.entries.len() + start.links.len())?;
        budget.keep::<Pick<Node>>(start.entries.len())?;
        budget.keep::<Pick<Link>>(start.links.len())?;
        settle(&mut start.entries);
        settle(&mut start.links);

        let types = &request.link_types;
        let route = Route::new(generation, request.direction.unwrap_or_default())
            .types(|name| types.is_empty() || types.contains(name));
        let (roots, depth) =
            (start.entries.iter().map(|pick| pick.object), request.depth.unwrap_or(0));
        let traversal = Traversal::run(roots, depth, &route, budget)?;
        let inner = request.inner_links.then(|| Route::new(generation, Way::Out));
        Ok(Self { start, route, depth, inner, traversal })
    }

    fn entries(&self) -> Vec<Pick<Node>> {
        let mut roots = self.start.entries.iter().peekable();
        let mut picks = Vec::with_capacity(self.traversal.nodes().len());
        self.traversal.nodes().set().iter().for_each(|object| {
            let root = roots.next_if(|root| root.object == object);
            let reason = root.map_or(Reason::Traversal, |root| root.reason);
            picks.push(Pick { object, reason, trail: Trail::Traversal(object) });
        });
        picks
    }

    fn links(&self, budget: &Budget) -> Result<Vec<Pick<Link>>, SliceError> {
        let is_expanded = |entry: &&Reached| entry.depth < self.depth;
        let expanded = self.traversal.iter().filter(is_expanded).map(|entry| entry.node);
        let turn = |node| self.traversal.get(node).map(|entry| (entry.depth, node));
        let mut links =
            self.route.gather(&expanded.collect::<Vec<_>>(), budget, |near, object, far| {
                // A link that both its ends take belongs to the end whose turn came first.
                let is_first = self.route.way() != Way::Both || turn(near) <= turn(far);
                is_first.then_some(Pick {
                    object,
                    reason: Reason::Traversal,
                    trail: Trail::Traversal(near),
                })
            })?;
        if let Some(route) = &self.inner {
            let nodes = self.traversal.nodes().set();
            links.extend(route.gather(
                &nodes.iter().collect::<Vec<_>>(),
                budget,
                |_, object, far| {
                    let pick = Pick { object, reason: Reason::InnerLink, trail: Trail::None };
                    nodes.contains(far).then_some(pick)
                },
            )?);
        }
        links.extend(&self.start.links);
        settle(&mut links);
        Ok(links)
    }
}
