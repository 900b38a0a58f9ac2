//! What a store keeps beside the records.

use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use frostline_key::Digest;
use serde::{Deserialize, Serialize};

use crate::{LedgerId, Problem};

/// The name of the ledger format.
pub const FORMAT: &str = "httk-idledger-sqlite";

/// The version of the ledger format that this crate reads and writes.
pub const FORMAT_VERSION: u64 = 1;

/// What is fixed when a ledger is created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The ledger's identity.
    pub ledger: LedgerId,
    /// The series of all of its ids.
    pub series: String,
}

/// A segment's row as it is stored, not yet verified. A store keeps its text byte for byte.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    /// The segment's number, from 1.
    pub segment: u64,
    /// The `seq` of its first record, from 1; for an empty segment, the next unused `seq`.
    pub first_seq: u64,
    /// How many records it signs.
    pub record_count: u64,
    /// When its writer says that it was made.
    pub created_at: String,
    /// A [`Subject`](crate::Subject), as JSON.
    pub subject: String,
    /// The digest of the time, records and subject, in hex.
    pub body_sha256: String,
    /// The signatures of that digest, as JSON.
    pub signatures: String,
}

impl Seal {
    pub(crate) fn body_digest(&self) -> Result<Digest, Problem> {
        self.body_sha256.parse().map_err(|_| Problem::malformed("has an unreadable digest"))
    }
}

/// `time` as the format spells it: `2026-01-02T03:04:05Z`.
pub fn timestamp(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).to_rfc3339_opts(SecondsFormat::Secs, true)
}
