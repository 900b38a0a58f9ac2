//! A query's text, and the way back to it from the text that the parser is given.
//!
//! The parser misreads labels in `EXISTS { (a)-->(b:Label) }`. It reads the same with `MATCH` before
//! the pattern correctly, so that word is put in.

use open_cypher::{Keyword, Token, TokenKind};

use crate::error::Place;

const INSERTED: &str = " MATCH ";

#[derive(Debug, Default)]
pub(crate) struct Source {
    pub(crate) text: String,
    /// Where in `text` the word goes, in order.
    insertions: Vec<usize>,
}

impl Source {
    /// `tokens` are those of `text`, without spaces and comments.
    pub(super) fn new(text: &str, tokens: &[Token]) -> Self {
        use Keyword::{Collect, Count, Exists};
        use TokenKind::{Equal, LeftBrace, LeftParen};
        let bare_pattern = |run: &[Token]| match [0, 1, 2, 3].map(|at| run[at].kind) {
            [TokenKind::Keyword(Exists | Count | Collect), LeftBrace, LeftParen, _]
            | [TokenKind::Keyword(Exists | Count | Collect), LeftBrace, _, Equal] => {
                Some(run[1].span.end)
            }
            _ => None,
        };
        Self {
            text: text.to_owned(),
            insertions: tokens.windows(4).filter_map(bare_pattern).collect(),
        }
    }

    pub(super) fn for_parser(&self) -> String {
        let starts = [0].into_iter().chain(self.insertions.iter().copied());
        let ends = self.insertions.iter().copied().chain([self.text.len()]);
        starts
            .zip(ends)
            .map(|(start, end)| &self.text[start..end])
            .collect::<Vec<_>>()
            .join(INSERTED)
    }

    /// Where in `text` a place that the parser gave is.
    pub(crate) fn locate(&self, place: Place) -> Place {
        let locate = |offset: usize| {
            let undo =
                |offset: usize, at: &usize| offset - offset.saturating_sub(*at).min(INSERTED.len());
            self.insertions.iter().fold(offset, undo)
        };
        Place { start: locate(place.start), end: locate(place.end) }
    }

    pub(super) fn spelling(&self, place: Place) -> &str {
        let Place { start, end } = self.locate(place);
        self.text.get(start..end).unwrap_or_default()
    }
}
