//! The openCypher conformance scenarios. The runner is the package in `xtask/tck`.

use anyhow::Result;

use crate::shell::{self, Run, cargo};

pub(crate) fn run(arguments: &[String]) -> Result<()> {
    let Some(data) = shell::shared_data() else {
        return shell::skip("the openCypher scenarios, since ../shared/data is not there");
    };
    cargo("run --quiet --package xtask-tck --")
        .arg(data.join("opencypher-tck"))
        .args(arguments)
        .run()
}
