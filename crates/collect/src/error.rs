//! Why a collect is refused or fails.

use frostline_key::{Digest, Id, IdError, KeyError, Space};
use frostline_ledger::LedgerError;
use frostline_sources::tables::RowPlace;
use frostline_sources::{SourceError, SourcePlace};
use frostline_store::ontology::{CheckError, OntologyError};
use frostline_store::{Generation, SpillError, StoreError};

use crate::report::Instability;

/// The error of a function that the caller gave to a collect.
pub type CallerError = Box<dyn std::error::Error + Send + Sync>;

/// Why a collect is refused or fails.
///
/// A refusal changes neither ledger nor store. If the store fails after the ledger has committed,
/// the ledger keeps its new ids, and the next collect of those sources uses them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum CollectError {
    #[error(transparent)]
    Source(#[from] SourceError),

    #[error(transparent)]
    Ontology(#[from] OntologyError),

    #[error(transparent)]
    Violation(#[from] CheckError),

    #[error("the ontology {name:?} differs from the one of that name that {holder}")]
    OntologyInUse { name: String, holder: String },

    #[error("no ontology named {name:?} was added to the store by itself")]
    NoSuchOntology { name: String },

    #[error("the key {key:?} is given twice: in {first} and in {second}")]
    DuplicateKey { key: String, first: SourcePlace, second: SourcePlace },

    #[error(
        "two {link_type:?} links go from {:?} to {:?}, and nothing tells them apart: in {} and in {}",
        ends[0], ends[1], rows[0], rows[1]
    )]
    ParallelLinks { link_type: String, ends: [String; 2], rows: [RowPlace; 2] },

    /// `ends` has the keys that each link goes from and to.
    #[error(
        "the {link_type:?} links from {:?} to {:?} and from {:?} to {:?} have different properties, \
         but are one link, since their ends have the same ids",
        ends[0][0], ends[0][1], ends[1][0], ends[1][1]
    )]
    ConflictingLinks { link_type: String, ends: Box<[[String; 2]; 2]> },

    #[error(
        "a table of {workspace:?} now spells the column {before:?} as {now:?}, which would revise \
         every row; in its manifest, set `rename = {{ {now:?} = {before:?} }}` to keep the property's \
         name, or `rename = {{ {now:?} = {now:?} }}` to change it"
    )]
    RespelledColumn { workspace: String, before: String, now: String },

    #[error("the workspace {workspace:?} would hold both tables and jobs")]
    MixedWorkspace { workspace: String },

    #[error("the workspace {claimant:?} gives the key {key:?}, which belongs to {holder:?}")]
    KeyTaken { key: String, holder: String, claimant: String },

    #[error(
        "the manifest of {workspace:?} drops {dropped} of the {had} rows of the family {family:?}"
    )]
    TooManyDropped { workspace: String, family: String, dropped: u64, had: u64 },

    #[error("the sources lack {dropped} of the {had} jobs of the workspace {workspace:?}")]
    TooManyJobsDropped { workspace: String, dropped: u64, had: u64 },

    #[error("no source gives the workspace {workspace:?} any more, so all of it would be dropped")]
    WorkspaceNotGiven { workspace: String },

    #[error("the store has no workspace {workspace:?}; it has {known:?}")]
    NoSuchWorkspace { workspace: String, known: Vec<String> },

    #[error("the workspace {workspace:?} is to be dropped, but a source gives it")]
    DroppedAndGiven { workspace: String },

    /// `built` is what the sources give. It is in memory only.
    #[error("these sources and settings give the digest {}, not {expected}", built.digest())]
    OtherDigest { expected: Digest, built: Generation },

    /// Each list has one item for each different key among the family's tables. `recorded` is empty
    /// if only the store's rows show the change.
    #[error(
        "the family {family:?} of {workspace:?} is keyed on {}, but its ids were given to rows keyed on {}",
        columns(given),
        columns(recorded)
    )]
    OtherKeyColumns {
        workspace: String,
        family: String,
        recorded: Vec<Vec<String>>,
        given: Vec<Vec<String>>,
    },

    #[error(
        "cannot tell which key any row of the family {family:?} of {workspace:?} had: the table lacks \
         the old key columns, and the store has no rows with the new ones"
    )]
    CannotRekey { workspace: String, family: String },

    #[error("the row {new:?} could have the id of {:?} or that of {:?}", old[0], old[1])]
    AmbiguousRekey { new: String, old: [String; 2] },

    /// `count` includes `new`, and `ledger` is where the ledger is.
    #[error(
        "the new key {} in {at} is {} in another spelling, so the thing with the id {id} would get a second one{}",
        apart(new, old), apart(old, new), in_all(*count, "keys are respelled")
    )]
    RespelledKey {
        new: String,
        at: Box<SourcePlace>,
        old: String,
        id: Box<str>,
        count: usize,
        ledger: String,
    },

    #[error(
        "the keys {} in {} and {} in {} look the same",
        apart(&keys[0], &keys[1]), at[0], apart(&keys[1], &keys[0]), at[1]
    )]
    LookalikeKeys { keys: [String; 2], at: Box<[SourcePlace; 2]> },

    /// `id` is that of `from`. `count` is a lower bound, and includes this move.
    #[error(
        "what {from:?} had under the id {id} is now under {to:?}, in {at}, so ids would pass to other things{}",
        in_all(*count, "or more have moved")
    )]
    MovedContent {
        from: String,
        id: String,
        to: String,
        at: Box<SourcePlace>,
        count: usize,
        is_table: bool,
    },

    #[error("the collect was cancelled")]
    Cancelled,

    /// A function in [`Options`](crate::Options) or [`LedgerAccess`](crate::LedgerAccess) failed or refused.
    #[error(transparent)]
    Caller(CallerError),

    #[error(
        "no id base is given, and there are several workspaces to name it after: {workspaces:?}"
    )]
    NoBase { workspaces: Vec<String> },

    /// `key` is that of the thing which has the id `new`.
    #[error("the job in {at} used {id}, and a merge has since renumbered that thing to {new}")]
    RenumberedInput { id: Box<str>, new: Box<str>, key: Option<Box<str>>, at: Box<SourcePlace> },

    /// `bound` is the id that the ledger binds the key to.
    #[error(
        "{key:?} in {at} has the public id {id}, which the ledger or the store could give to \
         another thing{}",
        bound.as_ref().map(|id| format!("; the key is bound to {id}")).unwrap_or_default()
    )]
    ReservedId { id: String, key: String, bound: Option<String>, at: SourcePlace },

    #[error("the store has the public id {id}, which this ledger would give to another thing")]
    StoredPublicId { id: Id },

    #[error("{:?} in {at} and {:?} give the id {id} different contents", keys[0], keys[1])]
    PublicIdClash { id: String, keys: [String; 2], at: SourcePlace },

    #[error("the family {family:?} in {at} cannot be part of an id: use letters, digits and `_`")]
    BadFamily { family: String, at: SourcePlace },

    /// `count` includes `key`.
    #[error(
        "{key:?} would get an unstable id, because {cause}{}",
        if *count > 1 { format!("; {count} keys would in all") } else { String::new() }
    )]
    Unstable { key: String, cause: Instability, count: usize },

    #[error("{key} has no stable identity, and would lose the permanent id that was forced on it")]
    ForcedBefore { key: String },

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

impl From<SpillError> for CollectError {
    fn from(error: SpillError) -> Self {
        Self::Store(error.into())
    }
}

fn columns(keys: &[Vec<String>]) -> String {
    match keys {
        [] => "other columns".into(),
        _ => keys.iter().map(|key| format!("{key:?}")).collect::<Vec<_>>().join(" and "),
    }
}

/// `key` in quotes, with the code of each character outside ASCII that `other` lacks.
fn apart(key: &str, other: &str) -> String {
    let shown = key.chars().map(|it| match it.is_ascii() || other.contains(it) {
        true => it.escape_debug().to_string(),
        false => it.escape_unicode().to_string(),
    });
    format!("\"{}\"", shown.collect::<String>())
}

fn in_all(count: usize, what: &str) -> String {
    if count > 1 { format!("; {count} {what}") } else { String::new() }
}
