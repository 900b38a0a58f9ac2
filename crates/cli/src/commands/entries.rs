use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, StringBuilder, UInt32Builder};
use arrow_array::{ArrayRef, RecordBatch};
use frostline_store::{Generation, Node};

use crate::error::CommandResult;
use crate::location::VersionArgs;
use crate::rows::FormatArgs;

/// List the entries, one row for each source key
///
/// Rows come in id order. Keys that share an entry have the same id. `stable` is false for a
/// store-minted id, which a rebuild may change.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  frostline entries --store results --format csv > ids.csv")]
pub(crate) struct Args {
    #[command(flatten)]
    source: VersionArgs,
    #[command(flatten)]
    format: FormatArgs,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let (_, generation) = args.source.open()?;
    let mut printer = args.format.printer(rows(&generation, [])?.schema_ref())?;
    for chunk in generation.chunks() {
        printer.write(&rows(&generation, chunk.nodes()?)?)?;
    }
    printer.finish()
}

fn rows(
    generation: &Generation,
    nodes: impl IntoIterator<Item = Node>,
) -> CommandResult<RecordBatch> {
    let [mut keys, mut ids, mut digests] = [(); 3].map(|()| StringBuilder::new());
    let (mut revisions, mut stable) = (UInt32Builder::new(), BooleanBuilder::new());
    let mut id = String::new();
    for node in nodes {
        id.clear();
        generation.push_id(node, &mut id)?;
        let (digest, revision) = (generation.entry_digest(node)?.hex(), generation.revision(node)?);
        let own = generation.keys(node)?;
        let mut own = own.iter().map(|record| record.key);
        // An entry that a library wrote may have no key, and still gets a row.
        for key in [own.next()].into_iter().chain(own.map(Some)) {
            keys.append_option(key);
            ids.append_value(&id);
            digests.append_value(str::from_utf8(&digest)?);
            revisions.append_value(revision);
            stable.append_value(generation.id_kind(node).is_stable());
        }
    }
    Ok(RecordBatch::try_from_iter_with_nullable([
        ("key", Arc::new(keys.finish()) as ArrayRef, true),
        ("id", Arc::new(ids.finish()), false),
        ("digest", Arc::new(digests.finish()), false),
        ("revision", Arc::new(revisions.finish()), false),
        ("stable", Arc::new(stable.finish()), false),
    ])?)
}
