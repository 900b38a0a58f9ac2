//! Remembers the last revision of each entry that leaves the store.

use std::borrow::Cow;

use super::layout::Layout;
use super::output::Output;
use crate::error::StoreError;
use crate::generation::Departed;
use crate::sheet::{SheetRef, SheetWriter, numbers};

pub(super) fn build(layout: &Layout<'_>, output: &Output) -> Result<Option<SheetRef>, StoreError> {
    let base = layout.base;
    let mut rows: Vec<(Cow<'_, str>, Departed)> = Vec::new();
    for &node in layout.displaced.iter().filter(|node| layout.successor(**node).is_none()) {
        let last = Departed { revision: base.revision(node)?, digest: base.entry_digest(node)? };
        rows.push((String::from(base.id(node)?).into(), last));
    }
    if rows.is_empty() {
        return Ok(base.0.manifest.departed);
    }
    if let Some(stored) = base.departed_sheet()? {
        for row in 0..stored.ids.load()?.rows {
            rows.push((stored.ids.text(row)?, stored.get(row)?));
        }
    }
    // The sort is stable, so of two departures of one id the newer is kept.
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows.dedup_by(|a, b| a.0 == b.0);

    let mut sheet = SheetWriter::default();
    sheet.push_texts("id", rows.iter().map(|(id, _)| &**id))?;
    sheet.push("revision", numbers(rows.iter().map(|(_, last)| last.revision).collect()));
    sheet.push_digests("digest", rows.iter().map(|(_, last)| last.digest))?;
    output.sheet(sheet).map(Some)
}
