//! Finding rows by their keys.

use std::borrow::Cow;
use std::hash::BuildHasher;

use demur_data::Texts;
use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

/// Two rows with the same key.
pub(super) type Twins = [usize; 2];

/// Rows with distinct keys. The table holds only their positions, so that more of it fits in the cache.
pub(crate) struct RowIndex<'a> {
    keys: Cow<'a, Texts>,
    rows: HashTable<usize>,
    hasher: RandomState,
}

impl<'a> RowIndex<'a> {
    pub(crate) fn new(keys: Cow<'a, Texts>) -> Result<Self, Twins> {
        let (mut rows, hasher) = (HashTable::with_capacity(keys.len()), RandomState::default());
        for (row, key) in keys.iter().enumerate() {
            let rehash = |&other: &usize| hasher.hash_one(&keys[other]);
            match rows.entry(hasher.hash_one(key), |&other| keys[other] == *key, rehash) {
                Entry::Occupied(twin) => return Err([*twin.get(), row]),
                Entry::Vacant(free) => free.insert(row),
            };
        }
        Ok(Self { keys, rows, hasher })
    }

    /// The row of each of these keys.
    pub(super) fn find(&self, keys: &Texts) -> Vec<Option<usize>> {
        // Nearly every first candidate is right. Confirming them in a loop of their own lets the cache misses overlap.
        let find = |key: &str, is_right: &dyn Fn(usize) -> bool| {
            self.rows.find(self.hasher.hash_one(key), |&row| is_right(row)).copied()
        };
        let mut rows = Vec::from_iter(keys.iter().map(|key| find(key, &|_| true)));
        for (row, key) in rows.iter_mut().zip(keys.iter()) {
            let is_right = |row: usize| self.keys[row] == *key;
            if row.is_some_and(|row| !is_right(row)) {
                *row = find(key, &is_right);
            }
        }
        rows
    }
}
