//! The rules by which one loss is scored on one data set: the baselines, and each penalty at each cost.

use demur_decide::{Cost, Loss, Penalty, PenaltyKind, Rule, ZeroDivision};
use demur_results::{LossKey, Measure, Rule as RuleName};
use demur_review::LabelCosts;

use crate::config::LossEntry;
use crate::data::Data;
use crate::{Config, Error};

/// Above this share of rows without a label, 0/0 = 0 is likely a mistake.
const MANY_EMPTY_ROWS: f64 = 0.1;

#[derive(Debug)]
pub(crate) struct Scoring {
    pub(crate) key: LossKey,
    pub(crate) loss: Loss,
    pub(crate) points: Vec<Point>,
}

/// One row of `summary.csv`: the columns that name it, and how it decides.
#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) key: demur_results::Point,
    pub(crate) rule: Rule,
}

impl Point {
    fn new(name: RuleName, rule: Rule) -> Self {
        let mut key = demur_results::Point::default();
        key.rule = name;
        Self { key, rule }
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
        data: &Data,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let blame = |error: &dyn std::fmt::Display| {
            entry.place.error(format!("{} on {}: {error}", entry.name, data.name))
        };
        let (names, labels) = (data.labels().names(), data.labels().count());
        let table = entry
            .label_costs
            .as_ref()
            .map(LabelCosts::read)
            .transpose()
            .map_err(|e| blame(&e))?
            .unwrap_or_default();
        let loss = table.loss(&entry.loss, names).map_err(|e| blame(&e))?;
        loss.check(labels).map_err(|e| blame(&e))?;

        let mut costs = entry.sep_costs.clone();
        costs.sort_by(|a, b| a.resolve(labels).total_cmp(&b.resolve(labels)));
        costs.dedup_by_key(|cost| cost.resolve(labels));
        let mut points = vec![Point::new(RuleName::Mlc, Rule::Complete).at(Cost::ZERO, Cost::ZERO, labels)];
        for &kind in &config.penalties {
            for &sep_cost in &costs {
                let cost = kind.matching(sep_cost);
                let point = Point::new(RuleName::Penalty(kind), Rule::Optimal(kind.with_cost(cost)));
                points.push(point.at(sep_cost, cost, labels));
            }
        }
        if !config.penalties.is_empty() {
            for &cost in &costs {
                let point = Point::new(RuleName::Abs, Rule::FullAbstention(Penalty::sep(cost)));
                points.push(point.at(cost, cost, labels));
            }
        }
        for &cap in &config.caps {
            let mut point = Point::new(RuleName::Cap, Rule::Optimal(Penalty::cap(cap)));
            point.key.cap = Some(cap);
            points.push(point);
        }
        if let Some(penalty) = table.penalty(names, None).map_err(|e| blame(&e))? {
            penalty.check(&loss, labels).map_err(|e| blame(&e))?;
            points.push(Point::new(RuleName::PerLabel, Rule::Optimal(penalty)));
        }

        let doubts = [useless_costs(entry, &loss, labels), unconsidered_zero_division(entry, data)];
        warnings.extend(
            doubts.into_iter().flatten().map(|doubt| format!("{} on {}: {doubt}", entry.name, data.name)),
        );
        Ok(Self { key: loss_key(entry, labels), loss, points })
    }
}

fn loss_key(entry: &LossEntry, labels: usize) -> LossKey {
    let mut key = LossKey::default();
    key.loss = entry.name.clone();
    key.measure = Measure::Known(entry.loss.clone().with_zero_division(ZeroDivision::Zero));
    key.zero_division = entry.loss.zero_division().map(|value| usize::from(value == ZeroDivision::One));
    key.labels = Some(labels);
    key
}

fn useless_costs(entry: &LossEntry, loss: &Loss, labels: usize) -> Option<String> {
    let useful = loss.useful_costs(PenaltyKind::Sep, labels);
    let outside = entry.sep_costs.iter().filter(|cost| !useful.contains(&cost.resolve(labels)));
    let outside: Vec<_> = outside.map(Cost::to_string).collect();
    (!outside.is_empty()).then(|| {
        let (low, high) = useful.into_inner();
        format!("the useful costs run from about {low:.1e} to {high:.1e}; at {}, nearly all labels or nearly none are decided", outside.join(", "))
    })
}

fn unconsidered_zero_division(entry: &LossEntry, data: &Data) -> Option<String> {
    let counts_negatives = [Loss::SPECIFICITY, Loss::NPV].contains(&entry.loss);
    if !entry.implicit_zero_division || entry.loss.zero_division().is_none() || counts_negatives {
        return None;
    }
    let truth = data.labels().values();
    let empty = truth.rows().into_iter().filter(|row| row.iter().all(|&label| label == Some(false))).count();
    let share = empty as f64 / truth.nrows() as f64;
    (share > MANY_EMPTY_ROWS).then(|| {
        format!(
            "{:.0}% of the rows have no relevant label, and 0/0 counts as 0, so saying so is never right; \
             consider {{ measure = \"{}\", zero_division = 1 }}",
            100.0 * share,
            entry.loss
        )
    })
}
