//! The contents of one or more run folders.

mod loss;
mod merge;
mod read;
mod run;

use std::collections::BTreeMap;

pub(crate) use demur_results::Rule;

pub(crate) use self::loss::Loss;
pub(crate) use self::run::Run;
use crate::statistics::{Estimate, mean};
use crate::words::{distinct, fixed, grouped, list, significant};

/// What was done to the training labels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Noise {
    pub(crate) kind: String,
    pub(crate) rate: f64,
    pub(crate) beta: Option<f64>,
}

impl Noise {
    pub(crate) fn is_clean(&self) -> bool {
        self.kind == "none"
    }

    /// "missing", or "flipping, β = 0.8".
    pub(crate) fn manner(&self) -> String {
        self.beta.map_or(self.kind.clone(), |beta| {
            format!("{}, β\u{a0}=\u{a0}{}", self.kind, significant(beta, 6))
        })
    }

    /// "40 %".
    pub(crate) fn amount(&self) -> String {
        format!("{}\u{a0}%", significant(100.0 * self.rate, 6))
    }

    pub(crate) fn title(&self) -> String {
        if self.is_clean() {
            "clean labels".to_owned()
        } else {
            format!("{} {}", self.amount(), self.manner())
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub(crate) dataset: String,
    pub(crate) learner: String,
    pub(crate) noise: Noise,
}

impl Setting {
    /// The learner, and the noise if there is any.
    pub(crate) fn arm(&self) -> String {
        if self.noise.is_clean() {
            self.learner.clone()
        } else {
            format!("{}, {}", self.learner, self.noise.title())
        }
    }

    /// The data set, and the noise if there is any.
    pub(crate) fn task(&self) -> String {
        if self.noise.is_clean() {
            self.dataset.clone()
        } else {
            format!("{} with {}", self.dataset, self.noise.title())
        }
    }
}

/// The two penalties of Nguyen and Hüllermeier.
pub(crate) const PAPER_PENALTIES: [Rule; 2] = [Rule::SEP, Rule::PAR];

pub(crate) fn rule_title(rule: Rule) -> String {
    match rule {
        Rule::Cap => "Hard cap".to_owned(),
        Rule::PerLabel => "Per-label costs".to_owned(),
        rule => rule.to_string().to_uppercase(),
    }
}

/// One rule's results at one cost.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// SEP's cost, or the cap; 0 for a rule with neither.
    pub(crate) at: f64,
    /// The constant in the rule's own formula.
    pub(crate) cost: Option<f64>,
    pub(crate) loss: f64,
    pub(crate) sd: Option<f64>,
    pub(crate) decided_loss: Option<f64>,
    pub(crate) expected_loss: Option<f64>,
    pub(crate) abstention: f64,
    pub(crate) rows_with_abstention: Option<f64>,
    pub(crate) incorrectness: Option<f64>,
    pub(crate) completeness: Option<f64>,
    /// The number of test rows with each number of abstentions.
    pub(crate) sizes: BTreeMap<usize, f64>,
}

/// Each rule's points, by rising cost.
#[derive(Clone, Debug, Default)]
pub(crate) struct Curves(Vec<(Rule, Vec<Point>)>);

impl Curves {
    pub(crate) fn of(&self, rule: Rule) -> &[Point] {
        self.0.iter().find(|(own, _)| *own == rule).map_or(&[], |(_, points)| points)
    }

    fn of_mut(&mut self, rule: Rule) -> &mut Vec<Point> {
        let at = self.0.iter().position(|(own, _)| *own == rule).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push((rule, Vec::new()));
        }
        &mut self.0[at].1
    }

    pub(crate) fn at(&self, rule: Rule, cost: f64) -> Option<&Point> {
        let points = self.of(rule);
        Some(&points[points.binary_search_by(|point| point.at.total_cmp(&cost)).ok()?])
    }

    pub(crate) fn mlc(&self) -> Option<&Point> {
        self.of(Rule::Mlc).first()
    }

    /// A quantity's mean over a rule's costs.
    pub(crate) fn average(&self, rule: Rule, quantity: impl Fn(&Point) -> f64) -> Option<f64> {
        mean(self.of(rule).iter().map(quantity))
    }

    /// The costs at which either penalty was scored, rising.
    pub(crate) fn costs(&self) -> Vec<f64> {
        let points = PAPER_PENALTIES.iter().flat_map(|&rule| self.of(rule));
        let mut costs: Vec<f64> = points.map(|point| point.at).collect();
        costs.sort_by(f64::total_cmp);
        costs.dedup();
        costs
    }
}

/// One fold's results.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fold<T> {
    /// Test rows to each training row.
    pub(crate) ratio: f64,
    pub(crate) result: T,
}

/// By repeat and fold.
pub(crate) type Folds<T> = BTreeMap<(usize, usize), Fold<T>>;

/// One setting scored under one loss.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub(crate) setting: Setting,
    pub(crate) loss: Loss,
    /// K.
    pub(crate) labels: f64,
    pub(crate) mean: Curves,
    pub(crate) folds: Folds<Curves>,
    /// Outcomes on one data set that agree in this were tested on the same folds.
    pub(crate) protocol: String,
    /// The encoder and settings, if the learner is an ensemble of image networks.
    pub(crate) network: Option<String>,
}

impl Outcome {
    pub(crate) fn shown(&self, loss: f64) -> f64 {
        self.loss.shown(loss, self.labels)
    }

    pub(crate) fn step(&self, difference: f64) -> f64 {
        self.loss.step(difference, self.labels)
    }

    /// A loss as a table gives it.
    pub(crate) fn cell(&self, loss: Option<f64>) -> String {
        loss.map_or(String::new(), |loss| self.loss.digits(self.shown(loss)))
    }

    /// A difference of losses as a table gives it.
    pub(crate) fn step_cell(&self, difference: f64) -> String {
        self.loss.digits(self.step(difference))
    }

    pub(crate) fn interval_cell(&self, estimate: Option<Estimate>) -> String {
        estimate
            .map_or(String::new(), |it| format!("{} to {}", self.step_cell(it.low), self.step_cell(it.high)))
    }

    /// SEP, or PAR in a run without it.
    pub(crate) fn main_penalty(&self) -> Option<Rule> {
        PAPER_PENALTIES.into_iter().find(|&rule| !self.mean.of(rule).is_empty())
    }

    /// MLC's loss less the rule's, averaged over the costs.
    pub(crate) fn gain(&self, rule: Rule) -> Option<f64> {
        Some(self.mean.mlc()?.loss - self.mean.average(rule, |point| point.loss)?)
    }

    /// The loss of the better of MLC and ABS at this cost.
    pub(crate) fn baseline(&self, cost: f64) -> Option<f64> {
        Some(self.mean.mlc()?.loss.min(self.mean.at(Rule::Abs, cost)?.loss))
    }
}

/// A share as a table gives it, in percent.
pub(crate) fn share_cell(share: impl Into<Option<f64>>) -> String {
    share.into().map_or(String::new(), |share| fixed(100.0 * share, 2))
}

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
}

/// A credal chain's results at one s, as shares.
#[derive(Clone, Debug)]
pub(crate) struct CredalPoint {
    pub(crate) s: f64,
    pub(crate) incorrectness: f64,
    pub(crate) completeness: f64,
    pub(crate) minimax: f64,
    pub(crate) minimax_rounded: f64,
    pub(crate) precise: f64,
    /// Each fold's `minimax` less its `precise`.
    pub(crate) folds: Folds<f64>,
}

/// One setting and strategy, by rising s. It has at least one point.
#[derive(Clone, Debug)]
pub(crate) struct CredalCurve {
    pub(crate) setting: Setting,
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

    pub(crate) fn at(&self, s: f64) -> Option<&CredalPoint> {
        self.points.iter().find(|point| point.s == s)
    }

    /// The points at the least and the greatest s.
    pub(crate) fn ends(&self) -> (&CredalPoint, &CredalPoint) {
        (&self.points[0], &self.points[self.points.len() - 1])
    }
}

/// Everything keeps the order of the tables, which is the order of the config.
#[derive(Debug, Default)]
pub(crate) struct Results {
    pub(crate) runs: Vec<Run>,
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) calibrations: Vec<Calibration>,
    pub(crate) credal: Vec<CredalCurve>,
    /// What reading left out, and what merging had to tell apart.
    pub(crate) remarks: Vec<String>,
}

impl Results {
    /// The titles of the cells that [`Self::key`] gives.
    pub(crate) const KEY: &[&str] = &["Data set", "Learner", "Noise"];

    pub(crate) fn paper_layout(&self) -> bool {
        self.runs.iter().all(Run::paper_layout)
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
