//! Products of a matrix with up to sixteen vectors, one in each lane.
//!
//! A matrix library would repack the matrix for each product, and would wait for each part of it to come from memory.
//! These loops read it where it lies, and ask for the next part while they work.

use std::array::from_fn;

use crate::lines::{Entry, Lines, dot_lanes};
use crate::simd::{Aligned, lanes_for, prefetch, vectorised, with_lanes};

/// Terms whose sum is taken in single precision. So many rows of a dense matrix also stay in cache.
pub(super) const BLOCK: usize = 32 * TOGETHER;

/// The sums of a dense product that are carried along together. They nearly fill the processor's registers. The last
/// ones may read this many rows past a block's end.
pub(super) const TOGETHER: usize = 6;

/// For some models, a number for each column of a matrix and one for each row. Each product makes one from the other.
pub(super) struct Vectors {
    pub(super) lanes: usize,
    pub(super) columns: Aligned,
    pub(super) rows: Aligned,
}

impl Vectors {
    /// For one model, in the first lane.
    pub(super) fn single(rows: usize, columns: usize) -> Self {
        let lanes = lanes_for(1);
        Self { lanes, columns: Aligned::zeros(lanes * columns), rows: Aligned::zeros(lanes * rows) }
    }

    /// Sets the first `width` columns in each of these lanes.
    pub(super) fn set_columns<'a>(
        &mut self,
        width: usize,
        models: impl IntoIterator<Item = (usize, &'a [f64])>,
    ) {
        let models = Vec::from_iter(models);
        for (column, targets) in self.columns.chunks_exact_mut(self.lanes).take(width).enumerate() {
            models.iter().for_each(|&(lane, values)| targets[lane] = values[column] as f32);
        }
    }

    /// The first `width` columns in each of these lanes.
    pub(super) fn columns_in(&self, width: usize, lanes: &[usize]) -> Vec<Vec<f64>> {
        let mut models = Vec::from_iter(lanes.iter().map(|_| Vec::with_capacity(width)));
        for block in self.columns[..width * self.lanes].chunks(BLOCK * self.lanes) {
            for (values, &lane) in models.iter_mut().zip(lanes) {
                values.extend(block.chunks_exact(self.lanes).map(|all| f64::from(all[lane])));
            }
        }
        models
    }

    pub(super) fn rows_in(&self, lane: usize) -> Vec<f32> {
        self.rows.chunks_exact(self.lanes).map(|all| all[lane]).collect()
    }
}

/// Puts each of the vectors in a lane.
pub(super) fn interleave<T: Copy>(vectors: &[impl AsRef<[T]>], interleaved: &mut [T]) {
    let lanes = lanes_for(vectors.len());
    for (block, targets) in interleaved.chunks_mut(BLOCK * lanes).enumerate() {
        for (lane, vector) in vectors.iter().enumerate() {
            let values = &vector.as_ref()[block * BLOCK..];
            targets.chunks_exact_mut(lanes).zip(values).for_each(|(all, &value)| all[lane] = value);
        }
    }
}

/// The vector in each lane.
pub(super) fn separate(interleaved: &[f32], lanes: usize) -> Vec<Vec<f32>> {
    let mut vectors = Vec::from_iter((0..lanes).map(|_| Vec::with_capacity(interleaved.len() / lanes)));
    for block in interleaved.chunks(BLOCK * lanes) {
        for (lane, vector) in vectors.iter_mut().enumerate() {
            vector.extend(block.chunks_exact(lanes).map(|all| all[lane]));
        }
    }
    vectors
}

/// Some rows of a dense matrix.
#[derive(Clone, Copy)]
pub(super) struct DenseRows<'a> {
    /// From the first of them on.
    pub(super) values: &'a [f32],
    pub(super) width: usize,
    /// What to fetch into the cache meanwhile.
    pub(super) ahead: &'a [f32],
}

vectorised! {
    /// scores = rows · weights
    pub(super) fn dense_scores(lanes: usize, rows: DenseRows<'_>, weights: &[f32], scores: &mut [f32]) {
        with_lanes!(lanes, N => scores_in::<N, FUSED>(rows, weights.as_chunks().0, scores.as_chunks_mut().0));
    }

    /// sums += rowsᵀ · factors
    pub(super) fn add_dense_sums(lanes: usize, rows: DenseRows<'_>, factors: &[f32], sums: &mut [f64]) {
        with_lanes!(lanes, N => sums_in::<N, FUSED>(rows, factors.as_chunks().0, sums.as_chunks_mut().0));
    }

    /// results += matrix · vectors, for the lines from `first` on, or the same with the matrix's entries squared.
    pub(super) fn add_sparse(lanes: usize, matrix: &Lines, first: usize, squared: bool, vectors: &[f32], results: &mut [f32]) {
        with_lanes!(lanes, N => {
            let vectors = vectors.as_chunks::<N>().0;
            for (line, results) in (first..).zip(results.as_chunks_mut::<N>().0) {
                let entries = matrix.line(line);
                let sums = if squared { sum_line(entries, vectors, |z| z * z) } else { sum_line(entries, vectors, |z| z) };
                *results = from_fn(|lane| results[lane] + sums[lane]);
            }
        });
    }
}

#[inline(always)]
fn scores_in<const N: usize, const FUSED: bool>(
    rows: DenseRows<'_>,
    weights: &[[f32; N]],
    scores: &mut [[f32; N]],
) {
    let (weights, mut fetch) = (&weights[..rows.width], fetcher(rows.ahead, scores.len() * rows.width));
    for (tile, scores) in scores.chunks_mut(TOGETHER).enumerate() {
        // Spelt out, so that the compiler sees that the six are as long as the weights.
        let row = |row: usize| &rows.values[(tile * TOGETHER + row) * rows.width..][..weights.len()];
        let values: [&[f32]; TOGETHER] = [row(0), row(1), row(2), row(3), row(4), row(5)];
        let mut sums = [[0.0; N]; TOGETHER];
        for (column, weights) in weights.iter().enumerate() {
            fetch();
            for row in 0..TOGETHER {
                multiply_add::<N, FUSED>(&mut sums[row], values[row][column], weights);
            }
        }
        scores.iter_mut().zip(std::hint::black_box(sums)).for_each(|(scores, sums)| *scores = sums);
    }
}

#[inline(always)]
fn sums_in<const N: usize, const FUSED: bool>(
    rows: DenseRows<'_>,
    factors: &[[f32; N]],
    totals: &mut [[f64; N]],
) {
    let mut fetch = fetcher(rows.ahead, factors.len() * rows.width);
    for (tile, totals) in totals.chunks_mut(TOGETHER).enumerate() {
        let mut sums = [[0.0; N]; TOGETHER];
        for (row, factors) in factors.iter().enumerate() {
            fetch();
            let values = &rows.values[row * rows.width + tile * TOGETHER..][..TOGETHER];
            for column in 0..TOGETHER {
                multiply_add::<N, FUSED>(&mut sums[column], values[column], factors);
            }
        }
        let sums = std::hint::black_box(sums);
        for (total, &sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total += f64::from(sum);
        }
    }
}

#[inline(always)]
fn multiply_add<const N: usize, const FUSED: bool>(sums: &mut [f32; N], z: f32, factors: &[f32; N]) {
    *sums =
        from_fn(
            |lane| if FUSED { z.mul_add(factors[lane], sums[lane]) } else { z * factors[lane] + sums[lane] },
        );
}

/// Fetches what is `ahead` at an even pace, if it is called for each [`TOGETHER`] of so many values.
#[inline(always)]
fn fetcher(ahead: &[f32], values: usize) -> impl FnMut() {
    let (mut next, pace) = (ahead.as_ptr(), (size_of_val(ahead) * TOGETHER).div_ceil(values));
    move || {
        prefetch(next);
        next = next.wrapping_byte_add(pace);
    }
}

#[inline(always)]
fn sum_line<const N: usize>(
    entries: &[Entry],
    vectors: &[[f32; N]],
    value: impl Fn(f32) -> f32 + Copy,
) -> [f32; N] {
    if entries.len() <= BLOCK {
        return dot_lanes(entries, vectors, value);
    }
    let mut total = [0.0; N];
    for run in entries.chunks(BLOCK) {
        let sums = dot_lanes(run, vectors, value);
        total = from_fn(|lane| total[lane] + f64::from(sums[lane]));
    }
    from_fn(|lane| total[lane] as f32)
}
