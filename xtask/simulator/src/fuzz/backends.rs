//! Empty ledgers and stores of each sort.

use std::env;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use frostline_ledger::SegmentStore;
use frostline_postgres::PostgresStore;
use frostline_s3::{Credentials, S3Store, Settings};
use frostline_sqlite::SqliteStore;
use frostline_store::{FileStore, MemoryStore, ObjectStore};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Backend {
    Memory,
    /// A folder and an SQLite file
    File,
    /// The ledger is in PostgreSQL
    Postgres,
    /// The store is in S3
    S3,
}

/// Opens another handle on one ledger.
pub(super) type OpenLedger = Box<dyn Fn() -> Result<Box<dyn SegmentStore>> + Send + Sync>;

pub(super) fn in_memory(ledger: frostline_ledger::MemoryStore) -> OpenLedger {
    Box::new(move || Ok(Box::new(ledger.clone())))
}

fn new_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("fuzz_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

fn server(variable: &str) -> Result<String> {
    env::var(variable).with_context(|| format!("{variable} names no server"))
}

impl Backend {
    pub(super) fn store(self, scratch: &Path) -> Result<Arc<dyn ObjectStore>> {
        Ok(match self {
            Self::Memory | Self::Postgres => Arc::new(MemoryStore::new()),
            Self::File => Arc::new(FileStore::new(scratch.join(new_name()))),
            Self::S3 => {
                let keys = Credentials::Keys {
                    id: "frostline".into(),
                    secret: "frostline-secret".into(),
                    token: None,
                };
                let endpoint = Some(server("FROSTLINE_TEST_S3")?);
                let url = format!("s3://frostline/{}", new_name());
                Arc::new(S3Store::new(&url, Settings { endpoint, ..Settings::new(keys) })?)
            }
        })
    }

    pub(super) fn ledger(self, scratch: &Path) -> Result<OpenLedger> {
        Ok(match self {
            Self::Memory | Self::S3 => in_memory(frostline_ledger::MemoryStore::new()),
            Self::File => {
                let path = scratch.join(new_name());
                Box::new(move || Ok(Box::new(SqliteStore::new(&path))))
            }
            Self::Postgres => {
                let url = format!("{}?schema={}", server("FROSTLINE_TEST_POSTGRES")?, new_name());
                Box::new(move || Ok(Box::new(PostgresStore::with_variables(&url, |_| None)?)))
            }
        })
    }
}
