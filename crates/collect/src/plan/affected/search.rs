//! Finds the stored entries that a collect can affect, without reading the rest of the store.

use std::collections::BTreeMap;

use foldhash::HashSet;
use frostline_graph::NodeSet;
use frostline_key::Digest;
use frostline_sources::NotedKeys;
use frostline_store::{
    Generation, IdKind, KeyRecord, Node, Prefetch, PropertyWriter, Scratch, Spill, StoreError,
};
use frostline_system::threads;

use super::claimed::{self, Claimed};
use super::{Affected, KeptKey, KeptKeys, Stored};
use crate::error::CollectError;
use crate::note::{Kind, Note, run_key, set_output_key};
use crate::plan::claims::Claim;
use crate::plan::id_table::IdTable;
use crate::plan::ledger_view::{BoundId, LedgerView};
use crate::plan::meaning::CheckedClaims;
use crate::plan::per_key::PerKey;
use crate::plan::scope::{Scope, is_counted, tally};

const KEYS_PER_TASK: usize = 8192;
/// This bounds the memory of their results.
const TASKS_AT_ONCE: usize = 128;

impl<'a> Affected<'a> {
    pub(in crate::plan) fn find(
        claims: CheckedClaims<'a>,
        scope: &Scope<'_>,
        ledger: &LedgerView<'_, '_, '_>,
        ids: &IdTable<'_>,
        scratch: &Scratch,
    ) -> Result<Self, CollectError> {
        let claims = claims.into_claims();
        let found = Self {
            source_keys: claims.keys,
            stored: PerKey::new(claims.keys.list.len()),
            claims: claims.list,
            kept: KeptKeys::default(),
            gone_keys: NotedKeys::default(),
            gone: Vec::new(),
            visited: NodeSet::default(),
        };
        let (base, queue, spill) = (ids.base, Vec::new(), scratch.spill());
        let mut search = Search {
            base,
            ids,
            ledger,
            scope,
            found,
            queue,
            spill,
            properties: PropertyWriter::new(),
        };
        if base.entry_count() > 0 {
            search.visit_source_keys()?;
            search.visit_replaced_workspaces()?;
            search.visit_rebound_keys()?;
            search.visit_minted_keys()?;
            search.visit_equal_outputs()?;
        }
        search.found.kept.finish();
        Ok(search.found)
    }
}

struct Search<'s, 'a, 'v, 'l, 'w> {
    base: &'s Generation,
    ids: &'s IdTable<'s>,
    ledger: &'s LedgerView<'v, 'l, 'w>,
    scope: &'s Scope<'s>,
    found: Affected<'a>,
    /// The entries that are still to be visited.
    queue: Vec<Node>,
    /// Takes the contents of kept keys.
    spill: Spill,
    properties: PropertyWriter,
}

impl Search<'_, '_, '_, '_, '_> {
    /// The entries that the sources' keys claim, and those that they have now.
    fn visit_source_keys(&mut self) -> Result<(), CollectError> {
        let (base, keys) = (self.base, &self.found.source_keys.list);
        let blocks =
            (0..keys.len()).step_by(KEYS_PER_TASK).map(|at| at..keys.len().min(at + KEYS_PER_TASK));
        for blocks in blocks.clone().collect::<Vec<_>>().chunks(TASKS_AT_ONCE) {
            for Claimed { position, node, alone } in claimed::find(blocks, &self.found, self.ids)? {
                if alone.is_some() {
                    self.found.stored.set(position, alone);
                    self.found.visited.insert(node);
                } else {
                    self.queue.push(node);
                }
            }
        }
        self.visit_queue()?;

        let stored = &self.found.stored;
        let nodes = threads::try_map(blocks, |block| {
            let unfound = block.filter(|position| stored.get(*position).is_none());
            let nodes = unfound.filter_map(|at| base.find_key(keys.get(at).key).transpose());
            nodes.collect::<Result<Vec<_>, StoreError>>()
        })?;
        self.queue = nodes.concat();
        self.visit_queue()
    }

    /// The keys that have left a workspace that is replaced whole. Finding them takes a scan of the
    /// store, which is spared where the workspaces' sizes show that none has.
    fn visit_replaced_workspaces(&mut self) -> Result<(), CollectError> {
        let sizes = &self.scope.replaced;
        if sizes.values().all(|size| *size == 0) {
            return Ok(());
        }
        let found = self.found.keys().filter(|it| it.stored.is_some() && is_counted(it.note));
        let found = tally(found.map(|it| it.note.workspace(it.key)));
        if sizes.iter().all(|(name, size)| size == found.get(name.as_str()).unwrap_or(&0)) {
            return Ok(());
        }
        for chunk in self.base.chunks() {
            chunk.for_each_key(|node, KeyRecord { key, note, .. }| {
                if !self.found.visited.contains(node) && self.scope.covers(key, Note(note)) {
                    self.queue.push(node);
                }
            })?;
        }
        self.visit_queue()
    }

    /// The keys that were split or joined since the store last looked at the ledger, or whose id is
    /// now shared otherwise.
    fn visit_rebound_keys(&mut self) -> Result<(), CollectError> {
        let Some(checkpoint) = self.base.checkpoint() else { return Ok(()) };
        match self.ledger.changed_since(checkpoint) {
            Some(keys) => {
                for key in keys {
                    self.queue.extend(self.base.find_key(key)?);
                }
            }
            None => {
                for chunk in self.base.chunks().filter(|it| it.id_kind() == IdKind::Ledger) {
                    self.queue.extend(chunk.nodes()?);
                }
            }
        }
        self.visit_queue()
    }

    /// The keys with store-minted ids that may now get ids from the ledger.
    fn visit_minted_keys(&mut self) -> Result<(), CollectError> {
        let can_bind = self.ledger.is_writable();
        if !can_bind && self.ledger.book().is_none_or(|book| book.key_count() == 0) {
            return Ok(());
        }
        for chunk in self.base.chunks().filter(|chunk| chunk.id_kind() == IdKind::Minted) {
            chunk.for_each_key(|node, KeyRecord { key, note, .. }| {
                if Note(note).is_stable() && (can_bind || self.ledger.find(key).is_some()) {
                    self.queue.push(node);
                }
            })?;
        }
        self.visit_queue()
    }

    /// The entries whose ids an output without one could share, because their content is equal.
    fn visit_equal_outputs(&mut self) -> Result<(), CollectError> {
        let mut wanted = BTreeMap::<&str, HashSet<Digest>>::new();
        for output in self.found.keys().filter(|it| it.note.kind().is_output()) {
            if output.claim.id().is_none() {
                let family = output.content.shape().family();
                wanted.entry(family).or_default().insert(output.content.digest());
            }
        }
        for (family, digests) in wanted {
            let equal = self.base.find_contents(family, |digest| digests.contains(digest))?;
            self.queue.extend(equal.into_iter().map(|(node, _)| node));
        }
        self.visit_queue()
    }

    fn visit_queue(&mut self) -> Result<(), CollectError> {
        while !self.queue.is_empty() {
            let mut nodes = std::mem::take(&mut self.queue);
            nodes.sort_unstable();
            self.base.prefetch(nodes.iter().copied(), Prefetch::Entries)?;
            self.base.prefetch(nodes.iter().copied(), Prefetch::Content)?;
            for node in nodes {
                if self.found.visited.insert(node) {
                    self.visit(node)?;
                }
            }
        }
        Ok(())
    }

    /// Sorts the keys of one entry into those that the sources give, the gone and the kept.
    fn visit(&mut self, node: Node) -> Result<(), CollectError> {
        let (id, digest) = (self.ids.of(node), self.base.entry_digest(node)?);
        for KeyRecord { key, segment, note } in self.base.keys(node)?.iter() {
            let (note, position) = (Note(note), self.found.source_keys.position(key));
            let stored = Stored { node, id, segment, same_note: true, same_content: true };
            let claim = position
                .map_or_else(|| self.claim_of(key, note, stored), |at| self.found.claims.get(at));
            let name = match claim.id() == Some(id) {
                true => Some(key),
                false => self.ledger.name_now(key, segment),
            };
            match position {
                _ if name != Some(key) => self.add_renamed(key, name, note, stored)?,
                Some(position) => self.add_given(position, note, digest, stored)?,
                None if self.is_covered(key, note) => self.add_gone(key, note, node, None)?,
                None => self.add_kept(key, note, claim, stored)?,
            }
        }
        Ok(())
    }

    /// Notes how the store has the sources' key at `position`.
    fn add_given(
        &mut self,
        position: usize,
        note: Note<'_>,
        digest: Digest,
        stored: Stored,
    ) -> Result<(), CollectError> {
        let given = self.found.source_keys.list.get(position);
        let (key, same_note) = (given.key, given.note == note);
        if same_note || holder(key, note) == holder(key, given.note) {
            let same_content = given.content.digest() == digest;
            self.found.stored.set(position, Some(Stored { same_note, same_content, ..stored }));
            if same_note { Ok(()) } else { self.queue_former_outputs(key, note) }
        } else if self.scope.replaced.contains_key(note.workspace(key)) {
            // The key leaves one source, and is new to another.
            self.add_gone(key, note, stored.node, None)
        } else {
            let [holder, claimant] = [note, given.note].map(|it| it.workspace(key).into());
            Err(CollectError::KeyTaken { key: key.into(), holder, claimant })
        }
    }

    /// A stored key that the ledger now calls `name` gives way to that one. Until a source speaks of
    /// either, it keeps its entry's id. It never follows what its own text may be bound to by now.
    fn add_renamed(
        &mut self,
        key: &str,
        name: Option<&str>,
        note: Note<'_>,
        stored: Stored,
    ) -> Result<(), CollectError> {
        let source_keys = self.found.source_keys;
        let Some((name, bound)) = name.and_then(|name| Some((name, self.ledger.find(name)?)))
        else {
            return self.add_gone(key, note, stored.node, None);
        };
        let is_spoken_for = |key| source_keys.contains(key) || self.is_covered(key, note);
        if is_spoken_for(key) || is_spoken_for(name) || self.is_stored_as(name)? {
            return self.add_gone(key, note, stored.node, source_keys.position(name));
        }
        // With its old segment, it is known as renamed the next time too.
        self.add_kept(key, note, Claim::Bound(BoundId { segment: stored.segment, ..bound }), stored)
    }

    /// Whether the store has the thing that the ledger calls `name` under that name.
    fn is_stored_as(&self, name: &str) -> Result<bool, StoreError> {
        let Some(node) = self.base.find_key(name)? else { return Ok(false) };
        let is_it = |it: KeyRecord<'_>| self.ledger.name_now(name, it.segment) == Some(name);
        Ok(self.base.key_of(node, name)?.iter().any(is_it))
    }

    /// Whether the sources speak for `key`, perhaps by giving its job under a new name.
    fn is_covered(&self, key: &str, note: Note<'_>) -> bool {
        let renamed_run = || self.ledger.book()?.renamed_to(run_key(key));
        self.scope.covers(key, note)
            || note.kind().is_output()
                && renamed_run().is_some_and(|run| self.found.source_keys.contains(run))
    }

    /// The claim of a key that is only in the store.
    fn claim_of(&self, key: &str, note: Note<'_>, stored: Stored) -> Claim {
        match self.ledger.find(key) {
            _ if self.ids.kind(stored.id) == IdKind::Public => Claim::Public(stored.id),
            Some(bound) if note.is_stable() => Claim::Bound(bound),
            _ => Claim::Nothing,
        }
    }

    fn add_gone(
        &mut self,
        key: &str,
        note: Note<'_>,
        node: Node,
        renamed_to: Option<usize>,
    ) -> Result<(), CollectError> {
        self.found.gone_keys.push(key, &[note.0]);
        self.found.gone.push((node, renamed_to));
        self.queue_former_outputs(key, note)
    }

    fn add_kept(
        &mut self,
        key: &str,
        note: Note<'_>,
        claim: Claim,
        stored: Stored,
    ) -> Result<(), CollectError> {
        if let Some(claimed) = claim.id().filter(|claimed| *claimed != stored.id) {
            self.queue.extend(self.ids.node(claimed)?);
        }
        let kept = &mut self.found.kept;
        let content = match kept.list.last() {
            Some(sharer) if sharer.stored.node == stored.node => sharer.content,
            _ => {
                kept.spill_if_full(&self.spill)?;
                let row = self.base.copy_content(
                    stored.node,
                    &mut kept.last_block,
                    &mut self.properties,
                )?;
                [kept.spilled.len(), row]
            }
        };
        kept.list.push(KeptKey { key_row: kept.keys.len(), content, claim, stored });
        kept.keys.push(key, &[note.0]);
        Ok(())
    }

    /// Queues the outputs that the stored run `key` had, and that the sources do not give.
    fn queue_former_outputs(&mut self, key: &str, note: Note<'_>) -> Result<(), CollectError> {
        let mut output = String::new();
        for (role, _) in note.declaration()?.outputs {
            set_output_key(&mut output, key, role);
            if !self.found.source_keys.contains(&output) {
                self.queue.extend(self.base.find_key(&output)?);
            }
        }
        Ok(())
    }
}

/// Who gives a key: a workspace's manifest, or one of its jobs. A table can give a row any key.
fn holder<'k>(key: &'k str, note: Note<'k>) -> (&'k str, bool) {
    (note.workspace(key), note.kind() == Kind::Row)
}
