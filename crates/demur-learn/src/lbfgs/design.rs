//! The matrix Z = [1 | X | Y] that all links share, in single precision, and the products with it.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::loss::Loss;
use super::products::{
    BLOCK, DenseRows, TOGETHER, Vectors, add_dense_sums, add_sparse, dense_scores, interleave,
};
use super::shape::Shape;
use crate::algebra::outer_square;
use crate::fitted::Hyperplane;
use crate::lines::Lines;
use crate::plan::Link;
use crate::problem::Problem;
use crate::simd::add_scaled_single;

pub(crate) struct Design {
    pub(crate) shape: Shape,
    pub(super) loss: Loss,
    /// The square of the Newton decrement at which a model has converged.
    pub(super) tolerance: f64,
    /// Each column was multiplied by this, to bring it within ±1.
    scales: Vec<f64>,
    /// The penalty is ½ Σ penalty · weight², for weights on the scaled columns.
    pub(super) penalties: Vec<f64>,
    /// [1 | X] row by row, if the features are dense. [`TOGETHER`] rows of zeros follow.
    dense: Option<Vec<f32>>,
    /// All other values. They are kept both ways, so that each product only reads its vectors.
    by_row: Lines,
    /// One for each band of rows, whose part of the vectors stays in cache.
    by_column: Vec<Lines>,
}

/// The second moments of the columns under some weights of the rows.
pub(crate) enum Moments {
    /// The lower triangle of Σ weight · z zᵀ.
    Full(Mat<f64>),
    /// Its first column and its diagonal.
    Diagonal { sums: Vec<f64>, squares: Vec<f64> },
}

/// What is summed over the rows of each column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Summand {
    Values,
    Squares,
    /// The squares, of which a tall dense matrix leaves most rows out.
    SomeSquares,
}

impl Design {
    pub(crate) fn new(problem: &Problem<'_>, loss: Loss, c: f64) -> Self {
        let (rows, head, labels) = (problem.rows(), 1 + problem.width(), problem.plan.label_inputs());
        let mut largest = vec![1.0_f64; head + labels];
        for row in 0..rows {
            problem.for_each_centred(row, |column, x| largest[1 + column] = largest[1 + column].max(x.abs()));
        }
        let scales: Vec<f64> = largest.iter().map(|largest| 1.0 / largest).collect();

        let dense = (!problem.is_sparse()).then(|| {
            let mut values = vec![0.0; (rows + TOGETHER) * head];
            values[..rows * head].par_chunks_mut(head).enumerate().with_min_len(BLOCK).for_each(
                |(row, z)| {
                    z[0] = 1.0;
                    problem
                        .for_each_centred(row, |column, x| z[1 + column] = (x * scales[1 + column]) as f32);
                },
            );
            values
        });
        let label_values = problem.signs[..labels].iter().flatten().filter(|&&sign| sign >= 0).count();
        let capacity = label_values + if dense.is_none() { rows + problem.features.stored() } else { 0 };
        let by_row = Lines::new(rows, capacity, |row, lines| {
            if dense.is_none() {
                lines.push(0, 1.0);
                problem.for_each_centred(row, |column, x| lines.push(1 + column, x * scales[1 + column]));
            }
            (0..labels).for_each(|label| lines.push(head + label, problem.input(label, row)));
        });

        let varying = problem.plan.constants.iter().filter(|constant| constant.is_none()).count();
        let links_per_label = problem.plan.links.len().div_ceil(varying.max(1));
        let stored = dense.is_none().then_some(by_row.stored());
        // A band must hold many values for each column, or most of its time would go into starting them.
        let band = (32 * scales.len() * rows / by_row.stored().max(1)).max(2048);
        Self {
            shape: Shape { rows, head, labels, links_per_label, stored },
            loss,
            tolerance: tolerance(c, rows),
            penalties: penalties(&scales, c),
            by_column: (0..rows)
                .step_by(band)
                .map(|first| by_row.transposed(first..rows.min(first + band), scales.len()))
                .collect(),
            by_row,
            scales,
            dense,
        }
    }

    /// Poses the problem for another C, to another tolerance.
    pub(crate) fn set_c(&mut self, c: f64, tolerance: f64) {
        (self.penalties, self.tolerance) = (penalties(&self.scales, c), tolerance);
    }

    pub(crate) fn hyperplane(&self, weights: &[f64], link: &Link) -> Hyperplane {
        let columns = (1..self.shape.head).chain(link.earlier().map(|label| self.shape.head + label));
        Hyperplane {
            intercept: weights[0],
            weights: columns.map(|at| weights[at] * self.scales[at]).collect(),
        }
    }

    /// The reverse of [`hyperplane`](Self::hyperplane), for a link without earlier labels.
    pub(crate) fn weights(&self, hyperplane: &Hyperplane) -> Vec<f64> {
        let weights = hyperplane.weights.iter().zip(&self.scales[1..]).map(|(weight, scale)| weight / scale);
        [hyperplane.intercept].into_iter().chain(weights).collect()
    }

    /// Each `step`-th block of the dense rows, and for each of some groups its share of the next such block.
    fn dense_blocks(
        &self,
        step: usize,
        groups: usize,
    ) -> impl Iterator<Item = (Range<usize>, &[f32], Vec<&[f32]>)> {
        let (Shape { rows, head, .. }, dense) = (self.shape, self.dense.as_deref().unwrap_or_default());
        (0..if dense.is_empty() { 0 } else { rows }).step_by(step * BLOCK).map(move |first| {
            let next = dense.get((first + step * BLOCK) * head..).unwrap_or_default();
            let mut shares = Vec::from_iter(next.chunks((BLOCK * head).div_ceil(groups.max(1))).take(groups));
            shares.resize(groups, &dense[..0]);
            let end = rows.min(first + BLOCK);
            (first..end, &dense[first * head..(end + TOGETHER) * head], shares)
        })
    }

    /// rows = Z · columns, in each group. Columns past the first `width` must be 0.
    pub(super) fn scores(&self, width: usize, groups: &mut [&mut Vectors]) {
        let head = self.shape.head;
        for (block, values, shares) in self.dense_blocks(1, groups.len()) {
            for (Vectors { lanes, columns, rows }, ahead) in
                groups.iter_mut().map(|group| &mut **group).zip(shares)
            {
                let scores = &mut rows[block.start * *lanes..block.end * *lanes];
                dense_scores(*lanes, DenseRows { values, width: head, ahead }, columns, scores);
                if width > head {
                    add_sparse(*lanes, &self.by_row, block.start, false, columns, scores);
                }
            }
        }
        for group in groups.iter_mut().filter(|_| self.dense.is_none()) {
            group.rows.fill(0.0);
            add_sparse(group.lanes, &self.by_row, 0, false, &group.columns, &mut group.rows);
        }
    }

    /// columns = Zᵀ · rows, in each group. The `wanted` columns start with the intercept or with the labels.
    pub(super) fn column_sums(&self, wanted: Range<usize>, summand: Summand, groups: &mut [&mut Vectors]) {
        let (head, squared) = (self.shape.head, summand != Summand::Values);
        for group in groups.iter_mut() {
            let sums = &mut group.columns[wanted.start * group.lanes..wanted.end * group.lanes];
            sums.fill(0.0);
            for band in &self.by_column {
                add_sparse(group.lanes, band, wanted.start, squared, &group.rows, sums);
            }
        }
        if wanted.start > 0 || self.dense.is_none() {
            return;
        }
        let mut totals = Vec::from_iter(groups.iter().map(|group| vec![0.0; head * group.lanes]));
        let step = if summand == Summand::SomeSquares { self.shape.blocks_per_sample() } else { 1 };
        for (block, values, shares) in self.dense_blocks(step, groups.len()) {
            let squares = squared.then(|| Vec::from_iter(values.iter().map(|z| z * z)));
            for ((group, totals), ahead) in groups.iter().zip(&mut totals).zip(shares) {
                let rows = DenseRows { values: squares.as_deref().unwrap_or(values), width: head, ahead };
                let factors = &group.rows[block.start * group.lanes..block.end * group.lanes];
                add_dense_sums(group.lanes, rows, factors, totals);
            }
        }
        for (group, totals) in groups.iter_mut().zip(totals) {
            group.columns.iter_mut().zip(totals).for_each(|(sum, total)| *sum = total as f32);
        }
    }

    /// The sums of the first `width` columns, under one model's factors for the rows.
    pub(super) fn sums_of_one(&self, width: usize, factors: &[f32], summand: Summand) -> Vec<f64> {
        let mut vectors = Vectors::single(self.shape.rows, self.shape.columns());
        interleave(&[factors], &mut vectors.rows);
        self.column_sums(0..width, summand, &mut [&mut vectors]);
        vectors.columns_in(width, &[0]).remove(0)
    }

    /// The moments of the first `width` columns under one model's weights of the rows, as links start with them.
    pub(crate) fn moments(&self, width: usize, weights: &[f32]) -> Moments {
        if self.shape.starts_factored(width) {
            return self.full_moments(width, weights);
        }
        let [sums, squares] =
            [Summand::Values, Summand::Squares].map(|summand| self.sums_of_one(width, weights, summand));
        Moments::Diagonal { sums, squares }
    }

    pub(super) fn full_moments(&self, width: usize, weights: &[f32]) -> Moments {
        /// Rows in one product.
        const BLOCK: usize = 512;
        let (dense, head) = self.dense.as_ref().map_or((&[][..], 0), |dense| (dense, self.shape.head));
        let mut total = Mat::<f64>::zeros(width, width);
        // A block's sums for the dense columns. Beside their square are their products with each sparse column.
        let mut part = vec![0.0; width * head];
        let mut weighted = Vec::new();
        for (block, weights) in weights.chunks(BLOCK).enumerate() {
            weighted.clear();
            part.fill(0.0);
            for (row, &weight) in (block * BLOCK..).zip(weights).filter(|&(_, &weight)| weight != 0.0) {
                let (values, root) = (&dense[row * head..][..head], weight.sqrt());
                weighted.extend(values.iter().map(|z| root * z));
                let entries = self.by_row.line(row);
                let entries = &entries[..entries.partition_point(|&(column, _)| (column as usize) < width)];
                for (at, &(column, z)) in entries.iter().enumerate() {
                    add_scaled_single(&mut part[column as usize * head..][..head], weight * z, values);
                    let (sums, scale) = (total.col_as_slice_mut(column as usize), f64::from(weight * z));
                    entries[at..].iter().for_each(|&(other, z)| sums[other as usize] += scale * f64::from(z));
                }
            }
            let mut part = MatMut::from_row_major_slice_mut(&mut part, width, head);
            let factor = MatRef::from_column_major_slice(&weighted, head, weighted.len() / head.max(1));
            outer_square(part.as_mut().subrows_mut(0, head), factor);
            for column in 0..head {
                let sums = total.col_as_slice_mut(column).iter_mut().zip(part.as_ref().col(column).iter());
                sums.skip(column).for_each(|(sum, &part)| *sum += f64::from(part));
            }
        }
        Moments::Full(total)
    }
}

fn penalties(scales: &[f64], c: f64) -> Vec<f64> {
    let mut penalties: Vec<f64> = scales.iter().map(|scale| scale * scale / c).collect();
    penalties[0] = 0.0;
    penalties
}

/// The square of the Newton decrement λ at which a model has converged.
pub(crate) fn tolerance(c: f64, rows: usize) -> f64 {
    // Near the optimum, λ bounds the error in a training row's probability by λ/2, or under the squared hinge that in
    // its score by λ/√2. The usual error is a tenth of that. The rest of the way to 1e-3 is room for L-BFGS to
    // underestimate λ.
    const DECREMENT: f64 = 3e-4;
    // Only the penalty holds the weights in directions that the training rows hardly cover, so the error in a new row
    // grows with the root of C.
    let tolerance = DECREMENT * DECREMENT / c.clamp(1.0, 100.0);
    // Rounding in the scores of very many rows adds up to more than the usual tolerance.
    tolerance.max(1e-12 * rows as f64)
}
