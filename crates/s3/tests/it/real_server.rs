use std::sync::Arc;

use bytes::Bytes;
use frostline_s3::{Cache, Credentials, S3Error, S3Store, Settings};
use frostline_store::{ObjectStore, conformance};

use crate::{cause, name, settings};

/// `None` if the test is to be skipped.
fn server() -> Option<Settings> {
    let endpoint = std::env::var("FROSTLINE_TEST_S3").ok();
    if endpoint.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have an S3 server");
        eprintln!("skipped: run it with `cargo xtask servers cargo test`");
    }
    endpoint.as_deref().map(settings)
}

fn open(prefix: &str, settings: &Settings) -> S3Store {
    let url = format!("s3://frostline/{}/{prefix}", std::process::id());
    S3Store::new(&url, settings.clone()).unwrap()
}

#[test]
fn it_passes_the_conformance_kit() {
    let Some(mut settings) = server() else { return };
    let (folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    settings.cache = Some(Cache::new(folder.path(), 64 << 20));
    conformance::check(|| {
        count += 1;
        let (prefix, settings) = (format!("kit é+{count}"), &settings);
        move || Arc::new(open(&prefix, settings))
    })
    .unwrap();
}

#[test]
fn a_large_object_goes_and_comes_in_parts() {
    let Some(settings) = server() else { return };
    let bytes = Bytes::from((0..=250).collect::<Vec<u8>>().repeat(80_000));
    let store = open("large", &settings);
    store.put(&[(name("a"), bytes.clone())]).unwrap();
    assert!(store.read(&name("a"), 5..bytes.len() as u64).unwrap() == bytes[5..]);
}

#[test]
fn lists_and_deletes_go_past_one_page_and_leave_other_stores_alone() {
    let Some(settings) = server() else { return };
    let objects: Vec<_> = (0..1010).map(|n| (name(&n.to_string()), Bytes::new())).collect();
    let (store, inner) = (open("many", &settings), open("many/objects/inner", &settings));
    store.put(&objects).unwrap();
    inner.put(&objects[..1]).unwrap();
    let names: Vec<_> = store.list().unwrap().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names.len(), objects.len());
    store.delete(&names).unwrap();
    assert_eq!((store.list().unwrap().len(), inner.list().unwrap().len()), (0, 1));
}

#[test]
fn a_missing_bucket_or_a_wrong_key_is_not_an_empty_store() {
    let Some(mut settings) = server() else { return };
    let elsewhere = S3Store::new("s3://absent/x", settings.clone()).unwrap();
    assert!(matches!(cause(elsewhere.head()), S3Error::NoBucket(_)));
    let wrong = Credentials::Keys { id: "frostline".into(), secret: "wrong".into(), token: None };
    for credentials in [wrong, Credentials::Anonymous] {
        settings.credentials = credentials;
        assert!(matches!(cause(open("x", &settings).head()), S3Error::Denied(_)));
    }
}
