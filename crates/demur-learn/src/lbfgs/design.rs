//! The matrix Z = [1 | X | Y] that all links share, in single precision, and the products with it.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::loss::Loss;
use super::shape::{BLOCK, Shape};
use super::sparse::{Lanes, Lines, Product, multiply_to_double, multiply_to_single};
use super::tall;
use crate::algebra::{multiply, outer_square};
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;

pub(crate) struct Design {
    pub(crate) shape: Shape,
    pub(super) loss: Loss,
    /// The square of the Newton decrement at which a model has converged.
    pub(super) tolerance: f64,
    /// Each column was multiplied by this, to bring it within ±1.
    scales: Vec<f64>,
    /// The penalty is ½ Σ penalty · weight², for weights on the scaled columns.
    pub(super) penalties: Vec<f64>,
    values: Values,
    /// The non-zeros of Y once more, if the matrix is dense and suits the loops of [`tall`].
    tall: Option<Lines>,
}

enum Values {
    /// Row by row.
    Dense(Vec<f32>),
    /// Kept both ways, so that each product only reads its vectors.
    Sparse { by_row: Lines, by_column: Lines },
}

/// The second moments of the columns under some weights of the rows.
pub(crate) enum Moments {
    /// The lower triangle of Σ weight · z zᵀ.
    Full(Mat<f64>),
    /// Its first column and its diagonal.
    Diagonal { sums: Vec<f64>, squares: Vec<f64> },
}

impl Design {
    pub(crate) fn new(problem: &Problem<'_>, loss: Loss, c: f64) -> Self {
        let (rows, head, labels) = (problem.rows(), 1 + problem.width(), problem.plan.label_inputs());
        let mut largest = vec![1.0_f64; head + labels];
        for row in 0..rows {
            problem.for_each_centred(row, |column, x| largest[1 + column] = largest[1 + column].max(x.abs()));
        }
        let scales: Vec<f64> = largest.iter().map(|largest| 1.0 / largest).collect();

        let varying = problem.plan.constants.iter().filter(|constant| constant.is_none()).count();
        let links_per_label = problem.plan.links.len().div_ceil(varying.max(1));
        let mut shape = Shape { rows, head, labels, links_per_label, stored: None };
        let values = if problem.is_sparse() {
            let label_values = problem.signs[..labels].iter().flatten().filter(|&&sign| sign >= 0).count();
            let mut by_row = Lines::with_capacity(rows, problem.features.stored() + rows + label_values);
            for row in 0..rows {
                visit_row(problem, &scales, row, |column, z| by_row.push(column, z));
                by_row.end_line();
            }
            shape.stored = Some(by_row.stored());
            Values::Sparse { by_column: by_row.transposed(scales.len()), by_row }
        } else {
            let mut values = vec![0.0; rows * scales.len()];
            let each_row = values.par_chunks_mut(scales.len()).enumerate().with_min_len(BLOCK);
            each_row
                .for_each(|(row, values)| visit_row(problem, &scales, row, |column, z| values[column] = z));
            Values::Dense(values)
        };
        let tall = match &values {
            Values::Dense(values) if tall::suits(rows, head, scales.len()) => sparse_labels(values, shape),
            _ => None,
        };
        let (tolerance, penalties) = (super::tolerance(c, rows), penalties(&scales, c));
        Self { shape, loss, tolerance, scales, penalties, values, tall }
    }

    /// Poses the problem for another C, to another tolerance.
    pub(crate) fn set_c(&mut self, c: f64, tolerance: f64) {
        (self.penalties, self.tolerance) = (penalties(&self.scales, c), tolerance);
    }

    pub(crate) fn rows(&self) -> usize {
        self.shape.rows
    }

    pub(crate) fn columns(&self) -> usize {
        self.scales.len()
    }

    /// The columns that every link uses: the intercept and the features.
    pub(crate) fn head(&self) -> usize {
        self.shape.head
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

    fn dense<'a>(&self, values: &'a [f32], width: usize) -> MatRef<'a, f32> {
        MatRef::from_row_major_slice(values, self.shape.rows, self.columns()).subcols(0, width)
    }

    /// These rows for the loops of [`tall`], if they suit the product.
    fn tall_rows(
        &self,
        width: usize,
        models: usize,
        first: usize,
        count: usize,
    ) -> Option<tall::RowBlock<'_>> {
        let (Values::Dense(values), Some(labels)) = (&self.values, &self.tall) else { return None };
        let labels = (width > self.head()).then_some(labels);
        let rows = tall::RowBlock { values, stride: self.columns(), head: self.head(), labels, first, count };
        tall::VECTORS.contains(&models).then_some(rows)
    }

    /// scores = Z · weights, on the first `width` columns. Both hold one model after another.
    pub(super) fn scores(&self, width: usize, weights: &[f32], scores: &mut [f32], lanes: &mut Lanes) {
        let models = weights.len() / width;
        if let Some(rows) = self.tall_rows(width, models, 0, self.rows()) {
            return tall::scores(rows, weights, scores);
        }
        match &self.values {
            Values::Dense(values) => multiply(
                MatMut::from_column_major_slice_mut(scores, self.shape.rows, models),
                self.dense(values, width),
                MatRef::from_column_major_slice(weights, width, models),
            ),
            Values::Sparse { by_row, .. } => {
                let product = Product {
                    matrix: by_row,
                    places: self.columns(),
                    lines: self.shape.rows,
                    squared: false,
                };
                multiply_to_single(product, weights, scores, lanes);
            }
        }
    }

    /// sums = Zᵀ · factors on the first `width` columns, or the same with Z's entries squared. Both hold one model
    /// after another.
    pub(super) fn column_sums(
        &self,
        width: usize,
        factors: &[f32],
        squared: bool,
        sums: &mut [f64],
        lanes: &mut Lanes,
    ) {
        let models = factors.len() / self.shape.rows;
        match &self.values {
            Values::Dense(values) => {
                let factor_matrix = MatRef::from_column_major_slice(factors, self.shape.rows, models);
                sums.fill(0.0);
                let mut part = vec![0.0; width * models];
                let mut squares = Vec::new();
                for (block, mut values) in values.chunks(BLOCK * self.columns()).enumerate() {
                    let is_whole = values.len() == BLOCK * self.columns();
                    if is_whole && let Some(rows) = self.tall_rows(width, models, block * BLOCK, BLOCK) {
                        tall::add_column_sums(rows, factors, squared, sums);
                        continue;
                    }
                    if squared {
                        squares.clear();
                        squares.extend(values.iter().map(|z| z * z));
                        values = &squares;
                    }
                    let rows = values.len() / self.columns();
                    multiply(
                        MatMut::from_column_major_slice_mut(&mut part, width, models),
                        MatRef::from_column_major_slice(values, self.columns(), rows).subrows(0, width),
                        factor_matrix.subrows(block * BLOCK, rows),
                    );
                    sums.iter_mut().zip(&part).for_each(|(sum, &part)| *sum += f64::from(part));
                }
            }
            Values::Sparse { by_column, .. } => {
                let product = Product { matrix: by_column, places: self.shape.rows, lines: width, squared };
                multiply_to_double(product, factors, sums, lanes);
            }
        }
    }

    /// The moments of the first `width` columns under one model's weights of the rows, as links start with them.
    pub(crate) fn moments(&self, width: usize, weights: &[f32]) -> Moments {
        if self.shape.starts_factored(width) {
            return self.full_moments(width, weights);
        }
        let (mut sums, mut squares, mut lanes) = (vec![0.0; width], vec![0.0; width], Lanes::default());
        self.column_sums(width, weights, false, &mut sums, &mut lanes);
        self.column_sums(width, weights, true, &mut squares, &mut lanes);
        Moments::Diagonal { sums, squares }
    }

    pub(super) fn full_moments(&self, width: usize, weights: &[f32]) -> Moments {
        let mut total = Mat::<f64>::zeros(width, width);
        let mut part = Mat::<f32>::zeros(width, width);
        let head = self.head();
        let mut label_rows = vec![0.0; if self.tall.is_some() { (width - head) * width } else { 0 }];
        let mut weighted = vec![0.0; BLOCK.min(self.shape.rows) * width];
        for (block, weights) in weights.chunks(BLOCK).enumerate() {
            for (at, (target, weight)) in weighted.chunks_mut(width).zip(weights).enumerate() {
                self.scaled_row(block * BLOCK + at, weight.sqrt(), target);
            }
            let factor =
                MatRef::from_column_major_slice(&weighted[..width * weights.len()], width, weights.len());
            match &self.tall {
                Some(labels) if width > head && weights.len() == BLOCK => {
                    outer_square(part.submatrix_mut(0, 0, head, head), factor.subrows(0, head));
                    label_rows.fill(0.0);
                    for (at, z) in weighted.chunks(width).enumerate() {
                        for &(column, _) in labels.line(block * BLOCK + at) {
                            let column = column as usize;
                            tall::add_fused(
                                &mut label_rows[(column - head) * width..][..width],
                                z[column],
                                z,
                            );
                        }
                    }
                    let label_rows = MatRef::from_row_major_slice(&label_rows, width - head, width);
                    part.subrows_mut(head, width - head).copy_from(label_rows);
                }
                _ => outer_square(part.as_mut(), factor),
            }
            for column in 0..width {
                let sums = total.col_as_slice_mut(column)[column..].iter_mut();
                for (sum, &part) in sums.zip(&part.col_as_slice(column)[column..]) {
                    *sum += f64::from(part);
                }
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
            Values::Sparse { by_row, .. } => {
                target.fill(0.0);
                for &(column, z) in by_row.line(row) {
                    if let Some(target) = target.get_mut(column as usize) {
                        *target = scale * z;
                    }
                }
            }
        }
    }
}

fn penalties(scales: &[f64], c: f64) -> Vec<f64> {
    let mut penalties: Vec<f64> = scales.iter().map(|scale| scale * scale / c).collect();
    penalties[0] = 0.0;
    penalties
}

/// The non-zeros of a dense matrix's label columns, unless they are too many to be worth it.
fn sparse_labels(values: &[f32], shape: Shape) -> Option<Lines> {
    let rows = || values.chunks(shape.columns());
    let count: usize = rows().map(|row| row[shape.head..].iter().filter(|&&z| z != 0.0).count()).sum();
    if 4 * count > shape.rows * shape.labels {
        return None;
    }
    let mut labels = Lines::with_capacity(shape.rows, count);
    for row in rows() {
        for (column, &z) in row.iter().enumerate().skip(shape.head) {
            labels.push(column, z);
        }
        labels.end_line();
    }
    Some(labels)
}

fn visit_row(problem: &Problem<'_>, scales: &[f64], row: usize, mut visit: impl FnMut(usize, f32)) {
    visit(0, 1.0);
    problem.for_each_centred(row, |column, x| visit(1 + column, (x * scales[1 + column]) as f32));
    for (label, column) in (1 + problem.width()..scales.len()).enumerate() {
        visit(column, problem.input(label, row) as f32);
    }
}

#[cfg(test)]
mod tests {
    use demur_core::{Random, Silent};
    use ndarray::Array2;

    use super::*;
    use crate::Chains;

    #[test]
    fn tall_products_have_the_bits_of_faers() {
        let mut random = Random::new(0, &["tall"]);
        let rows = 8192 + 77;
        let features = Array2::from_shape_simple_fn((rows, 40), || random.normal()).into();
        let labels =
            Array2::from_shape_simple_fn((rows, 9), || (!random.chance(0.05)).then(|| random.chance(0.1)))
                .into();
        let problem = Problem::new(&features, &labels, Some(Chains::new(2)), 0, true, &Silent).unwrap();
        let design = Design::new(&problem, Loss::Logistic, 1.0);
        assert_eq!(design.tall.is_some(), tall::suits(rows, 41, 50));
        let by_faer = Design { tall: None, ..Design::new(&problem, Loss::Logistic, 1.0) };

        for (width, models) in [(41, 2), (50, 3), (50, 17), (41, 40), (50, 64)] {
            let weights: Vec<f32> = (0..width * models).map(|_| random.normal() as f32).collect();
            let [found, expected] = [&design, &by_faer].map(|design| {
                let mut scores = vec![0.0; rows * models];
                design.scores(width, &weights, &mut scores, &mut Lanes::default());
                let sums = [false, true].map(|squared| {
                    let mut sums = vec![0.0; width * models];
                    design.column_sums(width, &scores, squared, &mut sums, &mut Lanes::default());
                    sums
                });
                let row_weights: Vec<f32> = scores[..rows].iter().map(|score| score.abs()).collect();
                let Moments::Full(moments) = design.full_moments(width, &row_weights) else { unreachable!() };
                (scores, sums, moments)
            });
            assert!(found == expected, "{width} columns, {models} models");
        }
    }
}
