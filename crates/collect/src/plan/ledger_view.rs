//! The ledger as a plan sees it: absent, read-only, or open for writing.

use frostline_key::{Digest, IdParts, Space};
use frostline_ledger::{
    Binding, Book, Checkpoint, CompactId, Family, LedgerError, Standing, Writer,
};
use frostline_sources::contents::SourceEntry;
use frostline_store::IdKind;

use super::id_table::{IdHandle, IdTable};
use crate::error::CollectError;
use crate::numbering::Numbering;
use crate::options::Options;
use crate::report::Instability;

/// What a plan may do with the ledger.
pub(crate) enum LedgerMode<'a, 'w> {
    /// There is none.
    Absent,
    /// It can only be read, for want of a key to sign with.
    Unsigned(&'a Book),
    /// It is read as it was at an earlier checkpoint.
    AsOf {
        book: &'a Book,
        latest: &'a Book,
        /// Whether the result counts only if it is a Version that once existed.
        is_cited: bool,
    },
    Write(&'a mut Writer<'w>),
}

impl LedgerMode<'_, '_> {
    pub(crate) fn book(&self) -> Option<&Book> {
        match self {
            Self::Absent => None,
            Self::Unsigned(book) | Self::AsOf { book, .. } => Some(book),
            Self::Write(writer) => Some(writer),
        }
    }
}

/// The id that the ledger binds a key to.
#[derive(Clone, Copy)]
pub(super) struct BoundId {
    pub(super) id: IdHandle,
    /// The segment that made the binding.
    pub(super) segment: u64,
    pub(super) is_alias: bool,
}

/// The ledger, with its ids as [`IdHandle`]s.
pub(super) struct LedgerView<'v, 'a, 'w> {
    mode: &'v mut LedgerMode<'a, 'w>,
    pub(super) numbering: &'v Numbering,
    /// By [`Family::index`], each family and the space of its handles.
    families: Vec<(Family, u32)>,
    pub(super) assigned: u64,
    pub(super) aliased: u64,
}

impl<'v, 'a, 'w> LedgerView<'v, 'a, 'w> {
    pub(super) fn new(
        mode: &'v mut LedgerMode<'a, 'w>,
        numbering: &'v Numbering,
        ids: &mut IdTable<'_>,
    ) -> Self {
        let mut families = Vec::new();
        if let Some(book) = mode.book() {
            let with_space = |family| (family, ids.space(book.space(family), IdKind::Ledger));
            families.extend(book.families().map(with_space));
        }
        Self { mode, numbering, families, assigned: 0, aliased: 0 }
    }

    pub(super) fn book(&self) -> Option<&Book> {
        self.mode.book()
    }

    /// The ledger's writer, or the reason why a new key cannot be bound.
    pub(super) fn writer(&mut self) -> Result<&mut Writer<'w>, Instability> {
        match self.mode {
            LedgerMode::Absent => Err(Instability::NoLedger),
            LedgerMode::Unsigned(_) => Err(Instability::NoSigningKey),
            LedgerMode::AsOf { .. } => Err(Instability::NotBoundThen),
            LedgerMode::Write(writer) => Ok(writer),
        }
    }

    /// The ledger's writer, for a change that cannot be done without.
    pub(super) fn signed_writer(&mut self) -> Result<&mut Writer<'w>, LedgerError> {
        self.writer().map_err(|_| LedgerError::NoSigner)
    }

    /// The ledger as it is now, if it is read as it was earlier.
    pub(super) fn latest(&self) -> Option<&Book> {
        match &self.mode {
            LedgerMode::AsOf { latest, .. } => Some(latest),
            _ => None,
        }
    }

    /// Whether the collect brings back a Version that once existed. Its keys are then not questioned,
    /// since it must come out as it was, even if it would be refused as new.
    pub(super) fn is_rebuilding(&self, options: &Options) -> bool {
        self.is_cited() || options.expect_digest.is_some()
    }

    /// Whether the ledger is read as it was earlier, for a Version of that time and nothing else.
    pub(super) fn is_cited(&self) -> bool {
        matches!(self.mode, LedgerMode::AsOf { is_cited: true, .. })
    }

    pub(super) fn is_writable(&self) -> bool {
        matches!(self.mode, LedgerMode::Write(_))
    }

    /// What `key` is bound to.
    pub(super) fn find(&self, key: &str) -> Option<BoundId> {
        Some(self.bound_id(self.book()?.binding(key)?))
    }

    /// Makes the ledger quicker to bind `keys`: a look-up of many lets their cache misses overlap.
    pub(super) fn prefetch<'k>(&self, keys: impl Iterator<Item = &'k str>) {
        if let LedgerMode::Write(writer) = &self.mode {
            std::hint::black_box(writer.bindings_of(&keys.collect::<Vec<_>>()));
        }
    }

    /// What the thing that the store has as `key`, bound in `segment`, is called now. `None` if a
    /// change of key columns left it behind.
    pub(super) fn name_now<'k>(&'k self, key: &'k str, segment: u64) -> Option<&'k str> {
        let Some(book) = self.book() else { return Some(key) };
        // A store-minted key has no segment to start from.
        book.name_now(key, segment).map(|name| book.renamed_to(name).unwrap_or(name))
    }

    #[inline]
    pub(super) fn has_aliases(&self, id: IdHandle) -> bool {
        self.ask(id, |book, id| book.aliases(id).next().is_some()).unwrap_or(false)
    }

    /// How many keys are bound to `id`.
    pub(super) fn key_count(&self, id: IdHandle) -> usize {
        self.ask(id, |book, id| book.keys_of(id).count()).unwrap_or(0)
    }

    pub(super) fn is_withdrawn(&self, id: IdHandle) -> bool {
        self.ask(id, |book, id| book.withdrawal(id).is_some()).unwrap_or(false)
    }

    /// The content that the keys of `id` were last known to share.
    pub(super) fn shared_content(&self, id: IdHandle) -> Option<Digest> {
        self.ask(id, Book::shared_content)?
    }

    /// Says whether the ledger could be written.
    pub(super) fn record_shared_content(
        &mut self,
        id: IdHandle,
        content: Digest,
    ) -> Result<bool, LedgerError> {
        match (self.compact(id), self.writer()) {
            (Some(id), Ok(writer)) => writer.record_shared_content(id, content).map(|()| true),
            _ => Ok(false),
        }
    }

    #[inline]
    fn ask<T>(&self, id: IdHandle, question: impl FnOnce(&Book, CompactId) -> T) -> Option<T> {
        Some(question(self.book()?, self.compact(id)?))
    }

    /// The base and series of the family `name`, if the ledger has it.
    pub(super) fn space_of(&self, name: &str) -> Option<&Space> {
        let book = self.book()?;
        Some(book.space(book.family(name).ok()?))
    }

    /// Whether `id` is one of the family `name`.
    pub(super) fn is_in_family(&self, id: IdHandle, name: &str) -> bool {
        self.ask(id, |book, id| book.family_name(id.family) == name).unwrap_or(false)
    }

    /// Whether the ledger or the store has issued `id`, or could.
    pub(super) fn could_issue(&self, id: IdParts<'_>) -> bool {
        let minted = &self.numbering.minted;
        let below = id.base.strip_prefix(minted.base());
        let is_a_family = match &self.mode {
            LedgerMode::Absent => false,
            // A book that is read as of a checkpoint lists later families too; its segments do not.
            LedgerMode::Unsigned(book) | LedgerMode::AsOf { book, .. } => {
                let last = book.segments().last();
                last.is_some_and(|last| last.subject.bases.values().any(|base| base == id.base))
            }
            LedgerMode::Write(book) => book.families().any(|it| book.space(it).base() == id.base),
        };
        id.series == minted.series()
            && (below.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) || is_a_family)
    }

    /// The keys whose ids must be decided again by a store that last saw the ledger at `checkpoint`;
    /// `None` if that may be any key.
    pub(super) fn changed_since(&self, checkpoint: &Checkpoint) -> Option<Vec<&str>> {
        let book = self.book()?;
        let standing = book.standing(checkpoint).ok()?;
        // A merge gives the other copy's records new segments.
        let (since, is_merged) = (standing.common(), matches!(standing, Standing::Absorbed { .. }));
        let (mut keys, mut reshared) = (Vec::new(), Vec::new());
        for change in book.changed_after(since) {
            keys.extend((is_merged || change.supersedes.is_some()).then_some(change.key));
            reshared.extend(change.binding.alias.then_some(change.binding.id));
        }
        // A collect into another store may have given an id an alias, or other shared content. That
        // bears on which of its keys keep it.
        let later = book.segments().iter().skip(since as usize);
        let annotations = later.filter_map(|segment| segment.subject.annotations.as_ref());
        let revised = annotations.flat_map(|it| it.shared_content.keys());
        reshared.extend(revised.filter_map(|id| book.find_id(id.as_str()).ok()));
        reshared.sort_unstable();
        reshared.dedup();
        keys.extend(reshared.into_iter().flat_map(|id| book.keys_of(id)));
        Some(keys)
    }

    /// Makes a new key an alias of `shared`, or else gives it the next id of its family.
    /// The inner error says why the ledger cannot be written.
    #[inline]
    pub(super) fn bind(
        &mut self,
        new: SourceEntry<'_>,
        shared: Option<IdHandle>,
        ids: &mut IdTable<'_>,
    ) -> Result<Result<BoundId, Instability>, CollectError> {
        let (shared, numbering) = (shared.and_then(|id| self.compact(id)), self.numbering);
        let writer = match self.writer() {
            Ok(writer) => writer,
            Err(cause) => return Ok(Err(cause)),
        };
        if let Some(id) = shared {
            let binding = writer.alias(new.key, id, Some(new.content.digest()))?;
            self.aliased += 1;
            return Ok(Ok(self.bound_id(binding)));
        }
        let name = new.content.shape().family();
        let binding = if let Ok(family) = writer.family(name) {
            writer.assign(new.key, family)?
        } else {
            let family = writer.add_family(name, &numbering.base_for_new_family(name)?)?;
            let space = ids.space(writer.space(family), IdKind::Ledger);
            let binding = writer.assign(new.key, family)?;
            self.families.push((family, space));
            binding
        };
        self.assigned += 1;
        Ok(Ok(self.bound_id(binding)))
    }

    #[inline]
    pub(super) fn bound_id(&self, binding: Binding) -> BoundId {
        let (space, number) = (self.families[binding.id.family.index()].1, binding.id.number);
        let id = IdHandle { space, number };
        BoundId { id, segment: binding.segment, is_alias: binding.alias }
    }

    /// `id` as the ledger knows it; `None` for a public or store-minted one.
    #[inline]
    fn compact(&self, IdHandle { space, number }: IdHandle) -> Option<CompactId> {
        let family = self.families.iter().find(|(_, own)| *own == space)?.0;
        Some(CompactId { family, number })
    }
}
