use std::sync::atomic::Ordering;

use frostline_search::{Index, IndexOptions, SearchError};
use frostline_store::Value;

use crate::{found, generation, scored, titled};

#[test]
fn ids_formulas_digests_accents_and_scripts_are_found() {
    let digest = "9f".repeat(32);
    let graph = generation(&[
        titled(1, "See demo.runs-1-12 and doi:10.1000/xyz"),
        titled(2, "See demo.runs-12-1"),
        titled(3, "Ca(OH)2 on Fe₂O₃"),
        titled(4, &format!("sha256={digest}")),
        titled(5, "Kraków and São Paulo"),
        titled(6, "東京都の天気"),
        titled(7, "京東 about t-1-5"),
    ]);
    let cases: [(&str, &[u64]); 13] = [
        ("demo.runs-1-12", &[1]),
        ("demo.runs-1-1", &[]),
        ("10.1000/XYZ", &[1]),
        ("ca(oh)2", &[3]),
        ("Fe2O3", &[3]),
        (&digest, &[4]),
        ("krakow", &[5]),
        ("東京", &[6]),
        ("(t-1-5),", &[5, 7]),
        ("see", &[2, 1]),
        ("\"sao AND (title:[* TO", &[5, 1]),
        ("* \\ ~ ^", &[]),
        ("", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(found(&graph, &IndexOptions::default(), text), expected, "{text}");
    }
}

#[test]
fn every_text_is_searched_unless_properties_are_named() {
    let text = |text: &str| Value::Text(text.into());
    let nested = Value::Map([("tags".into(), Value::List(vec![text("ice"), text("core")]))].into());
    let graph = generation(&[
        titled(1, "ice core"),
        (2, "Sample", vec![("meta", nested)]),
        (3, "Sample", vec![("meta", Value::Int(3))]),
    ]);
    let all = IndexOptions::default();
    assert_eq!(found(&graph, &all, "ice"), [1, 2]);
    assert_eq!(found(&graph, &all, "ice-core"), [1], "a phrase stays within one text");
    let named = IndexOptions { properties: vec!["meta".into()], ..IndexOptions::default() };
    assert_eq!(found(&graph, &named, "ice t-1-3"), [2]);
    let samples = scored(&graph, &all, "ice t-1-1", &["Sample".into()], 5);
    assert_eq!(samples, scored(&graph, &all, "ice", &[], 5)[1..]);
    assert_eq!(scored(&graph, &all, "ice", &[], 0), []);
}

#[test]
fn a_graph_without_text_has_no_hits() {
    for entries in [&[][..], &[(1, "Sample", vec![])]] {
        assert_eq!(found(&generation(entries), &IndexOptions::default(), "ice"), [0_u64; 0]);
    }
}

#[test]
fn indexing_and_searching_can_be_cancelled() {
    let (graph, options) = (generation(&[titled(1, "ice")]), IndexOptions::default());
    let index = Index::open(&graph, &options).unwrap();
    options.cancel.store(true, Ordering::Relaxed);
    assert!(matches!(index.search("ice", &[], 1), Err(SearchError::Cancelled)));
    assert!(matches!(Index::open(&graph, &options), Err(SearchError::Cancelled)));
}
