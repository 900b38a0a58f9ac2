//! Search, through the crate's public items.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cache;
mod finding;
mod ranking;

use frostline_key::Space;
use frostline_search::{Index, IndexOptions};
use frostline_store::{Contents, Draft, Generation, IdKind, PropertyWriter, Shape, Store, Value};

/// A number, a label and properties.
type Entry = (u64, &'static str, Vec<(&'static str, Value)>);

fn titled(number: u64, title: &str) -> Entry {
    (number, "Paper", vec![("title", Value::Text(title.into()))])
}

fn generation(entries: &[Entry]) -> Generation {
    let (mut contents, mut writer) = (Contents::new(), PropertyWriter::new());
    for (_, label, properties) in entries {
        writer.clear();
        properties.iter().for_each(|(name, value)| writer.push_value(name, value));
        contents.push(&Shape::new("things", [*label]), writer.finish().unwrap(), None);
    }
    let mut draft = Draft::new(&Store::in_memory().empty().unwrap());
    let space = draft.space(&Space::new("t", "1").unwrap(), IdKind::Ledger).unwrap();
    for (row, (number, ..)) in entries.iter().enumerate() {
        let place = draft.place(space, *number).unwrap();
        draft.put_entry(place, contents.get(row), []);
    }
    draft.build().unwrap().generation().clone()
}

/// The number and the score of each hit.
fn scored(
    generation: &Generation,
    options: &IndexOptions,
    text: &str,
    labels: &[String],
    hits: usize,
) -> Vec<(u64, f32)> {
    let hits = Index::open(generation, options).unwrap().search(text, labels, hits).unwrap();
    hits.iter().map(|hit| (generation.id_number(hit.node).unwrap(), hit.score)).collect()
}

fn found(generation: &Generation, options: &IndexOptions, text: &str) -> Vec<u64> {
    scored(generation, options, text, &[], usize::MAX).into_iter().map(|hit| hit.0).collect()
}
