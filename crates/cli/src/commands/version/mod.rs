mod diff;

use frostline_store::Diff;

use crate::error::CommandResult;
use crate::location::StoreArgs;
use crate::rows::{FormatArgs, TextRows};
use crate::ui;

/// Retain, release, list and compare Versions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  frostline version retain paper-1 --store results
  frostline version diff paper-1 --store results")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Keep the newest generation under a name, and print its digest
    ///
    /// A name never comes to mean other content, even after it is released.
    #[command(after_help = "Example:\n  frostline version retain paper-1 --store results")]
    Retain(Named),
    /// Let `gc` free a Version
    ///
    /// Its capsules stay readable. They validate again once the same content is retained again.
    #[command(after_help = "Example:\n  frostline version release draft --store results")]
    Release(Named),
    /// List the retained Versions
    #[command(after_help = "Example:\n  frostline version list --store results")]
    List {
        #[command(flatten)]
        store: StoreArgs,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// List the entries and links that differ between two Versions
    ///
    /// `change` is added, removed or revised. For a revised one, `differs` names the properties, and
    /// `(labels)` or `(evidence)`.
    #[command(after_help = "Example:\n  frostline version diff paper-1 paper-2 --store results")]
    Diff {
        /// The Version to compare from
        old: String,
        /// The Version to compare to; by default, the newest generation
        new: Option<String>,
        #[command(flatten)]
        store: StoreArgs,
        #[command(flatten)]
        format: FormatArgs,
    },
}

#[derive(clap::Args)]
struct Named {
    /// The Version's name
    name: String,
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) fn run(args: Args) -> CommandResult {
    match args.command {
        Command::Retain(Named { name, store }) => {
            let store = store.open()?;
            let digest = store.retain(&name)?;
            ui::note(format_args!("Retained the Version {name:?}."));
            if let count @ 1.. = store.version(&name)?.unstable_count() {
                let ids = ui::count(count, "store-minted id", "store-minted ids");
                ui::warn(format_args!(
                    "it has {ids}, so a rebuild may not give this Version again"
                ));
            }
            Ok(ui::out(digest)?)
        }
        Command::Release(Named { name, store }) => {
            let digest = store.open()?.release(&name)?;
            ui::note(format_args!("Released the Version {name:?}, {digest}."));
            ui::hint("`frostline gc` frees what only it needed.");
            Ok(())
        }
        Command::List { store, format } => {
            let head = store.open()?.head()?;
            let mut rows = TextRows::new(format, ["name", "digest"])?;
            for (name, digest) in head.versions() {
                rows.push([Some(name), Some(&digest.to_string())])?;
            }
            rows.finish()
        }
        Command::Diff { old, new, store, format } => {
            let store = store.open()?;
            let old = store.version(&old)?;
            let new = new.map_or_else(|| store.current(), |name| store.version(&name))?;
            diff::print(Diff { old: &old, new: &new }, format)
        }
    }
}
