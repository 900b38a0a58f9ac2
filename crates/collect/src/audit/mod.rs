//! Questions that need both a store and its ledger. Nothing here writes.

mod check;
mod resolve;

use frostline_ledger::{Book, LedgerError, Witness};
use frostline_store::Generation;

pub use check::{Audit, AuditError, Auditor};
pub use resolve::{Fate, Resolution, Resolver};

/// Checks that `book` has all that `generation` saw, and that its ids still mean the same.
fn check_witness(book: &Book, generation: &Generation, name: &str) -> Result<(), LedgerError> {
    let Some(checkpoint) = generation.checkpoint() else { return Ok(()) };
    let holder = generation.clone();
    let witness = Witness::new(name, checkpoint.clone());
    book.check_witness(&witness.holding(move |id| Ok(holder.find(id.as_str())?.is_some())))
        .map(drop)
}
