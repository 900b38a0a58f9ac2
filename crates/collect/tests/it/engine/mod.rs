//! Collecting job streams into a store and a ledger in memory.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod histories;
mod ids;
mod keys;
mod links;
mod moved_content;
mod options;
mod repeated_links;
mod sharing;
mod streams;
mod world;
