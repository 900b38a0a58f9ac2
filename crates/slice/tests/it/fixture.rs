//! Small graphs, written as text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use frostline_capsule::{Capsule, Row, Rows, Section};
use frostline_key::Space;
use frostline_slice::{Options, Request, Slice, SliceError, Source, Unstable};
use frostline_store::ontology::Rules;
use frostline_store::{
    Bytes, Contents, Draft, Evidence, IdKind, KeyRecord, LinkBatch, Properties, PropertyWriter,
    Publication, Shape, Store, ValueRef, sha256,
};

/// From, type, to and discriminator, which is also link order.
pub(crate) type TestLink = (u64, &'static str, u64, &'static str);

/// Entry `n` has the id `t-1-n`, the key `w:jn`, the label `Thing` and the property `n`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub(crate) entries: BTreeSet<u64>,
    pub(crate) links: BTreeSet<TestLink>,
    /// An entry's `text`, which is also its local evidence.
    pub(crate) texts: BTreeMap<u64, &'static str>,
    pub(crate) more_keys: Vec<(u64, &'static str)>,
    pub(crate) is_minted: bool,
    /// The ledger and the segment of its checkpoint.
    pub(crate) checkpoint: Option<(&'static str, u8)>,
}

pub(crate) fn id(entry: u64) -> String {
    format!("t-1-{entry}")
}

pub(crate) fn link_id((from, link_type, to, discriminator): TestLink) -> String {
    frostline_key::LinkId::new(&id(from), link_type, &id(to), discriminator).to_string()
}

impl Graph {
    /// From links such as `1 USED 2, 2 KNOWS 3`.
    pub(crate) fn parse(text: &'static str) -> Self {
        Self::of(text.split(',').map(|link| {
            let words: Vec<_> = link.split_whitespace().collect();
            (words[0].parse().unwrap(), words[1], words[2].parse().unwrap(), "")
        }))
    }

    pub(crate) fn of(links: impl IntoIterator<Item = TestLink>) -> Self {
        let links: BTreeSet<_> = links.into_iter().collect();
        let entries = links.iter().flat_map(|link| [link.0, link.2]).collect();
        Self { entries, links, ..Self::default() }
    }

    pub(crate) fn text(mut self, entry: u64, text: &'static str) -> Self {
        self.texts.insert(entry, text);
        self
    }

    /// A new store in memory, with the graph as its head and as the Version `v`.
    pub(crate) fn store(&self) -> Store {
        let store = Store::in_memory();
        self.publish(&store, "v");
        store
    }

    /// Replaces what the head holds, and retains it as `name`.
    pub(crate) fn publish(&self, store: &Store, name: &str) {
        let (mut contents, mut batch) = (Contents::new(), LinkBatch::new());
        let (shape, mut properties) = (Shape::new("things", ["Thing"]), PropertyWriter::new());
        let base = store.base().unwrap().1;
        let mut draft = Draft::new(&base);
        draft.set_ontologies(Rules::new([]).unwrap().documents());
        base.chunks()
            .flat_map(|chunk| chunk.nodes().unwrap())
            .for_each(|node| draft.remove_entry(node));
        draft.remove_links_of("test");
        for entry in &self.entries {
            properties.clear();
            properties.push("n", ValueRef::Int(*entry as i64));
            let evidence = self.texts.get(entry).map(|&text| {
                let (digest, length) = (sha256(text.as_bytes()), text.len() as u64);
                properties.push("text", ValueRef::Text(text));
                draft.keep_evidence(digest, length, move || Ok(Bytes::from(text)));
                Evidence::Local { digest, length }
            });
            contents.push(&shape, properties.finish().unwrap(), evidence.as_ref());
        }
        let kind = if self.is_minted { IdKind::Minted } else { IdKind::Ledger };
        let space = draft.space(&Space::new("t", "1").unwrap(), kind).unwrap();
        for (row, &entry) in self.entries.iter().enumerate() {
            let (place, key) = (draft.place(space, entry).unwrap(), format!("w:j{entry}"));
            let more =
                self.more_keys.iter().filter(|(owner, _)| *owner == entry).map(|(_, key)| *key);
            draft.put_entry(place, contents.get(row), more.chain([&*key]).map(KeyRecord::new));
        }
        let ends = self.links.iter().map(|&(from, link_type, to, discriminator)| {
            batch.push(link_type, discriminator, Properties::EMPTY);
            [from, to].map(|end| draft.place(space, end).unwrap())
        });
        let ends = ends.collect();
        draft.put_links("test", &batch, ends);
        let checkpoint = self.checkpoint.map(|(ledger, segment)| {
            let digest = sha256(&[segment]);
            let json = serde_json::json!({"ledger": ledger, "segment": segment, "digest": digest});
            serde_json::from_value(json).unwrap()
        });
        let publication =
            Publication { checkpoint, retain: Some(name.into()), ..Publication::default() };
        store.publish(&draft.build().unwrap(), &publication).unwrap();
    }
}

pub(crate) fn try_slice(store: &Store, request: &Request) -> Result<Slice, SliceError> {
    Slice::evaluate(&Source::version(store, "v")?, request, &Options::default())
}

pub(crate) fn slice(store: &Store, request: &Request) -> Slice {
    try_slice(store, request).unwrap()
}

pub(crate) fn bytes_of(slice: &Slice) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    slice.freeze(&mut out, Unstable::Refuse).unwrap();
    out.into_inner()
}

pub(crate) fn open(bytes: Vec<u8>) -> Capsule {
    Capsule::from_reader(Cursor::new(bytes), "test.arrow").unwrap()
}

pub(crate) fn frozen(slice: &Slice) -> Capsule {
    open(bytes_of(slice))
}

/// What `show` makes of each row.
pub(crate) fn each_row<T>(
    rows: &impl Rows<Error: std::fmt::Debug>,
    show: impl Fn(Row<'_>) -> T,
) -> Vec<T> {
    let runs = Section::ALL.into_iter().flat_map(|section| rows.runs(section).unwrap());
    runs.flat_map(|run| run.unwrap().rows().map(&show).collect::<Vec<_>>()).collect()
}

/// Rows such as `active 1 id` and `required 1:USED:2 dependency`.
pub(crate) fn brief(rows: &impl Rows<Error: std::fmt::Debug>) -> Vec<String> {
    each_row(rows, |row| {
        let id = row.id.replace("t-1-", "").replace("link:", "");
        format!("{} {id} {}", row.section.role(), row.reason)
    })
}
