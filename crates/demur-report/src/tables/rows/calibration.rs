//! How often labels are relevant, against the probability that they were given.

use super::keys::SettingKey;
use crate::Error;
use crate::tables::columns::columns;
use crate::tables::row::{Row, count, optional_count, optional_share, optional_text, share};

columns! {
    /// One bin of probability, over all labels.
    CalibrationRow in "calibration.csv", checked by check_bin {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The bin, from 0.
        bin: Option<usize> = optional_count,
        /// Its least probability.
        lower: Option<f64> = optional_share,
        /// Where the next bin starts.
        upper: Option<f64> = optional_share,
        /// The number of probabilities in it.
        count: usize = count,
        /// Their mean.
        mean_probability: Option<f64> = optional_share,
        /// The share of their labels that is relevant.
        positive_share: Option<f64> = optional_share,
    }
}

fn check_bin(bin: &CalibrationRow, row: &Row<'_>) -> Result<(), Error> {
    if bin.count > 0 {
        row.need("mean_probability", bin.mean_probability)?;
        row.need("positive_share", bin.positive_share)?;
    }
    Ok(())
}

columns! {
    /// One bin of probability, for one label.
    LabelCalibrationRow in "calibration-labels.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The label's name.
        label: String = label,
        /// The bin, from 0, as in `calibration.csv`.
        bin: Option<usize> = optional_count,
        /// The number of rows in it, in the first repeat.
        count: usize = count,
        /// Their mean probability.
        mean_probability: f64 = share,
        /// The share of them to which the label is relevant.
        positive_share: f64 = share,
    }
}

/// A label's name may be empty.
fn label(row: &Row<'_>, name: &str) -> Result<String, Error> {
    row.need_column(name)?;
    Ok(optional_text(row, name)?.unwrap_or_default())
}
