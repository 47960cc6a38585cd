//! The usual measures of a series's probabilities, and whether they beat each label's frequency.

use demur_core::{Labels, Warning, WarningKind, some_of};
use demur_decide::ZeroDivision;
use demur_report::tables::{MeanMetrics, MetricsRow, mean_over_folds};
use ndarray::{Array1, ArrayView2, Axis};
use rayon::prelude::*;

use super::subject::{Subject, is_plain, is_prior};
use crate::Error;

pub(super) fn score(
    subject: &Subject,
    probabilities: &[ArrayView2<'_, f64>],
) -> Result<Vec<MetricsRow>, Error> {
    let series = subject.series;
    let by_fold = subject.folds.par_iter().zip(probabilities).map(|(fold, probabilities)| {
        let of = demur_decide::metrics(probabilities.view(), fold.truth.values(), ZeroDivision::Zero)?;
        let training = series.training_labels(&fold.rows);
        Ok(MetricsRow {
            setting: subject.setting.clone(),
            metrics: MeanMetrics {
                micro_f1: of.micro_f1,
                macro_f1: of.macro_f1,
                example_f1: of.example_f1,
                hamming_loss: of.hamming_loss,
                subset_loss: of.subset_loss,
                roc_auc: of.roc_auc,
                average_precision: of.average_precision,
                ranking_loss: of.ranking_loss,
                brier_score: of.brier_score,
                log_loss: of.log_loss,
            },
            prior_brier_score: prior_brier_score(&training, &fold.truth).filter(|_| !is_prior(series)),
        })
    });
    Ok(mean_over_folds(&by_fold.collect::<Result<Vec<_>, Error>>()?, &["learner"])?)
}

/// The Brier score of giving every test row each label's frequency in the training rows.
fn prior_brier_score(training: &Labels, test: &Labels) -> Option<f64> {
    let ([seen_negatives, seen_positives], [negatives, positives]) =
        (class_counts(training), class_counts(test));
    let frequencies =
        (&seen_positives / (seen_negatives + &seen_positives)).mapv(|p| if p.is_nan() { 0.5 } else { p });
    let squared_error = positives.dot(&(1.0 - &frequencies).pow2()) + negatives.dot(&frequencies.pow2());
    Some(squared_error / (positives.sum() + negatives.sum())).filter(|score| !score.is_nan())
}

/// For each label, the rows to which it is irrelevant, and those to which it is relevant.
fn class_counts(labels: &Labels) -> [Array1<f64>; 2] {
    let count = |class| {
        labels.values().fold_axis(Axis(0), 0, |&count, &truth| count + u32::from(truth == Some(class)))
    };
    [false, true].map(|class| count(class).mapv(f64::from))
}

/// Names the learners on one data set that do no better than the prior in a plain setting.
pub(super) fn prior_warning(rows: &[MetricsRow]) -> Option<Warning> {
    let (mut learners, mut best, mut prior) = (Vec::new(), f64::INFINITY, 0.0);
    for row in rows.iter().filter(|row| is_plain(&row.setting)) {
        if let (Some(own), Some(baseline)) = (row.metrics.brier_score, row.prior_brier_score)
            && own >= baseline
        {
            learners.push(row.setting.learner.as_str());
            best = best.min(own);
            prior = baseline;
        }
    }
    let (verb, whose) = match learners.len() {
        0 => return None,
        1 => ("does", "its"),
        _ => ("do", "their best"),
    };
    let text = format!(
        "{}: {} {verb} not beat the prior, which predicts each label's frequency: {whose} Brier score is {best:.4} \
         against {prior:.4}; a calibrator or a smaller c may help",
        rows[0].setting.dataset,
        some_of(&learners),
    );
    Some(Warning::new(WarningKind::Data, text))
}
