use std::io::Write;

use clap::CommandFactory;

use crate::error::CommandResult;
use crate::{Cli, ui};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(frostline completions bash)
  frostline completions fish > ~/.config/fish/completions/frostline.fish")]
pub(crate) struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub(crate) fn run(args: Args) -> CommandResult {
    // The generator panics on a failed write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "frostline", &mut script);
    Ok(ui::Stdout.write_all(&script)?)
}
