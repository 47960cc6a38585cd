//! Incorrectness and completeness of a credal chain's verdicts.

use demur_credal::Strategy;
use demur_decide::{Loss, Penalty, evaluate};
use ndarray::Array2;
use rayon::prelude::*;

use super::Setting;
use crate::Error;
use crate::folds::Fold;
use crate::job::{Outcome, Output};
use crate::tables::Table;

const FIGURES: [&str; 5] = ["incorrectness", "completeness", "minimax", "minimax_rounded", "precise"];

pub(super) fn score(
    setting: &Setting,
    strategies: &[Strategy],
    s: &[f64],
    outcomes: &[Outcome],
    table: &mut Table,
) -> Result<(), Error> {
    let folds = &setting.data.folds;
    let by_fold = folds.par_iter().zip(outcomes).map(|(fold, outcome)| figures(setting, fold, outcome));
    let by_fold: Vec<Vec<_>> = by_fold.collect::<Result<_, _>>()?;
    let variants = strategies.iter().flat_map(|strategy| s.iter().map(move |&s| (strategy.name(), s)));
    for (at, (strategy, s)) in variants.enumerate() {
        for (fold, figures) in folds.iter().zip(&by_fold) {
            let variant = [("strategy", strategy.into()), ("s", s.into())];
            let figures: [_; 5] = std::array::from_fn(|column| (FIGURES[column], figures[at][column].into()));
            table.push(&[&setting.cells, &variant, &setting.fold_cells(fold), &figures]);
        }
    }
    Ok(())
}

/// One fold's [`FIGURES`] for each strategy and s.
fn figures(setting: &Setting, fold: &Fold, outcome: &Outcome) -> Result<Vec<[Option<f64>; 5]>, Error> {
    let Output::Verdicts(verdicts) = &outcome.output else { return Ok(Vec::new()) };
    let truth = setting.data.labels().select(&fold.test);
    let labels = truth.count();
    let variant = |verdicts: &[crate::job::Verdict]| {
        let scores = |kind: usize| {
            let decisions = Array2::from_shape_fn((truth.rows(), labels), |(row, label)| {
                verdicts[row * labels + label].decisions()[kind]
            });
            evaluate(decisions.view(), truth.values(), &Loss::HAMMING, &Penalty::FREE)
                .map(|evaluation| evaluation.overall)
        };
        let partial = scores(0)?;
        Ok([
            partial.incorrectness,
            Some(partial.completeness()),
            scores(1)?.incorrectness,
            scores(2)?.incorrectness,
            scores(3)?.incorrectness,
        ])
    };
    verdicts.chunks(truth.rows() * labels).map(variant).collect()
}
