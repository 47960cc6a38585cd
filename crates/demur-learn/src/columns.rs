//! Leaving out the columns of a sparse matrix that hold nothing.
//!
//! A linear model gives such a column the weight 0. Hashed features and LIBSVM files declare millions of them.

use demur_core::{Matrix, SparseMatrix};

/// The columns that hold a value, rising, and the matrix of those alone. `None` if over nine in ten columns do,
/// since the copy would then cost more than it saves.
pub(crate) fn narrow(features: &SparseMatrix) -> Option<(Vec<u32>, Matrix)> {
    let mut occurs = vec![0_u64; features.columns().div_ceil(64)];
    for row in 0..features.rows() {
        for &column in features.row(row).0 {
            occurs[column as usize / 64] |= 1 << (column % 64);
        }
    }
    let mut columns = Vec::new();
    let mut before_word = Vec::with_capacity(occurs.len());
    for (word, mut bits) in occurs.iter().copied().enumerate() {
        before_word.push(columns.len() as u32);
        while bits != 0 {
            columns.push(64 * word as u32 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    if 10 * columns.len() > 9 * features.columns() {
        return None;
    }

    let place = |&column: &u32| {
        let word = column as usize / 64;
        let lower_bits = occurs[word] & ((1 << (column % 64)) - 1);
        (before_word[word] + lower_bits.count_ones()) as usize
    };
    let mut narrowed = SparseMatrix::new(columns.len());
    for row in 0..features.rows() {
        let (indices, values) = features.row(row);
        let entries = indices.iter().map(place).zip(values.iter().copied());
        narrowed.push_row(entries).expect("the columns keep their order");
    }
    Some((columns, narrowed.into()))
}
