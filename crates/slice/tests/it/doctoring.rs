//! Capsules that were altered and given a fresh fingerprint.

use std::io::Cursor;

use frostline_capsule::{Capsule, Context, Labels, Reason, Row, RowList, Rows, Section, freeze};
use frostline_key::Digest;
use frostline_slice::{Changes, Options, Request, SliceError, Way, revise, validate};
use frostline_store::Store;

use crate::fixture::{Graph, frozen, id, open, slice};

fn graph() -> Graph {
    Graph::parse("1 KNOWS 2, 2 USED 3, 2 KNOWS 1, 4 KNOWS 1, 5 KNOWS 6").text(3, "log")
}

fn original() -> (Store, Capsule) {
    let store = graph().store();
    let capsule = frozen(&slice(&store, &Request::new().id(id(1)).traverse(1, Way::Out)));
    (store, capsule)
}

/// What validation says of the capsule after `doctor`.
fn verdict(
    store: &Store,
    capsule: &Capsule,
    doctor: impl Fn(&mut Vec<Row<'_>>, &mut Context),
) -> String {
    let runs = Section::ALL.into_iter().flat_map(|section| capsule.runs(section).unwrap());
    let runs: Vec<_> = runs.map(Result::unwrap).collect();
    let mut rows = runs.iter().flat_map(|run| run.rows()).collect();
    let (mut context, mut out) = (capsule.context().clone(), Cursor::new(Vec::new()));
    doctor(&mut rows, &mut context);
    freeze(&RowList::new(rows), &context, u64::MAX, &mut out).unwrap();
    match validate(store, &open(out.into_inner()), &Options::default()) {
        Ok(_) => "valid".into(),
        Err(SliceError::Invalid { source, .. }) => source.to_string(),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn every_cell_of_every_row_is_checked() {
    let (store, capsule) = original();
    assert_eq!(verdict(&store, &capsule, |_, _| {}), "valid");
    let edits: [(_, fn(&mut Row<'_>)); 10] = [
        ("labels", |row| row.labels = Labels::one("Other")),
        ("digest", |row| row.digest = row.digest.map(|_| Digest([0; 32]))),
        ("stable", |row| row.stable = false),
        ("reason", |row| row.reason = Reason::Query),
        ("root", |row| row.root = Some("t-1-5")),
        ("predecessor", |row| row.predecessor = Some("t-1-5")),
        ("via_link", |row| row.via_link = Some("link:t-1-5:KNOWS:t-1-6")),
        ("depth", |row| row.depth = Some(9)),
        ("links", |row| row.links = Some(9)),
        ("evidence", |row| row.evidence = Some(r#"{"kind":"unverifiable"}"#)),
    ];
    assert_eq!(capsule.counts().unwrap().total(), 7);
    for (column, edit) in edits {
        // The last two rows are the boundary's, which have no digest.
        for at in 0..if column == "digest" { 5 } else { 7 } {
            let verdict = verdict(&store, &capsule, |rows, _| edit(&mut rows[at]));
            assert!(verdict.ends_with(&format!("has the wrong `{column}`")), "{verdict}");
        }
    }
}

#[test]
fn no_row_can_be_taken_away_or_added() {
    let (store, capsule) = original();
    for at in 0..7 {
        assert!(verdict(&store, &capsule, |rows, _| _ = rows.remove(at)).contains(" lack "));
        let repeated = verdict(&store, &capsule, |rows, _| rows.push(rows[at].clone()));
        assert!(repeated.contains("does not belong"), "{repeated}");
    }
    let added =
        verdict(&store, &capsule, |rows, _| rows.push(Row { id: "t-1-5", ..rows[0].clone() }));
    assert_eq!(added, r#""t-1-5" does not belong among its active entries"#);
}

#[test]
fn every_commitment_is_checked() {
    let (store, capsule) = original();
    let verdict =
        |doctor: fn(&mut Context)| verdict(&store, &capsule, |_, context| doctor(context));
    assert_eq!(
        verdict(|context| context.ontologies.clear()),
        "its ontologies are not the Version's"
    );
    assert_eq!(
        verdict(|context| context.selector["depth"] = 2.into()),
        r#"its active entries lack "t-1-3""#
    );
    assert_eq!(
        verdict(|context| context.selector["ids"][0] = "x".into()),
        r#"its selector names what the Version lacks: "x""#
    );
    let limits =
        |context: &mut Context| context.selector["limits"] = serde_json::json!({"max_rows": 0});
    assert_eq!(verdict(limits), "its selector is not a normalised request");
    let checkpoint = verdict(|context| {
        let checkpoint =
            serde_json::json!({"ledger": "x", "segment": 1, "digest": Digest([0; 32])});
        context.checkpoint = serde_json::from_value(checkpoint).unwrap();
    });
    assert!(checkpoint.starts_with("its ledger checkpoint is segment 1"));
}

#[test]
fn a_capsule_that_moved_to_another_version_is_checked_there() {
    let (store, capsule) = original();
    graph().text(2, "new").publish(&store, "later");
    let changes = Changes { version: Some("later".into()), ..Changes::default() };
    let moved = frozen(&revise(&store, &capsule, &changes, &Options::default()).unwrap());
    assert_eq!(verdict(&store, &moved, |_, _| {}), "valid");
    assert!(verdict(&store, &moved, |rows, _| rows[1].evidence = None).ends_with("`evidence`"));
    assert!(
        verdict(&store, &moved, |rows, _| _ = rows.remove(3)).contains("required entries lack")
    );
    assert!(verdict(&store, &moved, |rows, _| rows[1].id = "t-1-99").contains("does not belong"));
}
