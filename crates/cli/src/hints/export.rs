use frostline_slice::ExportError;

use super::for_error;

pub(super) fn hint(error: &ExportError) -> Option<String> {
    match error {
        ExportError::Slice(error) => for_error(error),
        ExportError::Occupied(_) => Some("Choose another path, or remove it first.".into()),
        _ => None,
    }
}
