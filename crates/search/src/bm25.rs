//! BM25, in arithmetic that gives the same bits on every machine.
//!
//! Tantivy's scorers add words in an order that depends on the segment, and take the logarithm from
//! the platform. Either could swap two close hits.

use tantivy::fieldnorm::FieldNormReader;

const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The statistics of a whole generation's text.
pub(crate) struct Bm25 {
    texts: u64,
    /// For each length code, what a frequency is damped by.
    damping: [f32; 256],
}

impl Bm25 {
    /// For `texts` entries that have any token, and `tokens` in all.
    pub(crate) fn new(texts: u64, tokens: u64) -> Self {
        let average = (tokens as f64 / texts.max(1) as f64) as f32;
        let damping = std::array::from_fn(|code| {
            let length = FieldNormReader::id_to_fieldnorm(code as u8) as f32;
            K1 * (1.0 - B + B * length / average)
        });
        Self { texts, damping }
    }

    /// The weight of a word that occurs in `rows` entries.
    pub(crate) fn weight(&self, rows: u64) -> f32 {
        let rarity = (self.texts.saturating_sub(rows) as f64 + 0.5) / (rows as f64 + 0.5);
        libm::log1p(rarity) as f32 * (K1 + 1.0)
    }

    #[inline]
    pub(crate) fn score(&self, weight: f32, frequency: u32, length_code: u8) -> f32 {
        let frequency = frequency as f32;
        weight * frequency / (frequency + self.damping[usize::from(length_code)])
    }
}
