//! The axes and styles that several sections share.

use crate::plot::{Axis, Panel, Style};
use crate::results::{Outcome, Point, Rule};
use crate::words::distinct;

pub(super) fn rule_style(rule: Rule) -> Style {
    match rule {
        Rule::Mlc | Rule::Random | Rule::Matched => Style::REFERENCE,
        Rule::Abs => Style::ABSTAIN,
        Rule::SEP => Style::series(0),
        Rule::PAR => Style::series(1),
        Rule::ROW => Style::series(2),
        Rule::Cap => Style::series(3),
        Rule::PerLabel => Style::series(4),
    }
}

/// The axis of SEP's cost. The other penalties charge the same as SEP for full abstention. Its title has no letter c,
/// which in a learner's name is the weight against the regulariser.
pub(super) fn cost_axis(costs: &[f64], sep_alone: bool) -> Axis {
    Axis::new(if sep_alone { "Cost of abstention" } else { "Cost of abstention (SEP's scale)" }).grid(costs)
}

/// The interval of a rule's generalised loss at each of its costs, as it is shown.
pub(super) fn loss_band(outcome: &Outcome, rule: Rule) -> Vec<(f64, f64, f64)> {
    let span = |point: &Point| {
        let (low, high) =
            outcome.shown_interval(outcome.interval(|fold| Some(fold.at(rule, point.at)?.loss))?);
        Some((point.at, low, high))
    };
    outcome.mean.of(rule).iter().filter_map(span).collect()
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
