//! Bounds on a query's size, checked before the parser, which has none, sees it.

use open_cypher::{Keyword, Token, TokenKind};

use crate::error::{Fault, Result};

const MAX_BYTES: usize = 1 << 20;
const MAX_TOKENS: usize = 50_000;
/// Each of these can deepen the parser's tree, which is dropped recursively, or make it look ahead.
const MAX_OPERATORS: usize = 4_000;
const MAX_NESTING: usize = 48;
pub(super) const MAX_COLUMNS: usize = 2_000;
/// The deepest expression, counting each operator of a chain other than `AND` and `OR`.
pub(super) const MAX_DEPTH: usize = 100;

/// Returns the tokens, without spaces and comments.
pub(super) fn check(text: &str) -> Result<Vec<Token>> {
    let too_long = |limit: usize, unit: &str| {
        Fault::TooLarge
            .error(format!("the query has over {limit} {unit}; pass long lists as parameters"))
    };
    if text.len() > MAX_BYTES {
        return Err(too_long(MAX_BYTES, "bytes"));
    }
    let (mut tokens, mut operators, mut nesting) = (Vec::new(), 0, 0usize);
    for token in open_cypher::lex(text).tokens {
        use TokenKind::*;
        match token.kind {
            Whitespace | LineComment | BlockComment => continue,
            Comma | Identifier | EscapedIdentifier | Parameter | String => {}
            Integer | HexInteger | OctalInteger | Float => {}
            RightParen | RightBracket | RightBrace => nesting = nesting.saturating_sub(1),
            LeftParen | LeftBracket | LeftBrace => {
                nesting += 1;
                operators += 1;
            }
            Keyword(self::Keyword::True | self::Keyword::False | self::Keyword::Null) => {}
            _ => operators += 1,
        }
        tokens.push(token);
        if nesting > MAX_NESTING {
            let message = format!("brackets are nested over {MAX_NESTING} deep");
            return Err(Fault::TooLarge.at(token.span.into(), message));
        }
    }
    if tokens.len() > MAX_TOKENS {
        return Err(too_long(MAX_TOKENS, "tokens"));
    }
    if operators > MAX_OPERATORS {
        return Err(too_long(MAX_OPERATORS, "operators, brackets and keywords"));
    }
    Ok(tokens)
}
