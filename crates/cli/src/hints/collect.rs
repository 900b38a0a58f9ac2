use frostline::collect::{CollectError, Instability};
use frostline::store::ontology::CheckError;

use super::{FAMILY_STAYS, for_error, quote};

pub(super) fn hint(error: &CollectError) -> Option<String> {
    let hint = match error {
        CollectError::Source(error) => return for_error(error),
        CollectError::Ontology(error) => return for_error(error),
        CollectError::Violation(CheckError::Store(error)) => return for_error(error),
        CollectError::Violation(_) => {
            "Correct the source, or collect with an ontology that allows it."
        }
        CollectError::Ledger(error) => return for_error(error),
        CollectError::Store(error) => return for_error(error),
        CollectError::OntologyInUse { .. } => {
            "Give all who use it the same text, and collect them together; or give it another name."
        }
        CollectError::StoredPublicId { .. } => {
            "Choose another base for the ledger's ids, or another store."
        }
        CollectError::DuplicateKey { .. } => {
            "Keep one of them. To replace a job, collect the newer one by itself."
        }
        CollectError::ParallelLinks { .. } => {
            "In that [[links]] table, set key = [\"COLUMN\"] to the columns that tell such links \
             apart, or key = \"content\"."
        }
        CollectError::ConflictingLinks { .. } => {
            "Give both the same properties; or keep both, with key = \"content\" in their [[links]] \
             tables; or part the keys that share an id, with `frostline ledger split KEY`."
        }
        CollectError::MixedWorkspace { .. } => "Give the tables a workspace of their own.",
        CollectError::TooManyDropped { dropped, had, .. } if dropped == had => {
            return Some(format!(
                "If the rows have really gone, add --prune. If only their keys changed, carry their ids \
                 over: --rekey for another `key`, or `frostline ledger rename`. {FAMILY_STAYS}"
            ));
        }
        CollectError::TooManyDropped { .. } => {
            "Check that the files are whole. If the rows have really gone, add --prune. If only their \
             keys changed, carry their ids over: --rekey for another `key`, or `frostline ledger rename`."
        }
        CollectError::TooManyJobsDropped { .. } => {
            "Check that the sources are whole. If so, add --prune."
        }
        CollectError::WorkspaceNotGiven { workspace } => {
            return Some(format!(
                "List its source in frostline.toml. If it has a new name, keep its ids with `frostline \
                 ledger rename --workspace {0} NEW`. To remove it, run `frostline collect --drop-workspace {0}`.",
                quote(workspace)
            ));
        }
        CollectError::NoSuchWorkspace { .. } => "A workspace is the first part of its keys.",
        CollectError::DroppedAndGiven { .. } => "Leave out that source, or --drop-workspace.",
        CollectError::OtherKeyColumns { .. } => {
            "The same key would name another row. Restore `key` in the manifest, or add --rekey to \
             carry each row's id over to its new key; that also does for a column that was renamed."
        }
        CollectError::CannotRekey { .. } => {
            "Collect the table as it was first, or keep the old columns for this one collect. If they \
             were only renamed, give --renamed-key-columns in place of --rekey."
        }
        CollectError::AmbiguousRekey { .. } => {
            "Under the old key, first collect the table with other values for these rows in the new key columns."
        }
        CollectError::RespelledKey { old, new, ledger, .. } => {
            return Some(format!(
                "If they are one thing, restore the spelling, or add --rekey to give each new spelling \
                 its old id, or run `frostline ledger rename {} {} {}`. Where letter case never \
                 counts, set `case_blind = true` for the table. If they are different things, add \
                 --allow-similar-keys.",
                quote(ledger),
                quote(old),
                quote(new)
            ));
        }
        CollectError::LookalikeKeys { .. } => {
            "Keep one of them, or spell them apart. If they must be two keys, add --allow-similar-keys."
        }
        CollectError::MovedContent { is_table: true, .. } => {
            "That happens when the key is a row number. Set `key` to columns that stay with a row, \
             and add --rekey: every row keeps its id. If these rows really were revised so, add \
             --allow-moved-content."
        }
        CollectError::MovedContent { .. } => {
            "That happens when jobs are numbered by their place in a list. Give each job the id that \
             it had, or move the ids with `frostline ledger rename`. If they really were revised so, \
             add --allow-moved-content."
        }
        CollectError::RenumberedInput { key, .. } => {
            let key = serde_json::Value::from(key.as_deref().unwrap_or("KEY"));
            return Some(format!(
                "Name that input by its key, which no merge changes: {{\"key\": {key}}}."
            ));
        }
        CollectError::NoBase { workspaces } => {
            return Some(format!(
                "Ids keep their base for good, so choose one, as in --id-base {}.",
                quote(workspaces.first()?)
            ));
        }
        CollectError::ReservedId { .. } => {
            "Leave the id out, or choose another --id-base. An export reads back into a store of its \
             own, with no --id-ledger."
        }
        CollectError::PublicIdClash { .. } => {
            "One id names one thing. If its content changed, collect both together."
        }
        CollectError::Unstable { cause: Instability::NoSigningKey, .. } => {
            "Run `frostline key new`, or give --seal-key PATH."
        }
        CollectError::Unstable { .. } => {
            "--dry-run in place of --strict lists them, with the remedy."
        }
        CollectError::ForcedBefore { .. } => "Set `force = true` in frostline.toml.",
        CollectError::OtherBase { .. } => "Leave out --id-base: ids keep their base for good.",
        CollectError::BaseTaken { .. } => {
            "Leave out --id-base, or give one that no family has: store-minted ids use it as it is."
        }
        CollectError::ForeignIds { .. } => {
            "Name that Version's ledger with --id-ledger, choose another --id-base, or collect into another store."
        }
        CollectError::LedgerNeeded => "Leave out --no-id-ledger, or collect into another store.",
        CollectError::NotCollected
        | CollectError::UnknownFormat { .. }
        | CollectError::Record(_) => {
            "Collect into a new store. With the same ledger, every id is the same."
        }
        _ => return None,
    };
    Some(hint.into())
}
