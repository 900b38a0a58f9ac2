//! Links follow their keys: when a key comes, goes or changes id, its links are derived again.

mod at_hand;
mod content_ids;
mod declared;
mod jobs;
mod keyed;
mod repeats;
mod tables;

pub(super) use jobs::JobLinks;
pub(super) use tables::TableLinks;
