//! Citing a capsule, exporting it, and verifying a deposit.

use std::path::{Path, PathBuf};

use frostline::deposit::{About, Citation, Expected, Export, ExportFormat};
use frostline::project::{ProjectFolder, own_key};
use frostline::web::CapsulePage;
use frostline_cli::advice::Advice;
use pyo3::prelude::*;
use serde_json::json;

use crate::call;
use crate::capsule::Capsule;
use crate::failure::Failure;
use crate::from_python;
use crate::keys::{self, GivenKey};
use crate::project::Project;
use crate::slice;
use crate::to_python::Record;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct ExportArguments {
    path: PathBuf,
    format: String,
    #[pyo3(from_py_with = from_python::settings)]
    about: About,
    date: String,
    ids_url: Option<String>,
    key: Option<GivenKey>,
    unsigned: bool,
    allow_unstable: bool,
    allow_unrelated_jobs: bool,
}

#[pyfunction]
pub(crate) fn export(
    project: &Project,
    capsule: &Capsule,
    given: ExportArguments,
    limits: &Bound<'_, PyAny>,
) -> PyResult<Record> {
    let (capsule, options) = (capsule.get()?, slice::options(limits)?);
    project.run(limits.py(), move |project, call| {
        let mut export = Export::new(given.date.parse()?);
        export.format = match given.format.as_str() {
            "parquet" => ExportFormat::Parquet,
            "csv" => ExportFormat::Csv,
            other => return Err(Failure::invalid(format!("{other:?} is neither parquet nor csv"))),
        };
        export.signing_key = match (&given.key, given.unsigned) {
            (Some(_), true) => return Err(Failure::invalid("key and unsigned exclude each other")),
            (Some(key), _) => Some(key.load()?),
            (None, true) => None,
            (None, false) => own_key()?,
        };
        export.about = given.about;
        export.ids_url = given.ids_url.map(|url| url.parse()).transpose()?;
        export.unstable = slice::unstable(given.allow_unstable);
        export.allow_unrelated_jobs = given.allow_unrelated_jobs;
        project.describe_export(&capsule, &mut export)?;
        CapsulePage::attach_to(&mut export, &capsule, project.version_of(&capsule)?)?;

        let done = project.export(&capsule, &export, &given.path, &options)?;
        call.warnings.extend(Advice::on_export(
            &project,
            &capsule,
            &export,
            &done,
            !given.unsigned,
        ));
        let signer = export.signing_key.map(|key| key.fingerprint().to_string());
        Record::of(&json!({
            "entries": done.entries,
            "links": done.links,
            "evidence": done.evidence,
            "signer": signer,
        }))
    })
}

#[pyfunction]
pub(crate) fn verify(
    py: Python<'_>,
    path: PathBuf,
    trusted_keys: Vec<String>,
    fingerprint: Option<String>,
) -> PyResult<Record> {
    call::run(py, move |call| {
        let fingerprint = fingerprint.map(|hex| hex.parse()).transpose()?;
        let expected = Expected { trusted_keys: keys::pins(&trusted_keys)?, fingerprint };
        Record::of(&frostline::deposit::verify_cancellable(
            path,
            &expected,
            call.control.cancel.clone(),
        )?)
    })
}

/// What `about` leaves out is taken from the project that the capsule lies in, if any.
#[pyfunction]
pub(crate) fn cite(
    capsule: &Capsule,
    format: String,
    about: &Bound<'_, PyAny>,
    year: Option<u16>,
) -> PyResult<String> {
    let (py, capsule, about) = (about.py(), capsule.get()?, from_python::settings::<About>(about)?);
    call::run(py, move |_| {
        capsule.verify()?;
        let folder = ProjectFolder::around(capsule.path().parent().unwrap_or(Path::new("")))?;
        let own = folder.map(|folder| folder.about(&capsule)).transpose()?.unwrap_or_default();
        let citation = Citation::new(&capsule, &about.or(own), year);
        match format.as_str() {
            "text" => Ok(citation.text()),
            "bibtex" => Ok(citation.bibtex()),
            "csl-json" => Ok(citation.csl_json()),
            other => Err(Failure::invalid(format!("{other:?} is not text, bibtex or csl-json"))),
        }
    })
}
