//! The stage of the rules: from each fold's probabilities to each rule's levels of review, once for all losses.
//!
//! This is the one place that hands anything to a rule, and it reads no labels but those of the fold's training rows.

use demur_core::{Labels, Observer, Warning, WarningKind, some_of};
use demur_decide::rule::{HeldOut, Levels, TestFold};
use ndarray::{Array2, ArrayView2};

use super::predictions::FoldPredictions;
use crate::Error;
use crate::experiment::cross_fit;
use crate::experiment::held_out::InnerFolds;
use crate::experiment::scoring::Scoring;
use crate::experiment::series::Series;

/// For each fold, the levels of each of the series's rules, and then those of leaving whole rows at random.
/// `inner` has the jobs' inner folds, if they have any.
pub(super) fn by_fold(
    series: &Series,
    predictions: &[FoldPredictions],
    marginals: &[ArrayView2<'_, f64>],
    inner: &[InnerFolds<'_>],
    observer: &dyn Observer,
) -> Result<Vec<Vec<Levels>>, Error> {
    let mut by_fold = Vec::new();
    // One call at a time and in order, since a caller's rule may keep a state, such as a random generator's.
    for (position, fold) in series.data.folds.iter().enumerate() {
        let learned =
            series.has_learning_rule().then(|| held_out(series, position, predictions, inner)).transpose()?;
        let mut test = TestFold { position, probabilities: marginals[position].view(), held_out: None };
        let mut levels = Vec::new();
        for (name, rule) in &series.rules {
            test.held_out = learned.as_ref().filter(|_| rule.learns()).map(|(probabilities, truth)| {
                HeldOut { probabilities: probabilities.view(), truth: truth.values() }
            });
            let own = rule.levels(&test).and_then(|own| own.check(test.probabilities.dim()).map(|()| own));
            observer.check_cancelled()?;
            levels.push(own.map_err(|error| {
                Error::invalid(format!(
                    "the rule {name} failed on {}: {error}. The finished jobs are kept, so the next run only scores",
                    series.fold_name(fold)
                ))
            })?);
        }
        levels.push(Levels::whole_rows(&vec![0.0; fold.test.len()])?);
        by_fold.push(levels);
    }
    Ok(by_fold)
}

/// Probabilities of the fold's training rows, through its calibrator, and their labels.
fn held_out(
    series: &Series,
    position: usize,
    predictions: &[FoldPredictions],
    inner: &[InnerFolds<'_>],
) -> Result<(Array2<f64>, Labels), Error> {
    let all: Vec<_> = predictions.iter().map(|fold| &fold.probabilities).collect();
    let (probabilities, truth, _) = cross_fit::held_out(series, position, &all, inner)?;
    match &predictions[position].calibrator {
        Some(calibrator) => Ok((calibrator.marginals(probabilities.view())?, truth)),
        None => Ok((probabilities, truth)),
    }
}

/// Names the rules that a loss of the config cannot score.
pub(super) fn ranking_warning(series: &Series, scorings: &[Scoring], levels: &[Levels]) -> Option<Warning> {
    let listed = series.rules.iter().zip(levels).filter(|(_, levels)| levels.are_listed());
    let names: Vec<_> = listed.map(|((name, _), _)| name.to_string()).collect();
    (!names.is_empty() && scorings.iter().any(|scoring| scoring.loss.is_rank())).then(|| {
        let text = format!(
            "rank loss scores rankings, so its tables leave out the decisions of {}",
            some_of(&names)
        );
        Warning::new(WarningKind::Data, text)
    })
}
