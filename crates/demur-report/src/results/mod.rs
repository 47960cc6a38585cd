//! The contents of one or more run folders.

mod credal;
mod loss;
mod merge;
mod outcome;
mod probabilities;
mod read;
mod run;
mod setting;

pub(crate) use crate::tables::{ReviewAxis, RuleName as Rule};

pub(crate) use self::credal::{CredalCurve, CredalPoint};
pub(crate) use self::loss::Loss;
pub(crate) use self::outcome::{
    Curves, Fold, FoldFrontier, Frontier, FrontierPoint, Outcome, PAPER_PENALTIES, PENALTIES, Point,
    rule_title, share_cell,
};
pub(crate) use self::probabilities::{Bin, Calibration, Measured};
pub(crate) use self::run::Run;
pub(crate) use self::setting::{Noise, Setting};
use crate::words::{distinct, grouped, list};

/// Everything keeps the order of the tables, which is the order of the config.
#[derive(Debug, Default)]
pub(crate) struct Results {
    pub(crate) runs: Vec<Run>,
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) calibrations: Vec<Calibration>,
    pub(crate) measured: Vec<Measured>,
    pub(crate) credal: Vec<CredalCurve>,
    /// The outcomes on less training data than their learner's most, which only the learning curves show.
    pub(crate) on_less_data: Vec<Outcome>,
    /// What reading left out, and what merging had to tell apart.
    pub(crate) remarks: Vec<String>,
}

impl Results {
    /// The titles of the cells that [`Self::key`] gives.
    pub(crate) const KEY: &[&str] = &["Data set", "Learner", "Noise"];

    pub(crate) fn paper_layout(&self) -> bool {
        self.runs.iter().all(Run::paper_layout)
    }

    /// Whether curves get bands from the folds. The papers' figures have none.
    pub(crate) fn bands(&self) -> bool {
        self.runs.iter().find_map(Run::bands).unwrap_or(!self.paper_layout())
    }

    /// A warning for what pools the data sets without naming them, if any is synthetic.
    pub(crate) fn synthetic(&self) -> Option<String> {
        let datasets = self.runs.iter().flat_map(|run| &run.record.datasets);
        let names = distinct(datasets.filter(|dataset| dataset.synthetic).map(|dataset| &dataset.name));
        (!names.is_empty()).then(|| format!("Synthetic data: {}.", list(names)))
    }

    pub(crate) fn by_loss(&self) -> Vec<(&Loss, Vec<&Outcome>)> {
        grouped(&self.outcomes, |outcome| &outcome.loss)
    }

    /// The outcomes of all learners but the prior. That gives every row the same probabilities, so it is a baseline for
    /// learners, and says nothing about abstention.
    pub(crate) fn learned(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|outcome| !outcome.is_prior)
    }

    pub(crate) fn learned_by_loss(&self) -> Vec<(&Loss, Vec<&Outcome>)> {
        grouped(self.learned(), |outcome| &outcome.loss)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &Setting> {
        let credal = self.credal.iter().map(|curve| &curve.setting);
        let calibrations = self.calibrations.iter().map(|calibration| &calibration.setting);
        self.outcomes.iter().map(|outcome| &outcome.setting).chain(calibrations).chain(credal)
    }

    /// The learner's place among all learners, so that it looks the same in every figure.
    pub(crate) fn learner_index(&self, learner: &str) -> usize {
        distinct(self.settings().map(|setting| &setting.learner))
            .iter()
            .position(|name| *name == learner)
            .unwrap_or(0)
    }

    /// The setting's noise in words, or nothing if no setting has any.
    pub(crate) fn noise_title(&self, noise: &Noise) -> String {
        if self.settings().all(|other| other.noise.is_clean()) { String::new() } else { noise.title() }
    }

    pub(crate) fn key(&self, setting: &Setting) -> [String; 3] {
        [setting.dataset.clone(), setting.learner.clone(), self.noise_title(&setting.noise)]
    }
}
