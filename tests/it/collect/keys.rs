//! Everyday changes to sources that would put an old id on another thing, and the way through each.

use super::{collect, delete_store, entries, files, job};
use crate::harness::{Sandbox, shared};

const COLLECT: &str = "collect tables.toml --into store";

/// Writes a table of the family `rows`. `rows` has a space between its lines.
fn table(sandbox: &Sandbox, key: &str, rows: &str) {
    let manifest =
        format!("workspace = 't'\n[[entries]]\nfile = 'rows.csv'\nfamily = 'rows'\nkey = {key}");
    sandbox.write("tables.toml", manifest);
    sandbox.write("rows.csv", rows.replace(' ', "\n"));
}

fn collected(key: &str, rows: &str) -> Sandbox {
    let sandbox = Sandbox::signed();
    table(&sandbox, key, rows);
    sandbox.run(COLLECT).ok();
    sandbox
}

/// The message of a collect that is refused, and changes no file.
#[track_caller]
fn refusal(sandbox: &Sandbox, options: &str) -> String {
    let before = files(sandbox);
    let message = sandbox.run(&format!("{COLLECT} {options}")).refused().stderr;
    assert!(files(sandbox) == before, "a refused collect changed a file");
    message
}

/// Runs the command that a warning suggests.
#[track_caller]
fn follow(sandbox: &Sandbox, warning: &str) -> String {
    let command = warning.lines().find_map(|line| line.strip_prefix("  frostline "));
    sandbox.run(command.expect(warning)).ok().stdout
}

#[test]
fn other_key_columns() {
    let wells = "plate,well,od 1,2,0.5 2,1,0.7";
    let sandbox = collected("['plate', 'well']", wells);
    table(&sandbox, "['well', 'plate']", wells);
    let message = refusal(&sandbox, "");
    insta::assert_snapshot!(message, @r#"
    error: the family "rows" of "t" is keyed on ["well", "plate"], but its ids were given to rows keyed on ["plate", "well"]
    hint: The same key would name another row. Restore `key` in the manifest, or add --rekey to carry each row's id over to its new key; that also does for a column that was renamed.
    "#);
    sandbox.copy("store", "kept");
    delete_store(&sandbox);
    assert_eq!(refusal(&sandbox, "--strict"), message);

    sandbox.copy("kept", "store");
    insta::assert_snapshot!(sandbox.run(&format!("{COLLECT} --rekey")).ok().stdout, @r"
    renamed  t.rows-1-1  t:rows:2|1  (was t:rows:1|2)
    renamed  t.rows-1-2  t:rows:1|2  (was t:rows:2|1)
    keys:    0 new, 0 revised, 2 renamed, 0 aliased, 0 moved, 0 gone, 0 unchanged
    links:   0 added, 0 removed
    ledger:  0 new ids, 0 new aliases
    store:   2 entries, 0 links
    digest:  aca83d27b90e6266e2fcb478ce60bc2bcfc74e2b92f593a41c3e65a120fab45c
    ");
    let ledger = sandbox.read("store.ids.sqlite");
    delete_store(&sandbox);
    sandbox.run(COLLECT).ok();
    assert_eq!(entries(&sandbox), ["t:rows:1|2 t.rows-1-2~1", "t:rows:2|1 t.rows-1-1~1"]);
    assert_eq!(sandbox.read("store.ids.sqlite"), ledger);
}

#[test]
fn a_key_column_that_was_renamed() {
    let sandbox = collected("['code']", "code,mass a,1 b,2");
    table(&sandbox, "['sample']", "sample,mass a,1 b,2");
    assert!(refusal(&sandbox, "").contains("--rekey"));
    sandbox.run(&format!("{COLLECT} --rekey")).ok();
    assert_eq!(entries(&sandbox), ["t:rows:a t.rows-1-1~2", "t:rows:b t.rows-1-2~2"]);

    delete_store(&sandbox);
    table(&sandbox, "['specimen']", "specimen,mass a,1 b,2");
    insta::assert_snapshot!(refusal(&sandbox, "--rekey"), @r#"
    error: cannot tell which key any row of the family "rows" of "t" had: the table lacks the old key columns, and the store has no rows with the new ones
    hint: Collect the table as it was first, or keep the old columns for this one collect. If they were only renamed, give --renamed-key-columns in place of --rekey.
    "#);
    sandbox.run(&format!("{COLLECT} --renamed-key-columns")).ok();
    assert_eq!(entries(&sandbox), ["t:rows:a t.rows-1-1~1", "t:rows:b t.rows-1-2~1"]);
}

#[test]
fn a_key_that_is_a_row_number() {
    let sandbox = collected("['Id']", "Id,species 1,Acer 2,Bidens 3,Carex");
    let rows = "Id,species 1,Acer 2,Alnus 3,Bidens 4,Carex";
    table(&sandbox, "['Id']", rows);
    insta::assert_snapshot!(refusal(&sandbox, ""), @r#"
    error: what "t:rows:2" had under the id t.rows-1-2 is now under "t:rows:3", in rows.csv, row 4, so ids would pass to other things; 2 or more have moved
    hint: That happens when the key is a row number. Set `key` to columns that stay with a row, and add --rekey: every row keeps its id. If these rows really were revised so, add --allow-moved-content.
    "#);
    table(&sandbox, "['species']", rows);
    insta::assert_snapshot!(sandbox.run(&format!("{COLLECT} --rekey")).ok().stdout, @r"
    new      t.rows-1-4  t:rows:Alnus
    renamed  t.rows-1-1  t:rows:Acer  (was t:rows:1)
    renamed  t.rows-1-2  t:rows:Bidens  (was t:rows:2)
    renamed  t.rows-1-3  t:rows:Carex  (was t:rows:3)
    keys:    1 new, 0 revised, 3 renamed, 0 aliased, 0 moved, 0 gone, 0 unchanged
    links:   0 added, 0 removed
    ledger:  1 new id, 0 new aliases
    store:   4 entries, 0 links
    digest:  cfb1b97300867fedb531f75182f46781a7dfb5c041698b78f2187edcb697c12b
    ");
}

#[test]
fn air_routes_keyed_on_its_own_running_id() {
    let Some(data) = shared("air-routes") else { return };
    let (sandbox, nodes) = (Sandbox::signed(), "air-routes-latest-nodes.csv");
    let release = |release: &str, key: &str| {
        sandbox.copy(data.join(release).join(nodes), nodes);
        let table =
            format!("file = '{nodes}'\nfamily = 'places'\nlabel_column = '~label'\nkey = {key}");
        sandbox.write("tables.toml", format!("workspace = 'air'\n[[entries]]\n{table}"));
    };
    let id_of = |code: &str| {
        let query = format!("MATCH (c:country) WHERE c.code = '{code}' RETURN id(c) AS id");
        sandbox.command("query --store store --format jsonl").arg(query).run().ok().column("id")
    };
    release("0.86", "['~id']");
    sandbox.run(COLLECT).ok();
    let afghanistan = id_of("AF");
    release("0.87", "['~id']");
    insta::assert_snapshot!(refusal(&sandbox, ""), @r#"
    error: what "air:places:3503" had under the id air.places-1-3504 is now under "air:places:3504", in air-routes-latest-nodes.csv, row 3506, so ids would pass to other things; 244 or more have moved
    hint: That happens when the key is a row number. Set `key` to columns that stay with a row, and add --rekey: every row keeps its id. If these rows really were revised so, add --allow-moved-content.
    "#);
    release("0.87", "['~label', 'code']");
    let report = sandbox.run(&format!("{COLLECT} --rekey")).ok().stdout;
    assert!(report.contains("ledger:  2 new ids"), "{report}");
    assert_eq!((afghanistan.len(), id_of("AF")), (1, afghanistan));
}

#[test]
fn a_respelled_key() {
    let sandbox = collected("['gene']", "gene,name 7157,TP53 672,BRCA1");
    table(&sandbox, "['gene']", "gene,name 7157.0,TP53 672.0,BRCA1");
    let message = refusal(&sandbox, "");
    insta::assert_snapshot!(message, @r#"
    error: the new key "t:rows:7157.0" in rows.csv, row 2 is "t:rows:7157" in another spelling, so the thing with the id t.rows-1-1 would get a second one; 2 keys are respelled
    hint: If they are one thing, restore the spelling, or add --rekey to give each new spelling its old id, or run `frostline ledger rename store.ids.sqlite t:rows:7157 t:rows:7157.0`. Where letter case never counts, set `case_blind = true` for the table. If they are different things, add --allow-similar-keys.
    "#);
    delete_store(&sandbox);
    assert_eq!(refusal(&sandbox, ""), message);
    sandbox.run(&format!("{COLLECT} --rekey")).ok();
    assert_eq!(entries(&sandbox), ["t:rows:672.0 t.rows-1-2~1", "t:rows:7157.0 t.rows-1-1~1"]);
}

#[test]
fn keys_that_look_the_same() {
    let sandbox = collected("['name']", "name CO Co Caf\u{e9}");
    table(&sandbox, "['name']", "name CO Co Caf\u{e9} Cafe\u{301}");
    insta::assert_snapshot!(refusal(&sandbox, ""), @r#"
    error: the keys "t:rows:Caf\u{e9}" in rows.csv, row 4 and "t:rows:Cafe\u{301}" in rows.csv, row 5 look the same
    hint: Keep one of them, or spell them apart. If they must be two keys, add --allow-similar-keys.
    "#);
    sandbox.run(&format!("{COLLECT} --allow-similar-keys")).ok();
    assert_eq!(entries(&sandbox).len(), 4);
}

#[test]
fn a_job_that_was_renamed_gets_its_ids_back_as_the_warning_says() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("old", 1)], "").ok();
    let warned = collect(&sandbox, &[job("new", 1)], "--prune").ok().stderr;
    follow(&sandbox, &warned);
    collect(&sandbox, &[job("new", 1)], "").ok();
    assert_eq!(entries(&sandbox), ["w:new w.runs-1-1~1", "w:new:e w.records-1-1~1"]);
}

/// Before the rename, or after a collect has given the rows second ids.
#[test]
fn a_renamed_workspace_replaces_its_former_self_with_its_links() {
    for is_collected_first in [false, true] {
        let sandbox = Sandbox::signed();
        let manifest = |workspace: &str| {
            let ends = "from = { family = 'rows', column = 'code' }\nto = { family = 'rows', column = 'next' }";
            let links = format!("[[links]]\nfile = 'rows.csv'\ntype = 'NEXT'\n{ends}");
            let rows = "[[entries]]\nfile = 'rows.csv'\nfamily = 'rows'\nkey = ['code']";
            sandbox.write("tables.toml", format!("workspace = '{workspace}'\n{rows}\n{links}"));
        };
        sandbox.write("rows.csv", "code,next\na,b\nb,a\n");
        manifest("t");
        sandbox.run(&format!("{COLLECT} --retain before")).ok();
        manifest("lab");
        let mut rename = "ledger rename store.ids.sqlite --workspace t lab".to_owned();
        if is_collected_first {
            let warned = sandbox.run(COLLECT).ok().stderr;
            assert!(warned.contains(&format!("{rename} --merge")), "{warned}");
            rename += " --merge";
        }
        sandbox.run(&rename).ok();
        sandbox.run(&format!("{COLLECT} --retain after")).ok();
        let digests = sandbox.version_digests("store");
        assert_eq!(digests[0], digests[1]);
        assert_eq!(entries(&sandbox), ["lab:rows:a t.rows-1-1~1", "lab:rows:b t.rows-1-2~1"]);
        sandbox.run("check --store store").ok();
    }
}

#[test]
fn a_source_that_still_has_a_withdrawn_key() {
    let sandbox = collected("['code']", "code a b");
    sandbox.run("ledger withdraw store.ids.sqlite t.rows-1-1 --reason contaminated --replaced-by t.rows-1-2").ok();
    let collected = sandbox.run(COLLECT).ok();
    assert!(collected.stdout.contains("2 unchanged"), "{collected}");
    let warning = "t:rows:a (t.rows-1-1): contaminated; replaced by t.rows-1-2";
    assert!(collected.stderr.contains(warning), "{collected}");
}

#[test]
fn a_shared_id_stays_with_the_content_that_was_cited() {
    let sandbox = Sandbox::signed();
    let jobs = ["NiO", "Cu", "Fe", "Zn"].map(|name| job(name, 0));
    collect(&sandbox, &jobs, "--retain v1").ok();
    sandbox.run("slice freeze --store store --version v1 --key w:Cu:e -o cited.arrow").ok();
    let warned = collect(&sandbox, &[job("NiO", 3), job("Fe", 2)], "").ok().stderr;
    insta::assert_snapshot!(warned, @r"
    warning: 2 keys have UNSTABLE, store-minted ids: a shared id stays with the content that its keys shared
      w:NiO:e is w-1-1, not w.records-1-1
      w:Fe:e is w-1-2, not w.records-1-1
    hint: To give each a permanent id of its own, run this and collect again:
      frostline ledger split store.ids.sqlite --diverged --store store
    ");
    insta::assert_snapshot!(follow(&sandbox, &warned), @r"
    w.records-1-2  w:Fe:e
    w.records-1-3  w:NiO:e
    ");
    collect(&sandbox, &[], "--strict").ok();
    let outputs = entries(&sandbox).into_iter().filter(|it| it.contains(":e "));
    let expected = [
        "w:Cu:e w.records-1-1~1",
        "w:Fe:e w.records-1-2~1",
        "w:NiO:e w.records-1-3~1",
        "w:Zn:e w.records-1-1~1",
    ];
    assert_eq!(outputs.collect::<Vec<_>>(), expected);

    delete_store(&sandbox);
    collect(&sandbox, &jobs, "--as-of cited.arrow --retain v1").ok();
    sandbox.run("capsule validate cited.arrow --store store").ok();
}

#[test]
fn sharing_can_be_turned_off() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 0), job("b", 0)], "--no-sharing").ok();
    assert!(entries(&sandbox).contains(&"w:b:e w.records-1-2~1".into()));
}

#[test]
fn several_workspaces_need_an_id_base() {
    let sandbox = Sandbox::signed();
    let jobs = [job("a", 1), job("a", 2).replace(r#""w""#, r#""x""#)];
    insta::assert_snapshot!(collect(&sandbox, &jobs, "").refused().stderr, @r#"
    error: no id base is given, and there are several workspaces to name it after: ["w", "x"]
    hint: Ids keep their base for good, so choose one, as in --id-base w.
    "#);
    assert!(!sandbox.path("store.ids.sqlite").exists());
    collect(&sandbox, &jobs, "--id-base demo").ok();
}

#[test]
fn a_rebuild_does_not_wait_for_the_ledgers_lock() {
    let sandbox = collected("['code']", "code a b");
    delete_store(&sandbox);
    sandbox.write(
        "store.ids.sqlite.lock",
        r#"{"created":"2027-01-01T00:00:00Z","hostname":"elsewhere","pid":1}"#,
    );
    sandbox.run(&format!("{COLLECT} --strict")).ok();
}

#[test]
fn key_columns_wait_for_the_ledgers_first_id() {
    let sandbox = Sandbox::signed();
    let by_path = |value| format!(r#"{{"workspace":"w","path":"p","properties":{{"v":{value}}}}}"#);
    table(&sandbox, "['plate', 'well']", "plate,well");
    for value in [1, 2] {
        sandbox.write("jobs.jsonl", by_path(value));
        sandbox.run(&format!("{COLLECT} jobs.jsonl --id-base lab")).ok();
        assert!(!sandbox.path("store.ids.sqlite").exists());
    }
    table(&sandbox, "['plate', 'well']", "plate,well 1,2");
    sandbox.run(COLLECT).ok();
    table(&sandbox, "['well', 'plate']", "plate,well 1,2");
    assert!(refusal(&sandbox, "").contains("its ids were given to rows keyed on"));
}
