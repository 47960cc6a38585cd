//! The axes, styles and panels that several sections share.

use std::borrow::Borrow;

use crate::plot::{Axis, Mark, Panel, Style};
use crate::results::{Outcome, Results, Rule};
use crate::statistics::{Sample, mean};
use crate::words::{distinct, grouped};

pub(super) const ABSTENTION: &str = "Abstention (%\u{a0}of\u{a0}labels)";

pub(super) fn rule_style(outcome: &Outcome, rule: Rule) -> Style {
    match rule {
        Rule::Mlc | Rule::Random => Style::REFERENCE,
        Rule::Abs => Style::ABSTAIN,
        Rule::Cap | Rule::Matched => Style::series(3),
        _ => match outcome.rules().take_while(|&other| other != rule).count() {
            at @ ..3 => Style::series(at),
            at => Style::series(at + 1),
        },
    }
}

/// A learner looks the same in every figure.
pub(super) fn learner_style(results: &Results, learner: &str) -> Style {
    let learners = distinct(results.settings().map(|setting| &setting.learner));
    Style::series(learners.iter().position(|name| *name == learner).unwrap_or(0))
}

/// The axis of SEP's cost. Its title has no letter c, which in a learner's name is the weight against the regulariser.
pub(super) fn cost_axis(outcome: &Outcome) -> Axis {
    Axis::new("Cost of abstention").grid(&outcome.costs())
}

/// A panel titled by the outcome's setting.
pub(super) fn outcome_panel(outcome: &Outcome, x: Axis, y: Axis) -> Panel {
    Panel::new(&outcome.setting.dataset, x, y).subtitle(outcome.setting.method())
}

/// The number of outcomes on each data set.
pub(super) fn per_dataset(outcomes: &[&Outcome]) -> usize {
    outcomes.len() / distinct(outcomes.iter().map(|outcome| &outcome.setting.dataset)).len().max(1)
}

/// The outcomes of one learner, for a figure that has room for no more: the one on the most data sets, and of those
/// the best without abstention, since the first point of a grid may well be its worst. The papers start with their
/// simplest.
pub(super) fn featured<'a>(results: &Results, outcomes: &[&'a Outcome]) -> Vec<&'a Outcome> {
    let loss = |own: &[&Outcome]| {
        let losses = own.iter().filter_map(|it| Some(it.loss.scaled(it.mlc()?.mean())));
        mean(losses).filter(|_| !results.paper_layout()).unwrap_or(0.0)
    };
    let methods = grouped(outcomes.iter().copied(), |it| it.setting.method()).into_iter().map(|(_, own)| own);
    methods.min_by(|a, b| b.len().cmp(&a.len()).then(loss(a).total_cmp(&loss(b)))).unwrap_or_default()
}

/// Adds a line through the means of quantities that cannot be negative, and if asked their intervals as a band.
pub(super) fn add_curve(
    panel: &mut Panel,
    (name, style): (&str, Style),
    points: impl IntoIterator<Item = (f64, impl Borrow<Sample>)>,
    shown: impl Fn(f64) -> f64,
    bands: bool,
) {
    let (mut line, mut band) = (Vec::new(), Vec::new());
    for (x, sample) in points {
        let sample = sample.borrow();
        line.push((x, shown(sample.mean())));
        if let Some((low, high)) = bands.then(|| sample.estimate().interval).flatten() {
            let (a, b) = (shown(low.max(0.0)), shown(high));
            band.push((x, a.min(b), a.max(b)));
        }
    }
    panel.add(name, Mark::Series(line, style));
    panel.add(name, Mark::Band(band, style));
}
