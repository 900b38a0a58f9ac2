//! One ontology, parsed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::canonical::Canonical;
use super::declarations::{LabelDeclaration, LinkDeclaration};
use super::error::OntologyError;
use crate::OntologyDocument;

pub(super) const FORMAT: u32 = 1;

static BUILTIN: LazyLock<Ontology> = LazyLock::new(|| {
    Ontology::parse(include_str!("builtin.toml")).expect("the built-in ontology is valid")
});

/// A named, versioned set of labels and link types.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ontology {
    #[serde(default = "current_format")]
    format: u32,
    name: String,
    version: String,
    #[serde(default)]
    pub(super) description: String,
    #[serde(default)]
    pub(super) labels: BTreeMap<String, LabelDeclaration>,
    #[serde(default)]
    pub(super) links: BTreeMap<String, LinkDeclaration>,
}

fn current_format() -> u32 {
    FORMAT
}

impl Ontology {
    /// Reads a TOML document. Labels may refer to other ontologies, so [`Rules::new`](super::Rules::new)
    /// is what checks references.
    pub fn parse(text: &str) -> Result<Self, OntologyError> {
        // Line ends inside a multi-line description must not reach a digest.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let ontology: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            OntologyError::Syntax { line, message: error.message().into() }
        })?;
        if ontology.format != FORMAT {
            return Err(OntologyError::Format(ontology.format));
        }
        if ontology.name.is_empty() || ontology.version.is_empty() {
            return Err(OntologyError::Unnamed);
        }
        Ok(ontology)
    }

    /// The ontology `frostline`: the labels and link types of provenance.
    pub fn builtin() -> &'static Self {
        &BUILTIN
    }

    /// The name. A generation holds one ontology of each name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version, as its author spells it.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// What a generation keeps and hashes. Its text is canonical: comments, order, layout and line
    /// ends leave no trace.
    pub fn document(&self) -> OntologyDocument {
        OntologyDocument {
            name: self.name.clone(),
            version: self.version.clone(),
            text: Canonical(self).to_string(),
        }
    }
}
