//! Where a store's ledger lies: where the store remembers, or else beside it.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use frostline_store::Head;

use crate::error::{CommandError, CommandResult};
use crate::location::Location;

const SETTING: &str = "ledger";

/// The ledger of the store at `store`, whose head is `head`. The ledger need not exist.
pub(crate) fn find(store: &Location, head: Option<&Head>) -> CommandResult<Location> {
    let remembered = head.and_then(|head| head.settings().get(SETTING));
    match (remembered.map(|text| Location::from(OsString::from(text))), store.path()) {
        (Some(Location::Url(url)), _) if url.contains("***") => {
            Err(CommandError::new(format!("the store's ledger is {url}, and no password is kept"))
                .hint("Name the ledger again, with its password."))
        }
        (Some(Location::Path(path)), Some(folder)) => {
            let path = resolve(&folder.join(path))?;
            let here = std::env::current_dir()?;
            Ok(path.strip_prefix(here).unwrap_or(&path).to_owned().into())
        }
        (Some(ledger), _) => Ok(ledger),
        (None, Some(folder)) => {
            let folder = match folder.file_name() {
                Some(_) => folder.components().collect(),
                None => folder.canonicalize()?,
            };
            let mut path = folder.into_os_string();
            path.push(".ids.sqlite");
            Ok(PathBuf::from(path).into())
        }
        (None, None) => {
            Err(CommandError::new(format!("{store} has no place for a ledger beside it"))
                .hint("Name a ledger file or a postgres:// URL with --id-ledger."))
        }
    }
}

/// The setting by which `store` remembers `ledger`. A path is relative to the store's folder, so
/// that the two can move together, and a URL is kept without its password.
pub(crate) fn setting(store: &Location, ledger: &Location) -> CommandResult<(String, String)> {
    let Some(path) = ledger.path() else { return Ok((SETTING.into(), ledger.to_string())) };
    let mut path = resolve(path)?;
    if let Some(folder) = store.path().map(resolve).transpose()? {
        let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
        let up = folder.iter().skip(shared).map(|_| Component::ParentDir.as_os_str());
        path = up.chain(path.iter().skip(shared)).collect();
    }
    match path.to_str() {
        Some(text) => Ok((SETTING.into(), text.into())),
        None => Err(CommandError::new(format!("the path {ledger} is not Unicode"))),
    }
}

/// An absolute path with no symbolic link, as far as it exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(_), Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        (resolved, ..) => resolved,
    }
}
