//! Cases in which the order of collects could leave a trace, or make a rebuild impossible.

use super::{collect, delete_store, job};
use crate::harness::Sandbox;

/// Collects each of `sources` by itself into a new store, and returns the digest.
fn digest_of(sandbox: &Sandbox, sources: &[&str]) -> Vec<String> {
    for source in sources {
        sandbox.run(&format!("collect {source} --into store --id-base lab")).ok();
    }
    sandbox.run("version retain v --store store").ok();
    let digest = sandbox.version_digests("store");
    delete_store(sandbox);
    digest
}

fn refusal(sandbox: &Sandbox, line: &str) -> String {
    sandbox.run(line).refused().stderr
}

#[test]
fn a_run_that_comes_after_a_row_of_its_output_informs_its_users() {
    let sandbox = Sandbox::signed();
    sandbox.write("rows.csv", "k\nw:a:e\n");
    let table = "{ file = 'rows.csv', family = 'records', source_key_column = 'k' }";
    sandbox.write("t.toml", format!("workspace = 't'\nentries = [{table}]"));
    sandbox.write("user.jsonl", super::consumer("b", "a"));
    sandbox.write("maker.jsonl", r#"{"workspace":"w","job":"a"}"#);
    let at_once = digest_of(&sandbox, &["t.toml user.jsonl maker.jsonl"]);
    assert_eq!(digest_of(&sandbox, &["t.toml", "user.jsonl", "maker.jsonl"]), at_once);
}

#[test]
fn one_manifest_does_not_replace_the_ontology_of_another() {
    let sandbox = Sandbox::signed();
    let write = |name: &str, version: u8| {
        sandbox.write(format!("{name}/lab.toml"), format!("name = 'lab'\nversion = '{version}'"));
        sandbox.write(format!("{name}/rows.csv"), "k\n1\n");
        let rest =
            "ontologies = ['lab.toml']\nentries = [{ file = 'rows.csv', family = 'f', key = 'k' }]";
        sandbox.write(format!("{name}/tables.toml"), format!("workspace = '{name}'\n{rest}"));
    };
    write("a", 1);
    write("b", 2);
    sandbox.run("collect a --into store").ok();
    insta::assert_snapshot!(refusal(&sandbox, "collect b --into store"), @r#"
    error: the ontology "lab" differs from the one of that name that the manifest of "a" lists
    hint: Give all who use it the same text, and collect them together; or give it another name.
    "#);
    write("a", 2);
    sandbox.run("collect a b --into store --ontology a/lab.toml").ok();
    write("a", 3);
    write("b", 3);
    assert!(refusal(&sandbox, "collect a b --into store").contains("was added by itself"));
}

#[test]
fn jobs_do_not_take_the_workspace_of_a_manifest_that_has_only_links() {
    let sandbox = Sandbox::signed();
    sandbox.write("links.csv", "a,b\nz:1,z:2\n");
    let ends = "from = { source_key_column = 'a' }\nto = { source_key_column = 'b' }";
    sandbox.write(
        "t.toml",
        format!("workspace = 'w'\n[[links]]\nfile = 'links.csv'\ntype = 'T'\n{ends}"),
    );
    sandbox.run("collect t.toml --into store").ok();
    let refusal = collect(&sandbox, &[job("a", 1)], "").refused().stderr;
    assert!(refusal.contains("both tables and jobs"), "{refusal}");
}

#[test]
fn a_ledger_gets_no_base_that_the_store_has_public_ids_of() {
    let sandbox = Sandbox::signed();
    sandbox.write("rows.csv", "k,id\n1,lab.records-1-1\n2,z\n");
    let table = "{ file = 'rows.csv', family = 'f', key = 'k', id_column = 'id' }";
    sandbox.write("t.toml", format!("workspace = 't'\nentries = [{table}]"));
    sandbox.run("collect t.toml --into store --retain v").ok();
    let bare_job = [r#"{"workspace":"w","job":"a"}"#.to_owned()];
    insta::assert_snapshot!(collect(&sandbox, &bare_job, "--id-base lab").refused(), @r"
    --- stderr
    error: the store has the public id lab.records-1-1, which this ledger would give to another thing
    hint: Choose another base for the ledger's ids, or another store.
    --- exit 1
    ");

    // Now only the Version has it.
    sandbox.write("rows.csv", "k,id\n2,z\n");
    sandbox.run("collect t.toml --into store").ok();
    collect(&sandbox, &[job("a", 1)], "--id-base lab").refused();
    collect(&sandbox, &[job("a", 1)], "--id-base mine").ok();
    let add = "ledger add-family store.ids.sqlite things=lab.records";
    assert!(refusal(&sandbox, add).contains("lab.records-1-1"));
}

#[test]
fn a_path_that_names_two_files_is_refused() {
    let sandbox = Sandbox::signed();
    ["x", "sub/x", "sub/deep/y"].into_iter().for_each(|name| sandbox.write(name, name));
    std::os::unix::fs::symlink("sub/deep", sandbox.path("link")).unwrap();
    let with_file = |path: &str| {
        let outputs = format!(r#"{{"f":{{"family":"files","file":"{path}"}}}}"#);
        collect(&sandbox, &[format!(r#"{{"workspace":"w","job":"a","outputs":{outputs}}}"#)], "")
    };
    assert!(with_file("link/../x").refused().stderr.contains("goes up from a symbolic link"));
    with_file("sub/../x").ok();
}

#[test]
fn a_ledger_does_not_come_to_a_versions_public_id_unless_that_is_its_own() {
    let sandbox = Sandbox::signed();
    collect(&sandbox, &[job("a", 1)], "--retain v").ok();
    sandbox.run("slice freeze --store store --version v --key w:a:e -o a.arrow").ok();
    sandbox.run("capsule export a.arrow --store store -o deposit").ok();
    sandbox.run("collect deposit --into copy --retain own").ok();
    sandbox.run("pull own --store store --from copy").ok();
    collect(&sandbox, &[job("b", 2)], "").ok();

    sandbox.write("rows.csv", "k,id\ncat,w.records-1-3\n");
    let table = "{ file = 'rows.csv', family = 'f', key = 'k', id_column = 'id' }";
    sandbox.write("t.toml", format!("workspace = 't'\nentries = [{table}]"));
    sandbox.run("collect t.toml --into cats --retain cats").ok();
    sandbox.run("pull cats --store store --from cats").ok();
    assert!(collect(&sandbox, &[job("c", 3)], "").refused().stderr.contains("w.records-1-3"));

    // The same, with a ledger that is new to the store.
    sandbox.write("rows.csv", "k,id\n");
    sandbox.write("c.jsonl", job("c", 3));
    let line = "collect t.toml c.jsonl --prune --into cats --id-ledger store.ids.sqlite";
    assert!(refusal(&sandbox, line).contains("w.records-1-3"));
}
