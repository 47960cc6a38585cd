//! The inner cross-validation, whose scores calibrate a link's machine.

use demur_core::{Labels, Random, Split};

pub(super) const FOLDS: usize = 5;

/// How rows are dealt into folds, which all links share.
pub(crate) enum InnerSplit {
    /// One by one, in this order.
    Rows(Vec<usize>),
    /// Each fold's rows, which are whole groups or periods. A machine is too sure of rows that are like its own.
    Blocks(Vec<Vec<usize>>),
}

/// A label's rows, split into folds.
pub(super) struct InnerFolds {
    /// The signs of all the rows, and then of those that are left without each fold: one for each problem to solve.
    /// A fold that leaves one class has no problem.
    pub(super) problems: Vec<Vec<i8>>,
    /// The rows of the fold of each problem but the first.
    pub(super) held_out: Vec<Vec<usize>>,
    /// The rows of the other folds get the sign of the class that is left.
    fixed_scores: Vec<(usize, f64)>,
    /// Whether there are as many folds as there should be, each with both classes.
    pub(super) are_complete: bool,
}

impl InnerSplit {
    pub(crate) fn new(labels: &Labels, split: &Split, seed: u64) -> Self {
        let mut blocks = Vec::new();
        match split {
            Split::Grouped(_) => {
                blocks.extend(split.folds(labels, FOLDS, seed, 0).into_iter().map(|fold| fold.test))
            }
            Split::Time(_) => {
                // Every row needs a score, so the first period is held out too.
                let folds = split.folds(labels, FOLDS - 1, seed, 0);
                blocks.extend(folds.first().map(|first| first.training(labels.rows())));
                blocks.extend(folds.into_iter().map(|fold| fold.test));
            }
            _ => {}
        }
        blocks.retain(|rows| !rows.is_empty());
        if blocks.len() >= 2 {
            Self::Blocks(blocks)
        } else {
            Self::Rows(Random::new(seed, &["inner folds"]).permutation(labels.rows()))
        }
    }

    /// The rows of each fold that has any with a known label.
    fn rows_of_folds(&self, signs: &[i8]) -> Vec<Vec<usize>> {
        match self {
            Self::Rows(order) => {
                // Dealing out one class after the other gives each fold its share of a rare label.
                let of_class = |class| order.iter().copied().filter(move |&row| signs[row] == class);
                let dealt: Vec<usize> = of_class(1).chain(of_class(-1)).collect();
                let fold = |first: usize| dealt[first..].iter().copied().step_by(FOLDS).collect();
                (0..FOLDS.min(dealt.len())).map(fold).collect()
            }
            Self::Blocks(blocks) => {
                let known = |rows: &Vec<usize>| -> Vec<usize> {
                    rows.iter().copied().filter(|&row| signs[row] != 0).collect()
                };
                blocks.iter().map(known).filter(|rows| !rows.is_empty()).collect()
            }
        }
    }

    pub(super) fn folds(&self, signs: &[i8]) -> InnerFolds {
        let dealt = self.rows_of_folds(signs);
        let has_both_classes = |rows: &Vec<usize>| rows.iter().any(|&row| signs[row] != signs[rows[0]]);
        let mut folds = InnerFolds {
            problems: vec![signs.to_vec()],
            held_out: Vec::new(),
            fixed_scores: Vec::new(),
            are_complete: dealt.len() == FOLDS && dealt.iter().all(has_both_classes),
        };
        for held_out in dealt {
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
