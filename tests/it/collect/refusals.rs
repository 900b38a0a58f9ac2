//! Each refusal names its cause and changes no file.

use insta::assert_snapshot;

use super::{collect, files, job, signed};
use crate::harness::Sandbox;

const MANIFEST: &str = r#"workspace = "t"
entries = [{ file = "rows.csv", family = "rows", key = ["k"] }]
[[links]]
file = "links.csv"
type = "NEXT"
from = { family = "rows", column = "a" }
to = { family = "rows", column = "b" }
"#;

/// The messages of these collects, each given as its arguments and its stdin.
#[track_caller]
fn refusals(sandbox: &Sandbox, cases: &[(&str, &str)]) -> String {
    let before = files(sandbox);
    let refuse = |(arguments, stdin): &(&str, &str)| {
        let output =
            sandbox.command(&format!("collect {arguments} --into store")).stdin(stdin).run();
        assert!(files(sandbox) == before, "`{arguments}` changed a file");
        format!("$ {arguments}\n{}", output.refused().stderr)
    };
    cases.iter().map(refuse).collect()
}

#[test]
fn bad_sources_create_neither_ledger_nor_store() {
    let sandbox = signed();
    sandbox.write("tables.toml", MANIFEST);
    sandbox.write("rows.csv", "k\nx\ny\n");
    sandbox.write("links.csv", "a,b\nx,y\ny,x\nx,y\n");
    sandbox.write(
        "in/jobs.jsonl",
        r#"{"workspace":"w","job":"a","outputs":{"f":{"family":"files","file":"link"}}}"#,
    );
    std::os::unix::fs::symlink("../rows.csv", sandbox.path("in/link")).unwrap();
    let cases = [
        ("absent.jsonl", ""),
        ("in", ""),
        ("rows.csv", ""),
        ("in/jobs.jsonl", ""),
        ("tables.toml", ""),
        ("tables.toml .", ""),
        ("-", &job("a", 1).repeat(2)),
        ("-", "{\n\"workspace\": \"w\"\n}"),
        ("-", &job("a", 1).replace("records", "band-gaps")),
        ("- --strict", r#"{"workspace":"w","path":"/scratch/7"}"#),
        ("- --id-base a-b", &job("a", 1)),
        ("- --retain ''", &job("a", 1)),
    ];
    assert_snapshot!(refusals(&sandbox, &cases), @"");
    assert!(!sandbox.path("store").exists());
}

#[test]
fn what_contradicts_the_store_or_the_ledger_is_refused() {
    let sandbox = signed();
    sandbox.write("tables.toml", MANIFEST);
    sandbox.write("rows.csv", "k\nx\ny\nz\n");
    sandbox.write("links.csv", "a,b\n");
    let with_id =
        |job: String, id: &str| job.replace(r#""family""#, &format!(r#""id":"{id}","family""#));
    collect(
        &sandbox,
        &[job("a", 1), with_id(job("p", 1), "10.1/x")],
        "tables.toml --id-base demo --retain v1",
    )
    .ok();
    sandbox.write("rows.csv", "k\nx\n");
    sandbox.write(
        "thief.toml",
        "workspace = 'u'\nentries = [{ file = 'keys.csv', family = 'f', source_key_column = 'k' }]",
    );
    sandbox.write("keys.csv", "k\nw:a\n");
    let b = &job("b", 2);
    let cases = [
        ("tables.toml", ""),
        ("thief.toml", ""),
        ("-", &b.replace(r#""w""#, r#""t""#)),
        ("-", &with_id(job("b", 2), "demo.records-1-1")),
        ("-", &with_id(job("b", 2), "10.1/x")),
        ("- --id-base other", b),
        ("- --id-base demo.runs", b),
        ("- --id-series 2", b),
        ("- --no-id-ledger", b),
        ("- --id-ledger other.sqlite", b),
        ("- --retain v1", b),
        ("- --drop-ontology lab", b),
    ];
    assert_snapshot!(refusals(&sandbox, &cases), @"");
    let pruned = sandbox.run("collect tables.toml --into store --prune").ok();
    assert!(pruned.stdout.contains("2 gone"), "{pruned}");
}

#[test]
fn an_ontology_holds_until_it_is_dropped() {
    let sandbox = signed();
    sandbox.write(
        "lab.toml",
        "name = 'lab'\nversion = '1'\n[labels.Energy.properties]\nv = 'float'\n",
    );
    collect(&sandbox, &[job("a", 1)], "--ontology lab.toml").ok();
    let labelled = job("b", 2).replace(r#""family""#, r#""labels":["Energy"],"family""#);
    assert_snapshot!(refusals(&sandbox, &[("-", &labelled)]), @"");
    collect(&sandbox, &[labelled], "--drop-ontology lab").ok();
}
