//! What commands cost on S3. With `--nocapture` this prints the table in `docs/reference/backends.md`.

use std::time::Duration;

use super::relay::Relay;
use super::{new_name, use_s3, variable, write_jobs};
use crate::harness::{Sandbox, papers};

#[test]
fn commands_move_only_what_they_need() {
    let Some(endpoint) = variable("FROSTLINE_TEST_S3") else { return };
    let entries =
        std::env::var("FROSTLINE_TEST_ENTRIES").map_or(40_000, |text| text.parse().unwrap());
    // A larger graph has more requests in a round, and they take longer to send.
    let latency = Duration::from_micros(entries / 4).max(Duration::from_millis(20));
    let (mut sandbox, relay) = (Sandbox::signed(), Relay::to(&endpoint, latency));
    use_s3(&mut sandbox, &relay.endpoint);
    sandbox.set_env("FROSTLINE_CACHE", "cache");
    papers::write_many(&sandbox, entries);
    write_jobs(&sandbox, "job.jsonl", ["one".to_owned()]);

    let store = format!("s3://frostline/{}", new_name());
    let measure = |what: &str, command: &str| {
        sandbox.run(command).ok();
        let traffic = relay.take();
        println!("{what}: {traffic:?}");
        traffic
    };
    let collect = format!("--into {store} --id-ledger ids.sqlite --id-base lib");
    let slice = |depth| {
        let selector = format!("--key lib:papers:p7 --depth {depth} --direction out");
        format!("slice freeze --store {store} --version v1 {selector} -o depth-{depth}.arrow")
    };
    let forget = || std::fs::remove_dir_all(sandbox.path("cache/s3")).unwrap_or_default();

    let whole = measure("collect", &format!("collect tables.toml {collect} --retain v1")).bytes_up;
    for depth in [0, 1, 2, 4] {
        forget();
        let cold = measure(&format!("freeze at depth {depth}"), &slice(depth));
        assert!(depth > 1 || cold.bytes_down < whole / 5);
    }
    let warm = measure("the same again", &slice(4));
    assert!(warm.bytes_down < whole / 100 && sandbox.path("cache/s3").exists());

    let queries = [
        ("filter", "MATCH (p:Paper) WHERE p.year = 1999 RETURN p.doi"),
        ("join", "MATCH (a:Paper)-[:CITES]->(b) WHERE a.year = 1999 RETURN max(b.year)"),
    ];
    for (what, text) in queries {
        forget();
        let scan = measure(what, &format!("query '{text}' --store {store}"));
        assert!(scan.bytes_down < whole / 2);
    }
    let checked = measure("check", &format!("check --store {store}"));
    assert!(checked.bytes_down < whole + whole / 2);

    forget();
    let added =
        measure("collect one more job", &format!("collect job.jsonl {collect} --retain v2"));
    assert!(added.bytes_up < whole / 10);
    measure("pull", &format!("pull v1 --from {store} --store local"));
    let next = measure("pull the next Version", &format!("pull v2 --from {store} --store local"));
    assert!(next.bytes_down < whole / 10);
}
