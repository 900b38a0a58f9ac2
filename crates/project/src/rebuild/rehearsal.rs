//! Trying a collect on what the ledger's newest ids were given to, where the store lacks that.
//!
//! The guards that compare new content with old see only the store. In a new clone it is empty, and
//! after a pull it is behind. So the lock file's last content is rebuilt aside, to compare with.

use frostline_collect::{CollectError, LedgerAccess, Options, Report, Source};
use frostline_store::Head;

use super::RebuildRequest;
use super::files::Files;
use super::replay::Scratch;
use crate::collect::unwrap_own_error;
use crate::{
    CollectRecipe, Discrepancy, LockFile, LockedVersion, Project, ProjectError, SourcePath,
};

/// The store's setting for how far it has followed the lock file, where that is less far than it has
/// seen the ledger. A collect of some sources sees all of the ledger, and leaves the others behind.
const FOLLOWED_THROUGH: &str = "followed_through";

/// How a collect fared on the lock file's last content.
#[derive(Default)]
pub(crate) struct Rehearsal {
    /// What it did, if it rekeyed. Only the old rows show which id goes to which new key, so that
    /// is written to the ledger from here.
    pub(crate) rekeyed: Option<Report>,
    /// The earlier files that were needed for the comparison, and could not be had.
    pub(crate) lacking: Vec<String>,
}

impl Project {
    /// Refuses what the collect of `sources` would refuse if the store were up to date.
    pub(crate) fn rehearse(
        &self,
        lock: &LockFile,
        sources: &[Source],
        options: &Options,
        access: impl FnOnce() -> Result<LedgerAccess, ProjectError>,
    ) -> Result<Rehearsal, ProjectError> {
        let mut rehearsal = Rehearsal::default();
        // A pipe can be read only once.
        let again = |source: &Source| {
            let path = source.path().filter(|path| path.is_file() || path.is_dir())?.into();
            Some(SourcePath { path, workspace: source.workspace().map(String::from) })
        };
        let again: Vec<_> = sources.iter().filter_map(again).collect();
        if again.is_empty() {
            return Ok(rehearsal);
        }
        let Some(last) = self.last_content(lock, options, &mut rehearsal.lacking)? else {
            return Ok(rehearsal);
        };
        // What cannot be read here might still be refused, after the ledger has been written.
        if options.rekey && !options.dry_run && again.len() < sources.len() {
            return Err(ProjectError::RekeyNeedsFiles);
        }
        // A dry run reports what this one does, which must then be all of it.
        let is_reported = options.rekey && again.len() == sources.len();
        let sources = again.iter().map(SourcePath::open).collect::<Result<_, _>>()?;
        let mut access = access()?;
        access.witnesses.extend(self.store.witnesses()?);
        let dry_run = options.dry_run || !options.rekey;
        let options = Options { dry_run, attach: None, record_files: false, ..options.clone() };
        match frostline_collect::collect(sources, &last.store, Some(access), &options) {
            Ok(report) => rehearsal.rekeyed = is_reported.then_some(report),
            // The collect itself has the better words for these.
            Err(CollectError::OtherDigest { .. } | CollectError::NoSuchWorkspace { .. }) => {}
            Err(error) => return Err(unwrap_own_error(error)),
        }
        Ok(rehearsal)
    }

    /// Whether the store will still lack some of the lock file's last content after a collect of
    /// `sources`. The collect's `options` are made to note that in the store.
    pub(crate) fn note_lag(
        &self,
        lock: &LockFile,
        sources: &[Source],
        options: &mut Options,
    ) -> Result<bool, ProjectError> {
        let Some(folder) = self.folder() else { return Ok(false) };
        let (head, newest) = self.store.base()?;
        let (through, mut lags) = (followed_through(&head), false);
        if let Some((_, locked)) = contents_after(lock, through).find(|_| !options.exhaustive) {
            let given = sources.iter().filter_map(Source::path).map(|it| folder.record_path(it));
            let given: Vec<_> = given.collect::<Result<_, _>>()?;
            let own = CollectRecipe::of(&newest)?.unwrap_or_default();
            let mut others =
                locked.sources().filter(|it| !it.transient && !given.contains(&it.path));
            lags = others.any(|source| own.sources().all(|it| it != source));
        }
        if lags || head.settings().contains_key(FOLLOWED_THROUGH) {
            let noted = if lags { through.to_string() } else { String::new() };
            options.settings.insert(FOLLOWED_THROUGH.into(), noted);
        }
        Ok(lags)
    }

    /// The newest content of the lock file that can be rebuilt, if the store has not seen its ids
    /// and the working copy has other files.
    fn last_content(
        &self,
        lock: &LockFile,
        options: &Options,
        lacking: &mut Vec<String>,
    ) -> Result<Option<Scratch>, ProjectError> {
        let Some(folder) = self.folder() else { return Ok(None) };
        let request = RebuildRequest { allow_hooks: options.allow_hooks, ..Default::default() };
        let through = self.store.head_if_any()?.as_ref().map_or(0, followed_through);
        for (version, recipe) in contents_after(lock, through) {
            let mut files = Files::new(folder, self.store_location(), &self.options.control);
            if files.is_in_working_copy(recipe)? {
                break;
            }
            match self.collect_again(version, recipe, &mut files, &request) {
                Err(ProjectError::Cancelled) => return Err(ProjectError::Cancelled),
                Ok(Some(scratch)) => return Ok(Some(scratch)),
                _ => {}
            }
            for discrepancy in files.discrepancies {
                if let Discrepancy::FileChanged { path, .. } = discrepancy
                    && !lacking.contains(&path)
                {
                    lacking.push(path);
                }
            }
        }
        Ok(None)
    }
}

/// The lock file's last collect and last collected Version, if they have ids from after `segment`.
fn contents_after(
    lock: &LockFile,
    segment: u64,
) -> impl Iterator<Item = (&LockedVersion, &CollectRecipe)> {
    let newer = lock.unretained.iter().chain(lock.last_collected());
    let newer = newer.filter(move |version| version.segment() > segment);
    newer.filter_map(|version| Some((version, version.collect_recipe()?)))
}

/// The last segment whose keys the store with this `head` has had content for.
fn followed_through(head: &Head) -> u64 {
    let noted = head.settings().get(FOLLOWED_THROUGH).and_then(|segment| segment.parse().ok());
    let seen = head.witness().map(|seen| seen.segment);
    head.current().and(noted.or(seen)).unwrap_or(0)
}
