//! Which row assigned each number of a family.

use std::collections::BTreeMap;

/// Numbers are nearly always 1, 2, 3..., so an array holds them. A map takes those after a long gap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbers {
    /// The row of number `n` is at `n - 1`. The last element is never [`UNUSED`].
    dense: Vec<u32>,
    sparse: BTreeMap<u64, u32>,
}

const UNUSED: u32 = u32::MAX;
const MAX_DENSE_GAP: u64 = 64;

impl Numbers {
    #[inline]
    pub(crate) fn row(&self, number: u64) -> Option<u32> {
        let dense = usize::try_from(number.wrapping_sub(1)).ok().and_then(|at| self.dense.get(at));
        dense.filter(|row| **row != UNUSED).or_else(|| self.sparse.get(&number)).copied()
    }

    #[inline]
    pub(crate) fn highest(&self) -> u64 {
        (self.dense.len() as u64).max(self.sparse.last_key_value().map_or(0, |(number, _)| *number))
    }

    /// Records a number that is not in use.
    #[inline]
    pub(crate) fn insert(&mut self, number: u64, row: u32) {
        let length = self.dense.len() as u64;
        if number == length + 1 {
            self.dense.push(row);
        } else if number <= length + MAX_DENSE_GAP {
            self.dense.resize(length.max(number) as usize, UNUSED);
            self.dense[number as usize - 1] = row;
        } else {
            self.sparse.insert(number, row);
        }
    }

    pub(crate) fn remove(&mut self, number: u64) {
        if self.sparse.remove(&number).is_none() {
            self.dense[number as usize - 1] = UNUSED;
            while self.dense.pop_if(|row| *row == UNUSED).is_some() {}
        }
    }
}
