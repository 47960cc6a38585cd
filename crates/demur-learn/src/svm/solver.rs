//! Solvers that take a link's problems one after another, and the tolerance that every SVM solver meets.

use demur_core::Cancelled;
use demur_core::platt::Sigmoid;

use super::folds::InnerFolds;
use super::platt;
use crate::progress::Progress;

/// The largest violation of the optimality conditions that is let pass, as in LIBSVM.
pub(super) const TOLERANCE: f64 = 1e-3;

/// A tighter tolerance than `present`, if scores like these call for one.
///
/// A kernel that can hardly tell the classes apart gives scores that differ by less than the usual tolerance.
/// Platt's slope would blow the solver's error up into probabilities, so the tolerance follows the scores'
/// standard deviation, down to a tenth of the usual one. Single precision would allow little more.
pub(super) fn tighter_tolerance(present: f64, c: f64, scores: &[f64]) -> Option<f64> {
    let wanted = (ndarray::aview1(scores).std(0.0) / 50.0).max(1e-4 * c.max(1.0));
    (wanted < present / 1.5).then_some(wanted)
}

/// A solver for one link. It learns from the rows whose sign is not 0, among which are both classes.
pub(super) trait DualSolver: Sized {
    /// Called once, with all the link's rows.
    fn solve(&mut self, signs: &[i8]) -> Result<Dual, Cancelled>;

    /// Called afterwards for each inner fold: solves without its rows, and scores them.
    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Result<Vec<f64>, Cancelled>;

    /// The tolerance to which it solves.
    fn tolerance(&self) -> f64;

    /// Whether every solution so far met the tolerance.
    fn converged(&self) -> bool;

    /// Solves a link of this label, and fits the sigmoid for its scores.
    fn calibrated(
        mut self,
        label: usize,
        folds: &InnerFolds,
        progress: &Progress<'_>,
    ) -> Result<(Dual, Sigmoid), Cancelled> {
        let solution = self.solve(folds.signs())?;
        let scores = folds.scores(|problem, rows| self.score_held_out(&folds.problems[problem], rows))?;
        let (sigmoid, calibrated) = platt::calibrate(&scores, folds, self.tolerance());
        progress.finish(label, calibrated && self.converged())?;
        Ok((solution, sigmoid))
    }
}

/// A solution of the dual problem: the score is intercept + Σᵢ βᵢ K(xᵢ, x), with βᵢ = yᵢ αᵢ.
pub(super) struct Dual {
    pub(super) intercept: f64,
    pub(super) betas: Vec<f64>,
}
