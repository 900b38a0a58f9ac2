//! One collect from end to end: read, plan, commit the ledger, publish.

use std::collections::BTreeSet;
use std::thread::{self, Scope};

use frostline_ledger::{Book, Fingerprint};
use frostline_sources::contents::{LinksByManifest, SourceContents};
use frostline_sources::tables::drop_repeated_links;
use frostline_sources::{Source, SourceError};
use frostline_store::{Built, Head, Publication, Scratch, Store, StoreError};
use frostline_system::threads::{self, Task};

use crate::access::{BeforeNewFamilies, LedgerAccess, OpenLedger};
use crate::error::CollectError;
use crate::foreign_ids::check_foreign_ids;
use crate::numbering::Numbering;
use crate::options::{Options, Stage};
use crate::plan::{self, Bindings, LedgerMode, NextGeneration, Plan, SourceKeys};
use crate::public_ids::check_stored_public_ids;
use crate::report::{LedgerReport, Report, WithdrawnKey};
use crate::snapshot::Snapshot;
use crate::state::State;

/// Collects `sources` into `store`, under the ids that `ledger` gives. With no ledger, all ids are
/// store-minted.
///
/// Everything is read and checked before anything is written, and the ledger commits before the
/// store publishes. If another writer moves the store's head first, the collect is planned again.
/// A collect that needs no new id only reads the ledger.
pub fn collect(
    sources: Vec<Source>,
    store: &Store,
    ledger: Option<LedgerAccess>,
    options: &Options,
) -> Result<Report, CollectError> {
    // A collect looks up keys all over the store, and what it fetches goes when it ends.
    let store = &store.clone().with_remote_memory(frostline_store::RemoteMemory::unlimited());
    read_and_publish(sources, store, ledger, options).map_err(|error| match error {
        CollectError::Source(SourceError::Cancelled)
        | CollectError::Store(StoreError::Cancelled) => CollectError::Cancelled,
        error => error,
    })
}

fn read_and_publish(
    sources: Vec<Source>,
    store: &Store,
    ledger: Option<LedgerAccess>,
    options: &Options,
) -> Result<Report, CollectError> {
    options.enter(Stage::Reading);
    // The store comes first, or it could be ahead of the ledger that was read.
    let mut snapshot = Snapshot::read(store)?;
    let scratch = &options.scratch.clone().unwrap_or_else(|| store.scratch());
    let (sources, ledger) = threads::side_by_side(
        || SourceContents::read(sources, &options.for_reading(scratch.clone())),
        || ledger.map(|ledger| ledger.open(&snapshot, options)).transpose(),
    );
    let (mut sources, mut ledger) = (sources?, ledger?);
    let indexes = sources.take_indexes();

    thread::scope(|scope| {
        let reading = Some(threads::spawn(scope, || sources.read_links(indexes)));
        let mut links = DeferredLinks { reading, links: LinksByManifest::new() };
        options.enter(Stage::Planning);
        let keys = SourceKeys::new(&sources)?;
        // An attempt that loses the race for the store has still committed its ids.
        let mut written = LedgerReport::default();
        // Repeated links are rare, so they are looked for only once the store has refused one.
        let mut links_may_repeat = false;
        loop {
            let attempt =
                Attempt { snapshot: &snapshot, keys: &keys, links_may_repeat, scratch, options };
            match attempt.run(ledger.as_mut(), &mut links, &mut written) {
                Err(CollectError::ParallelLinks { .. }) if links.drop_repeats(scratch)? => {}
                Err(CollectError::Store(StoreError::DuplicateLink { .. })) if !links_may_repeat => {
                    links_may_repeat = true;
                }
                Err(CollectError::Store(StoreError::Conflict { .. })) => {
                    options.enter(Stage::Planning);
                    snapshot = Snapshot::read(store)?;
                    ledger.iter_mut().try_for_each(|ledger| ledger.catch_up(&snapshot))?;
                }
                outcome => return outcome,
            }
        }
    })
}

/// One try at a collect, against one state of the store.
struct Attempt<'a> {
    snapshot: &'a Snapshot<'a>,
    keys: &'a SourceKeys<'a>,
    links_may_repeat: bool,
    scratch: &'a Scratch,
    options: &'a Options,
}

/// A plan that has passed every check.
struct Checked {
    plan: Plan,
    numbering: Numbering,
    changes_ledger: bool,
    creates_ledger: bool,
}

type Staging<'s> = Task<'s, Result<Checked, CollectError>>;

impl Attempt<'_> {
    fn run(
        &self,
        mut ledger: Option<&mut OpenLedger>,
        links: &mut DeferredLinks<'_>,
        written: &mut LedgerReport,
    ) -> Result<Report, CollectError> {
        let checked = thread::scope(|scope| {
            self.plan_and_commit(scope, ledger.as_deref_mut(), links, written)?.join()
        })?;
        let book = ledger.map(|open| open.ledger.book());
        if let Some(book) = book {
            written.checkpoint = book.checkpoint();
            written.signers = book.signers().into_keys().collect();
            written.new_signers = new_signers(book, &self.snapshot.head);
        }
        let links = links.get()?;
        let Checked { plan, numbering, .. } = checked;
        let NextGeneration { built, changes, pending_inputs, pending_links } = plan.next;
        let (generation, sources) = (built.generation(), self.keys.sources);
        let withdrawn = book.map(|book| WithdrawnKey::all(generation, book)).transpose()?;
        if !self.options.dry_run {
            self.publish(&built, &numbering, book)?;
        }
        Ok(Report {
            dry_run: self.options.dry_run,
            version: self.options.retain.clone(),
            digest: generation.digest(),
            entries: generation.entry_count(),
            links: generation.link_count(),
            unstable_entries: generation.unstable_count(),
            id_base: numbering.minted.base().into(),
            ledger: written.clone(),
            changes: changes.changes,
            unchanged: changes.unchanged,
            links_added: built.links_added(),
            links_removed: built.links_removed(),
            unstable: changes.unstable,
            reminted: changes.reminted,
            withdrawn: withdrawn.unwrap_or_default(),
            pending_inputs,
            pending_links,
            skipped_links: links.iter().flatten().map(|rows| rows.skipped).sum(),
            repeated_rows: sources.tables.iter().map(|tables| tables.rows.repeated).sum(),
            repeated_links: links.iter().flatten().map(|rows| rows.repeated).sum(),
            skipped_jobs: sources.skipped.clone(),
            sources: sources.records().to_vec(),
        })
    }

    /// Plans, and commits what the plan adds to the ledger. The store's objects are written meanwhile.
    fn plan_and_commit<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        ledger: Option<&mut OpenLedger>,
        links: &mut DeferredLinks<'_>,
        written: &mut LedgerReport,
    ) -> Result<Staging<'s>, CollectError> {
        let mut bindings = Bindings::default();
        let Some(OpenLedger { ledger, is_signed, earlier, cited, before_new_families }) = ledger
        else {
            let checked = self.plan(LedgerMode::Absent, &mut bindings, links, None)?;
            return Ok(self.stage(scope, checked));
        };
        if let Some(book) = earlier {
            let latest = ledger.book();
            let mut plan = |is_cited| {
                self.plan(LedgerMode::AsOf { book, latest, is_cited }, &mut bindings, links, None)
            };
            let mut checked = plan(true)?;
            if cited.is_some_and(|cited| cited != checked.plan.next.built.generation().digest()) {
                drop(checked);
                checked = plan(false)?;
            }
            return Ok(self.stage(scope, checked));
        }
        if !*is_signed {
            let mode = LedgerMode::Unsigned(ledger.book());
            return Ok(self.stage(scope, self.plan(mode, &mut bindings, links, None)?));
        }

        let may_only_read = self.options.dry_run || !bindings.any_missing(self.keys, ledger.book());
        let mut plan = |mode: LedgerMode<'_, '_>| {
            self.plan(mode, &mut bindings, links, before_new_families.as_deref())
        };
        let counts = |it: &Checked| (it.creates_ledger, it.plan.assigned, it.plan.aliased);
        // The writer's turn is not taken for a plan that turns out to add nothing, so that a rebuild
        // works on a ledger that cannot be written.
        let trial = may_only_read.then(|| ledger.dry_run(|it| plan(LedgerMode::Write(it))));
        let ((created, assigned, aliased), staging) = match trial.transpose()? {
            Some(checked) if self.options.dry_run || !checked.changes_ledger => {
                (counts(&checked), self.stage(scope, checked))
            }
            _ => ledger.write_with_retry(|writer| {
                let checked = plan(LedgerMode::Write(writer))?;
                Ok::<_, CollectError>((counts(&checked), self.stage(scope, checked)))
            })?,
        };
        written.created |= created;
        written.assigned += assigned;
        written.aliased += aliased;
        Ok(staging)
    }

    fn plan(
        &self,
        mut mode: LedgerMode<'_, '_>,
        bindings: &mut Bindings,
        links: &mut DeferredLinks<'_>,
        before_new_families: Option<&BeforeNewFamilies>,
    ) -> Result<Checked, CollectError> {
        let (Snapshot { head, base, imported, .. }, options) = (self.snapshot, self.options);
        let has_ledger_ids = base.last_segment() > 0;
        if has_ledger_ids && mode.book().is_none() {
            return Err(CollectError::LedgerNeeded);
        }
        let state = State::load(base)?;
        let staying = state.workspaces.keys().filter(|name| options.keeps_workspace(name));
        let workspaces = self.keys.sources.workspaces().chain(staying.map(String::as_str));
        let numbering = Numbering::settle(options, head, has_ledger_ids, mode.book(), workspaces)?;
        let inputs = plan::Inputs {
            keys: self.keys,
            base,
            state,
            numbering: &numbering,
            links_may_repeat: self.links_may_repeat,
            scratch: self.scratch,
            options,
        };
        let plan = plan::make(inputs, &mut mode, bindings, || links.get())?;

        let (book, next) = (mode.book(), plan.next.built.generation());
        book.map_or(Ok(()), |book| check_stored_public_ids(self.snapshot, book))?;
        let identity = book.and_then(Book::checkpoint).map(|checkpoint| checkpoint.ledger);
        check_foreign_ids(imported, identity.as_ref(), next)?;
        if let Some(expected) = options.expect_digest.filter(|digest| *digest != next.digest()) {
            return Err(CollectError::OtherDigest { expected, built: next.clone() });
        }
        if let Some(name) = &options.retain {
            head.check_name(name, next.digest())?;
        }
        let changes_ledger = matches!(&mode, LedgerMode::Write(writer) if writer.has_changes());
        let creates_ledger = changes_ledger && identity.is_none();
        if let Some((ask, book)) = before_new_families.zip(book)
            && book.pending_families().next().is_some()
        {
            ask(&numbering.minted, book).map_err(CollectError::Caller)?;
        }
        options.check_cancelled()?;
        Ok(Checked { plan, numbering, changes_ledger, creates_ledger })
    }

    /// Starts to write the new generation's objects, which nothing refers to yet.
    fn stage<'s>(&'s self, scope: &'s Scope<'s, '_>, mut checked: Checked) -> Staging<'s> {
        threads::spawn(scope, move || {
            if !self.options.dry_run && !checked.plan.next.built.is_unchanged() {
                self.options.enter(Stage::Writing);
                self.snapshot.store.stage(&mut checked.plan.next.built)?;
            }
            Ok(checked)
        })
    }

    fn publish(
        &self,
        built: &Built,
        numbering: &Numbering,
        book: Option<&Book>,
    ) -> Result<(), StoreError> {
        let mut settings = self.options.settings.clone();
        // A base that was made up for no workspace is not worth keeping.
        if built.generation().entry_count() > 0 || numbering.is_given {
            settings.extend(numbering.settings());
        }
        let publication = Publication {
            checkpoint: book.and_then(|book| book.checkpoint_at(built.generation().last_segment())),
            witness: book.and_then(Book::checkpoint),
            settings,
            retain: self.options.retain.clone(),
        };
        self.snapshot.store.publish(built, &publication).map(drop)
    }
}

/// Who has signed only segments that the store with this `head` has not seen.
fn new_signers(book: &Book, head: &Head) -> Vec<Fingerprint> {
    let seen = head.witness().and_then(|checkpoint| book.standing(checkpoint).ok());
    let seen = seen.map_or(0, |standing| standing.common() as usize);
    let (earlier, later) = book.segments().split_at(seen.min(book.segments().len()));
    let [earlier, later] = [earlier, later].map(|segments| {
        let signers = segments.iter().flat_map(|segment| &segment.signers);
        signers.map(|signer| signer.key).collect::<BTreeSet<_>>()
    });
    later.difference(&earlier).map(|key| key.fingerprint()).collect()
}

/// The links of the tables, which are read while ids are allocated.
struct DeferredLinks<'s> {
    reading: Option<Task<'s, Result<LinksByManifest, SourceError>>>,
    links: LinksByManifest,
}

impl DeferredLinks<'_> {
    /// An error is given once; the collect ends with it.
    fn get(&mut self) -> Result<&LinksByManifest, CollectError> {
        if let Some(reading) = self.reading.take() {
            self.links = reading.join()?;
        }
        Ok(&self.links)
    }

    /// Drops each link that repeats another exactly, and says whether there was one. Looking for
    /// them waits until two links have clashed, since most tables have none.
    fn drop_repeats(&mut self, scratch: &Scratch) -> Result<bool, CollectError> {
        let (spill, mut has_dropped) = (scratch.spill(), false);
        for links in &mut self.links {
            has_dropped |= drop_repeated_links(links, &spill)?;
        }
        Ok(has_dropped)
    }
}
