//! The grammars, by example and by property.

use frostline_key::*;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn a_role_that_reads_as_a_file_is_refused() {
    for role in ["r:file:a", "file:a"] {
        assert_eq!(SourceKey::output("w", "j", role), Err(KeyError::AmbiguousRole(role.into())));
    }
    assert_eq!(SourceKey::output("w", "j", "a:b").unwrap().as_str(), "w:j:a:b");
}

#[test]
fn row_keys_encode_their_separators() {
    let mut key = String::new();
    RowKeys::new("w", "f").unwrap().push_key(["a|b", "1:5%", "007"], &mut key).unwrap();
    assert_eq!(key, "w:f:a%7Cb|1%3A5%25|007");
}

#[test]
fn a_forced_path_gives_a_usable_job_id() {
    let job = JobIdentity::Path("C:/runs/7").anchor(Anchoring::Force).unwrap();
    assert_eq!(SourceKey::run("w", &job).unwrap().as_str(), "w:path=C%3A/runs/7");
}

#[test]
fn ids_sort_by_base_series_and_number_and_the_rest_follow() {
    let sorted =
        ["a-1-2", "a-1-10", "a-1-99999999999999999999999", "a-2-1", "a.b-1-1", "10.1/x", "a-1-01"];
    let mut ids = sorted;
    ids.reverse();
    ids.sort_by(|a, b| compare_ids(a, b));
    assert_eq!(ids, sorted);
}

#[test]
fn only_the_canonical_spelling_has_a_number() {
    let space = Space::new("a.b", "1").unwrap();
    assert_eq!(space.number_of("a.b-1-70"), Some(70));
    for id in ["a.b-1-0", "a.b-1-07", "a.b-1-+7", "a.b-1-7\n", "a.b-11-7", "a.b-1-"] {
        assert_eq!(space.number_of(id), None, "{id}");
    }
}

const AWKWARD: &str = "(a|:|file|%|3A|25|\\||é){0,5}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_key_parses_back_or_is_refused(role in option::of(AWKWARD), file in option::of(AWKWARD)) {
        let parts = KeyParts { workspace: "w", job: "j", role: role.as_deref(), file: file.as_deref() };
        match SourceKey::new(parts) {
            Ok(key) => prop_assert_eq!(KeyParts::parse(key.as_str()), Ok(parts)),
            Err(_) => prop_assert!(
                parts.file == Some("") || parts.role.is_some_and(|r| r.is_empty() || r.contains("file"))
            ),
        }
    }

    #[test]
    fn a_link_id_parses_back(from in AWKWARD, kind in AWKWARD, to in AWKWARD, role in AWKWARD) {
        let id = LinkId::new(&from, &kind, &to, &role);
        let text = id.to_string();
        prop_assert_eq!(LinkId::parse(&text), Some(id));
    }

    #[test]
    fn a_link_id_has_one_spelling(parts in "(a|:|:|\\||%|%3A|%3a){2,9}") {
        let text = format!("link:{parts}");
        prop_assert!(LinkId::parse(&text).is_none_or(|id| id.to_string() == text));
    }

    #[test]
    fn a_digest_parses_back(bytes: [u8; 32]) {
        let expected: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        prop_assert_eq!(&Digest(bytes).to_string(), &expected);
        prop_assert_eq!(expected.parse(), Ok(Digest(bytes)));
    }
}
