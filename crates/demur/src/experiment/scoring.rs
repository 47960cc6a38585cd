//! The points at which one loss is scored on one data set: the baselines, and each penalty at each cost.

use demur_core::{WarningKind, message};
use demur_decide::rule::PenaltyShape;
use demur_decide::{Cost, FixedRule, Loss, Penalty, PenaltyKind, Sweep, ZeroDivision};
use demur_report::tables::{LossKey, PointKey, RuleName};

use crate::Error;
use crate::context::Context;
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
}

/// One row of `summary.csv`: the columns that name it, and how it decides.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) key: PointKey,
    pub(crate) rule: FixedRule,
}

impl Scoring {
    pub(crate) fn new(
        config: &Config,
        entry: &LossEntry,
        shapes: &[(RuleName, PenaltyShape)],
        data: &Data,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let (names, labels, open_cost) = (data.labels.names(), data.labels.count(), entry.open_cost);
        let table = entry.label_costs.as_ref().map(LabelCosts::read).transpose()?.unwrap_or_default();
        let plain = entry.loss.make(labels)?;
        let loss = table.loss(&plain, names, (1.0, 1.0))?;
        loss.check(labels)?;
        let key = LossKey {
            loss: entry.name.clone(),
            measure: entry.measure.clone(),
            zero_division: plain.zero_division().map(|value| usize::from(value == ZeroDivision::One)),
            labels: Some(labels),
            open_cost: open_cost.map(|cost| cost.resolve(labels)),
        };
        let (penalties, shapes) = (config.rules.penalties.clone(), shapes.to_vec());
        let mut scoring = Self { key, loss, points: Vec::new(), labels, penalties, shapes, open_cost };

        let without_cost = |rule, cap, penalty| Point {
            key: PointKey { rule, cap, ..PointKey::default() },
            rule: FixedRule::Optimal(penalty),
        };
        scoring.points.extend(
            config.rules.caps.iter().map(|&cap| without_cost(RuleName::Cap, Some(cap), Penalty::cap(cap))),
        );
        if let Some(penalty) = table.penalty(names, None)?.map(|penalty| scoring.opened(penalty)) {
            penalty.check(&scoring.loss, labels)?;
            scoring.points.push(without_cost(RuleName::PerLabel, None, penalty));
        }

        let warn =
            |kind, text| context.warn(kind, message![format!("{} on {}: ", entry.name, data.name), text]);
        if let SepCosts::Given(costs) = &entry.sep_costs {
            if let Some(text) = useless_costs(costs, &scoring.loss, labels) {
                warn(WarningKind::Cost, text.into());
            }
            scoring.set_costs(costs.clone());
        }
        if entry.implicit_zero_division
            && let Some(warning) = zero_division_warning(&plain, data.labels.values())
        {
            warn(warning.kind, warning.message);
        }
        Ok(scoring)
    }

    /// Whether the costs are still to be chosen from the results.
    pub(crate) fn lacks_costs(&self) -> bool {
        self.points.iter().all(|point| point.key.sep_cost.is_none())
    }

    fn opened(&self, penalty: Penalty) -> Penalty {
        self.open_cost.into_iter().fold(penalty, Penalty::with_open_cost)
    }

    /// Puts MLC, and each penalty and ABS at each of SEP's costs, before the rules that have no cost.
    pub(crate) fn set_costs(&mut self, mut costs: Vec<Cost>) {
        let resolved = |cost: Cost| Some(cost.resolve(self.labels));
        costs.sort_by(|a, b| a.resolve(self.labels).total_cmp(&b.resolve(self.labels)));
        costs.dedup_by_key(|cost| resolved(*cost));
        // `cost` is the penalty's own constant at this point of SEP's grid.
        let point = |name, sep_cost, cost, rule| Point {
            key: PointKey { rule: name, sep_cost: resolved(sep_cost), cost: resolved(cost), cap: None },
            rule,
        };
        let optimal = |penalty| FixedRule::Optimal(self.opened(penalty));

        let mut points = vec![point(RuleName::Mlc, Cost::ZERO, Cost::ZERO, FixedRule::Complete)];
        for &kind in &self.penalties {
            let costs = costs.iter().map(|&sep_cost| (sep_cost, kind.matching(sep_cost)));
            points.extend(
                costs.map(|(at, own)| point(RuleName::Penalty(kind), at, own, optimal(kind.with_cost(own)))),
            );
        }
        for (name, shape) in &self.shapes {
            points.extend(costs.iter().map(|&cost| point(*name, cost, cost, optimal(shape.with_cost(cost)))));
        }
        if points.len() > 1 {
            let abstain = |cost| FixedRule::FullAbstention(self.opened(Penalty::sep(cost)));
            points.extend(costs.iter().map(|&cost| point(RuleName::Abs, cost, cost, abstain(cost))));
        }
        self.points.splice(..0, points);
    }

    /// A sweep under this loss, with no rules or frontiers yet.
    pub(crate) fn sweep(&self) -> Sweep<'static> {
        Sweep { open_cost: self.open_cost.unwrap_or(Cost::ZERO), ..Sweep::new(&self.loss) }
    }

    pub(crate) fn rules(&self) -> Vec<FixedRule> {
        self.points.iter().map(|point| point.rule.clone()).collect()
    }
}

fn useless_costs(costs: &[Cost], loss: &Loss, labels: usize) -> Option<String> {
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
