//! The example campaign, collected.

use crate::harness::{Sandbox, workspace};

pub(crate) const FREEZE: &str = "slice freeze --store store --version paper \
                                 --key oxides:compare:finding --depth 3 --direction out";

/// A sandbox with the campaign's files, and `store` with its jobs as the Version `paper`.
pub(crate) fn collected(options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(workspace().join("docs/example"), ".");
    sandbox.run("key new").ok();
    let collect = "collect jobs.jsonl --into store --ontology oxides.toml --retain paper";
    sandbox.run(&format!("{collect} {options}")).ok();
    sandbox
}

/// The id that `key` has in the newest generation.
pub(crate) fn id_of(sandbox: &Sandbox, key: &str) -> String {
    sandbox.run(&format!("show {key} --store store --json")).ok().column("id").remove(0)
}
