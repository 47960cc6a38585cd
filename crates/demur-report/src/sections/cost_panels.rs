//! One outcome's generalised loss and abstention against the cost.

use super::panels::{ABSTENTION, cost_axis, rule_style};
use crate::plot::{Axis, Mark, Panel};
use crate::results::{Outcome, PAPER_PENALTIES, Point, Rule, rule_title};

/// The loss panel and the abstention panel. The outcomes `beside` each other share their scale of loss.
pub(super) fn panels(outcome: &Outcome, title: &str, beside: &[&Outcome]) -> [Panel; 2] {
    let curves = &outcome.mean;
    let x = cost_axis(&curves.costs(), !curves.of(Rule::PAR).is_empty());
    let losses = beside.iter().flat_map(|other| {
        // ABS soon costs far more than the rest, so only its first point must show.
        let points = [Rule::SEP, Rule::PAR, Rule::Mlc].into_iter().flat_map(|rule| other.mean.of(rule));
        points.chain(other.mean.of(Rule::Abs).first()).map(|point| other.shown(point.loss))
    });
    let mut loss = Panel::new(title, x.clone(), Axis::new(outcome.loss.axis("Generalised")).cover(losses));
    let mut abstention = Panel::new(title, x, Axis::percent(ABSTENTION));
    let line =
        |rule, y: &dyn Fn(&Point) -> f64| curves.of(rule).iter().map(|point| (point.at, y(point))).collect();
    let shown = |point: &Point| outcome.shown(point.loss);
    for rule in PAPER_PENALTIES {
        loss.add(rule_title(rule), Mark::Series(line(rule, &shown), rule_style(rule)));
        abstention.add(
            rule_title(rule),
            Mark::Series(line(rule, &|point| 100.0 * point.abstention), rule_style(rule)),
        );
    }
    if let Some(mlc) = curves.mlc() {
        loss.add("MLC (decides all)", Mark::Level(shown(mlc), rule_style(Rule::Mlc)));
    }
    loss.add("ABS (decides none)", Mark::Guide(line(Rule::Abs, &shown), rule_style(Rule::Abs)));
    [loss, abstention]
}
