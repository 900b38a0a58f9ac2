//! A parsed query, and what it is run with.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use frostline_store::{Generation, Value};

use crate::error::{Place, QueryError};
use crate::functions::{conversions, operators};
use crate::prepared::{Prepared, Selection};
use crate::syntax::{self, Element, Expr, Form, Labels, Name, Path, Source};

/// The default of [`Options::memory_limit`]: 2 GiB.
pub const DEFAULT_MEMORY_LIMIT: usize = 2 << 30;

/// What a query is run with.
#[derive(Clone, Debug)]
pub struct Options {
    /// The values of `$name`.
    pub parameters: BTreeMap<String, Value>,
    /// How many bytes the query's sorts, groups, joins and values may hold at once.
    /// What the store maps or caches is not counted.
    pub memory_limit: usize,
    /// Set this from any thread to end the query with [`QueryError::Cancelled`].
    pub cancel: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            parameters: BTreeMap::new(),
            memory_limit: DEFAULT_MEMORY_LIMIT,
            cancel: Arc::default(),
        }
    }
}

/// A query whose syntax is sound. It can be run on any generation, any number of times.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) source: Arc<Source>,
    pub(crate) tree: Arc<syntax::Query>,
}

impl Query {
    /// Parses `text`, and refuses what is too large or does more than read.
    pub fn parse(text: &str) -> Result<Self, QueryError> {
        let (tree, source) = syntax::parse(text)?;
        Ok(Self { source, tree: Arc::new(tree) })
    }

    /// The entries with `label` whose `property` is the text `value`, or is the number, boolean,
    /// date or timestamp that `value` spells. No argument is ever read as a query.
    pub fn filter(label: &str, property: &str, value: &str) -> Self {
        let name = |text: &str| Name { text: text.to_owned(), place: Place::default() };
        let expr = |form, args| Expr::new(form, args, Place::default());
        let entry = expr(Form::Variable("entry".to_owned()), Vec::new());
        let own = expr(Form::Property(name(property)), vec![entry.clone()]);
        let readings = expr(Form::Literal(Value::List(conversions::readings(value))), Vec::new());
        let condition = expr(Form::Operator(&operators::IN), vec![own, readings]);
        let labels = Some(Labels::Name(name(label)));
        let start = Element { variable: Some(name("entry")), labels, ..Element::default() };
        let tree = syntax::Query::matching(
            Path { start, ..Path::default() },
            Some(condition),
            Some(entry),
        );
        Self { source: Arc::default(), tree: Arc::new(tree) }
    }

    /// Checks the query's names and types, and plans it for `generation`.
    pub fn prepare(
        &self,
        generation: &Generation,
        options: &Options,
    ) -> Result<Prepared, QueryError> {
        Prepared::new(self, generation, options, false)
    }

    /// Every entry and link that the query returns, even inside a path, list or map.
    pub fn select(
        &self,
        generation: &Generation,
        options: &Options,
    ) -> Result<Selection, QueryError> {
        Prepared::new(self, generation, options, true)?.selection()
    }
}
