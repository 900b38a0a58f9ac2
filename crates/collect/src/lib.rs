//! Reads sources, gives each thing its permanent id, and publishes the result to a store.

pub mod httk;
mod job;
#[expect(dead_code, reason = "the readers that use it follow")]
mod json;
mod source_file;
pub mod tables;
mod witness;

pub use job::{
    Identity, Input, Job, JobList, Output, OutputEvidence, SkipReason, SkippedJob, Target,
};
pub use json::JsonError;
pub use source_file::{FileError, SourceFile};
pub use witness::store_witness;
