//! The objects that a build makes.

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;
use frostline_key::Digest;

use crate::error::StoreError;
use crate::generation::Generation;
use crate::objects::{Format, ObjectRef, Unstored};
use crate::sheet::{SheetRef, SheetWriter};

pub(super) struct Output {
    pub(super) epoch: u64,
    /// The base's objects, which are used again whatever their epoch.
    stored: HashMap<(Digest, Format), ObjectRef>,
    made: Mutex<Unstored>,
}

impl Output {
    pub(super) fn new(base: &Generation) -> Self {
        let stored = base
            .0
            .manifest
            .objects()
            .into_iter()
            .map(|object| ((object.digest(), object.3), object));
        Self { epoch: base.0.epoch, stored: stored.collect(), made: Mutex::default() }
    }

    fn keep(&self, object: ObjectRef, bytes: Bytes) -> ObjectRef {
        self.stored.get(&(object.digest(), object.3)).copied().unwrap_or_else(|| {
            self.made.lock().unwrap_or_else(PoisonError::into_inner).insert(object.name(), bytes);
            object
        })
    }

    pub(super) fn sheet(&self, writer: SheetWriter) -> Result<SheetRef, StoreError> {
        let (mut sheet, bytes) = writer.finish(self.epoch)?;
        sheet.0 = self.keep(sheet.0, bytes);
        Ok(sheet)
    }

    pub(super) fn blob(&self, bytes: Bytes) -> ObjectRef {
        self.keep(ObjectRef::of(self.epoch, &bytes, Format::Bin), bytes)
    }

    pub(super) fn into_objects(self) -> Unstored {
        self.made.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
