//! S3 over TLS. The server's certificate is for `localhost`, and `ca` signed it.

use insta::assert_snapshot;

use super::{s3, variable, versions, write_jobs};
use crate::harness::Sandbox;

#[test]
fn the_certificate_is_checked_against_the_bundle_or_the_machine() {
    let mut sandbox = Sandbox::signed();
    let Some(store) = s3(&mut sandbox) else { return };
    let [port, folder] =
        ["TLS_PORT", "FOLDER"].map(|name| variable(&format!("FROSTLINE_TEST_S3_{name}")).unwrap());
    for file in ["ca.crt", "ca.key", "stranger.crt"] {
        sandbox.copy(format!("{folder}/{file}"), file);
    }
    let over_tls = |host: &str, line: &str| {
        sandbox.command(line).env("AWS_ENDPOINT_URL", format!("https://{host}:{port}"))
    };

    write_jobs(&sandbox, "jobs.jsonl", ["a".to_owned()]);
    let places = format!("--into {store} --id-ledger ids.sqlite --id-base t");
    let collect = format!("collect jobs.jsonl {places} --retain v");
    over_tls("localhost", &collect).env("AWS_CA_BUNDLE", "ca.crt").run().ok();
    let pull = format!("pull v --from {store} --store pulled");
    over_tls("localhost", &pull).env("SSL_CERT_FILE", "ca.crt").run().ok();
    assert_eq!(versions(&sandbox, "pulled"), versions(&sandbox, &store));

    let list = |host, bundle| {
        let command = over_tls(host, "version list --store s3://frostline/x");
        command.env("AWS_CA_BUNDLE", bundle).env("SSL_CERT_FILE", "ca.crt").spawn()
    };
    let [stranger, misnamed, key] = [
        list("localhost", "stranger.crt"),
        list("127.0.0.1", "ca.crt"),
        list("localhost", "ca.key"),
    ]
    .map(|child| sandbox.wait(child));
    assert_snapshot!(stranger, @"
    --- stderr
    error: cannot read s3://frostline/x/head.json
    caused by: the service's certificate is not trusted
    caused by: invalid peer certificate: UnknownIssuer
    hint: Check the name in AWS_ENDPOINT_URL. For a private authority, put its certificate's path in AWS_CA_BUNDLE.
    --- exit 1
    ");
    assert!(misnamed.stderr.contains("not valid for name"), "{misnamed}");
    assert_snapshot!(key, @"
    --- stderr
    error: cannot use the CA bundle ca.key
    caused by: it holds no PEM certificate
    hint: Correct AWS_CA_BUNDLE, or unset it to trust this machine's authorities.
    --- exit 1
    ");
}
