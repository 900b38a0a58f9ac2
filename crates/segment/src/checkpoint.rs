//! What a witness remembers of a ledger.

use std::fmt;

use frostline_key::Digest;
use serde::{Deserialize, Serialize};

use crate::crypto::{NoRandomness, random, sha256};

/// A ledger's identity, fixed when it is created and shared by all of its copies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LedgerId(String);

impl LedgerId {
    /// The identity with this spelling. The format allows any text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// A new identity: a version 4 UUID as 32 hex digits.
    pub fn random() -> Result<Self, NoRandomness> {
        let mut bytes: [u8; 16] = random()?;
        bytes[6] = bytes[6] & 0x0f | 0x40;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        Ok(Self(format!("{:032x}", u128::from_be_bytes(bytes))))
    }

    /// The identity's spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for LedgerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.escape_debug())
    }
}

/// A point in one ledger's history. Equal checkpoints mean equal segments up to that point.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Which ledger.
    pub ledger: LedgerId,
    /// The last segment covered, counted from 1.
    pub segment: u64,
    /// The running digest of all segments up to that one.
    pub digest: Digest,
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "segment {} ({:.12}) of ledger {}", self.segment, self.digest, self.ledger)
    }
}

/// The running digest after a segment with the digest `body`.
pub(crate) fn running_digest(before: Option<Digest>, body: Digest) -> Digest {
    sha256(&[b"frostline-checkpoint-v1\0", &before.map_or([0; 32], |digest| digest.0), &body.0])
}
