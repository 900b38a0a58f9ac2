//! Updates the index from key hashes to entries.

use std::sync::Arc;

use arrow_array::UInt32Array;

use super::grouped::Grouped;
use super::layout::Layout;
use super::output::Output;
use crate::encoding::checksum;
use crate::error::StoreError;
use crate::generation::{Generation, Prefetch};
use crate::node::Node;
use crate::sheet::{SheetRef, SheetWriter};
use crate::threads::map_on_cores;

/// The shards double in number when they hold more keys than this on average.
const KEYS_PER_SHARD: u64 = 16_384;

/// A key's hash above its entry's address.
pub(super) type Term = u64;

#[inline]
pub(super) fn term(key: &str, address: u32) -> Term {
    u64::from(checksum(key.as_bytes())) << 32 | u64::from(address)
}

#[derive(Default)]
pub(super) struct KeyChanges {
    pub(super) added: Vec<Term>,
    pub(super) removed: Vec<Term>,
}

pub(super) struct KeyIndex {
    pub(super) count: u64,
    pub(super) shards: Vec<SheetRef>,
    /// Runs of terms with one hash. They are different keys, or a key given twice.
    pub(super) collisions: Vec<Vec<Term>>,
}

pub(super) fn build(
    layout: &Layout<'_>,
    changes: &[KeyChanges],
    output: &Output,
) -> Result<KeyIndex, StoreError> {
    let base = layout.base;
    let mut removed: Vec<Term> =
        changes.iter().flat_map(|changes| &changes.removed).copied().collect();
    for node in &layout.displaced {
        removed.extend(
            base.keys(*node)?.iter().map(|record| term(record.key, base.address_of(*node))),
        );
    }
    let added: Vec<&[Term]> = changes.iter().map(|changes| &*changes.added).collect();
    let added_count: usize = added.iter().map(|terms| terms.len()).sum();
    let count = (base.key_count() + added_count as u64).saturating_sub(removed.len() as u64);

    let stored = &base.0.manifest.key_shards;
    let needed =
        if count == 0 { 0 } else { count.div_ceil(KEYS_PER_SHARD).next_power_of_two() as usize };
    let shards = needed.max(stored.len());
    let shard_of = |term: &Term| (((term >> 32) * shards as u64) >> 32) as usize;
    let (added, removed) =
        (Grouped::new(&added, shards, shard_of), Grouped::new(&[&removed], shards, shard_of));

    let built = map_on_cores(shards, |shard| -> Result<_, StoreError> {
        if shards == stored.len()
            && added.group(shard).is_empty()
            && removed.group(shard).is_empty()
        {
            return Ok((stored[shard], Vec::new()));
        }
        let mut terms = Vec::new();
        if !stored.is_empty() {
            let mut removed = removed.group(shard).to_vec();
            removed.sort_unstable();
            let mut removed = removed.into_iter().peekable();
            terms = stored_terms(base, shard * stored.len() / shards)?;
            terms.retain(|term| shard_of(term) == shard && removed.next_if_eq(term).is_none());
        }
        terms.extend_from_slice(added.group(shard));
        terms.sort();
        let collisions = terms
            .chunk_by(|a, b| a >> 32 == b >> 32)
            .filter(|run| run.len() > 1)
            .map(<[_]>::to_vec);
        let mut sheet = SheetWriter::default();
        sheet.push(
            "hash",
            Arc::new(UInt32Array::from_iter_values(terms.iter().map(|term| (term >> 32) as u32))),
        );
        sheet.push(
            "address",
            Arc::new(UInt32Array::from_iter_values(terms.iter().map(|term| *term as u32))),
        );
        Ok((output.sheet(sheet)?, collisions.collect::<Vec<_>>()))
    })?;
    let (shards, collisions): (_, Vec<_>) = built.into_iter().unzip();
    Ok(KeyIndex { count, shards, collisions: collisions.concat() })
}

fn stored_terms(base: &Generation, shard: usize) -> Result<Vec<Term>, StoreError> {
    let shard = base.key_shard(shard)?;
    let rows = 0..shard.hashes.rows;
    let (hashes, addresses) =
        (shard.hashes.numbers(rows.clone())?, shard.addresses.numbers(rows.clone())?);
    Ok(rows.map(|row| u64::from(hashes.get(row)) << 32 | u64::from(addresses.get(row))).collect())
}

/// Refuses a key that names two entries of `built`.
pub(super) fn check_collisions(
    built: &Generation,
    collisions: &[Vec<Term>],
) -> Result<(), StoreError> {
    let nodes = collisions.iter().flatten().map(|term| built.node_at_address(*term as u32));
    built.prefetch(nodes, Prefetch::Keys)?;
    for run in collisions {
        let mut nodes: Vec<Node> =
            run.iter().map(|term| built.node_at_address(*term as u32)).collect();
        nodes.dedup();
        let mut keys = Vec::new();
        for node in nodes {
            let all = built.keys(node)?;
            let colliding = all.iter().filter(|record| term(record.key, 0) >> 32 == run[0] >> 32);
            keys.extend(colliding.map(|record| (record.key.to_owned(), node)));
        }
        keys.sort();
        if let Some([(key, first), (_, second)]) = keys.array_windows().find(|[a, b]| a.0 == b.0) {
            let (first, second) = (built.id(*first)?.into(), built.id(*second)?.into());
            return Err(StoreError::DuplicateKey { key: key.clone(), first, second });
        }
    }
    Ok(())
}
