//! Opening a ledger for writing, and committing a write.

use std::ops::Range;
use std::time::SystemTime;
use std::{fmt, mem};

use frostline_key::{Id, check_series};
use frostline_segment::{Draft, Header, LedgerId, SegmentStore, StoreError, retry, timestamp};

use crate::{Book, Create, LedgerError, Options, Witness, Writer};

/// A ledger that can be written. It holds the writer's turn only during a write.
pub struct Ledger {
    pub(crate) store: Box<dyn SegmentStore>,
    pub(crate) book: Book,
    pub(crate) options: Options,
}

impl Ledger {
    /// Reads and verifies the ledger in `store`, and checks it against every witness.
    /// It writes nothing and takes no lock.
    pub fn open(store: impl SegmentStore + 'static, options: Options) -> Result<Self, LedgerError> {
        let ledger = Self::load(Box::new(store), options)?;
        check(&ledger.book, &ledger.options)?;
        Ok(ledger)
    }

    /// Leaves the witnesses unchecked until the first write.
    pub(crate) fn load(
        mut store: Box<dyn SegmentStore>,
        mut options: Options,
    ) -> Result<Self, LedgerError> {
        let series = options.series.clone().unwrap_or_else(|| "1".into());
        check_series(&series)?;
        let pins = &options.trusted_keys;
        let is_pinned = options.signers.iter().any(|key| pins.contains(&key.fingerprint()));
        if !(is_pinned || pins.is_empty() || options.signers.is_empty()) {
            return Err(LedgerError::UntrustedSigner);
        }
        // The witness is read first: one that moves on while the ledger is read would seem ahead of it.
        let known = Witness::known_to(&mut store);
        let mut book = Book::empty(store.location(), series);
        retry(options.patience, LedgerError::is_passing, || book.catch_up(&mut store, pins))?;
        options.witnesses.extend(known?);
        Ok(Self { store, book, options })
    }

    /// The ledger as of the last open or write.
    pub fn book(&self) -> &Book {
        &self.book
    }

    /// What each write checks the ledger against.
    pub fn witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.options.witnesses.iter().filter(|witness| witness.concerns(&self.book))
    }

    /// Adds a witness, which each later write checks once it has caught up.
    pub fn add_witness(&mut self, witness: Witness) {
        self.options.witnesses.push(witness);
    }

    /// Takes the writer's turn, catches up with other writers, runs `work`, and commits its changes
    /// as one signed segment. The result comes back only once that segment is durable.
    ///
    /// If `work` fails or changes nothing, no byte is written.
    pub fn write<T, E: From<LedgerError>>(
        &mut self,
        work: impl FnOnce(&mut Writer<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.attempt(work)?
    }

    /// Like [`Self::write`], but runs `work` again if another writer wins the race or the store
    /// is unavailable for a while.
    pub fn write_with_retry<T, E: From<LedgerError>>(
        &mut self,
        mut work: impl FnMut(&mut Writer<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        retry(self.options.patience, LedgerError::is_passing, || self.attempt(&mut work))?
    }

    /// Runs `work` and undoes it. It needs no signer and takes no lock; its new ids are not real.
    pub fn dry_run<T>(&mut self, work: impl FnOnce(&mut Writer<'_>) -> T) -> T {
        work(&mut Writer::new(&mut self.book))
    }

    /// The ids of `keys` in `family`, assigned where they are new.
    pub fn assign(
        &mut self,
        keys: &[impl AsRef<str> + Sync],
        family: &str,
    ) -> Result<Vec<Id>, LedgerError> {
        let bindings =
            self.write_with_retry(|writer| writer.assign_all(keys, writer.family(family)?))?;
        Ok(bindings.into_iter().map(|binding| self.book.id(binding.id)).collect())
    }

    /// The outer error is the ledger's, and the inner one is `work`'s.
    fn attempt<T, E>(
        &mut self,
        work: impl FnOnce(&mut Writer<'_>) -> Result<T, E>,
    ) -> Result<Result<T, E>, LedgerError> {
        self.in_turn(|store, book, options| {
            let mut writer = Writer::new(book);
            let outcome = work(&mut writer);
            if outcome.is_ok() && writer.has_changes() {
                commit(&mut writer, store, options)?;
            }
            Ok(outcome)
        })
    }

    /// Runs `work` with the turn held and the book up to date.
    pub(crate) fn in_turn<T>(
        &mut self,
        work: impl FnOnce(&mut dyn SegmentStore, &mut Book, &Options) -> Result<T, LedgerError>,
    ) -> Result<T, LedgerError> {
        let Self { store, book, options } = self;
        let turn = Turn(store);
        retry(options.patience, LedgerError::is_passing, || {
            turn.0.end_turn();
            turn.0.begin_turn().map_err(|error| LedgerError::writing(&book.location, error))?;
            book.catch_up(turn.0, &options.trusted_keys)
        })?;
        check(book, options)?;
        let outcome = work(turn.0, book, options)?;
        if book.exists() {
            options.create = Create::Never;
        }
        Ok(outcome)
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ledger({})", self.book.location)
    }
}

/// Ends the turn however the write ends.
pub(crate) struct Turn<'a>(pub(crate) &'a mut dyn SegmentStore);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.end_turn();
    }
}

pub(crate) fn check(book: &Book, options: &Options) -> Result<(), LedgerError> {
    for witness in options.witnesses.iter().filter(|witness| witness.concerns(book)) {
        book.check_witness(witness)?;
    }
    let location = book.location.clone();
    match (options.create, book.exists(), &options.series) {
        (Create::Never, false, _) => Err(LedgerError::Missing { location }),
        (Create::New, true, _) => Err(LedgerError::Exists { location }),
        (_, _, Some(given)) if *given != book.series => {
            Err(LedgerError::OtherSeries { stored: book.series.clone(), given: given.clone() })
        }
        _ => Ok(()),
    }
}

pub(crate) fn commit(
    writer: &mut Writer<'_>,
    store: &mut dyn SegmentStore,
    options: &Options,
) -> Result<(), LedgerError> {
    if options.signers.is_empty() {
        return Err(LedgerError::NoSigner);
    }
    let location = writer.location.clone();
    let failed = |error| LedgerError::writing(&location, error);
    let header = match writer.chain.header() {
        Some(header) => header,
        None => {
            let ledger = LedgerId::random().map_err(StoreError::failed).map_err(failed)?;
            Header { ledger, series: writer.series.clone() }
        }
    };
    let bare = Draft {
        header,
        created_at: timestamp(SystemTime::now()),
        bases: writer.index.families.bases(),
        alias_digests: Default::default(),
        absorbed: Vec::new(),
    };
    let digests = writer.alias_digests.iter().map(|(id, digest)| (writer.id(*id).into(), *digest));
    let full = Draft {
        alias_digests: digests.collect(),
        absorbed: mem::take(&mut writer.absorbed),
        ..bare.clone()
    };
    let (rows, is_new) = (writer.committed.rows..writer.index.row_count(), !writer.exists());
    let mut append = |draft, rows: Range<u32>| {
        let Book { chain, index, .. } = &mut *writer.book;
        chain
            .append(store, draft, index.batches(rows.clone()), &options.signers, options.patience)
            .map_err(failed)?;
        writer.committed.rows = rows.end;
        writer.committed.families = index.families.all().len();
        Ok(())
    };
    if is_new {
        // As in httk, the first segment is empty.
        append(bare, 0..0)?;
    }
    if is_new && rows.is_empty() { Ok(()) } else { append(full, rows) }
}
