//! Coverage-guided fuzzing of the parsers in `xtask/parsers`, by cargo-fuzz.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, Run, cargo, heading};

pub(crate) fn run(arguments: &[String]) -> Result<()> {
    let (names, seconds) = match arguments {
        [names @ .., flag, seconds] if flag == "--seconds" => (names, seconds.parse()?),
        names => (names, 60_u32),
    };
    shell::which("cargo-fuzz").context("this needs `cargo install --locked cargo-fuzz`")?;
    // Starting from the workspace's lock file, it fuzzes the versions that ship.
    fs::copy(shell::root().join("Cargo.lock"), shell::root().join("xtask/fuzz/Cargo.lock"))?;
    let corpus = shell::target().join("corpus");
    let known = cargo("run --quiet --package frostline-parsers").arg(&corpus).read()?;
    for name in names {
        ensure!(known.lines().any(|it| it == name), "{name} is not one of:\n{known}");
    }
    for name in known.lines().filter(|it| names.is_empty() || names.iter().any(|name| name == it)) {
        heading(name);
        // The code under test is safe Rust, so it needs no sanitizer, and so no nightly compiler.
        let mut fuzz = cargo("fuzz run --fuzz-dir xtask/fuzz --sanitizer none --codegen-units 16");
        fuzz.arg("parser").arg(corpus.join(name)).env("PARSER", name);
        limit(&mut fuzz, name, seconds)?.run()?;
    }
    Ok(())
}

/// An input that takes more time or memory than this is a find, as a panic is.
fn limit<'a>(fuzz: &'a mut Command, name: &str, seconds: u32) -> Result<&'a mut Command> {
    let finds = shell::root().join("xtask/parsers/finds").join(name);
    fs::create_dir_all(&finds)?;
    fuzz.args(["--", "-timeout=10", "-rss_limit_mb=2048", "-verbosity=0", "-print_final_stats=1"]);
    Ok(fuzz
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-artifact_prefix={}/", finds.display())))
}
