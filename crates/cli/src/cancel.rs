//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// A flag that the first Ctrl-C sets. The second ends the process.
///
/// Until this is called Ctrl-C ends the process at once, so call it only for work that reads the flag.
pub(crate) fn flag() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let shared = Arc::clone(&flag);
        // If no handler can be set, Ctrl-C still ends the process, which every command survives.
        let _ = ctrlc::set_handler(move || {
            if shared.swap(true, Ordering::Relaxed) {
                std::process::exit(1);
            }
        });
        flag
    });
    Arc::clone(&FLAG)
}
