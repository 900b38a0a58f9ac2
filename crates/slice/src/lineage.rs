//! Whether ids that were seen at two checkpoints name the same things.
//!
//! Keys are in no digest, so equal content does not show it: two forks of a ledger can give one id
//! to different keys. And one history can give a Version at several checkpoints, as when a key is
//! split and joined again. Only the ledger can tell these apart.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use frostline_ledger::{Book, LedgerError, SegmentStore, Witness};
use frostline_segment::Checkpoint;
use frostline_store::Generation;

use crate::Options;

/// A ledger that is read only if there is something to ask it.
#[derive(Clone)]
pub(crate) struct LazyLedger(Arc<Mutex<dyn SegmentStore>>);

impl LazyLedger {
    pub(crate) fn new(store: impl SegmentStore + 'static) -> Self {
        Self(Arc::new(Mutex::new(store)))
    }
}

impl fmt::Debug for LazyLedger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.lock().unwrap_or_else(PoisonError::into_inner).location())
    }
}

/// Whether a checkpoint, at which the ids of `own` were seen, is known to be of one history with `version`.
/// It is an error if the ledger contradicts either.
pub(crate) fn is_shared(
    (claimed, own): (Option<&Checkpoint>, &Generation),
    version: &Generation,
    options: &Options,
) -> Result<bool, LedgerError> {
    let (claimed, actual) = match (claimed, version.checkpoint()) {
        (claimed, actual) if claimed == actual => return Ok(true),
        (Some(claimed), Some(actual)) if claimed.ledger == actual.ledger => (claimed, actual),
        _ => return Ok(false),
    };
    let Some(LazyLedger(store)) = &options.ledger else { return Ok(false) };
    let book = match Book::read(&mut *store.lock().unwrap_or_else(PoisonError::into_inner), &[]) {
        Err(LedgerError::Missing { .. }) => return Ok(false),
        book => book?,
    };
    if book.checkpoint().is_none_or(|found| found.ledger != claimed.ledger) {
        return Ok(false);
    }
    for (name, checkpoint, ids) in [("the capsule", claimed, own), ("the Version", actual, version)]
    {
        let (witness, ids) = (Witness::new(name, checkpoint.clone()), ids.clone());
        book.check_witness(&witness.holding(move |id| Ok(ids.find(id.as_str())?.is_some())))?;
    }
    Ok(true)
}
