//! The inner cross-validation, whose scores calibrate a link's machine.

use demur_core::Random;

pub(super) const FOLDS: usize = 5;

/// The order in which rows are dealt into folds, which all links share.
pub(super) struct Dealer(Vec<usize>);

/// A label's rows, split into folds.
pub(super) struct InnerFolds {
    /// The signs of all the rows, and then of those that are left without each fold: one for each problem to solve.
    /// A fold that leaves one class has no problem.
    pub(super) problems: Vec<Vec<i8>>,
    /// The rows of the fold of each problem but the first.
    pub(super) held_out: Vec<Vec<usize>>,
    /// The rows of the other folds get the sign of the class that is left.
    fixed_scores: Vec<(usize, f64)>,
}

impl Dealer {
    pub(super) fn new(rows: usize, seed: u64) -> Self {
        Self(Random::new(seed, &["inner folds"]).permutation(rows))
    }

    pub(super) fn deal(&self, signs: &[i8]) -> InnerFolds {
        // Dealing out one class after the other gives each fold its share of a rare label.
        let of_class = |class| self.0.iter().copied().filter(move |&row| signs[row] == class);
        let dealt: Vec<usize> = of_class(1).chain(of_class(-1)).collect();
        let mut folds =
            InnerFolds { problems: vec![signs.to_vec()], held_out: Vec::new(), fixed_scores: Vec::new() };
        for fold in 0..FOLDS.min(dealt.len()) {
            let held_out: Vec<usize> = dealt[fold..].iter().copied().step_by(FOLDS).collect();
            let mut rest = signs.to_vec();
            for &row in &held_out {
                rest[row] = 0;
            }
            if rest.contains(&1) && rest.contains(&-1) {
                folds.problems.push(rest);
                folds.held_out.push(held_out);
            } else {
                let score = if rest.contains(&1) { 1.0 } else { -1.0 };
                folds.fixed_scores.extend(held_out.iter().map(|&row| (row, score)));
            }
        }
        folds
    }
}

impl InnerFolds {
    /// The signs of all the label's rows.
    pub(super) fn signs(&self) -> &[i8] {
        &self.problems[0]
    }

    /// Each row's cross-validated score. `score(problem, rows)` gives those of the rows that a problem holds out.
    pub(super) fn scores<E>(
        &self,
        mut score: impl FnMut(usize, &[usize]) -> Result<Vec<f64>, E>,
    ) -> Result<Vec<f64>, E> {
        let mut scores = vec![0.0; self.signs().len()];
        for &(row, fixed) in &self.fixed_scores {
            scores[row] = fixed;
        }
        for (fold, rows) in self.held_out.iter().enumerate() {
            for (&row, score) in rows.iter().zip(score(1 + fold, rows)?) {
                scores[row] = score;
            }
        }
        Ok(scores)
    }
}
