//! The one place where a STORE or a LEDGER on the command line becomes a backend.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use frostline_segment::SegmentStore;
use frostline_sqlite::SqliteStore;
use frostline_store::{Generation, Store};

use crate::error::{CommandError, CommandResult};
use crate::passwords;

/// A path or a URL. It displays without its password.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    Path(PathBuf),
    Url(String),
}

impl Location {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) => Some(path),
            Self::Url(_) => None,
        }
    }

    /// The store that is here, or that the first write will create.
    pub(crate) fn store(&self) -> CommandResult<Store> {
        self.open_store(Cache::Use)
    }

    /// The same with every read going to the store itself, for checking or copying it.
    pub(crate) fn uncached_store(&self) -> CommandResult<Store> {
        self.open_store(Cache::Bypass)
    }

    #[cfg_attr(not(feature = "s3"), expect(unused_variables))]
    fn open_store(&self, cache: Cache) -> CommandResult<Store> {
        match self {
            Self::Path(folder) => Ok(Store::in_folder(folder)),
            #[cfg(feature = "s3")]
            Self::Url(url) if url.starts_with("s3:") => {
                let mut settings = frostline_s3::Settings::from_env()?;
                settings.cache.take_if(|_| cache == Cache::Bypass);
                Ok(Store::new(std::sync::Arc::new(frostline_s3::S3Store::new(url, settings)?)))
            }
            Self::Url(_) => Err(self.unsupported("store", "s3", cfg!(feature = "s3"))),
        }
    }

    /// The place of the ledger that is here, or that the first write will create.
    pub(crate) fn ledger(&self) -> CommandResult<Box<dyn SegmentStore>> {
        match self {
            Self::Path(file) => Ok(Box::new(SqliteStore::new(file))),
            #[cfg(feature = "postgres")]
            Self::Url(url) if url.starts_with("postgres") => {
                Ok(Box::new(frostline_postgres::PostgresStore::new(url)?))
            }
            Self::Url(_) => Err(self.unsupported("ledger", "postgres", cfg!(feature = "postgres"))),
        }
    }

    fn unsupported(&self, kind: &str, scheme: &str, is_built: bool) -> CommandError {
        CommandError::new(format!("{self} cannot hold a {kind}")).hint(if is_built {
            format!("Give a path, or a URL that begins with {scheme}://.")
        } else {
            format!("Give a path. This build lacks the feature `{scheme}`, for {scheme}:// URLs.")
        })
    }
}

#[derive(PartialEq)]
enum Cache {
    Use,
    Bypass,
}

impl From<OsString> for Location {
    fn from(text: OsString) -> Self {
        match text.to_str() {
            Some(text) if is_url(text) => Self::Url(text.into()),
            _ => Self::Path(text.into()),
        }
    }
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

/// A mistyped URL such as `s3:/bucket` counts, or it would quietly become a local folder.
fn is_url(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        ["s3", "postgres", "postgresql"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
            || (rest.starts_with("//") && !scheme.contains('/'))
    })
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Url(url) => f.write_str(&passwords::hide_in_url(url)),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct StoreArgs {
    /// The store: a folder or an s3:// URL
    #[arg(long = "store", id = "store", value_name = "STORE")]
    pub(crate) location: Location,
}

impl StoreArgs {
    pub(crate) fn open(&self) -> CommandResult<Store> {
        self.location.store()
    }
}

#[derive(clap::Args)]
pub(crate) struct VersionArgs {
    #[command(flatten)]
    pub(crate) store: StoreArgs,
    /// Read this retained Version, and not the newest generation
    #[arg(long, value_name = "NAME")]
    pub(crate) version: Option<String>,
}

impl VersionArgs {
    pub(crate) fn open(&self) -> CommandResult<(Store, Generation)> {
        let store = self.store.open()?;
        let generation = match &self.version {
            Some(name) => store.version(name)?,
            None => store.current()?,
        };
        keep_until_exit(&generation);
        Ok((store, generation))
    }
}

/// Exiting unmaps all that was read at once, which is much quicker than one column at a time.
pub(crate) fn keep_until_exit(generation: &Generation) {
    std::mem::forget(generation.clone());
}
