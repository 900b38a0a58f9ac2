use frostline::store::{ObjectError, StoreError};

use crate::ui;

const RESTORE: &str = "Restore the store from a copy, or move it aside and collect its sources again: \
                       with the same ledger, every id comes back.";

pub(super) fn hint(error: &StoreError) -> Option<String> {
    Some(match error {
        StoreError::NoStore { .. } => "Check the path. `frostline collect` creates a store.".into(),
        StoreError::UnknownFormat { .. } => "Use a later release of Frostline.".into(),
        StoreError::Damaged { .. }
        | StoreError::Object(ObjectError::Missing(_) | ObjectError::TooShort(_)) => RESTORE.into(),
        StoreError::NothingCollected { .. } => {
            "Read one with --version NAME; `frostline version list` shows the names.".into()
        }
        StoreError::Conflict { .. } => "Run the command again.".into(),
        StoreError::UnknownVersion { retained, .. } => match retained.len() {
            0 => "The store retains none. `frostline version retain NAME` keeps its newest generation.".into(),
            1..=10 => format!("The store retains: {}.", ui::printable(&retained.join(", "))),
            _ => "`frostline version list` shows the names.".into(),
        },
        StoreError::DuplicateLink { .. } => {
            "Two sources give it. Keep it in one, or tell the two apart with `key` in a [[links]] table.".into()
        }
        StoreError::Spill(_) => super::OTHER_SCRATCH.into(),
        StoreError::NameTaken { .. } => "Choose another name.".into(),
        _ => return None,
    })
}
