//! Breadth-first search, for shortest paths and for what is within reach.

use std::collections::hash_map::Entry;

use frostline_store::{Link, Node};

use super::expand::Follower;
use super::{Batch, Context, Quota, Stream, Values, pull};
use crate::bind::{Expr, Slots};
use crate::error::Result;
use crate::functions::graph::far_end;
use crate::plan::{Goal, Hop};
use crate::pool::Reservation;
use crate::syntax::{Heading, Length};

/// An entry that has been reached. Visits are numbered in that order; the start is 0.
struct Visit {
    node: Node,
    depth: u32,
    /// The latest of its arrivals.
    arrival: Option<u32>,
    /// The visit at depth 1 that it was first reached through.
    branch: u32,
}

/// The last link of a shortest path to a visit.
#[derive(Clone, Copy)]
struct Arrival {
    link: Link,
    from: u32,
    /// An earlier arrival at the same visit.
    other: Option<u32>,
}

/// A search from one entry, which goes only as far as it has been asked to.
struct Search {
    length: Length,
    goal: Goal,
    visits: Vec<Visit>,
    numbers: foldhash::HashMap<Node, u32>,
    arrivals: Vec<Arrival>,
    /// How many visits have had their links followed.
    expanded: usize,
    /// Whether some path that is short enough leads back to the start.
    returns: bool,
    links: Vec<Link>,
    held: Reservation,
}

impl Search {
    fn restart(&mut self, start: Node) {
        self.visits.clear();
        // Clearing a table takes time in its capacity, which one large search would set for all.
        self.numbers = Default::default();
        self.arrivals.clear();
        self.visits.push(Visit { node: start, depth: 0, arrival: None, branch: 0 });
        self.numbers.insert(start, 0);
        (self.expanded, self.returns) = (0, false);
    }

    /// The depth of the visit that is expanded next, if any is.
    fn frontier(&self) -> Option<u32> {
        let next = self.visits.get(self.expanded).map(|visit| visit.depth);
        next.filter(|depth| (*depth as usize) < self.length.max)
    }

    /// Whether all the paths that are wanted to this visit are known.
    fn is_settled(&self, visit: usize) -> bool {
        self.visits.get(visit).is_some_and(|visit| {
            self.goal != Goal::AllShortest
                || self.frontier().is_none_or(|depth| depth >= visit.depth)
        })
    }

    fn expand(&mut self, follower: &Follower, row: usize) -> Result<()> {
        let from = self.expanded as u32;
        let Visit { node, depth, arrival, branch } = self.visits[self.expanded];
        let came_by = arrival.map(|arrival| self.arrivals[arrival as usize].link);
        self.expanded += 1;
        self.links.clear();
        follower.steps(row, node, &mut self.links)?;
        for &link in &self.links {
            let (next, arrival) = (self.visits.len() as u32, Some(self.arrivals.len() as u32));
            match self.numbers.entry(far_end(link, node)) {
                Entry::Vacant(place) => {
                    let branch = if depth == 0 { next } else { branch };
                    self.visits.push(Visit {
                        node: *place.key(),
                        depth: depth + 1,
                        arrival,
                        branch,
                    });
                    self.arrivals.push(Arrival { link, from, other: None });
                    place.insert(next);
                }
                Entry::Occupied(known) => {
                    let visit = &mut self.visits[*known.get() as usize];
                    // Without directions, a link between two branches closes a ring through the start.
                    let closes = visit.depth == 0
                        || (follower.hop.heading == Heading::Either && visit.branch != branch);
                    let ring = (depth + visit.depth + 1) as usize;
                    self.returns |= closes && came_by != Some(link) && ring <= self.length.max;
                    if self.goal == Goal::AllShortest && visit.depth == depth + 1 {
                        self.arrivals.push(Arrival { link, from, other: visit.arrival });
                        visit.arrival = arrival;
                    }
                }
            }
        }
        let arrivals = self.arrivals.capacity() * size_of::<Arrival>();
        self.held.cover(arrivals + self.visits.capacity() * 2 * size_of::<Visit>())
    }

    /// Completes `path`, which runs back from a visit, with the latest arrivals from `visit` on.
    fn complete(&self, path: &mut Vec<Arrival>, mut visit: u32) {
        while let Some(arrival) = self.visits[visit as usize].arrival {
            path.push(self.arrivals[arrival as usize]);
            visit = self.arrivals[arrival as usize].from;
        }
    }

    /// Turns `path` into the next shortest path to the same visit, if there is one.
    fn next_path(&self, path: &mut Vec<Arrival>) -> bool {
        while let Some(last) = path.pop() {
            if let Some(other) = last.other.map(|other| self.arrivals[other as usize]) {
                path.push(other);
                self.complete(path, other.from);
                return true;
            }
        }
        false
    }
}

/// What a row does next.
enum Turn {
    /// Gives the paths to this visit.
    Give(usize),
    /// Gives the start, as the end of a ring, and is done.
    Return,
    Expand,
    Done,
}

/// Where one row has got to.
struct Cursor {
    row: usize,
    target: Option<Node>,
    /// With a target, whether it has been given. Otherwise the next visit to give.
    given: usize,
}

impl Cursor {
    fn turn(&mut self, search: &Search) -> Turn {
        let start = search.visits[0].node;
        let (least, more) = (search.length.min, search.frontier().is_some());
        let wants_ring = search.goal == Goal::Reach && least > 0 && search.returns;
        let visit = match self.target {
            Some(_) if self.given > 0 => return Turn::Done,
            Some(target) if target == start && wants_ring => return Turn::Return,
            Some(target) if target == start && least > 0 => None,
            Some(target) => search.numbers.get(&target).map(|visit| *visit as usize),
            None => Some(self.given + least),
        };
        match visit.filter(|visit| search.is_settled(*visit)) {
            Some(visit) => {
                self.given += 1;
                Turn::Give(visit)
            }
            None if more => Turn::Expand,
            None if wants_ring => Turn::Return,
            None => Turn::Done,
        }
    }
}

impl<'a> Context<'a> {
    pub(super) fn search(
        self,
        hop: &'a Hop,
        length: Length,
        goal: Goal,
        batch: Batch,
        live: &'a Slots,
    ) -> Stream<'a> {
        let follower = Follower::new(self, hop, batch);
        let mut search = Search {
            length,
            goal,
            visits: Vec::new(),
            numbers: Default::default(),
            arrivals: Vec::new(),
            expanded: 0,
            returns: false,
            links: Vec::new(),
            held: self.pool().reservation(),
        };
        // Rows with one start can share a search, unless they differ in the links they may take.
        let shared = hop.avoid.is_empty()
            && hop.each.iter().flat_map(Expr::reads).all(|slot| slot == hop.link);
        let keep_links = live.contains(&hop.link);
        let (mut next_row, mut quota) = (0, Quota::new());
        let (mut cursor, mut path, mut end): (Option<Cursor>, Vec<Arrival>, _) =
            (None, Vec::new(), None);
        pull(move || {
            if cursor.is_none() && next_row == follower.batch.len {
                return Ok(None);
            }
            let (mut rows, mut ends, mut lists) = (Vec::new(), Vec::new(), Vec::new());
            let mut budget = quota.next();
            while budget > 0 && (cursor.is_some() || next_row < follower.batch.len) {
                budget -= 1;
                let Some(at) = &mut cursor else {
                    if let Some((start, target)) = follower.ends(next_row)? {
                        if !shared || search.visits.first().is_none_or(|first| first.node != start)
                        {
                            search.restart(start);
                        }
                        cursor = Some(Cursor { row: next_row, target, given: 0 });
                    }
                    next_row += 1;
                    continue;
                };
                let (row, target) = (at.row, at.target);
                if !search.next_path(&mut path) {
                    let visit = match at.turn(&search) {
                        Turn::Give(visit) => Some(visit),
                        Turn::Expand => search.expand(&follower, row).map(|()| None)?,
                        last @ (Turn::Return | Turn::Done) => {
                            cursor = None;
                            matches!(last, Turn::Return).then_some(0)
                        }
                    };
                    let Some(visit) = visit else { continue };
                    let node = search.visits[visit].node;
                    if !follower.may_end_at(node, target)? {
                        continue;
                    }
                    end = Some(node);
                    if keep_links || goal == Goal::AllShortest {
                        search.complete(&mut path, visit as u32);
                    }
                }
                rows.push(row as u32);
                ends.extend(end);
                if keep_links {
                    lists.push(follower.list(path.iter().map(|arrival| arrival.link), true)?);
                    budget = budget.saturating_sub(path.len() / 16);
                }
            }
            follower.output(&rows, ends, Values::Mixed(lists), live).map(Some)
        })
    }
}
