//! Every path within a range of lengths that uses no link twice, depth first.

use frostline_store::{Link, Node};

use super::expand::Follower;
use super::{Batch, Context, Quota, Stream, Values, pull};
use crate::bind::Slots;
use crate::error::Result;
use crate::functions::graph::far_end;
use crate::plan::Hop;
use crate::pool::Reservation;
use crate::syntax::Length;

struct Walk<'a> {
    follower: Follower<'a>,
    length: Length,
    next_row: usize,
    goal: Option<Node>,
    /// The entries of the current path, each with where its untried links begin in `untried`.
    entries: Vec<(Node, usize)>,
    untried: Vec<Link>,
    path: Vec<Link>,
    on_path: foldhash::HashSet<Link>,
    held: Reservation,
}

impl Walk<'_> {
    fn is_over(&self) -> bool {
        self.entries.is_empty() && self.next_row == self.follower.batch.len
    }

    /// Takes one step forwards or back, and gives the end of the path if it is a match.
    fn advance(&mut self) -> Result<Option<Node>> {
        let Some(&(here, first_untried)) = self.entries.last() else {
            self.next_row += 1;
            let Some((start, goal)) = self.follower.ends(self.next_row - 1)? else {
                return Ok(None);
            };
            self.goal = goal;
            return self.arrive(start);
        };
        match (self.untried.len() > first_untried).then(|| self.untried.pop()).flatten() {
            Some(link) if self.on_path.insert(link) => {
                self.path.push(link);
                self.arrive(far_end(link, here))
            }
            Some(_) => Ok(None),
            None => {
                self.entries.pop();
                if let Some(link) = self.path.pop() {
                    self.on_path.remove(&link);
                }
                Ok(None)
            }
        }
    }

    fn arrive(&mut self, node: Node) -> Result<Option<Node>> {
        let first_untried = self.untried.len();
        self.entries.push((node, first_untried));
        if self.path.len() < self.length.max {
            self.follower.steps(self.next_row - 1, node, &mut self.untried)?;
            self.untried[first_untried..].reverse();
            self.held
                .cover((self.untried.capacity() + 4 * self.path.capacity()) * size_of::<Link>())?;
        }
        let matched =
            self.path.len() >= self.length.min && self.follower.may_end_at(node, self.goal)?;
        Ok(matched.then_some(node))
    }
}

impl<'a> Context<'a> {
    pub(super) fn walk(
        self,
        hop: &'a Hop,
        length: Length,
        batch: Batch,
        live: &'a Slots,
    ) -> Stream<'a> {
        let mut walk = Walk {
            follower: Follower::new(self, hop, batch),
            length,
            next_row: 0,
            goal: None,
            entries: Vec::new(),
            untried: Vec::new(),
            path: Vec::new(),
            on_path: Default::default(),
            held: self.pool().reservation(),
        };
        let (keep_links, mut quota) = (live.contains(&hop.link), Quota::new());
        pull(move || {
            if walk.is_over() {
                return Ok(None);
            }
            let (mut rows, mut ends, mut lists) = (Vec::new(), Vec::new(), Vec::new());
            // A match takes a step forwards and one back.
            let mut budget = 2 * quota.next();
            while budget > 0 && !walk.is_over() {
                budget -= 1;
                let Some(end) = walk.advance()? else { continue };
                rows.push(walk.next_row as u32 - 1);
                ends.push(end);
                if keep_links {
                    lists.push(walk.follower.list(walk.path.iter().copied(), false)?);
                    budget = budget.saturating_sub(walk.path.len() / 16);
                }
            }
            walk.follower.output(&rows, ends, Values::Mixed(lists), live).map(Some)
        })
    }
}
