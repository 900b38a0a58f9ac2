//! Tests through the public API. The language itself is checked by `cargo xtask tck`.
#![allow(clippy::unwrap_used)]

mod equivalences;
mod language;
mod limits;
mod output;
mod plans;
mod reference;
mod support;
