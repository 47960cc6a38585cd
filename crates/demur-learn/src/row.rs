use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::problem::Problem;
use crate::simd::{self, sum_pairs, vectorised};

/// One training row's centred features, as the SVMs use and keep them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Row {
    Dense(Vec<f64>),
    /// Pairs of column and value.
    Sparse(Vec<(u32, f64)>),
}

impl Row {
    pub(crate) fn all(problem: &Problem<'_>) -> Vec<Self> {
        let one = |row| {
            if problem.is_sparse() {
                let mut pairs = Vec::new();
                problem.for_each_centred(row, |column, x| {
                    pairs.extend((x != 0.0).then_some((column as u32, x)))
                });
                pairs.shrink_to_fit();
                Self::Sparse(pairs)
            } else {
                let mut values = vec![0.0; problem.width()];
                problem.for_each_centred(row, |column, x| values[column] = x);
                Self::Dense(values)
            }
        };
        (0..problem.rows()).into_par_iter().with_min_len(256).map(one).collect()
    }

    pub(crate) fn squared_norm(&self) -> f64 {
        match self {
            Self::Dense(values) => simd::dot(values, values),
            Self::Sparse(pairs) => pairs.iter().map(|(_, x)| x * x).sum(),
        }
    }

    pub(crate) fn dot(&self, other: &[f64]) -> f64 {
        match self {
            Self::Dense(values) => simd::dot(values, other),
            Self::Sparse(pairs) => pairs.iter().map(|&(column, x)| x * other[column as usize]).sum(),
        }
    }

    /// target += scale · self
    pub(crate) fn add_to(&self, target: &mut [f64], scale: f64) {
        match self {
            Self::Dense(values) => simd::add_scaled(target, scale, values),
            Self::Sparse(pairs) => pairs.iter().for_each(|&(column, x)| target[column as usize] += scale * x),
        }
    }

    /// ‖self − other‖², given ‖other‖².
    pub(crate) fn squared_distance(&self, other: &[f64], squared_norm: f64) -> f64 {
        match self {
            Self::Dense(values) => squared_distance(values, other),
            Self::Sparse(pairs) => {
                let own: f64 = pairs.iter().map(|&(column, x)| x * (x - 2.0 * other[column as usize])).sum();
                (squared_norm + own).max(0.0)
            }
        }
    }
}

vectorised! {
    fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
        sum_pairs(a, b, |a, b| (a - b) * (a - b))
    }
}
