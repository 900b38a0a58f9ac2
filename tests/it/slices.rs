//! `slice` and `capsule`, on a few papers.

use insta::assert_snapshot;

use crate::harness::{Sandbox, papers};

const PAPERS: &str =
    "code,title,year:int\na,Sea ice,2020\nb,Glaciers,2021\nc,Ice cores,2021\nd,Tundra,2022\n";
const LINKS: &str = "src,type,dst\na,CITES,b\nb,DERIVED_FROM,c\nd,CITES,a\n";
const SELECTOR: &str = "--key lib:papers:a --depth 1 --direction out";

fn collect(sandbox: &Sandbox, papers: &str, links: &str, options: &str) {
    papers::write(sandbox, papers, links);
    let typed = papers::MANIFEST.replace(r#"type = "CITES""#, r#"type_column = "type""#);
    sandbox.write("tables.toml", typed);
    sandbox.run(&format!("collect tables.toml --into s --id-base lib {options}")).ok();
}

/// The store `s` with the Version `v1`, and `a.arrow`, a capsule of [`SELECTOR`].
fn library() -> Sandbox {
    let sandbox = Sandbox::signed();
    collect(&sandbox, PAPERS, LINKS, "--retain v1");
    sandbox.run(&format!("slice freeze --store s --version v1 {SELECTOR} -o a.arrow")).ok();
    sandbox
}

/// The Version `v2`, in which a is retitled and cites d, and b is gone.
fn second_version(sandbox: &Sandbox) {
    let papers = PAPERS.replace("b,Glaciers,2021\n", "").replace("Sea ice", "Pack ice");
    collect(sandbox, &papers, "src,type,dst\na,CITES,d\n", "--retain v2");
}

/// Each command and what it did. Digests are hidden, since a new ledger changes a fingerprint.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let text = sandbox.transcript(commands);
    let digests = text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64);
    digests.fold(text.clone(), |text, digest| text.replace(digest, "[digest]"))
}

#[test]
fn every_family_reads_the_same_live_and_frozen() {
    let sandbox = library();
    for page in ["included", "explanations", "dependencies", "boundary", "counts"] {
        for format in ["table", "jsonl", "csv", "arrow"] {
            let page = format!("--page {page} --format {format}");
            let live = sandbox.run(&format!("slice show --store s {SELECTOR} {page}")).ok();
            assert!(
                live.bytes == sandbox.run(&format!("capsule show a.arrow {page}")).ok().bytes,
                "{page}"
            );
        }
    }
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "capsule show a.arrow",
            "capsule show a.arrow --page explanations --kind entry",
            "capsule show a.arrow --page dependencies",
            "capsule show a.arrow --page boundary",
            "capsule show a.arrow --page counts",
            "capsule show a.arrow --why lib.papers-1-3",
            "capsule validate a.arrow --store s",
        ]
    ));
}

#[test]
fn flags_and_a_request_file_freeze_the_same_bytes() {
    let sandbox = library();
    sandbox.write(
        "r.json",
        "\u{feff}{\"direction\": \"out\",\r\n\"depth\": 1, \"keys\": [\"lib:papers:a\"]}",
    );
    sandbox
        .run("slice freeze --store s --version v1 --request r.json --max-rows 99 -o b.arrow")
        .ok();
    assert!(sandbox.read("a.arrow") == sandbox.read("b.arrow"));

    let context = sandbox.run("capsule show a.arrow --context").ok().stdout;
    let selector =
        serde_json::from_str::<serde_json::Value>(&context).unwrap()["selector"].to_string();
    sandbox
        .command("slice freeze --store s --version v1 --request - -o c.arrow")
        .stdin(selector)
        .run()
        .ok();
    assert!(sandbox.read("a.arrow") == sandbox.read("c.arrow"));
}

#[test]
fn filters_queries_and_searches_select() {
    assert_snapshot!(transcript(
        &library(),
        &[
            "slice show --store s --filter Paper.year=2021 --inner-links",
            "slice show --store s --search ice --label Paper --hits 5",
            "slice freeze --store s --version v1 --query 'MATCH (p {code: $code})-[c]->() RETURN p, c' --param code=d -o q.arrow",
            "capsule show q.arrow",
            "capsule validate q.arrow --store s",
            "slice show --store s --filter Paper.year=1999 --search permafrost --depth 1 --link-type cites",
            "slice show --store s --query 'MATCH (p RETURN p'",
        ]
    ));
}

#[test]
fn a_selector_that_finds_nothing_says_why() {
    let sandbox = library();
    let selectors = [
        "--filter paper.year=2021",
        "--filter Paper.yaer=2021",
        "--query 'MATCH (p:Paper) RETURN id(p)'",
        "--search ice --label Papers --search-property name",
    ];
    let warnings = |selector| sandbox.run(&format!("slice show --store s {selector}")).ok().stderr;
    assert_snapshot!(selectors.map(warnings).concat(), @r#"
    warning: no entry has the label `paper`; did you mean `Paper`?
    warning: the filter "paper.year=2021" matches no entry
    warning: no entry has the property `yaer`; did you mean `year`?
    warning: the filter "Paper.yaer=2021" matches no entry
    warning: the query returns no entry, link or path; ids and other values select nothing
    warning: no entry has the label "Papers"; there are "Paper"
    warning: no entry has the property "name"; there are "code", "title", "year"
    warning: the search has no hits
    "#);
}

#[test]
fn a_selector_reads_parameters_as_a_query_does() {
    let sandbox = library();
    let query = "--query 'MATCH (p) WHERE p.code IN $x RETURN p'";
    let freeze = format!("slice freeze --store s --version v1 -o x.arrow {query}");
    sandbox.run(&format!(r#"{freeze} --param 'x=["a", 2.5, 12345678901234567890123]'"#)).ok();
    let context = sandbox.run("capsule show x.arrow --context").ok().stdout;
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&context).unwrap()["selector"]["parameters"],
        serde_json::json!({ "x": ["a", 2.5, "12345678901234567890123"] })
    );
    let twice = sandbox.run(&format!("{freeze} --param x=[] --param x=[1]")).refused();
    assert!(twice.stderr.contains("`x` is given twice"), "{twice}");
}

#[test]
fn a_cursor_goes_on_until_the_head_moves() {
    let sandbox = library();
    let listings = [
        format!("slice show --store s {SELECTOR}"),
        format!("slice show --store s --version v1 {SELECTOR}"),
        "capsule show a.arrow".into(),
    ];
    let [head, version, capsule] = listings.clone().map(|listing| {
        let first = sandbox.run(&format!("{listing} --page-size 2")).ok();
        let token = first.stderr.lines().last().unwrap().strip_prefix("next: ").unwrap().to_owned();
        let rest =
            sandbox.run(&format!("{listing} --page-size 2 --format jsonl --cursor {token}")).ok();
        assert_eq!((rest.column("kind"), &*rest.stderr), (vec!["link".into()], ""));
        token
    });
    second_version(&sandbox);
    sandbox.run(&format!("{} --cursor {version}", listings[1])).ok();
    sandbox.run(&format!("{} --cursor {capsule}", listings[2])).ok();
    let refusals = [
        format!("{} --cursor {head}", listings[0]),
        format!("{} --cursor {version} --inner-links", listings[1]),
        format!("{} --cursor {version}", listings[2]),
        format!("{} --cursor {capsule} --page boundary", listings[2]),
        format!("{} --cursor {}", listings[2], &capsule[1..]),
    ];
    assert_snapshot!(refusals.map(|command| sandbox.run(&command).to_string()).concat());
}

#[test]
fn refused_selections_leave_no_file() {
    let sandbox = library();
    sandbox.write("typo.json", r#"{"keys": ["lib:papers:a"], "dept": 2}"#);
    sandbox.write("orphan.json", r#"{"keys": ["lib:papers:a"], "direction": "out"}"#);
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "slice show --store s",
            "slice show --store s --id lib.papers-1-9 --exclude nope",
            "slice show --store s --key lib:papers:z",
            "slice show --store s --request typo.json",
            "slice show --store s --request orphan.json",
            "slice show --store s --key lib:papers:a --max-boundary 1",
            "slice freeze --store s --key lib:papers:a -o x.arrow",
            "slice freeze --store s --version v1 --key lib:papers:b --max-rows 2 -o x.arrow",
            "slice freeze --store s --version v1 --key lib:papers:b --max-bytes 5000 -o x.arrow",
            "slice freeze --store s --version v1 --key lib:papers:b -o papers.csv",
            "slice freeze --store s --version v1 --key lib:papers:b -o s",
        ]
    ));
    assert!(!sandbox.path("x.arrow").exists());
    assert_eq!(sandbox.read("papers.csv"), PAPERS.as_bytes());
}

#[test]
fn store_minted_ids_are_frozen_only_when_allowed() {
    let sandbox = Sandbox::new();
    collect(&sandbox, PAPERS, LINKS, "--no-id-ledger --retain v1");
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "slice freeze --store s --version v1 --key lib:papers:d -o d.arrow",
            "slice freeze --store s --version v1 --key lib:papers:d -o d.arrow --allow-unstable",
            "capsule show d.arrow",
        ]
    ));
}

#[test]
fn damaged_and_foreign_files_are_refused() {
    let sandbox = library();
    let bytes = sandbox.read("a.arrow");
    sandbox.write("cut.arrow", &bytes[..bytes.len() / 2]);
    let label = bytes.windows(5).position(|text| text == b"Paper").unwrap();
    sandbox.write("edited.arrow", [&bytes[..label], b"Pager", &bytes[label + 5..]].concat());
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "capsule show missing.arrow",
            "capsule show s",
            "capsule show papers.csv",
            "capsule show cut.arrow",
            "capsule show edited.arrow",
            "capsule validate edited.arrow --store s",
            "capsule show a.arrow --why nope",
        ]
    ));
}

#[test]
fn a_capsule_is_revised_compared_and_rerun() {
    let sandbox = library();
    second_version(&sandbox);
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "capsule rerun a.arrow --store s --version v2",
            "capsule revise a.arrow --store s --include lib.papers-1-3 --include lib.papers-1-4 -o b.arrow",
            "capsule diff a.arrow b.arrow",
            "capsule revise a.arrow --store s --version v2 -o c.arrow",
            "capsule revise a.arrow --store s --version v2 --drop-missing -o c.arrow",
            "capsule validate c.arrow --store s",
        ]
    ));
}

#[test]
fn a_projection_outlives_the_version_that_its_capsule_needs() {
    let sandbox = library();
    assert_snapshot!(transcript(
        &sandbox,
        &[
            "capsule revise a.arrow --store s --exclude lib.papers-1-3 -o b.arrow",
            "capsule project b.arrow --store s --retain part",
            "capsule project a.arrow --store s --retain part",
            "capsule project a.arrow --store s --retain part --into public",
        ]
    ));
    sandbox.run("version release v1 --store s").ok();
    assert_snapshot!(sandbox.run("capsule validate a.arrow --store s").stderr.lines().last().unwrap(), @"hint: The newest generation has that content. Retain it with `frostline version retain NAME`.");
    second_version(&sandbox);
    sandbox.run("gc --store s").ok();
    assert_snapshot!(
        "after_release",
        transcript(
            &sandbox,
            &[
                "capsule validate a.arrow --store s",
                "capsule revise a.arrow --store s -o c.arrow",
                "capsule project a.arrow --store s --retain again",
                "capsule show a.arrow --kind entry",
                "slice show --store s --version part --key lib:papers:a --depth 9 --kind entry",
                "slice show --store public --version part --key lib:papers:a --depth 9 --page boundary",
            ]
        )
    );
}
