//! Tests against the server that `cargo xtask servers` starts, and against one that misbehaves.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod faults;
mod real_server;

use frostline_s3::{Credentials, S3Error, Settings};
use frostline_store::{ObjectError, ObjectName};

fn settings(endpoint: &str) -> Settings {
    assert!(endpoint.starts_with("http://127.0.0.1:"), "tests stay on loopback");
    let keys = Credentials::Keys {
        id: "frostline".into(),
        secret: "frostline-secret".into(),
        token: None,
    };
    Settings { endpoint: Some(endpoint.into()), ..Settings::new(keys) }
}

fn name(text: &str) -> ObjectName {
    ObjectName::new(text).unwrap()
}

fn cause<T: std::fmt::Debug>(result: Result<T, ObjectError>) -> S3Error {
    let Err(ObjectError::Backend { source, .. }) = result else { panic!("{result:?}") };
    *source.downcast().unwrap()
}
