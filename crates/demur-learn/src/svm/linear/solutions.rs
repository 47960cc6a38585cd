//! What the linear SVM's solvers are given, and how their solutions become a link's model.

use super::inputs::Inputs;
use super::shuffle::Draws;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;
use crate::progress::Cancelled;
use crate::row::Row;
use crate::svm::folds::{Dealer, InnerFolds};
use crate::svm::machine::TOLERANCE;
use crate::svm::platt::Sigmoid;

/// What all links share.
pub(super) struct Task<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) c: f64,
    pub(super) draws: Draws,
    dealer: &'a Dealer,
    rows: Vec<Row>,
}

/// The outcome of one of a link's problems.
pub(super) struct Solution {
    pub(super) hyperplane: Hyperplane,
    pub(super) converged: bool,
}

impl<'a> Task<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, dealer: &'a Dealer, c: f64) -> Self {
        Self { problem, c, draws: Draws::new(problem.rows(), problem.seed), dealer, rows: Row::all(problem) }
    }

    pub(super) fn inputs(&self, link: &Link) -> Inputs<'_> {
        Inputs::new(self.problem, &self.rows, link)
    }

    pub(super) fn folds(&self, link: &Link) -> InnerFolds {
        self.dealer.deal(&self.problem.signs[link.label])
    }

    /// Calibrates the first of the solutions, one for each of the folds' problems, on the others' scores.
    pub(super) fn finish(
        &self,
        link: &Link,
        inputs: &Inputs<'_>,
        folds: &InnerFolds,
        mut solutions: Vec<Solution>,
    ) -> Result<Hyperplane, Cancelled> {
        let scores = folds.scores(|problem, rows| {
            let hyperplane = &solutions[problem].hyperplane;
            Ok(rows.iter().map(|&row| inputs.score(row, hyperplane)).collect())
        })?;
        let (sigmoid, calibrated) = Sigmoid::calibrate(&scores, folds, TOLERANCE);
        let converged = calibrated && solutions.iter().all(|solution| solution.converged);
        self.problem.progress.finish(link.label, converged)?;
        Ok(sigmoid.apply(solutions.swap_remove(0).hyperplane))
    }
}
