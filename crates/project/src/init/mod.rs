//! Making a folder a project, around whatever store and ledger it has.

mod adopt;
mod git_files;
mod loose_tables;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use frostline_segment::whole_file;

use self::adopt::{only_store, settings_of_store};
use crate::settings::DEFAULT_STORE;
use crate::{
    LedgerChoice, Location, OpenOptions, Project, ProjectError, ProjectFolder, SETTINGS_FILE,
    ledger_location, paths,
};

/// What `frostline.toml` is to say. Paths are relative to the working directory, as everywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InitRequest {
    /// The sources to list, or patterns for them. With none, the folder's `tables.toml`, or its only
    /// `.jsonl` file. Tables that have no manifest get a draft of one.
    pub sources: Vec<PathBuf>,
    /// The workspace of those that have no stable name of their own.
    pub workspace: Option<String>,
    /// The ontology files to list.
    pub ontologies: Vec<PathBuf>,
    /// What ids begin with.
    pub id_base: Option<String>,
    /// The series of ids.
    pub id_series: Option<String>,
    /// Whether collects store the bytes of evidence files.
    pub keep_files: bool,
    /// The store. By default it is `store`, or `X` if the folder's only ledger is `X.ids.sqlite`.
    pub store: Option<Location>,
}

/// What [`OpenOptions::init`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Initialized {
    /// The project.
    pub project: Project,
    /// The files that it created or changed.
    pub written: Vec<PathBuf>,
    /// The Versions that the store retained and the lock file lacked, which it now has.
    pub adopted: Vec<String>,
    /// What a person should check in the manifest that was drafted, if one was.
    pub doubts: Vec<String>,
}

impl OpenOptions {
    /// Makes `folder` a project. A store and a ledger that are there are adopted, with their settings
    /// and Versions, and neither is changed.
    ///
    /// In a project whose settings have all that the request asks for, it adds only what is missing,
    /// as a new clone needs.
    pub fn init(
        &self,
        folder: impl AsRef<Path>,
        request: &InitRequest,
    ) -> Result<Initialized, ProjectError> {
        let folder = self.anchor_path(folder.as_ref())?;
        let (mut written, mut doubts) = (Vec::new(), Vec::new());
        let path = folder.join(SETTINGS_FILE);
        match ProjectFolder::at(&folder)? {
            Some(existing) if self.is_in_effect(request, &existing)? => {}
            Some(_) => return Err(ProjectError::AlreadyProject { path }),
            None => {
                for (path, text) in self.draft_files(&folder, request, &mut doubts)? {
                    create(&path, &text)?;
                    written.push(path);
                }
            }
        }
        let project = Self { ledger: LedgerChoice::Own, ..self.clone() }.find(&folder)?;
        let folder = project.folder().ok_or(ProjectError::NoProject)?;
        let lock_before = folder.lock_path().exists().then(|| folder.lock()).transpose()?;
        let adopted = project.adopt_versions(folder)?;
        written.extend((lock_before != Some(folder.lock()?)).then(|| folder.lock_path()));
        written.extend(git_files::set_up(folder)?);
        Ok(Initialized { project, written, adopted, doubts })
    }

    /// Whether `folder` is set up as `request` asks, as when a notebook's cell runs a second time.
    fn is_in_effect(
        &self,
        request: &InitRequest,
        folder: &ProjectFolder,
    ) -> Result<bool, ProjectError> {
        let settings = folder.settings();
        let mut is_listed = true;
        for path in &request.sources {
            let (path, workspace) = (folder.record_path(path)?, request.workspace.as_deref());
            is_listed &= settings
                .sources
                .iter()
                .any(|it| it.pattern() == path && it.workspace() == workspace);
        }
        for path in &request.ontologies {
            is_listed &= settings.ontologies.contains(&folder.record_path(path)?);
        }
        let series = settings.id_series.as_deref().unwrap_or("1");
        let store = request.store.clone().map(|store| self.anchor(store)).transpose()?;
        let has_ledger = match &self.ledger {
            LedgerChoice::Own => true,
            LedgerChoice::At(ledger) => folder.ledger()?.is_same_place(ledger),
            LedgerChoice::Without => false,
        };
        Ok(is_listed
            && has_ledger
            && store.is_none_or(|store| store.is_same_place(&folder.store()))
            && (request.workspace.is_none() || !request.sources.is_empty())
            && (request.id_base.is_none() || request.id_base == settings.id_base)
            && request.id_series.as_ref().is_none_or(|given| given == series)
            && (settings.keep_files || !request.keep_files))
    }

    /// The files to create, with `frostline.toml` last. Everything is checked before any is written.
    fn draft_files(
        &self,
        path: &Path,
        request: &InitRequest,
        doubts: &mut Vec<String>,
    ) -> Result<Vec<(PathBuf, String)>, ProjectError> {
        let folder = ProjectFolder::unwritten(path);
        let mut request = request.clone();
        if request.sources.is_empty() {
            request.sources.extend(obvious_source(path));
        }
        let workspace = request.workspace.as_deref().or(request.id_base.as_deref());
        let manifest = loose_tables::draft(&folder, &mut request.sources, workspace)?;
        request.id_base.as_deref().map(frostline_key::check_base).transpose()?;
        request.id_series.as_deref().map(frostline_key::check_series).transpose()?;

        let store = match &request.store {
            Some(store) => store.clone(),
            None => path.join(only_store(path)?.as_deref().unwrap_or(DEFAULT_STORE)).into(),
        };
        let bare = Project::new(self, self.anchor(store)?, None)?;
        let ledger = bare.ledger()?.ok_or(ProjectError::NoProject)?;
        ledger.check_server_is_users()?;
        if bare.store.head_if_any()?.is_some_and(|head| head.witness().is_some()) {
            ledger.verify()?;
        }
        let mut files = settings_of_store(&bare, path, &mut request)?;
        if let Some((path, draft)) = manifest {
            files.push((path, draft.text));
            doubts.extend(draft.doubts);
        }

        let spell = |location: &Location| match location {
            Location::Path(path) => folder.record_path(path),
            Location::Url(url) if *url == location.to_string() => Ok(url.clone()),
            Location::Url(_) => {
                Err(ProjectError::PasswordInSettings { location: location.clone() })
            }
        };
        let is_beside = ledger_location::beside(bare.store_location())
            .is_ok_and(|beside| beside.is_same_place(ledger.location()));
        let ledger = (!is_beside).then(|| spell(ledger.location())).transpose()?;
        let text = settings_text(&folder, &request, &spell(bare.store_location())?, ledger)?;
        files.push((path.join(SETTINGS_FILE), text));
        Ok(files)
    }
}

/// The source that can only be meant, if there is one.
fn obvious_source(folder: &Path) -> Option<PathBuf> {
    let streams = files_ending(folder, ".jsonl");
    match (folder.join("tables.toml"), &streams[..]) {
        (manifest, []) if manifest.is_file() => Some(manifest),
        (manifest, [only]) if !manifest.exists() => Some(folder.join(only)),
        _ => None,
    }
}

/// The names in `folder` with this ending, in order.
fn files_ending(folder: &Path, ending: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(ending)).collect();
    names.sort();
    names
}

fn settings_text(
    folder: &ProjectFolder,
    request: &InitRequest,
    store: &str,
    ledger: Option<String>,
) -> Result<String, ProjectError> {
    let spell = |paths: &[PathBuf]| -> Result<Vec<_>, _> {
        paths.iter().map(|path| folder.record_path(path)).collect()
    };
    let source = |path: String| match &request.workspace {
        Some(workspace) => toml::toml! { path = path workspace = (workspace.as_str()) }.into(),
        None => toml::Value::from(path),
    };
    let sources: Vec<_> = spell(&request.sources)?.into_iter().map(source).collect();
    let ontologies = Some(spell(&request.ontologies)?).filter(|paths| !paths.is_empty());
    let settings: [(&str, Option<toml::Value>); 7] = [
        ("id_base", request.id_base.clone().map(Into::into)),
        ("id_series", request.id_series.clone().filter(|it| it != "1").map(Into::into)),
        ("sources", Some(sources.into())),
        ("ontologies", ontologies.map(Into::into)),
        ("keep_files", request.keep_files.then_some(true.into())),
        ("store", (store != DEFAULT_STORE).then(|| store.into())),
        ("ledger", ledger.map(Into::into)),
    ];
    let mut text =
        String::from("# Paths are relative to this file. `sources` may hold patterns.\n");
    for (name, value) in settings {
        value.inspect(|value| _ = writeln!(text, "{name} = {value}"));
    }
    text.push_str(concat!(
        "\n# What a deposit says about the data.\n",
        "# [about]\n",
        "# title = \"\"\n",
        "# license = \"CC-BY-4.0\"\n",
    ));
    Ok(text)
}

/// Writes a small file durably, whole or not at all.
fn create(path: &Path, text: &str) -> Result<(), ProjectError> {
    let failed = ProjectError::writing(path);
    let folder = paths::absolute(path).map_err(&failed)?.with_file_name("");
    fs::create_dir_all(folder).map_err(&failed)?;
    whole_file::write(path, &failed, |file| {
        std::io::Write::write_all(file, text.as_bytes()).map_err(&failed)
    })
}
