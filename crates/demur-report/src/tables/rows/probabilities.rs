//! How good a learner's probabilities are, without abstention.

use super::keys::SettingKey;
use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::row::Row;

columns! {
    /// One bin of probability, over all labels.
    CalibrationRow in "calibration.csv", checked by check_bin {
        setting: SettingKey,
        /// From 0.
        bin: Option<usize>,
        /// Its least probability.
        lower: Option<f64> = Row::share,
        /// Where the next bin starts.
        upper: Option<f64> = Row::share,
        count: usize,
        mean_probability: Option<f64> = Row::share,
        positive_share: Option<f64> = Row::share,
    }

    /// One bin of probability, for one label, in the first repeat.
    LabelCalibrationRow in "calibration-labels.csv" {
        setting: SettingKey,
        /// The label's name, which may be empty.
        label: String = |row: &Row<'_>, name| row.need_column(name).map(|_| row.text(name).unwrap_or_default()),
        bin: Option<usize>,
        count: usize,
        mean_probability: f64 = Row::needed_share,
        positive_share: f64 = Row::needed_share,
    }

    /// The means over the folds of [`demur_decide::Metrics`], which describes them.
    #[derive(Copy)]
    MeanMetrics {
        micro_f1: Option<f64> = Row::share,
        macro_f1: Option<f64> = Row::share,
        example_f1: Option<f64> = Row::share,
        hamming_loss: Option<f64> = Row::share,
        subset_loss: Option<f64> = Row::share,
        roc_auc: Option<f64> = Row::share,
        average_precision: Option<f64> = Row::share,
        ranking_loss: Option<f64> = Row::share,
        brier_score: Option<f64> = Row::share,
        log_loss: Option<f64>,
    }

    /// One learner on one data set.
    MetricsRow in "metrics.csv" {
        setting: SettingKey,
        metrics: MeanMetrics,
        /// The Brier score of each label's training frequency, which a learner should beat.
        prior_brier_score: Option<f64> = Row::share,
    }
}

fn check_bin(bin: &CalibrationRow, row: &Row<'_>) -> Result<(), Error> {
    let shares = [("mean_probability", bin.mean_probability), ("positive_share", bin.positive_share)];
    if bin.count > 0 { row.need_all(shares) } else { Ok(()) }
}
