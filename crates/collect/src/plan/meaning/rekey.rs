//! Finds the key that each row had before its table's key columns changed.
//!
//! The best evidence is the store, whose rows say which values each id had in the new columns. It
//! stays right even if the old key was a row number, and the rows have moved since.

use foldhash::{HashMap, HashSet};
use frostline_key::unescape;
use frostline_ledger::Book;
use frostline_sources::contents::SourceEntry;
use frostline_store::{
    ContentReader, Generation, IdKind, PropertyWriter, Shape, StoreError, ValueRef,
};

use crate::error::CollectError;
use crate::options::Options;
use crate::plan::keyed_tables::{KeyedFamily, KeyedTable, escaped};
use crate::plan::ledger_view::LedgerView;
use crate::plan::source_keys::SourceKeys;
use crate::plan::spelling::{push_value_form, spell_value};

/// An old key, and the new key that takes its id.
type Pair = (String, String);

/// Has the ledger give each row of `family` the id of the key that it had under the `recorded` columns.
pub(super) fn carry_ids_over(
    family: &KeyedFamily<'_>,
    recorded: &[String],
    keys: &SourceKeys<'_>,
    ledger: &mut LedgerView<'_, '_, '_>,
    base: &Generation,
    options: &Options,
) -> Result<(), CollectError> {
    let (writer, given) = (ledger.signed_writer()?, family.records());
    let search = Search { family, keys, book: writer, base };
    let pairs = match (recorded, &given[..]) {
        ([old], [new]) if is_reordering(old, new) => search.reordered(old, new),
        ([old], [new]) if search.is_renaming(old, new)? => {
            writer.set_key_columns(&family.prefix, &given);
            return Ok(());
        }
        _ => search.matched(recorded)?,
    };
    // Pruning says that the rows may all be new.
    if pairs.is_empty() && !options.prune {
        let (workspace, family) = (family.workspace.into(), family.name.into());
        return Err(CollectError::CannotRekey { workspace, family });
    }
    Ok(writer.rekey(&family.prefix, &given, &pairs)?)
}

/// Whether the store has a row of `family` under another key than its key columns give it now.
pub(super) fn store_has_other_keys(
    family: &KeyedFamily<'_>,
    keys: &SourceKeys<'_>,
    book: &Book,
    base: &Generation,
) -> Result<bool, CollectError> {
    Ok(Search { family, keys, book, base }.matched(&[])?.iter().any(|(old, new)| old != new))
}

fn is_reordering(old: &str, new: &str) -> bool {
    let [mut old, mut new] = [old, new].map(|record| record.split('|').collect::<Vec<_>>());
    old.sort_unstable();
    new.sort_unstable();
    old == new
}

struct Search<'s> {
    family: &'s KeyedFamily<'s>,
    keys: &'s SourceKeys<'s>,
    book: &'s Book,
    base: &'s Generation,
}

impl Search<'_> {
    /// The values of each of the ledger's keys in the new order, so that absent rows keep their ids too.
    fn reordered(&self, old: &str, new: &str) -> Vec<Pair> {
        let order: Vec<_> = new.split('|').filter_map(|it| position_in(old, it)).collect();
        let reorder = |key: &str| {
            let values: Vec<_> = self.values_of(key).split('|').collect();
            let values: Option<Vec<_>> = order.iter().map(|at| values.get(*at).copied()).collect();
            Some((key.to_owned(), format!("{}{}", self.family.prefix, values?.join("|"))))
        };
        self.ledger_keys().filter_map(reorder).collect()
    }

    /// Whether the key columns only have other names: where the names differ, the old one has left
    /// the table, the new one is not in the store's rows, and those rows still have their keys.
    /// Should their contents have moved all the same, the guard against that sees it.
    fn is_renaming(&self, old: &str, new: &str) -> Result<bool, StoreError> {
        let rows = || self.family.tables.iter().flat_map(|table| self.rows(table));
        if old.split('|').count() != new.split('|').count() {
            return Ok(false);
        }
        let mut reader = ContentReader::default();
        for (column, _) in old.split('|').zip(new.split('|')).filter(|(old, new)| old != new) {
            for row in rows() {
                if value_of(row, column, &mut reader)?.is_some() {
                    return Ok(false);
                }
            }
        }
        let mut is_stored = false;
        for row in rows() {
            is_stored = is_stored || self.base.find_key(row.key)?.is_some();
        }
        Ok(is_stored && self.stored_rows(&self.family.tables[0])?.is_empty())
    }

    /// The old key of each row of the sources that had one.
    fn matched(&self, recorded: &[String]) -> Result<Vec<Pair>, CollectError> {
        let (mut pairs, mut reader) = (Vec::new(), ContentReader::default());
        for table in &self.family.tables {
            if recorded.contains(&table.record) {
                let bound = self.rows(table).filter(|row| self.book.binding(row.key).is_some());
                pairs.extend(bound.map(|row| (row.key.to_owned(), row.key.to_owned())));
                continue;
            }
            let (stored, mut in_ledger) = (self.stored_rows(table)?, None);
            for row in self.rows(table) {
                let mut old = stored.find(self.values_of(row.key), row)?;
                for columns in recorded {
                    if old.is_none()
                        && let Some(values) = self.old_values(table, row, columns, &mut reader)?
                    {
                        let in_ledger = match &mut in_ledger {
                            Some(keys) => keys,
                            unmade => unmade.insert(self.keys_left_to_ledger(&stored)?),
                        };
                        old = in_ledger.find(values.iter().map(String::as_str), row.key)?;
                    }
                }
                pairs.extend(old.map(|old| (old, row.key.to_owned())));
            }
        }
        Ok(pairs)
    }

    /// The ledger's keys by their own values, but for those of which the store says whose they are.
    fn keys_left_to_ledger(&self, stored: &StoredRows) -> Result<OldKeys, StoreError> {
        let mut keys = OldKeys::default();
        for key in self.ledger_keys() {
            if stored.is_empty() || stored.blank.contains(key) || !self.store_knows(key)? {
                keys.insert(self.values_of(key).split('|'), key);
            }
        }
        Ok(keys)
    }

    /// The store's rows by their values in the key columns of `table`; none if they lack one of those.
    fn stored_rows(&self, table: &KeyedTable<'_>) -> Result<StoredRows, StoreError> {
        let (mut rows, mut scratch) = (StoredRows::default(), PropertyWriter::new());
        rows.label_columns = self.label_columns(table);
        let names = table.key.properties.iter().enumerate();
        let names: Vec<_> =
            names.filter(|(at, _)| !rows.label_columns.contains(at)).map(|it| it.1).collect();
        let mut lacking = names.clone();
        let chunks = self.base.chunks().filter(|chunk| {
            chunk.id_kind() == IdKind::Ledger
                && chunk.shapes().iter().any(|shape| shape.family() == self.family.name)
        });
        for chunk in chunks {
            for node in chunk.nodes()? {
                let properties = self.base.read_properties(node, &mut scratch)?;
                for record in self.base.keys(node)?.iter() {
                    let key = self.book.name_now(record.key, record.segment);
                    let Some(key) = key.filter(|key| self.is_ledger_key(key)) else { continue };
                    lacking.retain(|name| properties.get(name) == ValueRef::Null);
                    let values = names.iter().map(|name| {
                        let value = spell_value(properties.get(name)).unwrap_or_default();
                        escaped(&if table.key.is_case_blind { value.to_lowercase() } else { value })
                    });
                    rows.insert(&values.collect::<Vec<_>>(), self.base.shape(node)?, key);
                }
            }
        }
        Ok(if lacking.is_empty() { rows } else { StoredRows::default() })
    }

    /// The key columns that give each row a label. Before they were keys, they were no properties.
    fn label_columns(&self, table: &KeyedTable<'_>) -> Vec<usize> {
        let is_label = |row: SourceEntry<'_>, at: usize| {
            let value = self.values_of(row.key).split('|').nth(at).and_then(unescape);
            value.is_some_and(|value| row.content.shape().has_label(&value))
        };
        let columns = 0..table.key.columns.len();
        columns.filter(|at| self.rows(table).all(|row| is_label(row, *at))).collect()
    }

    /// What `row` has in the old key `columns`, if it still has them all.
    fn old_values(
        &self,
        table: &KeyedTable<'_>,
        row: SourceEntry<'_>,
        columns: &str,
        reader: &mut ContentReader,
    ) -> Result<Option<Vec<String>>, StoreError> {
        let value = |column| match position_in(&table.record, column) {
            Some(at) => Ok(self.values_of(row.key).split('|').nth(at).map(Into::into)),
            None => Ok(value_of(row, column, reader)?.map(|value| escaped(&value))),
        };
        columns.split('|').map(value).collect()
    }

    /// Whether the store has or had the id of `key`. If so, only the store may say whose it is.
    fn store_knows(&self, key: &str) -> Result<bool, StoreError> {
        let Some(id) = self.book.lookup(key) else { return Ok(false) };
        Ok(self.base.find(id.as_str())?.is_some() || self.base.departed(id.as_str())?.is_some())
    }

    fn rows<'r>(&'r self, table: &'r KeyedTable<'_>) -> impl Iterator<Item = SourceEntry<'r>> {
        let wanted = table.positions().filter(|position| self.keys.wants_ledger_id(*position));
        wanted.map(|position| self.keys.list.get(position))
    }

    fn ledger_keys(&self) -> impl Iterator<Item = &str> {
        self.book.bindings().map(|(key, _)| key).filter(|key| key.starts_with(&self.family.prefix))
    }

    fn is_ledger_key(&self, key: &str) -> bool {
        key.starts_with(&self.family.prefix) && self.book.binding(key).is_some()
    }

    fn values_of<'k>(&self, key: &'k str) -> &'k str {
        key.strip_prefix(&self.family.prefix).unwrap_or(key)
    }
}

/// The keys of the store's rows, by their values in a table's new key columns.
#[derive(Default)]
struct StoredRows {
    keys: OldKeys,
    /// The keys of rows that have no value there yet, so that the store cannot say which they are.
    blank: HashSet<String>,
    /// The positions of the key columns for which a row's labels are compared instead.
    label_columns: Vec<usize>,
}

impl StoredRows {
    fn is_empty(&self) -> bool {
        self.keys.0.is_empty()
    }

    fn labels<'s>(&self, shape: &'s Shape) -> impl Iterator<Item = &'s str> + use<'s> {
        let count = if self.label_columns.is_empty() { 0 } else { usize::MAX };
        shape.labels().iter().map(String::as_str).take(count)
    }

    fn insert(&mut self, values: &[String], shape: &Shape, key: &str) {
        if !values.is_empty() && values.iter().all(String::is_empty) {
            self.blank.insert(key.into());
        } else {
            self.keys.insert(values.iter().map(String::as_str).chain(self.labels(shape)), key);
        }
    }

    /// The old key of `row`, whose new key has these `values`.
    fn find(&self, values: &str, row: SourceEntry<'_>) -> Result<Option<String>, CollectError> {
        let values =
            values.split('|').enumerate().filter(|(at, _)| !self.label_columns.contains(at));
        self.keys.find(values.map(|it| it.1).chain(self.labels(row.content.shape())), row.key)
    }
}

/// Old keys by some values of their rows. A column that was no key was read as a number or a date,
/// and has lost its spelling, so values are compared without that. Of keys with equal values, the first
/// two are kept.
#[derive(Default)]
struct OldKeys(HashMap<String, (String, Option<String>)>);

impl OldKeys {
    fn form<'v>(values: impl Iterator<Item = &'v str>) -> String {
        let mut form = String::new();
        for value in values {
            push_value_form(value, &mut form);
            form.push('|');
        }
        form
    }

    fn insert<'v>(&mut self, values: impl Iterator<Item = &'v str>, key: &str) {
        let known = self.0.entry(Self::form(values));
        let known = known.and_modify(|(_, second)| _ = second.get_or_insert_with(|| key.into()));
        known.or_insert_with(|| (key.into(), None));
    }

    /// The one old key with these values. Several are an error about the row with the key `new`.
    fn find<'v>(
        &self,
        values: impl Iterator<Item = &'v str>,
        new: &str,
    ) -> Result<Option<String>, CollectError> {
        match self.0.get(&Self::form(values)) {
            None => Ok(None),
            Some((old, None)) => Ok(Some(old.clone())),
            Some((first, Some(second))) => Err(CollectError::AmbiguousRekey {
                new: new.into(),
                old: [first.clone(), second.clone()],
            }),
        }
    }
}

/// Where `column` is among the columns of `record`.
fn position_in(record: &str, column: &str) -> Option<usize> {
    record.split('|').position(|other| other == column)
}

/// What `row` has in a column that is named as in the ledger's record.
fn value_of(
    row: SourceEntry<'_>,
    column: &str,
    reader: &mut ContentReader,
) -> Result<Option<String>, StoreError> {
    let Some(column) = unescape(column) else { return Ok(None) };
    Ok(spell_value(reader.read(row.content)?.properties().get(&column)))
}
