//! A backend in memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::{HeadTag, ObjectError, ObjectName, ObjectStore, Pin, Swap, slice};

/// Objects in memory, for tests and for graphs that need not last.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// Each pin is a clone of the `Arc`.
    objects: BTreeMap<ObjectName, (Bytes, Arc<()>)>,
    head: Option<Bytes>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn object(&self, name: &ObjectName) -> Result<&(Bytes, Arc<()>), ObjectError> {
        self.objects.get(name).ok_or_else(|| ObjectError::Missing(name.clone()))
    }
}

impl ObjectStore for MemoryStore {
    fn location(&self) -> String {
        "memory".into()
    }

    fn read(&self, name: &ObjectName, range: Range<u64>) -> Result<Bytes, ObjectError> {
        slice(name, &self.state().object(name)?.0, range)
    }

    fn put(&self, objects: &[(ObjectName, Bytes)]) -> Result<(), ObjectError> {
        let mut state = self.state();
        for (name, bytes) in objects {
            state.objects.entry(name.clone()).or_default().0 = bytes.clone();
        }
        Ok(())
    }

    fn list(&self) -> Result<Vec<(ObjectName, u64)>, ObjectError> {
        // Backwards, so that nothing comes to lean on an order that the contract does not give.
        let state = self.state();
        Ok(state
            .objects
            .iter()
            .rev()
            .map(|(name, (bytes, _))| (name.clone(), bytes.len() as u64))
            .collect())
    }

    fn delete(&self, names: &[ObjectName]) -> Result<(), ObjectError> {
        let mut state = self.state();
        for name in names {
            state.objects.remove(name);
        }
        Ok(())
    }

    fn head(&self) -> Result<Option<(Bytes, HeadTag)>, ObjectError> {
        Ok(self.state().head.clone().map(|head| (head.clone(), HeadTag(head))))
    }

    fn swap_head(&self, expected: Option<&HeadTag>, head: Bytes) -> Result<Swap, ObjectError> {
        let mut state = self.state();
        if state.head.as_ref() != expected.map(|tag| &tag.0) {
            return Ok(Swap::Lost);
        }
        state.head = Some(head);
        Ok(Swap::Done)
    }

    fn pin(&self, name: &ObjectName) -> Result<Option<Pin>, ObjectError> {
        Ok(Some(Box::new(self.state().object(name)?.1.clone())))
    }

    fn is_pinned(&self, name: &ObjectName) -> Result<bool, ObjectError> {
        Ok(self.state().objects.get(name).is_some_and(|(_, pins)| Arc::strong_count(pins) > 1))
    }
}
