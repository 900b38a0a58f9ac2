//! Frostline makes research data citable. This crate re-exports its parts.

pub use frostline_capsule as capsule;
#[cfg(feature = "collect")]
pub use frostline_collect as collect;
pub use frostline_graph as graph;
pub use frostline_key as key;
pub use frostline_ledger as ledger;
#[cfg(feature = "postgres")]
pub use frostline_postgres as postgres;
#[cfg(feature = "query")]
pub use frostline_query as query;
#[cfg(feature = "s3")]
pub use frostline_s3 as s3;
#[cfg(feature = "search")]
pub use frostline_search as search;
pub use frostline_segment as segment;
pub use frostline_slice as slice;
pub use frostline_sqlite as sqlite;
pub use frostline_store as store;
