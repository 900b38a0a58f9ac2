//! The layering of the crates, as `docs/architecture.md` has it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::shell::{Run, cargo};

/// A crate depends only on earlier ones.
const ORDER: [&str; 15] = [
    "frostline-key",
    "frostline-segment",
    "frostline-sqlite",
    "frostline-postgres",
    "frostline-ledger",
    "frostline-store",
    "frostline-s3",
    "frostline-graph",
    "frostline-query",
    "frostline-search",
    "frostline-capsule",
    "frostline-slice",
    "frostline-collect",
    "frostline",
    "frostline-cli",
];

/// What a crate must not bring with it, even through other crates of ours.
const KEPT_APART: [(&str, &[&str]); 7] = [
    ("frostline-segment", &["arrow", "rusqlite", "postgres"]),
    ("frostline-sqlite", &["arrow"]),
    ("frostline-postgres", &["arrow", "rusqlite"]),
    ("frostline-ledger", &["arrow", "rusqlite", "postgres"]),
    ("frostline-store", &["rusqlite", "tantivy", "tokio"]),
    ("frostline-query", &["tantivy"]),
    ("frostline-capsule", &["frostline-store"]),
];

pub(crate) fn check() -> Result<()> {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --format-version 1 --no-deps").read()?)?;
    let faults = faults(metadata["packages"].as_array().context("cargo lists no packages")?);
    if !faults.is_empty() {
        bail!("{}", faults.join("\n"));
    }
    Ok(())
}

fn faults(packages: &[Value]) -> Vec<String> {
    let rank = |name: &str| ORDER.iter().position(|known| *known == name);
    let mut faults = Vec::new();
    let published = packages.iter().filter(|package| package["publish"].is_null());
    for name in published.filter_map(|package| package["name"].as_str()) {
        if rank(name).is_none() {
            faults.push(format!("{name} has no place in xtask/src/layers.rs"));
        }
        let apart = KEPT_APART.iter().filter(|rule| rule.0 == name).flat_map(|rule| rule.1);
        for used in dependencies(packages, name) {
            if rank(used) > rank(name) || apart.clone().any(|prefix| used.starts_with(prefix)) {
                faults.push(format!("{name} may not depend on {used}"));
            }
        }
    }
    faults
}

/// The dependencies of a package, and of the workspace's packages among them. Those of tests are free.
fn dependencies<'a>(packages: &'a [Value], name: &str) -> BTreeSet<&'a str> {
    let package = packages.iter().find(|package| package["name"] == name);
    let listed =
        package.and_then(|package| package["dependencies"].as_array()).into_iter().flatten();
    let direct =
        listed.filter(|used| used["kind"] != "dev").filter_map(|used| used["name"].as_str());
    direct.flat_map(|used| dependencies(packages, used).into_iter().chain([used])).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn upward_and_forbidden_dependencies_are_found() {
        let packages = [
            json!({"name": "frostline-key", "dependencies": [{"name": "frostline-s3"}]}),
            json!({"name": "frostline-capsule", "dependencies": [{"name": "frostline-graph"}]}),
            json!({"name": "frostline-graph", "dependencies": [
                {"name": "frostline-store"}, {"name": "frostline-slice", "kind": "dev"}
            ]}),
        ];
        let expected = [
            "frostline-key may not depend on frostline-s3",
            "frostline-capsule may not depend on frostline-store",
        ];
        assert_eq!(super::faults(&packages), expected);
    }
}
