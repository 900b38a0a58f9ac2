//! What to select.

use std::collections::{BTreeMap, BTreeSet};

use frostline_graph::Way;
use serde::{Deserialize, Serialize};

use crate::{Filter, Limits};

/// How many hits a search takes, unless the request says.
pub const DEFAULT_HITS: u32 = 100;

/// A request that cannot be evaluated.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// Not the JSON of a request.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// Not the spelling of a filter.
    #[error("{0:?} is not a filter: expected LABEL.PROPERTY=VALUE")]
    Filter(String),
    /// A setting that would have no effect.
    #[error("the request has `{field}` but no `{needs}`")]
    Orphan {
        /// The setting.
        field: &'static str,
        /// What it belongs to.
        needs: &'static str,
    },
}

/// A selection, described. Its JSON has these field names, and any may be left out.
///
/// The start is the union of `ids`, `keys`, `filters`, `query` and `search`. Then come the
/// traversal, `inner_links`, `include` and `exclude`, in that order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// Ids of entries or links to start from.
    pub ids: BTreeSet<String>,
    /// Source keys of entries to start from.
    pub keys: BTreeSet<String>,
    /// Start from the entries that match any of these.
    pub filters: BTreeSet<Filter>,
    /// Start from every entry, link and path that this query returns.
    pub query: Option<String>,
    /// The query's parameters.
    pub parameters: BTreeMap<String, serde_json::Value>,
    /// Start from the best hits for these words.
    pub search: Option<String>,
    /// Search only entries with one of these labels.
    pub labels: BTreeSet<String>,
    /// Search only these properties; otherwise all that hold text.
    pub search_properties: BTreeSet<String>,
    /// How many hits to take; otherwise [`DEFAULT_HITS`].
    pub hits: Option<u32>,
    /// Traverse this many steps from the starting entries.
    pub depth: Option<u32>,
    /// Which way to traverse; otherwise both.
    pub direction: Option<Way>,
    /// Traverse only links of these types.
    pub link_types: BTreeSet<String>,
    /// Add every link between two active entries.
    pub inner_links: bool,
    /// Ids of entries or links to add, without traversing from them.
    pub include: BTreeSet<String>,
    /// Ids of entries or links to take out. An entry takes its links with it.
    pub exclude: BTreeSet<String>,
    /// Limits for this request. They are no part of a capsule.
    #[serde(skip_serializing)]
    pub limits: Limits,
}

macro_rules! adders {
    ($($(#[$doc:meta])* $method:ident => $field:ident.insert,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(mut self, $method: impl Into<String>) -> Self {
            _ = self.$field.insert($method.into());
            self
        }
    )*};
}

impl Request {
    /// A request that selects nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a request from JSON. A capsule's stored selector is such JSON.
    pub fn from_json(text: &str) -> Result<Self, RequestError> {
        Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
    }

    adders! {
        /// Starts from the entry or link with this id too.
        id => ids.insert,
        /// Starts from the entry with this source key too.
        key => keys.insert,
        /// Sets the query.
        query => query.insert,
        /// Sets the words to search for.
        search => search.insert,
        /// Adds a label to search within.
        label => labels.insert,
        /// Adds a property to search in.
        search_property => search_properties.insert,
        /// Adds a link type to traverse.
        link_type => link_types.insert,
        /// Includes the entry or link with this id.
        include => include.insert,
        /// Excludes the entry or link with this id.
        exclude => exclude.insert,
    }

    /// Starts from the entries that match `filter` too.
    #[must_use]
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filters.insert(filter);
        self
    }

    /// Sets one of the query's parameters.
    #[must_use]
    pub fn parameter(mut self, name: impl Into<String>, to: impl Into<serde_json::Value>) -> Self {
        self.parameters.insert(name.into(), to.into());
        self
    }

    /// Takes this many hits of the search.
    #[must_use]
    pub fn hits(self, hits: u32) -> Self {
        Self { hits: Some(hits), ..self }
    }

    /// Traverses `depth` steps from the starting entries.
    #[must_use]
    pub fn traverse(self, depth: u32, direction: Way) -> Self {
        Self { depth: Some(depth), direction: Some(direction), ..self }
    }

    /// Adds every link between two active entries.
    #[must_use]
    pub fn inner_links(self) -> Self {
        Self { inner_links: true, ..self }
    }

    /// Whether the request names nothing to start from or include.
    pub fn is_empty(&self) -> bool {
        let has_list = [&self.ids, &self.keys, &self.include].iter().any(|list| !list.is_empty());
        !has_list && self.filters.is_empty() && !self.has_ranked_or_queried_start()
    }

    /// Whether a query or a search chooses some of the start. Their results are not promised to
    /// repeat.
    pub(crate) fn has_ranked_or_queried_start(&self) -> bool {
        self.query.is_some() || self.search.is_some()
    }

    /// The request with its defaults spelled out, so that equal requests are equal JSON.
    pub(crate) fn normalised(&self) -> Result<Self, RequestError> {
        let (query, search, depth) = (&self.query, &self.search, self.depth);
        let settings = [
            ("parameters", !self.parameters.is_empty(), "query", query.is_some()),
            ("labels", !self.labels.is_empty(), "search", search.is_some()),
            ("search_properties", !self.search_properties.is_empty(), "search", search.is_some()),
            ("hits", self.hits.is_some(), "search", search.is_some()),
            ("direction", self.direction.is_some(), "depth", depth.is_some()),
            ("link_types", !self.link_types.is_empty(), "depth", depth.is_some()),
        ];
        match settings.into_iter().find(|(_, is_set, _, has_use)| *is_set && !has_use) {
            Some((field, _, needs, _)) => Err(RequestError::Orphan { field, needs }),
            None => Ok(Self {
                hits: search.as_ref().map(|_| self.hits.unwrap_or(DEFAULT_HITS)),
                direction: depth.map(|_| self.direction.unwrap_or_default()),
                ..self.clone()
            }),
        }
    }
}
