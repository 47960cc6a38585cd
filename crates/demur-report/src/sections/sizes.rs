//! How the abstentions are spread over the rows. PAR's concave penalty gathers them in fewer rows.

use super::panels::{outcome_panel, rule_style};
use crate::plot::{Axis, Mark, Panel};
use crate::results::{Outcome, PAPER_PENALTIES, Point, Results, Rule};
use crate::table::Table;
use crate::words::{capital, fixed, share_cell, significant};

/// With more labels than this, a bar stands for several sizes.
const MAX_BARS: usize = 15;

/// SEP's point that is nearest to abstaining on a third of the labels, and PAR's that is nearest to that one. A point
/// that abstains on nothing has no spread to show, and is the last choice.
fn alike(outcome: &Outcome) -> Vec<(Rule, &Point)> {
    let mut points: Vec<(Rule, &Point)> = Vec::new();
    for rule in PAPER_PENALTIES {
        let wanted = points.first().map_or(1.0 / 3.0, |(_, point)| point.abstention.mean());
        let distance =
            |it: &Point| (it.abstention.mean() - wanted).abs() + f64::from(it.abstention.mean() == 0.0);
        let counted = outcome.curve(rule).iter().filter(|point| !point.sizes.is_empty());
        points.extend(counted.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|point| (rule, point)));
    }
    points
}

/// The mean over the rows of a function of their number of abstentions.
fn average<T: Into<f64>>(point: &Point, of: impl Fn(usize) -> T) -> f64 {
    let total: f64 = point.sizes.iter().map(|(&size, rows)| of(size).into() * rows).sum();
    total / point.sizes.values().sum::<f64>()
}

pub(super) fn panel(outcome: &Outcome) -> Option<Panel> {
    let points = alike(outcome);
    // With many labels nearly all rows have a few abstentions, and an axis up to K would leave them one bar.
    let last_percentile =
        |point: &Point| point.sizes.keys().copied().find(|&most| average(point, |size| size <= most) >= 0.99);
    let sizes = points.iter().filter_map(|(_, point)| last_percentile(point)).max()? + 1;
    let step = sizes.div_ceil(MAX_BARS);
    let mut panel = outcome_panel(outcome, Axis::new("Abstentions in a row").whole(), Axis::new("Rows (%)"));
    let width = 0.8 * step as f64 / points.len() as f64;
    for (place, (rule, point)) in points.iter().enumerate() {
        let bar = |first: usize| {
            (first as f64, 100.0 * average(point, |size| (first..first + step).contains(&size)))
        };
        let left = place as f64 * width - 0.4;
        let bars = (0..sizes).step_by(step).map(bar).collect();
        panel.add(rule.title(), Mark::Bars(bars, (left, left + width), rule_style(outcome, *rule)));
    }
    Some(panel)
}

pub(super) fn table(results: &Results) -> Table {
    let note = "At the costs, on SEP's scale, that come nearest to abstaining on a third of the labels: the mean and \
                standard deviation of a row's number of abstentions, and the percentages of rows with none and with all.";
    let mut table = Table::new("abstention-sizes", "Abstentions in a row", note)
        .keys(Results::LOSS_AND_KEY)
        .keys(&["Rule"])
        .numbers("", &["Cost", "Mean", "SD", "None", "All"]);
    for outcome in results.in_loss_order(Outcome::has_curves) {
        for (rule, point) in alike(outcome) {
            let mean = average(point, |size| size as f64);
            let sd = average(point, |size| (size as f64 - mean).powi(2)).sqrt();
            let ends = [Some(0), outcome.loss.labels]
                .map(|end| share_cell(average(point, |size| Some(size) == end)));
            let cells = [rule.title(), significant(point.at, 4), fixed(mean, 2), fixed(sd, 2)];
            table.push(&[&[capital(&outcome.loss.title())], &results.key(&outcome.setting), &cells, &ends]);
        }
    }
    table
}
