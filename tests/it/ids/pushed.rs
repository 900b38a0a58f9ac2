//! A pushed id stays taken, wherever git has put it since.

use insta::assert_snapshot;

use super::git::{LEDGER, add_job, clones, remove_driver, rivals};
use super::{Folder, jobs};
use crate::harness::Sandbox;

fn new_clone(sandbox: &Sandbox) -> Folder<'_> {
    Folder::new(sandbox, ".").git("clone -q origin.git third").ok();
    Folder::new(sandbox, "third")
}

/// Takes in the first clone's ledger, with the second's ids prevailing and git not asked.
fn renumber_the_pushed_ids(first: Folder<'_>, second: Folder<'_>) {
    second.write("../pushed.sqlite", first.read(LEDGER));
    let merge =
        second.sandbox.command(&format!("ledger merge {LEDGER} ../pushed.sqlite --renumber"));
    merge.env("FROSTLINE_GIT", "off").current_dir(second.name).run().ok();
}

#[test]
fn a_new_clone_tells_a_renumbering_of_pushed_ids_from_one_of_unpushed_ids() {
    for (way, unpushed, finish) in [
        ("--rebase", "theirs", "rebase --continue"),
        ("--no-rebase", "ours", "commit -q --no-edit"),
    ] {
        for is_wrong in [true, false] {
            let sandbox = Sandbox::signed();
            let (first, second) = rivals(&sandbox);
            remove_driver(second);
            second.git(&format!("pull -q {way}")).refused();
            if is_wrong {
                second.git(&format!("checkout --{unpushed} {LEDGER} frostline.lock")).ok();
                renumber_the_pushed_ids(first, second);
                second.git("add -A").ok();
            } else {
                second.run("ledger merge").ok();
            }
            second.git(finish).ok();
            second.git("push -q").ok();
            let verified = new_clone(&sandbox).run("ledger verify --git");
            let complaint = "lab.records-1-2 was published on origin/main";
            assert_eq!(verified.stderr.contains(complaint), is_wrong, "{way}: {verified}");
            assert_eq!(verified.code, Some(is_wrong.into()));
        }
    }
}

#[test]
fn unpushed_ids_that_were_renumbered_a_commit_later_raise_no_alarm() {
    let sandbox = Sandbox::signed();
    let (_, second) = rivals(&sandbox);
    remove_driver(second);
    second.git("pull -q --no-rebase").refused();
    second.git(&format!("checkout --ours {LEDGER} frostline.lock")).ok();
    second.commit();
    second.run("ledger merge").ok();
    second.commit();
    second.git("push -q").ok();
    new_clone(&sandbox).run("ledger verify --git").ok();
}

#[test]
fn a_pull_does_not_pass_a_merge_that_renumbered_what_was_not_fetched_yet() {
    let sandbox = Sandbox::signed();
    let (first, second) = rivals(&sandbox);
    renumber_the_pushed_ids(first, second);
    second.commit();
    let pulled = second.git("pull -q --no-rebase").refused();
    assert!(pulled.stderr.contains("was published on origin/main"), "{pulled}");
}

#[test]
fn no_id_is_given_out_that_a_fetched_branch_has() {
    let sandbox = Sandbox::signed();
    let (first, second) = clones(&sandbox);
    first.git("switch -qc side").ok();
    add_job(first, "side");
    first.git("push -qu origin side").ok();
    second.git("fetch -q").ok();
    second.run("collect").ok();
    second.write("next.jsonl", jobs("next"));
    assert_snapshot!(second.refusal("collect"), @r#"
    error: the ledger store.ids.sqlite is older than the copy on origin/side, which has seen its segment 3; it ends at segment 2
    hint: That branch has given out ids that would be given again here. Pull or merge it, or take in its ledger alone, with any renames and withdrawals: `frostline ledger merge store.ids.sqlite`. If it was deleted from the remote, run `git fetch --prune`.
    "#);
    second.run("ledger merge").ok();
    add_job(second, "next");
    second.git("merge -q origin/side").ok();
    assert_eq!([second.id("lab:side"), second.id("lab:next")], ["lab.runs-1-2", "lab.runs-1-3"]);
}

#[test]
fn no_id_is_given_out_that_only_a_tag_has() {
    for tag in ["tag paper", "tag -a -m cited paper"] {
        let sandbox = Sandbox::signed();
        let (first, second) = clones(&sandbox);
        add_job(first, "cited");
        first.git(tag).ok();
        first.git("push -q origin paper").ok();
        second.git("fetch -q --tags").ok();
        second.write("next.jsonl", jobs("next"));
        assert!(second.refusal("collect").contains("the copy on the tag paper"));
        second.run("ledger merge").ok();
        add_job(second, "next");
        assert_eq!(second.id("lab:next"), "lab.runs-1-3");
    }
}

#[test]
fn a_branch_that_gave_out_no_id_stops_nothing_and_is_not_taken_in() {
    let sandbox = Sandbox::signed();
    let (first, second) = clones(&sandbox);
    first.git("switch -qc side").ok();
    first.run("ledger withdraw lab.runs-1-1 --reason doubtful").ok();
    first.commit();
    first.git("push -qu origin side").ok();
    second.git("fetch -q").ok();
    add_job(second, "next");
    second.run("ledger merge").ok();
    assert!(second.resolve("lab.runs-1-1").contains("live"));
}

#[test]
fn a_branch_that_is_forgotten_no_longer_stops_a_merge() {
    let sandbox = Sandbox::signed();
    let (_, second) = rivals(&sandbox);
    second.git("push -q origin main:side").ok();
    second.git("pull -q --no-rebase").refused();
    assert!(second.refusal("ledger merge").contains("git branch -dr"));
    second.git("branch -dr origin/side").ok();
    second.run("ledger merge").ok();
    assert_eq!(second.id("lab:pushed"), "lab.runs-1-2");
}

#[test]
fn a_version_is_rebuilt_from_a_branch_that_was_squashed() {
    let sandbox = Sandbox::signed();
    let (first, second) = clones(&sandbox);
    first.git("switch -qc side").ok();
    for (job, version) in [("draft", "draft"), ("draft final", "final")] {
        first.write("side.jsonl", jobs(job));
        first.run(&format!("collect --retain {version}")).ok();
        first.commit();
    }
    first.git("push -qu origin side").ok();
    second.git("fetch -q").ok();
    second.git("merge -q --squash origin/side").ok();
    second.commit();
    second.run("rebuild draft").ok();
}

#[test]
fn verify_finds_two_branches_that_have_pushed_one_id() {
    let sandbox = Sandbox::signed();
    let (_, second) = rivals(&sandbox);
    second.git("fetch -q").ok();
    second.run("ledger verify --git").ok();
    second.git("push -q origin main:side").ok();
    assert!(
        second.refusal("ledger verify --git").contains("both copies of the ledger are published")
    );
}

#[test]
fn a_reset_does_not_free_pushed_ids() {
    let sandbox = Sandbox::signed();
    let (first, _) = clones(&sandbox);
    add_job(first, "pushed");
    first.git("push -q").ok();
    first.git("reset -q --hard HEAD~").ok();
    first.delete_store();
    first.write("next.jsonl", jobs("next"));
    assert!(first.refusal("collect").contains("the copy on origin/main"));
}

#[test]
fn a_pushed_revert_is_seen_from_a_new_branch() {
    let sandbox = Sandbox::signed();
    let (first, second) = clones(&sandbox);
    add_job(first, "reverted");
    first.git("revert --no-edit HEAD").ok();
    first.git("push -q").ok();
    second.git("pull -q").ok();
    second.git("switch -qc work").ok();
    second.write("next.jsonl", jobs("next"));
    second.refusal("collect");

    sandbox.command("collect").env("FROSTLINE_GIT", "off").current_dir("second").run().ok();
    second.commit();
    second.git("push -q origin work:main").ok();
    assert!(second.refusal("ledger merge").contains("may have been published"));
}

#[test]
fn ids_that_a_forced_push_dropped_are_found_and_not_renumbered_unasked() {
    let sandbox = Sandbox::signed();
    let (first, second) = rivals(&sandbox);
    second.git("push -qf").ok();
    first.git("pull -q --rebase").ok();
    assert!(first.refusal("collect").contains("frostline ledger merge"));
    let refusal = first.refusal("ledger merge");
    assert!(refusal.contains("lab.records-1-2") && refusal.contains("--keep ours"), "{refusal}");
    first.run("ledger merge --keep ours").ok();
    assert_eq!(first.id("lab:pushed"), "lab.runs-1-3");
}

#[test]
fn ids_in_a_stash_are_found() {
    let sandbox = Sandbox::signed();
    let (first, _) = clones(&sandbox);
    first.write("start.jsonl", jobs("start stashed"));
    first.run("collect --retain v2").ok();
    first.git("stash -q").ok();
    assert!(first.refusal("collect").contains("git stash pop"));
    assert!(
        first.refusal("version restore start --forget-lost-ids").contains("version release v2")
    );
    first.run("ledger merge").ok();
    assert_eq!(first.id("lab:stashed"), "lab.runs-1-2");
}

#[test]
fn a_tag_or_an_untracked_branch_may_have_been_pushed() {
    let single_branch = "config remote.origin.fetch +refs/heads/main:refs/remotes/origin/main";
    let ways = [
        (&["tag -am paper paper", "push -q origin paper"][..], "the tag paper"),
        (&[single_branch, "switch -qc paper", "push -qu origin paper"], "the branch paper"),
    ];
    for (commands, place) in ways {
        let sandbox = Sandbox::signed();
        let (_, second) = rivals(&sandbox);
        commands.iter().for_each(|command| _ = second.git(command).ok());
        second.git("pull -q --no-rebase origin main").refused();
        assert!(second.refusal("ledger merge").contains(place));
        second.run("ledger merge --keep theirs").ok();
    }
}

#[test]
fn status_names_a_conflict() {
    let sandbox = Sandbox::signed();
    let (_, second) = rivals(&sandbox);
    remove_driver(second);
    second.git("pull -q --no-rebase").refused();
    second.git("checkout --ours frostline.lock").ok();
    assert!(second.run("status").ok().stdout.contains("Unresolved in git"));
}

#[test]
fn a_job_that_names_a_renumbered_id_is_not_linked_to_the_colleagues_thing() {
    let sandbox = Sandbox::signed();
    let (_, second) = rivals(&sandbox);
    let user = |input| format!(r#"{{"workspace":"lab","job":"user","inputs":{{"x":{input}}}}}"#);
    second.write("user.jsonl", user(r#"{"id":"lab.records-1-2"}"#));
    second.run("collect").ok();
    second.commit();
    second.git("pull -q --rebase").ok();
    second.delete_store();
    let by_key = r#"{"key": "lab:local:e"}"#;
    assert!(second.refusal("collect").contains(by_key));
    second.write("user.jsonl", user(by_key));
    second.run("collect").ok();
    assert!(second.run("show lab:user").ok().stdout.contains("USED to lab.records-1-3"));
}

#[test]
fn a_deposit_or_a_site_of_ids_that_are_not_pushed_comes_with_a_warning() {
    let sandbox = Sandbox::signed();
    let (first, _) = clones(&sandbox);
    add_job(first, "local");
    let warns = |version: &str, output: &str| {
        first
            .run(&format!("slice freeze --version {version} --key lab:start -o ../{output}.arrow"))
            .ok();
        let commands = [
            format!("capsule export ../{output}.arrow -o ../{output}.zip"),
            format!("site --version {version} -o ../{output}"),
        ];
        commands.map(|command| first.run(&command).ok().stderr.contains("is not pushed"))
    };
    assert_eq!(warns("start", "old"), [false, false]);
    assert_eq!(warns("local", "early"), [true, true]);
    first.git("push -q").ok();
    assert_eq!(warns("local", "late"), [false, false]);
}
