//! `ledger verify`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use frostline_capsule::{Capsule, Rows, Section};
use frostline_ledger::{Book, Witness};
use frostline_sqlite::SqliteStore;

use super::open::{WitnessedArgs, signer_lines};
use crate::error::{CommandError, CommandResult};
use crate::ui;

/// Check every segment and signature, and that the ledger has all that its witnesses saw
///
/// The copy at git's HEAD is always a witness, where there is one.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline ledger verify results.ids.sqlite --git --witness paper.arrow")]
pub(super) struct Args {
    #[command(flatten)]
    ledger: WitnessedArgs,
    /// Also check against every version of the file in git's history
    #[arg(long)]
    git: bool,
    /// Also check against this capsule
    #[arg(long, value_name = "CAPSULE")]
    witness: Vec<PathBuf>,
}

pub(super) fn run(args: Args) -> CommandResult {
    let ledger = args.ledger.open(args.ledger.options()?)?;
    let book = ledger.book();
    let mut agreed: Vec<_> = ledger.witnesses().map(|witness| witness.name().to_owned()).collect();
    for path in &args.witness {
        let witness = capsule_witness(book, path)?;
        book.check_witness(&witness)?;
        agreed.push(witness.name().into());
    }
    if args.git {
        let Some(path) = args.ledger.read.ledger.path() else {
            return Err(CommandError::new("--git needs a ledger that is a file").hint(
                "Bring the file in git up to date with `frostline ledger copy`, and verify that.",
            ));
        };
        match check_history(book, path)? {
            0 => ui::warn("git has no version of this file, so there is no history to check"),
            versions => {
                agreed.push(format!("{} in git", ui::count(versions, "version", "versions")))
            }
        }
    }
    let keys = ui::count(book.key_count(), "key", "keys");
    let segments = ui::count(book.segments().len(), "segment", "segments");
    ui::out(format_args!("{} is sound: {keys} in {segments}.", book.location()))?;
    signer_lines(book).try_for_each(ui::out)?;
    Ok(agreed.iter().try_for_each(|name| ui::out(format_args!("It agrees with {name}.")))?)
}

fn check_history(book: &Book, path: &Path) -> CommandResult<u64> {
    let progress = ui::progress("Checking git's history");
    let mut versions = 0;
    for copy in SqliteStore::new(path).git_history()? {
        if let Some(witness) = Witness::of_copy(&mut copy?)? {
            book.check_witness(&witness)?;
        }
        versions += 1;
        progress.inc(1);
    }
    Ok(versions)
}

fn capsule_witness(book: &Book, path: &Path) -> CommandResult<Witness> {
    let capsule = Capsule::open(path)?;
    let name = format!("the capsule {}", path.display());
    let Some(checkpoint) = capsule.context().checkpoint.clone() else {
        return Err(CommandError::new(format!(
            "{name} holds no id from a ledger, so it is no witness"
        )));
    };
    let mut held = BTreeSet::new();
    let renumbered = book.standing(&checkpoint).map(|standing| standing.renumbered());
    if let Some(renumbered) = renumbered.ok().filter(|renumbered| !renumbered.is_empty()) {
        let renumbered: BTreeSet<_> = renumbered.keys().map(|id| id.as_str()).collect();
        for section in Section::ALL {
            for run in capsule.runs(section)? {
                let run = run?;
                held.extend(
                    run.rows()
                        .filter(|row| renumbered.contains(row.id))
                        .map(|row| row.id.to_owned()),
                );
            }
        }
    }
    Ok(Witness::new(name, checkpoint).holding(move |id| Ok(held.contains(id.as_str()))))
}
