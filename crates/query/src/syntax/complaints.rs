//! The parser's errors, in the words of the query.

use open_cypher::{Diagnostic, Token};

use super::{Source, unsupported};
use crate::error::{Fault, Place, QueryError};

/// Words of related languages that the parser does not know, or knows only in part.
const FOREIGN: [&str; 6] = ["CALL", "EXPLAIN", "FOREACH", "LOAD", "PROFILE", "USE"];
/// A longer list of what could have come is no help.
const MAX_EXPECTED: usize = 6;

pub(super) fn reword(error: &Diagnostic, source: &Source, tokens: &[Token]) -> QueryError {
    let place = Place::from(error.primary_span);
    let found = source.spelling(place);
    let start = source.locate(place).start;
    let before = tokens.iter().rev().find(|token| token.span.end <= start);
    let after_call = before.and_then(|token| token.text(&source.text)).filter(|_| found == "{");
    let is_there = |word: &&str| word.eq_ignore_ascii_case(after_call.unwrap_or(found));
    if let Some(word) = FOREIGN.into_iter().find(is_there) {
        return unsupported(error.primary_span, word);
    }
    let (what, expected) = error.message.split_once("; expected ").unwrap_or((&error.message, ""));
    let mut message = match found.lines().next() {
        Some(found) if what.contains("token") => format!("unexpected `{found:.40}`"),
        _ => what.to_owned(),
    };
    if !expected.is_empty() && expected.split(", ").count() <= MAX_EXPECTED {
        message = format!("{message}; expected {expected}");
    }
    Fault::Syntax.at(place, message)
}
