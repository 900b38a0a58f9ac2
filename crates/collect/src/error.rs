//! Why a collect is refused or fails.

use std::path::PathBuf;
use std::{fmt, io};

use frostline_key::{Id, IdError, KeyError, Space};
use frostline_ledger::LedgerError;
use frostline_store::StoreError;
use frostline_store::ontology::{CheckError, OntologyError};

use crate::httk::HttkError;
use crate::job_batch::JobError;
use crate::report::Instability;
use crate::stream::LineError;
use crate::tables::{RowPlace, TableError};

/// Where something was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// A line of a job stream, from 1.
    Line(String, u64),
    /// A row of a table.
    Row(RowPlace),
    /// A source that has neither.
    Source(String),
    /// The store, from an earlier collect.
    Store,
}

impl Location {
    pub(crate) fn line(name: &str, line: u64) -> Self {
        Self::Line(name.into(), line)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(name, line) => write!(f, "{name}, line {line}"),
            Self::Row(place) => place.fmt(f),
            Self::Source(name) => f.write_str(name),
            Self::Store => f.write_str("the store"),
        }
    }
}

/// Why a collect is refused or fails.
///
/// A refusal changes neither ledger nor store. If the store fails after the ledger has committed,
/// the ledger keeps its new ids, and the next collect of those sources uses them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum CollectError {
    #[error("cannot read {name}")]
    Read { name: String, source: io::Error },

    #[error("the folder {name} holds no tables.toml, httk workspace or httk v1 task")]
    NoSource { name: String },

    #[error("{name} is a table, and only a manifest can say what its rows are")]
    BareTable { name: String },

    #[error("{name} names its files but does not hold them, so they cannot be kept")]
    NoFilesToKeep { name: String },

    #[error("cannot read the job in {at}")]
    Line { at: Location, source: LineError },

    #[error("cannot collect the job {job:?} of {name}")]
    Job { name: String, job: String, source: JobError },

    #[error(transparent)]
    Table(#[from] TableError),

    #[error(transparent)]
    Httk(#[from] HttkError),

    #[error("cannot read the ontology {name}")]
    OntologyFile { name: String, source: OntologyError },

    #[error(transparent)]
    Ontology(#[from] OntologyError),

    #[error(transparent)]
    Violation(#[from] CheckError),

    #[error("the ontology {name:?} differs from the one of that name that {holder}")]
    OntologyInUse { name: String, holder: String },

    #[error("no ontology named {name:?} was added to the store by itself")]
    NoSuchOntology { name: String },

    #[error("the key {key:?} is given twice: in {first} and in {second}")]
    DuplicateKey { key: String, first: Location, second: Location },

    #[error(
        "two {link_type:?} links go from {:?} to {:?}, and nothing tells them apart: in {} and in {}",
        ends[0], ends[1], rows[0], rows[1]
    )]
    ParallelLinks { link_type: String, ends: [String; 2], rows: [RowPlace; 2] },

    #[error(
        "{} and {} are both the whole of the workspace {workspace:?}",
        first.display(), second.display()
    )]
    TwoManifests { workspace: String, first: PathBuf, second: PathBuf },

    #[error("the workspace {workspace:?} would hold both tables and jobs")]
    MixedWorkspace { workspace: String },

    #[error("the workspace {claimant:?} gives the key {key:?}, which belongs to {holder:?}")]
    KeyTaken { key: String, holder: String, claimant: String },

    #[error(
        "the manifest of {workspace:?} drops {dropped} of the {had} rows of the family {family:?}"
    )]
    TooManyDropped { workspace: String, family: String, dropped: u64, had: u64 },

    /// `bound` is the id that the ledger binds the key to.
    #[error(
        "{key:?} in {at} has the public id {id}, which the ledger or the store could give to \
         another thing{}",
        bound.as_ref().map(|id| format!("; the key is bound to {id}")).unwrap_or_default()
    )]
    ReservedId { id: String, key: String, bound: Option<String>, at: Location },

    #[error("the store has the public id {id}, which this ledger would give to another thing")]
    StoredPublicId { id: Id },

    #[error("{:?} in {at} and {:?} give the id {id} different contents", keys[0], keys[1])]
    PublicIdClash { id: String, keys: [String; 2], at: Location },

    #[error("the family {family:?} in {at} cannot be part of an id: use letters, digits and `_`")]
    BadFamily { family: String, at: Location },

    /// `count` includes `key`.
    #[error(
        "{key:?} would get an unstable id, because {cause}{}",
        if *count > 1 { format!("; {count} keys would in all") } else { String::new() }
    )]
    Unstable { key: String, cause: Instability, count: usize },

    #[error("the id base {given:?} disagrees with the {holder}'s, {found:?}")]
    OtherBase { given: String, holder: &'static str, found: String },

    #[error("the id base {base:?} is the ledger's base for the family {family:?}")]
    BaseTaken { base: String, family: String },

    #[error(
        "the store's Version {version:?} has ids that begin with {space} from another ledger, and this one would give them to other things"
    )]
    ForeignIds { version: String, space: Space },

    #[error("the store has ids from a ledger, and cannot keep them right without it")]
    LedgerNeeded,

    #[error("the store's entries were not written by a collect")]
    NotCollected,

    #[error("the store's record of its sources has format {found}, and this release reads 1")]
    UnknownFormat { found: u8 },

    #[error("the store's record of its sources does not parse")]
    Record(#[from] postcard::Error),

    #[error(transparent)]
    Key(#[from] KeyError),

    #[error(transparent)]
    Id(#[from] IdError),

    #[error(transparent)]
    Ledger(#[from] LedgerError),

    #[error(transparent)]
    Store(#[from] StoreError),
}
