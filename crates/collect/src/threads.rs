//! Running work side by side.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, ScopedJoinHandle};

use rayon::prelude::*;

/// Runs `there` on a thread of its own, so that neither waits for a pool that is reading links.
pub(crate) fn side_by_side<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> (A, B) {
    thread::scope(|scope| {
        let other = scope.spawn(there);
        (here(), join(other))
    })
}

pub(crate) fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `work` on the items while one thread at a time makes more. Nothing is made after a failure,
/// but everything before it is finished, so the error returned is always the first.
pub(crate) fn map_in_order<I: Send, T: Send, E: Send>(
    mut items: impl Iterator<Item = Result<I, E>> + Send,
    work: impl Fn(I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let failed = AtomicBool::new(false);
    let fail = |_: &E| failed.store(true, Ordering::Relaxed);
    let until_failure = std::iter::from_fn(|| {
        (!failed.load(Ordering::Relaxed)).then(|| items.next())?.map(|item| item.inspect_err(fail))
    });
    let numbered = until_failure.fuse().enumerate().par_bridge();
    let mut results: Vec<_> =
        numbered.map(|(at, item)| (at, item.and_then(&work).inspect_err(fail))).collect();
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
