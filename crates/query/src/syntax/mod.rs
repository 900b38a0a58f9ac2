//! From text to a small tree of what was written. Only this module knows the parser library.

mod clauses;
mod complaints;
mod expressions;
mod limits;
mod operators;
mod patterns;
mod source;
mod tree;

use std::sync::Arc;

use open_cypher::Span;

pub(crate) use self::source::Source;
pub(crate) use self::tree::*;
use crate::error::{Fault, Place, QueryError, Result};

pub(crate) fn parse(text: &str) -> Result<(Query, Arc<Source>)> {
    // Text from a file may begin with a byte-order mark. Spaces keep every offset as it was.
    let spaced = text.strip_prefix('\u{feff}').map(|rest| format!("   {rest}"));
    let text = spaced.as_deref().unwrap_or(text);
    let tokens =
        limits::check(text).map_err(|error| error.in_source(&Source::new(text, &[]).into()))?;
    let source = Arc::new(Source::new(text, &tokens));
    let query = open_cypher::parse(&source.for_parser())
        .map_err(|errors| match errors.diagnostics() {
            [first, ..] => complaints::reword(first, &source, &tokens),
            [] => Fault::Syntax.error("this is not a query"),
        })
        .and_then(|parsed| Lowering { source: &source, depth: 0 }.program(&parsed.program));
    Ok((query.map_err(|error| error.in_source(&source))?, source))
}

struct Lowering<'a> {
    source: &'a Source,
    depth: usize,
}

fn unsupported(span: Span, what: &str) -> QueryError {
    Fault::Unsupported.at(span.into(), format!("{what} is not supported"))
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        Self { start: span.start, end: span.end }
    }
}

impl From<&open_cypher::ast::Name> for Name {
    fn from(name: &open_cypher::ast::Name) -> Self {
        Self { text: name.kind.text.clone(), place: name.span.into() }
    }
}
