//! Versions and capsules that move between stores, and between copies of a ledger.

use super::{collect, delete_store, files, job};
use crate::harness::Sandbox;

#[test]
fn a_pulled_version_exposes_a_stale_ledger() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 1)], "").ok();
    sandbox.copy("store.ids.sqlite", "theirs.ids.sqlite");
    sandbox.write("b.jsonl", job("b", 2));
    sandbox.run("collect b.jsonl --into theirs --retain v").ok();
    sandbox.run("pull v --store store --from theirs").ok();

    let before = files(&sandbox);
    insta::assert_snapshot!(collect(&sandbox, &[job("c", 3)], "").refused(), @r#"
    --- stderr
    error: the ledger store.ids.sqlite is older than the Version "v" in the store at store, which has seen its segment 3; it ends at segment 2
    hint: Put the ledger back, from wherever you keep a copy.
    --- exit 1
    "#);
    sandbox.command("ledger assign store.ids.sqlite --family runs").stdin("w:c").run().refused();
    assert!(files(&sandbox) == before);
    sandbox.copy("theirs.ids.sqlite", "store.ids.sqlite");
    collect(&sandbox, &[job("c", 3)], "").ok();
}

#[test]
fn a_new_ledger_does_not_repeat_the_ids_of_a_pulled_version() {
    let sandbox = Sandbox::signed();
    sandbox.write("a.jsonl", job("a", 1));
    sandbox.run("collect a.jsonl --into theirs --retain v").ok();
    sandbox.run("pull v --store store --from theirs").ok();
    let resolved = sandbox.run("resolve w.runs-1-1 --store store --version v --format jsonl").ok();
    assert_eq!(resolved.column("status"), ["live"]);

    insta::assert_snapshot!(collect(&sandbox, &[job("b", 2)], "").refused(), @r#"
    --- stderr
    error: the store's Version "v" has ids that begin with w.records-1 from another ledger, and this one would give them to other things
    hint: Name that Version's ledger with --id-ledger, choose another --id-base, or collect into another store.
    --- exit 1
    "#);
    assert!(!sandbox.path("store.ids.sqlite").exists());
    collect(&sandbox, &[job("b", 2)], "--id-base mine").ok();
    sandbox.run("ledger verify store.ids.sqlite").ok();
}

#[test]
fn a_capsule_of_the_absorbed_copy_validates_after_a_merge_and_a_rebuild() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 1)], "").ok();
    sandbox.copy("store.ids.sqlite", "ours.sqlite");
    collect(&sandbox, &[job("b", 2)], "--retain v").ok();
    sandbox.run("slice freeze --store store --version v --key w:b:e -o b.arrow").ok();
    sandbox.run("ledger add-family ours.sqlite notes=w.notes").ok();
    sandbox.run("ledger merge ours.sqlite store.ids.sqlite").ok();

    for more in ["", "--as-of b.arrow"] {
        delete_store(&sandbox);
        let options = format!("--id-ledger ours.sqlite --retain v {more}");
        collect(&sandbox, &[job("b", 2), job("a", 1)], &options).ok();
        sandbox.run("capsule validate b.arrow --store store").ok();
    }
}

#[test]
fn store_minted_ids_are_exported_only_on_request() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 1)], "--no-id-ledger --retain v").ok();
    sandbox
        .run("slice freeze --store store --version v --key w:a --allow-unstable -o a.arrow")
        .ok();
    let export = "capsule export a.arrow --store store -o out";
    insta::assert_snapshot!(sandbox.run(export).refused(), @r#"
    --- stderr
    error: the Version has store-minted ids, which a rebuild may give to other entries (1 of them)
    hint: Collect with a ledger and stable keys, or accept the risk with --allow-unstable.
    --- exit 1
    "#);
    assert!(!sandbox.path("out").exists());
    sandbox.run(&format!("{export} --allow-unstable")).ok();
}

#[test]
fn a_store_that_once_held_a_renumbered_id_is_refused() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 1)], "").ok();
    sandbox.copy("store.ids.sqlite", "theirs.ids.sqlite");
    sandbox.write("b.jsonl", job("b", 2));
    sandbox.run("collect b.jsonl --into theirs").ok();
    collect(&sandbox, &[job("c", 3)], "").ok();
    collect(&sandbox, &[job("a", 1)], "--prune").ok();
    sandbox.run("ledger merge theirs.ids.sqlite store.ids.sqlite --renumber").ok();
    sandbox.copy("theirs.ids.sqlite", "store.ids.sqlite");
    let refusal = collect(&sandbox, &[job("b", 2)], "").refused().to_string();
    assert!(refusal.contains("renumbered"), "{refusal}");
}

#[test]
fn after_a_merge_a_shared_id_stays_with_its_newest_content_in_any_order() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("first", 0)], "").ok();
    sandbox.copy("store.ids.sqlite", "ours.sqlite");
    sandbox.run("ledger add-family ours.sqlite notes=w.notes").ok();
    collect(&sandbox, &[job("a", 1), job("b", 1)], "").ok();
    collect(&sandbox, &[job("a", 2), job("b", 2)], "").ok();
    sandbox.run("ledger merge ours.sqlite store.ids.sqlite").ok();

    for jobs in [[job("a", 1), job("b", 2)], [job("b", 2), job("a", 1)]] {
        delete_store(&sandbox);
        collect(&sandbox, &jobs, "--id-ledger ours.sqlite").ok();
        let entries = super::entries(&sandbox);
        assert!(entries.contains(&"w:b:e w.records-1-2~1".into()), "{entries:?}");
    }
}

/// Two copies of a ledger give `w.runs-1-2` to different jobs with equal content, each in a Version
/// `v`. The capsule `alice.arrow` is of the store `fork`.
fn forked_with_equal_content() -> Sandbox {
    let sandbox = Sandbox::signed();
    let run = |job: &str| format!("{{\"workspace\":\"w\",\"job\":\"{job}\"}}\n");
    collect(&sandbox, &[run("first")], "").ok();
    sandbox.copy("store.ids.sqlite", "fork.ids.sqlite");
    collect(&sandbox, &[run("bob")], "--retain v").ok();
    sandbox
        .command("collect - --into fork --retain v")
        .stdin(run("first") + &run("alice"))
        .run()
        .ok();
    sandbox.run("slice freeze --store fork --version v --id w.runs-1-2 -o alice.arrow").ok();
    sandbox
}

#[test]
fn equal_content_from_a_fork_does_not_stand_in_for_a_capsules_version() {
    let sandbox = forked_with_equal_content();
    let assert_refused = |more: &str, cause: &str| {
        for action in ["validate", "export -o out", "project --retain p", "revise -o new.arrow"] {
            let line = format!("capsule {action} alice.arrow --store store {more}");
            let refusal = sandbox.run(&line).refused().stderr;
            assert!(refusal.contains(cause), "{line}: {refusal}");
        }
    };
    assert_refused("", "the capsule has ");
    assert_refused("--id-ledger fork.ids.sqlite", "the Version has ");
    assert_refused("--id-ledger none.sqlite", "its ledger checkpoint is segment 3");
    sandbox.run("ledger merge store.ids.sqlite fork.ids.sqlite --renumber").ok();
    collect(&sandbox, &[job("later", 1)], "").ok();
    assert_refused("", "renumbered to w.runs-1-3");
}

#[test]
fn a_revision_does_not_move_to_a_version_whose_ids_name_other_things() {
    let sandbox = forked_with_equal_content();
    sandbox.run("version retain bobs --store store").ok();
    sandbox.run("pull bobs --store fork --from store").ok();
    sandbox
        .command("collect - --into other --retain x --new-ledger")
        .stdin(job("a", 1) + &job("b", 2))
        .run()
        .ok();
    sandbox.run("pull x --store fork --from other").ok();
    for (version, cause) in [("bobs", "gives it to"), ("x", "gives these to other things")] {
        let line =
            format!("capsule revise alice.arrow --store fork --version {version} -o new.arrow");
        let refusal = sandbox.run(&line).refused().stderr;
        assert!(refusal.contains(cause), "{refusal}");
    }
    let shown = sandbox.run("show w.runs-1-2 --store fork").ok().stdout;
    assert!(shown.contains(" in v") && !shown.contains("bobs"), "{shown}");

    // With no ledger, the keys decide.
    std::fs::remove_file(sandbox.path("fork.ids.sqlite")).unwrap();
    let revise = |name| {
        sandbox.run(&format!("capsule revise {name} --store fork --version bobs -o new.arrow"))
    };
    assert!(revise("alice.arrow").refused().stderr.contains("other things: \"w.runs-1-2\""));
    sandbox.run("slice freeze --store fork --version v --key w:first -o first.arrow").ok();
    revise("first.arrow").ok();
}

#[test]
fn a_revision_does_not_follow_a_minted_id_into_another_store() {
    for ledger in ["--no-id-ledger", "--id-ledger store.ids.sqlite"] {
        let sandbox = Sandbox::signed();
        for (store, path) in [("store", "here"), ("theirs", "there")] {
            let by_path = format!("{{\"workspace\":\"w\",\"path\":\"{path}\"}}\n");
            let line = format!("collect - --into {store} --retain {store} {ledger}");
            sandbox.command(&line).stdin(job("a", 1) + &by_path).run().ok();
        }
        sandbox.run("pull theirs --store store --from theirs").ok();
        let revise = |key: &str, file: &str| {
            let freeze =
                format!("slice freeze --store store --version store --key {key} -o {file}");
            sandbox.run(&format!("{freeze} --allow-unstable")).ok();
            let revise = format!("capsule revise {file} --store store --version theirs -o 2{file}");
            sandbox.run(&format!("{revise} --allow-unstable"))
        };
        let refusal = revise("w:path=here", "path.arrow").refused().stderr;
        assert!(refusal.contains("gives these to other things"), "{refusal}");
        revise("w:a", "job.arrow").ok();
    }
}
