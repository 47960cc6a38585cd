//! Why abstention is behind a baseline.

use super::keys::SettingKey;
use crate::tables::columns::columns;
use crate::tables::row::{count, optional_count, optional_share, text};

columns! {
    /// How many of a loss's points stay behind when the probabilities are scored again.
    ///
    /// A point is a penalty at a cost. It is behind if its generalised loss is over 1 % above the better
    /// of MLC's and ABS's.
    DiagnosisRow in "diagnosis.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// The test rows that were scored again.
        rows: usize = count,
        /// The number of points.
        points: usize = count,
        /// Those that are behind on these rows.
        behind: usize = count,
        /// Those that are behind after Platt's calibration.
        recalibrated: usize = count,
        /// Those that are behind with the joint calibrator, if that was tried.
        joint: Option<usize> = optional_count,
        /// Those that are behind when the labels are drawn from the probabilities: the work of chance.
        control: usize = count,
        /// The share of the rows whose set of labels another row has too. The joint calibrator learns dependence from these.
        repeated_sets: Option<f64> = optional_share,
    }
}

impl DiagnosisRow {
    /// The share of a baseline's loss by which a point must exceed it.
    const MARGIN: f64 = 0.01;

    /// Whether a generalised loss is behind the better baseline's.
    pub fn is_behind(loss: f64, baseline: f64) -> bool {
        // The last term is for sums that differ only in their order.
        loss > (1.0 + Self::MARGIN) * baseline + 1e-9
    }
}
