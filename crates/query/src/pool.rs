//! The memory that one query may hold, and the flag that stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::error::{QueryError, Result};

#[derive(Clone, Debug)]
pub(crate) struct Pool(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    limit: usize,
    used: AtomicUsize,
    cancel: Arc<AtomicBool>,
}

impl Pool {
    pub(crate) fn new(limit: usize, cancel: Arc<AtomicBool>) -> Self {
        // Nothing larger can be allocated, and sums of sizes then cannot overflow.
        let limit = limit.min(usize::MAX / 4);
        Self(Arc::new(Shared { limit, used: AtomicUsize::new(0), cancel }))
    }

    /// Every loop whose length the query controls calls this.
    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.0.cancel.load(Relaxed) { Err(QueryError::Cancelled) } else { Ok(()) }
    }

    /// Fails if `bytes` more would not fit. Call it before an allocation that could be huge.
    pub(crate) fn check_room(&self, bytes: usize) -> Result<()> {
        self.check_size(self.0.used.load(Relaxed).saturating_add(bytes))
    }

    /// Fails if `bytes` would not fit in an empty pool.
    #[inline]
    pub(crate) fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.limit() { Err(self.exhausted()) } else { Ok(()) }
    }

    pub(crate) fn limit(&self) -> usize {
        self.0.limit
    }

    pub(crate) fn exhausted(&self) -> QueryError {
        QueryError::MemoryLimit { limit: self.limit() }
    }

    pub(crate) fn reservation(&self) -> Reservation {
        Reservation { pool: self.clone(), bytes: 0 }
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let mut reservation = self.reservation();
        reservation.grow(bytes)?;
        Ok(reservation)
    }
}

/// Bytes drawn from a [`Pool`], and given back on drop.
#[derive(Debug)]
pub(crate) struct Reservation {
    pool: Pool,
    bytes: usize,
}

impl Reservation {
    pub(crate) fn grow(&mut self, bytes: usize) -> Result<()> {
        self.pool.check_room(bytes)?;
        self.pool.0.used.fetch_add(bytes, Relaxed);
        self.bytes += bytes;
        Ok(())
    }

    /// Gives back `old` bytes and draws `new` ones.
    pub(crate) fn exchange(&mut self, old: usize, new: usize) -> Result<()> {
        if new > old {
            return self.grow(new - old);
        }
        let freed = (old - new).min(self.bytes);
        if freed > 0 {
            self.pool.0.used.fetch_sub(freed, Relaxed);
            self.bytes -= freed;
        }
        Ok(())
    }

    /// Grows, if need be, to `bytes` in all.
    pub(crate) fn cover(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.bytes { self.grow(bytes - self.bytes) } else { Ok(()) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.pool.0.used.fetch_sub(self.bytes, Relaxed);
    }
}
