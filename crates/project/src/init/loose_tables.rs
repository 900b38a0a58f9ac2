//! Drafts a manifest for the tables that were given to `init` without one.

use std::path::{Path, PathBuf};

use frostline_sources::tables::{MANIFEST_NAME, ManifestDraft, draft_manifest};
use frostline_sources::{Source, SourceError};

use crate::settings::ListedSource;
use crate::{ProjectError, ProjectFolder, paths};

/// Checks each of `sources`, and puts one manifest in place of those that are loose tables.
///
/// Its workspace is `workspace`, or else the name of the project's folder.
pub(super) fn draft(
    folder: &ProjectFolder,
    sources: &mut Vec<PathBuf>,
    workspace: Option<&str>,
) -> Result<Option<(PathBuf, ManifestDraft)>, ProjectError> {
    let (mut tables, mut others) = (Vec::new(), Vec::new());
    for path in std::mem::take(sources) {
        let pattern = ListedSource::Path(folder.record_path(&path)?);
        let mut matches: Vec<_> = folder.matches(&pattern)?.into_iter().map(|it| it.path).collect();
        if path.exists() || matches.is_empty() {
            matches = vec![path.clone()];
        }
        let (tables_before, others_before) = (tables.len(), others.len());
        for file in matches {
            match Source::open(&file) {
                Ok(_) => others.push(file),
                Err(SourceError::BareTable { .. }) => tables.push(folder.record_path(&file)?),
                Err(error) => return Err(error.into()),
            }
        }
        // A pattern stays one, so that it finds later files too, unless it also matches tables.
        if tables.len() == tables_before {
            others.splice(others_before.., [path]);
        }
    }
    *sources = others;
    if tables.is_empty() {
        return Ok(None);
    }
    let path = folder.path().join(MANIFEST_NAME);
    if path.exists() {
        return Err(ProjectError::ManifestExists { path });
    }
    let workspace = workspace.map_or_else(|| name_of(&path), String::from);
    let draft = draft_manifest(&workspace, folder.path(), &tables).map_err(SourceError::from)?;
    sources.insert(0, path.clone());
    Ok(Some((path, draft)))
}

/// The name of the folder that `file` lies in, such that it can also begin an id.
fn name_of(file: &Path) -> String {
    let file = paths::absolute(file).unwrap_or_default();
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let words: Vec<_> = folder
        .split(|mark: char| !mark.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { "tables".into() } else { words.join("_").to_lowercase() }
}
