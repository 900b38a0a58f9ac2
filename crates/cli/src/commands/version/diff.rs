//! The rows of `version diff`.

use std::collections::{BTreeMap, BTreeSet};

use frostline_store::{
    Change, Diff, Generation, Link, Node, Properties, PropertyWriter, StoreError,
};

use crate::error::CommandResult;
use crate::rows::{FormatArgs, TextRows};
use crate::ui;

/// An entry or a link, for a row of a diff.
trait Object: Copy {
    const KIND: &str;
    fn id(self, generation: &Generation) -> Result<String, StoreError>;
    fn digest(self, generation: &Generation) -> Result<String, StoreError>;
    fn differences(self, new: Self, diff: Diff<'_>) -> Result<Vec<String>, StoreError>;
}

impl Object for Node {
    const KIND: &str = "entry";

    fn id(self, generation: &Generation) -> Result<String, StoreError> {
        Ok(generation.id(self)?.into())
    }

    fn digest(self, generation: &Generation) -> Result<String, StoreError> {
        Ok(generation.entry_digest(self)?.to_string())
    }

    fn differences(self, new: Self, diff: Diff<'_>) -> Result<Vec<String>, StoreError> {
        let [mut before, mut after] = [(); 2].map(|()| PropertyWriter::new());
        let before = diff.old.read_properties(self, &mut before)?;
        let mut names = differing(before, diff.new.read_properties(new, &mut after)?);
        names.extend((diff.old.shape(self)? != diff.new.shape(new)?).then(|| "(labels)".into()));
        names.extend(
            (diff.old.evidence(self)? != diff.new.evidence(new)?).then(|| "(evidence)".into()),
        );
        Ok(names)
    }
}

impl Object for Link {
    const KIND: &str = "link";

    fn id(self, generation: &Generation) -> Result<String, StoreError> {
        generation.link_id(self)
    }

    fn digest(self, generation: &Generation) -> Result<String, StoreError> {
        Ok(generation.link_digest(self)?.to_string())
    }

    fn differences(self, new: Self, diff: Diff<'_>) -> Result<Vec<String>, StoreError> {
        let [mut before, mut after] = [(); 2].map(|()| PropertyWriter::new());
        let before = diff.old.read_link_properties(self, &mut before)?;
        Ok(differing(before, diff.new.read_link_properties(new, &mut after)?))
    }
}

/// Compared as JSON, because a NaN is not equal to itself and `-0.0` is equal to `0.0`.
fn differing(old: Properties<'_>, new: Properties<'_>) -> Vec<String> {
    let [old, new] = [old, new].map(|side| -> BTreeSet<_> {
        side.iter().map(|(name, value)| (name, value.tagged_json().to_string())).collect()
    });
    let mut names: Vec<_> =
        old.symmetric_difference(&new).map(|(name, _)| name.to_string()).collect();
    names.dedup();
    names
}

struct DiffRows<'a> {
    diff: Diff<'a>,
    rows: TextRows<6>,
    /// By kind and change.
    counts: BTreeMap<(&'static str, &'static str), u64>,
}

impl DiffRows<'_> {
    fn push<T: Object>(&mut self, change: Change<T>) -> CommandResult {
        let diff = self.diff;
        let (word, id, old, new) = match change {
            Change::Added(new) => ("added", new.id(diff.new)?, None, Some(new)),
            Change::Removed(old) => ("removed", old.id(diff.old)?, Some(old), None),
            Change::Revised { old, new } => ("revised", new.id(diff.new)?, Some(old), Some(new)),
        };
        let differs = old.zip(new).map(|(old, new)| old.differences(new, diff)).transpose()?;
        let old = old.map(|old| old.digest(diff.old)).transpose()?;
        let new = new.map(|new| new.digest(diff.new)).transpose()?;
        *self.counts.entry((T::KIND, word)).or_default() += 1;
        let differs = differs.map(|names| names.join(", "));
        self.rows.push([
            Some(word),
            Some(T::KIND),
            Some(&id),
            differs.as_deref(),
            old.as_deref(),
            new.as_deref(),
        ])
    }
}

pub(super) fn print(diff: Diff<'_>, format: FormatArgs) -> CommandResult {
    let rows =
        TextRows::new(format, ["change", "kind", "id", "differs", "old_digest", "new_digest"])?;
    let mut out = DiffRows { diff, rows, counts: BTreeMap::new() };
    diff.entries(|change| out.push(change))?;
    diff.links(|change| out.push(change))?;
    out.rows.finish()?;
    let [entries, links] = [Node::KIND, Link::KIND].map(|kind| {
        let count = |word| format!("{} {word}", out.counts.get(&(kind, word)).unwrap_or(&0));
        ["added", "removed", "revised"].map(count).join(", ")
    });
    ui::note(format_args!("Entries: {entries}. Links: {links}."));
    if diff.old.ontologies() != diff.new.ontologies() {
        ui::note("The ontologies differ.");
    }
    if diff.old.origin() != diff.new.origin() {
        ui::note("They differ in which Version, if any, they were projected from.");
    }
    Ok(())
}
