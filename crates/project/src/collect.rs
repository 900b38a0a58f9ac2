//! A collect, with the project's settings, signers and witnesses.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use frostline_capsule::Capsule;
use frostline_collect::{CollectError, Options, Report, Source, Stability, httk, read_ontology};
use frostline_key::Digest;
use frostline_ledger::{Checkpoint, Fingerprint, SigningKey};

use crate::capsules::checkpoint_of;
use crate::rebuild::Rehearsal;
use crate::recipe::Recorder;
use crate::{
    GuardedLedger, LargeLedger, LedgerChoice, Location, LockFile, LockedVersion, Progress, Project,
    ProjectError, ProjectFolder, Recipe, SourcePath, StoreSpace, ledger_location,
};

/// What to collect, and how. The default makes a project's store equal to its listed sources.
#[derive(Default)]
pub struct CollectRequest {
    /// What to read. With none, and nothing to drop, the project's listed sources are read
    /// and are all that the store keeps.
    pub sources: Vec<Source>,
    /// Ontology files to check the store against, now and in later collects.
    pub ontologies: Vec<PathBuf>,
    /// Uses the ledger as it was when this capsule's Version was built, and does not write it.
    /// Nothing but that Version can then be retained.
    pub as_of: Option<Capsule>,
    /// What the lock file says about the Version that is retained.
    pub message: Option<String>,
    /// The rest. What `frostline.toml` sets is added to it.
    pub options: Options,
}

/// What a collect did, or would do.
#[derive(Debug)]
#[non_exhaustive]
pub struct Collected {
    /// What happened to the keys, the links and the ledger.
    pub report: Report,
    /// The ledger that was used, if any.
    pub ledger: Option<Location>,
    /// Who has signed the ledger for the first time since the store last saw it, and is not the
    /// user, pinned or listed in the project.
    pub new_signers: Vec<Fingerprint>,
    /// Whether `gc` is worth it, or what was freed. Most collects have nothing to tell.
    pub space: Option<StoreSpace>,
    /// The ledger, if this collect added to it and it is getting too large for a git host.
    pub large_ledger: Option<LargeLedger>,
    /// Files that have changed since their rows got ids, and whose earlier content neither the
    /// store nor git has. Nothing could check that each id stays on its row.
    pub uncompared_files: Vec<String>,
}

/// What the content of a collect is to the lock file.
enum Content {
    /// It is from an earlier state of the ledger, or lacks some of what the lock file has.
    NotTheLatest,
    Retained,
    Unretained,
}

impl SourcePath {
    /// Finds out what kind of source it is. Its content is read later.
    pub fn open(&self) -> Result<Source, ProjectError> {
        Ok(self.workspace.iter().fold(Source::open(&self.path)?, Source::in_workspace))
    }
}

impl ProjectFolder {
    /// Adds what `frostline.toml` says about every collect to what the caller said about this one.
    pub(crate) fn add_settings(&self, options: &mut Options, ontologies: &mut Vec<PathBuf>) {
        let settings = self.settings();
        ontologies.extend(settings.ontologies.iter().map(|path| self.path().join(path)));
        options.id_base = options.id_base.take().or(settings.id_base.clone());
        options.id_series = options.id_series.take().or(settings.id_series.clone());
        options.keep_files |= settings.keep_files;
        options.plain_json |= settings.plain_json;
        options.no_sharing |= settings.share == Some(false);
        if settings.force && options.stability == Stability::Degrade {
            options.stability = Stability::Force;
        }
    }
}

/// An error that this crate gave to one of the engine's callbacks comes back as itself.
pub(crate) fn unwrap_own_error(error: CollectError) -> ProjectError {
    match error {
        CollectError::Caller(cause) => {
            cause.downcast().map_or_else(|other| CollectError::Caller(other).into(), |own| *own)
        }
        error => error.into(),
    }
}

impl Project {
    /// Reads sources, gives each thing its permanent id, and publishes the result. Bad input
    /// changes nothing.
    pub fn collect(&self, request: CollectRequest) -> Result<Collected, ProjectError> {
        let CollectRequest { mut sources, mut ontologies, as_of, message, mut options } = request;
        let is_bare = sources.is_empty()
            && options.drop_workspaces.is_empty()
            && options.drop_ontologies.is_empty();
        match self.folder() {
            Some(folder) => folder.add_settings(&mut options, &mut ontologies),
            None if message.is_some() => return Err(ProjectError::NoProject),
            None => {}
        }
        if is_bare {
            let listed = self.folder().map(ProjectFolder::sources).transpose()?.unwrap_or_default();
            sources = listed.iter().map(SourcePath::open).collect::<Result<_, _>>()?;
            options.exhaustive = true;
            if sources.is_empty() {
                return Err(ProjectError::NoSources);
            }
        }
        let recorder = self.read_ontologies_and_record(&ontologies, &mut options)?;
        self.follow(&mut options);

        // An unresolved conflict comes first, since it would make the lock file unreadable.
        let ledger = self.ledger()?;
        let mut in_git =
            ledger.as_ref().map(GuardedLedger::writers_witnesses_in_git).transpose()?;
        let lock = self.lock()?;
        let cited = as_of.as_ref().map(|capsule| capsule.context().version);
        if let Some(name) = &options.retain {
            cited.map_or(Ok(()), |digest| lock.check_name(name, digest))?;
            options.expect_digest = options.expect_digest.or(cited).or(lock.digest_of(name));
        }
        let lags = as_of.is_none() && self.note_lag(&lock, &sources, &mut options)?;
        let (mut access, mut rehearsal) = (None, Rehearsal::default());
        if let Some(ledger) = &ledger {
            options.settings.extend(self.ledger_to_remember(ledger.location())?);
            let mut open = || -> Result<_, ProjectError> {
                let mut access = ledger.access()?;
                let in_git = in_git.take().map_or_else(|| ledger.writers_witnesses_in_git(), Ok);
                access.witnesses.extend(in_git?);
                access.before_new_families = Some(ledger.refusal_of_second_ledger(&sources));
                match &as_of {
                    Some(capsule) => {
                        (access.as_of, access.cited) = (Some(checkpoint_of(capsule)?), cited)
                    }
                    None => access.signers = self.signers_for(&sources, ledger)?,
                }
                Ok(access)
            };
            if as_of.is_none() {
                rehearsal = self.rehearse(&lock, &sources, &options, &mut open)?;
            }
            access = Some(open()?);
        }
        let signed_with = access.iter().flat_map(|access| &access.signers);
        let signed_with: Vec<_> = signed_with.map(SigningKey::fingerprint).collect();

        let mut report = match frostline_collect::collect(sources, &self.store, access, &options) {
            Err(CollectError::OtherDigest { built, .. }) if let Some(capsule) = &as_of => {
                let attempt = recorder.and_then(|recorder| recorder.last_recipe());
                return Err(self.explain_other_version(capsule, &built, attempt.as_ref())?);
            }
            Err(error @ CollectError::OtherDigest { .. }) => {
                if let (Some(name), CollectError::OtherDigest { built, .. }) =
                    (&options.retain, &error)
                {
                    lock.check_name(name, built.digest())?;
                }
                return Err(error.into());
            }
            report => report.map_err(unwrap_own_error)?,
        };
        match rehearsal.rekeyed {
            Some(rekeyed) if options.dry_run => report = rekeyed,
            Some(rekeyed) => {
                report.ledger.assigned += rekeyed.ledger.assigned;
                report.ledger.aliased += rekeyed.ledger.aliased;
            }
            None => {}
        }
        if !options.dry_run {
            // A rewound ledger's checkpoint says nothing new.
            let now = report.ledger.checkpoint.as_ref().filter(|_| as_of.is_none());
            ledger.iter().filter(|_| now.is_some()).for_each(|ledger| ledger.remember(None));
            let content = match &options.retain {
                _ if now.is_none() || lags => Content::NotTheLatest,
                Some(_) => Content::Retained,
                None => Content::Unretained,
            };
            self.lock_collect(&lock, now, report.digest, content)?;
            if let Some(name) = &options.retain {
                self.lock_version(name, message.as_deref(), None)?;
            }
        }
        let others = report.ledger.new_signers.iter().filter(|it| !signed_with.contains(it));
        let new_signers = ledger.as_ref().map(|it| it.strangers(others.copied()));
        let has_grown = report.ledger.assigned + report.ledger.aliased > 0;
        let large_ledger =
            ledger.as_ref().filter(|_| has_grown).and_then(GuardedLedger::outgrows_git);
        let ledger = ledger.map(|ledger| ledger.location().clone());
        let space = self.mind_space(&report);
        Ok(Collected {
            report,
            ledger,
            new_signers: new_signers.unwrap_or_default(),
            space,
            large_ledger,
            uncompared_files: rehearsal.lacking,
        })
    }

    /// Adds the ontology files to `options`, and in a project has the collect record its recipe.
    fn read_ontologies_and_record(
        &self,
        paths: &[PathBuf],
        options: &mut Options,
    ) -> Result<Option<Arc<Recorder>>, ProjectError> {
        let mut files = BTreeMap::new();
        for path in paths {
            let ontology = read_ontology(path)?;
            if let Some(folder) = self.folder() {
                files.insert(ontology.name().to_owned(), folder.record_file(path)?);
            }
            options.ontologies.push(ontology);
        }
        Ok(self.folder.clone().map(|folder| Recorder::attach_to(options, folder, files)))
    }

    /// Moves the lock file's checkpoint to `now`. A Version with this digest that has no complete
    /// recipe, as one from before the project has none, gets that of this collect. The latest
    /// content goes on record even if it is not retained.
    fn lock_collect(
        &self,
        checked: &LockFile,
        now: Option<&Checkpoint>,
        digest: Digest,
        content: Content,
    ) -> Result<(), ProjectError> {
        let Some(folder) = self.folder() else { return Ok(()) };
        let lacks_recipe = |version: &&LockedVersion| {
            version.digest == digest && !version.recipe.as_ref().is_some_and(Recipe::is_whole)
        };
        let lacking = checked.versions.iter().filter(lacks_recipe);
        let completed = lacking.map(|it| self.describe_for_lock(&it.name, &self.store.current()?));
        let completed: Vec<_> = completed.collect::<Result<_, _>>()?;
        let is_locked = |it: &LockedVersion| it.digest == digest;
        // A Version that has just got its recipe stands for this content too.
        let is_versioned = checked.last_collected().is_some_and(is_locked) || !completed.is_empty();
        let (replaces, unretained) = match content {
            Content::NotTheLatest => (false, None),
            Content::Retained => (true, None),
            Content::Unretained if is_versioned => (true, None),
            // A rebuild leaves nothing to commit.
            Content::Unretained if checked.unretained.as_ref().is_some_and(is_locked) => {
                (false, None)
            }
            Content::Unretained => {
                let last = self.describe_for_lock("", &self.store.current()?)?;
                (true, Some(last).filter(|it| it.recipe.as_ref().is_some_and(Recipe::is_whole)))
            }
        };
        folder.update_lock(|lock| {
            if replaces {
                lock.unretained.clone_from(&unretained);
            }
            now.inspect(|now| lock.advance(now, |seen| checked.checkpoint.as_ref() == Some(seen)));
            let still_newest = completed.iter().filter(|version| version.digest == digest);
            Ok(still_newest.cloned().try_for_each(|version| lock.retain(version))?)
        })
    }

    /// Puts a collect under this project's control.
    pub(crate) fn follow(&self, options: &mut Options) {
        let control = self.options.control.clone();
        options.cancel.get_or_insert_with(|| control.cancel.clone());
        let report = move |stage| control.report(Progress::Collecting(stage));
        options.progress.get_or_insert_with(|| Arc::new(report));
    }

    /// The setting by which the store finds `ledger` again, if it would not by itself.
    fn ledger_to_remember(
        &self,
        ledger: &Location,
    ) -> Result<Option<(String, String)>, ProjectError> {
        let is_named = match self.folder() {
            // A ledger that only the store remembered would be lost to a clone.
            Some(folder) if ledger.path().is_some() && !folder.ledger()?.is_same_place(ledger) => {
                let (own, given) = (folder.ledger()?, ledger.clone());
                return Err(ProjectError::OtherLedger { own, given });
            }
            Some(folder) => folder.settings().ledger.is_some(),
            None => self.options.ledger != LedgerChoice::Own,
        };
        is_named.then(|| ledger_location::setting(self.store_location(), ledger)).transpose()
    }

    /// The keys that the caller gave, or else those of the httk workspaces, or else the user's own.
    fn signers_for(
        &self,
        sources: &[Source],
        ledger: &GuardedLedger,
    ) -> Result<Vec<SigningKey>, ProjectError> {
        let mut keys: Vec<SigningKey> = Vec::new();
        let workspaces = sources.iter().filter(|_| self.options.signing_keys.is_empty());
        for workspace in workspaces.filter_map(Source::path) {
            let found = httk::seal_keys(workspace).map_err(frostline_sources::SourceError::from)?;
            for found in found {
                let key = SigningKey::load(&found.path)?.with_role(found.role);
                if keys.iter().all(|known| known.public_key() != key.public_key()) {
                    keys.push(key);
                }
            }
        }
        if keys.is_empty() { ledger.signing_keys() } else { Ok(keys) }
    }
}
