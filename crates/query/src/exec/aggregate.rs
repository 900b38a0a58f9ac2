//! Grouping. Rows are taken in on one thread, in order, so a sum of floats never varies.

use super::key_set::KeySet;
use super::{Batch, Column, Context, Stream, Values};
use crate::bind::{Measure, Slot};
use crate::datum::{Datum, View};
use crate::error::Result;
use crate::functions::aggregates::{Aggregate, Tallies};
use crate::pool::Pool;

struct Progress<'a> {
    measure: &'a Measure,
    tallies: Tallies,
    /// For `DISTINCT`, the pairs of group and value so far.
    seen: KeySet,
}

impl Progress<'_> {
    /// `groups` has each row's group, or is empty if there is only one.
    fn take_in(&mut self, batch: &Batch, groups: &[usize], pool: &Pool) -> Result<()> {
        let Measure { aggregate, distinct, args, .. } = self.measure;
        let values = batch.column(args[0]);
        let settings =
            args.get(1).map_or(Column::constant(Datum::Null), |slot| batch.column(*slot));
        let never_null = matches!(
            values.values(),
            Values::Constant(Datum::Bool(_)) | Values::Nodes(_) | Values::Links(_)
        );
        if *aggregate == Aggregate::Count && !distinct && groups.is_empty() && never_null {
            self.tallies.count(0, batch.len);
            return Ok(());
        }
        for row in 0..batch.len {
            let (group, value) = (groups.get(row).copied().unwrap_or(0), values.view(row));
            if value.is_null()
                || (*distinct && !self.seen.insert([View::Int(group as i64), value])?.1)
            {
                continue;
            }
            self.tallies.add(group, value, settings.view(row), pool)?;
        }
        Ok(())
    }
}

impl<'a> Context<'a> {
    /// Groups come out in the order of their first rows.
    pub(super) fn aggregate(
        self,
        keys: &[Slot],
        measures: &'a [Measure],
        input: Stream<'a>,
    ) -> Result<Stream<'a>> {
        let pool = self.pool();
        let start = |measure: &'a Measure| Progress {
            measure,
            tallies: Tallies::new(measure.aggregate, pool),
            seen: KeySet::new(pool),
        };
        let mut progress: Vec<_> = measures.iter().map(start).collect();
        let (mut known, mut held) = (KeySet::new(pool), pool.reservation());
        // Without keys there is one group, even of no rows.
        let mut firsts = Vec::from_iter(keys.is_empty().then(|| Batch::of_rows(1)));
        let mut groups = Vec::new();
        for batch in std::iter::once(Ok(Batch::default())).chain(input) {
            let batch = batch?;
            if !keys.is_empty() {
                let columns = batch.columns(keys.iter().copied());
                let new_rows = known.insert_all(&columns, batch.len, &mut groups)?;
                if !new_rows.is_empty() {
                    let first =
                        batch.only(&keys.iter().copied().collect()).take(&new_rows, pool)?;
                    held.grow(first.unpaid_bytes())?;
                    firsts.push(first);
                }
            }
            for progress in &mut progress {
                progress.tallies.make_room(known.len().max(1))?;
                let taken = progress.take_in(&batch, &groups, pool);
                taken.map_err(|error| error.at(progress.measure.place))?;
            }
        }

        let mut results: Vec<_> =
            progress.into_iter().map(|done| (done.measure, done.tallies)).collect();
        let mut next_group = 0;
        Ok(Box::new(firsts.into_iter().map(move |mut batch| {
            let _held = &held;
            let groups = next_group..next_group + batch.len;
            next_group = groups.end;
            for (measure, tallies) in &mut results {
                let mut values = Vec::with_capacity(groups.len());
                for group in groups.clone() {
                    values.push(tallies.finish(group, pool)?);
                }
                batch.set(measure.result, Column::of(values, pool)?);
            }
            Ok(batch)
        })))
    }
}
