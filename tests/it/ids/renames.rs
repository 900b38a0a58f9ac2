//! `ledger rename`.

use insta::assert_snapshot;

use super::{Folder, jobs};
use crate::harness::Sandbox;

const MANIFEST: &str = r#"workspace = "lab"
entries = [{ file = "genes.csv", family = "genes", key = ["symbol"] }]
"#;

fn genes(sandbox: &Sandbox) -> Folder<'_> {
    let project = Folder::new(sandbox, "p");
    project.write("frostline.toml", "sources = ['tables.toml']\n");
    project.write("tables.toml", MANIFEST);
    project.write("genes.csv", "symbol,length\nSEPT2,361\nMARCH1,289\nTP53,393\n");
    project.run("collect --retain v1").ok();
    project
}

#[test]
fn a_renamed_row_keeps_its_id_in_any_rebuild_and_old_capsules_stay_valid() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.run("slice freeze --key lab:genes:SEPT2 --version v1 -o old.arrow").ok();
    let (id, old_rows) = (project.id("lab:genes:SEPT2"), project.read("genes.csv"));
    project.run("ledger rename lab:genes:SEPT2 lab:genes:SEPTIN2 --reason 'new symbol'").ok();
    assert_snapshot!(project.refusal("collect"), @r#"
    error: the key "lab:genes:SEPT2" was renamed to "lab:genes:SEPTIN2", which took its id lab.genes-1-1
    hint: Use the new key. If the old one now names another thing, give it a new id with `frostline ledger split LEDGER lab:genes:SEPT2`. For an earlier Version, use `rebuild` or --as-of.
    "#);

    project.write("genes.csv", "symbol,length\nTP53,393\nSEPTIN2,362\nMARCH1,289\n");
    let ledger = project.read("store.ids.sqlite");
    project.run("collect").ok();
    assert_snapshot!(project.resolve(&format!("{id} lab:genes:SEPT2")), @r#"
    revised lab.genes-1-1 "lab:genes:SEPT2" was renamed to "lab:genes:SEPTIN2": "new symbol"
    renamed lab.genes-1-1 its key is now "lab:genes:SEPTIN2"
    "#);
    assert_snapshot!(project.run(&format!("ledger history {id} --format jsonl")).ok().column("event").join(" "), @"assigned renamed");
    project.delete_store();
    project.run("collect").ok();
    assert!(project.run(&format!("show {id}")).ok().stdout.contains("lab:genes:SEPTIN2"));

    project.delete_store();
    project.write("genes.csv", old_rows);
    project.run("collect --as-of old.arrow --retain v1").ok();
    project.run("capsule validate old.arrow").ok();
    assert!(project.read("store.ids.sqlite") == ledger);
}

#[test]
fn an_old_key_that_comes_back_as_another_thing_gets_a_new_id() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.run("ledger rename lab:genes:SEPT2 lab:genes:SEPTIN2").ok();
    project.write("genes.csv", "symbol,length\nSEPT2,7\nSEPTIN2,361\nMARCH1,289\nTP53,393\n");
    for command in ["collect", "ledger lookup lab:genes:SEPT2"] {
        assert!(project.refusal(command).contains("ledger split LEDGER lab:genes:SEPT2"));
    }
    assert_eq!(project.run("ledger split lab:genes:SEPT2").ok().stdout, "lab.genes-1-4\n");
    project.run("collect").ok();
    assert!(project.run("show lab.genes-1-1").ok().stdout.contains("length = 361"));
}

#[test]
fn a_file_of_pairs_is_read_as_spreadsheets_save_it_and_applied_at_one_moment() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    let ids = |keys: [&str; 3]| keys.map(|key| project.id(&format!("lab:genes:{key}")));
    let before = ids(["SEPT2", "MARCH1", "TP53"]);
    project.write("bad.csv", "SEPT2,SEPTIN2\nMARCH1,MARCHF1,extra\n");
    project.write("unknown.csv", "SEPT2,SEPTIN2\nMARCH2,MARCHF2\n");
    project.write("typo.csv", "SEPT22,SEPTIN2\nMARCH1,MARCHF1\n");
    project.write("empty.csv", "old,new\n");
    let refusals = [
        "--from typo.csv --prefix lab:genes:",
        "--from empty.csv",
        "--from bad.csv --prefix lab:genes:",
        "--from unknown.csv --prefix lab:genes:",
        "lab:genes:SEPT2 SEPTIN2",
        "lab:genes:SEPT2 lab:genes:TP53",
        "--workspace lap chem",
    ];
    assert_snapshot!(refusals.map(|it| project.refusal(&format!("ledger rename {it}"))).concat(), @r#"
    error: the first row of typo.csv is no row of headings, and the ledger has no key "lab:genes:SEPT22"
    hint: Call the columns `old` and `new`, or correct the key. --prefix WORKSPACE:FAMILY: completes bare values.
    error: empty.csv has no pair of keys
    error: line 2 of bad.csv does not have two columns, an old key and a new one
    hint: Give one pair a row, and put quotes around a key that holds the separator. Among more columns, call these two `old` and `new`.
    error: the ledger has no key "lab:genes:MARCH2"
    hint: `frostline ledger bindings` lists the keys and their ids.
    error: "SEPTIN2" is no whole key, as "lab:genes:SEPT2" is, so no source would ever have it
    hint: Did you mean lab:genes:SEPTIN2?
    error: "lab:genes:SEPT2" cannot be renamed to "lab:genes:TP53", which has the id lab.genes-1-3 already
    hint: If both keys name one thing, add --merge. To swap or shift names, give all the pairs at once with --from FILE.
    error: the ledger has no key that begins with "lap:"
    hint: `frostline ledger bindings` lists the keys and their ids.
    "#);

    project.write(
        "pairs.csv",
        "\u{feff}New symbol;Old symbol\r\n\"SEPTIN2\";SEPT2\r\nMARCH1;TP53\r\nTP53;MARCH1\r\n;\r\n",
    );
    project.run("ledger rename --from pairs.csv --prefix lab:genes:").ok();
    assert_eq!(ids(["SEPTIN2", "TP53", "MARCH1"]), before);
    assert_eq!(project.run("ledger log --format jsonl").ok().rows().len(), 3);
}

#[test]
fn a_key_that_was_collected_before_its_rename_gives_up_its_second_id() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.write("genes.csv", "symbol,length\nSEPTIN2,400\nMARCH1,289\nTP53,393\n");
    project.run("collect").ok();
    let (first, second) = (project.id("lab:genes:SEPT2"), project.id("lab:genes:SEPTIN2"));
    project.run("ledger rename lab:genes:SEPT2 lab:genes:SEPTIN2 --merge").ok();
    project.run("collect").ok();
    assert!(project.run("show lab:genes:SEPTIN2").ok().stdout.contains(&first));
    assert!(project.resolve(&second).starts_with(&format!("merged {first} ")));
    let shown = project.run(&format!("show {second}")).ok();
    assert!(shown.stderr.contains(&format!("see {first}")), "{shown}");
    project.run("check").ok();
}

#[test]
fn a_job_and_a_workspace_are_renamed_whole() {
    let sandbox = Sandbox::signed();
    let work = Folder::new(&sandbox, "work");
    work.write("jobs.jsonl", jobs("a b"));
    work.run("collect jobs.jsonl --into store").ok();
    let ids = || work.run("entries --store store --format jsonl").ok();
    let before = ids();
    work.run("ledger rename store.ids.sqlite --workspace lab chem").ok();
    work.run("ledger rename store.ids.sqlite chem:a chem:first").ok();
    work.write("jobs.jsonl", jobs("b first").replace("\"lab\"", "\"chem\""));
    work.run("collect jobs.jsonl --into store").ok();
    assert_eq!(ids().column("id"), before.column("id"));
    assert_eq!(ids().column("key"), ["chem:first:e", "chem:b:e", "chem:first", "chem:b"]);
}

#[test]
fn show_tells_of_renames_splits_and_joins_from_both_ends() {
    let sandbox = Sandbox::signed();
    let work = Folder::new(&sandbox, "work");
    work.write("jobs.jsonl", jobs("a b").replace(r#""of":"b""#, r#""of":"a""#));
    let changes = |id: &str| {
        work.run("collect jobs.jsonl --into store").ok();
        let shown = work.run(&format!("show {id} --store store --json")).ok().rows().remove(0);
        let events = shown["events"].as_array().into_iter().flatten();
        events.map(|it| format!("{}\n", it["text"].as_str().unwrap())).collect::<String>()
    };
    assert_eq!(changes("lab.records-1-1"), "");
    work.run("ledger split store.ids.sqlite lab:b:e").ok();
    assert_snapshot!(changes("lab.records-1-2"), @r#"
    "lab:b:e" was split off from lab.records-1-1
    "#);
    work.run("ledger join store.ids.sqlite lab:b:e lab.records-1-1 --reason alike").ok();
    work.run("ledger rename store.ids.sqlite lab:a lab:c").ok();
    work.write("jobs.jsonl", "");
    assert_snapshot!(changes("lab.records-1-1"), @r#"
    "lab:b:e" was split off to lab.records-1-2
    "lab:b:e" was merged in from lab.records-1-2: "alike"
    "lab:a:e" was renamed to "lab:c:e"
    "#);
    assert!(work.run("show lab.runs-1-1 --store store").ok().stdout.contains("was renamed to"));
}

#[test]
fn a_swap_is_not_undone_by_running_its_file_again() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.write("swap.csv", "SEPT2,TP53\nTP53,SEPT2\n");
    let rename = "ledger rename --from swap.csv --prefix lab:genes:";
    project.run(rename).ok();
    assert!(project.refusal(rename).contains("were renamed in this very way"));
}

#[test]
fn a_row_is_not_renamed_into_another_family() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.write("tables.toml", MANIFEST.replace("\"genes\"", "\"loci\""));
    for command in ["collect", "ledger rename lab:genes:TP53 lab:loci:TP53"] {
        assert!(project.refusal(command).contains("A family cannot be renamed"), "{command}");
    }
    project.write("tables.toml", MANIFEST.replace("lab", "geo"));
    assert!(project.refusal("collect").contains("ledger rename --workspace lab NEW"));
}

#[test]
fn headings_pick_the_two_columns_out_of_a_spreadsheet() {
    for table in [
        "Renames of 2026\n\nnote,New symbol,,Old symbol\nby HGNC,SEPTIN2,,SEPT2\n",
        "sep=;\nold;new;why\nSEPT2;SEPTIN2;\n",
    ] {
        let sandbox = Sandbox::signed();
        let project = genes(&sandbox);
        project.write("renames.csv", table);
        project.run("ledger rename --from renames.csv --prefix lab:genes:").ok();
        assert_eq!(project.id("lab:genes:SEPTIN2"), "lab.genes-1-1");
    }
}

#[test]
fn an_input_that_still_has_the_old_key_is_told_the_new_one() {
    let sandbox = Sandbox::signed();
    let project = genes(&sandbox);
    project.run("ledger rename lab:genes:SEPT2 lab:genes:SEPTIN2").ok();
    project.write("genes.csv", "symbol,length\nSEPTIN2,361\nMARCH1,289\nTP53,393\n");
    let inputs = r#"{"gene":{"key":"lab:genes:SEPT2"}}"#;
    project
        .write("fold.jsonl", format!(r#"{{"workspace":"runs","job":"fold","inputs":{inputs}}}"#));
    let told = r#"runs:fold waits for lab:genes:SEPT2 as "gene", but that was renamed to lab:genes:SEPTIN2"#;
    let collected = project.run("collect tables.toml fold.jsonl").ok();
    assert!(collected.stderr.contains(told), "{collected}");
    assert!(project.run("status").ok().stdout.contains(told));
}
