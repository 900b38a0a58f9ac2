//! Why a slice is refused or fails.

use std::fmt;
use std::path::PathBuf;

use frostline_capsule::{CapsuleError, CursorError};
use frostline_graph::GraphError;
use frostline_key::Digest;
use frostline_ledger::LedgerError;
use frostline_store::StoreError;
use frostline_store::ontology::OntologyError;

use crate::{Limit, Mismatch, RequestError};

/// Why a slice is refused or fails.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum SliceError {
    #[error(transparent)]
    Store(#[from] StoreError),

    #[error(transparent)]
    Ledger(#[from] LedgerError),

    #[error(transparent)]
    Capsule(CapsuleError),

    #[error(transparent)]
    Cursor(#[from] CursorError),

    #[error(transparent)]
    Request(#[from] RequestError),

    #[error(transparent)]
    Ontology(#[from] OntologyError),

    #[cfg(feature = "query")]
    #[error(transparent)]
    Query(frostline_query::QueryError),

    #[cfg(feature = "search")]
    #[error(transparent)]
    Search(frostline_search::SearchError),

    #[error("the request needs the `{0}` feature, which this build lacks")]
    Feature(&'static str),

    #[error("no entry or link has the id {0}")]
    UnknownIds(Names),

    #[error("no entry has the key {0}")]
    UnknownKeys(Names),

    #[error("the slice is over the limit of {value} {limit}")]
    Limit { limit: Limit, value: u64 },

    #[error("cancelled")]
    Cancelled,

    #[error("only a slice of a retained Version can be frozen")]
    NotRetained,

    #[error(
        "the Version has store-minted ids, which a rebuild may give to other entries ({count} of them)"
    )]
    Unstable { count: u64 },

    /// `is_current` if the store's head has that content, so that retaining it is enough.
    #[error("the capsule's Version {version} is gone: the store does not retain it")]
    VersionGone { version: Digest, is_current: bool },

    #[error("capsule {} does not match its Version", path.display())]
    Invalid { path: PathBuf, source: Mismatch },

    #[error("that Version has its ids from elsewhere, and gives these to other things: {0}")]
    OtherThings(Names),

    #[error("the Version lacks active members of the capsule: {0}")]
    MembersGone(Names),

    #[error("the capsule excludes what its members require: {0}")]
    ExcludedButRequired(Names),
}

impl From<GraphError> for SliceError {
    fn from(error: GraphError) -> Self {
        match error {
            GraphError::Store(error) => error.into(),
            GraphError::Cancelled => Self::Cancelled,
            GraphError::Memory(value) => Self::Limit { limit: Limit::Memory, value },
            GraphError::DecodedRows(value) => Self::Limit { limit: Limit::DecodedRows, value },
        }
    }
}

impl From<CapsuleError> for SliceError {
    fn from(error: CapsuleError) -> Self {
        match error {
            CapsuleError::TooLarge(value) => Self::Limit { limit: Limit::Bytes, value },
            CapsuleError::Cursor(error) => error.into(),
            error => Self::Capsule(error),
        }
    }
}

/// Ids, keys or other names. All are kept, and the first few are displayed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names(pub Vec<String>);

impl Names {
    /// `refuse(self)`, if there are any.
    pub(crate) fn refuse(self, refuse: fn(Self) -> SliceError) -> Result<(), SliceError> {
        if self.0.is_empty() { Ok(()) } else { Err(refuse(self)) }
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        let shown: Vec<_> = self.0.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
        f.write_str(&shown.join(", "))?;
        match self.0.len() - shown.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
