//! Parallel work whose results are used in order.

use std::ops::Range;
use std::sync::mpsc;

use crate::{RUN_ROWS, Section};

/// Some rows of one run.
pub(crate) type Job = (Section, Range<u64>);

/// Calls `make` on each job, and `take` on each result in the jobs' order, on the calling thread.
///
/// Only a few results exist at a time, and a few rows start no thread.
pub(crate) fn in_order<T: Send, E: Send, F: From<E>>(
    jobs: &[Job],
    make: impl Fn(&Job) -> Result<T, E> + Sync,
    mut take: impl FnMut(T) -> Result<(), F>,
) -> Result<(), F> {
    if jobs.iter().map(|(_, rows)| rows.end - rows.start).sum::<u64>() <= RUN_ROWS {
        return jobs.iter().try_for_each(|job| take(make(job)?));
    }
    // Threads of our own: the caller blocks in `take`, which a pool's thread must not do.
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    std::thread::scope(|scope| {
        let start = |worker| {
            let (results, queue) = mpsc::sync_channel(2);
            let (make, mut share) = (&make, jobs.iter().skip(worker).step_by(workers));
            scope.spawn(move || share.all(|job| results.send(make(job)).is_ok()));
            queue
        };
        let queues: Vec<_> = (0..workers).map(start).collect();
        // A queue ends early only if its worker panicked, and the scope passes that on.
        let results = queues.iter().cycle().take(jobs.len()).map_while(|queue| queue.recv().ok());
        results.into_iter().try_for_each(|result| take(result?))
    })
}
