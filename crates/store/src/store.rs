//! A store: generations behind one head.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use frostline_key::Digest;
use frostline_segment::Checkpoint;

use crate::draft::Built;
use crate::encoding::sha256;
use crate::error::StoreError;
use crate::generation::Generation;
use crate::head::{Head, Root};
use crate::manifest::Manifest;
use crate::object::{FileStore, HeadTag, MemoryStore, ObjectError, ObjectName, ObjectStore, Swap};
use crate::objects::{Format, ObjectRef, Objects, Unstored};
use crate::threads::wait_in_parallel;

/// Objects that are read only to be written are held in memory this many bytes at a time.
const BATCH_BYTES: u64 = 64 << 20;

/// A versioned graph on some backend. Any number of threads and processes may use one store at once.
#[derive(Clone)]
pub struct Store {
    pub(crate) backend: Arc<dyn ObjectStore>,
}

/// What is recorded along with a generation.
#[derive(Clone, Debug, Default)]
pub struct Publication {
    /// The ledger as of [`Generation::last_segment`].
    pub checkpoint: Option<Checkpoint>,
    /// The ledger as it is now. With `None`, the store keeps the witness that it has.
    pub witness: Option<Checkpoint>,
    /// Settings to add or replace.
    pub settings: BTreeMap<String, String>,
    /// A name to retain the generation under, in the same move of the head.
    pub retain: Option<String>,
}

impl Store {
    /// The store on `backend`. It need not exist yet.
    pub fn new(backend: Arc<dyn ObjectStore>) -> Self {
        Self { backend }
    }

    /// The store in a local folder, which the first write creates.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self::new(Arc::new(FileStore::new(folder)))
    }

    /// A new store in memory.
    pub fn in_memory() -> Self {
        Self::new(Arc::new(MemoryStore::new()))
    }

    /// Where the store lies, for messages.
    pub fn location(&self) -> String {
        self.backend.location()
    }

    fn tagged_head(&self) -> Result<Option<(Head, HeadTag)>, StoreError> {
        let Some((bytes, tag)) = self.backend.head()? else { return Ok(None) };
        Ok(Some((Head::decode(&bytes, || self.location())?, tag)))
    }

    /// The head; `None` if nothing was ever written here.
    pub fn head_if_any(&self) -> Result<Option<Head>, StoreError> {
        Ok(self.tagged_head()?.map(|(head, _)| head))
    }

    /// The head of a store that exists.
    pub fn head(&self) -> Result<Head, StoreError> {
        self.head_if_any()?.ok_or_else(|| StoreError::NoStore { location: self.location() })
    }

    fn current_root(&self, head: &Head) -> Result<Root, StoreError> {
        head.current.ok_or_else(|| StoreError::NothingCollected { location: self.location() })
    }

    /// The newest generation.
    pub fn current(&self) -> Result<Generation, StoreError> {
        self.open(|head| self.current_root(head)).map(|(_, generation)| generation)
    }

    /// The Version retained under `name`.
    pub fn version(&self, name: &str) -> Result<Generation, StoreError> {
        self.open(|head| head.version(name)).map(|(_, generation)| generation)
    }

    /// The retained Versions with this digest, under whatever names. They differ at most in keys,
    /// revision numbers and checkpoint.
    pub fn versions_with(&self, digest: Digest) -> Result<Vec<Generation>, StoreError> {
        let head = self.head()?;
        head.versions()
            .filter(|(_, other)| *other == digest)
            .map(|(name, _)| self.version(name))
            .collect()
    }

    /// The head and the generation to draft on: the newest, or an empty one if there is none.
    pub fn base(&self) -> Result<(Head, Generation), StoreError> {
        match self.head_if_any()?.unwrap_or_default() {
            head @ Head { current: None, .. } => {
                let empty = self.empty_in(head.epoch);
                Ok((head, empty))
            }
            _ => self.open(|head| self.current_root(head)),
        }
    }

    /// A generation with nothing in it, to draft on for [`Self::add_version`].
    pub fn empty(&self) -> Result<Generation, StoreError> {
        Ok(self.empty_in(self.head_if_any()?.unwrap_or_default().epoch))
    }

    fn empty_in(&self, epoch: u64) -> Generation {
        Generation::new(
            Manifest::default(),
            Objects::new(self.backend.clone(), Unstored::default()),
            None,
            epoch,
            None,
        )
    }

    fn open(
        &self,
        choose: impl Fn(&Head) -> Result<Root, StoreError>,
    ) -> Result<(Head, Generation), StoreError> {
        let mut head = self.head()?;
        loop {
            let opened = self.open_root(choose(&head)?, head.epoch);
            // A sweep that began before the pin was taken may have passed it over.
            let again = if self.backend.is_remote() && opened.is_ok() {
                head.clone()
            } else {
                self.head()?
            };
            if again.epoch == head.epoch {
                return Ok((head, opened?));
            }
            head = again;
        }
    }

    pub(crate) fn open_root(&self, root: Root, epoch: u64) -> Result<Generation, StoreError> {
        let generation = Generation::open(&self.backend, root.manifest, epoch)?;
        if generation.digest() != root.digest {
            return Err(generation.inconsistent("its digest is not the one in the head"));
        }
        Ok(generation)
    }

    /// Applies `change` to the head until it lands on the head that it saw. No change writes nothing.
    pub(crate) fn update<T>(
        &self,
        mut change: impl FnMut(&mut Head) -> Result<T, StoreError>,
    ) -> Result<(Head, T), StoreError> {
        loop {
            let (old, tag) = self.tagged_head()?.unzip();
            let mut head = old.clone().unwrap_or_default();
            let result = change(&mut head)?;
            if old.as_ref() == Some(&head) {
                return Ok((head, result));
            }
            head.sequence += 1;
            // A client that retries on its own can lose to its own first attempt.
            if self.backend.swap_head(tag.as_ref(), head.encode()?)? == Swap::Done
                || self.head_if_any()?.as_ref() == Some(&head)
            {
                return Ok((head, result));
            }
        }
    }

    pub(crate) fn conflict(&self) -> StoreError {
        StoreError::Conflict { location: self.location() }
    }

    /// Runs `write`. If it fails after a sweep began, the sweep may be why, so that is a conflict.
    pub(crate) fn write_in_epoch<T>(
        &self,
        epoch: u64,
        write: impl FnOnce() -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        write().map_err(|error| match (&error, self.head_if_any()) {
            (StoreError::Object(ObjectError::Backend { .. }), Ok(Some(head)))
                if head.epoch != epoch =>
            {
                self.conflict()
            }
            _ => error,
        })
    }

    /// Stores objects, of which only a bounded number of bytes are loaded at a time.
    pub(crate) fn put_loaded<T: Sync>(
        &self,
        objects: &[(ObjectRef, T)],
        load: impl Fn(&ObjectRef, &T) -> Result<Bytes, StoreError> + Sync,
    ) -> Result<(), StoreError> {
        let mut rest = objects;
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |(object, _): &&(ObjectRef, T)| {
                bytes += object.size();
                bytes <= BATCH_BYTES
            };
            let (batch, later) = rest.split_at(rest.iter().take_while(fits).count().max(1));
            let loaded = wait_in_parallel(batch, |(object, source)| {
                load(object, source).map(|bytes| (object.name(), bytes))
            })?;
            self.backend.put(&loaded)?;
            rest = later;
        }
        Ok(())
    }

    /// Writes the new objects of `built` without making them visible.
    ///
    /// [`Self::publish`] does this if it was not done. Call it to overlap the writing with other work.
    pub fn stage(&self, built: &mut Built) -> Result<(), StoreError> {
        if !built.is_staged {
            self.write_in_epoch(built.base.0.epoch, || self.put_objects(built, None))?;
            built.is_staged = true;
        }
        Ok(())
    }

    fn put_objects(
        &self,
        built: &Built,
        manifest: Option<(ObjectName, Bytes)>,
    ) -> Result<(), StoreError> {
        let mut objects: Vec<_> = manifest.into_iter().collect();
        if !built.is_staged {
            self.put_loaded(&built.new_evidence, |object, load| {
                let digest = object.digest();
                let bytes =
                    load().map_err(|source| StoreError::EvidenceUnreadable { digest, source })?;
                let intact = bytes.len() as u64 == object.size() && sha256(&bytes) == digest;
                intact.then_some(bytes).ok_or(StoreError::EvidenceChanged { digest })
            })?;
            objects.extend(built.generation.0.objects.unstored.clone());
        }
        objects.sort_by(|a, b| a.0.cmp(&b.0));
        if !objects.is_empty() {
            self.backend.put(&objects)?;
        }
        Ok(())
    }

    fn put_generation(&self, built: &Built, manifest: &Manifest) -> Result<Root, StoreError> {
        let (epoch, bytes) = (built.base.0.epoch, Bytes::from(serde_json::to_vec(manifest)?));
        let object = ObjectRef::of(epoch, &bytes, Format::Manifest);
        self.write_in_epoch(epoch, || self.put_objects(built, Some((object.name(), bytes))))?;
        Ok(Root { digest: built.generation.digest(), manifest: object })
    }

    /// Makes `built` the newest generation, durably, and returns its digest.
    ///
    /// If it is its base over again and nothing else is new, no byte changes. If the newest
    /// generation is no longer its base, this fails with [`StoreError::Conflict`].
    pub fn publish(&self, built: &Built, publication: &Publication) -> Result<Digest, StoreError> {
        let base = &built.base.0;
        let mut manifest = Manifest {
            checkpoint: publication.checkpoint.clone(),
            ..built.generation.0.manifest.clone()
        };
        let (root, is_new) = match base.stored_as {
            Some(stored) if manifest == base.manifest => {
                (Root { digest: built.base.digest(), manifest: stored }, false)
            }
            parent => {
                (manifest.number, manifest.parent) = (base.manifest.number + 1, parent);
                (self.put_generation(built, &manifest)?, true)
            }
        };
        self.update(|head| {
            if head.current.map(|root| root.manifest) != base.stored_as
                || (is_new && head.epoch != base.epoch)
            {
                return Err(self.conflict());
            }
            head.current = Some(root);
            head.settings.extend(publication.settings.clone());
            if publication.witness.is_some() && (is_new || head.witness.is_none()) {
                head.witness.clone_from(&publication.witness);
            }
            publication.retain.iter().try_for_each(|name| head.retain(name, root))
        })?;
        Ok(root.digest)
    }

    /// Retains `built` under `name` and leaves the newest generation as it is.
    ///
    /// It has no parent, so it keeps nothing else alive or readable.
    pub fn add_version(
        &self,
        built: &Built,
        name: &str,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Digest, StoreError> {
        self.head_if_any()?.unwrap_or_default().check_name(name, built.generation.digest())?;
        let manifest =
            Manifest { number: 1, parent: None, checkpoint, ..built.generation.0.manifest.clone() };
        let root = self.put_generation(built, &manifest)?;
        self.retain_in_epoch(built.base.0.epoch, name, root)?;
        Ok(root.digest)
    }

    pub(crate) fn retain_in_epoch(
        &self,
        epoch: u64,
        name: &str,
        root: Root,
    ) -> Result<(), StoreError> {
        self.update(|head| {
            if head.epoch == epoch { head.retain(name, root) } else { Err(self.conflict()) }
        })
        .map(drop)
    }

    /// Retains the newest generation under `name`, and returns its digest.
    pub fn retain(&self, name: &str) -> Result<Digest, StoreError> {
        self.head()?;
        let retain = |head: &mut Head| {
            let root = self.current_root(head)?;
            head.retain(name, root).map(|()| root.digest)
        };
        Ok(self.update(retain)?.1)
    }

    /// Lets [`Self::gc`] free the Version `name`, and returns its digest. Only the same content can
    /// have the name again.
    pub fn release(&self, name: &str) -> Result<Digest, StoreError> {
        self.head()?;
        let release = |head: &mut Head| {
            let digest = head.version(name)?.digest;
            head.versions.remove(name);
            head.released.insert(name.into(), digest);
            Ok(digest)
        };
        Ok(self.update(release)?.1)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.location()).finish()
    }
}
