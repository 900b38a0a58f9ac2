//! A verified ledger in memory, and the questions that it answers.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{iter, thread};

use frostline_key::{Digest, Id, Space};
use frostline_segment::{
    Chain, Checkpoint, Fingerprint, IndexPlace, Indexable, Overtaken, Problem, Segment,
    SegmentStore, StoreError, retry,
};
use frostline_system::threads;

use crate::index::Index;
use crate::{
    Binding, BindingChange, CompactId, Family, LedgerError, TrustedSigner, Witness, private_index,
};

/// How long a reader that has no options waits for a store that is unavailable.
const READ_PATIENCE: Duration = Duration::from_secs(5);
const KEYS_PER_THREAD: usize = 8 * 1024;
const KEYS_PER_SHARE: usize = 512;

/// One snapshot of a ledger, with every segment verified. Lookups take constant time.
#[derive(Clone, Debug)]
pub struct Book {
    pub(crate) location: String,
    pub(crate) series: String,
    pub(crate) chain: Chain,
    pub(crate) index: Index,
}

impl Book {
    /// Reads and verifies the ledger in `store`, without a lock. If there are `trusted_keys`, one
    /// of them must have signed each segment.
    pub fn read(
        store: &mut dyn SegmentStore,
        trusted_keys: &[Fingerprint],
    ) -> Result<Self, LedgerError> {
        let trusted: Vec<_> = trusted_keys.iter().copied().map(Into::into).collect();
        Self::read_trusting(store, &trusted)
    }

    /// [`Self::read`], with signers that may each be trusted for only some segments.
    pub fn read_trusting(
        store: &mut dyn SegmentStore,
        trusted: &[TrustedSigner],
    ) -> Result<Self, LedgerError> {
        let mut book = Self::empty(store.location(), String::new());
        retry(READ_PATIENCE, LedgerError::is_transient, || book.catch_up(store, trusted))?;
        if book.exists() { Ok(book) } else { Err(LedgerError::Missing { location: book.location }) }
    }

    /// Takes in what other writers have added to `store`, verifying only that. It takes no lock.
    ///
    /// If the ledger was replaced by a merge that has all of this book, as after `git pull`, it is
    /// read anew, and earlier [`Family`] handles mean nothing. On an error the book is unchanged.
    pub fn refresh(
        &mut self,
        store: &mut dyn SegmentStore,
        trusted: &[TrustedSigner],
    ) -> Result<(), LedgerError> {
        match (self.catch_up(store, trusted), self.checkpoint()) {
            (Err(LedgerError::Damaged { damage, .. }), Some(seen))
                if damage.problem == Problem::Replaced =>
            {
                let mut anew = Self::empty(store.location(), self.series.clone());
                anew.catch_up(store, trusted)?;
                anew.check_witness(&Witness::new("this program", seen).holding(|_| Ok(false)))?;
                *self = anew;
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    pub(crate) fn empty(location: String, series: String) -> Self {
        Self { location, series, chain: Chain::default(), index: Index::default() }
    }

    pub(crate) fn catch_up(
        &mut self,
        store: &mut dyn SegmentStore,
        trusted: &[TrustedSigner],
    ) -> Result<(), LedgerError> {
        let (mark, known) = (self.index.mark(), self.chain.last_number());
        let place = store.indexable().filter(|_| !self.exists()).and_then(Indexable::index_place);
        let verified = Overtaken::read_past(|| {
            let verified = match &place {
                Some(place) => self.read_with_index(store, place),
                None => self.chain.catch_up(store, &mut self.index),
            };
            verified.inspect_err(|_| self.index.rewind(mark))
        });
        let verified = verified.map_err(|error| LedgerError::reading(&self.location, error));
        if let Err(error) = verified.and_then(|()| self.check_signers(trusted, known, None)) {
            self.chain.truncate(known);
            self.index.rewind(mark);
            return Err(error);
        }
        if let Some(header) = self.chain.header() {
            self.series = header.series;
        }
        Ok(())
    }

    /// Fills an empty book from the private index, or else verifies all and saves one.
    fn read_with_index(
        &mut self,
        store: &mut dyn SegmentStore,
        place: &IndexPlace,
    ) -> Result<(), StoreError> {
        if let Some((mut chain, mut index)) = private_index::load(place, store)
            && chain.catch_up(store, &mut index).is_ok()
        {
            (self.chain, self.index) = (chain, index);
            return Ok(());
        }
        let imprint = store.indexable().and_then(Indexable::imprint);
        self.chain.catch_up(store, &mut self.index)?;
        imprint.and_then(|it| private_index::save(place, store, it, (&self.chain, &self.index)));
        Ok(())
    }

    /// The ledger as it was when `witness` saw it, or just after the merge that absorbed what it saw,
    /// which includes this copy's splits, joins and renames up to that merge.
    /// Families that were added later are still listed.
    pub fn as_of(mut self, witness: &Witness) -> Result<Self, LedgerError> {
        let segment = self.check_witness(witness)?.segment();
        self.chain.truncate(segment);
        self.index.rewind(self.index.mark_after(segment, self.rows_through(segment)));
        Ok(self)
    }

    /// Where the ledger is kept.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// False for a ledger that its first write will create.
    pub fn exists(&self) -> bool {
        self.chain.last_number() > 0
    }

    /// The series of all of its ids.
    pub fn series(&self) -> &str {
        &self.series
    }

    /// The segments, in order, each with its signers.
    pub fn segments(&self) -> &[Segment] {
        self.chain.segments()
    }

    /// Everyone who signed, with the number of segments that they signed.
    pub fn signers(&self) -> BTreeMap<Fingerprint, u64> {
        let mut counts = BTreeMap::new();
        for signer in self.segments().iter().flat_map(|segment| &segment.signers) {
            *counts.entry(signer.key).or_default() += 1;
        }
        counts.into_iter().map(|(key, count)| (key.fingerprint(), count)).collect()
    }

    /// The checkpoint at the last committed segment, if the ledger [exists](Self::exists).
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        self.checkpoint_at(self.chain.last_number())
    }

    /// The checkpoint at a committed segment.
    pub fn checkpoint_at(&self, segment: u64) -> Option<Checkpoint> {
        self.chain.checkpoint_at(segment)
    }

    /// The families. Handles are numbered from 0, in this order.
    pub fn families(&self) -> impl ExactSizeIterator<Item = Family> + use<> {
        self.index.families.all()
    }

    /// The families that the write in progress has added.
    pub fn pending_families(&self) -> impl Iterator<Item = Family> + use<> {
        self.families().skip(self.segments().last().map_or(0, |last| last.subject.bases.len()))
    }

    /// The family with this name.
    pub fn family(&self, name: &str) -> Result<Family, LedgerError> {
        self.index.families.named(name).ok_or_else(|| LedgerError::UnknownFamily {
            family: name.into(),
            known: self.index.families.bases().into_keys().collect(),
        })
    }

    /// A family's name.
    pub fn family_name(&self, family: Family) -> &str {
        &self.index.families[family].name
    }

    /// A family's base and series, which spell its ids.
    #[inline]
    pub fn space(&self, family: Family) -> &Space {
        &self.index.families[family].space
    }

    /// The highest number ever assigned in a family, or 0.
    pub fn highest_number(&self, family: Family) -> u64 {
        self.index.families[family].numbers.highest()
    }

    /// Spells an id.
    pub fn id(&self, id: CompactId) -> Id {
        self.space(id.family).id(id.number)
    }

    /// The id with this spelling, if the ledger ever assigned it.
    pub fn find_id(&self, id: &str) -> Result<CompactId, LedgerError> {
        self.index.assigned_id(id).ok_or_else(|| LedgerError::UnknownId(id.into()))
    }

    /// How many keys are bound.
    pub fn key_count(&self) -> usize {
        self.index.key_count()
    }

    /// The id that `key` has now.
    pub fn lookup(&self, key: &str) -> Option<Id> {
        self.binding(key).map(|binding| self.id(binding.id))
    }

    /// The newest binding of `key`.
    #[inline]
    pub fn binding(&self, key: &str) -> Option<Binding> {
        self.index.bound_row(key).map(|row| self.index.binding(row))
    }

    /// The `seq` of the record that made the newest binding of `key`. A later record has a higher one.
    pub fn seq_of(&self, key: &str) -> Option<u64> {
        self.index.bound_row(key).map(|row| u64::from(row) + 1)
    }

    /// The newest binding of each key. For many keys this is several times faster than one at a time.
    pub fn bindings_of(&self, keys: &[impl AsRef<str> + Sync]) -> Vec<Option<Binding>> {
        let mut bindings = vec![None; keys.len()];
        if keys.len() <= KEYS_PER_THREAD || self.key_count() == 0 {
            self.index.find_all(keys, &mut bindings);
            return bindings;
        }
        // Small shares, since one core may be busy with reading the next keys.
        let shares =
            Mutex::new(keys.chunks(KEYS_PER_SHARE).zip(bindings.chunks_mut(KEYS_PER_SHARE)));
        let next_share = || shares.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work =
            || iter::from_fn(next_share).for_each(|(keys, found)| self.index.find_all(keys, found));
        thread::scope(|scope| {
            for _ in 1..keys.len().div_ceil(KEYS_PER_THREAD).min(threads::limit()) {
                threads::spawn(scope, work);
            }
            work();
        });
        bindings
    }

    /// The keys of [`Self::bindings`], in blocks for threads to share.
    pub fn key_blocks(&self) -> impl Iterator<Item = impl Iterator<Item = &str> + Send> {
        const BLOCK_ROWS: u32 = 1 << 15;
        let rows = self.index.row_count();
        (0..rows).step_by(BLOCK_ROWS as usize).map(move |first| {
            let block = first..rows.min(first.saturating_add(BLOCK_ROWS));
            block.filter(|row| self.index.is_current(*row)).map(|row| self.index.key(row))
        })
    }

    /// Every key with its newest binding, in the order in which those were made.
    pub fn bindings(&self) -> impl Iterator<Item = (&str, Binding)> {
        let rows = (0..self.index.row_count()).filter(|row| self.index.is_current(*row));
        rows.map(|row| (self.index.key(row), self.index.binding(row)))
    }

    /// The newest change of each key that was bound, or bound again, after `segment`.
    pub fn changed_after(&self, segment: u64) -> impl Iterator<Item = BindingChange<'_>> {
        let rows = self.rows_through(segment)..self.index.row_count();
        rows.filter(|row| self.index.is_current(*row)).map(|row| self.index.change(row))
    }

    /// Every change after `segment`, oldest first, superseded or not.
    pub fn history_after(&self, segment: u64) -> impl Iterator<Item = BindingChange<'_>> {
        (self.rows_through(segment)..self.index.row_count()).map(|row| self.index.change(row))
    }

    /// The key that `id` was assigned to, by its newest name, unless it has since left the id.
    pub fn owner(&self, id: CompactId) -> Option<&str> {
        let row = self.index.through_renames(self.index.assignment(id)?).last()?;
        self.index.is_current(row).then(|| self.index.key(row))
    }

    /// The keys that are bound to `id` now: its owner, then its aliases.
    pub fn keys_of(&self, id: CompactId) -> impl Iterator<Item = &str> {
        let rows = self.index.rows_of(id).filter(|row| self.index.is_current(*row));
        rows.map(|row| self.index.key(row))
    }

    /// The keys that are aliases of `id` now, oldest first.
    pub fn aliases(&self, id: CompactId) -> impl Iterator<Item = (&str, Binding)> {
        let rows = self.index.alias_rows(id).filter(|row| self.index.is_current(*row));
        rows.map(|row| (self.index.key(row), self.index.binding(row)))
    }

    /// The content digest that the target of `key`'s committed `alias` had when the alias was made,
    /// if its writer recorded one.
    pub fn alias_digest(&self, key: &str, alias: Binding) -> Option<Digest> {
        if !alias.alias {
            return None;
        }
        let row = self.index.key_rows(key).find(|row| self.index.binding(*row) == alias)?;
        // A renamed alias keeps what was recorded under its first name.
        let first = self.index.before_renames(row);
        let (key, alias) = (self.index.key(first), self.index.binding(first));
        let subject = &self.chain.segment(alias.segment)?.subject;
        let id = self.id(alias.id);
        let merged = subject.absorbed.first().and_then(|it| it.alias_digests.get(&id)?.get(key));
        merged.or_else(|| subject.alias_digests.get(id.as_str())).copied()
    }

    /// Every binding that `key` has had, and each rename that took one from it, oldest first.
    pub fn key_history(&self, key: &str) -> Vec<BindingChange<'_>> {
        let with_rename = |row| [Some(row), self.index.renamed_to(row)];
        self.changes_in_order(self.index.key_rows(key).flat_map(with_rename).flatten().collect())
    }

    /// Every change that gave `id` to a key or took it from one, oldest first.
    pub fn id_history(&self, id: CompactId) -> Vec<BindingChange<'_>> {
        let with_end = |row| [Some(row), self.index.rebound_by(row)];
        self.changes_in_order(self.index.rows_of(id).flat_map(with_end).flatten().collect())
    }

    fn changes_in_order(&self, mut rows: Vec<u32>) -> Vec<BindingChange<'_>> {
        rows.sort_unstable();
        rows.dedup();
        rows.into_iter().map(|row| self.index.change(row)).collect()
    }

    /// How many rows the committed segments up to `segment` hold.
    pub(crate) fn rows_through(&self, segment: u64) -> u32 {
        let last = self.chain.segment(segment.min(self.chain.last_number()));
        last.map_or(0, |last| (last.subject.end() - 1) as u32)
    }
}
