//! Products of a tall dense matrix [1 | X | Y] with many vectors, on processors with AVX-512.
//!
//! A matrix library would repack all the rows for each product, and multiply every 0 of Y. These loops read the rows
//! where they lie, hold one vector in each lane, and take Y from its non-zeros. Like faer's, each sum is one chain of
//! fused multiply-adds from the first term to the last, so the two give the same bits.

use std::array::from_fn;

use super::lanes::{load, store};
use super::sparse::Lines;
use crate::simd::{Aligned, LANES, prefetch, vectorised};

/// Whether these loops beat faer's on a matrix of this size, and give its bits. They do not for over 512 terms, where
/// faer splits a sum.
pub(super) fn suits(rows: usize, head: usize, columns: usize) -> bool {
    #[cfg(target_arch = "x86_64")]
    let has_registers = is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    let has_registers = false;
    has_registers && rows >= 8192 && head >= 32 && columns <= 512
}

/// How many vectors a product takes. faer sums a single one in another order.
pub(super) const VECTORS: std::ops::RangeInclusive<usize> = 2..=4 * LANES;

/// Sums that are carried along together. With four registers for each, they nearly fill the processor's 32.
const TOGETHER: usize = 6;

/// Rows whose scores are moved out of their lanes together.
const TILE: usize = 8 * TOGETHER;

/// Rows whose factors stay in the first cache while all columns are summed. A sum over rows takes a multiple of it.
const PART: usize = 64;

/// Some rows of the matrix, [`TOGETHER`] at least.
#[derive(Clone, Copy)]
pub(super) struct RowBlock<'a> {
    /// The whole matrix, row by row.
    pub(super) values: &'a [f32],
    pub(super) stride: usize,
    /// The columns before Y, [`TOGETHER`] at least.
    pub(super) head: usize,
    /// The non-zeros of Y by their columns in the matrix, if the product takes Y in.
    pub(super) labels: Option<&'a Lines>,
    pub(super) first: usize,
    pub(super) count: usize,
}

/// One entry of each of up to 16 × `V` vectors.
type Entries<const V: usize> = [[f32; LANES]; V];

vectorised! {
    /// scores = rows · weights. Both hold one model after another.
    pub(super) fn scores(rows: RowBlock<'_>, weights: &[f32], scores: &mut [f32]) {
        match (scores.len() / rows.count).div_ceil(LANES) {
            1 => scores_in::<1>(rows, weights, scores),
            2 => scores_in::<2>(rows, weights, scores),
            3 => scores_in::<3>(rows, weights, scores),
            _ => scores_in::<4>(rows, weights, scores),
        }
    }

    /// sums += rowsᵀ · factors, or the same with the rows' entries squared. Both hold one model after another, and
    /// a model has a factor for each row of the whole matrix.
    pub(super) fn add_column_sums(rows: RowBlock<'_>, factors: &[f32], squared: bool, sums: &mut [f64]) {
        let models = factors.len() / (rows.values.len() / rows.stride);
        match (models.div_ceil(LANES), squared) {
            (1, false) => column_sums_in::<1>(rows, factors, |z| z, sums),
            (2, false) => column_sums_in::<2>(rows, factors, |z| z, sums),
            (3, false) => column_sums_in::<3>(rows, factors, |z| z, sums),
            (_, false) => column_sums_in::<4>(rows, factors, |z| z, sums),
            (1, true) => column_sums_in::<1>(rows, factors, |z| z * z, sums),
            (2, true) => column_sums_in::<2>(rows, factors, |z| z * z, sums),
            (3, true) => column_sums_in::<3>(rows, factors, |z| z * z, sums),
            (_, true) => column_sums_in::<4>(rows, factors, |z| z * z, sums),
        }
    }

    /// target += scale · source, fused.
    pub(super) fn add_fused(target: &mut [f32], scale: f32, source: &[f32]) {
        for (target, source) in target.iter_mut().zip(source) {
            *target = scale.mul_add(*source, *target);
        }
    }
}

#[inline(always)]
fn scores_in<const V: usize>(rows: RowBlock<'_>, weights: &[f32], scores: &mut [f32]) {
    let width = weights.len() / (scores.len() / rows.count);
    let mut room = Aligned::zeros(V * LANES * width);
    let weights = interleave::<V>(weights, width, 0, &mut room);
    let mut tile = [[[0.0; LANES]; V]; TILE];
    for start in (0..rows.count).step_by(TILE) {
        // The last tile, and the last rows of a tile, overlap those before.
        let start = start.min(rows.count - TOGETHER);
        let count = TILE.min(rows.count - start);
        for at in (0..count).step_by(TOGETHER) {
            let at = at.min(count - TOGETHER);
            let first = rows.first + start + at;
            for later in
                rows.values[first * rows.stride..].chunks(rows.stride).skip(2 * TOGETHER).take(TOGETHER)
            {
                later[..rows.head].iter().step_by(LANES).for_each(prefetch);
            }
            let weights = &weights[..rows.head];
            // Spelt out, so that the compiler sees that the six are as long as the weights.
            let row = |row: usize| &rows.values[(first + row) * rows.stride..][..weights.len()];
            let values: [&[f32]; TOGETHER] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[[0.0; LANES]; V]; TOGETHER];
            for column in 0..weights.len() {
                let weights = weights[column];
                for row in 0..TOGETHER {
                    multiply_add(&mut sums[row], values[row][column], &weights);
                }
            }
            tile[at..at + TOGETHER].copy_from_slice(&sums);
        }
        if let Some(labels) = rows.labels {
            for (row, sums) in tile[..count].iter_mut().enumerate() {
                for &(column, z) in labels.line(rows.first + start + row) {
                    multiply_add(sums, z, &weights[column as usize]);
                }
            }
        }
        for (group, scores) in scores.chunks_mut(LANES * rows.count).enumerate().take(V) {
            for at in (0..count).step_by(LANES) {
                let mut square = [[0.0; LANES]; LANES];
                for (target, sums) in square.iter_mut().zip(&tile[at..]) {
                    *target = sums[group];
                }
                store(&square, scores, rows.count, start + at);
            }
        }
    }
}

#[inline(always)]
fn column_sums_in<const V: usize>(
    rows: RowBlock<'_>,
    factors: &[f32],
    value: impl Fn(f32) -> f32,
    sums: &mut [f64],
) {
    let all_rows = rows.values.len() / rows.stride;
    let width = sums.len() / (factors.len() / all_rows);
    let mut room = Aligned::zeros(V * LANES * PART);
    // The last group of columns overlaps the one before.
    let first_column = |group: usize| (group * TOGETHER).min(rows.head - TOGETHER);
    let mut groups = vec![[[[0.0; LANES]; V]; TOGETHER]; rows.head.div_ceil(TOGETHER)];
    let mut totals = vec![[[0.0; LANES]; V]; width];

    for first in (rows.first..rows.first + rows.count).step_by(PART) {
        let factors = interleave::<V>(factors, all_rows, first, &mut room);
        for (group, carried) in groups.iter_mut().enumerate() {
            let values = &rows.values[first * rows.stride + first_column(group)..];
            let mut sums = *carried;
            for (row, factors) in factors.iter().enumerate() {
                if let Some(in_next_part) = values.get((row + PART) * rows.stride) {
                    prefetch(in_next_part);
                }
                let values = &values[row * rows.stride..][..TOGETHER];
                for column in 0..TOGETHER {
                    multiply_add(&mut sums[column], value(values[column]), factors);
                }
            }
            *carried = sums;
        }
        if let Some(labels) = rows.labels {
            for (row, factors) in factors.iter().enumerate() {
                for &(column, z) in labels.line(first + row) {
                    multiply_add(&mut totals[column as usize], value(z), factors);
                }
            }
        }
    }
    for (group, sums) in groups.iter().enumerate() {
        totals[first_column(group)..][..TOGETHER].copy_from_slice(sums);
    }
    for (lane, sums) in sums.chunks_mut(width).enumerate().take(V * LANES) {
        for (sum, totals) in sums.iter_mut().zip(&totals) {
            *sum += f64::from(totals.as_flattened()[lane]);
        }
    }
}

/// Fills `room` with the vectors' entries from `first` on, each vector in one lane.
#[inline(always)]
fn interleave<'a, const V: usize>(
    vectors: &[f32],
    length: usize,
    first: usize,
    room: &'a mut [f32],
) -> &'a [Entries<V>] {
    let entries = room.as_chunks_mut::<LANES>().0.as_chunks_mut::<V>().0;
    for (group, vectors) in vectors.chunks(LANES * length).enumerate().take(V) {
        for (block, targets) in entries.chunks_mut(LANES).enumerate() {
            for (target, loaded) in targets.iter_mut().zip(&load(vectors, length, first + block * LANES)) {
                target[group] = *loaded;
            }
        }
    }
    entries
}

#[inline(always)]
fn multiply_add<const V: usize>(sums: &mut Entries<V>, z: f32, entries: &Entries<V>) {
    for (sums, entries) in sums.iter_mut().zip(entries) {
        *sums = from_fn(|lane| z.mul_add(entries[lane], sums[lane]));
    }
}
