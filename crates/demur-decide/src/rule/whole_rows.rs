//! Rules that leave whole rows, by how uncertain their probabilities are.

use ndarray::{ArrayView1, ArrayView2};

use super::{Levels, Rule, TestFold};
use crate::Error;

/// Leaves whole rows, by their label nearest to one half.
#[derive(Clone, Copy, Debug)]
pub struct LeastCertain;

impl Rule for LeastCertain {
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        by_priority(fold.probabilities, |row| row.iter().map(|&p| p.min(1.0 - p)).fold(0.0, f64::max))
    }
}

/// Leaves whole rows, by the sum of their labels' entropies, after Park and Simoff (2015).
#[derive(Clone, Copy, Debug)]
pub struct Entropy;

impl Rule for Entropy {
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        let term = |p: f64| if p > 0.0 { -p * p.ln() } else { 0.0 };
        by_priority(fold.probabilities, |row| row.iter().map(|&p| term(p) + term(1.0 - p)).sum())
    }
}

fn by_priority(
    probabilities: ArrayView2<'_, f64>,
    priority: impl Fn(ArrayView1<'_, f64>) -> f64,
) -> Result<Levels, Error> {
    Error::check_matrix(probabilities, probabilities.ncols())?;
    Levels::whole_rows(&probabilities.rows().into_iter().map(priority).collect::<Vec<_>>())
}
