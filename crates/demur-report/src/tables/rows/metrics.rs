//! The usual measures of a multi-label classifier, without abstention.

use super::keys::SettingKey;
use crate::tables::columns::columns;
use crate::tables::row::{optional_number, optional_share};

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

columns! {
    /// One learner on one data set.
    MetricsRow in "metrics.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// How it did.
        metrics: MeanMetrics = MeanMetrics::read,
        /// The Brier score of each label's training frequency, which a learner should beat.
        prior_brier_score: Option<f64> = optional_share,
    }
}
