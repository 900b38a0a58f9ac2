//! Signed ledger segments, their verification, and the contract for storing them.
//!
//! A ledger is a [`Header`], a list of [`Record`]s, and [`Seal`]s that each sign a run of those
//! records. A [`SegmentStore`] keeps the three and understands none of them. A [`Chain`] is what a
//! reader has verified of a store, and signs what a writer appends.
//!
//! To allocate ids, use `frostline-ledger`. Depend on this crate to write a storage backend:
//! implement [`SegmentStore`], as [`MemoryStore`] does, and run [`conformance::check`] on it.
//!
//! ```
//! use frostline_segment::{MemoryStore, conformance};
//!
//! // The outer closure makes an empty store, and the inner one opens a handle on it.
//! conformance::check(|| {
//!     let store = MemoryStore::new();
//!     move || store.clone()
//! })?;
//! # Ok::<(), conformance::Violation>(())
//! ```

mod annotations;
mod append;
mod body;
mod canonical;
mod chain;
mod checkpoint;
pub mod conformance;
mod crypto;
mod damage;
pub mod folder;
mod imprint;
mod keys;
mod memory;
mod outline;
mod overtaken;
mod record;
mod resume;
mod seal;
mod signatures;
mod store;
mod subject;
mod verify;
pub mod whole_file;
mod witness;

pub use annotations::{Annotations, Reason, Renaming, WithdrawalNotice};
pub use append::{SegmentDraft, retry};
pub use chain::{Chain, Segment};
pub use checkpoint::{Checkpoint, LedgerId};
pub use crypto::NoRandomness;
pub use damage::{Damage, Problem};
pub use imprint::{Imprint, IndexPlace, Indexable};
pub use keys::{Fingerprint, PinError, PublicKey, SeedError, SigningKey};
pub use memory::MemoryStore;
pub use outline::{Outline, read_checkpoint};
pub use overtaken::Overtaken;
pub use record::{Record, Records, Target};
pub use resume::SealsDigest;
pub use seal::{FORMAT, FORMAT_VERSION, Header, Seal, timestamp};
pub use signatures::Signer;
pub use store::{Append, Cause, Position, SegmentStore, StoreError, Visitor};
pub use subject::{Absorbed, Subject};
pub use verify::RecordSink;
pub use witness::{UnreadableWitness, Witness};
