//! The points at which one loss is scored on one data set: the baselines, and each penalty at each cost.

use demur_core::{Message, Warning, WarningKind, message};
use demur_decide::rule::PenaltyShape;
use demur_decide::{Cost, FixedRule, Loss, Penalty, PenaltyKind, Sweep, ZeroDivision};
use demur_report::tables::{LossKey, Measure, PointKey, RuleName};

use crate::Error;
use crate::experiment::Config;
use crate::experiment::config::{LossEntry, SepCosts};
use crate::experiment::data::Data;
use crate::policy::{LabelCosts, zero_division_warning};

#[derive(Clone, Debug)]
pub(crate) struct Scoring {
    pub(crate) key: LossKey,
    pub(crate) loss: Loss,
    pub(crate) points: Vec<Point>,
    labels: usize,
    penalties: Vec<PenaltyKind>,
    shapes: Vec<(RuleName, PenaltyShape)>,
    open_cost: Option<Cost>,
    has_costs: bool,
}

/// One row of `summary.csv`: the columns that name it, and how it decides.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) key: PointKey,
    pub(crate) rule: FixedRule,
}

impl Point {
    fn new(name: RuleName, rule: FixedRule) -> Self {
        Self { key: PointKey { rule: name, ..PointKey::default() }, rule }
    }

    /// `cost` is the penalty's own constant at this point of SEP's grid.
    fn at(mut self, sep_cost: Cost, cost: Cost, labels: usize) -> Self {
        self.key.sep_cost = Some(sep_cost.resolve(labels));
        self.key.cost = Some(cost.resolve(labels));
        self
    }
}

impl Scoring {
    pub(crate) fn new(
        config: &Config,
        entry: &LossEntry,
        shapes: &[(RuleName, PenaltyShape)],
        data: &Data,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, Error> {
        let subject = format!("{} on {}: ", entry.name, data.name);
        let blame = |fault: Message| entry.place.error(message![&subject, fault]);
        let (names, labels) = (data.labels().names(), data.labels().count());
        let table = match &entry.label_costs {
            Some(path) => LabelCosts::read(path).map_err(|error| blame(error.message()))?,
            None => LabelCosts::default(),
        };
        let plain = entry.loss.make(labels).map_err(|error| blame(error.into()))?;
        let loss = table.loss(&plain, names).map_err(|error| blame(error.message()))?;
        loss.check(labels).map_err(|error| blame(error.into()))?;

        let mut fixed = Vec::new();
        for &cap in &config.rules.caps {
            let mut point = Point::new(RuleName::Cap, FixedRule::Optimal(Penalty::cap(cap)));
            point.key.cap = Some(cap);
            fixed.push(point);
        }
        if let Some(mut penalty) = table.penalty(names, None).map_err(|error| blame(error.message()))? {
            if let Some(open_cost) = entry.open_cost {
                penalty = penalty.with_open_cost(open_cost);
            }
            penalty.check(&loss, labels).map_err(|error| blame(error.into()))?;
            fixed.push(Point::new(RuleName::PerLabel, FixedRule::Optimal(penalty)));
        }

        let mut found = Vec::new();
        found.extend(useless_costs(entry, &loss, labels).map(|text| Warning::new(WarningKind::Cost, text)));
        if entry.implicit_zero_division {
            found.extend(zero_division_warning(&plain, data.labels().values()));
        }
        for warning in found {
            warnings.push(Warning::new(warning.kind, message![&subject, warning.message]));
        }
        let mut scoring = Self {
            key: loss_key(entry, &plain, labels),
            loss,
            labels,
            penalties: config.rules.penalties.clone(),
            shapes: shapes.to_vec(),
            open_cost: entry.open_cost,
            has_costs: false,
            points: fixed,
        };
        if let SepCosts::Given(costs) = &entry.sep_costs {
            scoring.set_costs(costs.clone());
        }
        Ok(scoring)
    }

    /// Whether the costs are still to be chosen from the results.
    pub(crate) fn lacks_costs(&self) -> bool {
        !self.has_costs
    }

    /// Puts MLC, and each penalty and ABS at each of SEP's costs, before the rules that have no cost.
    pub(crate) fn set_costs(&mut self, mut costs: Vec<Cost>) {
        let labels = self.labels;
        costs.sort_by(|a, b| a.resolve(labels).total_cmp(&b.resolve(labels)));
        costs.dedup_by_key(|cost| cost.resolve(labels));
        let opened = |penalty: Penalty| match self.open_cost {
            Some(open_cost) => penalty.with_open_cost(open_cost),
            None => penalty,
        };

        let mut points =
            vec![Point::new(RuleName::Mlc, FixedRule::Complete).at(Cost::ZERO, Cost::ZERO, labels)];
        for &kind in &self.penalties {
            for &sep_cost in &costs {
                let cost = kind.matching(sep_cost);
                let point =
                    Point::new(RuleName::Penalty(kind), FixedRule::Optimal(opened(kind.with_cost(cost))));
                points.push(point.at(sep_cost, cost, labels));
            }
        }
        for (name, shape) in &self.shapes {
            for &cost in &costs {
                points.push(
                    Point::new(*name, FixedRule::Optimal(opened(shape.with_cost(cost))))
                        .at(cost, cost, labels),
                );
            }
        }
        if !self.penalties.is_empty() || !self.shapes.is_empty() {
            for &cost in &costs {
                let point = Point::new(RuleName::Abs, FixedRule::FullAbstention(opened(Penalty::sep(cost))));
                points.push(point.at(cost, cost, labels));
            }
        }
        self.points.splice(..0, points);
        self.has_costs = true;
    }

    /// A sweep under this loss, with no rules or frontiers yet.
    pub(crate) fn sweep(&self) -> Sweep {
        Sweep::new(&self.loss).open_cost(self.open_cost.unwrap_or(Cost::ZERO))
    }

    pub(crate) fn rules(&self) -> Vec<FixedRule> {
        self.points.iter().map(|point| point.rule.clone()).collect()
    }
}

fn loss_key(entry: &LossEntry, loss: &Loss, labels: usize) -> LossKey {
    LossKey {
        loss: entry.name.clone(),
        measure: Measure::named(&entry.measure),
        zero_division: loss.zero_division().map(|value| usize::from(value == ZeroDivision::One)),
        labels: Some(labels),
        open_cost: entry.open_cost.map(|cost| cost.resolve(labels)),
    }
}

fn useless_costs(entry: &LossEntry, loss: &Loss, labels: usize) -> Option<String> {
    let SepCosts::Given(costs) = &entry.sep_costs else { return None };
    let useful = loss.useful_costs(PenaltyKind::Sep, labels);
    let outside = costs.iter().filter(|cost| !useful.contains(&cost.resolve(labels)));
    let outside: Vec<_> = outside.map(Cost::to_string).collect();
    let named = match &outside[..] {
        [] => return None,
        few if few.len() <= 10 => few.join(", "),
        many => format!("{} and {} more", many[..5].join(", "), many.len() - 5),
    };
    let [low, high] =
        [useful.start(), useful.end()].map(|&bound| format!("{bound:.1e}").parse().unwrap_or(bound));
    Some(format!(
        "the useful costs run from about {low} to {high}; at {named}, nearly all labels or nearly none are decided"
    ))
}
