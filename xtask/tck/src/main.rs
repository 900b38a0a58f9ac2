//! Runs the read-only scenarios of the openCypher TCK on the real store and executor.
//!
//! Usage: `xtask-tck FOLDER [--bless | NAME]`. A scenario passes, is refused as unsupported, or is
//! wrong. None may be wrong, and those that are refused must be the ones in `baseline.txt`.

mod features;
mod graph;
mod judge;
mod notation;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::judge::Verdict;

const LEFT_OUT: [&str; 2] = ["clauses/call", "expressions/temporal"];
const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/baseline.txt");

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().context("name the TCK's folder")?);
    let option = arguments.next();
    let only = option.as_deref().filter(|option| *option != "--bless");

    let mut scenarios = Vec::new();
    for file in feature_files(&folder.join("features"))? {
        scenarios.extend(features::read(&file).with_context(|| file.display().to_string())?);
    }
    scenarios.retain(|it| !it.writes() && only.is_none_or(|name| it.name.starts_with(name)));
    ensure!(!scenarios.is_empty(), "there is no such scenario");
    let verdicts: Vec<_> = scenarios.par_iter().map(|it| judge::run(it, &folder)).collect();

    let (mut refused, mut wrong) = (Vec::new(), 0);
    for (scenario, verdict) in scenarios.iter().zip(verdicts) {
        match verdict {
            Verdict::Passed => {}
            Verdict::Refused(why) => {
                if only.is_some() {
                    println!("refused {}: {why}", scenario.name);
                }
                refused.push(scenario.name.as_str());
            }
            Verdict::Wrong(why) => {
                println!("WRONG {}\n{}\n{why}\n", scenario.name, scenario.query);
                wrong += 1;
            }
        }
    }
    let (total, passed) = (scenarios.len(), scenarios.len() - refused.len() - wrong);
    let share = 100.0 * passed as f64 / total as f64;
    let unsupported = refused.len();
    println!(
        "{passed} of {total} pass ({share:.1}%), {unsupported} are refused, {wrong} are wrong"
    );
    ensure!(wrong == 0, "some scenarios are wrong");
    if only.is_some() {
        return Ok(());
    }
    ensure!(share >= 95.0, "fewer than 95% pass");
    let heading =
        format!("# Of {total} scenarios these are refused as unsupported. The rest pass.");
    let report =
        [heading.as_str()].iter().chain(&refused).map(|line| format!("{line}\n")).collect();
    if option.is_some() { Ok(fs::write(BASELINE, report)?) } else { compare_with_baseline(report) }
}

fn compare_with_baseline(report: String) -> Result<()> {
    let baseline = fs::read_to_string(BASELINE)?;
    let lacking = |own: &str, other: &str| -> Vec<String> {
        own.lines().filter(|line| !other.lines().any(|it| it == *line)).map(Into::into).collect()
    };
    let (worse, better) = (lacking(&report, &baseline), lacking(&baseline, &report));
    ensure!(worse.is_empty(), "not in the baseline:\n{}", worse.join("\n"));
    ensure!(
        better.is_empty(),
        "now passing, so run `cargo xtask tck --bless`:\n{}",
        better.join("\n")
    );
    Ok(())
}

fn feature_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        if path.is_dir() && !LEFT_OUT.iter().any(|name| path.ends_with(name)) {
            files.extend(feature_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "feature") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
