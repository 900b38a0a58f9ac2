//! `resolve` and `check`: a store beside its ledger.

use std::io::{self, IsTerminal};

use frostline_collect::audit::{Auditor, Resolver};
use frostline_ledger::{Book, LedgerError};
use frostline_store::Store;
use indicatif::DecimalBytes;

use super::ledger::open::PinArgs;
use crate::error::{CommandError, CommandResult, Context};
use crate::location::{Location, StoreArgs, VersionArgs};
use crate::rows::{FormatArgs, TextRows};
use crate::{ledger_of_store, ui};

/// Tell what became of ids
///
/// Each gets one row, in order. `status` is live, revised, merged, moved, gone or never-issued.
/// `now` is the id that the thing has today, and `digest` is its content.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  frostline resolve oxides.runs-1-4 oxides.records-1-5@381792ab --store results
  frostline resolve --store results --format csv < cited-ids.txt")]
pub(crate) struct ResolveArgs {
    /// Ids, each perhaps with the digest that was cited; without any, one a line from stdin
    #[arg(value_name = "ID[@DIGEST]")]
    ids: Vec<String>,
    #[command(flatten)]
    source: VersionArgs,
    #[command(flatten)]
    ledger: LedgerArgs,
    #[command(flatten)]
    format: FormatArgs,
}

/// Check a whole store against its digests, its ontologies and its ledger
///
/// This reads every byte of the newest generation and of each retained Version, and writes nothing.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline check --store results")]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    ledger: LedgerArgs,
}

#[derive(clap::Args)]
struct LedgerArgs {
    /// The ledger, if it is not where the store remembers it
    #[arg(long, value_name = "LEDGER")]
    id_ledger: Option<Location>,
    /// Use the store alone
    #[arg(long, conflicts_with_all = ["id_ledger", "trusted_key"])]
    no_id_ledger: bool,
    #[command(flatten)]
    pins: PinArgs,
}

impl LedgerArgs {
    /// The verified ledger; `None` if none is wanted, or the store never had one.
    fn read(&self, location: &Location, store: &Store) -> CommandResult<Option<Book>> {
        let head = store.head()?;
        let never_had_one = head.witness().is_none() && self.pins.trusted_key.is_empty();
        let ledger = match &self.id_ledger {
            Some(ledger) => ledger.clone(),
            None if self.no_id_ledger || never_had_one => return Ok(None),
            None => ledger_of_store::find(location, Some(&head))?,
        };
        let _progress = ui::progress("Verifying the ledger");
        match Book::read(&mut ledger.ledger()?, &self.pins.trusted_key) {
            Err(error @ LedgerError::Missing { .. }) => Err(CommandError::new(error).hint(
                "Restore it, name it with --id-ledger, or use the store alone with --no-id-ledger.",
            )),
            book => Ok(Some(book?)),
        }
    }
}

pub(crate) fn resolve(args: ResolveArgs) -> CommandResult {
    // The store is read first: a ledger only grows, so it then has all that the store has.
    let (store, generation) = args.source.open()?;
    let book = args.ledger.read(&args.source.store.location, &store)?;
    let resolver = Resolver::new(&generation, book.as_ref())?;
    let listed = if args.ids.is_empty() { read_stdin()? } else { String::new() };
    let listed = listed.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);

    let mut rows = TextRows::new(args.format, ["id", "status", "now", "digest"])?;
    for id in args.ids.iter().map(String::as_str).chain(listed.filter(|id| !id.is_empty())) {
        let answer = resolver.resolve(id)?;
        let digest = answer.digest.map(|digest| digest.to_string());
        rows.push([
            Some(id),
            Some(answer.fate.as_str()),
            answer.now.as_deref(),
            digest.as_deref(),
        ])?;
    }
    rows.finish()
}

fn read_stdin() -> CommandResult<String> {
    if io::stdin().is_terminal() {
        ui::note("Reading ids from the terminal, one a line. End with Ctrl-D.");
    }
    io::read_to_string(io::stdin()).context(|| "cannot read ids from stdin as UTF-8 text")
}

pub(crate) fn check(args: CheckArgs) -> CommandResult {
    let store = args.store.location.uncached_store()?;
    let auditor = Auditor::new(&store)?;
    let book = args.ledger.read(&args.store.location, &store)?;
    let progress = ui::progress("Checking");
    let found = auditor.check(book.as_ref())?;
    drop(progress);
    ui::out(format_args!(
        "The store is sound: {}, {} and {} match their digests.",
        ui::count(found.checked.generations, "generation", "generations"),
        ui::count(found.checked.objects, "object", "objects"),
        DecimalBytes(found.checked.bytes),
    ))?;
    ui::out(match &book {
        Some(book) => format!("Its ids agree with the ledger {}.", book.location()),
        None => "It was not compared with a ledger.".into(),
    })?;
    for name in &found.foreign {
        ui::warn(format_args!(
            "the Version {name:?} has another ledger's ids, which were not checked"
        ));
    }
    if found.rebound > 0 {
        let keys = ui::count(found.rebound, "key", "keys");
        ui::note(format_args!("The ledger has bound {keys} anew; the next collect takes that up."));
    }
    Ok(())
}
