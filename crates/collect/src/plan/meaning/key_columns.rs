//! A table's key columns must be those that the ledger has on record for its family.

use frostline_key::unescape;
use frostline_store::Generation;

use super::{CarriedOver, rekey};
use crate::error::CollectError;
use crate::options::Options;
use crate::plan::affected::Affected;
use crate::plan::claims::Claims;
use crate::plan::keyed_tables::KeyedFamily;
use crate::plan::ledger_view::LedgerView;

/// For each key prefix, the key columns that agree with the ledger but are not all in it yet.
#[derive(Default)]
pub(in crate::plan) struct ColumnsToRecord(Vec<(String, Vec<String>)>);

impl ColumnsToRecord {
    /// Records them if this collect has news. A rebuild has none, and leaves the ledger as it is.
    /// They alone create no ledger, which begins with its first id.
    pub(in crate::plan) fn record(
        self,
        affected: &Affected<'_>,
        ledger: &mut LedgerView<'_, '_, '_>,
    ) {
        let Ok(writer) = ledger.writer() else { return };
        let is_revised = || affected.keys().any(|it| it.stored.is_some_and(|it| !it.same_content));
        if !self.0.is_empty() && (writer.has_changes() || writer.exists() && is_revised()) {
            self.0.iter().for_each(|(prefix, columns)| writer.set_key_columns(prefix, columns));
        }
    }
}

pub(super) fn check(
    claims: &Claims<'_>,
    to_record: &mut ColumnsToRecord,
    ledger: &mut LedgerView<'_, '_, '_>,
    base: &Generation,
    options: &Options,
) -> Result<CarriedOver, CollectError> {
    let mut outcome = CarriedOver::Nothing;
    for family in &claims.keys.keyed_families {
        let Some(book) = ledger.book() else { break };
        let (recorded, given) = (book.key_columns(&family.prefix), family.records());
        let recorded = recorded.unwrap_or_default().to_vec();
        if given.iter().all(|columns| recorded.contains(columns)) {
            continue;
        }
        // The first release recorded no columns, so with none on record the user may know better.
        let is_in_doubt = match recorded.is_empty() {
            true => options.rekey && rekey::store_has_other_keys(family, claims.keys, book, base)?,
            false => !only_adds_tables(family, &recorded, claims),
        };
        if !is_in_doubt {
            to_record.0.push((family.prefix.clone(), given));
        } else if options.renamed_key_columns {
            ledger.signed_writer()?.set_key_columns(&family.prefix, &given);
        } else if options.rekey {
            rekey::carry_ids_over(family, &recorded, claims.keys, ledger, base, options)?;
            outcome = CarriedOver::Ids;
        } else {
            return Err(other_key_columns(family, &recorded));
        }
    }
    Ok(outcome)
}

/// For a ledger that is read as it was earlier: tables that claim ids must have the key columns of
/// that time, or names that those were given later.
pub(super) fn check_earlier(
    claims: &Claims<'_>,
    ledger: &LedgerView<'_, '_, '_>,
) -> Result<(), CollectError> {
    let Some((book, latest)) = ledger.book().zip(ledger.latest()) else { return Ok(()) };
    for family in &claims.keys.keyed_families {
        let prefix = &*family.prefix;
        let Some((since, recorded)) = book.key_column_history(prefix).next_back() else { continue };
        let unbound_after =
            |segment| latest.unbound_after(segment).filter(|key| key.starts_with(prefix)).count();
        let is_rekey = |segment: u64| unbound_after(segment - 1) > unbound_after(segment);
        let later = latest.key_column_history(prefix).filter(|(segment, _)| *segment > since);
        let later = later.take_while(|(segment, _)| !is_rekey(*segment));
        let known: Vec<_> = later.flat_map(|(_, columns)| columns).chain(recorded).collect();
        let others = family.tables.iter().filter(|table| !known.contains(&&table.record));
        if others.flat_map(|table| table.positions()).any(|at| claims.list.get(at).is_bound()) {
            return Err(other_key_columns(family, recorded));
        }
    }
    Ok(())
}

/// Whether the `recorded` key columns are all still in use, and tables with others have only new keys.
fn only_adds_tables(family: &KeyedFamily<'_>, recorded: &[String], claims: &Claims<'_>) -> bool {
    let is_in_use = |columns: &String| family.tables.iter().any(|table| table.record == *columns);
    let added = family.tables.iter().filter(|table| !recorded.contains(&table.record));
    recorded.iter().all(is_in_use)
        && added.flat_map(|table| table.positions()).all(|at| !claims.list.get(at).is_bound())
}

/// The refusal of `family`, whose keys were made of the `recorded` columns.
pub(in crate::plan) fn other_key_columns(
    family: &KeyedFamily<'_>,
    recorded: &[String],
) -> CollectError {
    let column = |name: &str| unescape(name).unwrap_or(name.into()).into_owned();
    let split = |record: &String| record.split('|').map(column).collect();
    CollectError::OtherKeyColumns {
        workspace: family.workspace.into(),
        family: family.name.into(),
        recorded: recorded.iter().map(split).collect(),
        given: family.records().iter().map(split).collect(),
    }
}
