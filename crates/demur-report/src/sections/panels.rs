//! The axes and styles that several sections share.

use crate::plot::{Axis, Panel, Style};
use crate::results::{Outcome, Rule};
use crate::words::distinct;

pub(super) fn rule_style(rule: Rule) -> Style {
    match rule {
        Rule::Mlc => Style::REFERENCE,
        Rule::Abs => Style::ABSTAIN,
        Rule::SEP => Style::series(0),
        Rule::PAR => Style::series(1),
        Rule::Cap => Style::series(2),
        Rule::PerLabel => Style::series(3),
        _ => Style::series(4),
    }
}

/// The axis of SEP's cost. PAR runs at twice that, so that both charge the same for full abstention.
pub(super) fn cost_axis(costs: &[f64], with_par: bool) -> Axis {
    Axis::new(if with_par { "Cost c (PAR at 2c)" } else { "Cost c" }).grid(costs)
}

pub(super) const ABSTENTION: &str = "Abstention (% of labels)";

/// A panel titled by the outcome's setting.
pub(super) fn outcome_panel(outcome: &Outcome, x: Axis, y: Axis) -> Panel {
    Panel::new(&outcome.setting.dataset, x, y).subtitle(outcome.setting.arm())
}

/// The number of outcomes on each data set.
pub(super) fn arms(outcomes: &[&Outcome]) -> usize {
    outcomes.len() / distinct(outcomes.iter().map(|outcome| &outcome.setting.dataset)).len().max(1)
}
