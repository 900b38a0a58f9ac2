//! Rows to freeze.

use std::io::Cursor;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use frostline_capsule::{
    Capsule, CapsuleError, Context, Disclosure, Labels, OntologyRef, Reason, Row, RowList, Section,
    freeze,
};
use frostline_key::Digest;
use frostline_segment::{Checkpoint, LedgerId};

/// A chain of active entries and links, then one required entry and one on the boundary.
pub(crate) struct Chain {
    ids: Vec<String>,
    links: Vec<String>,
    evidence: String,
}

impl Chain {
    pub(crate) fn new(active: usize) -> Self {
        let ids: Vec<_> = (1..=active + 2).map(|n| format!("t.things-1-{n}")).collect();
        let links =
            ids.windows(2).map(|pair| format!("link:{}:NEXT:{}", pair[0], pair[1])).collect();
        let evidence = Disclosure::Local { digest: Digest([9; 32]), length: 3 }.to_string();
        Self { ids, links, evidence }
    }

    pub(crate) fn rows(&self) -> Vec<Row<'_>> {
        let active = self.ids.len() - 2;
        let step = |n: usize, section, reason| Row {
            labels: Labels::one("Thing"),
            digest: (n <= active).then_some(Digest([n as u8; 32])),
            predecessor: n.checked_sub(1).map(|n| &*self.ids[n]),
            via_link: n.checked_sub(1).map(|n| &*self.links[n]),
            ..Row::new(section, &self.ids[n], reason)
        };
        let entries = (0..active).map(|n| Row {
            root: Some(&self.ids[0]),
            depth: Some(n as u32),
            ..step(n, Section::ACTIVE_ENTRIES, if n == 0 { Reason::Id } else { Reason::Traversal })
        });
        let links = self.links[..active - 1].iter().map(|id| Row {
            labels: Labels::one("NEXT"),
            digest: Some(Digest([0; 32])),
            ..Row::new(Section::ACTIVE_LINKS, id, Reason::Traversal)
        });
        let required = step(active, Section::REQUIRED_ENTRIES, Reason::Dependency);
        let outside = step(active + 1, Section::BOUNDARY_ENTRIES, Reason::Adjacent);
        let rest = [
            Row { evidence: Some(&self.evidence), ..required },
            Row { links: Some(1), stable: false, labels: Labels::many(&[]), ..outside },
        ];
        entries.chain(links).chain(rest).collect()
    }
}

pub(crate) fn context() -> Context {
    let digest = Digest([2; 32]);
    Context {
        ontologies: vec![OntologyRef { name: "things".into(), version: "1".into(), digest }],
        checkpoint: Some(Checkpoint { ledger: LedgerId::new("l"), segment: 3, digest }),
        ..Context::new(Digest([1; 32]), serde_json::json!({ "ids": ["t.things-1-1"] }))
    }
}

pub(crate) fn bytes_of(rows: Vec<Row<'_>>) -> Vec<u8> {
    let mut out = Cursor::new(Vec::new());
    freeze(&RowList::new(rows), &context(), u64::MAX, &mut out).unwrap();
    out.into_inner()
}

pub(crate) fn open(bytes: Vec<u8>) -> Result<Capsule, CapsuleError> {
    Capsule::from_reader(Cursor::new(bytes), "test.arrow")
}

pub(crate) fn column(batches: &[RecordBatch], name: &str) -> Vec<String> {
    let cells = batches.iter().flat_map(|batch| batch[name].as_string::<i32>());
    cells.map(|cell| cell.unwrap_or("-").into()).collect()
}
