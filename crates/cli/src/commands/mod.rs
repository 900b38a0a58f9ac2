//! One module for each command group. Each has an `Args` and a `run`.

mod completions;
mod transfer;

use crate::error::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Push(transfer::Push),
    Pull(transfer::Pull),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> CommandResult {
        match self {
            Self::Push(args) => transfer::push(args),
            Self::Pull(args) => transfer::pull(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
