//! The matrix Z = [1 | X | Y] that all links share, in single precision, and the products with it.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::algebra::{multiply, outer_square};
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;
use crate::simd::{LANES, vectorised};

/// Rows whose products are summed in single precision. A block of a dense matrix also stays in cache.
pub(super) const BLOCK: usize = 512;

pub(super) struct Design {
    rows: usize,
    head: usize,
    pub(super) c: f64,
    /// Each column was multiplied by this, to bring it within ±1.
    scales: Vec<f64>,
    /// The penalty is ½ Σ penalty · weight², for weights on the scaled columns.
    pub(super) penalties: Vec<f64>,
    values: Values,
}

enum Values {
    /// Row by row.
    Dense(Vec<f32>),
    /// Pairs of column and value, and where each row's pairs start.
    Sparse { starts: Vec<usize>, entries: Vec<(u32, f32)> },
}

/// The second moments of the columns under some weights of the rows.
pub(super) enum Moments {
    /// The lower triangle of Σ weight · z zᵀ.
    Full(Mat<f64>),
    /// Its first column and its diagonal.
    Diagonal { sums: Vec<f64>, squares: Vec<f64> },
}

/// Whether a Cholesky factor of the Hessian is worth its time and memory.
pub(super) fn uses_hessian(columns: usize, sparse: bool) -> bool {
    columns <= if sparse { 256 } else { 2048 }
}

impl Design {
    pub(super) fn new(problem: &Problem<'_>, c: f64) -> Self {
        let (rows, head, labels) = (problem.rows(), 1 + problem.plan.features, problem.plan.label_inputs());
        let mut largest = vec![1.0_f64; head + labels];
        for row in 0..rows {
            problem.for_each_centred(row, |column, x| largest[1 + column] = largest[1 + column].max(x.abs()));
        }
        let scales: Vec<f64> = largest.iter().map(|largest| 1.0 / largest).collect();
        let mut penalties: Vec<f64> = scales.iter().map(|scale| scale * scale / c).collect();
        penalties[0] = 0.0;

        let values = if problem.is_sparse() {
            let mut starts = vec![0];
            let mut entries = Vec::with_capacity(problem.features.stored() + rows);
            for row in 0..rows {
                visit_row(problem, &scales, row, |column, z| {
                    entries.extend((z != 0.0).then_some((column as u32, z)))
                });
                starts.push(entries.len());
            }
            Values::Sparse { starts, entries }
        } else {
            let mut values = vec![0.0; rows * scales.len()];
            let each_row = values.par_chunks_mut(scales.len()).enumerate().with_min_len(BLOCK);
            each_row
                .for_each(|(row, values)| visit_row(problem, &scales, row, |column, z| values[column] = z));
            Values::Dense(values)
        };
        Self { rows, head, c, scales, penalties, values }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn columns(&self) -> usize {
        self.scales.len()
    }

    /// The columns that every link uses: the intercept and the features.
    pub(super) fn head(&self) -> usize {
        self.head
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.values, Values::Sparse { .. })
    }

    pub(super) fn hyperplane(&self, weights: &[f64], link: &Link) -> Hyperplane {
        let columns = (1..self.head).chain(link.earlier().map(|label| self.head + label));
        Hyperplane {
            intercept: weights[0],
            weights: columns.map(|at| weights[at] * self.scales[at]).collect(),
        }
    }

    fn dense<'a>(&self, values: &'a [f32], width: usize) -> MatRef<'a, f32> {
        MatRef::from_row_major_slice(values, self.rows, self.columns()).subcols(0, width)
    }

    /// scores = Z · weights, on the first `width` columns. Both hold one model after another.
    pub(super) fn scores(&self, width: usize, weights: &[f32], scores: &mut [f32]) {
        let models = weights.len() / width;
        match &self.values {
            Values::Dense(values) => multiply(
                MatMut::from_column_major_slice_mut(scores, self.rows, models),
                self.dense(values, width),
                MatRef::from_column_major_slice(weights, width, models),
            ),
            Values::Sparse { starts, entries } => {
                let mut lanes = vec![[0.0; LANES]; self.columns()];
                for (weights, scores) in
                    weights.chunks(LANES * width).zip(scores.chunks_mut(LANES * self.rows))
                {
                    for (lane, weights) in weights.chunks(width).enumerate() {
                        lanes.iter_mut().zip(weights).for_each(|(lanes, &weight)| lanes[lane] = weight);
                    }
                    sparse_scores(starts, entries, &lanes, scores);
                }
            }
        }
    }

    /// Zᵀ · factors on the first `width` columns, or the same with Z's entries squared. Both hold one model
    /// after another.
    pub(super) fn column_sums(&self, width: usize, factors: &[f32], squared: bool) -> Vec<f64> {
        let models = factors.len() / self.rows;
        let mut sums = vec![0.0; width * models];
        match &self.values {
            Values::Dense(values) => {
                let factors = MatRef::from_column_major_slice(factors, self.rows, models);
                let mut part = vec![0.0; width * models];
                let mut squares = Vec::new();
                for (block, mut values) in values.chunks(BLOCK * self.columns()).enumerate() {
                    if squared {
                        squares.clear();
                        squares.extend(values.iter().map(|z| z * z));
                        values = &squares;
                    }
                    let rows = values.len() / self.columns();
                    multiply(
                        MatMut::from_column_major_slice_mut(&mut part, width, models),
                        MatRef::from_column_major_slice(values, self.columns(), rows).subrows(0, width),
                        factors.subrows(block * BLOCK, rows),
                    );
                    sums.iter_mut().zip(&part).for_each(|(sum, &part)| *sum += f64::from(part));
                }
            }
            Values::Sparse { starts, entries } => {
                for (factors, sums) in factors.chunks(LANES * self.rows).zip(sums.chunks_mut(LANES * width)) {
                    let mut lanes = vec![[0.0; LANES]; self.columns()];
                    sparse_sums(starts, entries, factors, squared, &mut lanes);
                    for (lane, sums) in sums.chunks_mut(width).enumerate() {
                        sums.iter_mut().zip(&lanes).for_each(|(sum, lanes)| *sum = lanes[lane]);
                    }
                }
            }
        }
        sums
    }

    /// The moments of the first `width` columns under one model's weights of the rows.
    pub(super) fn moments(&self, width: usize, weights: &[f32]) -> Moments {
        if !uses_hessian(width, self.is_sparse()) {
            let [sums, squares] = [false, true].map(|squared| self.column_sums(width, weights, squared));
            return Moments::Diagonal { sums, squares };
        }
        let mut total = Mat::<f64>::zeros(width, width);
        let mut part = Mat::<f32>::zeros(width, width);
        let mut weighted = vec![0.0; BLOCK.min(self.rows) * width];
        for (block, weights) in weights.chunks(BLOCK).enumerate() {
            for (at, (target, weight)) in weighted.chunks_mut(width).zip(weights).enumerate() {
                self.scaled_row(block * BLOCK + at, weight.sqrt(), target);
            }
            let factor =
                MatRef::from_column_major_slice(&weighted[..width * weights.len()], width, weights.len());
            outer_square(part.as_mut(), factor);
            for column in 0..width {
                let sums = total.col_as_slice_mut(column)[column..].iter_mut();
                sums.zip(&part.col_as_slice(column)[column..])
                    .for_each(|(sum, &part)| *sum += f64::from(part));
            }
        }
        Moments::Full(total)
    }

    fn scaled_row(&self, row: usize, scale: f32, target: &mut [f32]) {
        match &self.values {
            Values::Dense(values) => {
                target
                    .iter_mut()
                    .zip(&values[row * self.columns()..])
                    .for_each(|(target, z)| *target = scale * z);
            }
            Values::Sparse { starts, entries } => {
                target.fill(0.0);
                for &(column, z) in &entries[starts[row]..starts[row + 1]] {
                    if let Some(target) = target.get_mut(column as usize) {
                        *target = scale * z;
                    }
                }
            }
        }
    }
}

fn visit_row(problem: &Problem<'_>, scales: &[f64], row: usize, mut visit: impl FnMut(usize, f32)) {
    visit(0, 1.0);
    problem.for_each_centred(row, |column, x| visit(1 + column, (x * scales[1 + column]) as f32));
    for (label, column) in (1 + problem.plan.features..scales.len()).enumerate() {
        visit(column, problem.input(label, row) as f32);
    }
}

// One lane for each model, so that a stored value costs one vector operation.
vectorised! {
    fn sparse_scores(starts: &[usize], entries: &[(u32, f32)], weights: &[[f32; LANES]], scores: &mut [f32]) {
        let rows = starts.len() - 1;
        for (row, span) in starts.windows(2).enumerate() {
            let mut sums = [0.0; LANES];
            for &(column, z) in &entries[span[0]..span[1]] {
                let weights = &weights[column as usize];
                for lane in 0..LANES {
                    sums[lane] += z * weights[lane];
                }
            }
            scores[row..].iter_mut().step_by(rows).zip(&sums).for_each(|(score, &sum)| *score = sum);
        }
    }

    fn sparse_sums(starts: &[usize], entries: &[(u32, f32)], factors: &[f32], squared: bool, sums: &mut [[f64; LANES]]) {
        let rows = starts.len() - 1;
        let mut lanes = [0.0; LANES];
        for (row, span) in starts.windows(2).enumerate() {
            lanes.iter_mut().zip(factors[row..].iter().step_by(rows)).for_each(|(lane, &x)| *lane = f64::from(x));
            for &(column, z) in &entries[span[0]..span[1]] {
                let z = f64::from(if squared { z * z } else { z });
                let sums = &mut sums[column as usize];
                *sums = std::array::from_fn(|lane| sums[lane] + z * lanes[lane]);
            }
        }
    }
}
