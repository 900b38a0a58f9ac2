//! The members of a slice, for whoever copies them elsewhere.

use frostline_capsule::Reason;
use frostline_key::{KeyParts, SourceKey};
use frostline_store::{Generation, KeyRecord, Link, Node, StoreError};

use crate::{Names, Slice, SliceError};

/// The active and the required objects of a slice. Both ends of each link are among the entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Members {
    /// The entries, in id order.
    pub entries: Vec<Node>,
    /// The links, in link order.
    pub links: Vec<Link>,
}

impl Members {
    /// Someone who excluded an object did not mean to hand it on, so that is refused.
    pub(crate) fn shippable(slice: &Slice) -> Result<Self, SliceError> {
        let (generation, required) = (slice.generation(), slice.required()?);
        let mut excluded = Vec::new();
        for entry in required.entries.iter().filter(|row| row.reason == Reason::ExcludedButRequired)
        {
            excluded.push(generation.id(entry.node)?.into());
        }
        for link in required.links.iter().filter(|row| row.reason == Reason::ExcludedButRequired) {
            excluded.push(generation.link_id(link.object)?);
        }
        Names(excluded).refuse(SliceError::ExcludedButRequired)?;

        let mut links: Vec<_> =
            slice.links()?.iter().chain(&required.links).map(|pick| pick.object).collect();
        links.sort();
        Ok(Self { entries: required.members.set().iter().collect(), links })
    }

    /// Visits the keys of `node` that may go with it, without their notes. A value that several
    /// jobs share has a key from each, and those of jobs that are not members stay behind.
    pub fn keys(
        &self,
        generation: &Generation,
        node: Node,
        mut visit: impl FnMut(KeyRecord<'_>),
    ) -> Result<(), StoreError> {
        let keys = generation.keys(node)?;
        let is_shared = keys.iter().nth(1).is_some();
        for record in keys.iter() {
            if !(is_shared && self.is_of_outside_job(generation, record.key)?) {
                visit(KeyRecord { note: &[], ..record });
            }
        }
        Ok(())
    }

    fn is_of_outside_job(&self, generation: &Generation, key: &str) -> Result<bool, StoreError> {
        let run_key =
            KeyParts::parse(key).ok().and_then(|key| SourceKey::run(key.workspace, key.job).ok());
        let run = run_key.map(|key| generation.find_key(key.as_str())).transpose()?.flatten();
        Ok(run.is_some_and(|run| self.entries.binary_search(&run).is_err()))
    }
}
