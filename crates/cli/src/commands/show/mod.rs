mod shown;

use frostline_store::{Direction, Generation, Node, Revision, Store, StoreError};

use self::shown::Shown;
use crate::error::{CommandError, CommandResult};
use crate::hints::quote;
use crate::location::VersionArgs;
use crate::ui;

/// How many links of each direction are printed as text, unless all are asked for.
const SHOWN_LINKS: usize = 20;

/// Print one entry, with its keys, links and revisions
///
/// Old revisions stay readable until `gc`, and for as long as a retained Version has them.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  frostline show oxides:gap-rutile:gap --store results
  frostline show oxides.records-1-5@381792ab --store results --json")]
pub(crate) struct Args {
    /// An id or a source key; with @ and a content digest, or its start, one revision of it
    #[arg(value_name = "ID[@DIGEST]|KEY")]
    name: String,
    #[command(flatten)]
    source: VersionArgs,
    /// Print every link, and not only the first 20 each way
    #[arg(long)]
    all_links: bool,
    /// Print one JSON object, with every link
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let (store, generation) = args.source.open()?;
    let (generation, node, revisions) = choose(&store, generation, &args)?;
    let limit = if args.json || args.all_links { usize::MAX } else { SHOWN_LINKS };
    let shown = Shown::read(&generation, node, &revisions, limit)?;
    if args.json {
        return Ok(ui::out(serde_json::to_string(&shown)?)?);
    }
    let degrees =
        [generation.degree(node, Direction::Out)?, generation.degree(node, Direction::In)?];
    Ok(ui::out(shown.text(degrees)?.trim_end())?)
}

/// The revision to show, and all that the entry has.
fn choose(
    store: &Store,
    generation: Generation,
    args: &Args,
) -> CommandResult<(Generation, Node, Vec<Revision>)> {
    let find = |name: &str| -> Result<_, StoreError> {
        let node = generation
            .find(name)?
            .map_or_else(|| generation.find_key(name), |node| Ok(Some(node)))?;
        let id = node.map(|node| generation.id(node)).transpose()?;
        Ok((node, store.revisions(&generation, id.as_ref().map_or(name, |id| id.as_str()))?))
    };
    let (node, revisions) = find(&args.name)?;
    if let Some(node) = node {
        return Ok((generation, node, revisions));
    }
    let place = args.source.version.as_ref();
    let place =
        place.map_or("the newest generation".into(), |name| format!("the Version {name:?}"));
    if let Some(last) = revisions.first().filter(|_| args.source.version.is_none()) {
        ui::warn(format_args!("{place} lacks this entry; here is its last readable revision"));
        return Ok((last.generation.clone(), last.node, revisions));
    }
    let resolve = format!(
        "`frostline resolve {} --store {}` tells what became of an id.",
        quote(&args.name),
        quote(&args.source.store.location)
    );
    let Some((name, digest)) = frostline_key::split_revision(&args.name) else {
        let message = format!("{place} has no entry with the id or key {:?}", args.name);
        return Err(CommandError::new(message).hint(resolve));
    };
    let (_, revisions) = find(name)?;
    match revisions.iter().find(|revision| revision.digest.begins_with(digest)) {
        Some(found) => Ok((found.generation.clone(), found.node, revisions)),
        None => Err(CommandError::new(format!("the store has no revision {digest} of {name:?}"))
            .hint("If `gc` has freed it, collecting the sources of that time brings it back.")
            .hint(resolve)),
    }
}
