//! Times a release build beside its peers. The work itself is in `xtask/python/bench`.

use anyhow::Result;

use crate::python::Python;
use crate::shell::{self, Run};

pub(crate) fn run(arguments: &[String]) -> Result<()> {
    let python = Python::prepare()?;
    shell::heading("building for release");
    let targets = "--bin frostline --example time_search";
    shell::cargo(&format!("build --release -p frostline-cli -p frostline-search {targets}"))
        .run()?;

    let mut bench = python.program("python");
    bench.current_dir(shell::root().join("xtask/python")).args(["-m", "bench"]).args(arguments);
    bench.arg("--release").arg(shell::target().join("release"));
    bench.arg("--scratch").arg(shell::scratch("bench")?).run()
}
