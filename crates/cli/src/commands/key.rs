//! `key`: signing keys, and the options that name them.

use std::env;
use std::path::PathBuf;

use frostline_ledger::SigningKey;

use crate::error::{CommandError, CommandResult};
use crate::ui;

/// Make and inspect the keys that sign a ledger
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline key new")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a signing key, and print its fingerprint
    ///
    /// The file is an httk seed file that only you can read. It is never overwritten. Keep it out of git.
    #[command(after_help = "Example:\n  frostline key new seal.key")]
    New(Place),
    /// Print a key's fingerprint and public key, either of which is a pin for --trusted-key
    #[command(after_help = "Example:\n  frostline key show seal.key")]
    Show(Place),
}

#[derive(clap::Args)]
struct Place {
    /// The seed file [default: your own key, $XDG_CONFIG_HOME/frostline/seal.key]
    path: Option<PathBuf>,
}

impl Place {
    fn resolve(self) -> CommandResult<PathBuf> {
        self.path.or_else(own_key_path).ok_or_else(|| {
            CommandError::new("there is no home folder to keep your own key in")
                .hint("Give a PATH.")
        })
    }
}

pub(crate) fn run(args: Args) -> CommandResult {
    match args.action {
        Action::New(place) => {
            let path = place.resolve()?;
            let key = SigningKey::create(&path)?;
            ui::note(format_args!("Wrote the signing key {}. Keep it out of git.", path.display()));
            Ok(ui::out(key.fingerprint())?)
        }
        Action::Show(place) => {
            let key = SigningKey::load(place.resolve()?)?;
            Ok(ui::out(format_args!("{}\n{}", key.fingerprint(), key.public_key()))?)
        }
    }
}

fn own_key_path() -> Option<PathBuf> {
    let configured =
        env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".config")))?.join("frostline/seal.key"))
}

/// The key that `key new` makes when it is given no path, if it is there.
pub(crate) fn own_key() -> CommandResult<Option<SigningKey>> {
    let key = own_key_path().filter(|path| path.exists()).map(SigningKey::load).transpose()?;
    Ok(key.map(|key| key.with_role("identity")))
}

#[derive(clap::Args)]
pub(crate) struct SealArgs {
    /// A key to sign with; repeat it for several signers [default: your own key]
    #[arg(long, value_name = "PATH")]
    pub(super) seal_key: Vec<PathBuf>,
}

impl SealArgs {
    /// The keys that the command line names.
    pub(crate) fn given(&self) -> CommandResult<Vec<SigningKey>> {
        Ok(self.seal_key.iter().map(SigningKey::load).collect::<Result<_, _>>()?)
    }

    pub(crate) fn given_or_own(&self) -> CommandResult<Vec<SigningKey>> {
        if self.seal_key.is_empty() { Ok(own_key()?.into_iter().collect()) } else { self.given() }
    }
}
