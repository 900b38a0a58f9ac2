//! The one analyzer: text to tokens, the same for entries and for what is searched.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer tokens are cut here. A SHA-512 in hex fits.
const MAX_TOKEN_BYTES: usize = 128;

/// Splits text into folded tokens. It keeps its buffers, so that one text costs no allocation.
#[derive(Default)]
pub(crate) struct Analyzer {
    folded: String,
}

impl Analyzer {
    /// Calls `token` with each token of `text`, in order.
    pub(crate) fn tokens(&mut self, text: &str, mut token: impl FnMut(&str)) {
        self.folded.clear();
        let mut emit = |text: &str| {
            if !text.is_empty() {
                token(&text[..text.floor_char_boundary(MAX_TOKEN_BYTES)]);
            }
        };
        if text.is_ascii() {
            self.folded.push_str(text);
            self.folded.make_ascii_lowercase();
            let mut start = 0;
            for part in self.folded.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
                emit(&self.folded[start..start + part.len()]);
                start += part.len() + 1;
            }
            return;
        }
        fold(text, &mut self.folded);
        let mut start = 0;
        for (at, character) in self.folded.char_indices() {
            let end = at + character.len_utf8();
            let is_word = character.is_alphanumeric() || is_combining_mark(character);
            if !is_word || is_unspaced(character) {
                emit(&self.folded[start..at]);
                if is_word {
                    emit(&self.folded[at..end]);
                }
                start = end;
            }
        }
        emit(&self.folded[start..]);
    }
}

/// Removes what people leave out when they type: case, accents, ligatures, subscripts, width.
fn fold(text: &str, out: &mut String) {
    let plain = text.nfkd().flat_map(char::to_lowercase).filter(|&mark| !is_optional(mark));
    for character in plain.nfc() {
        match character {
            'ß' => out.push_str("ss"),
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'þ' => out.push_str("th"),
            'ø' => out.push('o'),
            'ł' => out.push('l'),
            'đ' | 'ð' => out.push('d'),
            'ħ' => out.push('h'),
            'ı' => out.push('i'),
            'ς' => out.push('σ'),
            _ => out.push(character),
        }
    }
}

/// Accents, Hebrew and Arabic vowel points, and invisible marks inside a word. The vowel signs of
/// Indic scripts are letters of the word, and stay.
fn is_optional(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}'
        | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{200c}' | '\u{200d}'
        | '\u{fe00}'..='\u{fe0f}')
}

/// Scripts whose words are not set off by spaces. Each character is a token, and a searched word
/// matches as a phrase, so any part of a sentence is found without a dictionary.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{fff}' // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul, whose particles attach to the word
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_folded_and_split() {
        let long = "a".repeat(127) + "é語" + &"б".repeat(100);
        let cases = [
            ("Hello, World!", "hello world"),
            ("demo.runs-1-12", "demo runs 1 12"),
            ("Fe₂O₃ Ca(OH)2", "fe2o3 ca oh 2"),
            ("Zürich Zu\u{308}rich ŁÓDŹ Straße İzmir", "zurich zurich lodz strasse izmir"),
            ("ΟΔΟΣ οδός Москва", "οδοσ οδοσ москва"),
            ("東京タワー is 333m。", "東 京 タ ワ ー is 333m"),
            ("ｶﾞｽ 서울은", "ガ ス 서 울 은"),
            ("हिन्दी भाषा", "हिन्दी भाषा"),
            ("كَتَبَ", "كتب"),
            ("ﬁ\u{ad}ne", "fine"),
            (" -- ", ""),
            (&long, &format!("{}e 語 {}", "a".repeat(127), "б".repeat(64))),
        ];
        let mut analyzer = Analyzer::default();
        for (text, expected) in cases {
            let mut tokens = Vec::new();
            analyzer.tokens(text, |token| tokens.push(token.to_owned()));
            assert_eq!(tokens.join(" "), expected);
        }
    }
}
