//! The promise, on two releases of a real graph: delete the store, rebuild it in any order, and
//! every id is the same and the capsule still validates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::harness::{Sandbox, shared};

const TXL: &str = "air:places:airport|TXL";
const FILES: [&str; 2] = ["air-routes-latest-nodes.csv", "air-routes-latest-edges.csv"];
const FAMILIES: [&str; 5] = ["included", "explanations", "dependencies", "boundary", "counts"];

fn collect(sandbox: &Sandbox, release: &str, name: &str) {
    let ledger = "--id-base air --id-ledger ids.sqlite --seal-key seal.key";
    sandbox
        .run(&format!("collect {release}/tables.toml --into store {ledger} --retain {name}"))
        .ok();
}

fn freeze(sandbox: &Sandbox, name: &str, file: &str) {
    let selector = format!("--key '{TXL}' --depth 2 --direction out --link-type route");
    sandbox.run(&format!("slice freeze --store store --version {name} {selector} -o {file}")).ok();
}

/// The row of each key.
fn entries(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let rows = sandbox.run("entries --store store --format jsonl").ok().rows();
    rows.into_iter().map(|row| (row["key"].as_str().unwrap().into(), row)).collect()
}

fn pages(sandbox: &Sandbox) -> [String; 5] {
    FAMILIES.map(|page| {
        sandbox.run(&format!("capsule show txl.arrow --page {page} --format csv")).ok().stdout
    })
}

/// The keys within two routes of TXL, from the files alone. No field up to `code` is quoted.
fn within_two_routes(sandbox: &Sandbox) -> BTreeSet<String> {
    let [nodes, edges] =
        FILES.map(|file| fs::read_to_string(sandbox.path("0.86").join(file)).unwrap());
    let [nodes, edges] =
        [&nodes, &edges].map(|text| text.lines().map(|line| line.split(',').collect::<Vec<_>>()));
    let keys: BTreeMap<_, _> =
        nodes.map(|node| (node[0], format!("air:places:{}|{}", node[1], node[3]))).collect();
    let routes: Vec<_> = edges
        .filter(|edge| edge[3] == "route")
        .map(|edge| (&keys[edge[1]], &keys[edge[2]]))
        .collect();
    let mut reached = BTreeSet::from([TXL.to_owned()]);
    for _ in 0..2 {
        let next = routes.iter().filter(|(from, _)| reached.contains(*from));
        reached.extend(next.map(|(_, to)| (*to).clone()).collect::<Vec<_>>());
    }
    reached
}

fn shuffle_rows(sandbox: &Sandbox, file: &str) {
    let text = fs::read_to_string(sandbox.path(file)).unwrap();
    let (mut lines, mut state): (Vec<_>, u64) = (text.lines().collect(), 86);
    for at in 2..lines.len() {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        lines.swap(at, 1 + (state >> 33) as usize % at);
    }
    sandbox.write(file, lines.join("\r\n"));
}

#[test]
fn ids_and_a_capsule_survive_a_new_release_and_a_shuffled_rebuild() {
    let Some(data) = shared("air-routes") else { return };
    let sandbox = Sandbox::new();
    for (from, to) in [("0.86", "0.86"), ("0.87", "0.87"), ("0.86", "shuffled")] {
        sandbox.copy(data.join(from), to);
    }

    sandbox.run("key new seal.key").ok();
    collect(&sandbox, "0.86", "first");
    freeze(&sandbox, "first", "txl.arrow");
    let (old, digests, listings) =
        (entries(&sandbox), sandbox.version_digests("store"), pages(&sandbox));
    let included =
        sandbox.run("capsule show txl.arrow --kind entry --format jsonl").ok().column("id");
    let expected = within_two_routes(&sandbox)
        .into_iter()
        .map(|key| old[&key]["id"].as_str().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(included), expected.collect());

    collect(&sandbox, "0.87", "second");
    let new = entries(&sandbox);
    let (kept, came): (Vec<_>, Vec<_>) = new.keys().partition(|key| old.contains_key(*key));
    assert_eq!(came, ["air:places:airport|BER", "air:places:version|0.87"]);
    assert_eq!(kept.len(), old.len() - 1);
    assert!(kept.iter().all(|key| new[*key]["id"] == old[*key]["id"]));
    assert!(came.iter().all(|key| old.values().all(|row| row["id"] != new[*key]["id"])));
    assert_eq!([&old[TXL]["revision"], &new[TXL]["revision"]], [1, 2]);
    sandbox.run("capsule validate txl.arrow --store store").ok();

    let ledger = sandbox.read("ids.sqlite");
    fs::remove_dir_all(sandbox.path("store")).unwrap();
    FILES.iter().for_each(|file| shuffle_rows(&sandbox, &format!("shuffled/{file}")));
    collect(&sandbox, "shuffled", "rebuilt");
    assert!(sandbox.read("ids.sqlite") == ledger);
    assert_eq!(sandbox.version_digests("store"), digests);
    assert!(entries(&sandbox) == old);
    sandbox.run("capsule validate txl.arrow --store store").ok();
    freeze(&sandbox, "rebuilt", "again.arrow");
    assert!(sandbox.read("again.arrow") == sandbox.read("txl.arrow"));

    fs::remove_dir_all(sandbox.path("store")).unwrap();
    assert!(pages(&sandbox) == listings);
    // A header and rows, but no route requires its target.
    assert_eq!(
        listings.map(|listing| listing.lines().count() > 1),
        [true, true, false, true, true]
    );
}
