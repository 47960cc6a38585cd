//! The linear SVM on only the rows that matter.
//!
//! A row beyond the margin adds nothing to the objective, so a solution on some rows that leaves all others
//! there is the solution on all. For a rare label that is a small share, and a rough solution tells which.

use demur_core::Cancelled;

use super::inputs::Inputs;
use super::interior_point;
use super::solutions::Solution;
use crate::fitted::Hyperplane;
use crate::problem::{class_sizes, known_rows};
use crate::progress::Progress;
use crate::svm::solver::TOLERANCE;

/// A row that is left out must have at least this margin y (w·x + b).
const MIN_MARGIN: f64 = 1.0 - TOLERANCE / 10.0;

/// The signs of the rows to work on, and 0 for the others.
pub(super) struct WorkingSet(Vec<i8>);

impl WorkingSet {
    /// The rows that matter most to a rough solution.
    pub(super) fn around(inputs: &Inputs<'_>, signs: &[i8], rough: &Hyperplane) -> Self {
        let mut set = Self(vec![0; signs.len()]);
        let ranked = set.rank_the_rest(inputs, signs, rough);
        // The dual balances the classes, so each has about as many support vectors as the other has errors.
        let errors = ranked.partition_point(|&(margin, _)| margin < MIN_MARGIN);
        let (positives, negatives) = class_sizes(signs);
        let quota = 2 * errors.min(positives.min(negatives) as usize) + 2 * inputs.width + 16;
        set.take(&ranked, signs, [quota; 2]);
        set
    }

    /// A set of the same size for a part of the rows, given the solution on all.
    pub(super) fn within(&self, inputs: &Inputs<'_>, signs: &[i8], whole: &Hyperplane) -> Self {
        let mut set = Self(vec![0; signs.len()]);
        let mut ranked = set.rank_the_rest(inputs, signs, whole);
        // A flat solution has a whole class on the margin. The rows that held it there then come first.
        ranked.iter_mut().for_each(|(margin, row)| *margin -= TOLERANCE * f64::from(self.0[*row] != 0));
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (positives, negatives) = class_sizes(&self.0);
        set.take(&ranked, signs, [positives as usize, negatives as usize]);
        set
    }

    /// Grows until its solution is that on all rows.
    pub(super) fn solve(
        &mut self,
        inputs: &Inputs<'_>,
        signs: &[i8],
        progress: &Progress<'_>,
    ) -> Result<Solution, Cancelled> {
        loop {
            let (solution, converged) = interior_point::solve(inputs, &self.0, progress)?;
            let ranked = self.rank_the_rest(inputs, signs, &solution);
            let violators = ranked.partition_point(|&(margin, _)| margin < MIN_MARGIN);
            if ranked.is_empty() || converged && violators == 0 {
                return Ok(Solution { hyperplane: solution, converged });
            }
            // The rows next in line come too, since the solution is about to move.
            let size = known_rows(&self.0).count();
            let more = if converged { (2 * violators + size / 4).min(size) } else { ranked.len() };
            ranked.iter().take(more).for_each(|&(_, row)| self.0[row] = signs[row]);
        }
    }

    /// The rows in use that are not in the set, each after its margin, from the least.
    fn rank_the_rest(&self, inputs: &Inputs<'_>, signs: &[i8], solution: &Hyperplane) -> Vec<(f64, usize)> {
        let margin = |row| f64::from(signs[row]) * inputs.score(row, solution);
        let mut rest: Vec<_> =
            known_rows(signs).filter(|&row| self.0[row] == 0).map(|row| (margin(row), row)).collect();
        rest.sort_by(|a, b| a.0.total_cmp(&b.0));
        rest
    }

    /// Takes in the first so many positives and negatives.
    fn take(&mut self, ranked: &[(f64, usize)], signs: &[i8], quotas: [usize; 2]) {
        for (class, quota) in [1, -1].into_iter().zip(quotas) {
            let of_class = ranked.iter().filter(|&&(_, row)| signs[row] == class);
            of_class.take(quota).for_each(|&(_, row)| self.0[row] = class);
        }
    }
}
