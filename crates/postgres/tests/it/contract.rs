use frostline_segment::{
    Append, Header, LedgerId, Record, Records, Seal, SegmentStore, StoreError, Target, conformance,
};

use crate::{new_name, open, server, sql};

#[test]
fn it_passes_the_conformance_kit() {
    let Some((url, _)) = server() else { return };
    // Nothing may lean on the server's defaults.
    let options =
        "-c%20default_transaction_isolation%3Dserializable%20-c%20synchronous_commit%3Doff";
    conformance::check(|| {
        let url = format!("{url}?schema={}&options={options}", new_name());
        move || open(&url)
    })
    .unwrap();
}

#[test]
fn a_turn_that_is_not_given_up_is_reported_with_its_holder() {
    let Some((url, _)) = server() else { return };
    let url = format!("{url}?schema={}&turn_timeout=0", new_name());
    let mut holder = open(&url);
    holder.begin_turn().unwrap();
    let Err(StoreError::Locked { holder }) = open(&url).begin_turn() else { panic!("not locked") };
    assert!(holder.ends_with("of frostline from 127.0.0.1"), "{holder}");
}

#[test]
fn a_role_needs_only_a_schema_and_sql_can_read_the_records() {
    let Some((url, _)) = server() else { return };
    let (name, mut admin) = (new_name(), sql(&url));
    let grant =
        format!("CREATE ROLE {name} LOGIN PASSWORD 'x'; CREATE SCHEMA AUTHORIZATION {name}");
    admin.batch_execute(&grant).unwrap();

    let mut batch = Records::starting_at(1);
    for key in ["a", "b"] {
        batch.push(Record { key, target: Target::AliasOf("x-1-1"), supersedes: None });
    }
    let header = Header { ledger: LedgerId::new("l"), series: "1".into() };
    let [created_at, subject, body_sha256, signatures] = Default::default();
    let seal = Seal {
        segment: 1,
        first_seq: 1,
        record_count: 2,
        created_at,
        subject,
        body_sha256,
        signatures,
    };
    let mut store = open(&format!("{url}?schema={name}&user={name}&password=x"));
    store.append(Append::sealed(&header, None, &seal, [batch])).unwrap();

    let query = format!("SELECT convert_from(key, 'UTF8') FROM {name}.records WHERE seq = 2");
    assert_eq!(admin.query_one(&query, &[]).unwrap().get::<_, &str>(0), "b");

    let mut outsider = open(&format!("{url}?schema=other_{name}&user={name}&password=x"));
    admin.batch_execute(&format!("CREATE SCHEMA other_{name}")).unwrap();
    assert!(outsider.begin_turn().unwrap_err().to_string().contains("no USAGE right"));
}
