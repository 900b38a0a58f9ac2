//! What a document can declare, and how each declaration is spelled in TOML.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::ValueRef;

/// Whether a link pulls its target into every slice that holds its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Require {
    /// `require = false`, or nothing declared.
    Never,
    /// `require = true`.
    Always,
    /// `require = "only"`: only when no other link of this type leaves the same entry.
    WhenOnly,
}

impl TryFrom<toml::Value> for Require {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_bool(), value.as_str()) {
            (Some(false), _) => Ok(Self::Never),
            (Some(true), _) => Ok(Self::Always),
            (_, Some("only")) => Ok(Self::WhenOnly),
            _ => Err(r#"expected true, false or "only""#),
        }
    }
}

/// The values that a declared property may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PropertyType {
    /// Any value.
    Any,
    /// A boolean.
    Bool,
    /// An integer.
    Int,
    /// A float or an integer: many writers spell 2.0 as `2`.
    Float,
    /// Text.
    Text,
    /// A date.
    Date,
    /// A timestamp.
    Timestamp,
    /// A list of any values.
    List,
    /// A map of any values.
    Map,
}

impl PropertyType {
    /// The narrowest type of `value`; `None` for null.
    pub(super) fn of(value: ValueRef<'_>) -> Option<Self> {
        Some(match value {
            ValueRef::Null => return None,
            ValueRef::Bool(_) => Self::Bool,
            ValueRef::Int(_) => Self::Int,
            ValueRef::Float(_) => Self::Float,
            ValueRef::Text(_) => Self::Text,
            ValueRef::Date(_) => Self::Date,
            ValueRef::Timestamp(_) => Self::Timestamp,
            ValueRef::List(_) => Self::List,
            ValueRef::Map(_) => Self::Map,
        })
    }

    pub(super) fn admits(self, found: Self) -> bool {
        self == found || self == Self::Any || (self, found) == (Self::Float, Self::Int)
    }
}

impl fmt::Display for PropertyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Any => "any",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::Text => "text",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::List => "list",
            Self::Map => "map",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PropertyDeclaration {
    #[serde(rename = "type")]
    pub(super) property_type: PropertyType,
    #[serde(default)]
    pub(super) required: bool,
}

pub(super) type PropertyDeclarations = BTreeMap<String, PropertyDeclaration>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LabelDeclaration {
    pub(super) description: String,
    #[serde(rename = "parent", deserialize_with = "one_or_more")]
    pub(super) parents: BTreeSet<String>,
    #[serde(deserialize_with = "properties")]
    pub(super) properties: PropertyDeclarations,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LinkDeclaration {
    pub(super) description: String,
    #[serde(deserialize_with = "one_or_more")]
    pub(super) from: BTreeSet<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub(super) to: BTreeSet<String>,
    pub(super) require: Option<Require>,
    #[serde(deserialize_with = "properties")]
    pub(super) properties: PropertyDeclarations,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(label) => Ok([label].into()),
        list => {
            list.try_into().map_err(|_| D::Error::custom("expected a label or a list of labels"))
        }
    }
}

/// `name = "text"` is short for `name = { type = "text" }`.
fn properties<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<PropertyDeclarations, D::Error> {
    let declare = |(name, value): (String, toml::Value)| {
        let declaration = if value.is_table() {
            value.try_into()
        } else {
            let optional = |property_type| PropertyDeclaration { property_type, required: false };
            value.try_into().map(optional)
        };
        match declaration {
            Ok(declaration) => Ok((name, declaration)),
            Err(error) => Err(D::Error::custom(format!("property {name:?}: {}", error.message()))),
        }
    };
    BTreeMap::deserialize(deserializer)?.into_iter().map(declare).collect()
}
