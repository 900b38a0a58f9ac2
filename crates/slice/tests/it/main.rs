//! Slices, through the crate's public items.
#![allow(clippy::unwrap_used)]

mod capsules;
mod cost;
mod doctoring;
mod fixture;
mod limits;
mod oracle;
mod selecting;
