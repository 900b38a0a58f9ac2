//! The selector `LABEL.PROPERTY=VALUE`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::RequestError;

/// The entries with a label whose property equals a value.
///
/// It parses from `LABEL.PROPERTY=VALUE`. In JSON it is that text, or an object of the three
/// parts, which allows a `.` in the label and a `=` in the property.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "FilterJson")]
pub struct Filter {
    /// The label.
    pub label: String,
    /// The property's name.
    pub property: String,
    /// The value's spelling, which is read in the property's own type.
    pub value: String,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "a filter is \"LABEL.PROPERTY=VALUE\", or an object with the texts `label`, `property` and `value`"
)]
enum FilterJson {
    Text(String),
    Parts { label: String, property: String, value: String },
}

impl TryFrom<FilterJson> for Filter {
    type Error = RequestError;

    fn try_from(json: FilterJson) -> Result<Self, RequestError> {
        match json {
            FilterJson::Text(text) => text.parse(),
            FilterJson::Parts { label, property, value } => Ok(Self { label, property, value }),
        }
    }
}

impl FromStr for Filter {
    type Err = RequestError;

    fn from_str(text: &str) -> Result<Self, RequestError> {
        let parse = || {
            let (name, value) = text.split_once('=')?;
            let (label, property) = name.split_once('.')?;
            let filter =
                Self { label: label.into(), property: property.into(), value: value.into() };
            (!label.is_empty() && !property.is_empty()).then_some(filter)
        };
        parse().ok_or_else(|| RequestError::Filter(text.into()))
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}={}", self.label, self.property, self.value)
    }
}
