//! End-to-end tests: each module runs the `frostline` binary as a user would.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod harness;

mod backends;
mod campaign;
mod collect;
mod command_line;
mod deposits;
mod golden;
mod httk;
mod ids;
mod interrupt;
mod ledger;
mod limits;
mod machines;
mod manual;
mod project;
mod promise;
mod publishing;
mod python_floats;
mod query;
mod reference;
mod shared_values;
mod slices;
mod sources;
mod tables;
mod tutorial;
mod versions;
