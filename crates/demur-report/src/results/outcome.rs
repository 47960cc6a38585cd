//! One setting scored under one loss.

use std::collections::BTreeMap;

use crate::tables::{DiagnosisRow, FoldCurve, ReviewAxis};
use demur_decide::PenaltyKind;

use super::Rule;
use super::loss::Loss;
use super::setting::Setting;
use crate::statistics::{Estimate, corrected_t, mean};
use crate::words::fixed;

/// The penalties that have a cost.
pub(crate) const PENALTIES: [Rule; PenaltyKind::ALL.len()] = {
    let mut rules = [Rule::SEP; PenaltyKind::ALL.len()];
    let mut at = 0;
    while at < rules.len() {
        rules[at] = Rule::Penalty(PenaltyKind::ALL[at]);
        at += 1;
    }
    rules
};
/// The two penalties of Nguyen and Hüllermeier.
pub(crate) const PAPER_PENALTIES: [Rule; 2] = [Rule::SEP, Rule::PAR];

pub(crate) fn rule_title(rule: Rule) -> String {
    match rule {
        Rule::Cap => "Hard cap".to_owned(),
        Rule::PerLabel => "Per-label costs".to_owned(),
        Rule::Random => "Random rows".to_owned(),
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
    pub(crate) decided_loss_where_decided: Option<f64>,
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

    pub(super) fn of_mut(&mut self, rule: Rule) -> &mut Vec<Point> {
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

    /// The costs at which any penalty was scored, rising.
    pub(crate) fn costs(&self) -> Vec<f64> {
        let points = PENALTIES.iter().flat_map(|&rule| self.of(rule));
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

/// One rule's exact frontier on one axis.
#[derive(Clone, Debug)]
pub(crate) struct Frontier {
    pub(crate) rule: Rule,
    pub(crate) axis: ReviewAxis,
    /// The means over the folds, by rising share.
    pub(crate) points: Vec<FrontierPoint>,
    pub(crate) folds: Folds<FoldFrontier>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FrontierPoint {
    pub(crate) share: f64,
    pub(crate) loss: f64,
    pub(crate) abstention: Option<f64>,
    pub(crate) rows_with_abstention: Option<f64>,
}

impl FrontierPoint {
    pub(crate) fn percent(&self) -> usize {
        (100.0 * self.share).round() as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct FoldFrontier {
    pub(crate) area: f64,
    pub(crate) curve: FoldCurve,
}

impl Frontier {
    pub(crate) fn area(&self) -> Option<f64> {
        mean(self.folds.values().map(|fold| fold.result.area))
    }

    /// Each fold's value less that of the other frontier, with the fold's ratio of test to training rows.
    pub(crate) fn less(&self, other: &Self, value: impl Fn(&FoldFrontier) -> Option<f64>) -> Vec<(f64, f64)> {
        let difference = |(id, fold): (_, &Fold<FoldFrontier>)| {
            Some((value(&fold.result)? - value(&other.folds.get(id)?.result)?, fold.ratio))
        };
        self.folds.iter().filter_map(difference).collect()
    }
}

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
    /// Whether the learner only predicts each label's frequency.
    pub(crate) is_prior: bool,
    /// Whether the config already gives the learner a calibrator.
    pub(crate) is_calibrated: bool,
    pub(crate) frontiers: Vec<Frontier>,
    pub(crate) diagnosis: Option<DiagnosisRow>,
}

impl Outcome {
    pub(crate) fn frontier(&self, rule: Rule, axis: ReviewAxis) -> Option<&Frontier> {
        self.frontiers.iter().find(|frontier| frontier.rule == rule && frontier.axis == axis)
    }

    /// The interval of a quantity's mean over the folds that have it.
    pub(crate) fn interval(&self, quantity: impl Fn(&Curves) -> Option<f64>) -> Option<Estimate> {
        let folds = self.folds.values().filter_map(|fold| Some((quantity(&fold.result)?, fold.ratio)));
        corrected_t(&folds.collect::<Vec<_>>())
    }

    /// An interval of losses as it is shown, lower end first, and within what a loss can be.
    pub(crate) fn shown_interval(&self, estimate: Estimate) -> (f64, f64) {
        let most = if self.loss.is_share() { 1.0 } else { f64::INFINITY };
        // Only a generalised loss can pass 1, and then its mean may too.
        let centre = (estimate.low + estimate.high) / 2.0;
        let high = if centre <= most { estimate.high.min(most) } else { estimate.high };
        let (a, b) = (self.shown(estimate.low.max(0.0)), self.shown(high));
        (a.min(b), a.max(b))
    }

    /// A difference of losses as the difference of the values shown, whose sign is the other for a measure like F1.
    pub(crate) fn change(&self, difference: f64) -> f64 {
        if self.loss.higher_is_better() { -self.step(difference) } else { self.step(difference) }
    }

    /// An interval of such a difference, lower end first.
    pub(crate) fn change_interval(&self, estimate: Estimate) -> (f64, f64) {
        let (a, b) = (self.change(estimate.low), self.change(estimate.high));
        (a.min(b), a.max(b))
    }

    pub(crate) fn change_cell(&self, difference: f64) -> String {
        self.loss.digits(self.change(difference))
    }

    /// Whether a difference of losses is too small for a table to show.
    pub(crate) fn prints_as_zero(&self, difference: f64) -> bool {
        self.step_cell(difference) == self.step_cell(0.0)
    }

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

    /// The interval that goes with [`Self::change_cell`].
    pub(crate) fn interval_cell(&self, estimate: Option<Estimate>) -> String {
        let Some((low, high)) = estimate.map(|estimate| self.change_interval(estimate)) else {
            return String::new();
        };
        format!("{} to {}", self.loss.digits(low), self.loss.digits(high))
    }

    /// SEP, or the first other penalty in a run without it.
    pub(crate) fn main_penalty(&self) -> Option<Rule> {
        PENALTIES.into_iter().find(|&rule| !self.mean.of(rule).is_empty())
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
