//! One module for each command group. Each has an `Args` and a `run`.

mod completions;

use crate::error::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> CommandResult {
        match self {
            Self::Completions(args) => completions::run(args),
        }
    }
}
