//! What a collect did, or would do.

mod json;
mod key_list;

use std::fmt;

use frostline_key::Digest;
use frostline_ledger::{Book, Checkpoint, Fingerprint};
use frostline_sources::{SkippedJob, SourceRecord};
use frostline_store::{Generation, StoreError};
use serde::Serialize;

pub(crate) use self::key_list::KeyBlock;
pub use self::key_list::{KeyList, Listed};

/// The outcome of a collect. Unless it was a dry run, every id in it is durable.
///
/// It serializes as `frostline collect --json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether it was a dry run.
    pub dry_run: bool,
    /// The name that the result is retained under.
    pub version: Option<String>,
    /// The digest of the resulting generation.
    pub digest: Digest,
    /// Its entries.
    pub entries: u64,
    /// Its links.
    pub links: u64,
    /// Its entries with store-minted ids, from this collect or earlier ones.
    pub unstable_entries: u64,
    /// What ids begin with.
    pub id_base: String,
    /// What happened to the ledger.
    pub ledger: LedgerReport,
    /// Each key that is not as it was.
    pub changes: KeyList<KeyChange>,
    /// How many of the sources' keys are as they were.
    pub unchanged: u64,
    /// Links that were not there before.
    pub links_added: u64,
    /// Links that are no longer there.
    pub links_removed: u64,
    /// Each key that this collect left with a store-minted id. `other` is the id that the ledger
    /// binds it to, if any.
    pub unstable: KeyList<Instability>,
    /// Keys that the sources no longer give, whose content came back under a new key and id.
    pub reminted: Vec<Remint>,
    /// The keys in the store whose ids the ledger has withdrawn.
    pub withdrawn: Vec<WithdrawnKey>,
    /// All the inputs in the store whose entries have not been collected.
    pub pending_inputs: Vec<PendingInput>,
    /// How many of the links that manifests declare wait for an end.
    pub pending_links: u64,
    /// How many rows `dangling = "skip"` left out.
    pub skipped_links: u64,
    /// How many rows of entry tables repeat an earlier one exactly, and so count once.
    pub repeated_rows: u64,
    /// How many rows of link tables do.
    pub repeated_links: u64,
    /// Jobs that a source holds but could not describe.
    pub skipped_jobs: Vec<SkippedJob>,
    /// What each source gave, and what it was read from.
    pub sources: Vec<SourceRecord>,
}

/// What a collect did to the ledger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LedgerReport {
    /// Whether the ledger did not exist before.
    pub created: bool,
    /// How many new ids it issued.
    pub assigned: u64,
    /// How many keys it made aliases.
    pub aliased: u64,
    /// The state that it was left in; in a dry run, the state that it has.
    pub checkpoint: Option<Checkpoint>,
    /// Everyone who has signed a segment of it.
    #[serde(serialize_with = "json::as_texts")]
    pub signers: Vec<Fingerprint>,
    /// Those of them who had signed nothing when this store last saw the ledger.
    #[serde(serialize_with = "json::as_texts")]
    pub new_signers: Vec<Fingerprint>,
}

/// What happened to a key in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyChange {
    /// It is new to the store.
    New,
    /// It kept its id, and has other content.
    Revised,
    /// It has taken the place and the id of the key `other`. Its content may have changed too.
    Renamed,
    /// It is new to the store, and shares another key's id.
    Aliased,
    /// It has another id than before, which is `other`.
    Moved,
    /// It has left the store. The ledger keeps its id.
    Gone,
}

impl KeyChange {
    /// Every kind of change, in the order in which a summary lists them.
    pub const ALL: [Self; 6] =
        [Self::New, Self::Revised, Self::Renamed, Self::Aliased, Self::Moved, Self::Gone];

    /// What a summary calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Revised => "revised",
            Self::Renamed => "renamed",
            Self::Aliased => "aliased",
            Self::Moved => "moved",
            Self::Gone => "gone",
        }
    }
}

/// Why a key has a store-minted id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Instability {
    /// The collect used no ledger.
    #[error("no ledger is used")]
    NoLedger,
    /// The key is new to the ledger, and nothing could be signed.
    #[error("there is no signing key")]
    NoSigningKey,
    /// The key was not bound at the checkpoint that the ledger was read at.
    #[error("the ledger did not know it at that checkpoint")]
    NotBoundThen,
    /// A job that is known only by its path, or a row of a table without a key.
    #[error("it has no stable identity")]
    NoStableIdentity,
    /// A key whose content no longer agrees with the id that it shares.
    #[error("its content no longer agrees with the id that it shares")]
    Diverged,
    /// The ledger binds the key to an id of another family than it now has.
    #[error("the ledger binds it in another family")]
    OtherFamily,
}

/// Content that left under one key and came back under another: the usual sign that a key
/// changed by accident.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remint {
    /// The key that vanished.
    pub old_key: String,
    /// Its id.
    pub old_id: String,
    /// The key that is new.
    pub new_key: String,
    /// Its id.
    pub new_id: String,
}

/// A key that a source still gives, though its id was withdrawn. It keeps that id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct WithdrawnKey {
    /// The key.
    pub key: String,
    /// Its id.
    pub id: String,
    /// Why the id was withdrawn.
    pub reason: String,
    /// The id to cite instead.
    pub replaced_by: Option<String>,
}

impl WithdrawnKey {
    pub(crate) fn all(generation: &Generation, book: &Book) -> Result<Vec<Self>, StoreError> {
        let mut all = Vec::new();
        for withdrawal in book.withdrawals() {
            let Some(node) = generation.find(withdrawal.id.as_str())? else { continue };
            all.extend(generation.keys(node)?.iter().map(|record| Self {
                key: record.key.into(),
                id: withdrawal.id.to_string(),
                reason: withdrawal.reason.clone(),
                replaced_by: withdrawal.replaced_by.as_ref().map(ToString::to_string),
            }));
        }
        Ok(all)
    }
}

/// An input that becomes a link when its entry arrives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PendingInput {
    /// The key of the run that declares it.
    pub run: String,
    /// Its role.
    pub role: String,
    /// The key, id or content id that it names.
    pub target: String,
    /// What that key is called now, if it was renamed. The input waits until it uses that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_to: Option<String>,
}

impl fmt::Display for PendingInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} waits for {} as {:?}", self.run, self.target, self.role)?;
        self.renamed_to.iter().try_for_each(|key| write!(f, ", but that was renamed to {key}"))
    }
}
