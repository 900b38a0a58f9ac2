//! Which ontologies a generation has.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use frostline_store::Generation;
use frostline_store::ontology::{Ontology, Rules};

use crate::error::CollectError;
use crate::gathered::Gathered;
use crate::options::Options;
use crate::state::State;

/// Reads the ontology file at `path`.
pub fn read_ontology(path: &Path) -> Result<Ontology, CollectError> {
    let name = path.display().to_string();
    let text = fs::read_to_string(path)
        .map_err(|source| CollectError::Read { name: name.clone(), source })?;
    Ontology::parse(&text).map_err(|source| CollectError::OntologyFile { name, source })
}

/// An ontology stays while a manifest lists it, or until it is dropped if it was added by itself.
/// One that is given again replaces the stored text.
pub(crate) fn update(
    base: &Generation,
    state: &mut State,
    gathered: &Gathered,
    options: &Options,
) -> Result<Rules, CollectError> {
    let name = |ontology: &Ontology| ontology.name().to_owned();
    for dropped in &options.drop_ontologies {
        if !state.added_ontologies.remove(dropped) {
            return Err(CollectError::NoSuchOntology { name: dropped.clone() });
        }
    }
    state.added_ontologies.extend(options.ontologies.iter().map(name));
    for tables in &gathered.tables {
        let workspace = state.workspace(tables.manifest.workspace());
        workspace.ontologies = tables.ontologies.iter().map(name).collect();
    }

    let listed = gathered.tables.iter().flat_map(|tables| &tables.ontologies);
    let mut ontologies: Vec<_> = listed.chain(&options.ontologies).cloned().collect();
    let stored: BTreeMap<_, _> = base.ontologies().iter().map(|it| (&it.name, &it.text)).collect();
    let listed = state.workspaces.values().flat_map(|workspace| &workspace.ontologies);
    for wanted in listed.chain(&state.added_ontologies) {
        if let Some(text) = stored.get(wanted)
            && ontologies.iter().all(|ontology| ontology.name() != wanted)
        {
            ontologies.push(Ontology::parse(text)?);
        }
    }
    Ok(Rules::new(ontologies)?)
}
