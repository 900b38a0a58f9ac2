//! Following one link from each row, or counting the links that could be followed.

use std::hint::black_box;

use frostline_store::{Direction, Link, LinkIter, Node};

use super::{Batch, Column, Context, Quota, Stream, Values, pull};
use crate::bind::{Slot, Slots};
use crate::datum::{Datum, View};
use crate::error::Result;
use crate::functions::graph::far_end;
use crate::plan::Hop;
use crate::syntax::Heading;
use crate::types::Kinds;

const WARM_ROWS: usize = 64;

/// A hop, and the rows that take it.
pub(super) struct Follower<'a> {
    pub(super) context: Context<'a>,
    pub(super) hop: &'a Hop,
    pub(super) batch: Batch,
    near: Column,
    far: Column,
    avoid: Vec<Column>,
}

/// The links of one entry. A loop comes once, even when both directions are followed.
pub(super) struct Neighbours<'a> {
    first: LinkIter<'a>,
    second: Option<LinkIter<'a>>,
}

impl Iterator for Neighbours<'_> {
    type Item = Link;

    #[inline]
    fn next(&mut self) -> Option<Link> {
        self.first.next().or_else(|| self.second.as_mut()?.find(|link| link.from != link.to))
    }
}

fn entry(value: View) -> Result<Option<Node>> {
    match value {
        View::Node(node) => Ok(Some(node)),
        View::Null => Ok(None),
        other => Err(Kinds::NODE.wanted_by("a pattern", other.kind())),
    }
}

impl<'a> Follower<'a> {
    pub(super) fn new(context: Context<'a>, hop: &'a Hop, batch: Batch) -> Self {
        let (near, far) = (batch.column(hop.near), batch.column(hop.far));
        let avoid = batch.columns(hop.avoid.iter().copied());
        Self { context, hop, batch, near, far, avoid }
    }

    /// Where the row starts and, if that is known, where it must end. `None` if either is null.
    #[inline]
    pub(super) fn ends(&self, row: usize) -> Result<Option<(Node, Option<Node>)>> {
        let near = entry(self.near.view(row))?;
        if !self.hop.into {
            return Ok(near.map(|near| (near, None)));
        }
        Ok(near.zip(entry(self.far.view(row))?).map(|(near, far)| (near, Some(far))))
    }

    #[inline]
    fn links(&self, node: Node, heading: Heading) -> Result<Neighbours<'a>> {
        let links = |direction: &Direction| self.context.env.graph.links(node, *direction);
        let directions = heading.directions();
        let second = directions.get(1).map(links).transpose()?.map(IntoIterator::into_iter);
        Ok(Neighbours { first: links(&directions[0])?.into_iter(), second })
    }

    /// Touches the links of the next rows in short loops, so that their cache misses overlap.
    fn warm(&self, row: usize) -> Result<()> {
        let (Values::Nodes(nodes), false) = (self.near.values(), self.hop.into) else {
            return Ok(());
        };
        let (nodes, graph) =
            (&nodes[row..nodes.len().min(row + WARM_ROWS)], &self.context.env.graph);
        // Entries that follow one another, as from a scan, have their links side by side anyway.
        if nodes.last().is_some_and(|last| last.index().abs_diff(nodes[0].index()) < 4 * WARM_ROWS)
        {
            return Ok(());
        }
        for direction in self.hop.heading.directions() {
            for node in nodes {
                black_box(graph.degree(*node, *direction)?);
            }
            let lists = nodes.iter().map(|node| graph.links(*node, *direction));
            for links in lists.collect::<Result<Vec<_>, _>>()? {
                black_box(links.neighbours().next());
            }
        }
        Ok(())
    }

    fn degree(&self, node: Node, heading: Heading) -> Result<usize> {
        let degree = |direction: &Direction| Ok(self.context.env.graph.degree(node, *direction)?);
        heading.directions().iter().map(degree).sum()
    }

    /// Links among which are all those from `near` to `far`: those of whichever has fewer.
    #[inline]
    fn candidates(&self, near: Node, far: Option<Node>) -> Result<Neighbours<'a>> {
        let heading = self.hop.heading;
        match far {
            Some(far) if self.degree(far, heading.reversed())? < self.degree(near, heading)? => {
                self.links(far, heading.reversed())
            }
            _ => self.links(near, heading),
        }
    }

    fn avoided(&self, row: usize) -> impl Iterator<Item = Link> {
        let values = self.avoid.iter().map(move |column| column.view(row));
        let each = values.flat_map(|value| value.items().iter().map(Datum::view).chain([value]));
        each.filter_map(|value| if let View::Link(link) = value { Some(link) } else { None })
    }

    #[inline]
    fn has_type(&self, link: Link) -> bool {
        self.hop.types.as_ref().is_none_or(|(_, allowed)| allowed[link.link_type.index()])
    }

    #[inline]
    fn allows(&self, row: usize, link: Link) -> bool {
        let is_used = |column: &Column| match column.view(row) {
            View::Link(used) => used == link,
            list => {
                list.items().iter().any(|used| matches!(used, Datum::Link(used) if *used == link))
            }
        };
        self.has_type(link) && !self.avoid.iter().any(is_used)
    }

    #[inline]
    pub(super) fn may_end_at(&self, node: Node, goal: Option<Node>) -> Result<bool> {
        match &self.hop.far_labels {
            _ if goal.is_some_and(|goal| goal != node) => Ok(false),
            Some(only) => only.accepts(node, &self.context.env.graph),
            None => Ok(true),
        }
    }

    /// Whether one of [`Self::candidates`] is a match for the row.
    #[inline]
    fn matches(&self, row: usize, (near, goal): (Node, Option<Node>), link: Link) -> Result<bool> {
        let touches = link.from == near || link.to == near;
        let leaves = goal.is_none() || (touches && self.leaves(link, near));
        Ok(leaves && self.allows(row, link) && self.may_end_at(far_end(link, near), goal)?)
    }

    fn leaves(&self, link: Link, node: Node) -> bool {
        let starts = |direction: &Direction| far_end(link, link.end(*direction)) == node;
        self.hop.heading.directions().iter().any(starts)
    }

    /// Appends the links that a longer path of the row may take from `node`.
    pub(super) fn steps(&self, row: usize, node: Node, out: &mut Vec<Link>) -> Result<()> {
        let start = out.len();
        out.extend(self.links(node, self.hop.heading)?.filter(|link| self.allows(row, *link)));
        if !self.hop.each.is_empty() && out.len() > start {
            let (links, pool) = (out.split_off(start), self.context.pool());
            let column = Column::new(Values::Links(links.clone()), pool)?;
            let each =
                self.batch.take(&vec![row as u32; links.len()], pool)?.with(self.hop.link, column);
            let kept = self.context.rows_where(&self.hop.each, &each)?;
            out.extend(kept.into_iter().map(|at| links[at as usize]));
        }
        Ok(())
    }

    /// The rows with their far ends and links, as far as those are `live`.
    pub(super) fn output(
        &self,
        rows: &[u32],
        ends: Vec<Node>,
        links: Values,
        live: &Slots,
    ) -> Result<Batch> {
        let pool = self.context.pool();
        let mut batch = self.batch.only(live).take(rows, pool)?;
        if live.contains(&self.hop.far) {
            batch.set(self.hop.far, Column::new(Values::Nodes(ends), pool)?);
        }
        if live.contains(&self.hop.link) {
            batch.set(self.hop.link, Column::new(links, pool)?);
        }
        Ok(batch)
    }

    /// A path's links as a list, in the order that the pattern was written in.
    pub(super) fn list(&self, links: impl Iterator<Item = Link>, backwards: bool) -> Result<Datum> {
        let mut links: Vec<_> = links.map(Datum::Link).collect();
        if backwards != self.hop.reversed {
            links.reverse();
        }
        Datum::list(links, self.context.pool())
    }

    fn count(&self, row: usize, by_length: &mut Option<(usize, bool)>) -> Result<usize> {
        let Some(ends @ (near, _)) = self.ends(row)? else { return Ok(0) };
        let (_, every_link) = match *by_length {
            Some(known @ (chunk, _)) if chunk == near.chunk() => known,
            _ => *by_length.insert((near.chunk(), self.takes_every_link(near))),
        };
        if every_link {
            let used = self.avoided(row).filter(|link| self.leaves(*link, near)).count();
            return Ok(self.degree(near, self.hop.heading)?.saturating_sub(used));
        }
        let mut count = 0;
        for link in self.candidates(near, ends.1)? {
            count += usize::from(self.matches(row, ends, link)?);
        }
        Ok(count)
    }

    /// Whether, for the entries of `node`'s chunk, only having been used can rule a link out.
    fn takes_every_link(&self, node: Node) -> bool {
        let ([direction], false, None) =
            (self.hop.heading.directions(), self.hop.into, &self.hop.far_labels)
        else {
            return false;
        };
        let present = self.context.env.graph.chunk(node.chunk()).link_types(*direction);
        self.hop
            .types
            .as_ref()
            .is_none_or(|(test, _)| present.iter().all(|name| test.accept(&[name])))
    }
}

impl<'a> Context<'a> {
    pub(super) fn expand(self, hop: &'a Hop, batch: Batch, live: &'a Slots) -> Stream<'a> {
        let follower = Follower::new(self, hop, batch);
        let keep_links = live.contains(&hop.link);
        let (mut next_row, mut current, mut quota) = (0, None, Quota::new());
        pull(move || {
            if current.is_none() && next_row == follower.batch.len {
                return Ok(None);
            }
            let (mut rows, mut ends, mut links) = (Vec::new(), Vec::new(), Vec::new());
            let mut budget = quota.next();
            while budget > 0 {
                let Some((own_ends, candidates)): &mut Option<(_, Neighbours)> = &mut current
                else {
                    if next_row == follower.batch.len {
                        break;
                    }
                    if next_row % WARM_ROWS == 0 {
                        follower.warm(next_row)?;
                    }
                    if let Some((near, far)) = follower.ends(next_row)? {
                        current = Some(((near, far), follower.candidates(near, far)?));
                    }
                    next_row += 1;
                    continue;
                };
                for link in candidates.take(budget) {
                    budget -= 1;
                    if follower.matches(next_row - 1, *own_ends, link)? {
                        rows.push(next_row as u32 - 1);
                        ends.push(far_end(link, own_ends.0));
                        links.extend(keep_links.then_some(link));
                    }
                }
                if budget > 0 {
                    current = None;
                }
            }
            follower.output(&rows, ends, Values::Links(links), live).map(Some)
        })
    }

    pub(super) fn degree(
        self,
        hop: &Hop,
        count: Slot,
        batch: &Batch,
        live: &Slots,
    ) -> Result<Batch> {
        let follower = Follower::new(self, hop, batch.clone());
        let (mut rows, mut counts, mut by_length) = (Vec::new(), Vec::new(), None);
        for row in 0..batch.len {
            self.pool().check_cancelled()?;
            if let found @ 1.. = follower.count(row, &mut by_length)? {
                rows.push(row as u32);
                counts.push(found as i64);
            }
        }
        let counts = Column::new(Values::Int(counts.into()), self.pool())?;
        Ok(batch.only(live).take(&rows, self.pool())?.with(count, counts))
    }
}
