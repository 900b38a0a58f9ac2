//! Handles for the entries and links of one generation.

use std::borrow::Cow;
use std::cmp::Ordering;

use frostline_key::{LinkEnd, Space, compare_ids};

use crate::manifest::{SLOT_BITS, SLOTS};

/// An entry of one generation. Nodes sort as their ids do, and mean nothing in another generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    #[inline]
    pub(crate) fn new(chunk: usize, slot: usize) -> Self {
        Self((chunk << SLOT_BITS | slot) as u32)
    }

    /// A number below [`Generation::node_bound`](crate::Generation::node_bound), to index arrays by.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The inverse of [`Self::index`]. Not every index below the bound is an entry's.
    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position of the entry's chunk.
    #[inline]
    pub fn chunk(self) -> usize {
        self.index() >> SLOT_BITS
    }

    /// The entry's slot in its chunk.
    #[inline]
    pub fn slot(self) -> usize {
        self.index() % SLOTS
    }
}

/// A link type of one generation. Types sort as their names do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkType(pub(crate) u32);

impl LinkType {
    /// The type's position in [`Generation::link_types`](crate::Generation::link_types).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A link of one generation, equal from whichever end it was reached. Links sort in link order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    /// The entry that it leaves.
    pub from: Node,
    /// Its type.
    pub link_type: LinkType,
    /// The entry that it reaches.
    pub to: Node,
    /// Its position among parallel links, in order of their discriminators.
    pub nth: u32,
}

impl Link {
    /// The end that is reached by following the link in `direction`.
    #[inline]
    pub fn end(self, direction: Direction) -> Node {
        match direction {
            Direction::Out => self.to,
            Direction::In => self.from,
        }
    }
}

/// Which of an entry's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Those that leave it.
    Out,
    /// Those that reach it.
    In,
}

/// An id that is not spelled out unless it has to be. It compares across generations.
#[derive(Clone, Debug)]
pub(crate) enum IdRef<'a> {
    Numbered(&'a Space, u64),
    Listed(Cow<'a, str>),
}

impl IdRef<'_> {
    #[inline]
    pub(crate) fn push_to(&self, out: &mut String) {
        match self {
            Self::Numbered(space, number) => space.push_id(*number, out),
            Self::Listed(id) => out.push_str(id),
        }
    }

    #[inline]
    pub(crate) fn as_end(&self) -> LinkEnd<'_> {
        match self {
            Self::Numbered(space, number) => LinkEnd::Numbered(space, *number),
            Self::Listed(id) => LinkEnd::Spelled(id),
        }
    }

    pub(crate) fn spelled(&self) -> Cow<'_, str> {
        match self {
            Self::Numbered(space, number) => Cow::Owned(space.id(*number).into()),
            Self::Listed(id) => Cow::Borrowed(id),
        }
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Numbered(a, m), Self::Numbered(b, n)) => (a, m).cmp(&(b, n)),
            _ => compare_ids(&self.spelled(), &other.spelled()),
        }
    }
}
