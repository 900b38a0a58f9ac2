use std::io;

use frostline::project::{SourceChange, Status};
use indicatif::DecimalBytes;

use crate::advice::Advice;
use crate::error::CommandResult;
use crate::hints::quote;
use crate::open::StoreArgs;
use crate::ui::{self, count};

/// How many items of each kind are listed as text.
const LISTED: usize = 10;

/// Say what needs attention: changed sources, an uncommitted ledger, unstable ids, pending inputs
///
/// It writes nothing, and exits with 0 whatever it finds, unless the ledger fails its checks.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  frostline status")]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,
    /// Print one JSON object, with every item
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let progress = ui::progress("Looking");
    let status = args.store.open()?.status()?;
    drop(progress);
    Ok(if args.json { ui::out(serde_json::to_string(&status)?) } else { print(&status) }?)
}

fn print(status: &Status) -> io::Result<()> {
    let size = [count(status.entries, "entry", "entries"), count(status.links, "link", "links")]
        .join(" and ");
    ui::out(match (status.digest, &status.versions[..]) {
        (None, _) => "Nothing has been collected into the store.".into(),
        (_, []) => format!("The store has {size}, which no Version retains."),
        (_, names) => {
            format!("The store has {size}, retained as {}.", ui::printable(&names.join(", ")))
        }
    })?;
    let sections = sections(status);
    if sections.is_empty() {
        return ui::out("Nothing needs attention.");
    }
    for (heading, items) in sections {
        ui::out(format_args!("\n{heading}"))?;
        items
            .iter()
            .take(LISTED)
            .try_for_each(|it| ui::out(format_args!("  {}", ui::printable(it))))?;
        if items.len() > LISTED {
            ui::out(format_args!("  and {} more", items.len() - LISTED))?;
        }
    }
    Ok(())
}

/// Each thing to attend to: a heading with the next step, and its items.
fn sections(status: &Status) -> Vec<(String, Vec<String>)> {
    let mut sections = Vec::new();
    let mut list = |heading: &str, items: Vec<String>| {
        sections.extend((!items.is_empty()).then(|| (heading.into(), items)));
    };
    let conflict = status.conflict.iter().map(|path| quote(path.display())).collect();
    list("Unresolved in git (for the ledger, `frostline ledger merge`):", conflict);
    list("Versions that are not in the store (`frostline rebuild`):", status.not_rebuilt.clone());
    list("Versions that frostline.lock lacks (`frostline init`):", status.not_in_lock.clone());
    let sources = status.sources.iter().map(|(path, change)| describe(path, change));
    let settings = status.changed_settings.iter().map(|name| format!("setting   {name}"));
    list(
        "Changes that are not collected (`frostline collect`):",
        sources.chain(settings).collect(),
    );
    let uncommitted = status.uncommitted.iter().map(|path| quote(path.display())).collect();
    list("Not committed (`git add`, then `git commit`):", uncommitted);
    let pending = status.pending_inputs.iter().map(ToString::to_string);
    list("Inputs that no source has given yet:", pending.collect());

    let mut say = |is_so: bool, text: String| sections.extend(is_so.then(|| (text, Vec::new())));
    let links = count(status.pending_links, "link of a table waits", "links of tables wait");
    say(status.pending_links > 0, format!("{links} for an end in another workspace."));
    let entries =
        count(status.unstable_entries, "entry has an unstable id", "entries have unstable ids");
    say(
        status.unstable_entries > 0,
        format!("{entries} (`frostline collect --dry-run` says why)."),
    );
    say(
        status.is_ledger_outside_git,
        "The ledger is in no git repository. It cannot be rebuilt, so keep it in one.".into(),
    );
    for Advice { text, hints } in status.large_ledger.iter().map(Advice::on_large_ledger) {
        say(true, format!("Mind its size: {text}. {}", hints.concat()));
    }
    let bytes = DecimalBytes(status.reclaimable_bytes);
    say(status.reclaimable_bytes > 0, format!("`frostline gc` would free {bytes}."));
    sections
}

fn describe(path: &str, change: &SourceChange) -> String {
    match change {
        SourceChange::New => format!("new       {path}"),
        SourceChange::Missing => format!("missing   {path}"),
        SourceChange::Unlisted => format!("unlisted  {path}"),
        SourceChange::Changed { files } => match &files[..] {
            [only] if only == path => format!("changed   {path}"),
            [first, rest @ ..] if !rest.is_empty() => {
                format!("changed   {path} ({first} and {} more)", rest.len())
            }
            files => format!("changed   {path} ({})", files.concat()),
        },
    }
}
