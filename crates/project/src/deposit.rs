//! Publishing a capsule, with what the project says about itself.

use std::path::Path;

use frostline_capsule::Capsule;
use frostline_deposit::{About, Export, Exported, WebAddress};
use frostline_ledger::Checkpoint;
use frostline_slice::Options;

use crate::{Project, ProjectError, ProjectFolder};

impl Project {
    /// Fills in what `export` leaves unset, from `[about]` and `url` in `frostline.toml`.
    /// [`Self::export`] does this too. Call it to see what will be published.
    pub fn describe_export(
        &self,
        capsule: &Capsule,
        export: &mut Export,
    ) -> Result<(), ProjectError> {
        let Some(folder) = self.folder() else { return Ok(()) };
        export.about = folder.about(capsule).map(|own| export.about.clone().or(own))?;
        if export.ids_url.is_none() {
            export.ids_url = self.ids_url()?;
        }
        Ok(())
    }

    /// Where the project's ids have their pages: `url` in `frostline.toml`.
    pub fn ids_url(&self) -> Result<Option<WebAddress>, ProjectError> {
        let url = self.folder().and_then(|folder| folder.settings().url.as_ref());
        url.map(|url| url.parse().map_err(ProjectError::IdsUrl)).transpose()
    }

    /// Whether content that saw the ledger at `checkpoint` may have ids that are not pushed yet, in
    /// a project that is shared through git. A merge could renumber those, so they are not to be
    /// published. If git cannot tell, the answer is no.
    pub fn has_unpushed_ids(&self, checkpoint: Option<&Checkpoint>) -> bool {
        let ledger = self.ledger().ok().flatten();
        ledger
            .zip(checkpoint)
            .is_some_and(|(ledger, seen)| ledger.is_unpushed(seen).unwrap_or(false))
    }

    /// Validates a capsule, and writes its deposit at `path`: a zip if the name ends so, or else a
    /// folder. It is signed only if `export` has a key, such as [`own_key`](crate::own_key).
    pub fn export(
        &self,
        capsule: &Capsule,
        export: &Export,
        path: &Path,
        options: &Options,
    ) -> Result<Exported, ProjectError> {
        let mut export = export.clone();
        self.describe_export(capsule, &mut export)?;
        let validated = self.validate(capsule, options)?;
        Ok(export.write_validated(&validated, capsule, path, &self.cancellable(options))?)
    }
}

impl ProjectFolder {
    /// The project's `[about]`, unless `capsule` has its ids from another ledger. It is then
    /// someone else's data, which must not be credited to this project's authors.
    pub fn about(&self, capsule: &Capsule) -> Result<About, ProjectError> {
        let is_foreign = match (&capsule.context().checkpoint, self.lock()?.checkpoint) {
            (Some(theirs), Some(own)) => theirs.ledger != own.ledger,
            _ => false,
        };
        Ok(if is_foreign { About::default() } else { self.settings().about.clone() })
    }
}
