//! Checks a whole store: against its digests, its ontologies and its ledger.

use frostline_key::Id;
use frostline_ledger::{Book, LedgerError, Witness};
use frostline_store::ontology::{CheckError, OntologyError, Rules};
use frostline_store::{Checked, Chunk, Generation, Head, IdKind, Store, StoreError};
use rayon::prelude::*;

/// What a sound store was found to hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audit {
    /// What was checked against its digests.
    pub checked: Checked,
    /// Keys of the newest generation that the ledger has since bound to other ids.
    pub rebound: u64,
    /// Retained Versions whose ids are another ledger's, and so were not checked against this one.
    pub foreign: Vec<String>,
}

/// The first fault that [`Auditor::check`] found. `generation` is a Version's name or the newest generation.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum AuditError {
    #[error(transparent)]
    Store(#[from] StoreError),

    #[error(transparent)]
    Ledger(#[from] LedgerError),

    #[error("{generation} has ontologies that do not fit together")]
    Ontologies { generation: String, source: OntologyError },

    #[error("{generation} does not pass its ontologies")]
    Content { generation: String, source: CheckError },

    #[error("{generation} has the id {id}, which the ledger never issued")]
    NeverIssued { generation: String, id: Id },

    #[error("{generation} gives the key {key:?} the id {id}, which the ledger never bound it to")]
    NeverBound { generation: String, key: String, id: Id },
}

/// A store as it was at one moment. Make this before reading the ledger: one that was read earlier
/// could seem rolled back beside a running collect.
#[derive(Debug)]
pub struct Auditor<'a> {
    store: &'a Store,
    head: Head,
    newest: Option<Generation>,
}

impl<'a> Auditor<'a> {
    /// Notes what `store` holds now.
    pub fn new(store: &'a Store) -> Result<Self, StoreError> {
        let head = store.head()?;
        Ok(Self { store, newest: head.current().map(|_| store.current()).transpose()?, head })
    }

    /// Checks the newest generation and every retained Version. A `book` must extend all that the
    /// store has witnessed, and have bound each key to its stored id.
    pub fn check(&self, book: Option<&Book>) -> Result<Audit, AuditError> {
        let mut audit = Audit { checked: self.store.check()?, ..Audit::default() };
        if let Some((book, seen)) = book.zip(self.head.witness()) {
            // Which ids the store holds is asked of each generation below.
            book.check_witness(&Witness::new("the store", seen.clone()).holding(|_| Ok(false)))?;
        }
        let mut sound = self.store.empty()?;
        if let Some(newest) = &self.newest {
            let name = "the newest generation";
            check_content(&sound, newest, name)?;
            audit.rebound = book.map_or(Ok(0), |book| check_ids(book, newest, name))?;
            sound = newest.clone();
        }
        for (retained, _) in self.head.versions() {
            let (version, name) =
                (self.store.version(retained)?, format!("the Version {retained:?}"));
            check_content(&sound, &version, &name)?;
            // A Version can be pulled from any store.
            let checkpoints = version.checkpoint().zip(self.head.witness());
            match book {
                Some(_) if checkpoints.is_some_and(|(own, seen)| own.ledger != seen.ledger) => {
                    audit.foreign.push(retained.into());
                }
                Some(book) => _ = check_ids(book, &version, &name)?,
                None => {}
            }
            sound = version;
        }
        Ok(audit)
    }
}

fn check_content(sound: &Generation, next: &Generation, name: &str) -> Result<(), AuditError> {
    let rules = Rules::of(next)
        .map_err(|source| AuditError::Ontologies { generation: name.into(), source })?;
    rules
        .check(sound, next)
        .map_err(|source| AuditError::Content { generation: name.into(), source })
}

/// Returns how many keys the ledger has bound again since.
fn check_ids(book: &Book, generation: &Generation, name: &str) -> Result<u64, AuditError> {
    super::check_witness(book, generation, name)?;
    let chunks: Vec<_> = generation.chunks().filter(|it| it.id_kind() == IdKind::Ledger).collect();
    let counts: Vec<_> =
        chunks.par_iter().map(|it| check_chunk(book, generation, *it, name)).collect();
    counts.into_iter().sum()
}

fn check_chunk(
    book: &Book,
    generation: &Generation,
    chunk: Chunk<'_>,
    name: &str,
) -> Result<u64, AuditError> {
    let (mut rebound, mut spelled) = (0, String::new());
    for node in chunk.nodes()? {
        spelled.clear();
        generation.push_id(node, &mut spelled)?;
        let Ok(id) = book.find_id(&spelled) else {
            return Err(AuditError::NeverIssued {
                generation: name.into(),
                id: generation.id(node)?,
            });
        };
        for key in generation.keys(node)?.iter().map(|record| record.key) {
            if book.owner(id) == Some(key) || book.binding(key).is_some_and(|it| it.id == id) {
                continue;
            }
            if book.key_history(key).iter().all(|act| act.binding.id != id) {
                let (generation, key, id) = (name.into(), key.into(), book.id(id));
                return Err(AuditError::NeverBound { generation, key, id });
            }
            rebound += 1;
        }
    }
    Ok(rebound)
}
