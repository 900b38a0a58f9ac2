//! The store through its public API.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod damage;
mod drafts;
mod model;
mod retention;
