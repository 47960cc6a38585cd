//! One outcome's generalised loss and abstention against the cost.

use super::panels::{ABSTENTION, cost_axis, loss_band, rule_style};
use crate::plot::{Axis, Mark, Panel};
use crate::results::{Outcome, PENALTIES, Point, Rule, rule_title};

/// The loss panel and the abstention panel. The outcomes `beside` each other share their scales.
pub(super) fn panels(outcome: &Outcome, title: &str, beside: &[&Outcome], bands: bool) -> [Panel; 2] {
    let curves = &outcome.mean;
    let sep_alone = PENALTIES.iter().all(|&rule| rule == Rule::SEP || curves.of(rule).is_empty());
    let x = cost_axis(&curves.costs(), sep_alone);
    let (mut losses, mut shares) = (Vec::new(), vec![0.0]);
    for other in beside {
        for rule in PENALTIES {
            losses.extend(other.mean.of(rule).iter().map(|point| other.shown(point.loss)));
            shares.extend(other.mean.of(rule).iter().map(|point| 100.0 * point.abstention));
            if bands {
                losses.extend(loss_band(other, rule).into_iter().flat_map(|(_, low, high)| [low, high]));
                shares.extend(abstention_band(other, rule).into_iter().map(|(.., high)| high));
            }
        }
        losses.extend(other.mean.mlc().map(|point| other.shown(point.loss)));
        losses.extend(first_abs(other).map(|point| other.shown(point.loss)));
    }

    let mut loss = Panel::new(title, x.clone(), Axis::new(outcome.loss.axis("Generalised")).cover(losses));
    let mut abstention = Panel::new(title, x, Axis::new(ABSTENTION).cover(shares));
    let line =
        |rule, y: &dyn Fn(&Point) -> f64| curves.of(rule).iter().map(|point| (point.at, y(point))).collect();
    let shown = |point: &Point| outcome.shown(point.loss);
    for rule in PENALTIES {
        let style = rule_style(rule);
        loss.add(rule_title(rule), Mark::Series(line(rule, &shown), style));
        abstention.add(rule_title(rule), Mark::Series(line(rule, &|point| 100.0 * point.abstention), style));
        if bands {
            loss.add_band(loss_band(outcome, rule), style);
            abstention.add_band(abstention_band(outcome, rule), style);
        }
    }
    if let Some(mlc) = curves.mlc() {
        loss.add("MLC (decides all)", Mark::Level(shown(mlc), rule_style(Rule::Mlc)));
    }
    if first_abs(outcome).is_some() {
        loss.add("ABS (decides none)", Mark::Guide(line(Rule::Abs, &shown), rule_style(Rule::Abs)));
    }
    [loss, abstention]
}

/// ABS soon costs far more than the rest, so only its first point must show. On sparse labels even that would
/// squeeze the other curves, and ABS is left out.
fn first_abs(outcome: &Outcome) -> Option<&Point> {
    let mlc = outcome.mean.mlc().map_or(f64::INFINITY, |point| point.loss);
    outcome.mean.of(Rule::Abs).first().filter(|point| point.loss <= 1.5 * mlc)
}

fn abstention_band(outcome: &Outcome, rule: Rule) -> Vec<(f64, f64, f64)> {
    let span = |point: &Point| {
        let interval = outcome.interval(|fold| Some(fold.at(rule, point.at)?.abstention))?;
        Some((point.at, 100.0 * interval.low.max(0.0), 100.0 * interval.high.min(1.0)))
    };
    outcome.mean.of(rule).iter().filter_map(span).collect()
}
