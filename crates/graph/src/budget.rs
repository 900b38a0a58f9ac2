//! Bounds on one piece of graph work.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use frostline_store::StoreError;

/// Why graph work stopped.
#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    /// The store could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The caller set the flag.
    #[error("cancelled")]
    Cancelled,
    /// What was found needs more memory than this.
    #[error("over the limit of {0} bytes of memory")]
    Memory(u64),
    /// More rows than this were read.
    #[error("over the limit of {0} decoded rows")]
    DecodedRows(u64),
}

/// Limits on memory and reading, and a flag that cancels. Use adds up over a budget's life, and
/// does not depend on the number of threads.
#[derive(Debug)]
pub struct Budget {
    cancel: Arc<AtomicBool>,
    max_bytes: u64,
    max_rows: u64,
    bytes: AtomicU64,
    rows: AtomicU64,
}

impl Budget {
    /// Allows `max_bytes` of results and `max_rows` rows read, until `cancel` is set.
    pub fn new(max_bytes: u64, max_rows: u64, cancel: Arc<AtomicBool>) -> Self {
        Self { cancel, max_bytes, max_rows, bytes: 0.into(), rows: 0.into() }
    }

    /// Allows anything.
    pub fn unlimited() -> Self {
        Self::new(u64::MAX, u64::MAX, Arc::default())
    }

    /// Fails if the flag is set.
    pub fn check(&self) -> Result<(), GraphError> {
        if self.cancel.load(Relaxed) { Err(GraphError::Cancelled) } else { Ok(()) }
    }

    /// Accounts for `count` more values of type `T` in memory.
    pub fn keep<T>(&self, count: usize) -> Result<(), GraphError> {
        let bytes = (count * size_of::<T>()) as u64;
        if self.bytes.fetch_add(bytes, Relaxed) + bytes > self.max_bytes {
            return Err(GraphError::Memory(self.max_bytes));
        }
        self.check()
    }

    /// Accounts for `rows` more entries or links read.
    pub fn decode(&self, rows: usize) -> Result<(), GraphError> {
        if self.rows.fetch_add(rows as u64, Relaxed) + rows as u64 > self.max_rows {
            return Err(GraphError::DecodedRows(self.max_rows));
        }
        self.check()
    }
}
