//! Slices, through the crate's public items.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod capsules;
mod cost;
mod doctoring;
mod fixture;
mod limits;
mod oracle;
mod selecting;
