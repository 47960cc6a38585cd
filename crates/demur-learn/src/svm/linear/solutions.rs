//! What the linear SVM's solvers are given, and how their solutions become a link's model.

use demur_core::Cancelled;

use super::inputs::{Features, Inputs};
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;
use crate::shuffle::Draws;
use crate::svm::folds::{InnerFolds, InnerSplit};
use crate::svm::platt;
use crate::svm::solver::TOLERANCE;

/// What all links share.
pub(super) struct Task<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) c: f64,
    pub(super) draws: Draws,
    inner_split: &'a InnerSplit,
    pub(super) features: Features,
}

/// The outcome of one of a link's problems, on its scaled [`Inputs`].
pub(super) struct Solution {
    pub(super) hyperplane: Hyperplane,
    pub(super) converged: bool,
}

impl<'a> Task<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, inner_split: &'a InnerSplit, c: f64) -> Self {
        Self {
            problem,
            c,
            draws: Draws::new(problem.rows(), problem.seed),
            inner_split,
            features: Features::new(problem),
        }
    }

    pub(super) fn inputs(&self, link: &Link) -> Inputs<'_> {
        Inputs::new(self.problem, &self.features, link, self.c)
    }

    pub(super) fn folds(&self, link: &Link) -> InnerFolds {
        self.inner_split.folds(&self.problem.signs[link.label])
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
        let (sigmoid, calibrated) = platt::calibrate(&scores, folds, TOLERANCE);
        let converged =
            calibrated && !self.features.underflows && solutions.iter().all(|solution| solution.converged);
        self.problem.progress.finish(link.label, converged)?;
        Ok(platt::apply(sigmoid, solutions.swap_remove(0).hyperplane.scaled(self.features.scale)))
    }
}
