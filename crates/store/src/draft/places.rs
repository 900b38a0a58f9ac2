//! Addresses for ids, before it is known which chunks the generation will have.

use foldhash::HashMap;
use frostline_key::{Id, Space};

use crate::entry::IdKind;
use crate::error::StoreError;
use crate::generation::Generation;
use crate::manifest::{ChunkIds, MAX_CHUNKS, SLOT_BITS, SLOTS};

/// An id, as one [`Draft`](crate::Draft) knows it. Equal ids have equal places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub(super) u32);

impl Place {
    /// No id. A link with an end here is left out.
    pub const NOWHERE: Self = Self(u32::MAX);

    pub(super) fn new(address: u32, slot: usize) -> Self {
        Self(address << SLOT_BITS | slot as u32)
    }

    #[inline]
    pub(super) fn address(self) -> u32 {
        self.0 >> SLOT_BITS
    }

    #[inline]
    pub(super) fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }
}

/// A [`Space`], as one [`Draft`](crate::Draft) knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpaceHandle(pub(super) usize);

pub(super) struct Places {
    pub(super) spaces: Vec<(Space, IdKind)>,
    /// The address of each page of numbers.
    pub(super) pages: HashMap<(SpaceHandle, u64), u32>,
    /// Public ids that the base lacks. Their places are provisional.
    pub(super) public: HashMap<Id, Place>,
    last_public: Option<Place>,
    /// By address, whether the base or this draft uses it.
    pub(super) taken: Vec<bool>,
    first_free: usize,
}

impl Places {
    pub(super) fn new(base: &Generation) -> Self {
        let mut places = Self {
            spaces: Vec::new(),
            pages: HashMap::default(),
            public: HashMap::default(),
            last_public: None,
            taken: Vec::new(),
            first_free: 0,
        };
        for chunk in &base.0.manifest.chunks {
            let address = chunk.address as usize;
            places.taken.resize(places.taken.len().max(address + 1), false);
            places.taken[address] = true;
            if let ChunkIds::Numbered { space, page, kind } = &chunk.ids {
                if places.spaces.last().is_none_or(|(last, _)| last != space) {
                    places.spaces.push((space.clone(), *kind));
                }
                places.pages.insert((SpaceHandle(places.spaces.len() - 1), *page), chunk.address);
            }
        }
        places
    }

    pub(super) fn space(&mut self, space: &Space, kind: IdKind) -> Result<SpaceHandle, StoreError> {
        match self.spaces.iter().position(|(known, _)| known == space) {
            Some(position) if self.spaces[position].1 == kind => Ok(SpaceHandle(position)),
            None if kind != IdKind::Public => {
                self.spaces.push((space.clone(), kind));
                Ok(SpaceHandle(self.spaces.len() - 1))
            }
            _ => Err(StoreError::MixedSpace { space: space.clone() }),
        }
    }

    pub(super) fn free_address(&mut self) -> Result<u32, StoreError> {
        while self.taken.get(self.first_free) == Some(&true) {
            self.first_free += 1;
        }
        if self.first_free >= MAX_CHUNKS {
            return Err(StoreError::TooLarge("262,143 chunks"));
        }
        self.taken.resize(self.taken.len().max(self.first_free + 1), false);
        self.taken[self.first_free] = true;
        Ok(self.first_free as u32)
    }

    #[inline]
    pub(super) fn numbered(
        &mut self,
        space: SpaceHandle,
        number: u64,
    ) -> Result<Place, StoreError> {
        let page = (space, number >> SLOT_BITS);
        let address = match self.pages.get(&page) {
            Some(address) => *address,
            None => {
                let address = self.free_address()?;
                self.pages.insert(page, address);
                address
            }
        };
        Ok(Place::new(address, number as usize % SLOTS))
    }

    pub(super) fn new_public(&mut self, id: &Id) -> Result<Place, StoreError> {
        if let Some(place) = self.public.get(id) {
            return Ok(*place);
        }
        let place = match self.last_public {
            Some(last) if last.slot() + 1 < SLOTS => Place(last.0 + 1),
            _ => Place::new(self.free_address()?, 0),
        };
        self.last_public = Some(place);
        self.public.insert(id.clone(), place);
        Ok(place)
    }
}
