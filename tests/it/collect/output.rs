//! The summary and the warnings.

use insta::assert_snapshot;

use super::{collect, consumer, files, job, signed};
use crate::harness::Sandbox;

#[test]
fn a_first_collect_announces_the_ledger() {
    assert_snapshot!(collect(&signed(), &[job("a", 1), job("b", 1), consumer("c", "z")], "--retain v1"), @"");
}

#[test]
fn a_dry_run_shows_every_kind_of_change_and_writes_nothing() {
    let sandbox = signed();
    collect(&sandbox, &[job("a", 1), job("twin", 1), job("old", 3)], "").ok();
    let before = files(&sandbox);
    let jobs = [job("a", 2), job("twin", 1), job("renamed", 3), job("late", 2)];
    assert_snapshot!(collect(&sandbox, &jobs, "--prune --dry-run"), @"");
    assert!(files(&sandbox) == before);
}

#[test]
fn unstable_ids_are_loud() {
    let loose = r#"{"workspace":"w","path":"/scratch/7"}"#.to_owned();
    let sandbox = Sandbox::new();
    assert_snapshot!(collect(&sandbox, &[job("a", 1), loose], "").ok().stderr, @"");
    assert_snapshot!(collect(&sandbox, &[job("b", 2)], "--no-id-ledger").ok().stderr, @"");
    assert!(!sandbox.path("store.ids.sqlite").exists());
}

#[test]
fn json_lists_every_key() {
    let jobs: Vec<_> = (0..12).map(|n| job(&format!("j{n}"), n.min(10))).collect();
    let summary = &collect(&signed(), &jobs, "--json").ok().rows()[0];
    assert_eq!(summary["new"].as_array().unwrap().len(), 23);
    assert_eq!(summary["aliased"][0]["key"], "w:j11:e");
    assert_eq!(
        (&summary["counts"]["entries"], &summary["ledger"]["assigned"]),
        (&23.into(), &23.into())
    );
}
