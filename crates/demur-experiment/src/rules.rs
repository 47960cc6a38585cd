//! The rules by which one loss is scored on one data set: the baselines, and each penalty at each cost.

use demur_decide::{Cost, Loss, Penalty, PenaltyKind, Rule};
use demur_review::LabelCosts;

use crate::config::LossEntry;
use crate::data::Data;
use crate::{Config, Error};

/// Above this share of rows without a label, 0/0 = 0 is likely a mistake.
const MANY_EMPTY_ROWS: f64 = 0.1;

#[derive(Debug)]
pub(crate) struct Scoring {
    pub(crate) name: String,
    pub(crate) measure: String,
    pub(crate) loss: Loss,
    pub(crate) points: Vec<Point>,
}

/// One row of `summary.csv`.
#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) name: &'static str,
    pub(crate) rule: Rule,
    pub(crate) sep_cost: Option<f64>,
    /// The penalty's own constant.
    pub(crate) cost: Option<f64>,
    pub(crate) cap: Option<usize>,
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
        let point = |name, rule, sep_cost: Cost, cost: Cost| Point {
            name,
            rule,
            sep_cost: Some(sep_cost.resolve(labels)),
            cost: Some(cost.resolve(labels)),
            cap: None,
        };
        let mut points = vec![point("mlc", Rule::Complete, Cost::ZERO, Cost::ZERO)];
        for &kind in &config.penalties {
            let name = if kind == PenaltyKind::Sep { "sep" } else { "par" };
            let optimal = |&cost: &Cost| {
                point(name, Rule::Optimal(kind.with_cost(kind.matching(cost))), cost, kind.matching(cost))
            };
            points.extend(costs.iter().map(optimal));
        }
        if !config.penalties.is_empty() {
            points.extend(
                costs.iter().map(|&cost| point("abs", Rule::FullAbstention(Penalty::sep(cost)), cost, cost)),
            );
        }
        for &cap in &config.caps {
            points.push(Point {
                name: "cap",
                rule: Rule::Optimal(Penalty::cap(cap)),
                sep_cost: None,
                cost: None,
                cap: Some(cap),
            });
        }
        if let Some(penalty) = table.penalty(names, None).map_err(|e| blame(&e))? {
            penalty.check(&loss, labels).map_err(|e| blame(&e))?;
            points.push(Point {
                name: "per-label",
                rule: Rule::Optimal(penalty),
                sep_cost: None,
                cost: None,
                cap: None,
            });
        }

        let doubts = [useless_costs(entry, &loss, labels), unconsidered_zero_division(entry, data)];
        warnings.extend(
            doubts.into_iter().flatten().map(|doubt| format!("{} on {}: {doubt}", entry.name, data.name)),
        );
        Ok(Self { name: entry.name.clone(), measure: entry.loss.to_string(), loss, points })
    }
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
