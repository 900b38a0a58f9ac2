//! `entries`, `show`, `version`, `gc`, `resolve` and `check`.

use std::fs;

use frostline_key::Space;
use frostline_store::{Contents, Draft, IdKind, KeyRecord, Properties, Publication, Shape, Store};
use insta::assert_snapshot;

use crate::campaign::{collected, id_of};
use crate::harness::Sandbox;

const GAP: &str = "oxides:gap-rutile:gap";

fn with_later_work() -> Sandbox {
    let sandbox = collected("");
    sandbox.run("collect later.jsonl --into store").ok();
    sandbox
}

/// `status now` for each name.
fn fates(sandbox: &Sandbox, names: &[&str]) -> Vec<String> {
    let rows =
        sandbox.command("resolve --store store --format jsonl").stdin(names.join("\n")).run();
    let fate = |row: &serde_json::Value| {
        let text = |column: &str| row[column].as_str().unwrap_or("-").to_owned();
        format!("{} {}", text("status"), text("now"))
    };
    rows.ok().rows().iter().map(fate).collect()
}

#[test]
fn entries_has_a_row_for_each_key() {
    let sandbox = with_later_work();
    let rows = sandbox.run("entries --store store --format jsonl").ok().rows();
    let row = |key: &str| rows.iter().find(|row| row["key"] == key).unwrap();
    assert_eq!(row("oxides:relax-rutile:status")["id"], row("oxides:relax-anatase:status")["id"]);
    assert_eq!((&row(GAP)["revision"], &row(GAP)["stable"]), (&2.into(), &true.into()));
    let before = sandbox.run("entries --store store --version paper --format csv").ok().stdout;
    assert_eq!(before.lines().next(), Some("key,id,digest,revision,stable"));
    assert_eq!((before.lines().count() - 1, rows.len()), (28, 30));
}

#[test]
fn an_old_revision_is_shown_until_nothing_keeps_it() {
    let sandbox = with_later_work();
    assert_snapshot!(sandbox.run(&format!("show {GAP} --store store")), @"");
    let first = sandbox.run(&format!("show {GAP} --store store --version paper --json")).ok();
    let cited = format!("{}@{}", first.column("id")[0], &first.column("digest")[0][..8]);
    let show = || sandbox.run(&format!("show {cited} --store store --json"));
    sandbox.run("gc --store store").ok();
    assert_eq!(show().ok().rows()[0]["properties"]["ev"], 1.8);

    sandbox.run("version release paper --store store").ok();
    let would = sandbox.run("gc --store store --dry-run").ok().stdout;
    assert!(would.ends_with("of 1 old generation.\n"), "{would}");
    assert_eq!(show().ok().rows()[0]["revision"], 1);
    assert_eq!(sandbox.run("gc --store store").ok().stdout, would.replace("Would free", "Freed"));
    assert_snapshot!(show(), @"");
    sandbox.run("check --store store").ok();
}

#[test]
fn a_name_never_means_other_content() {
    let sandbox = with_later_work();
    sandbox.run("version retain later --store store").ok();
    assert_snapshot!(sandbox.run("version list --store store"), @"");
    assert_snapshot!(sandbox.run("version diff paper later --store store --format csv"), @"");
    sandbox.run("version release paper --store store").ok();
    assert_snapshot!(sandbox.run("version retain paper --store store"), @"");
    assert_snapshot!(sandbox.run("version release paper --store store"), @"");
    assert_snapshot!(sandbox.run("version retain ' ' --store store"), @"");
    assert_snapshot!(sandbox.run("gc --store nowhere"), @"");
    assert_snapshot!(sandbox.run("show nothing --store store"), @"");
}

#[test]
fn resolve_tells_what_became_of_each_id() {
    let sandbox = with_later_work();
    let [gap, rutile, anatase, brookite] = [
        GAP,
        "oxides:relax-rutile:energy",
        "oxides:relax-anatase:energy",
        "oxides:import-brookite",
    ]
    .map(|key| id_of(&sandbox, key));
    let digest =
        sandbox.run(&format!("show {GAP} --store store --json")).column("digest").remove(0);
    let (cited, miscited) = (format!("{gap}@{digest}"), format!("{rutile}@{digest}"));
    let saved_by_a_person = format!("\u{feff} {rutile} \r\n");
    assert_eq!(
        fates(&sandbox, &[&saved_by_a_person, &gap, &cited, &miscited, GAP, "oxides.runs-1-99"]),
        [
            format!("live {rutile}"),
            format!("revised {gap}"),
            format!("live {gap}"),
            format!("revised {rutile}"),
            format!("revised {gap}"),
            "never-issued -".into(),
        ]
    );

    let link = format!(
        "link:{}:GENERATED_BY:{brookite}:structure",
        id_of(&sandbox, "oxides:import-brookite:structure")
    );
    assert_eq!(fates(&sandbox, &[&link]), [format!("live {link}")]);
    sandbox.run("collect jobs.jsonl --into store --prune").ok();
    assert_snapshot!(sandbox.run(&format!("show {brookite} --store store")).ok().stderr, @"");
    sandbox.run(&format!("ledger join store.ids.sqlite oxides:relax-anatase:energy {rutile}")).ok();
    assert_eq!(
        fates(&sandbox, &[&brookite, &link, &anatase]),
        ["gone -", "gone -", &format!("merged {rutile}")]
    );
    assert_snapshot!(sandbox.run("check --store store").ok().stderr, @"");
}

#[test]
fn a_minted_id_moves_to_the_ledger() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.jsonl", r#"{"workspace":"w","job":"j"}"#);
    sandbox.run("collect jobs.jsonl --into store").ok();
    assert_snapshot!(sandbox.run("version retain early --store store").ok().stderr, @"");
    sandbox.run("key new").ok();
    sandbox.run("collect jobs.jsonl --into store").ok();
    assert_eq!(fates(&sandbox, &["w-1-1", "w-1-2"]), ["moved w.runs-1-1", "never-issued -"]);
}

#[test]
fn check_finds_a_damaged_object() {
    let sandbox = collected("");
    assert!(
        sandbox.run("check --store store").ok().stdout.ends_with("the ledger store.ids.sqlite.\n")
    );
    let mut objects = vec![sandbox.path("store/objects")];
    while let Some(folder) = objects.iter().position(|path| path.is_dir()) {
        objects.extend(
            fs::read_dir(objects.swap_remove(folder)).unwrap().map(|it| it.unwrap().path()),
        );
    }
    let largest = objects.iter().max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let mut bytes = fs::read(largest).unwrap();
    bytes[100] ^= 1;
    fs::remove_file(largest).unwrap();
    fs::write(largest, bytes).unwrap();
    let message = sandbox.run("check --store store").refused().stderr;
    assert!(
        message.contains("is damaged") && message.contains("hint: Restore the store"),
        "{message}"
    );
}

#[test]
fn check_and_resolve_refuse_a_ledger_that_is_missing_or_behind() {
    let sandbox = collected("");
    sandbox.copy("store.ids.sqlite", "old.sqlite");
    sandbox.run("collect later.jsonl --into store").ok();
    assert_snapshot!(sandbox.run("check --store store --id-ledger old.sqlite"), @"");
    sandbox.run("resolve x --store store --id-ledger old.sqlite").refused();
    fs::remove_file(sandbox.path("store.ids.sqlite")).unwrap();
    assert_snapshot!(sandbox.run("check --store store"), @"");
    let alone = sandbox.run("check --store store --no-id-ledger").ok().stdout;
    assert!(alone.ends_with("It was not compared with a ledger.\n"));
}

#[test]
fn check_finds_an_id_that_the_ledger_did_not_give() {
    let misplace = |number| {
        let sandbox = collected("");
        let store = Store::in_folder(sandbox.path("store"));
        let (base, mut contents) = (store.current().unwrap(), Contents::new());
        let row = contents.push(&Shape::new("runs", ["Run"]), Properties::EMPTY, None);
        let mut draft = Draft::new(&base);
        let runs = draft.space(&Space::new("oxides.runs", "1").unwrap(), IdKind::Ledger).unwrap();
        let place = draft.place(runs, number).unwrap();
        draft.put_entry(place, contents.get(row), [KeyRecord::new("oxides:other")]);
        let publication =
            Publication { checkpoint: base.checkpoint().cloned(), ..Default::default() };
        store.publish(&draft.build().unwrap(), &publication).unwrap();
        sandbox.run("check --store store")
    };
    assert_snapshot!(misplace(1), @"");
    assert_snapshot!(misplace(99), @"");
}

#[test]
fn a_collect_that_breaks_an_ontology_changes_nothing() {
    let sandbox = collected("");
    let ledger = sandbox.read("store.ids.sqlite");
    let later = String::from_utf8(sandbox.read("later.jsonl")).unwrap();
    sandbox.write("bad.jsonl", later.replace("1.86", "\"wide\""));
    assert_snapshot!(sandbox.run("collect bad.jsonl --into store"), @"");
    sandbox.write("bad.toml", "name = 'bad'\nversion = 1\n");
    assert_snapshot!(sandbox.run("collect later.jsonl --into store --ontology bad.toml"), @"");
    assert_eq!(sandbox.read("store.ids.sqlite"), ledger);
    assert_eq!(sandbox.run("version diff paper --store store --format jsonl").ok().stdout, "");
}
