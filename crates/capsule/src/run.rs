//! A run of rows, in Arrow columns.

use std::sync::{Arc, LazyLock};

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, BooleanArray, ListArray, RecordBatch, StringArray, UInt32Array, UInt64Array,
};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use frostline_key::{Digest, LinkId};

use crate::fingerprint::run_digest;
use crate::{Disclosure, Kind, Labels, Reason, Row, Section};

/// The rows in each run of a section but the last. A run is the unit of hashing and of reading.
pub const RUN_ROWS: u64 = 4096;

pub(crate) fn label_field() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Utf8, false))
}

/// The columns of a capsule, without its metadata.
pub fn schema() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
        Arc::new(Schema::new(vec![
            Field::new("role", DataType::Utf8, false),
            Field::new("kind", DataType::Utf8, false),
            Field::new("id", DataType::Utf8, false),
            Field::new("labels", DataType::List(label_field()), false),
            Field::new("digest", DataType::Utf8, true),
            Field::new("stable", DataType::Boolean, false),
            Field::new("reason", DataType::Utf8, false),
            Field::new("root", DataType::Utf8, true),
            Field::new("predecessor", DataType::Utf8, true),
            Field::new("via_link", DataType::Utf8, true),
            Field::new("depth", DataType::UInt32, true),
            Field::new("links", DataType::UInt64, true),
            Field::new("evidence", DataType::Utf8, true),
        ]))
    });
    SCHEMA.clone()
}

/// Consecutive rows of one section.
#[derive(Clone, Debug)]
pub struct Run {
    section: Section,
    batch: RecordBatch,
    /// The digest of all these rows, if they came from a file and so have been hashed.
    known_digest: Option<Digest>,
    reasons: Vec<Reason>,
    id: StringArray,
    labels: ListArray,
    label_text: StringArray,
    digest: StringArray,
    stable: BooleanArray,
    root: StringArray,
    predecessor: StringArray,
    via_link: StringArray,
    depth: UInt32Array,
    links: UInt64Array,
    evidence: StringArray,
}

impl Run {
    /// `batch` must have the columns of [`schema`], and `reasons` must be its `reason` column.
    pub(crate) fn new(section: Section, batch: RecordBatch, reasons: Vec<Reason>) -> Self {
        let text = |name| batch[name].as_string().clone();
        let labels: ListArray = batch["labels"].as_list().clone();
        Self {
            section,
            known_digest: None,
            reasons,
            id: text("id"),
            label_text: labels.values().as_string().clone(),
            labels,
            digest: text("digest"),
            stable: batch["stable"].as_boolean().clone(),
            root: text("root"),
            predecessor: text("predecessor"),
            via_link: text("via_link"),
            depth: batch["depth"].as_primitive().clone(),
            links: batch["links"].as_primitive().clone(),
            evidence: text("evidence"),
            batch,
        }
    }

    /// Takes a batch from a file, with its [`run_digest`]. The error is the first column that breaks
    /// the format.
    pub(crate) fn checked(
        section: Section,
        batch: RecordBatch,
        digest: Digest,
    ) -> Result<Self, &'static str> {
        let text = |name: &str| batch[name].as_string::<i32>().iter();
        let check = |name, holds: &dyn Fn(Option<&str>) -> bool| {
            text(name).all(holds).then_some(()).ok_or(name)
        };
        check("role", &|role| role == Some(section.role().as_str()))?;
        check("kind", &|kind| kind == Some(section.kind().as_str()))?;
        if section.kind() == Kind::Link {
            check("id", &|id| id.and_then(LinkId::parse).is_some())?;
        }
        check("digest", &|digest| match digest {
            Some(digest) => section.holds_members() && Digest::is_spelling(digest),
            None => !section.holds_members(),
        })?;
        check("evidence", &|json| {
            json.is_none_or(|json| serde_json::from_str::<Disclosure>(json).is_ok())
        })?;
        let reasons = text("reason").map(|reason| reason?.parse().ok()).collect::<Option<_>>();
        let run = Self::new(section, batch.clone(), reasons.ok_or("reason")?);
        Ok(Self { known_digest: Some(digest), ..run })
    }

    /// The rows' role and kind.
    pub fn section(&self) -> Section {
        self.section
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.reasons.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.reasons.is_empty()
    }

    /// The rows as Arrow columns; see [`schema`].
    pub fn batch(&self) -> &RecordBatch {
        &self.batch
    }

    /// About how much memory the rows take.
    pub fn bytes(&self) -> usize {
        let sizes =
            self.batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
        sizes.flatten().sum()
    }

    /// The digest that stands for these rows in a capsule's fingerprint.
    pub(crate) fn content_digest(&self) -> Digest {
        self.known_digest.unwrap_or_else(|| run_digest(self.batch.columns()))
    }

    /// The id of row `at`, which must be below [`Self::len`].
    pub fn id(&self, at: usize) -> &str {
        self.id.value(at)
    }

    /// Row `at`, which must be below [`Self::len`].
    pub fn row(&self, at: usize) -> Row<'_> {
        fn text(column: &StringArray, at: usize) -> Option<&str> {
            column.is_valid(at).then(|| column.value(at))
        }
        let labels = self.labels.value_offsets();
        Row {
            section: self.section,
            id: self.id(at),
            labels: Labels::in_column(
                &self.label_text,
                labels[at] as usize..labels[at + 1] as usize,
            ),
            digest: text(&self.digest, at).and_then(|digest| digest.parse().ok()),
            stable: self.stable.value(at),
            reason: self.reasons[at],
            root: text(&self.root, at),
            predecessor: text(&self.predecessor, at),
            via_link: text(&self.via_link, at),
            depth: self.depth.is_valid(at).then(|| self.depth.value(at)),
            links: self.links.is_valid(at).then(|| self.links.value(at)),
            evidence: text(&self.evidence, at),
        }
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len()).map(|at| self.row(at))
    }

    /// `len` rows from `start`, without a copy of the columns.
    pub(crate) fn slice(&self, start: usize, len: usize) -> Self {
        if len == self.len() {
            return self.clone();
        }
        let reasons = self.reasons[start..start + len].to_vec();
        Self::new(self.section, self.batch.slice(start, len), reasons)
    }
}
