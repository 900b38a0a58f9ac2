//! The active rows of a capsule, matched by id against a graph.

use frostline_capsule::{Capsule, Detail, RUN_ROWS, Reason, Rows, Run, Section};
use frostline_graph::Budget;
use frostline_key::LinkId;
use frostline_store::{Generation, Link, Node, StoreError};

use crate::SliceError;
use crate::objects::{Pick, Trail, settle};
use crate::threads::map_blocks;

/// The active entries and links of a capsule that a graph has.
pub(crate) struct Carried {
    pub(crate) entries: Matched<Node>,
    pub(crate) links: Matched<Link>,
}

/// One section's runs, and the objects that their rows name.
pub(crate) struct Matched<T> {
    pub(crate) runs: Vec<Run>,
    pub(crate) picks: Vec<Pick<T>>,
}

impl Carried {
    /// Ids that the graph lacks are added to `missing`.
    pub(crate) fn new(
        generation: &Generation,
        capsule: &Capsule,
        budget: &Budget,
        missing: &mut Vec<String>,
    ) -> Result<Self, SliceError> {
        let entry = |id: &str| generation.find(id);
        let link = |id: &str| LinkId::parse(id).map_or(Ok(None), |id| generation.find_link(&id));
        Ok(Self {
            entries: Matched::new(capsule, Section::ACTIVE_ENTRIES, entry, budget, missing)?,
            links: Matched::new(capsule, Section::ACTIVE_LINKS, link, budget, missing)?,
        })
    }
}

impl<T: Copy + Ord + Send> Matched<T> {
    fn new(
        capsule: &Capsule,
        section: Section,
        find: impl Fn(&str) -> Result<Option<T>, StoreError> + Sync,
        budget: &Budget,
        missing: &mut Vec<String>,
    ) -> Result<Self, SliceError> {
        let blocks = map_blocks(capsule.count(section)? as usize, RUN_ROWS as usize, |rows| {
            let run = capsule.read(section, rows.start as u64..rows.end as u64, Detail::Full)?;
            budget.decode(run.len())?;
            budget.keep::<u8>(run.bytes())?;
            let (mut picks, mut missing) = (Vec::new(), Vec::new());
            for (row, at) in run.rows().zip(rows) {
                let (reason, trail) = (row.reason, Trail::Carried(at as u32));
                // A forged capsule may give a reason that no active row can have.
                match find(row.id)?.filter(|_| reason <= Reason::Include) {
                    Some(object) => picks.push(Pick { object, reason, trail }),
                    None => missing.push(row.id.to_owned()),
                }
            }
            Ok((run, picks, missing))
        })?;
        let mut matched = Self { runs: Vec::new(), picks: Vec::new() };
        for (run, picks, ids) in blocks {
            matched.runs.push(run);
            matched.picks.extend(picks);
            missing.extend(ids);
        }
        settle(&mut matched.picks);
        Ok(matched)
    }
}
