//! The ledger as a plan sees it: absent, read-only, or open for writing.

use frostline_key::{Digest, IdParts, Space};
use frostline_ledger::{Book, Checkpoint, CompactId, Family, Standing, Writer};
use frostline_store::IdKind;

use super::items::Item;
use super::spot::{Spot, Spots};
use crate::error::CollectError;
use crate::numbering::Numbering;
use crate::report::Instability;

/// What a plan may do with the ledger.
pub(crate) enum Access<'a, 'w> {
    None,
    /// With the reason why new keys cannot be bound.
    Read(&'a Book, Instability),
    Write(&'a mut Writer<'w>),
}

impl<'w> Access<'_, 'w> {
    pub(crate) fn reborrow(&mut self) -> Access<'_, 'w> {
        match self {
            Self::None => Access::None,
            Self::Read(book, reason) => Access::Read(book, *reason),
            Self::Write(writer) => Access::Write(writer),
        }
    }

    pub(crate) fn book(&self) -> Option<&Book> {
        match self {
            Self::None => None,
            Self::Read(book, _) => Some(book),
            Self::Write(writer) => Some(writer),
        }
    }
}

/// What a key is bound to.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub(super) spot: Spot,
    pub(super) segment: u64,
    pub(super) is_alias: bool,
}

pub(super) struct Registry<'a, 'w> {
    access: Access<'a, 'w>,
    pub(super) numbering: &'a Numbering,
    /// By [`Family::index`], each family and the space of its spots.
    families: Vec<(Family, u32)>,
    pub(super) assigned: u64,
    pub(super) aliased: u64,
}

impl<'a, 'w> Registry<'a, 'w> {
    pub(super) fn new(
        access: Access<'a, 'w>,
        numbering: &'a Numbering,
        spots: &mut Spots<'_>,
    ) -> Self {
        let mut families = Vec::new();
        if let Some(book) = access.book() {
            let with_space = |family| (family, spots.space(book.space(family), IdKind::Ledger));
            families.extend(book.families().map(with_space));
        }
        Self { access, numbering, families, assigned: 0, aliased: 0 }
    }

    /// Why keys that are new to the ledger stay so, if they do.
    pub(super) fn cannot_bind(&self) -> Option<Instability> {
        match self.access {
            Access::None => Some(Instability::NoLedger),
            Access::Read(_, reason) => Some(reason),
            Access::Write(_) => None,
        }
    }

    pub(super) fn has_bindings(&self) -> bool {
        self.access.book().is_some_and(|book| book.key_count() > 0)
    }

    pub(super) fn binding(&self, key: &str) -> Option<Binding> {
        Some(self.translate(self.access.book()?.binding(key)?))
    }

    /// Sets the bindings of the stable keys among `items`.
    pub(super) fn look_up(&self, items: &mut [Item<'_>]) {
        let Some(book) = self.access.book().filter(|_| self.has_bindings()) else { return };
        let bindings = book.bindings_of(items);
        for (item, binding) in items.iter_mut().zip(bindings).filter(|it| it.0.note.is_stable()) {
            item.binding = binding.map(|binding| self.translate(binding));
        }
    }

    /// The ledger's base for the family `name`.
    pub(super) fn space_of(&self, name: &str) -> Option<&Space> {
        let book = self.access.book()?;
        Some(book.space(book.family(name).ok()?))
    }

    /// Whether the id of `binding` is of the family `name`.
    pub(super) fn is_in_family(&self, binding: Binding, name: &str) -> bool {
        let id = self.compact(binding.spot).zip(self.access.book());
        id.is_some_and(|(id, book)| book.family_name(id.family) == name)
    }

    /// The content that an alias's id had when the alias was made, if that was recorded.
    pub(super) fn recorded_digest(&self, key: &str, alias: Binding) -> Option<Digest> {
        let (id, segment) = (self.compact(alias.spot)?, alias.segment);
        self.access
            .book()?
            .alias_digest(key, frostline_ledger::Binding { id, alias: true, segment })
    }

    /// Greater for a key that was bound later, even in one segment, as after a merge.
    pub(super) fn seq_of(&self, key: &str) -> Option<u64> {
        self.access.book()?.seq_of(key)
    }

    /// Whether the ledger or the store has issued `id`, or could.
    pub(super) fn could_issue(&self, id: IdParts<'_>) -> bool {
        let minted = &self.numbering.minted;
        let below = id.base.strip_prefix(minted.base());
        // A book that is read as of a checkpoint lists later families too.
        let is_a_family = match &self.access {
            Access::None => false,
            Access::Read(book, _) => {
                let last = book.segments().last();
                last.is_some_and(|last| last.subject.bases.values().any(|base| base == id.base))
            }
            Access::Write(book) => book.families().any(|it| book.space(it).base() == id.base),
        };
        id.series == minted.series()
            && (below.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) || is_a_family)
    }

    /// The keys that may be bound otherwise now than at `checkpoint`; `None` if any may.
    pub(super) fn rebound_since(&self, checkpoint: &Checkpoint) -> Option<Vec<&str>> {
        let book = self.access.book()?;
        let standing = book.standing(checkpoint).ok()?;
        // A merge gives the other copy's records new segments.
        let is_merged = matches!(standing, Standing::Absorbed { .. });
        let acts = book.changed_after(standing.common());
        Some(acts.filter(|act| is_merged || act.supersedes.is_some()).map(|act| act.key).collect())
    }

    pub(super) fn reserve(&mut self, keys: usize) {
        if let Access::Write(writer) = &mut self.access {
            writer.reserve(keys);
        }
    }

    /// Makes the new key of `item` an alias of `twin`, or else gives it the next id of its family.
    pub(super) fn bind(
        &mut self,
        item: &Item<'_>,
        twin: Option<Spot>,
        spots: &mut Spots<'_>,
    ) -> Result<Option<Binding>, CollectError> {
        let twin = twin.and_then(|spot| self.compact(spot));
        let Access::Write(writer) = &mut self.access else { return Ok(None) };
        let binding = if let Some(id) = twin {
            self.aliased += 1;
            writer.alias(item.key, id, Some(item.content.digest()))?
        } else {
            let name = item.content.shape().family();
            let family = match writer.family(name) {
                Ok(family) => family,
                Err(_) => {
                    let family = writer.add_family(name, &self.numbering.base_of(name))?;
                    self.families.push((family, spots.space(writer.space(family), IdKind::Ledger)));
                    family
                }
            };
            self.assigned += 1;
            writer.assign(item.key, family)?
        };
        Ok(Some(self.translate(binding)))
    }

    fn translate(&self, binding: frostline_ledger::Binding) -> Binding {
        let (space, number) = (self.families[binding.id.family.index()].1, binding.id.number);
        Binding { spot: Spot { space, number }, segment: binding.segment, is_alias: binding.alias }
    }

    fn compact(&self, Spot { space, number }: Spot) -> Option<CompactId> {
        let family = self.families.iter().find(|(_, own)| *own == space)?.0;
        Some(CompactId { family, number })
    }
}
