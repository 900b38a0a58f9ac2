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

/// A parameter as it is typed on a command line: JSON if it is JSON, and otherwise text.
///
/// ```
/// use frostline_query::parse_parameter;
/// use frostline_store::Value;
///
/// assert_eq!(parse_parameter("7"), Value::Int(7));
/// assert_eq!(parse_parameter("007"), Value::Text("007".into()));
/// assert_eq!(parse_parameter(r#""7""#), Value::Text("7".into()));
/// ```
pub fn parse_parameter(text: &str) -> Value {
    let json = serde_json::from_str::<&serde_json::value::RawValue>(text);
    json.ok().and_then(|json| from_json(json, 64)).unwrap_or_else(|| Value::Text(text.to_owned()))
}

/// Raw values keep an integer beyond 64 bits from being rounded in silence.
fn from_json(json: &serde_json::value::RawValue, depth: usize) -> Option<Value> {
    let (text, inner) = (json.get(), |item| from_json(item, depth.checked_sub(1)?));
    Some(match text.as_bytes().first()? {
        b'[' => {
            let items: Vec<_> = serde_json::from_str(text).ok()?;
            Value::List(items.into_iter().map(inner).collect::<Option<_>>()?)
        }
        b'{' => {
            let fields: BTreeMap<String, _> = serde_json::from_str(text).ok()?;
            let field = |(name, value)| Some((name, inner(value)?));
            Value::Map(fields.into_iter().map(field).collect::<Option<_>>()?)
        }
        b'"' => Value::Text(serde_json::from_str(text).ok()?),
        b'n' => Value::Null,
        b't' | b'f' => Value::Bool(text == "true"),
        _ if text.contains(['.', 'e', 'E']) => Value::Float(serde_json::from_str(text).ok()?),
        _ => text.parse().map_or_else(|_| Value::Text(text.to_owned()), Value::Int),
    })
}
