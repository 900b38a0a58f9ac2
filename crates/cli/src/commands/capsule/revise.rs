use std::path::PathBuf;

use frostline::capsule::Capsule;
use frostline::slice::Changes;

use super::against::AgainstArgs;
use crate::commands::slice::limits::LimitArgs;
use crate::commands::slice::{OutputArgs, warn};
use crate::error::CommandResult;
use crate::ui;

/// Make a new capsule from an old one, with some objects added or taken out
///
/// The active rows and their reasons stay as they were, and the selector is not run. What they
/// require and their boundary are found afresh. The new capsule records the old as its parent.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  frostline capsule revise paper.arrow --store store --include oxides.files-1-1 -o paper-2.arrow
  frostline capsule revise paper.arrow --store store --version v2 -o paper-2.arrow")]
pub(crate) struct Args {
    /// The capsule
    file: PathBuf,
    #[command(flatten)]
    against: AgainstArgs,
    /// Move to this retained Version [default: the capsule's own]
    #[arg(long, value_name = "NAME")]
    version: Option<String>,
    /// Add this entry or link
    #[arg(long, value_name = "ID")]
    include: Vec<String>,
    /// Take out this link, or this entry with its links
    #[arg(long, value_name = "ID")]
    exclude: Vec<String>,
    /// Leave out active members that the Version lacks; the new capsule records them
    #[arg(long)]
    drop_missing: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> CommandResult {
    let changes = Changes {
        include: args.include.into_iter().collect(),
        exclude: args.exclude.into_iter().collect(),
        version: args.version,
        drop_missing: args.drop_missing,
    };
    let capsule = Capsule::open(&args.file)?;
    let (project, options) = (args.against.open()?, args.limits.options());
    let progress = ui::progress("Revising");
    let slice = project.revise(&capsule, &changes, &options)?;
    drop(progress);
    warn(slice.warnings());
    args.output.freeze(&project, &slice)
}
