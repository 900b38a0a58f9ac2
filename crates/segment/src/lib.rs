//! Signed ledger segments.

mod checkpoint;

pub use checkpoint::{Checkpoint, LedgerId};
