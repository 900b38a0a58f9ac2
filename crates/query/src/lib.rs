//! Read-only queries, in the language of openCypher 2024.3, on a Frostline generation.

mod bind;
mod catalog;
mod datum;
mod error;
mod exec;
mod functions;
mod output;
mod plan;
mod pool;
mod prepared;
mod query;
mod syntax;
mod types;

pub use datum::{Datum, List, Map, Nested, Text};
pub use error::{Diagnostic, Fault, QueryError, Warning};
pub use output::Batches;
pub use prepared::{Prepared, Selection};
pub use query::{DEFAULT_MEMORY_LIMIT, Options, Query, parse_parameter};
