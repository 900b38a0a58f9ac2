//! What in a project needs attention.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use frostline_collect::{Options, PendingInput};
use frostline_key::Digest;
use frostline_sources::ReadOptions;
use frostline_sources::contents::SourceContents;
use frostline_system::threads;
use serde::Serialize;

use crate::file_digest::sha256;
use crate::{
    CollectRecipe, LargeLedger, Project, ProjectError, ProjectFolder, RecordedSource,
    SETTINGS_FILE, SourcePath, StepSettings, is_committed,
};

/// The state of a store, and of its project if it has one.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The digest of the newest generation, if anything was collected.
    pub digest: Option<Digest>,
    /// Its entries.
    pub entries: u64,
    /// Its links.
    pub links: u64,
    /// The retained Versions that have its content.
    pub versions: Vec<String>,
    /// How the listed sources and ontologies differ from those that it was collected from, by path.
    pub sources: BTreeMap<String, SourceChange>,
    /// The settings of `frostline.toml` that it was not collected with.
    pub changed_settings: BTreeSet<&'static str>,
    /// Those of the ledger, the lock file and `frostline.toml` that git's HEAD does not have as they are.
    pub uncommitted: Vec<PathBuf>,
    /// Whether the ledger is a file in no git repository, so that nothing keeps it safe.
    pub is_ledger_outside_git: bool,
    /// A file in which git has an unresolved conflict, which stops all writes.
    pub conflict: Option<PathBuf>,
    /// The ledger, if it is getting too large for a git host.
    pub large_ledger: Option<LargeLedger>,
    /// How many entries have store-minted ids.
    pub unstable_entries: u64,
    /// The inputs whose entries have not been collected.
    pub pending_inputs: Vec<PendingInput>,
    /// How many links of tables wait for an end.
    pub pending_links: u64,
    /// The lock file's Versions that the store lacks.
    pub not_rebuilt: Vec<String>,
    /// The store's Versions that the lock file lacks.
    pub not_in_lock: Vec<String>,
    /// How many bytes `gc` would free.
    pub reclaimable_bytes: u64,
}

/// How a source differs from what the newest generation was collected from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum SourceChange {
    /// It is listed, and the project has not collected it.
    New,
    /// Some of its files are changed, new or gone.
    Changed {
        /// Their paths.
        files: Vec<String>,
    },
    /// It is listed, and is not there.
    Missing,
    /// The store has content from it, and it is not listed.
    Unlisted,
}

impl Project {
    /// Looks at the sources, the ledger, git and the store. It writes nothing.
    pub fn status(&self) -> Result<Status, ProjectError> {
        let (head, newest) = self.store.base()?;
        let exists = self.store.head_if_any()?.is_some();
        let mut status = Status {
            digest: head.current(),
            entries: newest.entry_count(),
            links: newest.link_count(),
            unstable_entries: newest.unstable_count(),
            ..Status::default()
        };
        if exists || self.folder().is_none() {
            status.reclaimable_bytes = self.store.gc_dry_run()?.bytes;
        }
        let equal = head.versions().filter(|(_, digest)| Some(*digest) == head.current());
        status.versions = equal.map(|(name, _)| name.into()).collect();

        // A collect of nothing asks every witness, and finds what still waits.
        let ledger = self.ledger()?;
        let mut options = Options { dry_run: true, ..Options::default() };
        self.follow(&mut options);
        let access = ledger.as_ref().map(|ledger| ledger.access()).transpose()?;
        let report = frostline_collect::collect(Vec::new(), &self.store, access, &options)?;
        (status.pending_inputs, status.pending_links) =
            (report.pending_inputs, report.pending_links);

        status.conflict = ledger.as_ref().map(|ledger| ledger.conflict()).transpose()?.flatten();
        status.large_ledger = ledger.as_ref().and_then(|ledger| ledger.outgrows_git());
        let ledger = ledger.as_ref().and_then(|it| it.location().path()).filter(|it| it.exists());
        let mut kept_in_git: Vec<_> = ledger.map(PathBuf::from).into_iter().collect();
        if let Some(folder) = self.folder() {
            let lock = folder.lock()?;
            let is_stored = |name: &str| head.versions().any(|(stored, _)| stored == name);
            let locked = lock.versions.iter().map(|version| version.name.clone());
            status.not_rebuilt = locked.filter(|name| !is_stored(name)).collect();
            let unlocked = head.versions().filter(|(name, _)| lock.digest_of(name).is_none());
            status.not_in_lock = unlocked.map(|(name, _)| name.into()).collect();
            self.compare_sources(
                folder,
                &CollectRecipe::of(&newest)?.unwrap_or_default(),
                &mut status,
            )?;
            kept_in_git.extend([folder.lock_path(), folder.path().join(SETTINGS_FILE)]);
        }
        for path in kept_in_git.into_iter().filter(|path| path.exists()) {
            match is_committed(&path)? {
                Some(true) => {}
                Some(false) => status.uncommitted.push(path),
                None => status.is_ledger_outside_git |= Some(&*path) == ledger,
            }
        }
        Ok(status)
    }

    fn compare_sources(
        &self,
        folder: &ProjectFolder,
        recipe: &CollectRecipe,
        status: &mut Status,
    ) -> Result<(), ProjectError> {
        let (mut options, mut ontologies) = (Options::default(), Vec::new());
        folder.add_settings(&mut options, &mut ontologies);
        let steps = recipe.steps.iter();
        let collected = steps.flat_map(|step| step.sources.iter().map(|it| (it, step.settings)));
        let collected: BTreeMap<_, _> = collected.map(|it| (it.0.path.as_str(), it)).collect();
        // A project that lists no sources is given them by a program, and no collect drops those.
        let is_by_program = folder.settings().sources.is_empty();
        let unlisted = collected.values().filter(|(it, _)| !(it.transient && is_by_program));
        let mut unlisted: BTreeSet<_> = unlisted.map(|(it, _)| it.path.clone()).collect();
        unlisted.extend(recipe.ontologies.values().map(|file| file.path.clone()));

        for listed in &folder.settings().sources {
            let matches = folder.matches(listed)?;
            if matches.is_empty() {
                unlisted.remove(listed.pattern());
                status.sources.insert(listed.pattern().into(), SourceChange::Missing);
            }
            for source in matches {
                let path = folder.record_path(&source.path)?;
                unlisted.remove(&path);
                let Some((recorded, settings)) = collected.get(path.as_str()) else {
                    status.sources.insert(path, SourceChange::New);
                    continue;
                };
                let pairs = settings.named().into_iter().zip(StepSettings::of(&options).named());
                let changed = pairs.filter(|(was, now)| was != now).map(|((name, _), _)| name);
                status.changed_settings.extend(changed.filter(|name| *name != "allow_hooks"));
                let files = self.changed_files(folder, &source, recorded, *settings)?;
                status
                    .sources
                    .extend((!files.is_empty()).then_some((path, SourceChange::Changed { files })));
            }
        }
        for file in ontologies {
            let path = folder.record_path(&file)?;
            unlisted.remove(&path);
            let was = recipe.ontologies.values().find(|it| it.path == path).map(|it| it.sha256);
            let change = match (was, sha256(&file).ok()) {
                (_, None) => SourceChange::Missing,
                (None, _) => SourceChange::New,
                (was, now) if was == now => continue,
                _ => SourceChange::Changed { files: vec![path.clone()] },
            };
            status.sources.insert(path, change);
        }
        status.sources.extend(unlisted.into_iter().map(|path| (path, SourceChange::Unlisted)));
        Ok(())
    }

    fn changed_files(
        &self,
        folder: &ProjectFolder,
        source: &SourcePath,
        recorded: &RecordedSource,
        settings: StepSettings,
    ) -> Result<Vec<String>, ProjectError> {
        let changed = threads::try_map(&recorded.files, |(path, was)| {
            self.options.control.check()?;
            let is_changed = sha256(&folder.path().join(path)).ok() != Some(*was);
            Ok::<_, ProjectError>(is_changed.then(|| path.clone()))
        })?;
        let changed: Vec<_> = changed.into_iter().flatten().collect();
        if !changed.is_empty() || recorded.files.keys().eq([&recorded.path]) {
            return Ok(changed);
        }
        // Only its reader knows whether a folder or a pattern now gives more files.
        let Options { stability, keep_files, plain_json, .. } = settings.options();
        let cancel = Some(self.options.control.cancel.clone());
        let options = ReadOptions {
            stability,
            keep_files,
            plain_json,
            cancel,
            record_files: true,
            scratch: self.store.scratch(),
            ..Default::default()
        };
        let mut contents = SourceContents::read(vec![source.open()?], &options)?;
        let indexes = contents.take_indexes();
        contents.read_links(indexes)?;
        let now = contents.records().iter().map(|record| folder.record_source(record));
        let now: Vec<_> = now.collect::<Result<_, _>>()?;
        let paths = now.into_iter().flat_map(|source| source.files.into_keys());
        Ok(paths.filter(|path| !recorded.files.contains_key(path)).collect())
    }
}
