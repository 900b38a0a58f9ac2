//! What a collect changes in each set of keys among which content could move.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use frostline_store::{Generation, IdKind, Node, StoreError};

use crate::note::{Note, run_key};
use crate::plan::affected::{Affected, AffectedKey};
use crate::plan::per_key::PerKey;

/// The keys among which content could move: a workspace's rows or runs of one family, or its
/// outputs of one family and role.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Peers<'a> {
    pub(super) workspace: &'a str,
    pub(super) family: &'a str,
    role: &'a str,
}

impl<'a> Peers<'a> {
    fn new(key: &'a str, note: Note<'a>, family: &'a str) -> Self {
        let role = if note.kind().is_output() { &key[run_key(key).len()..] } else { "" };
        Self { workspace: note.workspace(key), family, role }
    }

    fn of(it: AffectedKey<'a>) -> Self {
        Self::new(it.key, it.note, it.content.shape().family())
    }
}

/// The positions of all keys by their [`Peers`]. They are sorted out on first use, which is rare.
pub(super) struct AllPeers<'a> {
    affected: &'a Affected<'a>,
    positions: OnceCell<BTreeMap<Peers<'a>, Vec<usize>>>,
}

impl<'a> AllPeers<'a> {
    pub(super) fn new(affected: &'a Affected<'a>) -> Self {
        Self { affected, positions: OnceCell::new() }
    }

    pub(super) fn positions(&self, peers: Peers<'a>) -> &[usize] {
        let all = self.positions.get_or_init(|| {
            let mut all = BTreeMap::<_, Vec<_>>::new();
            for (position, it) in self.affected.keys().enumerate() {
                all.entry(Peers::of(it)).or_default().push(position);
            }
            all
        });
        all.get(&peers).map_or(&[], Vec::as_slice)
    }
}

/// A stored entry with a ledger's id, whose content changes or leaves.
#[derive(Clone, Copy)]
pub(super) struct FormerEntry<'a> {
    pub(super) key: &'a str,
    pub(super) note: Note<'a>,
    pub(super) node: Node,
    /// The position of the key that has its id now.
    pub(super) successor: Option<usize>,
}

/// What changes among some [`Peers`].
#[derive(Default)]
pub(super) struct Revisions<'a> {
    /// The entries whose ids get other content, in the order of their successors.
    pub(super) revised: Vec<FormerEntry<'a>>,
    pub(super) gone: Vec<FormerEntry<'a>>,
    /// The positions of the keys that are new to the store.
    pub(super) new: Vec<usize>,
}

impl<'a> Revisions<'a> {
    /// Lists only peers among which some id gets other content.
    pub(super) fn find(
        affected: &'a Affected<'_>,
        base: &'a Generation,
    ) -> Result<BTreeMap<Peers<'a>, Self>, StoreError> {
        let mut all = BTreeMap::<_, Self>::new();
        for (position, it) in affected.keys().enumerate() {
            if let Some(stored) = it.stored.filter(|stored| !stored.same_content)
                && it.claim.is_bound()
                && it.claim.id() == Some(stored.id)
            {
                let (key, note, node) = (it.key, it.note, stored.node);
                let former = FormerEntry { key, note, node, successor: Some(position) };
                all.entry(Peers::of(it)).or_default().revised.push(former);
            }
        }
        let (mut is_renamed, mut gone) = (PerKey::<bool>::new(affected.len()), Vec::new());
        for it in affected.gone().filter(|it| base.id_kind(it.node) == IdKind::Ledger) {
            let former =
                FormerEntry { key: it.key, note: it.note, node: it.node, successor: it.renamed_to };
            let Some(position) = it.renamed_to else {
                gone.push(former);
                continue;
            };
            let now = affected.key(position);
            if !is_renamed.get(position) && base.entry_digest(it.node)? != now.content.digest() {
                all.entry(Peers::of(now)).or_default().revised.push(former);
            }
            is_renamed.set(position, true);
        }
        if all.is_empty() {
            return Ok(all);
        }

        all.values_mut().for_each(|it| it.revised.sort_by_key(|former| former.successor));
        for former in gone {
            let peers = Peers::new(former.key, former.note, base.shape(former.node)?.family());
            all.entry(peers).and_modify(|revisions| revisions.gone.push(former));
        }
        for (position, it) in affected.keys().enumerate() {
            if it.stored.is_none() && !is_renamed.get(position) {
                all.entry(Peers::of(it)).and_modify(|revisions| revisions.new.push(position));
            }
        }
        Ok(all)
    }

    /// The entry whose id the key at `position` gives other content.
    pub(super) fn replaced_by(&self, position: usize) -> Option<&FormerEntry<'a>> {
        let found = self.revised.binary_search_by_key(&Some(position), |former| former.successor);
        Some(&self.revised[found.ok()?])
    }

    /// The positions of the keys with content that they did not have.
    pub(super) fn changed(&self) -> impl Iterator<Item = usize> {
        self.revised.iter().filter_map(|former| former.successor).chain(self.new.iter().copied())
    }

    pub(super) fn is_changed(&self, position: usize) -> bool {
        self.replaced_by(position).is_some() || self.new.binary_search(&position).is_ok()
    }
}
