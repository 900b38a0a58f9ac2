//! Capsules, through the crate's public items.
#![allow(clippy::unwrap_used)]

mod damage;
mod fixture;
mod listing;
mod publishing;
mod round_trip;
