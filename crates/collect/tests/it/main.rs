//! The crate, through its public interface.

mod engine;
mod httk;
mod tables;
