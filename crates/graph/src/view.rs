//! A graph as petgraph's algorithms want it.

use std::sync::OnceLock;

use frostline_store::{Direction, Generation, Link, LinkIter, Node, StoreError};

use crate::{NodeSet, RankedSet};

/// Runs `algorithm` on all of `generation`.
///
/// Links are read in place, as they are visited. petgraph's traits cannot fail, so if a read does,
/// the algorithm's result is discarded and the error returned.
pub fn visit<T>(
    generation: &Generation,
    algorithm: impl FnOnce(View<'_>) -> T,
) -> Result<T, StoreError> {
    let mut nodes = NodeSet::default();
    for chunk in generation.chunks() {
        nodes.extend(chunk.nodes()?);
    }
    visit_part(generation, &nodes.ranked(), generation.link_count() as usize, &|_| true, algorithm)
}

/// [`visit`] for `nodes`, and the `link_count` links among them that `has_link` accepts.
pub fn visit_part<T>(
    generation: &Generation,
    nodes: &RankedSet,
    link_count: usize,
    has_link: &(dyn Fn(Link) -> bool + Sync),
    algorithm: impl FnOnce(View<'_>) -> T,
) -> Result<T, StoreError> {
    let (failure, first_links) = (OnceLock::new(), OnceLock::new());
    let part = Part { generation, nodes, link_count, has_link, failure, first_links };
    let result = algorithm(View { part: &part, weigh: &|_| (), weights: &OnceLock::new() });
    part.failure.into_inner().map_or(Ok(result), Err)
}

pub(crate) struct Part<'a> {
    generation: &'a Generation,
    pub(crate) nodes: &'a RankedSet,
    pub(crate) link_count: usize,
    has_link: &'a (dyn Fn(Link) -> bool + Sync),
    failure: OnceLock<StoreError>,
    /// By rank, the number of links that leave earlier entries.
    first_links: OnceLock<Vec<usize>>,
}

/// A directed graph with petgraph's visit traits. Its node ids are [`Node`]s and its edge ids are
/// [`Link`]s. Each edge has a weight of type `W`.
pub struct View<'a, W = ()> {
    pub(crate) part: &'a Part<'a>,
    weigh: &'a (dyn Fn(Link) -> W + Sync),
    /// In link order. Only the flow algorithms, which borrow weights, have them listed.
    pub(crate) weights: &'a OnceLock<Vec<W>>,
}

impl<W> Clone for View<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for View<'_, W> {}

impl<'a, W> View<'a, W> {
    /// Runs `algorithm` on the same graph with `weigh`'s edge weights. Use it for algorithms that
    /// take no cost function.
    pub fn weighted<V, T>(
        self,
        weigh: impl Fn(Link) -> V + Sync,
        algorithm: impl FnOnce(View<'_, V>) -> T,
    ) -> T {
        algorithm(View { part: self.part, weigh: &weigh, weights: &OnceLock::new() })
    }

    pub(crate) fn links(self, node: Node, direction: Direction) -> Edges<'a, W> {
        let is_ours = self.part.nodes.set().contains(node);
        let links = is_ours.then(|| self.part.generation.links(node, direction));
        let links = links.and_then(|links| links.map_err(|why| self.part.failure.set(why)).ok());
        Edges { view: self, links: links.map(IntoIterator::into_iter) }
    }

    pub(crate) fn first_links(self) -> &'a [usize] {
        self.part.first_links.get_or_init(|| {
            let nodes = self.part.nodes.set().iter();
            let degrees = nodes.map(|node| self.links(node, Direction::Out).count());
            degrees.scan(0, |sum, degree| Some(std::mem::replace(sum, *sum + degree))).collect()
        })
    }
}

/// A link of a [`View`], with its weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge<W> {
    pub(crate) link: Link,
    pub(crate) weight: W,
}

/// The edges that leave or reach one entry, in link order.
pub struct Edges<'a, W> {
    view: View<'a, W>,
    links: Option<LinkIter<'a>>,
}

impl<W> Iterator for Edges<'_, W> {
    type Item = Edge<W>;

    fn next(&mut self) -> Option<Edge<W>> {
        let link = self.links.as_mut()?.find(|link| (self.view.part.has_link)(*link))?;
        Some(Edge { link, weight: (self.view.weigh)(link) })
    }
}
