//! Running work side by side.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rayon::prelude::*;

/// Threads for work that waits on a disk or a network rather than on a core.
const WAITING_THREADS: usize = 16;

/// Runs `work` on many items at a time. Results come in any order; of several errors, any one.
pub(crate) fn wait_in_parallel<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    wait_on_threads(WAITING_THREADS, items, work)
}

/// [`wait_in_parallel`] on at most this many threads.
pub(crate) fn wait_on_threads<T: Sync, R: Send, E: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let next = AtomicUsize::new(0);
    let worker = || -> Result<Vec<R>, E> {
        std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))
            .map(|item| work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed)))
            .collect()
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..items.len().min(threads))
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, worker).ok())
            .collect();
        let mut results = worker()?;
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}

/// Maps `0..count` on all cores. Of several errors the first is returned, whatever the threads did.
pub(crate) fn map_on_cores<T: Send, E: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    if count < 2 {
        return (0..count).map(work).collect();
    }
    let results: Vec<_> = (0..count).into_par_iter().with_max_len(1).map(work).collect();
    results.into_iter().collect()
}

/// Threads may both run `init`; neither waits for the other, and one result is kept.
#[inline]
pub(crate) fn get_or_try_init<T, E>(
    cell: &OnceLock<T>,
    init: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => init().map(|value| cell.get_or_init(|| value)),
    }
}
