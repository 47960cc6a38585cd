//! How the abstentions are spread over the rows. PAR's concave penalty gathers them in fewer rows.

use super::panels::{outcome_panel, rule_style};
use crate::plot::{Axis, Mark, Panel};
use crate::results::{Outcome, PAPER_PENALTIES, Point, Results, Rule, rule_title, share_cell};
use crate::table::Table;
use crate::words::{capital, fixed, significant};

/// With more labels than this, a bar stands for several sizes.
const MOST_BARS: f64 = 15.0;
/// Outside this abstention the penalties agree, but there is no spread to show.
const PARTIAL: std::ops::Range<f64> = 0.03..0.97;

/// A point of each penalty, as near as the costs allow to each other and to abstaining on a third of the labels.
fn matched(outcome: &Outcome) -> Vec<(Rule, &Point)> {
    let [sep, mut par] = PAPER_PENALTIES.map(|rule| {
        let counted = outcome.mean.of(rule).iter().filter(|point| !point.sizes.is_empty());
        counted.map(|point| (rule, point)).collect::<Vec<_>>()
    });
    if sep.is_empty() || par.is_empty() {
        let alone = sep.into_iter().chain(par);
        return alone.min_by(|a, b| mismatch(a.1, a.1).total_cmp(&mismatch(b.1, b.1))).into_iter().collect();
    }

    // A point's best partner is its neighbour in abstention, among all PAR's points or among the partial ones.
    par.sort_by(|a, b| a.1.abstention.total_cmp(&b.1.abstention));
    par.dedup_by_key(|(_, point)| point.abstention);
    let partial: Vec<_> =
        par.iter().copied().filter(|(_, point)| PARTIAL.contains(&point.abstention)).collect();
    let mut pairs = Vec::new();
    for own in sep {
        for others in [&par, &partial] {
            let next = others.partition_point(|(_, other)| other.abstention < own.1.abstention);
            let neighbours = &others[next.saturating_sub(1)..others.len().min(next + 1)];
            pairs.extend(neighbours.iter().rev().map(|&other| [own, other]));
        }
    }
    let best = pairs.into_iter().min_by(|a, b| mismatch(a[0].1, a[1].1).total_cmp(&mismatch(b[0].1, b[1].1)));
    best.map_or(Vec::new(), Vec::from)
}

fn mismatch(first: &Point, second: &Point) -> f64 {
    let (first, second) = (first.abstention, second.abstention);
    let extreme = !PARTIAL.contains(&first) || !PARTIAL.contains(&second);
    10.0 * f64::from(extreme) + 3.0 * (first - second).abs() + ((first + second) / 2.0 - 1.0 / 3.0).abs()
}

/// The mean over the rows of a function of their number of abstentions.
fn average(point: &Point, of: impl Fn(f64) -> f64) -> f64 {
    let total: f64 = point.sizes.iter().map(|(&size, rows)| of(size as f64) * rows).sum();
    total / point.sizes.values().sum::<f64>()
}

fn share(point: &Point, holds: impl Fn(f64) -> bool) -> f64 {
    average(point, |size| f64::from(holds(size)))
}

/// The least number of abstentions that no more than 1 % of the rows exceed.
fn largest_common_size(point: &Point) -> usize {
    let mut beyond: f64 = point.sizes.values().sum();
    let allowed = 0.01 * beyond;
    for (&size, rows) in &point.sizes {
        beyond -= rows;
        if beyond <= allowed {
            return size;
        }
    }
    0
}

pub(super) fn panel(outcome: &Outcome) -> Option<Panel> {
    let points = Some(matched(outcome)).filter(|points| !points.is_empty())?;
    let mean = |(rule, point): &(Rule, &Point)| {
        format!("{} {}", rule_title(*rule), fixed(average(point, |size| size), 1))
    };
    let means: Vec<_> = points.iter().map(mean).collect();
    // With many labels nearly all rows have a few abstentions, and an axis up to K would leave them one bar.
    let sizes = points.iter().map(|(_, point)| largest_common_size(point)).max().unwrap_or(0) as f64 + 1.0;
    let width = (sizes / MOST_BARS).ceil();
    let bins = (sizes / width).ceil();
    let x = Axis::new(format!("Abstentions in a row (mean: {})", means.join(", "))).whole();
    let mut panel = outcome_panel(outcome, x, Axis::new("Rows (%)"));
    let bar = 0.8 * width / points.len() as f64;
    for (place, (rule, point)) in points.iter().enumerate() {
        let bars = (0..bins as usize).map(|bin| {
            let first = bin as f64 * width;
            let left = first - 0.5 + 0.1 * width + place as f64 * bar;
            (left, left + bar, 100.0 * share(point, |size| (first..first + width).contains(&size)))
        });
        panel.add(rule_title(*rule), Mark::Bars(bars.collect(), rule_style(*rule)));
    }
    Some(panel)
}

pub(super) fn table(results: &Results) -> Table {
    const CELLS: &[&str] = &["Cost", "Mean", "SD", "None", "All"];
    let note = "At the costs, on SEP's scale, where the penalties abstain most alike: the mean and standard deviation \
                of a row's number of abstentions, and the percentages of rows with none and with all labels abstained on.";
    let mut table = Table::new("abstention-sizes", "Abstentions in a row", note)
        .keys(&["Loss"])
        .keys(Results::KEY)
        .numbers("SEP", CELLS)
        .numbers("PAR", CELLS);
    for (loss, outcomes) in results.learned_by_loss() {
        for outcome in outcomes {
            let points = matched(outcome);
            let [sep, par] = PAPER_PENALTIES.map(|rule| {
                let Some((_, point)) = points.iter().find(|(own, _)| *own == rule) else {
                    return Default::default();
                };
                let mean = average(point, |size| size);
                [
                    significant(point.at, 4),
                    fixed(mean, 2),
                    fixed(average(point, |size| (size - mean).powi(2)).sqrt(), 2),
                    share_cell(share(point, |size| size == 0.0)),
                    share_cell(share(point, |size| size == outcome.labels)),
                ]
            });
            if !points.is_empty() {
                table.push(&[&[capital(&loss.title())], &results.key(&outcome.setting), &sep, &par]);
            }
        }
    }
    table
}
