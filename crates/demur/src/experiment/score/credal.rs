//! Incorrectness and completeness of a credal chain's answers.

use demur_core::{Decision, Labels};
use demur_decide::{Loss, Penalty, evaluate};
use demur_learn::credal::Strategy;
use demur_report::tables::{CredalFoldRow, CredalScores, mean_over_folds};
use ndarray::ArrayView2;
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
    let by_fold =
        subject.folds.par_iter().zip(outcomes).map(|(fold, outcome)| score_fold(&fold.truth, outcome));
    let by_fold: Vec<Vec<_>> = by_fold.collect::<Result<_, _>>()?;
    let variants = strategies.iter().flat_map(|strategy| s.iter().map(move |&s| (strategy.name(), s)));
    let first = tables.credal_folds.len();
    for (at, (strategy, s)) in variants.enumerate() {
        for (fold, scores) in subject.folds.iter().zip(&by_fold) {
            let (setting, strategy, scores) = (subject.setting.clone(), strategy.to_owned(), scores[at]);
            tables.credal_folds.push(CredalFoldRow { setting, strategy, s, fold: fold.key, scores });
        }
    }
    tables.credal.extend(mean_over_folds(&tables.credal_folds[first..], &["strategy", "s"])?);
    Ok(())
}

/// One fold's scores for each strategy and s.
fn score_fold(truth: &Labels, outcome: &Outcome) -> Result<Vec<CredalScores>, Error> {
    let Output::Credal(answers) = &outcome.output else { return Ok(Vec::new()) };
    let variant = |answers: &[CredalAnswers]| {
        let evaluated = |decision: fn(CredalAnswers) -> Decision| {
            let answers =
                ArrayView2::from_shape(truth.values().dim(), answers).expect("a chunk has a fold's cells");
            evaluate(answers.mapv(decision), truth.values(), &Loss::HAMMING, &Penalty::FREE)
                .map(|all| all.overall)
        };
        // A fold whose test labels are all missing has no share of mistakes.
        let wrong = |scores: &demur_decide::Scores| scores.incorrectness.filter(|share| !share.is_nan());
        let partial = evaluated(CredalAnswers::partial)?;
        Ok(CredalScores {
            incorrectness: wrong(&partial),
            completeness: Some(1.0 - partial.abstention),
            minimax: wrong(&evaluated(CredalAnswers::minimax)?),
            minimax_rounded: wrong(&evaluated(CredalAnswers::minimax_rounded)?),
            precise: wrong(&evaluated(CredalAnswers::precise)?),
            rows_with_abstention: Some(partial.rows_with_abstention),
        })
    };
    answers.chunks_exact(truth.values().len()).map(variant).collect()
}
