//! Orders a pattern's hops, and places each condition as early as its variables allow.

use frostline_store::{Chunk, Direction};

use super::{Goal, Hop, LabelFilter, Op, Planner, Step};
use crate::bind::{self, Expr, Kind, Pattern, RowOp, Slot, Slots};
use crate::functions::operators;
use crate::syntax::{Heading, Labels, Length, Shortest};
use crate::types::{Kinds, Type};

/// A pattern, part planned. What has become a step is taken out of `rest`.
pub(super) struct Progress {
    pub(super) rest: Pattern,
    pub(super) steps: Vec<Step>,
    pub(super) found: Slots,
    /// The links so far, each with the types that it can have.
    used: Vec<(Slot, Vec<bool>)>,
}

impl Progress {
    pub(super) fn knows(&self, slot: Slot) -> bool {
        slot < self.rest.first_new || self.found.contains(&slot)
    }

    pub(super) fn can_compute(&self, expr: &Expr) -> bool {
        !expr.is_random() && expr.reads().into_iter().all(|slot| self.knows(slot))
    }

    pub(super) fn take_labels(&mut self, node: Slot) -> Vec<Labels> {
        let tests = self.rest.conditions.extract_if(.., |test| labels_of(test, node).is_some());
        tests.filter_map(|test| labels_of(&test, node).cloned()).collect()
    }

    pub(super) fn take_conditions(&mut self, test: impl Fn(&Self, &Expr) -> bool) -> Vec<Expr> {
        let all = std::mem::take(&mut self.rest.conditions);
        let (mut taken, left): (Vec<_>, _) = all.into_iter().partition(|expr| test(self, expr));
        self.rest.conditions = left;
        taken.sort_by_key(Expr::has_subquery);
        taken
    }

    fn push(&mut self, op: Op) {
        self.steps.push(op.into());
    }

    fn place_conditions(&mut self) {
        loop {
            let ready = self.take_conditions(Self::can_compute);
            self.push(Op::Rows(RowOp::Filter(ready)));
            let paths = &self.rest.paths;
            let Some(at) = paths.iter().position(|(_, path)| self.can_compute(path)) else {
                return;
            };
            let path = self.rest.paths.remove(at);
            self.found.insert(path.0);
            self.push(Op::Rows(RowOp::Compute(vec![path])));
        }
    }

    fn can_follow(&self, hop: &bind::Hop) -> bool {
        let mut reads = hop.each.iter().flat_map(Expr::reads);
        (self.knows(hop.from) || self.knows(hop.to))
            && reads.all(|slot| slot == hop.link || self.knows(slot))
    }

    fn unknown_end(&self, hop: &bind::Hop) -> Option<Slot> {
        [hop.from, hop.to].into_iter().find(|end| !self.knows(*end))
    }
}

pub(super) fn labels_of(condition: &Expr, node: Slot) -> Option<&Labels> {
    match &condition.kind {
        Kind::HasLabels(test) if condition.args[0].slot() == Some(node) => Some(test),
        _ => None,
    }
}

impl Planner<'_> {
    /// `first` allows a plain scan. Starting from one of `keys` may let a count use degrees.
    pub(super) fn pattern(&mut self, pattern: Pattern, first: bool, keys: &Slots) -> Vec<Step> {
        let mut progress =
            Progress { rest: pattern, steps: Vec::new(), found: Slots::new(), used: Vec::new() };
        let mut first = first;
        loop {
            if !first {
                progress.place_conditions();
            }
            let hop = self.next_hop(&progress);
            // A search that knows its goal can stop there.
            let goal = (hop.map(|at| &progress.rest.hops[at]))
                .filter(|hop| hop.shortest.is_some())
                .and_then(|hop| progress.unknown_end(hop))
                .filter(|end| progress.pins_down(*end));
            match (goal, hop) {
                (None, Some(at)) => self.follow(at, &mut progress),
                _ => match goal.or_else(|| self.best_start(&progress, keys)) {
                    Some(node) => self.start(node, first, &mut progress),
                    None => break,
                },
            }
            first = false;
        }
        let random = progress.take_conditions(|_, _| true);
        progress.push(Op::Rows(RowOp::Filter(random)));
        progress.steps
    }

    /// Hops that close a cycle come first, then single links, then those to the rarest entries.
    fn next_hop(&self, progress: &Progress) -> Option<usize> {
        let cost = |hop: &bind::Hop| {
            let rows =
                progress.unknown_end(hop).map_or(0, |end| 1 + self.rows(end, progress) as u64);
            (hop.shortest.is_some(), hop.length.is_some(), rows)
        };
        let ready =
            progress.rest.hops.iter().enumerate().filter(|(_, hop)| progress.can_follow(hop));
        ready.min_by_key(|(_, hop)| cost(hop)).map(|(at, _)| at)
    }

    fn follow(&mut self, at: usize, progress: &mut Progress) {
        let bind::Hop { from, to, link, heading, types, length, shortest, each } =
            progress.rest.hops.remove(at);
        let graph = &self.env.graph;
        let reversed = !progress.knows(from);
        let (near, far, heading) =
            if reversed { (to, from, heading.reversed()) } else { (from, to, heading) };
        let passes = |name: &String| types.as_ref().is_none_or(|test| test.accept(&[name]));
        let allowed: Vec<bool> = graph.link_types().iter().map(passes).collect();
        let overlaps = |other: &[bool]| allowed.iter().zip(other).any(|(a, b)| *a && *b);
        let avoid =
            progress.used.iter().filter(|(_, other)| overlaps(other)).map(|(slot, _)| *slot);
        let avoid = avoid.collect();
        progress.used.push((link, allowed.clone()));

        let into = progress.knows(far);
        let can_end_in = |chunk: Chunk| {
            let arrives = |direction: &Direction| chunk.link_types(*direction).iter().any(passes);
            length.is_some() || heading.reversed().directions().iter().any(arrives)
        };
        let far_labels = LabelFilter::new(progress.take_labels(far), graph, can_end_in);
        let types = types.map(|test| (test, allowed));
        let hop = Hop { near, link, far, into, reversed, heading, types, far_labels, each, avoid };
        progress.found.extend([link, far]);
        let goal = shortest.map(|shortest| match shortest {
            Shortest::One => Goal::OneShortest,
            Shortest::All => Goal::AllShortest,
        });
        progress.push(match (goal, length) {
            (Some(goal), length) => Op::Search(hop, length.unwrap_or(Length::ONE), goal),
            (None, Some(length)) => Op::Walk(hop, length),
            (None, None) => Op::Expand(hop),
        });
        if goal.is_some() && length.is_none() {
            progress.push(Op::Rows(RowOp::Compute(vec![(link, only_item(link))])));
        }
    }
}

/// A search gives a list of links even where the pattern has just one.
fn only_item(list: Slot) -> Expr {
    let (ty, place) = (Type::of(Kinds::ANY), Default::default());
    let zero = Expr { kind: Kind::Constant(crate::Datum::Int(0)), args: Vec::new(), ty, place };
    let args = vec![Expr::variable(list, ty, place), zero];
    Expr { kind: Kind::Call(&operators::INDEX), args, ty, place }
}

impl Heading {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::Out => Self::In,
            Self::In => Self::Out,
            Self::Either => self,
        }
    }

    pub(crate) fn directions(self) -> &'static [Direction] {
        match self {
            Self::Out => &[Direction::Out],
            Self::In => &[Direction::In],
            Self::Either => &[Direction::Out, Direction::In],
        }
    }
}
