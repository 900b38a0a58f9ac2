//! `init` around a store and a ledger that are there already.

use insta::assert_snapshot;

use super::{delete_store, job, shown, text};
use crate::harness::{Sandbox, shared, workspace};

#[test]
fn a_store_keeps_its_name_ledger_and_settings() {
    let sandbox = Sandbox::signed();
    sandbox.copy(workspace().join("docs/example"), ".");
    let settings = "--id-base old --id-ledger ids.sqlite --keep-files --ontology oxides.toml";
    sandbox.run(&format!("collect jobs.jsonl --into 'my results' {settings} --retain paper")).ok();
    std::fs::remove_file(sandbox.path("oxides.toml")).unwrap();
    let before = (sandbox.read("my results/head.json"), sandbox.read("ids.sqlite"));

    assert_snapshot!(sandbox.run("init jobs.jsonl --store 'my results'"), @r"
    --- stderr
    Wrote ontology-1.toml, frostline.toml, frostline.lock, .gitignore, .gitattributes.
    Adopted 1 Version of my results: paper.
    hint: How those were built is not on record. To record it, collect each one's sources with --as-of CAPSULE --retain NAME. A collect that gives the same content records it too.
    ");
    assert_snapshot!(text(&sandbox, "frostline.toml"), @r#"
    # Paths are relative to this file. `sources` may hold patterns.
    id_base = "old"
    sources = ["jobs.jsonl"]
    ontologies = ["ontology-1.toml"]
    keep_files = true
    store = "my results"
    ledger = "ids.sqlite"

    # What a deposit says about the data.
    # [about]
    # title = ""
    # license = "CC-BY-4.0"
    "#);
    assert!((sandbox.read("my results/head.json"), sandbox.read("ids.sqlite")) == before);
    super::git(&sandbox, "init -q");
    super::git(&sandbox, "check-ignore 'my results'");

    // The same content again, which is how its recipe becomes known.
    assert!(sandbox.run("collect").ok().stdout.contains("0 new, 0 revised"));
    assert!(text(&sandbox, "frostline.lock").contains("logs/rutile.txt"));
}

#[test]
fn init_changes_nothing_that_it_is_unsure_of() {
    let sandbox = Sandbox::signed();
    for store in ["a", "b"] {
        sandbox.write("jobs.jsonl", job(store, "j", 1));
        sandbox.run(&format!("collect jobs.jsonl --into {store}")).ok();
    }
    let refused = [
        "init",
        "init absent.jsonl --store a",
        "init --store a --id-base other",
        "init --store c --id-ledger postgres://me:secret@localhost/lab",
    ];
    assert_snapshot!(sandbox.transcript(&refused), @r#"
    $ init
    --- stderr
    error: this folder has several ledgers: a.ids.sqlite, b.ids.sqlite
    hint: Name the project's store with --store.
    --- exit 1
    $ init absent.jsonl --store a
    --- stderr
    error: cannot read absent.jsonl
    caused by: No such file or directory (os error 2)
    --- exit 1
    $ init --store a --id-base other
    --- stderr
    error: the id base "other" disagrees with the store's, "a"
    hint: Leave out --id-base: ids keep their base for good.
    --- exit 1
    $ init --store c --id-ledger postgres://me:secret@localhost/lab
    --- stderr
    error: the URL postgres://me:***@localhost/lab holds a password, and frostline.toml is meant to be committed
    hint: Leave the password out, and keep it in PGPASSWORD or ~/.pgpass.
    --- exit 1
    "#);
    assert!(!sandbox.path("frostline.toml").exists());
    sandbox.run("init --store b").ok();
    assert_snapshot!(sandbox.transcript(&["init", "init --id-base c"]), @r"
    $ init
    --- stderr
    The project is set up already.
    $ init --id-base c
    --- stderr
    error: there is a project already, in frostline.toml
    hint: Edit that file. A bare `frostline init` adds only what is missing.
    --- exit 1
    ");
}

#[test]
fn all_that_the_first_release_wrote_opens_validates_and_rebuilds() {
    let Some(campaign) = shared("format-1") else { return };
    let sandbox = Sandbox::new();
    sandbox.copy(campaign, ".");
    let ledger = sandbox.read("store.ids.sqlite");
    let assert_whole = || {
        sandbox.run("check --store store").ok();
        for capsule in ["first.arrow", "revised.arrow", "second.arrow", "deposit/capsule.arrow"] {
            sandbox.run(&format!("capsule validate {capsule} --store store")).ok();
        }
        let versions = sandbox.run("version list --store store --format jsonl").ok().stdout;
        assert_eq!(versions, text(&sandbox, "versions.jsonl"));
    };
    assert_whole();

    sandbox.run("init tables.toml second.jsonl").ok();
    delete_store(&sandbox);
    assert_snapshot!(shown(sandbox.run("rebuild first")), @r#"
    --- stderr
    error: cannot rebuild the Version "first": it is older than the project, so its sources are not on record
    hint: Collect its sources with --as-of CAPSULE --retain NAME, which also records them.
    --- exit 1
    "#);
    sandbox.run("collect tables.toml first.jsonl --as-of first.arrow --retain first").ok();
    sandbox.run("capsule project first.arrow --retain projected").ok();
    sandbox.run("collect second.jsonl --as-of second.arrow --retain second").ok();
    assert_whole();

    delete_store(&sandbox);
    sandbox.run("rebuild").ok();
    assert_whole();
    assert!(sandbox.read("store.ids.sqlite") == ledger);
    sandbox.run("collect deposit --into read-back --no-id-ledger").ok();
}

#[test]
fn init_takes_patterns_and_can_be_repeated() {
    let sandbox = Sandbox::signed();
    sandbox.write("runs/a.jsonl", r#"{"workspace":"lab","job":"a"}"#);
    sandbox.write("tables/samples.csv", "code,mass\ns1,1.5\n");
    sandbox.run("init 'runs/*.json'").refused();
    sandbox.run("init 'runs/*.jsonl' 'tables/*.csv' --id-base demo").ok();
    assert!(text(&sandbox, "frostline.toml").contains(r#"["tables.toml", "runs/*.jsonl"]"#));
    sandbox.write("runs/b.jsonl", r#"{"workspace":"lab","job":"b"}"#);
    sandbox.run("collect").ok();
    assert_eq!(sandbox.run("entries --format jsonl").ok().rows().len(), 3);

    sandbox.run("init 'runs/*.jsonl' --id-base demo --id-series 1 --store store").ok();
    for other in ["runs/a.jsonl", "--id-series 2", "--keep-files", "--store other"] {
        assert!(sandbox.run(&format!("init {other}")).refused().stderr.contains("project already"));
    }
}

#[test]
fn a_version_that_was_retained_with_no_key_is_said_to_keep_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", r#"{"workspace":"lab","job":"a"}"#);
    sandbox.run("init").ok();
    let unsigned = sandbox.run("collect --retain v1").ok();
    assert!(unsigned.stderr.contains("under another name"), "{unsigned}");
    sandbox.run("key new").ok();
    let again = sandbox.run("collect --retain v1");
    assert!(again.stderr.contains("can never mean"), "{again}");
    sandbox.run("collect --retain v2 --strict").ok();
}
