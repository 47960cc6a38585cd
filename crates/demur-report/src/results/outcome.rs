//! One setting scored under one loss.

use std::collections::{BTreeMap, HashMap};

use crate::statistics::{Estimate, Sample, TIE, mean};
use crate::tables::{
    DiagnosisRow, FrontierRow, LossKey, ReviewAxis, RiskCoverageRow, RuleName as Rule, RuleScores, SettingKey,
};

/// The two penalties of Nguyen and Hüllermeier.
pub(crate) const PAPER_PENALTIES: [Rule; 2] = [Rule::SEP, Rule::PAR];

/// Who reviews the abstentions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reviewer {
    /// Answers what is asked. Opening a row takes this share of the time that all its labels take.
    Asked(f64),
    /// Checks every label of a row that is opened.
    WholeRows,
}

impl Reviewer {
    /// Those that the tables show, with their titles.
    pub(crate) const TABULATED: [(Self, &str); 4] = [
        (Self::Asked(0.0), "h = 0"),
        (Self::Asked(0.25), "h = K/4"),
        (Self::Asked(1.0), "h = K"),
        (Self::WholeRows, "Whole rows"),
    ];
}

/// One rule's results at one cost.
#[derive(Debug)]
pub(crate) struct Point {
    /// SEP's cost, or the cap; 0 for a rule with neither.
    pub(crate) at: f64,
    /// The generalised loss.
    pub(crate) loss: Sample,
    pub(crate) sd: Option<f64>,
    pub(crate) abstention: Sample,
    pub(crate) scores: RuleScores,
    /// The number of test rows with each number of abstentions.
    pub(crate) sizes: BTreeMap<usize, f64>,
}

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) setting: SettingKey,
    pub(crate) loss: LossKey,
    /// Each rule's points, by rising cost.
    pub(super) points: HashMap<Rule, Vec<Point>>,
    /// The other rules and penalties of the whole report, so that each looks the same in every figure.
    pub(crate) others: Vec<Rule>,
    /// The areas under the loss after review.
    pub(crate) areas: Vec<(Rule, Reviewer, Sample)>,
    /// Each frontier by rising share.
    pub(super) frontiers: HashMap<(Rule, ReviewAxis), Vec<FrontierRow>>,
    pub(crate) risk_coverage: Vec<RiskCoverageRow>,
    pub(crate) diagnosis: Option<DiagnosisRow>,
    /// Outcomes on one data set that agree in this were tested on the same folds.
    pub(crate) protocol: String,
    /// The encoder and settings, if the learner is an ensemble of image networks.
    pub(crate) network: Option<String>,
    /// Whether the learner only predicts each label's frequency. That is a baseline for learners, and says nothing
    /// about abstention.
    pub(crate) is_prior: bool,
    /// Whether the config already gives the learner a calibrator.
    pub(crate) is_calibrated: bool,
}

impl Outcome {
    /// Whether a learner other than the prior was scored under a penalty.
    pub(crate) fn has_curves(&self) -> bool {
        !self.is_prior && self.main_penalty().is_some()
    }

    /// Whether the penalties can be compared on it.
    pub(crate) fn has_areas(&self) -> bool {
        !self.is_prior && !self.areas.is_empty()
    }

    /// The built-in penalties, and then the report's other rules and penalties. It need not have results for each.
    pub(crate) fn rules(&self) -> impl Iterator<Item = Rule> {
        Rule::penalties().chain(self.others.iter().copied())
    }

    pub(crate) fn curve(&self, rule: Rule) -> &[Point] {
        self.points.get(&rule).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn at(&self, rule: Rule, cost: f64) -> Option<&Point> {
        let points = self.curve(rule);
        Some(&points[points.binary_search_by(|point| point.at.total_cmp(&cost)).ok()?])
    }

    pub(crate) fn mlc(&self) -> Option<&Sample> {
        Some(&self.curve(Rule::Mlc).first()?.loss)
    }

    /// SEP, or the first other penalty in a run without it.
    pub(crate) fn main_penalty(&self) -> Option<Rule> {
        self.rules().find(|&rule| !self.curve(rule).is_empty())
    }

    /// The costs at which any penalty was scored, rising.
    pub(crate) fn costs(&self) -> Vec<f64> {
        let mut costs: Vec<f64> = self.rules().flat_map(|rule| self.curve(rule)).map(|it| it.at).collect();
        costs.sort_by(f64::total_cmp);
        costs.dedup();
        costs
    }

    /// A quantity's mean over those of a rule's costs that have it.
    pub(crate) fn average<T: Into<Option<f64>>>(
        &self,
        rule: Rule,
        quantity: impl Fn(&Point) -> T,
    ) -> Option<f64> {
        mean(self.curve(rule).iter().filter_map(|point| quantity(point).into()))
    }

    /// The rule's generalised loss, averaged over its costs.
    pub(crate) fn mean_loss(&self, rule: Rule) -> Option<f64> {
        self.average(rule, |point| point.loss.mean())
    }

    /// The loss of the better of MLC and ABS at this cost.
    pub(crate) fn baseline(&self, cost: f64) -> Option<&Sample> {
        let (mlc, abs) = (self.mlc()?, &self.at(Rule::Abs, cost)?.loss);
        Some(if abs.mean() < mlc.mean() { abs } else { mlc })
    }

    /// The rule's lead over the better of MLC and ABS, averaged over the costs.
    pub(crate) fn gain(&self, rule: Rule) -> Option<Estimate> {
        let points = self.curve(rule).iter();
        let pairs = points.filter_map(|point| Some((point.loss.clone(), self.baseline(point.at)?.clone())));
        let (own, baselines): (Vec<_>, Vec<_>) = pairs.unzip();
        Some(self.loss.lead(&Sample::average(own)?, &Sample::average(baselines)?))
    }

    /// The same over MLC alone, as Nguyen and Hüllermeier give it. At low costs, ABS gains that much too.
    pub(crate) fn gain_over_mlc(&self, rule: Rule) -> Option<f64> {
        Some(self.loss.scaled(self.mlc()?.mean() - self.mean_loss(rule)?))
    }

    pub(crate) fn frontier(&self, rule: Rule, axis: ReviewAxis) -> &[FrontierRow] {
        self.frontiers.get(&(rule, axis)).map_or(&[], Vec::as_slice)
    }

    /// The point of the rule's frontier at this share of the labels reviewed.
    pub(crate) fn at_share(&self, rule: Rule, share: f64) -> Option<&FrontierRow> {
        self.frontier(rule, ReviewAxis::Labels).iter().find(|row| (row.share - share).abs() <= TIE)
    }

    pub(crate) fn area(&self, rule: Rule, reviewer: Reviewer) -> Option<&Sample> {
        self.areas.iter().find(|it| (it.0, it.1) == (rule, reviewer)).map(|it| &it.2)
    }

    /// By how much the first rule's area is better than the second's.
    pub(crate) fn lead(&self, [first, second]: [Rule; 2], reviewer: Reviewer) -> Option<Estimate> {
        Some(self.loss.lead(self.area(first, reviewer)?, self.area(second, reviewer)?))
    }
}

/// The lead of the first rule across the outcomes' data sets.
pub(crate) fn lead_across(outcomes: &[&Outcome], pair: [Rule; 2], reviewer: Reviewer) -> Option<Estimate> {
    across(outcomes, |outcome| outcome.lead(pair, reviewer))
}

/// An effect across the data sets of the outcomes that have it.
pub(crate) fn across(
    outcomes: &[&Outcome],
    effect: impl Fn(&Outcome) -> Option<Estimate>,
) -> Option<Estimate> {
    Estimate::across(outcomes.iter().filter_map(|it| Some((it.setting.dataset.as_str(), effect(it)?))))
}
