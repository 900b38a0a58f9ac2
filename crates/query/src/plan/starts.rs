//! Chooses the entry that a pattern starts from, and how to find it.

use std::sync::Mutex;

use super::patterns::{Progress, labels_of};
use super::{Join, LabelFilter, Op, Planner, Scan, SeekBy, Step, labels};
use crate::bind::{Expr, Kind, RowOp, Slot, Slots};
use crate::datum::{Comparator, Datum};
use crate::exec;
use crate::functions::operators;

/// Guesses at the share of entries that a condition keeps. Only their order matters much.
const KEPT_BY_EQUALITY: f64 = 0.001;
const KEPT_BY_OTHERS: f64 = 0.25;

/// Both readings of `a = b`.
fn equated(condition: &Expr) -> Vec<(&Expr, &Expr)> {
    match (&condition.kind, condition.args.as_slice()) {
        (Kind::Compare(chain), [a, b]) if chain[0] == Comparator::Equal => vec![(a, b), (b, a)],
        _ => Vec::new(),
    }
}

fn membership(condition: &Expr) -> Option<(&Expr, &Expr)> {
    match (&condition.kind, condition.args.as_slice()) {
        (Kind::Call(function), [item, list]) if **function == operators::IN => Some((item, list)),
        _ => None,
    }
}

fn is_call_on(expr: &Expr, names: &[&str], slot: Slot) -> bool {
    matches!(expr.kind, Kind::Call(function) if names.contains(&function.name))
        && expr.args[0].slot() == Some(slot)
}

fn reads_only(expr: &Expr, node: Slot) -> bool {
    !expr.is_random() && expr.reads().into_iter().eq([node])
}

impl Progress {
    /// A way to find `node` without a scan.
    fn seek(&self, node: Slot) -> Option<(SeekBy, &Expr)> {
        let names = |subject: &Expr, slot| is_call_on(subject, &["id", "elementId"], slot);
        let by = |subject: &Expr| {
            let mut links = self.rest.hops.iter().filter(|hop| hop.length.is_none());
            let link = links.find(|hop| {
                (subject.slot() == Some(hop.link) || names(subject, hop.link))
                    && [hop.from, hop.to].contains(&node)
            });
            match link {
                Some(hop) if hop.from == node => Some(SeekBy::Link(hop.heading)),
                Some(hop) => Some(SeekBy::Link(hop.heading.reversed())),
                None if subject.slot() == Some(node) => Some(SeekBy::Entry),
                None => names(subject, node).then_some(SeekBy::Id),
            }
        };
        self.rest.conditions.iter().find_map(|condition| {
            let member = membership(condition);
            let keyed = member.filter(|(_, keys)| is_call_on(keys, &["sourceKeys"], node));
            let sides = equated(condition).into_iter().chain(member);
            (sides.filter_map(|(subject, value)| Some((by(subject)?, value))))
                .chain(keyed.map(|(key, _)| (SeekBy::SourceKey, key)))
                .find(|(_, value)| self.can_compute(value))
        })
    }

    /// The sides of a condition that equates something of `node` with something known.
    fn equality<'e>(&self, condition: &'e Expr, node: Slot) -> Option<(&'e Expr, &'e Expr)> {
        let mut sides = equated(condition).into_iter();
        sides.find(|(own, other)| reads_only(own, node) && self.can_compute(other))
    }

    /// Whether the conditions probably leave few entries for `node`.
    pub(super) fn pins_down(&self, node: Slot) -> bool {
        let mut conditions = self.rest.conditions.iter();
        self.seek(node).is_some() || conditions.any(|test| self.equality(test, node).is_some())
    }
}

impl Planner<'_> {
    /// About how many entries `node` can be.
    pub(super) fn rows(&self, node: Slot, progress: &Progress) -> f64 {
        if progress.seek(node).is_some() {
            return 0.0;
        }
        let conditions = &progress.rest.conditions;
        let tests: Vec<_> = conditions.iter().filter_map(|test| labels_of(test, node)).collect();
        let kept = |condition: &Expr| match condition {
            _ if progress.equality(condition, node).is_some() => KEPT_BY_EQUALITY,
            _ if labels_of(condition, node).is_none() && reads_only(condition, node) => {
                KEPT_BY_OTHERS
            }
            _ => 1.0,
        };
        labels::estimate(&tests, &self.env.graph) * conditions.iter().map(kept).product::<f64>()
    }

    pub(super) fn best_start(&self, progress: &Progress, keys: &Slots) -> Option<Slot> {
        let unknown = progress.rest.nodes.iter().filter(|node| !progress.knows(**node));
        let cost = |node| self.rows(node, progress) * if keys.contains(&node) { 0.5 } else { 1.0 };
        let costs = unknown.map(|node| (*node, cost(*node)));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(node, _)| node)
    }

    pub(super) fn start(&mut self, node: Slot, first: bool, progress: &mut Progress) {
        let op = match progress.seek(node) {
            Some((by, value)) => Op::Seek { node, by, value: value.clone() },
            None if first => self.scan(node, progress),
            None => self.join(node, progress),
        };
        progress.steps.push(op.into());
        progress.found.insert(node);
    }

    fn scan(&self, node: Slot, progress: &mut Progress) -> Op {
        let labels = LabelFilter::new(progress.take_labels(node), &self.env.graph, |_| true);
        let mut bounds = Vec::new();
        for condition in &progress.rest.conditions {
            let Kind::Compare(chain) = &condition.kind else { continue };
            for (comparator, sides) in chain.iter().zip(condition.args.windows(2)) {
                bounds.extend(self.bound(node, &sides[0], *comparator, &sides[1]));
                bounds.extend(self.bound(node, &sides[1], comparator.flipped(), &sides[0]));
            }
        }
        Op::Scan(Scan { node, labels, bounds })
    }

    fn bound(
        &self,
        node: Slot,
        property: &Expr,
        comparator: Comparator,
        value: &Expr,
    ) -> Option<(String, Comparator, Datum)> {
        let Kind::Property(name) = &property.kind else { return None };
        let fixed = value.reads().is_empty() && !value.is_random() && !value.has_subquery();
        if !fixed || property.args[0].slot() != Some(node) || comparator == Comparator::NotEqual {
            return None;
        }
        // A value that fails to compute is reported by the filter.
        Some((name.clone(), comparator, exec::constant(value, self.env).ok()?))
    }

    fn join(&mut self, node: Slot, progress: &mut Progress) -> Op {
        let scan = self.scan(node, progress);
        let own = progress.take_conditions(|_, condition| reads_only(condition, node));
        let mut build: Vec<Step> = vec![scan.into(), Op::Rows(RowOp::Filter(own)).into()];
        let sides = progress.rest.conditions.iter().find_map(|test| progress.equality(test, node));
        let key = sides.map(|(own, other)| {
            let key = self.slot();
            build.push(Op::Rows(RowOp::Compute(vec![(key, own.clone())])).into());
            (key, other.clone())
        });
        Op::Join(Join { node, build, key, table: Mutex::new(None) })
    }
}
