//! Signing keys, pins and source keys.

use std::path::PathBuf;

use frostline::key::{KeyParts, SourceKey};
use frostline::ledger::{Fingerprint, SeedError, SigningKey};
use frostline::project::own_key_path;
use pyo3::prelude::*;

use crate::failure::{Failure, Outcome};

/// A signing key: a role and 32 bytes, as httk passes one, or a seed file.
#[derive(FromPyObject)]
pub(crate) enum GivenKey {
    #[pyo3(annotation = "tuple[str, bytes]")]
    Seed(String, Vec<u8>),
    #[pyo3(transparent, annotation = "PathLike")]
    File(PathBuf),
}

impl GivenKey {
    pub(crate) fn load(&self) -> Outcome<SigningKey> {
        match self {
            Self::File(path) => Ok(SigningKey::load(path)?),
            Self::Seed(role, seed) => {
                let refusal = |_| format!("a key's seed has 32 bytes, and not {}", seed.len());
                let seed = seed[..].try_into().map_err(refusal).map_err(Failure::invalid)?;
                Ok(SigningKey::from_seed(seed).with_role(role))
            }
        }
    }
}

pub(crate) fn pins(texts: &[String]) -> Outcome<Vec<Fingerprint>> {
    Ok(texts.iter().map(|text| text.parse()).collect::<Result<_, _>>()?)
}

#[pyfunction]
pub(crate) fn new_key(path: Option<PathBuf>, exist_ok: bool) -> Outcome<String> {
    let path = given_or_own(path)?;
    let key = match SigningKey::create(&path) {
        Err(SeedError::Exists(_)) if exist_ok => SigningKey::load(path),
        created => created,
    };
    Ok(key?.fingerprint().to_string())
}

#[pyfunction]
pub(crate) fn key_fingerprint(path: Option<PathBuf>) -> Outcome<String> {
    Ok(SigningKey::load(given_or_own(path)?)?.fingerprint().to_string())
}

fn given_or_own(path: Option<PathBuf>) -> Outcome<PathBuf> {
    path.or_else(own_key_path).ok_or_else(|| {
        Failure::invalid("there is no home folder to keep your own key in").hint("Give a path.")
    })
}

#[pyfunction]
pub(crate) fn source_key(
    workspace: &str,
    job: &str,
    role: Option<&str>,
    file: Option<&str>,
) -> Outcome<String> {
    Ok(SourceKey::new(KeyParts { workspace, job, role, file })?.into())
}
