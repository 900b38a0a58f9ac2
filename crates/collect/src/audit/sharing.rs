//! What must hold before a key is made to share an id by hand.

use frostline_key::Digest;
use frostline_store::{Store, StoreError};

/// Why a key may not share an id.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum SharingError {
    #[error(transparent)]
    Store(#[from] StoreError),

    #[error("no store holds {id}, so the content that {key:?} is to share cannot be recorded")]
    NotStored { key: String, id: String },

    #[error("the key {key:?} has other content than {id}")]
    OtherContent { key: String, id: String },
}

/// The content digest to give [`Writer::alias`](frostline_ledger::Writer::alias) or
/// [`join`](frostline_ledger::Writer::join): that of `id` in the first of `stores` that holds it.
/// `key` must have that content too, wherever it is stored.
pub fn shared_content(stores: &[Store], key: &str, id: &str) -> Result<Digest, SharingError> {
    let (mut of_id, mut of_key) = (None, Vec::new());
    for store in stores {
        let (_, generation) = store.base()?;
        if let Some(node) = generation.find(id)? {
            of_id.get_or_insert(generation.entry_digest(node)?);
        }
        if let Some(node) = generation.find_key(key)? {
            of_key.push(generation.entry_digest(node)?);
        }
    }
    match of_id {
        Some(content) if of_key.iter().all(|own| *own == content) => Ok(content),
        Some(_) => Err(SharingError::OtherContent { key: key.into(), id: id.into() }),
        None => Err(SharingError::NotStored { key: key.into(), id: id.into() }),
    }
}
