//! Numbers distinct rows of values in the order that they first come.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Column;
use crate::datum::{View, push_key};
use crate::error::Result;
use crate::pool::{Pool, Reservation};

const RUN_BYTES: usize = 4096;

pub(super) struct KeySet {
    /// Each key's number and hash.
    table: HashTable<(u32, u32)>,
    /// The keys end to end; `ends` has a 0 and then where each ends.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    hasher: foldhash::fast::RandomState,
    pool: Pool,
    held: Reservation,
}

#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl KeySet {
    pub(super) fn new(pool: &Pool) -> Self {
        let (table, hasher, held) = (HashTable::new(), Default::default(), pool.reservation());
        Self { table, bytes: Vec::new(), ends: vec![0], hasher, pool: pool.clone(), held }
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    /// The row's number, and whether it is new.
    #[inline]
    pub(super) fn insert<'v>(
        &mut self,
        row: impl IntoIterator<Item = View<'v>>,
    ) -> Result<(usize, bool)> {
        let start = self.bytes.len();
        for value in row {
            self.pool.check_room(value.unfolded_bytes())?;
            push_key(value, &mut self.bytes);
        }
        self.settle(start, self.hasher.hash_one(&self.bytes[start..]) as u32)
    }

    /// Inserts each of `len` rows, and returns those that are new. `numbers` gets every row's.
    ///
    /// Hashing a run of rows before touching the table lets its cache misses overlap.
    pub(super) fn insert_all(
        &mut self,
        columns: &[Column],
        len: usize,
        numbers: &mut Vec<usize>,
    ) -> Result<Vec<u32>> {
        let (mut new_rows, mut keys, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        numbers.clear();
        while numbers.len() < len {
            keys.clear();
            ends.clear();
            ends.push(0);
            for row in numbers.len()..len {
                for value in columns.iter().map(|column| column.view(row)) {
                    self.pool.check_room(keys.len() + value.unfolded_bytes())?;
                    push_key(value, &mut keys);
                }
                ends.push(keys.len());
                if keys.len() > RUN_BYTES {
                    break;
                }
            }
            let run = || ends.windows(2).map(|ends| &keys[ends[0]..ends[1]]);
            let hashes: Vec<u32> = run().map(|key| self.hasher.hash_one(key) as u32).collect();
            for hash in &hashes {
                std::hint::black_box(self.table.find(widen(*hash), |_| true).copied());
            }
            for (key, hash) in run().zip(hashes) {
                let start = self.bytes.len();
                self.bytes.extend_from_slice(key);
                let (number, new) = self.settle(start, hash)?;
                new_rows.extend(new.then_some(numbers.len() as u32));
                numbers.push(number);
            }
        }
        Ok(new_rows)
    }

    /// Numbers the key that was just appended at `start`, or takes it off again if it is known.
    #[inline]
    fn settle(&mut self, start: usize, hash: u32) -> Result<(usize, bool)> {
        let (bytes, ends, next) = (&self.bytes, &self.ends, self.len());
        let same = |&(at, other): &(u32, u32)| {
            other == hash && bytes[ends[at as usize]..ends[at as usize + 1]] == bytes[start..]
        };
        match self.table.entry(widen(hash), same, |(_, hash)| widen(*hash)) {
            Entry::Occupied(found) => {
                self.bytes.truncate(start);
                Ok((found.get().0 as usize, false))
            }
            Entry::Vacant(place) => {
                place.insert((u32::try_from(next).map_err(|_| self.pool.exhausted())?, hash));
                self.ends.push(self.bytes.len());
                let table =
                    self.ends.capacity() * (size_of::<usize>() + 2 * size_of::<(u32, u32)>());
                self.held.cover(self.bytes.capacity() + table)?;
                Ok((next, true))
            }
        }
    }

    /// The number of the row that has this one value.
    pub(super) fn find(&self, value: View) -> Option<usize> {
        thread_local!(static KEY: std::cell::RefCell<Vec<u8>> = const { std::cell::RefCell::new(Vec::new()) });
        KEY.with_borrow_mut(|key| {
            key.clear();
            key.shrink_to(1024);
            push_key(value, key);
            let hash = self.hasher.hash_one(key.as_slice()) as u32;
            let stored = |at: usize| &self.bytes[self.ends[at]..self.ends[at + 1]];
            let same =
                |&(at, other): &(u32, u32)| other == hash && stored(at as usize) == key.as_slice();
            self.table.find(widen(hash), same).map(|(at, _)| *at as usize)
        })
    }
}
