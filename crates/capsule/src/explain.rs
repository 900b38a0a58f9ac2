//! Follows one row back to where it came from.

use std::collections::HashSet;
use std::collections::btree_map::{BTreeMap, Entry};

use arrow_array::RecordBatch;

use crate::page::EXPLANATION_COLUMNS;
use crate::{CapsuleError, Detail, Kind, RUN_ROWS, Rows, Run, Section};

/// The whole path to the entry or link `id`, from its root: one batch for each step, each with one
/// row in the columns of the `explanations` family.
///
/// The path begins later if an entry on it was excluded.
pub fn explain<R: Rows>(rows: &R, id: &str) -> Result<Vec<RecordBatch>, R::Error> {
    let mut finder = Finder { rows, runs: BTreeMap::new() };
    let (mut path, mut seen) = (Vec::new(), HashSet::new());
    let mut next = Some(id.to_owned());
    // Two required ends of one link name each other, so a path can come back to itself.
    while let Some(id) = next.take().filter(|id| seen.insert(id.clone())) {
        let Some(step) = finder.find(&id)? else { break };
        if !path.is_empty() && !step.section().holds_members() {
            break;
        }
        next = step.row(0).predecessor.map(Into::into);
        path.push(step.batch().project(EXPLANATION_COLUMNS).map_err(CapsuleError::from)?);
    }
    if path.is_empty() {
        return Err(CapsuleError::NoSuchRow(id.into()).into());
    }
    path.reverse();
    Ok(path)
}

/// Finds rows by bisection, reading no run twice.
struct Finder<'a, R> {
    rows: &'a R,
    runs: BTreeMap<(Section, u64), Run>,
}

impl<R: Rows> Finder<'_, R> {
    /// The row of `id`, as a run of one.
    fn find(&mut self, id: &str) -> Result<Option<Run>, R::Error> {
        let kind = Kind::of(id);
        for section in Section::ALL.into_iter().filter(|section| section.kind() == kind) {
            let count = self.rows.count(section)?;
            let (mut low, mut high) = (0, count);
            while low < high {
                let middle = low.midpoint(high);
                let (start, at) = (middle - middle % RUN_ROWS, (middle % RUN_ROWS) as usize);
                let run = match self.runs.entry((section, start)) {
                    Entry::Occupied(run) => run.into_mut(),
                    Entry::Vacant(place) => {
                        let range = start..count.min(start + RUN_ROWS);
                        place.insert(self.rows.read(section, range, Detail::Explanation)?)
                    }
                };
                match kind.compare(run.id(at), id) {
                    std::cmp::Ordering::Less => low = middle + 1,
                    std::cmp::Ordering::Greater => high = middle,
                    std::cmp::Ordering::Equal => return Ok(Some(run.slice(at, 1))),
                }
            }
        }
        Ok(None)
    }
}
