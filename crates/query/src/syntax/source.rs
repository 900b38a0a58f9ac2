//! A query's text, and the way back to it from the text that the parser is given.
//!
//! The parser refuses two sound forms, so each is given to it in another spelling: labels in
//! `EXISTS { (a)-->(b:Label) }` need a `MATCH` before the pattern, and `x<-1` needs a space.

use open_cypher::{Keyword, Token, TokenKind};

use crate::error::Place;

#[derive(Debug, Default)]
pub(crate) struct Source {
    pub(crate) text: String,
    /// What is put in, and where in `text`, in order.
    insertions: Vec<(usize, &'static str)>,
}

impl Source {
    /// `tokens` are those of `text`, without spaces and comments.
    pub(super) fn new(text: &str, tokens: &[Token]) -> Self {
        use Keyword::{Collect, Count, Exists};
        use TokenKind::{Equal, LeftArrow, LeftBrace, LeftBracket, LeftParen, Minus, RightArrow};
        let insertion = |at: usize| match [0, 1, 2, 3].map(|on| Some(tokens.get(at + on)?.kind)) {
            [
                Some(TokenKind::Keyword(Exists | Count | Collect)),
                Some(LeftBrace),
                third,
                fourth,
            ] if third == Some(LeftParen) || fourth == Some(Equal) => {
                Some((tokens[at + 1].span.end, " MATCH "))
            }
            [Some(LeftArrow), Some(LeftBracket | Minus | RightArrow), ..] => None,
            [Some(LeftArrow), ..] => Some((tokens[at].span.end - "-".len(), " ")),
            _ => None,
        };
        Self {
            text: text.to_owned(),
            insertions: (0..tokens.len()).filter_map(insertion).collect(),
        }
    }

    pub(super) fn for_parser(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for &(at, inserted) in &self.insertions {
            text.extend([&self.text[copied..at], inserted]);
            copied = at;
        }
        text + &self.text[copied..]
    }

    /// Where in `text` a place that the parser gave is.
    pub(crate) fn locate(&self, place: Place) -> Place {
        let undo = |offset: usize, (at, inserted): &(usize, &str)| {
            offset - offset.saturating_sub(*at).min(inserted.len())
        };
        let locate = |offset| self.insertions.iter().fold(offset, undo);
        Place { start: locate(place.start), end: locate(place.end) }
    }

    pub(super) fn spelling(&self, place: Place) -> &str {
        let Place { start, end } = self.locate(place);
        self.text.get(start..end).unwrap_or_default()
    }
}
