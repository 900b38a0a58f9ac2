//! Several ontologies taken together.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::declarations::Require;
use super::document::Ontology;
use super::error::OntologyError;
use crate::{Generation, OntologyDocument};

/// The combined declarations of a generation's ontologies. Where several declare one label or link
/// type, all of them apply.
#[derive(Clone, Debug)]
pub struct Rules {
    /// In name order.
    pub(super) ontologies: Vec<Ontology>,
    /// An edge leads from a label to its parent.
    hierarchy: DiGraph<String, ()>,
    labels: BTreeMap<String, NodeIndex>,
    require: BTreeMap<String, Require>,
}

impl Rules {
    /// Combines `ontologies` with the built-in one, whose name they may not take.
    pub fn new(ontologies: impl IntoIterator<Item = Ontology>) -> Result<Self, OntologyError> {
        let mut ontologies: Vec<_> = ontologies.into_iter().collect();
        ontologies.push(Ontology::builtin().clone());
        ontologies.sort_by(|a, b| a.name().cmp(b.name()));
        ontologies.dedup();
        if let Some(pair) = ontologies.windows(2).find(|pair| pair[0].name() == pair[1].name()) {
            return Err(OntologyError::SameName(pair[0].name().into()));
        }
        let require = requirements(&ontologies)?;
        let (hierarchy, labels) = hierarchy(&ontologies)?;
        Ok(Self { ontologies, hierarchy, labels, require })
    }

    /// The rules that `generation` carries.
    pub fn of(generation: &Generation) -> Result<Self, OntologyError> {
        let parsed = generation.ontologies().iter().map(|document| Ontology::parse(&document.text));
        Self::new(parsed.collect::<Result<Vec<_>, _>>()?)
    }

    /// What a generation under these rules keeps: every ontology, the built-in one too, in name order.
    pub fn documents(&self) -> Vec<OntologyDocument> {
        self.ontologies.iter().map(Ontology::document).collect()
    }

    /// Whether links of this type require their target.
    pub fn require(&self, link_type: &str) -> Require {
        self.require.get(link_type).copied().unwrap_or(Require::Never)
    }

    /// The declared labels among `labels`, with all their ancestors.
    pub(super) fn lineage(&self, labels: &[String]) -> BTreeSet<&str> {
        let declared = labels.iter().filter_map(|label| self.labels.get(label));
        declared
            .flat_map(|&label| Dfs::new(&self.hierarchy, label).iter(&self.hierarchy))
            .map(|label| self.hierarchy[label].as_str())
            .collect()
    }
}

fn requirements(ontologies: &[Ontology]) -> Result<BTreeMap<String, Require>, OntologyError> {
    let mut settings = BTreeMap::new();
    for ontology in ontologies {
        for (link_type, link) in &ontology.links {
            let Some(require) = link.require else { continue };
            let (earlier, first) = *settings.entry(link_type).or_insert((require, ontology.name()));
            if earlier != require {
                return Err(OntologyError::RequireConflict {
                    link_type: link_type.clone(),
                    first: first.into(),
                    second: ontology.name().into(),
                });
            }
        }
    }
    Ok(settings.into_iter().map(|(link_type, (require, _))| (link_type.clone(), require)).collect())
}

type Hierarchy = (DiGraph<String, ()>, BTreeMap<String, NodeIndex>);

fn hierarchy(ontologies: &[Ontology]) -> Result<Hierarchy, OntologyError> {
    let (mut graph, mut labels) = Hierarchy::default();
    for label in ontologies.iter().flat_map(|ontology| ontology.labels.keys()) {
        labels.entry(label.clone()).or_insert_with(|| graph.add_node(label.clone()));
    }
    for ontology in ontologies {
        let declared = |declaration: &String, label: &String| {
            labels.get(label).copied().ok_or_else(|| OntologyError::UnknownLabel {
                ontology: ontology.name().into(),
                declaration: declaration.clone(),
                label: label.clone(),
            })
        };
        for (name, label) in &ontology.labels {
            for parent in &label.parents {
                graph.add_edge(labels[name], declared(name, parent)?, ());
            }
        }
        for (name, link) in &ontology.links {
            for end in link.from.iter().chain(&link.to) {
                declared(name, end)?;
            }
        }
    }
    toposort(&graph, None).map_err(|cycle| OntologyError::Cycle(graph[cycle.node_id()].clone()))?;
    Ok((graph, labels))
}
