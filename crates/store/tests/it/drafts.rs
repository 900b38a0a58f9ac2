//! What a draft builds is a function of the content alone.

use std::collections::BTreeMap;

use frostline_store::*;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::model::{Entry, Model, id, link_id, place};

/// Numbered ids on both sides of chunk borders, and public ids before, between and after them.
const IDS: &[&str] = &[
    "a-1-5",
    "a-1-7",
    "led.a-1-1",
    "led.a-1-2",
    "led.a-1-9",
    "led.a-1-16383",
    "led.a-1-16384",
    "led.a-1-18446744073709551615",
    "leda-1-3",
    "led.b-1-1",
    "m-1-1",
    "10.1/x",
    "10.1/y",
    "x:%|",
];

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<bool>().prop_map(Value::Bool),
        (-2..2_i64).prop_map(Value::Int),
        (-2..2_i32).prop_map(|number| Value::Float(number.into())),
        "[aé]{0,2}".prop_map(Value::Text),
        (-2..2).prop_map(Value::Date),
        (-2..2_i64).prop_map(Value::Timestamp),
    ];
    scalar.prop_recursive(2, 4, 2, |inner| {
        let item = prop_oneof![inner, Just(Value::Null)];
        prop_oneof![
            vec(item.clone(), 0..3).prop_map(Value::List),
            btree_map("[pq]", item, 0..3).prop_map(Value::Map)
        ]
    })
}

#[derive(Clone, Debug)]
enum Edit {
    Put(&'static str, &'static str, BTreeMap<String, Value>, Vec<String>),
    Remove(&'static str),
    Link(usize, &'static str, usize, &'static str, BTreeMap<String, Value>),
    Unlink(usize),
}

fn edit() -> impl Strategy<Value = Edit> {
    let properties = || btree_map("[pq]", value(), 0..3);
    let (end, types, roles) =
        (0..20_usize, select(&["S", "T"][..]), select(&["", "", "r", "s:"][..]));
    prop_oneof![
        4 => (select(IDS), select(&["A", "B"][..]), properties(), vec("k[éè]?[0-4]", 0..3))
            .prop_map(|(id, label, properties, keys)| Edit::Put(id, label, properties, keys)),
        1 => select(IDS).prop_map(Edit::Remove),
        6 => (end.clone(), types, end, roles, properties()).prop_map(|(a, t, b, d, p)| Edit::Link(a, t, b, d, p)),
        1 => (0..50_usize).prop_map(Edit::Unlink),
    ]
}

fn apply(model: &mut Model, edit: Edit) {
    match edit {
        Edit::Put(name, label, properties, mut keys) => {
            keys.sort();
            keys.dedup();
            model
                .entries
                .values_mut()
                .for_each(|entry| entry.keys.retain(|key| !keys.contains(key)));
            model.entries.insert(id(name), Entry { label: label.into(), properties, keys });
        }
        Edit::Remove(name) => {
            model.entries.remove(&id(name));
            model.links.retain(|(from, _, to, _), _| from.as_str() != name && to.as_str() != name);
        }
        Edit::Link(from, link_type, to, role, properties) => {
            if let [Some(from), Some(to)] =
                [from, to].map(|end| model.entries.keys().cycle().nth(end).cloned())
            {
                model.links.insert((from, link_type.into(), to, role.into()), properties);
            }
        }
        Edit::Unlink(nth) => {
            if let Some(key) = model.links.keys().cycle().nth(nth).cloned() {
                model.links.remove(&key);
            }
        }
    }
}

fn differing<K: Ord, V>(
    old: &BTreeMap<K, V>,
    new: &BTreeMap<K, V>,
    same: impl Fn(&V, &V) -> bool,
    name: impl Fn(&K) -> String,
) -> Vec<String> {
    let keys: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let sign = |key| match (old.get(key), new.get(key)) {
        (Some(old), Some(new)) => (!same(old, new)).then_some('~'),
        (old, _) => Some(if old.is_some() { '-' } else { '+' }),
    };
    keys.into_iter().filter_map(|key| Some(format!("{}{}", sign(key)?, name(key)))).collect()
}

fn signed<'g, T>(diff: Diff<'g>, change: Change<T>) -> (char, &'g Generation, T) {
    match change {
        Change::Added(new) => ('+', diff.new, new),
        Change::Removed(old) => ('-', diff.old, old),
        Change::Revised { new, .. } => ('~', diff.new, new),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_history_ends_as_a_fresh_build_does(steps in vec(vec(edit(), 0..16), 1..7)) {
        let (store, mut model) = (Store::in_memory(), Model::default());
        for edits in steps {
            let (before, old) = (model.clone(), store.base()?.1);
            edits.into_iter().for_each(|edit| apply(&mut model, edit));
            let new = model.publish(&store);
            prop_assert_eq!(&Model::read(&new)?, &model);
            prop_assert_eq!(new.digest(), model.publish(&Store::in_memory()).digest());
            store.check()?;

            let (diff, mut found) = (Diff { old: &old, new: &new }, Vec::new());
            diff.entries(|change| {
                let (sign, generation, node) = signed(diff, change);
                generation.id(node).map(|id| found.push(format!("{sign}{id}")))
            })?;
            diff.links(|change| {
                let (sign, generation, link) = signed(diff, change);
                generation.link_id(link).map(|id| found.push(format!("{sign}{id}")))
            })?;
            let same_content = |a: &Entry, b: &Entry| (&a.label, &a.properties) == (&b.label, &b.properties);
            let mut expected = differing(&before.entries, &model.entries, same_content, ToString::to_string);
            expected.extend(differing(&before.links, &model.links, PartialEq::eq, |key| link_id(key).to_string()));
            prop_assert_eq!(old.digest() == new.digest(), expected.is_empty());
            prop_assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_small_change_to_a_large_graph_writes_and_reads_little() {
    let folder = tempfile::tempdir().unwrap();
    let (store, backend) = (Store::in_folder(folder.path()), FileStore::new(folder.path()));
    let before = Model::chain(70_000);
    let base = before.publish(&store);
    let objects = backend.list().unwrap().len();

    let mut after = before.clone();
    let last = after.entries.get_mut(&id("led.a-1-70000")).unwrap();
    last.properties.insert("seldom".into(), Value::Text("x".into()));
    store.publish(&after.build(&base, &before).unwrap(), &Publication::default()).unwrap();
    assert_eq!(backend.list().unwrap().len(), objects + 2, "one chunk and one manifest");

    let new = store.current().unwrap();
    let node = new.find_key("k70000").unwrap().unwrap();
    assert_eq!(
        (new.revision(node).unwrap(), new.property(node, "seldom").unwrap()),
        (2, Value::Text("x".into()))
    );
    assert!(new.bytes_read() < 48 * 1024, "{}", new.bytes_read());
    assert_eq!(new.chunk(0).range("n").unwrap(), Some((Value::Int(1), Value::Int(16_383))));
    assert_eq!(Model::read(&new).unwrap(), after);
}

#[test]
fn public_ids_past_one_chunk_keep_their_links_when_one_is_inserted_before_them() {
    let (store, mut model) = (Store::in_memory(), Model::default());
    let entry = Entry { label: "A".into(), properties: [].into(), keys: Vec::new() };
    let doi = |number: usize| id(&format!("10.1/{number:05}"));
    model.entries.extend((1..17_000).map(|number| (doi(number), entry.clone())));
    model.links.insert((doi(16_384), "T".into(), doi(2), String::new()), [].into());
    model.publish(&store);
    model.entries.insert(doi(0), entry);
    assert_eq!(Model::read(&model.publish(&store)).unwrap(), model);
}

#[test]
fn revisions_go_on_when_an_entry_returns() {
    let (store, mut model) = (Store::in_memory(), Model::chain(1));
    let revision = |generation: Generation| {
        generation.revision(generation.find_key("k1").unwrap().unwrap()).unwrap()
    };
    model.publish(&store);
    assert_eq!(
        Model::default().publish(&store).departed("led.a-1-1").unwrap().unwrap().revision,
        1
    );
    assert_eq!(revision(model.publish(&store)), 1);
    Model::default().publish(&store);
    model.entries.values_mut().for_each(|entry| entry.label = "B".into());
    assert_eq!(revision(model.publish(&store)), 2);
}

fn refusal(change: impl for<'a> FnOnce(&mut Draft<'a>, Content<'a>, &'a LinkBatch)) -> String {
    let (mut contents, mut batch) = (Contents::new(), LinkBatch::new());
    contents.push(&Shape::new("things", ["A"]), Properties::EMPTY, None);
    batch.push("NEXT", "", Properties::EMPTY);
    batch.push("NEXT", "", Properties::EMPTY);
    let mut draft = Draft::new(&Model::chain(2).publish(&Store::in_memory()));
    change(&mut draft, contents.get(0), &batch);
    draft.build().err().unwrap().to_string()
}

#[test]
fn a_draft_that_contradicts_itself_is_refused() {
    fn link<'a>(source: &str, ends: &[[&str; 2]], draft: &mut Draft<'a>, batch: &'a LinkBatch) {
        let ends = ends.iter().map(|ends| ends.map(|end| place(draft, &id(end)))).collect();
        draft.put_links(source, batch, ends);
    }
    fn put<'a>(name: &str, key: &str, draft: &mut Draft<'a>, content: Content<'a>) {
        let place = place(draft, &id(name));
        draft.put_entry(place, content, [KeyRecord::new(key)]);
    }
    let (one, two) = ("led.a-1-1", "led.a-1-2");
    assert_eq!(
        refusal(|draft, _, batch| link("model", &[[two, one], [two, one]], draft, batch)),
        "two links have the id link:led.a-1-2:NEXT:led.a-1-1"
    );
    assert_eq!(
        refusal(|draft, _, batch| link("other", &[[one, two]], draft, batch)),
        "two links have the id link:led.a-1-1:NEXT:led.a-1-2"
    );
    assert_eq!(
        refusal(|draft, _, batch| link("model", &[[one, "led.a-1-3"]], draft, batch)),
        "a link of type \"NEXT\" has an end that is no entry"
    );
    assert_eq!(
        refusal(|draft, content, _| put("doi", "k2", draft, content)),
        "the key \"k2\" is given to both led.a-1-2 and doi"
    );
    for name in [one, "doi"] {
        let twice = refusal(|draft, content, _| {
            ["x", "y"].iter().for_each(|key| put(name, key, draft, content))
        });
        assert_eq!(twice, format!("the id {name} is given to two entries"));
    }
    let mixed = refusal(|draft, content, _| {
        let place = draft.place_public(&id("led.a-1-99999")).unwrap();
        draft.put_entry(place, content, []);
    });
    assert!(
        mixed.starts_with("the ids that begin with led.a-1 would come from more than one"),
        "{mixed}"
    );
}

/// The expected value is built from the text of `docs/formats/store.md`, not by the store's encoder.
#[test]
fn digests_follow_the_format_document() {
    let hash = |parts: &[&[u8]]| sha256(&parts.concat()).0;
    let entry =
        |n: i64| hash(&[b"frostline/1/entry\0\x06things\x01\x01A\x00\x01n\x02", &n.to_le_bytes()]);
    let entries = hash(&[
        b"frostline/1/entries\0\x00\x01\x05led.a\x011\x01",
        &entry(1),
        b"\x00\x02",
        &entry(2),
    ]);
    let links = hash(&[
        b"frostline/1/links\0\x01\x05led.a\x011\x01\x01",
        b"\x01\x04NEXT\x01\x05led.a\x011\x02",
    ]);
    let version = hash(&[b"frostline/1/version\0\x00\x00", &entries, b"\x01", &links]);
    assert_eq!(Model::chain(2).publish(&Store::in_memory()).digest().0, version);
}
