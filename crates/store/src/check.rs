//! Verifying a store against its digests.

use foldhash::HashSet;

use crate::chunk_digest::{EntriesDigest, LinksDigest};
use crate::contents::Contents;
use crate::encoding::sha256;
use crate::entry::Evidence;
use crate::error::StoreError;
use crate::generation::{Chunk, Generation};
use crate::manifest::ChunkInfo;
use crate::node::{Direction, Link};
use crate::property_writer::PropertyWriter;
use crate::store::Store;
use crate::threads::map_on_cores;

/// What [`Store::check`] went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    /// The newest generation and the retained Versions, each once.
    pub generations: u64,
    /// Their objects, each once.
    pub objects: u64,
    /// The size of those.
    pub bytes: u64,
}

impl Store {
    /// Hashes every object of the newest generation and the retained Versions, computes every digest
    /// afresh from the content, and checks the key index and the incoming links against the rest.
    pub fn check(&self) -> Result<Checked, StoreError> {
        let head = self.head()?;
        let (mut checked, mut seen, mut sound) =
            (Checked::default(), HashSet::default(), HashSet::default());
        for root in head.roots() {
            let generation = self.open_root(root, head.epoch)?;
            let mut objects = generation.objects()?;
            objects.retain(|object| seen.insert(*object));
            generation.prefetch_whole(&objects)?;
            map_on_cores(objects.len(), |index| {
                generation.0.objects.whole(&objects[index]).map(drop)
            })?;

            // Versions share most chunks, and the entries of each need hashing only once.
            let identity = |info: &ChunkInfo| {
                serde_json::to_vec(&(&info.ids, &info.entries)).map(|json| sha256(&json))
            };
            let mut is_new = Vec::new();
            for chunk in generation.chunks() {
                is_new.push(sound.insert(identity(chunk.info)?));
            }
            generation.check_chunks(&is_new)?;
            checked.generations += 1;
            checked.objects += objects.len() as u64;
            checked.bytes += objects.iter().map(|object| object.size()).sum::<u64>();
        }
        Ok(checked)
    }
}

impl Generation {
    fn require(&self, holds: bool, otherwise: &'static str) -> Result<(), StoreError> {
        if holds { Ok(()) } else { Err(self.inconsistent(otherwise)) }
    }

    fn check_chunks(&self, has_new_entries: &[bool]) -> Result<(), StoreError> {
        let mut space_numbers: Vec<usize> = Vec::new();
        for chunk in self.chunks() {
            let before = chunk
                .position()
                .checked_sub(1)
                .filter(|before| self.chunk(*before).space() == chunk.space());
            space_numbers.push(before.map_or(chunk.position(), |before| space_numbers[before]));
        }
        let tallies = map_on_cores(has_new_entries.len(), |position| -> Result<_, StoreError> {
            let chunk = self.chunk(position);
            if has_new_entries[position] {
                self.check_entries(chunk)?;
            }
            Ok((
                self.check_keys(chunk)?,
                self.check_outgoing(chunk, &space_numbers)?,
                self.tally_incoming(chunk)?,
            ))
        })?;
        self.require(
            tallies.iter().map(|tally| tally.0).sum::<u64>() == self.key_count(),
            "it miscounts its keys",
        )?;
        let balance = tallies
            .iter()
            .fold(0_u64, |sum, (_, out, into)| sum.wrapping_add(*out).wrapping_sub(*into));
        self.require(balance == 0, "its incoming links are not its outgoing ones")
    }

    fn check_entries(&self, chunk: Chunk<'_>) -> Result<(), StoreError> {
        let (mut contents, mut scratch) = (Contents::new(), PropertyWriter::new());
        let mut digest = EntriesDigest::new(chunk.id_kind());
        for node in chunk.nodes()? {
            let row = self.copy_content(node, &mut contents, &mut scratch)?;
            let content = contents.get(row);
            self.require(
                content.digest() == self.entry_digest(node)?,
                "an entry does not have its digest",
            )?;
            if let Some(Evidence::Local { digest, length }) = content.evidence() {
                let objects = chunk.evidence_objects()?;
                let held = objects.binary_search_by_key(&(digest, length), |object| {
                    (object.digest(), object.size())
                });
                self.require(held.is_ok(), "it lacks local evidence")?;
            }
            digest.push(self.id_ref(node)?, content.digest());
        }
        self.require(
            digest.finish() == chunk.info.entries.digest,
            "a chunk's entries do not have their digest",
        )
    }

    /// Returns the number of keys.
    fn check_keys(&self, chunk: Chunk<'_>) -> Result<u64, StoreError> {
        let mut count = 0;
        for node in chunk.nodes()? {
            for record in self.keys(node)?.iter() {
                self.require(
                    self.find_key(record.key)? == Some(node),
                    "its key index misses a key",
                )?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Returns a sum over the links that does not depend on their order.
    fn check_outgoing(&self, chunk: Chunk<'_>, space_numbers: &[usize]) -> Result<u64, StoreError> {
        let (mut digest, mut scratch, mut tally, mut count) =
            (LinksDigest::default(), PropertyWriter::new(), 0_u64, 0);
        for node in chunk.nodes()? {
            let links = self.links(node, Direction::Out)?;
            if !links.is_empty() {
                digest.begin(self.id_ref(node)?, links.len());
            }
            for link in links {
                self.require(self.contains(link.to)?, "a link reaches no entry")?;
                let to = (self.id_ref(link.to)?, space_numbers[link.to.chunk()]);
                let (discriminator, properties) = (
                    self.link_discriminator(link)?,
                    self.read_link_properties(link, &mut scratch)?,
                );
                digest.push(
                    self.link_type_name(link.link_type),
                    to,
                    discriminator.as_bytes(),
                    properties,
                );
                tally = tally.wrapping_add(scramble(link));
                count += 1;
            }
        }
        let digest = (count > 0).then(|| digest.finish());
        let intact = digest == chunk.info.out.as_ref().map(|out| out.digest)
            && count == chunk.link_count(Direction::Out);
        self.require(intact, "a chunk's links do not have their digest").map(|()| tally)
    }

    fn tally_incoming(&self, chunk: Chunk<'_>) -> Result<u64, StoreError> {
        let mut tally = 0_u64;
        for node in chunk.nodes()? {
            let links = self.links(node, Direction::In)?;
            self.require(links.iter().is_sorted(), "its incoming links are out of order")?;
            tally = links.into_iter().map(scramble).fold(tally, u64::wrapping_add);
        }
        Ok(tally)
    }
}

fn scramble(link: Link) -> u64 {
    let words = [link.from.index() as u32, link.link_type.0, link.to.index() as u32, link.nth];
    twox_hash::XxHash3_64::oneshot(words.map(u32::to_le_bytes).as_flattened())
}
