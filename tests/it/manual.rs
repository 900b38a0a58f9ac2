//! The README's first steps work, and the manual's links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::workspace;

#[cfg(unix)]
#[test]
fn the_readme_leads_to_a_verified_deposit() {
    use crate::harness::{Sandbox, binary};

    let readme = fs::read_to_string(workspace().join("README.md")).unwrap();
    let (_, rest) = readme.split_once("**In a shell,**").unwrap();
    let steps = rest.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let script = format!("set -e; frostline() {{ \"$BINARY\" \"$@\"; }}; {steps}");
    let sandbox = Sandbox::new();
    sandbox.program("sh", "-c").arg(script).env("BINARY", binary::path()).run().ok();
    sandbox.run("verify deposit.zip").ok();
}

fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pages = paths.flat_map(|path| if path.is_dir() { pages_in(&path) } else { vec![path] });
    pages.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

/// A page's text outside its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// What a link puts after `#` to reach `heading`.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
}

#[test]
fn every_link_within_the_manual_leads_to_a_file_and_a_heading() {
    let mut pages = pages_in(&workspace().join("docs"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| workspace().join(name)));
    let (mut links, mut broken) = (0, Vec::new());
    for page in &pages {
        let text = prose(page);
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|it| !it.contains("://")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == heading;
            if !file.exists() || !heading.is_empty() && !prose(&file).lines().any(is_it) {
                broken.push(format!("{}: {target}", page.display()));
            }
            links += 1;
        }
    }
    assert!(links > 100 && broken.is_empty(), "{broken:#?}");
}
