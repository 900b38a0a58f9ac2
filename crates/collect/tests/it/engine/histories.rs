//! A generation is a function of the current sources and the ledger, whatever led up to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use frostline_collect::Source;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::world::{World, stream};

const JOBS: u8 = 5;
const ROWS: u8 = 4;
const ROLES: [&str; 2] = ["x", "y"];

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Few keys and few values, so that they meet often.
fn key() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => (0..JOBS, 0..2usize).prop_map(|(job, role)| format!("w:j{job}:{}", ROLES[role])),
        1 => (0..JOBS).prop_map(|job| format!("w:j{job}")),
        2 => (0..ROWS).prop_map(|row| format!("t:rows:r{row}")),
    ]
}

fn content_id(value: u8) -> String {
    format!("{value:064x}")
}

fn job(id: u8) -> impl Strategy<Value = String> {
    let input = prop_oneof![
        3 => key().prop_map(|key| json!({ "key": key })),
        1 => (1..5).prop_map(|number| json!({ "id": format!("demo.records-1-{number}") })),
        1 => (0..3u8).prop_map(|value| json!({ "id": format!("doi/{value}") })),
        2 => (0..3u8).prop_map(|value| json!({ "content_id": content_id(value) })),
    ];
    let output = prop::option::weighted(0.7, (0..3u8, 0..8u8));
    (prop::collection::vec(input, 0..3), [output.clone(), output]).prop_map(move |(inputs, made)| {
        let mut outputs = Map::new();
        for (role, (value, twist)) in ROLES.into_iter().zip(made).filter_map(|it| Some((it.0, it.1?))) {
            let mut output = json!({ "family": "records", "properties": { "v": value } });
            match twist {
                0 => output["id"] = format!("doi/{value}").into(),
                1 | 2 if !inputs.is_empty() => output["product_of"] = json!(["in0"]),
                3..6 => output["content_id"] = content_id(value).into(),
                _ => {}
            }
            outputs.insert(role.into(), output);
        }
        let inputs: Map<_, Value> = (0..).map(|n| format!("in{n}")).zip(inputs).collect();
        json!({ "workspace": "w", "job": format!("j{id}"), "inputs": inputs, "outputs": outputs }).to_string()
    })
}

/// A manifest's rows with their values, and its links to its own rows and to any keys.
#[derive(Clone, Debug)]
struct Table {
    rows: BTreeMap<u8, u8>,
    inner: BTreeSet<(u8, u8)>,
    outer: BTreeSet<(u8, String)>,
}

fn table() -> impl Strategy<Value = Table> {
    use prop::collection::{btree_map, btree_set};
    (
        btree_map(0..ROWS, 0..2u8, 1..5),
        btree_set((0..ROWS, 0..ROWS), 0..8),
        btree_set((0..ROWS, key()), 0..4),
    )
        .prop_map(|(rows, inner, outer)| Table { rows, inner, outer })
}

impl Table {
    fn source(&self, folder: &Path) -> Source {
        let manifest = r#"workspace = "t"
            entries = [{ file = "rows.csv", family = "rows", key = ["k"], ignore = ["k"] }]
            [[links]]
            file = "inner.csv"
            type = "INNER"
            from = { family = "rows", column = "a" }
            to = { family = "rows", column = "b" }
            dangling = "skip"
            [[links]]
            file = "outer.csv"
            type = "USED"
            from = { family = "rows", column = "a" }
            to = { source_key_column = "b" }
            dangling = "skip""#;
        let write = |name, header: &str, rows: String| {
            fs::write(folder.join(name), format!("{header}\n{rows}")).unwrap()
        };
        write("tables.toml", manifest, String::new());
        write("rows.csv", "k,v", self.rows.iter().map(|(k, v)| format!("r{k},{v}\n")).collect());
        write("inner.csv", "a,b", self.inner.iter().map(|(a, b)| format!("r{a},r{b}\n")).collect());
        write("outer.csv", "a,b", self.outer.iter().map(|(a, b)| format!("r{a},{b}\n")).collect());
        Source::open(folder).unwrap()
    }
}

#[derive(Clone, Debug)]
enum Step {
    Jobs {
        jobs: BTreeMap<u8, String>,
        signed: bool,
        prune: bool,
    },
    Table {
        table: Table,
        signed: bool,
    },
    Split(String),
    /// Joins the key to the id of this number in its family.
    Join(String, u8),
}

fn step() -> impl Strategy<Value = Step> {
    let jobs = prop::collection::vec((0..JOBS).prop_flat_map(|id| (Just(id), job(id))), 1..4);
    let signed = || prop::bool::weighted(0.75);
    prop_oneof![
        5 => (jobs, signed(), prop::bool::weighted(0.1)).prop_map(|(jobs, signed, prune)| {
            Step::Jobs { jobs: jobs.into_iter().collect(), signed, prune }
        }),
        2 => (table(), signed()).prop_map(|(table, signed)| Step::Table { table, signed }),
        2 => key().prop_map(Step::Split),
        3 => (key(), 1..4u8).prop_map(|(key, number)| Step::Join(key, number)),
    ]
}

fn demo() -> World {
    let mut world = World::new();
    world.options.id_base = Some("demo".into());
    world
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn any_order_and_batching_over_a_ledger_that_knows_the_jobs_gives_one_digest(
        (jobs, shuffled) in (0..JOBS).map(job).collect::<Vec<_>>()
            .prop_flat_map(|jobs| (Just(jobs.clone()), Just(jobs).prop_shuffle())),
        cuts in prop::collection::vec(any::<bool>(), JOBS as usize),
    ) {
        let first = demo();
        let digest = first.collect(&jobs).digest;
        let (again, ledger) = (first.with_new_store(), first.checkpoint());
        let mut cuts = cuts.into_iter();
        for batch in shuffled.split_inclusive(|_| cuts.next().unwrap_or(true)) {
            again.collect(batch);
        }
        let (first_version, second) = (first.store.current().unwrap(), again.store.current().unwrap());
        prop_assert_eq!(second.digest(), digest);
        prop_assert_eq!(second.checkpoint(), first_version.checkpoint());
        prop_assert_eq!(again.checkpoint(), ledger);
    }

    #[test]
    fn after_every_collect_the_store_equals_a_rebuild(steps in prop::collection::vec(step(), 1..14)) {
        let (mut world, folder) = (demo(), tempfile::tempdir().unwrap());
        let (mut all_jobs, mut last_table) = (BTreeMap::new(), None);
        for step in steps {
            let source = match step {
                Step::Split(key) => {
                    world.split(&key);
                    continue;
                }
                Step::Join(key, number) => {
                    let family = ["runs", "records", "rows"][key.matches([':', 't']).count() - 1];
                    world.join(&key, &format!("demo.{family}-1-{number}"));
                    continue;
                }
                Step::Jobs { jobs, signed, prune } => {
                    (world.signed, world.options.prune) = (signed, prune);
                    all_jobs.retain(|_, _| !prune);
                    all_jobs.extend(jobs.clone());
                    stream(&jobs.into_values().collect::<Vec<_>>())
                }
                Step::Table { table, signed } => {
                    (world.signed, world.options.prune) = (signed, true);
                    last_table.insert(table).source(folder.path())
                }
            };
            let report = world.try_collect(vec![source]).unwrap();
            let everything = || {
                let jobs = stream(&all_jobs.values().collect::<Vec<_>>());
                last_table.iter().map(|table| table.source(folder.path())).chain([jobs]).collect()
            };

            let rebuilt = World { ledger: world.ledger.clone(), signed: false, ..demo() };
            let rebuild = rebuilt.try_collect(everything()).unwrap();
            prop_assert_eq!(world.keys(), rebuilt.keys());
            prop_assert_eq!(world.links(), rebuilt.links());
            prop_assert_eq!(&report.pending_inputs, &rebuild.pending_inputs);
            prop_assert_eq!(report.pending_links, rebuild.pending_links);
            prop_assert!(report.unstable_entries > 0 || report.digest == rebuild.digest);

            let before = (world.store.head().unwrap(), world.checkpoint());
            world.try_collect(everything()).unwrap();
            prop_assert_eq!((world.store.head().unwrap(), world.checkpoint()), before);
        }
    }
}
