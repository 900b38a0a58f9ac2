//! Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// A flag that the first Ctrl-C sets. One that comes a second later ends the process.
///
/// Until this is called Ctrl-C ends the process at once, so call it only for work that reads the flag.
pub(crate) fn flag() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let (shared, mut first) = (Arc::clone(&flag), None);
        // If no handler can be set, Ctrl-C still ends the process, which every command survives.
        let _ = ctrlc::set_handler(move || {
            shared.store(true, Ordering::Relaxed);
            // Wrappers such as `timeout` send the signal twice, and cleaning up takes a moment.
            if first.get_or_insert_with(Instant::now).elapsed() > Duration::from_secs(1) {
                std::process::exit(1);
            }
        });
        flag
    });
    Arc::clone(&FLAG)
}
