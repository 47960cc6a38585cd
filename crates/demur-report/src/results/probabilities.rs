//! How good a setting's probabilities are, before any decision.

use std::collections::BTreeMap;

use super::setting::Setting;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bin {
    pub(crate) count: f64,
    pub(crate) mean_probability: f64,
    pub(crate) positive_share: f64,
}

/// One setting's probabilities over all labels, by rising probability.
#[derive(Clone, Debug)]
pub(crate) struct Calibration {
    pub(crate) setting: Setting,
    pub(crate) bins: Vec<Bin>,
    /// The same for each label, by its name.
    pub(crate) labels: BTreeMap<String, Vec<Bin>>,
}

/// One setting's usual measures.
#[derive(Clone, Debug)]
pub(crate) struct Measured {
    pub(crate) setting: Setting,
    pub(crate) metrics: crate::tables::MeanMetrics,
    pub(crate) prior_brier_score: Option<f64>,
}
