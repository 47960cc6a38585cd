//! Incorrectness and completeness of a credal chain's answers.

use demur_core::{Decision, Fold};
use demur_decide::{Loss, Penalty, evaluate};
use demur_learn::credal::Strategy;
use demur_report::tables::{CredalFoldRow, CredalScores, mean_over_folds};
use ndarray::Array2;
use rayon::prelude::*;

use super::subject::Subject;
use crate::Error;
use crate::experiment::outcome::{CredalAnswers, Outcome, Output};
use crate::experiment::tables::Tables;

pub(super) fn score(
    subject: &Subject,
    strategies: &[Strategy],
    s: &[f64],
    outcomes: &[Outcome],
    tables: &mut Tables,
) -> Result<(), Error> {
    let folds = subject.folds();
    let by_fold = folds.par_iter().zip(outcomes).map(|(fold, outcome)| score_fold(subject, fold, outcome));
    let by_fold: Vec<Vec<_>> = by_fold.collect::<Result<_, _>>()?;
    let variants = strategies.iter().flat_map(|strategy| s.iter().map(move |&s| (strategy.name(), s)));
    let first = tables.credal_folds.len();
    for (at, (strategy, s)) in variants.enumerate() {
        for (fold, scores) in subject.fold_keys().zip(&by_fold) {
            let (setting, strategy) = (subject.setting.clone(), strategy.to_owned());
            tables.credal_folds.push(CredalFoldRow { setting, strategy, s, fold, scores: scores[at] });
        }
    }
    tables.credal.extend(mean_over_folds(&tables.credal_folds[first..], &["strategy", "s"])?);
    Ok(())
}

/// One fold's scores for each strategy and s.
fn score_fold(subject: &Subject, fold: &Fold, outcome: &Outcome) -> Result<Vec<CredalScores>, Error> {
    let Output::Credal(answers) = &outcome.output else { return Ok(Vec::new()) };
    let truth = subject.test_labels(fold);
    let labels = truth.count();
    let variant = |answers: &[CredalAnswers]| {
        let evaluated = |decision: fn(CredalAnswers) -> Decision| {
            let decisions = Array2::from_shape_fn((truth.rows(), labels), |(row, label)| {
                decision(answers[row * labels + label])
            });
            evaluate(decisions.view(), truth.values(), &Loss::HAMMING, &Penalty::FREE)
                .map(|evaluation| evaluation.overall)
        };
        // A fold whose test labels are all missing has no share of mistakes.
        let wrong = |scores: &demur_decide::Scores| scores.incorrectness.filter(|share| !share.is_nan());
        let partial = evaluated(CredalAnswers::partial)?;
        Ok(CredalScores {
            incorrectness: wrong(&partial),
            completeness: Some(partial.completeness()),
            minimax: wrong(&evaluated(CredalAnswers::minimax)?),
            minimax_rounded: wrong(&evaluated(CredalAnswers::minimax_rounded)?),
            precise: wrong(&evaluated(CredalAnswers::precise)?),
            rows_with_abstention: Some(partial.rows_with_abstention),
        })
    };
    answers.chunks(truth.rows() * labels).map(variant).collect()
}
