//! How often labels are relevant, against the probability that they were given.

use super::keys::SettingKey;
use crate::tables::Error;
use crate::tables::columns::{Group, Table, columns, group};
use crate::tables::sheet::{Row, count, optional_count, optional_share, optional_text, share};

columns! {
    /// A row of `calibration.csv`: one bin of probability, over all labels.
    CalibrationRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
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

impl Table for CalibrationRow {
    const FILE: &'static str = "calibration.csv";

    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        let parsed = Self::read(row)?;
        if parsed.count > 0 {
            row.need("mean_probability", parsed.mean_probability)?;
            row.need("positive_share", parsed.positive_share)?;
        }
        Ok(parsed)
    }
}

columns! {
    /// A row of `calibration-labels.csv`: one bin of probability, for one label.
    LabelCalibrationRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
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

impl Table for LabelCalibrationRow {
    const FILE: &'static str = "calibration-labels.csv";
}
