//! What a report is made from.

use std::collections::BTreeMap;

use serde_json::Value;

use super::outcome::Outcome;
use super::run::Run;
use crate::statistics::Sample;
use crate::tables::{LossKey, MetricsRow, RuleName, SettingKey};
use crate::words::{distinct, grouped, list};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bin {
    pub(crate) count: f64,
    pub(crate) mean_probability: f64,
    pub(crate) positive_share: f64,
}

/// One setting's probabilities by rising probability: over all labels, and for each label by its name.
#[derive(Debug)]
pub(crate) struct Calibration {
    pub(crate) setting: SettingKey,
    pub(crate) bins: Vec<Bin>,
    pub(crate) labels: BTreeMap<String, Vec<Bin>>,
}

/// A credal chain's results at one s, as shares.
#[derive(Debug)]
pub(crate) struct CredalPoint {
    pub(crate) s: f64,
    pub(crate) incorrectness: f64,
    pub(crate) completeness: f64,
    pub(crate) minimax: f64,
    pub(crate) minimax_rounded: f64,
    pub(crate) precise: f64,
    pub(crate) minimax_less_precise: Sample,
}

/// One setting and strategy, by rising s. It has at least one point.
#[derive(Debug)]
pub(crate) struct CredalCurve {
    pub(crate) setting: SettingKey,
    pub(crate) strategy: String,
    pub(crate) points: Vec<CredalPoint>,
}

impl CredalCurve {
    pub(crate) fn strategy_title(&self) -> &str {
        match self.strategy.as_str() {
            "branching" => "imprecise branching",
            "marginal" => "marginalisation",
            other => other,
        }
    }
}

/// Everything keeps the order of the tables, which is the order of the config.
#[derive(Debug, Default)]
pub(crate) struct Results {
    pub(crate) runs: Vec<Run>,
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) calibrations: Vec<Calibration>,
    pub(crate) metrics: Vec<MetricsRow>,
    pub(crate) credal: Vec<CredalCurve>,
    /// The outcomes on less training data than their learner's most, which only the learning curves show.
    pub(crate) on_less_data: Vec<Outcome>,
    /// The rules and penalties that are not built in.
    pub(crate) others: Vec<RuleName>,
    /// What reading left out, and what merging had to tell apart.
    pub(crate) remarks: Vec<String>,
    /// The learner or rule that the others are tested against.
    pub(crate) control: Option<String>,
}

impl Results {
    /// The titles of the cells that [`Self::key`] gives.
    pub(crate) const KEY: &[&str] = &["Data set", "Learner", "Noise"];
    pub(crate) const LOSS_AND_KEY: &[&str] = &["Loss", "Data set", "Learner", "Noise"];

    pub(crate) fn key(&self, setting: &SettingKey) -> [String; 3] {
        [setting.dataset.clone(), setting.learner.clone(), self.noise_title(setting)]
    }

    /// The setting's noise in words, or nothing if no setting has any.
    pub(crate) fn noise_title(&self, setting: &SettingKey) -> String {
        if self.settings().all(SettingKey::is_clean) { String::new() } else { setting.noise_title() }
    }

    /// A key of the config's `[report]` table, from the first run that has it.
    pub(crate) fn option(&self, key: &str) -> &Value {
        self.runs.iter().map(|run| run.option(key)).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    pub(crate) fn paper_layout(&self) -> bool {
        self.runs.iter().all(|run| run.option("layout") == "paper")
    }

    /// As [`Outcome::rules`].
    pub(crate) fn rules(&self) -> impl Iterator<Item = RuleName> {
        RuleName::penalties().chain(self.others.iter().copied())
    }

    /// Whether curves get bands from the folds. The papers' figures have none.
    pub(crate) fn bands(&self) -> bool {
        self.option("bands").as_bool().unwrap_or(!self.paper_layout())
    }

    /// A warning for what pools the data sets without naming them, if any is synthetic.
    pub(crate) fn synthetic(&self) -> Option<String> {
        let datasets = self.runs.iter().flat_map(|run| &run.record.datasets);
        let names = distinct(datasets.filter(|dataset| dataset.synthetic).map(|dataset| &dataset.name));
        (!names.is_empty()).then(|| format!("Synthetic data: {}.", list(names)))
    }

    /// The outcomes that pass the filter, with the first one's loss. The others' differ only in K.
    pub(crate) fn by_loss(&self, filter: impl Fn(&Outcome) -> bool) -> Vec<(&LossKey, Vec<&Outcome>)> {
        let groups = grouped(self.outcomes.iter().filter(|outcome| filter(outcome)), |it| &it.loss.loss);
        groups.into_iter().map(|(_, outcomes)| (&outcomes[0].loss, outcomes)).collect()
    }

    /// The same in one list.
    pub(crate) fn in_loss_order(&self, filter: impl Fn(&Outcome) -> bool) -> Vec<&Outcome> {
        self.by_loss(filter).into_iter().flat_map(|(_, outcomes)| outcomes).collect()
    }

    /// Those under Hamming loss, which is the plainest to read, or else under the first.
    pub(crate) fn main_loss(&self, filter: impl Fn(&Outcome) -> bool) -> Option<(&LossKey, Vec<&Outcome>)> {
        self.by_loss(filter).into_iter().min_by_key(|(loss, _)| (!loss.is_hamming(), loss.is_variant()))
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &SettingKey> {
        let credal = self.credal.iter().map(|curve| &curve.setting);
        let calibrations = self.calibrations.iter().map(|calibration| &calibration.setting);
        self.outcomes.iter().map(|outcome| &outcome.setting).chain(calibrations).chain(credal)
    }
}
