//! The graph that a slice is taken from.

use frostline_capsule::{Context, SourceKind};
use frostline_store::{Generation, Store};

use crate::SliceError;

/// A pinned generation, and whether it is a store's head or a retained Version.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) generation: Generation,
    pub(crate) kind: SourceKind,
}

impl Source {
    /// The store's newest generation. Later collects do not change it, but its slices cannot be
    /// frozen, and their cursors go stale when the head moves.
    pub fn head(store: &Store) -> Result<Self, SliceError> {
        Ok(Self { generation: store.current()?, kind: SourceKind::Head })
    }

    /// The Version that is retained under `name`.
    pub fn version(store: &Store, name: &str) -> Result<Self, SliceError> {
        Ok(Self { generation: store.version(name)?, kind: SourceKind::Version })
    }

    /// The retained Version that a capsule was frozen from, under whatever name.
    pub(crate) fn of_capsule(store: &Store, context: &Context) -> Result<Self, SliceError> {
        let version = context.version;
        // Equal content may be retained twice, from different states of a ledger.
        let has_other_ledger =
            |found: &Generation| found.checkpoint() != context.checkpoint.as_ref();
        match store.versions_with(version)?.into_iter().min_by_key(has_other_ledger) {
            Some(generation) => Ok(Self { generation, kind: SourceKind::Version }),
            None => {
                let is_current = store.head()?.current() == Some(version);
                Err(SliceError::VersionGone { version, is_current })
            }
        }
    }

    /// The graph.
    pub fn generation(&self) -> &Generation {
        &self.generation
    }

    /// Which sort of source this is.
    pub fn kind(&self) -> SourceKind {
        self.kind
    }
}
