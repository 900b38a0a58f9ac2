//! One module for each command group. Each has an `Args` and a `run`.

mod capsule;
mod completions;
mod slice;
mod transfer;

use crate::error::CommandResult;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Slice(Box<slice::Args>),
    Capsule(capsule::Args),
    Push(transfer::Push),
    Pull(transfer::Pull),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> CommandResult {
        match self {
            Self::Slice(args) => slice::run(*args),
            Self::Capsule(args) => capsule::run(args),
            Self::Push(args) => transfer::push(args),
            Self::Pull(args) => transfer::pull(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
