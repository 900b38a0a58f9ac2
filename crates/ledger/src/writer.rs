//! The changes of one write, and the rules that they keep.

use std::collections::BTreeMap;
use std::ops::Deref;

use frostline_key::Digest;
use frostline_segment::Absorbed;

use crate::index::{Found, MAX_ROWS, Mark};
use crate::{Binding, Book, CompactId, Family, LedgerError};

/// A write in progress. It derefs to the [`Book`], which shows the changes made so far.
///
/// The ids that it returns are real only once the write has returned `Ok`.
#[derive(Debug)]
pub struct Writer<'a> {
    pub(crate) book: &'a mut Book,
    /// What is durable. Dropping the writer undoes the rest.
    pub(crate) committed: Mark,
    pub(crate) alias_digests: BTreeMap<CompactId, Digest>,
    pub(crate) absorbed: Vec<Absorbed>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(book: &'a mut Book) -> Self {
        Self {
            committed: book.index.mark(),
            book,
            alias_digests: BTreeMap::new(),
            absorbed: Vec::new(),
        }
    }

    /// The number of the segment that will hold this write's records. Segment 1 never holds any.
    pub(crate) fn pending_segment(&self) -> u64 {
        self.chain.last_number().max(1) + 1
    }

    /// Whether the write has anything to commit.
    pub(crate) fn has_changes(&self) -> bool {
        self.index.mark() != self.committed || !self.absorbed.is_empty()
    }

    /// The family `name`, which is added if it is new. A base that disagrees is an error.
    pub fn add_family(&mut self, name: &str, base: &str) -> Result<Family, LedgerError> {
        match (self.index.families.named(name), self.index.families.with_base(base)) {
            (None, None) => Ok(self.book.index.families.add(name, base, &self.book.series)?),
            (Some(family), owner) if owner == Some(family) => Ok(family),
            (Some(family), _) => Err(LedgerError::OtherBase {
                family: name.into(),
                stored: self.space(family).base().into(),
                given: base.into(),
            }),
            (None, Some(owner)) => Err(LedgerError::BaseTaken {
                base: base.into(),
                owner: self.family_name(owner).into(),
                family: name.into(),
            }),
        }
    }

    /// Makes room for this many new keys, which speeds up a long run of [`Self::assign`].
    pub fn reserve(&mut self, keys: usize) {
        self.book.index.reserve(keys);
    }

    /// The id of `key` in `family`: the one that it was assigned, or else the next.
    ///
    /// It is an error if the key is an alias, or has an id of another family.
    #[inline]
    pub fn assign(&mut self, key: &str, family: Family) -> Result<Binding, LedgerError> {
        let found = self.index.find(key);
        match found.row {
            Some(row) => self.expect_assigned(key, self.index.binding(row), family),
            None => self.bind(found, self.id_after(family, 0)?, false),
        }
    }

    /// [`Self::assign`] for each key in turn, but faster. On an error, earlier keys stay assigned.
    pub fn assign_all(
        &mut self,
        keys: &[impl AsRef<str> + Sync],
        family: Family,
    ) -> Result<Vec<Binding>, LedgerError> {
        let known = self.bindings_of(keys);
        self.reserve(known.iter().filter(|known| known.is_none()).count());
        let assign = |(known, key): (Option<Binding>, &_)| match known {
            Some(binding) => self.expect_assigned(AsRef::as_ref(key), binding, family),
            None => self.assign(AsRef::as_ref(key), family),
        };
        known.into_iter().zip(keys).map(assign).collect()
    }

    /// Makes the new `key` share `id`. `content` is the digest that the id's entry has now.
    ///
    /// Nothing changes if the key is that alias already. Any other binding is an error.
    pub fn alias(
        &mut self,
        key: &str,
        id: CompactId,
        content: Option<Digest>,
    ) -> Result<Binding, LedgerError> {
        let found = self.index.find(key);
        match found.row.map(|row| self.index.binding(row)) {
            None => self.bind_alias(found, id, content),
            Some(binding) if binding.alias && binding.id == id => Ok(binding),
            Some(binding) => Err(self.already_bound(key, binding)),
        }
    }

    /// Gives the alias `key` a new id of its own in `family`. The old binding stays in the history.
    pub fn split(&mut self, key: &str, family: Family) -> Result<Binding, LedgerError> {
        match self.find_bound(key)? {
            (found, binding) if binding.alias => self.bind(found, self.id_after(family, 0)?, false),
            (_, binding) => Err(self.already_bound(key, binding)),
        }
    }

    /// Makes `key`, which has an id of its own, an alias of another `id`. Its old id is never reused.
    pub fn join(
        &mut self,
        key: &str,
        id: CompactId,
        content: Option<Digest>,
    ) -> Result<Binding, LedgerError> {
        match self.find_bound(key)? {
            (found, binding) if !binding.alias && binding.id != id => {
                self.bind_alias(found, id, content)
            }
            (_, binding) => Err(self.already_bound(key, binding)),
        }
    }

    fn find_bound<'k>(&self, key: &'k str) -> Result<(Found<'k>, Binding), LedgerError> {
        let found = self.index.find(key);
        let row = found.row.ok_or_else(|| LedgerError::UnknownKey(key.into()))?;
        Ok((found, self.index.binding(row)))
    }

    #[inline]
    fn expect_assigned(
        &self,
        key: &str,
        binding: Binding,
        family: Family,
    ) -> Result<Binding, LedgerError> {
        if binding.alias {
            Err(self.already_bound(key, binding))
        } else if binding.id.family != family {
            let family = self.family_name(family).into();
            Err(LedgerError::OtherFamily { key: key.into(), id: self.id(binding.id), family })
        } else {
            Ok(binding)
        }
    }

    fn already_bound(&self, key: &str, binding: Binding) -> LedgerError {
        let (key, id) = (key.into(), self.id(binding.id));
        if binding.alias {
            LedgerError::IsAlias { key, id }
        } else {
            LedgerError::IsAssigned { key, id }
        }
    }

    /// The next id of `family` whose number is also above `floor`.
    #[inline]
    pub(crate) fn id_after(&self, family: Family, floor: u64) -> Result<CompactId, LedgerError> {
        match self.highest_number(family).max(floor).checked_add(1) {
            Some(number) => Ok(CompactId { family, number }),
            None => Err(LedgerError::NumbersExhausted(self.family_name(family).into())),
        }
    }

    pub(crate) fn bind_alias(
        &mut self,
        found: Found<'_>,
        id: CompactId,
        content: Option<Digest>,
    ) -> Result<Binding, LedgerError> {
        if self.index.assignment(id).is_none() {
            return Err(LedgerError::UnknownId(self.id(id).into()));
        }
        if let Some(content) = content
            && *self.alias_digests.entry(id).or_insert(content) != content
        {
            return Err(LedgerError::TwoDigests(self.id(id)));
        }
        self.bind(found, id, true)
    }

    #[inline]
    pub(crate) fn bind(
        &mut self,
        found: Found<'_>,
        id: CompactId,
        alias: bool,
    ) -> Result<Binding, LedgerError> {
        if self.index.row_count() as usize + 1 >= MAX_ROWS {
            return Err(LedgerError::Full);
        }
        let binding = Binding { id, alias, segment: self.pending_segment() };
        self.book.index.push(found, binding);
        Ok(binding)
    }
}

impl Deref for Writer<'_> {
    type Target = Book;

    fn deref(&self) -> &Book {
        self.book
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.book.index.rewind(self.committed);
    }
}
