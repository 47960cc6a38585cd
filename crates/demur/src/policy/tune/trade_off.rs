//! The figure of a tuning: mistakes against effort.

use std::path::Path;

use super::tuned::Tuned;
use demur_decide::{Metric, OperatingPoint, Target};
use demur_report::TradeOff;

use crate::Error;

/// Markers closer than this share of the x axis would hide their line.
const SPACING: f64 = 0.025;

type Renderer = fn(&TradeOff) -> Result<Vec<u8>, demur_report::Error>;

/// What draws a picture of this name.
pub(super) fn renderer(path: &Path) -> Result<Renderer, Error> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("svg") => Ok(TradeOff::svg),
        Some("png") => Ok(TradeOff::png),
        Some("pdf") => Ok(TradeOff::pdf),
        _ => {
            Err(Error::usage(format!("{} is no picture; end its name in .svg, .png or .pdf", path.display())))
        }
    }
}

/// The chosen point and others of its curve that lie at least `spacing` apart, from the least effort to the most.
pub(super) fn spaced_points(Tuned { tuning, .. }: &Tuned, spacing: f64) -> Vec<&OperatingPoint> {
    let chosen = &tuning.point;
    let mut points: Vec<_> = tuning.curve.iter().rev().collect();
    points.dedup_by(|point, kept| point.effort - kept.effort < spacing);
    points.retain(|point| (point.effort - chosen.effort).abs() >= spacing / 2.0);
    points.insert(points.partition_point(|point| point.effort < chosen.effort), chosen);
    points
}

/// The name of the mistakes that a metric limits, and their share at a point.
fn mistakes(metric: Metric, point: &OperatingPoint) -> (&'static str, Option<f64>) {
    match metric {
        Metric::Precision => ("Applied wrongly", point.counts.precision().map(|precision| 1.0 - precision)),
        Metric::Recall => ("True labels lost", point.counts.missed_positives()),
        Metric::RowError => ("Row error", point.row_error),
        _ => ("Label error", point.counts.label_error()),
    }
}

/// The effort at which a curve, from the most review to the least, crosses a budget.
fn affordable_effort(curve: &[OperatingPoint], budget: Target) -> f64 {
    match curve.iter().position(|point| point.is_within(&[budget])) {
        None => 0.0,
        Some(0) => curve[0].effort,
        Some(at) => {
            let (beyond, within) = (&curve[at - 1], &curve[at]);
            let part =
                (budget.share() - within.spent(budget)) / (beyond.spent(budget) - within.spent(budget));
            within.effort + part * (beyond.effort - within.effort)
        }
    }
}

pub(crate) fn chart(tuned @ Tuned { tuning, goal, .. }: &Tuned) -> TradeOff {
    let x_title = match tuning.row_effort {
        0.0 => "Labels left for review (%)".to_owned(),
        labels => format!("Effort (%), with a row as {labels} labels"),
    };
    let mut title = format!("{} held-out rows", tuning.tested_rows);
    if tuning.guarantees.iter().any(|guarantee| guarantee.target.label().is_some()) {
        title += "; all labels together";
    }
    let mut chart = TradeOff::new(x_title, "Mistakes (%)").title(title);

    let place = |metric, point: &OperatingPoint| {
        (100.0 * point.effort, 100.0 * mistakes(metric, point).1.unwrap_or(f64::NAN))
    };
    let points = spaced_points(tuned, SPACING);
    let mut rings = Vec::new();
    for metric in [Metric::Recall, Metric::Precision, Metric::LabelError, Metric::RowError] {
        let mut targets = tuning.guarantees.iter().map(|guarantee| guarantee.target);
        let target = targets.find(|target| target.metric() == metric && target.label().is_none());
        // True negatives hide the first two kinds of mistake from the others, so those two are always drawn.
        if target.is_none() && matches!(metric, Metric::LabelError | Metric::RowError) {
            continue;
        }
        let name = mistakes(metric, &tuning.point).0;
        chart = chart.series(name, points.iter().map(|point| place(metric, point)));
        if let Some(target) = target {
            chart = chart.y_target(format!("Limit for {target}"), 100.0 * target.allowed());
        }
        rings.push(place(metric, &tuning.point));
    }

    let efforts = goal.budgets().into_iter().map(|budget| affordable_effort(&tuning.curve, budget));
    if let Some(effort) = efforts.reduce(f64::min) {
        chart = chart.x_target("Budget", 100.0 * effort);
    }
    let name = if tuning.verdict.is_met() { "The policy" } else { "The nearest policy (misses the targets)" };
    chart.chosen(name, rings)
}
