//! Frostline makes research data citable. This crate re-exports its parts.

pub use frostline_key as key;
#[cfg(feature = "postgres")]
pub use frostline_postgres as postgres;
#[cfg(feature = "s3")]
pub use frostline_s3 as s3;
pub use frostline_segment as segment;
pub use frostline_store as store;
