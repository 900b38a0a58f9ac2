//! Sharing work among the cores.

use std::ops::Range;

use rayon::prelude::*;

use crate::SliceError;

/// Maps each block of `0..count`, in order. One block starts no thread, and of several errors the
/// first is returned.
pub(crate) fn map_blocks<T: Send>(
    count: usize,
    block: usize,
    work: impl Fn(Range<usize>) -> Result<T, SliceError> + Sync,
) -> Result<Vec<T>, SliceError> {
    let work = |nth: usize| work(nth * block..count.min((nth + 1) * block));
    match count.div_ceil(block) {
        blocks @ ..=1 => (0..blocks).map(work).collect(),
        blocks => (0..blocks).into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect(),
    }
}
