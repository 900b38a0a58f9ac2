//! Parameters as people type them.

use std::collections::BTreeMap;

use frostline_store::Value;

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
