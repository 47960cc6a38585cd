//! The usual measures of a series's probabilities, and whether they beat each label's frequency.

use demur_core::{Fold, Warning, WarningKind, some_of};
use demur_decide::ZeroDivision;
use demur_report::tables::{MeanMetrics, MetricsRow, mean_over_folds};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::subject::Subject;
use crate::Error;
use crate::experiment::tables::Tables;

pub(super) fn score(
    subject: &Subject,
    probabilities: &[ArrayView2<'_, f64>],
    tables: &mut Tables,
) -> Result<(), Error> {
    let by_fold = subject.folds().par_iter().zip(probabilities).map(|(fold, probabilities)| {
        let of = demur_decide::metrics(
            probabilities.view(),
            subject.test_labels(fold).values(),
            ZeroDivision::Zero,
        )?;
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
            prior_brier_score: if subject.is_prior() { None } else { prior_brier_score(subject, fold) },
        })
    });
    tables.metrics.extend(mean_over_folds(&by_fold.collect::<Result<Vec<_>, Error>>()?, &["learner"])?);
    Ok(())
}

/// The Brier score of giving every test row each label's frequency in the training rows.
fn prior_brier_score(subject: &Subject, fold: &Fold) -> Option<f64> {
    let (training, test) = (subject.training_labels(fold), subject.test_labels(fold));
    let (mut squared_error, mut cells) = (0.0, 0);
    for (seen, (known, positives)) in label_counts(&training).into_iter().zip(label_counts(&test)) {
        let frequency = if seen.0 == 0 { 0.5 } else { seen.1 as f64 / seen.0 as f64 };
        squared_error +=
            positives as f64 * (1.0 - frequency).powi(2) + (known - positives) as f64 * frequency.powi(2);
        cells += known;
    }
    (cells > 0).then(|| squared_error / cells as f64)
}

/// For each label, the rows in which it is known and those in which it applies. Going by rows keeps to the cache.
fn label_counts(labels: &demur_core::Labels) -> Vec<(usize, usize)> {
    let mut counts = vec![(0, 0); labels.count()];
    for row in labels.values().rows() {
        for ((known, positives), &value) in counts.iter_mut().zip(row) {
            *known += usize::from(value.is_some());
            *positives += usize::from(value == Some(true));
        }
    }
    counts
}

/// Names the learners on one data set that do no better than the prior. Noisy labels and a small share of the rows are
/// meant to hurt, so only the plain settings count.
pub(super) fn prior_warning(rows: &[MetricsRow]) -> Option<Warning> {
    let (mut learners, mut best, mut prior) = (Vec::new(), f64::INFINITY, 0.0);
    for row in rows {
        let is_plain = row.setting.rate == 0.0 && row.setting.train_share.is_none_or(|share| share == 1.0);
        if let (true, Some(own), Some(baseline)) = (is_plain, row.metrics.brier_score, row.prior_brier_score)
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
