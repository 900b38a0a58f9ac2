//! What capsules and live slices have in common.

use std::fmt;
use std::ops::{Index, Range};

use crate::pipeline::in_order;
use crate::{CapsuleError, RUN_ROWS, Role, Row, Run, RunBuilder, Section};

/// Which columns a reader of rows needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of them.
    Full,
    /// All but `labels`, `digest` and `evidence`, which may be empty.
    Explanation,
}

/// The rows of a selection, read a range at a time.
///
/// In a section, entries come in id order and links in link order. No id comes twice.
pub trait Rows: Sync {
    /// What reading can fail with.
    type Error: From<CapsuleError> + Send;

    /// The number of rows in `section`.
    fn count(&self, section: Section) -> Result<u64, Self::Error>;

    /// Rows `range` of `section`. The range lies within the section, and within one run: it
    /// crosses no multiple of [`RUN_ROWS`].
    fn read(&self, section: Section, range: Range<u64>, detail: Detail)
    -> Result<Run, Self::Error>;

    /// The number of rows in each section.
    fn counts(&self) -> Result<Counts, Self::Error> {
        let mut counts = Counts::default();
        for section in Section::ALL {
            counts.0[section.index()] = self.count(section)?;
        }
        Ok(counts)
    }

    /// All of `section`, a run at a time.
    fn runs(
        &self,
        section: Section,
    ) -> Result<impl Iterator<Item = Result<Run, Self::Error>>, Self::Error> {
        let ranges = run_ranges(0..self.count(section)?);
        Ok(ranges.map(move |range| self.read(section, range, Detail::Full)))
    }

    /// [`Self::runs`] on all cores. `make` gets each run on the thread that read it, and `take` gets
    /// the results in order, on the calling thread.
    fn map_runs<T: Send, E: From<Self::Error> + Send>(
        &self,
        section: Section,
        make: impl Fn(Run) -> Result<T, E> + Sync,
        mut take: impl FnMut(T),
    ) -> Result<(), E> {
        let jobs: Vec<_> = run_ranges(0..self.count(section)?).map(|it| (section, it)).collect();
        in_order(
            &jobs,
            |(_, range)| make(self.read(section, range.clone(), Detail::Full)?),
            |made| {
                take(made);
                Ok(())
            },
        )
    }
}

/// Cuts `rows` at each multiple of [`RUN_ROWS`].
pub(crate) fn run_ranges(rows: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    (rows.start / RUN_ROWS..rows.end.div_ceil(RUN_ROWS))
        .map(move |run| rows.start.max(run * RUN_ROWS)..rows.end.min((run + 1) * RUN_ROWS))
        .filter(|range| !range.is_empty())
}

/// The number of rows in each section. Index it by [`Section`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts(pub(crate) [u64; Section::ALL.len()]);

impl Counts {
    /// The rows of one role.
    pub fn of(&self, role: Role) -> u64 {
        Section::ALL.into_iter().filter(|section| section.role() == role).map(|s| self[s]).sum()
    }

    /// All rows.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// Every run, in the order of a capsule.
    pub(crate) fn runs(self) -> impl Iterator<Item = (Section, Range<u64>)> {
        let runs = move |section| run_ranges(0..self[section]).map(move |rows| (section, rows));
        Section::ALL.into_iter().flat_map(runs)
    }
}

impl Index<Section> for Counts {
    type Output = u64;

    fn index(&self, section: Section) -> &u64 {
        &self.0[section.index()]
    }
}

/// Such as `12 active, 3 required and 5 boundary rows`.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [active, required, boundary] =
            [Role::Active, Role::Required, Role::Boundary].map(|role| self.of(role));
        write!(f, "{active} active, {required} required and {boundary} boundary rows")
    }
}

/// Rows that are given one by one.
#[derive(Clone, Debug, Default)]
pub struct RowList<'a>([Vec<Row<'a>>; Section::ALL.len()]);

impl<'a> RowList<'a> {
    /// The list of `rows`, which may come in any order.
    pub fn new(rows: impl IntoIterator<Item = Row<'a>>) -> Self {
        let mut list = Self::default();
        rows.into_iter().for_each(|row| list.0[row.section.index()].push(row));
        for rows in &mut list.0 {
            rows.sort_by(|a, b| a.section.kind().compare(a.id, b.id));
        }
        list
    }
}

impl Rows for RowList<'_> {
    type Error = CapsuleError;

    fn count(&self, section: Section) -> Result<u64, CapsuleError> {
        Ok(self.0[section.index()].len() as u64)
    }

    fn read(&self, section: Section, range: Range<u64>, _: Detail) -> Result<Run, CapsuleError> {
        let rows = self.0[section.index()].get(range.start as usize..range.end as usize);
        let rows = rows.ok_or(CapsuleError::Range { section, range })?;
        let mut run = RunBuilder::new(section, rows.len());
        rows.iter().for_each(|row| run.push(row));
        run.finish()
    }
}
