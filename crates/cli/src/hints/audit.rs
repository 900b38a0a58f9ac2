use frostline_collect::audit::AuditError;

use super::for_error;

pub(super) fn hint(error: &AuditError) -> Option<String> {
    match error {
        AuditError::Store(error) => for_error(error),
        AuditError::Ledger(error) => for_error(error),
        _ => Some(
            "Cite no id from this store. Collect its sources into a new one, with this ledger."
                .into(),
        ),
    }
}
