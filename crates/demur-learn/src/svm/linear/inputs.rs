//! One link's rows, as the linear SVM's solvers read them.

use std::array::from_fn;

use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};
use crate::row::Row;
use crate::simd::prefetch;

/// A link's inputs: the features that all links share, then its earlier labels.
pub(super) struct Inputs<'a> {
    features: &'a [Row],
    /// Empty if the link has none. Their columns follow the features'.
    labels: Vec<Row>,
    pub(super) width: usize,
    pub(super) squared_norms: Vec<f64>,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(problem: &Problem<'_>, features: &'a [Row], link: &Link) -> Self {
        let mut squared_norms: Vec<f64> = features.iter().map(Row::squared_norm).collect();
        let mut labels = Vec::new();
        if !link.earlier.is_empty() {
            labels.reserve_exact(features.len());
            for (row, squared_norm) in squared_norms.iter_mut().enumerate() {
                let values = link.earlier().map(|label| problem.input(label, row));
                let pairs = (problem.width() as u32..).zip(values).filter(|&(_, value)| value != 0.0);
                let inputs = Row::Sparse(pairs.collect());
                *squared_norm += inputs.squared_norm();
                labels.push(inputs);
            }
        }
        Self { features, labels, width: problem.width() + link.earlier.len(), squared_norms }
    }

    pub(super) fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        self.features[row].dot(weights) + self.labels.get(row).map_or(0.0, |labels| labels.dot(weights))
    }

    pub(super) fn score(&self, row: usize, hyperplane: &Hyperplane) -> f64 {
        self.dot(row, &hyperplane.weights) + hyperplane.intercept
    }

    /// A sparse row's pairs of column and value: those of the features, and those of the labels.
    #[inline(always)]
    fn parts(&self, row: usize) -> [&[(u32, f64)]; 2] {
        let features = self.features[row].pairs().expect("only sparse rows are taken in lanes");
        [features, self.labels.get(row).and_then(Row::pairs).unwrap_or_default()]
    }

    /// A sparse row's products with `N` interleaved vectors.
    #[inline(always)]
    pub(super) fn dot_lanes<const N: usize>(&self, row: usize, weights: &[[f64; N]]) -> [f64; N] {
        let mut sums = [0.0; N];
        for pairs in self.parts(row) {
            let (twos, rest) = pairs.as_chunks::<2>();
            for &[(a, x), (b, y)] in twos {
                let (a, b) = (&weights[a as usize], &weights[b as usize]);
                sums = from_fn(|lane| sums[lane] + (x * a[lane] + y * b[lane]));
            }
            for &(a, x) in rest {
                let a = &weights[a as usize];
                sums = from_fn(|lane| sums[lane] + x * a[lane]);
            }
        }
        sums
    }

    /// Adds a multiple of a sparse row to each of `N` interleaved vectors.
    #[inline(always)]
    pub(super) fn add_lanes<const N: usize>(&self, row: usize, weights: &mut [[f64; N]], scales: [f64; N]) {
        for pairs in self.parts(row) {
            for &(column, x) in pairs {
                let weights = &mut weights[column as usize];
                *weights = from_fn(|lane| weights[lane] + x * scales[lane]);
            }
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_header(&self, row: usize) {
        prefetch(&self.features[row]);
        prefetch(&self.squared_norms[row]);
    }

    /// Fetches the start of the row. The processor follows on from there.
    #[inline(always)]
    pub(super) fn prefetch_values(&self, row: usize) {
        const LINES: usize = 8;
        let pairs = self.features[row].pairs().unwrap_or_default();
        // Always as many, since a loop that ended with the row would be mispredicted.
        for line in 0..LINES {
            if let Some(pair) = pairs.get((4 * line).min(pairs.len().wrapping_sub(1))) {
                prefetch(pair);
            }
        }
    }

    /// target += scale · row
    pub(super) fn add_to(&self, row: usize, target: &mut [f64], scale: f64) {
        self.features[row].add_to(target, scale);
        if let Some(labels) = self.labels.get(row) {
            labels.add_to(target, scale);
        }
    }

    /// A row's pairs of column and value from left to right, if the features are sparse.
    pub(super) fn pairs(&self, row: usize) -> Option<impl Iterator<Item = &(u32, f64)>> {
        let labels = self.labels.get(row).and_then(Row::pairs).unwrap_or_default();
        Some(self.features[row].pairs()?.iter().chain(labels))
    }

    /// How many passes of coordinate descent take as long as the interior-point method does.
    pub(super) fn break_even(&self, signs: &[i8]) -> usize {
        let (rows, width) = (self.features.len() as f64, self.width as f64);
        let stored = self.features.iter().chain(&self.labels).map(Row::stored).sum::<usize>() as f64 / rows;
        // Rough nanoseconds for one row: its product with a vector, and its share of the system's matrix.
        let (product, square) = if self.pairs(0).is_some() {
            (stored, stored * stored / 2.0)
        } else {
            (stored / 5.0, width * width / 50.0)
        };
        let (positives, negatives) = class_sizes(signs);
        let working_share = ((3.0 * positives.min(negatives) + 4.0 * width) / rows).min(1.0);
        let iteration = working_share * (40.0 + 5.0 * product + square) + width.powi(3) / 90.0 / rows;
        (15.0 * iteration / (15.0 + 2.0 * product)) as usize + 3
    }
}
