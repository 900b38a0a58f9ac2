//! Tests against the server that `cargo xtask servers` or `cargo xtask verify` starts.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod connecting;
mod contract;

use std::error::Error;
use std::sync::atomic::{AtomicU32, Ordering};

use frostline_postgres::PostgresStore;

/// The server's URL and the folder of its certificates, or `None` if the test is to be skipped.
fn server() -> Option<(String, String)> {
    let variable = |name| std::env::var(name).ok();
    let server =
        variable("FROSTLINE_TEST_POSTGRES").zip(variable("FROSTLINE_TEST_POSTGRES_FOLDER"));
    if server.is_none() {
        assert!(variable("CI").is_none(), "CI must have a PostgreSQL server");
        eprintln!("skipped: run it with `cargo xtask servers cargo test`");
    }
    server
}

fn new_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("t{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

fn open(url: &str) -> PostgresStore {
    PostgresStore::with_variables(url, |_| None).unwrap()
}

fn sql(url: &str) -> postgres::Client {
    postgres::Client::connect(url, postgres::NoTls).unwrap()
}

/// An error and all of its causes.
fn explain(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
