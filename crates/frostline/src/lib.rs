//! Frostline makes research data citable. This crate re-exports its parts.

pub use frostline_key as key;
pub use frostline_segment as segment;
