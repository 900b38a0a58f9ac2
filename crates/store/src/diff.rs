//! Comparing two generations. Chunks with equal digests are passed over unread.

use std::cmp::Ordering;

use foldhash::HashSet;
use frostline_key::Digest;

use crate::error::StoreError;
use crate::generation::{Chunk, Generation};
use crate::node::{Direction, Link, Node};
use crate::property_writer::PropertyWriter;

/// What became of an entry or a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<T> {
    /// Only the new generation has the id.
    Added(T),
    /// Only the old generation has it.
    Removed(T),
    /// Both have it, with different content.
    Revised {
        /// In the old generation.
        old: T,
        /// In the new one.
        new: T,
    },
}

/// Two generations, of one store or of two.
#[derive(Clone, Copy, Debug)]
pub struct Diff<'g> {
    /// The one that changes are from.
    pub old: &'g Generation,
    /// The one that they lead to.
    pub new: &'g Generation,
}

impl Diff<'_> {
    /// Visits the entries that differ, in id order.
    pub fn entries<E: From<StoreError>>(
        self,
        mut visit: impl FnMut(Change<Node>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.pair_nodes(
            |chunk| Some(chunk.entries_digest()),
            |change| match change {
                Change::Revised { old, new }
                    if self.old.entry_digest(old)? == self.new.entry_digest(new)?
                        && self.old.id_kind(old) == self.new.id_kind(new) =>
                {
                    Ok(())
                }
                change => visit(change),
            },
        )
    }

    /// Visits the links that differ, in link order.
    pub fn links<E: From<StoreError>>(
        self,
        mut visit: impl FnMut(Change<Link>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut old_scratch, mut new_scratch) = (PropertyWriter::new(), PropertyWriter::new());
        self.pair_nodes(
            |chunk| chunk.info.out.as_ref().map(|out| out.digest),
            |change| {
                let (old, new) = match change {
                    Change::Added(new) => (None, Some(new)),
                    Change::Removed(old) => (Some(old), None),
                    Change::Revised { old, new } => (Some(old), Some(new)),
                };
                let old = old
                    .map(|node| self.old.links(node, Direction::Out))
                    .transpose()?
                    .into_iter()
                    .flatten();
                let new = new
                    .map(|node| self.new.links(node, Direction::Out))
                    .transpose()?
                    .into_iter()
                    .flatten();
                pair(
                    old,
                    new,
                    |old, new| self.compare_links(old, new),
                    |change| match change {
                        Change::Revised { old, new }
                            if self.old.read_link_properties(old, &mut old_scratch)?
                                == self.new.read_link_properties(new, &mut new_scratch)? =>
                        {
                            Ok(())
                        }
                        change => visit(change),
                    },
                )
            },
        )
    }

    /// Link order, for two links that leave the same id.
    fn compare_links(self, old: Link, new: Link) -> Result<Ordering, StoreError> {
        let by_type =
            self.old.link_type_name(old.link_type).cmp(self.new.link_type_name(new.link_type));
        match by_type.then(self.old.id_ref(old.to)?.compare(&self.new.id_ref(new.to)?)) {
            Ordering::Equal => {
                Ok(self.old.link_discriminator(old)?.cmp(&self.new.link_discriminator(new)?))
            }
            order => Ok(order),
        }
    }

    /// Pairs by id the entries of the chunks whose `digest` only one side has.
    fn pair_nodes<E: From<StoreError>>(
        self,
        digest: impl Fn(Chunk<'_>) -> Option<Digest>,
        visit: impl FnMut(Change<Node>) -> Result<(), E>,
    ) -> Result<(), E> {
        let unshared = |own: &Generation, other: &Generation| -> Result<Vec<Node>, StoreError> {
            let shared: HashSet<Digest> = other.chunks().filter_map(&digest).collect();
            let mut nodes = Vec::new();
            for chunk in own
                .chunks()
                .filter(|chunk| digest(*chunk).is_some_and(|digest| !shared.contains(&digest)))
            {
                nodes.extend(chunk.nodes()?);
            }
            Ok(nodes)
        };
        let (old, new) = (unshared(self.old, self.new)?, unshared(self.new, self.old)?);
        let compare = |old, new| Ok(self.old.id_ref(old)?.compare(&self.new.id_ref(new)?));
        pair(old.into_iter(), new.into_iter(), compare, visit)
    }
}

/// Merges two sorted sequences. Equal items come as `Revised`, for the caller to look into.
fn pair<T: Copy, E: From<StoreError>>(
    old: impl Iterator<Item = T>,
    new: impl Iterator<Item = T>,
    compare: impl Fn(T, T) -> Result<Ordering, StoreError>,
    mut visit: impl FnMut(Change<T>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut old, mut new) = (old.peekable(), new.peekable());
    loop {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => compare(*old, *new)?,
            _ => Ordering::Equal,
        };
        visit(match (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())) {
            (Some(old), Some(new)) => Change::Revised { old, new },
            (Some(old), None) => Change::Removed(old),
            (None, Some(new)) => Change::Added(new),
            (None, None) => return Ok(()),
        })?;
    }
}
