//! Ids as small values.

use foldhash::HashMap;
use frostline_key::Space;
use frostline_store::{Generation, IdKind, Node, StoreError};

const STORED_PUBLIC: u32 = u32::MAX - 1;
const NEW_PUBLIC: u32 = u32::MAX;

/// An id, whether or not the store has it yet. Spots of one space sort as their ids do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub(super) struct Spot {
    pub(super) space: u32,
    pub(super) number: u64,
}

/// What a [`Spot`] stands for.
pub(super) enum Spelling<'s> {
    Numbered(&'s Space, u64, IdKind),
    StoredPublic(Node),
    NewPublic(&'s str),
}

/// Turns ids into spots and back.
pub(super) struct Spots<'a> {
    pub(super) base: &'a Generation,
    spaces: Vec<(Space, IdKind)>,
    chunk_spaces: Vec<u32>,
    public: Vec<&'a str>,
    public_numbers: HashMap<&'a str, u64>,
}

impl<'a> Spots<'a> {
    pub(super) fn new(base: &'a Generation) -> Self {
        let (spaces, chunk_spaces, public, public_numbers) = Default::default();
        let mut spots = Self { base, spaces, chunk_spaces, public, public_numbers };
        for chunk in base.chunks() {
            let space = chunk.space().map(|space| spots.space(space, chunk.id_kind()));
            spots.chunk_spaces.push(space.unwrap_or(STORED_PUBLIC));
        }
        spots
    }

    pub(super) fn space(&mut self, space: &Space, kind: IdKind) -> u32 {
        let known = self.spaces.iter().rposition(|known| known.1 == kind && known.0 == *space);
        known.unwrap_or_else(|| {
            self.spaces.push((space.clone(), kind));
            self.spaces.len() - 1
        }) as u32
    }

    pub(super) fn reserve_public(&mut self, ids: usize) {
        self.public.reserve(ids);
        self.public_numbers.reserve(ids);
    }

    pub(super) fn new_public_count(&self) -> usize {
        self.public.len()
    }

    pub(super) fn public(&mut self, id: &'a str) -> Result<Spot, StoreError> {
        if let Some(node) = self.base.find(id)?
            && self.base.id_kind(node) == IdKind::Public
        {
            return Ok(self.of(node));
        }
        let number = *self.public_numbers.entry(id).or_insert_with(|| {
            self.public.push(id);
            self.public.len() as u64 - 1
        });
        Ok(Spot { space: NEW_PUBLIC, number })
    }

    /// The spots that `id` could have among those made so far, apart from stored public ones.
    pub(super) fn candidates(&self, id: &str) -> impl Iterator<Item = Spot> {
        let numbered = self.spaces.iter().zip(0..).filter_map(move |((space, _), position)| {
            Some(Spot { space: position, number: space.number_of(id)? })
        });
        let public = self.public_numbers.get(id).map(|&number| Spot { space: NEW_PUBLIC, number });
        numbered.chain(public)
    }

    /// The id of a stored entry.
    #[inline]
    pub(super) fn of(&self, node: Node) -> Spot {
        let number = self.base.id_number(node).unwrap_or(node.index() as u64);
        Spot { space: self.chunk_spaces[node.chunk()], number }
    }

    /// The stored entry with this id.
    pub(super) fn node(&self, spot: Spot) -> Result<Option<Node>, StoreError> {
        match self.spell(spot) {
            Spelling::Numbered(space, number, _) => self.base.find_number(space, number),
            Spelling::StoredPublic(node) => Ok(Some(node)),
            Spelling::NewPublic(_) => Ok(None),
        }
    }

    #[inline]
    pub(super) fn spell(&self, Spot { space, number }: Spot) -> Spelling<'_> {
        match space {
            STORED_PUBLIC => Spelling::StoredPublic(Node::from_index(number as usize)),
            NEW_PUBLIC => Spelling::NewPublic(self.public[number as usize]),
            _ => {
                let (space, kind) = &self.spaces[space as usize];
                Spelling::Numbered(space, number, *kind)
            }
        }
    }

    pub(super) fn kind(&self, spot: Spot) -> IdKind {
        self.spaces.get(spot.space as usize).map_or(IdKind::Public, |(_, kind)| *kind)
    }

    /// Sets `out` to the id; to nothing for no spot.
    pub(super) fn set_id(&self, spot: Option<Spot>, out: &mut String) -> Result<(), StoreError> {
        out.clear();
        match spot.map(|spot| self.spell(spot)) {
            Some(Spelling::Numbered(space, number, _)) => space.push_id(number, out),
            Some(Spelling::StoredPublic(node)) => self.base.push_id(node, out)?,
            Some(Spelling::NewPublic(id)) => out.push_str(id),
            None => {}
        }
        Ok(())
    }

    pub(super) fn id(&self, spot: Spot) -> Result<String, StoreError> {
        let mut id = String::new();
        self.set_id(Some(spot), &mut id).map(|()| id)
    }
}
