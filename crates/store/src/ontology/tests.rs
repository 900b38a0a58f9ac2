//! Ontologies: reading, combining and checking.

use frostline_key::Space;

use super::{Ontology, Require, Rules};
use crate::*;

const MATERIALS: &str = r#"
name = "materials"
version = "1.0"
description = """two
lines"""

[labels.Structure]
parent = "Artifact"
properties = { formula = { type = "text", required = true }, a = "float" }

[labels.Slab]
parent = ["Structure"]

[links.RELAXED_FROM]
from = "Structure"
to = ["Structure", "Source"]
require = true
properties = { steps = "int" }
"#;

fn rules(texts: &[&str]) -> Result<Rules, String> {
    let parsed: Result<Vec<_>, _> = texts.iter().map(|text| Ontology::parse(text)).collect();
    parsed.and_then(Rules::new).map_err(|error| error.to_string())
}

/// A number, a label and properties.
type Entry<'a> = (u64, &'a str, &'a [(&'a str, Value)]);

/// Publishes changes that may break `rules`, and returns the verdict on them.
fn change(
    store: &Store,
    rules: &Rules,
    entries: &[Entry<'_>],
    links: &[(u64, u64, Value)],
) -> Result<(), String> {
    let (mut contents, mut batch, mut writer) =
        (Contents::new(), LinkBatch::new(), PropertyWriter::new());
    for (_, label, properties) in entries {
        writer.clear();
        properties.iter().for_each(|(name, value)| writer.push_value(name, value));
        contents.push(&Shape::new("things", [*label]), writer.finish().unwrap(), None);
    }
    for (_, _, steps) in links {
        writer.clear();
        writer.push_value("steps", steps);
        batch.push("RELAXED_FROM", "", writer.finish().unwrap());
    }
    let base = store.base().unwrap().1;
    let mut draft = Draft::new(&base);
    draft.set_ontologies(rules.documents());
    let space = draft.space(&Space::new("t", "1").unwrap(), IdKind::Ledger).unwrap();
    for (row, (number, ..)) in entries.iter().enumerate() {
        let place = draft.place(space, *number).unwrap();
        draft.put_entry(place, contents.get(row), []);
    }
    let ends =
        links.iter().map(|link| [link.0, link.1].map(|end| draft.place(space, end).unwrap()));
    let ends = ends.collect();
    draft.put_links("test", &batch, ends);
    let built = draft.build().unwrap();
    store.publish(&built, &Publication::default()).unwrap();
    rules.check(&base, built.generation()).map_err(|error| error.to_string())
}

#[test]
fn the_canonical_text_ignores_how_a_file_was_saved() {
    let document = Ontology::parse(MATERIALS).unwrap().document();
    let expected = r#"format = 1
name = "materials"
version = "1.0"
description = "two\u000Alines"

[labels."Slab"]
parent = ["Structure"]

[labels."Structure"]
parent = ["Artifact"]
properties."a" = { type = "float", required = false }
properties."formula" = { type = "text", required = true }

[links."RELAXED_FROM"]
from = ["Structure"]
to = ["Source", "Structure"]
require = true
properties."steps" = { type = "int", required = false }
"#;
    assert_eq!(document.text, expected);
    let resaved = format!("\u{feff}# A comment\n{MATERIALS}").replace('\n', "\r\n");
    for text in [expected, &resaved] {
        assert_eq!(Ontology::parse(text).unwrap().document(), document);
    }
    let odd = Ontology::parse("name = 'a\"\\é'\nversion = \"\\u007F\"\nlabels.'x.y' = {}").unwrap();
    assert_eq!(Ontology::parse(&odd.document().text).unwrap(), odd);
}

#[test]
fn rules_say_which_links_require() {
    let rules = rules(&[MATERIALS, MATERIALS, &Ontology::builtin().document().text]).unwrap();
    for link_type in
        ["RELAXED_FROM", "USED", "INFORMED_BY", "DERIVED_FROM", "ABOUT", "SUPPORTED_BY"]
    {
        assert_eq!(rules.require(link_type), Require::Always);
    }
    assert_eq!(rules.require("GENERATED_BY"), Require::WhenOnly);
    assert_eq!(rules.require("used"), Require::Never);
    assert_eq!(rules.documents().len(), 2);
}

#[test]
fn a_bad_ontology_is_refused_with_its_cause() {
    let cases = [
        ("[labels.A]\nparnet = 'B'", "line 4: unknown field `parnet`"),
        (
            "[labels.A]\nproperties.x = 'string'",
            "property \"x\": unknown variant `string`, expected one of `any`",
        ),
        ("[links.T]\nrequire = 'yes'", "line 4: expected true, false or \"only\""),
        ("[links.T]\nto = 3", "line 4: expected a label or a list of labels"),
        ("format = 2", "ontology format 2 is unknown"),
        ("[links.T]\nto = 'Nope'", "\"T\" names the label \"Nope\", which no ontology declares"),
        ("labels.A.parent = 'B'\nlabels.B.parent = 'A'", "is its own ancestor"),
        ("labels.A.parent = 'A'", "the label \"A\" is its own ancestor"),
        ("links.USED.require = false", "\"frostline\" and \"o\" disagree on whether \"USED\""),
    ];
    for (body, expected) in cases {
        let message = rules(&[&format!("name = 'o'\nversion = '1'\n{body}")]).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    let message = rules(&["name = 'frostline'\nversion = '1'"]).unwrap_err();
    assert_eq!(message, "two different ontologies are named \"frostline\"");
}

#[test]
fn what_is_declared_is_checked_and_the_rest_is_free() {
    let rules = rules(&[MATERIALS]).unwrap();
    let formula = ("formula", Value::Text("MgO".into()));
    let sound = [formula.clone(), ("a", Value::Int(4)), ("free", Value::Bool(true))];
    let check = |entry: Entry<'_>, links: &[_]| {
        change(&Store::in_memory(), &rules, &[(1, "Slab", &sound), entry], links)
    };
    assert_eq!(check((2, "Source", &[]), &[(1, 2, Value::Int(3)), (1, 1, Value::Null)]), Ok(()));
    let broken =
        |object: &str, how: &str| Err(format!("{object} breaks ontology \"materials\": {how}"));
    assert_eq!(
        check((2, "Slab", &[]), &[]),
        broken("the entry t-1-2", "Structure must have the property \"formula\"")
    );
    assert_eq!(
        check((2, "Structure", &[formula, ("a", Value::Text("4".into()))]), &[]),
        broken("the entry t-1-2", "Structure must have float in \"a\", not text")
    );
    assert_eq!(
        check((2, "Source", &[]), &[(2, 1, Value::Null)]),
        broken(
            "the link from t-1-2 to t-1-1",
            "RELAXED_FROM must lead from an entry labelled Structure, not [\"Source\"]"
        )
    );
    assert_eq!(
        check((2, "Source", &[]), &[(1, 2, Value::Float(1.5))]),
        broken(
            "the link from t-1-1 to t-1-2",
            "RELAXED_FROM must have int in \"steps\", not float"
        )
    );
}

#[test]
fn a_check_follows_what_changed() {
    let (store, free, strict) =
        (Store::in_memory(), rules(&[]).unwrap(), rules(&[MATERIALS]).unwrap());
    let sound = [("formula", Value::Text("MgO".into()))];
    let entries = [(1, "Slab", &sound[..]), (20_000, "Source", &[]), (40_000, "Slab", &[])];
    assert_eq!(change(&store, &free, &entries, &[(1, 20_000, Value::Null)]), Ok(()));
    let unread = store.current().unwrap();
    let before = unread.bytes_read();
    free.check_all(&unread).unwrap();
    assert_eq!(unread.bytes_read(), before);

    // New rules apply to old entries. Under the same rules, a chunk that did not change is not read.
    assert!(change(&store, &strict, &[], &[]).unwrap_err().contains("t-1-40000"));
    assert_eq!(change(&store, &strict, &[(2, "Slab", &sound)], &[]), Ok(()));
    assert!(strict.check_all(&store.current().unwrap()).is_err());

    // The link's own chunk does not change here, only the label at its far end.
    let relabelled = change(&store, &strict, &[(20_000, "Run", &[])], &[]).unwrap_err();
    assert!(
        relabelled.contains("must lead to an entry labelled Source or Structure"),
        "{relabelled}"
    );
}
