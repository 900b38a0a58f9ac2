//! Tests of the crate's public items.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod broken_stores;
mod keys;
mod vector;
