//! Collecting job streams into a store and a ledger in memory.

mod histories;
mod ids;
mod links;
mod streams;
mod world;
