//! Substitution with a Cholesky factor.
//!
//! The factors are small and used very often, so their columns are padded with zeros to whole vectors: loops
//! over ragged columns spend most of their time on the odd ends.

use faer::MatRef;

use crate::simd::{LANES, sum_lanes, vectorised};

/// The first columns of a lower triangular matrix.
pub(crate) struct Triangle {
    inverse_pivots: Vec<f32>,
    /// What lies below the diagonal, column after column, each from the vector that holds its pivot. It is
    /// empty for a diagonal matrix.
    below: Vec<[f32; LANES]>,
}

impl Triangle {
    pub(super) fn new(factor: MatRef<'_, f64>) -> Self {
        let (rows, columns) = factor.shape();
        let length = |at: usize| rows.div_ceil(LANES) - at / LANES;
        let mut below = vec![[0.0; LANES]; (0..columns).map(length).sum()];
        let mut start = 0;
        for at in 0..columns {
            let column =
                factor.col(at).try_as_col_major().expect("faer's factors are column-major").as_slice();
            let targets = &mut below[start..].as_flattened_mut()[at % LANES + 1..];
            targets.iter_mut().zip(&column[at + 1..]).for_each(|(target, &entry)| *target = entry as f32);
            start += length(at);
        }
        Self { inverse_pivots: (0..columns).map(|at| (1.0 / factor[(at, at)]) as f32).collect(), below }
    }

    pub(super) fn diagonal(pivots: impl Iterator<Item = f64>) -> Self {
        Self { inverse_pivots: pivots.map(|pivot| (1.0 / pivot) as f32).collect(), below: Vec::new() }
    }

    pub(super) fn columns(&self) -> usize {
        self.inverse_pivots.len()
    }
}

/// The entries in whole vectors, as [`forward`] and [`backward`] take them.
pub(super) fn padded(entries: impl ExactSizeIterator<Item = f32>) -> Vec<[f32; LANES]> {
    let mut vector = vec![[0.0; LANES]; entries.len().div_ceil(LANES)];
    vector.as_flattened_mut().iter_mut().zip(entries).for_each(|(target, entry)| *target = entry);
    vector
}

vectorised! {
    /// Forward substitution, as far as the factor's columns go.
    pub(super) fn forward(factor: &Triangle, vector: &mut [[f32; LANES]]) {
        let mut below = &factor.below[..];
        for (at, inverse) in factor.inverse_pivots.iter().enumerate().filter(|_| !factor.below.is_empty()) {
            let rest = &mut vector[at / LANES..];
            let solved = rest[0][at % LANES] * inverse;
            let column;
            (column, below) = below.split_at(rest.len());
            for (entries, factors) in rest.iter_mut().zip(column) {
                // Hidden from the optimiser, which would otherwise vectorise across the iterations.
                let entries = std::hint::black_box(entries);
                *entries = std::array::from_fn(|lane| entries[lane] - solved * factors[lane]);
            }
        }
        vector.as_flattened_mut().iter_mut().zip(&factor.inverse_pivots).for_each(|(entry, inverse)| *entry *= inverse);
    }

    /// Back substitution, from the factor's last column.
    pub(super) fn backward(factor: &Triangle, vector: &mut [[f32; LANES]]) {
        let mut below = &factor.below[..];
        if below.is_empty() {
            return forward(factor, vector);
        }
        for (at, inverse) in factor.inverse_pivots.iter().enumerate().rev() {
            let rest = &mut vector[at / LANES..];
            let column;
            (below, column) = below.split_at(below.len() - rest.len());
            let mut sums = [0.0; LANES];
            // The entry that was solved last comes last, so that the other products need not wait for it.
            for (entries, factors) in rest.iter().zip(column).rev() {
                sums = std::array::from_fn(|lane| sums[lane] + entries[lane] * factors[lane]);
            }
            rest[0][at % LANES] = (rest[0][at % LANES] - sum_lanes(sums)) * inverse;
        }
    }
}
