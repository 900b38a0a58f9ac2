use frostline_search::IndexOptions;

use crate::{generation, scored, titled};

/// Short texts over a small, skewed vocabulary, so that many scores tie.
fn texts() -> Vec<Vec<String>> {
    let mut state = 7_u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % bound
    };
    (0..900)
        .map(|_| (0..=below(9)).map(|_| format!("w{}", below(4) * below(4))).collect())
        .collect()
}

const WORDS: [&[&str]; 4] = [&["w0"], &["w2"], &["w9"], &["w0", "w0", "w3"]];
const SEARCH: &str = "w9 w0-w0-w3 w0 W2 w9";

#[test]
fn scores_are_bm25() {
    let texts = texts();
    let entries: Vec<_> = (1..).zip(&texts).map(|(at, text)| titled(at, &text.join(" "))).collect();
    let count = texts.len() as f64;
    let average = texts.iter().map(Vec::len).sum::<usize>() as f64 / count;
    let frequency = |text: &[String], word: &[&str]| {
        text.windows(word.len()).filter(|run| *run == word).count() as f64
    };
    let weights = WORDS.map(|word| {
        let rows = texts.iter().filter(|text| frequency(text, word) > 0.0).count() as f64;
        (1.0 + (count - rows + 0.5) / (rows + 0.5)).ln()
    });
    let bm25 = |text: &Vec<String>| -> f64 {
        let damping = 1.2 * (0.25 + 0.75 * text.len() as f64 / average);
        let frequencies = WORDS.iter().map(|word| frequency(text, word));
        frequencies.zip(weights).map(|(n, weight)| weight * n * 2.2 / (n + damping)).sum()
    };
    let hits = scored(&generation(&entries), &IndexOptions::default(), SEARCH, &[], usize::MAX);
    assert_eq!(hits.len(), texts.iter().filter(|text| bm25(text) > 0.0).count());
    for &(number, score) in &hits {
        assert!((f64::from(score) - bm25(&texts[number as usize - 1])).abs() < 1e-5);
    }
    assert!(hits.is_sorted_by(|a, b| a.1 > b.1 || (a.1 == b.1 && a.0 < b.0)));
}

#[test]
fn hits_depend_on_neither_threads_nor_chunks() {
    let texts = texts();
    let search = |stride: u64, threads: usize, hits: usize| {
        let entries: Vec<_> =
            (1..).zip(&texts).map(|(at, text)| titled(at * stride, &text.join(" "))).collect();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let hits = pool
            .install(|| scored(&generation(&entries), &IndexOptions::default(), SEARCH, &[], hits));
        hits.into_iter()
            .map(|(number, score)| (number / stride, score.to_bits()))
            .collect::<Vec<_>>()
    };
    let all = search(1, 1, usize::MAX);
    let inside_a_tie = (200..).find(|&cut| all[cut - 1].1 == all[cut].1).unwrap();
    for (stride, threads) in [(1, 3), (100, 1), (333, 4)] {
        assert_eq!(search(stride, threads, inside_a_tie), all[..inside_a_tie]);
    }
}
