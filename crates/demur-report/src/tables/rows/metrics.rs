//! The usual measures of a multi-label classifier, without abstention.

use super::keys::SettingKey;
use crate::tables::columns::{Table, columns, group};
use crate::tables::mean::mean;
use crate::tables::sheet::{optional_number, optional_share};

columns! {
    /// The means of [`demur_decide::Metrics`] over the folds.
    #[derive(Copy)]
    MeanMetrics {
        /// F1 over all labels of all rows.
        micro_f1: Option<f64> = optional_share,
        /// The mean of the labels' F1.
        macro_f1: Option<f64> = optional_share,
        /// The mean of the rows' F1.
        example_f1: Option<f64> = optional_share,
        /// The share of wrong labels.
        hamming_loss: Option<f64> = optional_share,
        /// The share of rows with a wrong label.
        subset_loss: Option<f64> = optional_share,
        /// The mean of the labels' areas under the ROC curve.
        roc_auc: Option<f64> = optional_share,
        /// The mean of the labels' average precisions.
        average_precision: Option<f64> = optional_share,
        /// The share of a row's pairs of a relevant and an irrelevant label that is misordered.
        ranking_loss: Option<f64> = optional_share,
        /// The mean squared error of a probability.
        brier_score: Option<f64> = optional_share,
        /// The mean negative log-likelihood of a label.
        log_loss: Option<f64> = optional_number,
    }
}

#[doc(hidden)]
impl MeanMetrics {
    /// Each measure's mean over the folds that have it.
    pub fn mean_of(folds: &[demur_decide::Metrics]) -> Self {
        Self {
            micro_f1: mean(folds, |fold| fold.micro_f1),
            macro_f1: mean(folds, |fold| fold.macro_f1),
            example_f1: mean(folds, |fold| fold.example_f1),
            hamming_loss: mean(folds, |fold| fold.hamming_loss),
            subset_loss: mean(folds, |fold| fold.subset_loss),
            roc_auc: mean(folds, |fold| fold.roc_auc),
            average_precision: mean(folds, |fold| fold.average_precision),
            ranking_loss: mean(folds, |fold| fold.ranking_loss),
            brier_score: mean(folds, |fold| fold.brier_score),
            log_loss: mean(folds, |fold| fold.log_loss),
        }
    }
}

columns! {
    /// A row of `metrics.csv`: one learner on one data set.
    MetricsRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// How it did.
        #[serde(flatten)]
        metrics: MeanMetrics = group,
        /// The Brier score of each label's training frequency, which a learner should beat.
        prior_brier_score: Option<f64> = optional_share,
    }
}

impl Table for MetricsRow {
    const FILE: &'static str = "metrics.csv";
}
