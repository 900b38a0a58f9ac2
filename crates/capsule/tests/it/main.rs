//! Capsules, through the crate's public items.
#![allow(clippy::unwrap_used)]

mod damage;
mod fixture;
mod listing;
mod round_trip;
