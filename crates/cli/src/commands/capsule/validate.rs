use std::path::PathBuf;

use frostline_capsule::{Capsule, Rows};
use frostline_ledger::Book;
use frostline_slice::{Taken, validate};
use frostline_store::Store;

use crate::commands::slice::limits::LimitArgs;
use crate::error::{CommandResult, Context};
use crate::location::StoreArgs;
use crate::{ledger_of_store, ui};

/// Check every row and commitment of a capsule against its Version
///
/// The Version is found by its digest, under whatever name the store retains it.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline capsule validate paper.arrow --store store")]
pub(crate) struct Args {
    /// The capsule
    file: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let capsule = Capsule::open(&args.file)?;
    let progress = ui::progress("Validating");
    let store = args.store.open()?;
    let validated = validate(&store, &capsule, &args.limits.options())?;
    let is_confirmed = validated.has_confirmed_checkpoint() || args.ask_ledger(&store, &capsule)?;
    drop(progress);
    let (counts, version) = (capsule.counts()?, capsule.context().version);
    ui::out(format_args!("{} is valid: {counts} of Version {version}", args.file.display()))?;
    if !is_confirmed {
        ui::labelled(
            "note",
            format_args!(
                "the store has that Version from another state of the ledger; \
                 `frostline ledger verify LEDGER --witness CAPSULE` checks the capsule's checkpoint"
            ),
        );
    }
    let taken = match validated.taken() {
        Taken::Nothing => return Ok(()),
        Taken::QueryResults => "its query or search was not run again",
        Taken::Membership => "its active rows were chosen at another Version",
    };
    ui::labelled("note", format_args!("{taken}; `frostline capsule rerun` evaluates its selector"));
    Ok(())
}

impl Args {
    /// Checks the capsule's checkpoint against the store's ledger. False if that is not at hand.
    fn ask_ledger(&self, store: &Store, capsule: &Capsule) -> CommandResult<bool> {
        let read = || -> CommandResult<_> {
            let ledger = ledger_of_store::find(&self.store.location, Some(&store.head()?))?;
            Ok(Book::read(&mut ledger.ledger()?, &[])?)
        };
        let (Ok(book), Some(claimed)) = (read(), &capsule.context().checkpoint) else {
            return Ok(false);
        };
        // A Version can be pulled from any store.
        if book.checkpoint().is_none_or(|own| own.ledger != claimed.ledger) {
            return Ok(false);
        }
        let (file, ledger) = (self.file.display(), book.location());
        book.standing(claimed).context(|| format!("{file} contradicts the ledger {ledger}"))?;
        Ok(true)
    }
}
