//! Tests of the crate's public items.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod corpus;
mod faults;
mod files;
mod merging;
mod model;

use frostline_ledger::{Create, Ledger, LedgerError, Options, SegmentStore, SigningKey};

fn options() -> Options {
    Options { create: Create::IfMissing, ..Options::signed_by(SigningKey::from_seed([7; 32])) }
}

fn open(store: impl SegmentStore + 'static) -> Ledger {
    Ledger::open(store, options()).unwrap()
}

/// Assigns `keys` in the family `runs`, whose ids are `r-1-<number>`, and returns their numbers.
fn try_assign(ledger: &mut Ledger, keys: &[&str]) -> Result<Vec<u64>, LedgerError> {
    let bindings = ledger.write_with_retry(|writer| {
        let runs = writer.add_family("runs", "r")?;
        writer.assign_all(keys, runs)
    })?;
    Ok(bindings.iter().map(|binding| binding.id.number).collect())
}

fn assign(ledger: &mut Ledger, keys: &[&str]) -> Vec<u64> {
    try_assign(ledger, keys).unwrap()
}
