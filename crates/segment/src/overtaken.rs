//! Reads that a writer spoils, where the store cannot keep writers out while it reads.

use std::time::Duration;

use crate::{StoreError, retry};

const PATIENCE: Duration = Duration::from_secs(5);

/// The cause of a read's [`StoreError::Unavailable`] when nothing is wrong but that a writer changed
/// the store meanwhile. Every reader then reads again, also those that would not wait for a server.
#[derive(Debug, thiserror::Error)]
#[error("another machine wrote it while it was being read")]
pub struct Overtaken;

impl Overtaken {
    /// Repeats `read` for as long as writers overtake it, up to a few seconds.
    pub fn read_past<T>(read: impl FnMut() -> Result<T, StoreError>) -> Result<T, StoreError> {
        retry(
            PATIENCE,
            |it| matches!(it, StoreError::Unavailable(cause) if cause.is::<Self>()),
            read,
        )
    }
}

impl From<Overtaken> for StoreError {
    fn from(cause: Overtaken) -> Self {
        Self::Unavailable(cause.into())
    }
}
