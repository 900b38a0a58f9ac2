//! Pages: of one capsule, and of a whole site.

use std::path::PathBuf;

use frostline::web::{CapsulePage, Site, save_view};
use frostline_cli::advice::Advice;
use pyo3::prelude::*;
use serde_json::json;

use crate::call;
use crate::capsule::Capsule;
use crate::project::Project;
use crate::slice;
use crate::to_python::Record;

/// With a project, the page has the names and the values of the capsule's members.
#[pyfunction]
pub(crate) fn view(
    py: Python<'_>,
    capsule: &Capsule,
    project: Option<&Project>,
    path: PathBuf,
    title: Option<String>,
) -> PyResult<()> {
    let (capsule, open) = (capsule.get()?, project.map(Project::get).transpose()?.cloned());
    call::run(py, move |call| {
        let (mut view, mut page) = (CapsulePage::default(), Vec::new());
        if let Some(project) = open.map(|open| open.project.with_control(call.control.clone())) {
            view.content = Some(project.version_of(&capsule)?);
            view.about =
                project.folder().map(|it| it.about(&capsule)).transpose()?.unwrap_or_default();
        }
        view.about.title = title.or(view.about.title);
        view.write(&capsule, &mut page)?;
        Ok(save_view(&page, &path)?)
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct SiteArguments {
    path: PathBuf,
    version: String,
    capsule: Option<Py<Capsule>>,
    url: Option<String>,
    with_store: bool,
    allow_unstable: bool,
}

/// It is of the capsule's members if there is a capsule, and otherwise of the Version.
#[pyfunction]
pub(crate) fn site(py: Python<'_>, project: &Project, given: SiteArguments) -> PyResult<Record> {
    let SiteArguments { path, version, capsule, url, with_store, allow_unstable } = given;
    let capsule = capsule.map(|capsule| capsule.get().get()).transpose()?;
    project.run(py, move |project, call| {
        let url = url.map(|url| url.parse()).transpose()?;
        let site = Site { url, unstable: slice::unstable(allow_unstable), with_store };
        let written = match capsule {
            Some(capsule) => site.write_members(&project, &capsule, &path)?,
            None => site.write_version(&project, &version, &path)?,
        };
        call.warnings.extend(written.has_unpushed_ids.then(Advice::on_unpushed_ids));
        Record::of(&json!({
            "entries": written.entries,
            "retired": written.retired,
            "files_written": written.files_written,
            "files_unchanged": written.files_unchanged,
        }))
    })
}
