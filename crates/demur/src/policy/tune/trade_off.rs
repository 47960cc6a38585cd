//! The figure of a tuning: mistakes against review.

use std::path::Path;

use super::tuned::Tuned;
use demur_decide::{OperatingPoint, Target};
use demur_report::TradeOff;

use crate::Error;

/// Markers closer than this share of the x axis would hide their line.
const SPACING: f64 = 0.025;

/// A kind of mistake, and its share at a point.
type Curve = (&'static str, fn(&OperatingPoint) -> Option<f64>);

const LABEL_ERROR: Curve = ("Label error", |point| point.counts.label_error());
const WRONGLY_APPLIED: Curve =
    ("1 − precision", |point| point.counts.precision().map(|precision| 1.0 - precision));
const ROW_ERROR: Curve = ("Row error", |point| point.row_error);
const MISSED: Curve = ("Missed positives", |point| point.counts.missed_positives());

#[derive(Clone, Copy)]
pub(crate) enum Picture {
    Svg,
    Png,
    Pdf,
}

impl Picture {
    pub(crate) fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            Some("pdf") => Ok(Self::Pdf),
            _ => Err(Error::usage(format!(
                "{} is no picture; its name must end in .svg, .png or .pdf",
                path.display()
            ))),
        }
    }
}

pub(crate) fn draw(Tuned { tuning, goal, .. }: &Tuned, picture: Picture) -> Result<Vec<u8>, Error> {
    let rows = tuning.tested_rows;
    let has_row_error = goal.targets.iter().any(|target| matches!(target, Target::MaxRowError(_)));
    let by_row = has_row_error || goal.targets.iter().any(|target| matches!(target, Target::RowBudget(_)));
    let review = |point: &OperatingPoint| if by_row { point.rows_with_abstention } else { point.abstention };
    let place = |point: &OperatingPoint, (_, share): Curve| {
        (100.0 * review(point), 100.0 * share(point).unwrap_or(f64::NAN))
    };

    let mut points: Vec<_> = tuning.curve.iter().rev().collect();
    points.dedup_by(|point, kept| review(point) - review(kept) < SPACING);
    points.retain(|point| (review(point) - review(&tuning.point)).abs() >= SPACING / 2.0);
    points.insert(points.partition_point(|point| review(point) < review(&tuning.point)), &tuning.point);

    let x_title = format!("{} left for review (%)", if by_row { "Rows" } else { "Labels" });
    let mut title = match (tuning.point.false_positive_cost, tuning.point.false_negative_cost) {
        (1.0, 1.0) => format!("{rows} held-out rows"),
        (positive, negative) => format!("{rows} held-out rows; FP costs {positive}, FN {negative}"),
    };
    if tuning.guarantees.iter().any(|guarantee| guarantee.target.label().is_some()) {
        title += "; all labels together";
    }
    let mut chart = TradeOff::new(x_title, "Mistakes (%)").title(title);
    for curve in [LABEL_ERROR, WRONGLY_APPLIED, MISSED].into_iter().chain(has_row_error.then_some(ROW_ERROR))
    {
        chart = chart.series(curve.0, points.iter().map(|point| place(point, curve)));
    }
    // The curves are of all labels together, so a single label's target has no line, and only chooses the mark's curve.
    let mut marked = match (goal.label_precision.is_empty(), goal.label_recall.is_empty()) {
        (false, _) => WRONGLY_APPLIED,
        (true, false) => MISSED,
        (true, true) => LABEL_ERROR,
    };
    for target in &goal.targets {
        let (name, share) = (format!("Target: {target}"), 100.0 * target.share());
        // A floor is drawn as the mistakes that it allows, so its name must lead the eye there.
        let floor = format!("{name} (line at {}%)", ((100.0 - share) * 1e6).round() / 1e6);
        (chart, marked) = match target {
            Target::MaxLabelError(_) => (chart.y_target(name, share), LABEL_ERROR),
            Target::MinPrecision(_) => (chart.y_target(floor, 100.0 - share), WRONGLY_APPLIED),
            Target::MinRecall(_) => (chart.y_target(floor, 100.0 - share), MISSED),
            Target::MaxRowError(_) => (chart.y_target(name, share), ROW_ERROR),
            Target::LabelBudget(_) if !by_row => (chart.x_target(name, share), marked),
            Target::RowBudget(_) => (chart.x_target(name, share), marked),
            _ => (chart, marked),
        };
    }
    let caveat = if tuning.verdict.is_met() { "" } else { " (misses the targets)" };
    let chosen = if tuning.safeguards.is_empty() {
        format!("Cost {}", tuning.point.cost)
    } else {
        "The policy".into()
    };
    let chart = chart.chosen(chosen + caveat, place(&tuning.point, marked));
    Ok(match picture {
        Picture::Svg => chart.svg()?,
        Picture::Png => chart.png()?,
        Picture::Pdf => chart.pdf()?,
    })
}
