//! Figures of the exact frontiers: a row of panels for labels reviewed, above one for rows reviewed.

use super::panels::{outcome_panel, rule_style};
use crate::plot::{Axis, Block, Figure, Mark, Panel, Style};
use crate::results::{Frontier, FrontierPoint, Outcome, PENALTIES, ReviewAxis, Rule, rule_title};
use crate::section::ROWS_ON_A_PAGE;
use crate::statistics::{corrected_t, mean};

/// The most outcomes side by side.
pub(super) const ACROSS: usize = 4;

/// Each outcome's panels on both axes, over as many figures as they need.
pub(super) fn figures(
    outcomes: &[&Outcome],
    across: usize,
    panel: impl Fn(&Outcome, ReviewAxis) -> Panel,
) -> Vec<Figure> {
    let block = |outcomes: &[&Outcome]| {
        if let ([outcome], 1) = (outcomes, across) {
            let panels = ReviewAxis::ALL.map(|axis| Some(panel(outcome, axis).untitled())).into();
            return vec![Block { heading: outcome.setting.title(), columns: 2, panels }];
        }
        let mut panels = vec![None; 2 * across];
        for (column, outcome) in outcomes.iter().enumerate() {
            panels[column] = Some(panel(outcome, ReviewAxis::Labels));
            panels[across + column] = Some(panel(outcome, ReviewAxis::Rows).untitled());
        }
        vec![Block { heading: String::new(), columns: across, panels }]
    };
    let pages = outcomes.chunks(across * ROWS_ON_A_PAGE / 2);
    pages.map(|page| Figure::new(page.chunks(across).map(block).collect())).collect()
}

fn review_axis(axis: ReviewAxis) -> Axis {
    Axis::new(match axis {
        ReviewAxis::Labels => "Labels sent to review (%)",
        ReviewAxis::Rows => "Rows opened for review (%)",
    })
}

/// The largest share to draw. On sparse labels a few percent of review remove nearly all the loss, and an axis that
/// ran on to 100 would show a vertical line.
fn widest_share(outcome: &Outcome, axis: ReviewAxis) -> f64 {
    let points = outcome.frontier(Rule::SEP, axis).map_or(&[][..], |frontier| &frontier.points);
    let Some(first) = points.first().filter(|_| axis == ReviewAxis::Labels) else { return 1.0 };
    match points.iter().find(|point| point.loss <= 0.2 * first.loss) {
        Some(point) if point.share <= 0.25 && first.loss > 0.0 => (2.0 * point.share).max(0.1),
        _ => 1.0,
    }
}

fn drawn_points<'a>(outcome: &Outcome, frontier: &'a Frontier) -> &'a [FrontierPoint] {
    let widest = widest_share(outcome, frontier.axis);
    &frontier.points[..frontier.points.partition_point(|point| point.share <= widest + 1e-9)]
}

/// Each penalty's frontier, and that of leaving rows at random.
pub(super) fn frontier_panel(outcome: &Outcome, axis: ReviewAxis, bands: bool) -> Panel {
    let y = Axis::new(outcome.loss.decided_axis()).cover([outcome.shown(0.0)]);
    let mut panel = outcome_panel(outcome, review_axis(axis), y);
    for rule in PENALTIES.into_iter().chain([Rule::Random]) {
        let Some(frontier) = outcome.frontier(rule, axis) else { continue };
        let (mut line, mut band) = (Vec::new(), Vec::new());
        for point in drawn_points(outcome, frontier) {
            line.push((100.0 * point.share, outcome.shown(point.loss)));
            if bands && rule != Rule::Random {
                let folds = frontier.folds.values();
                let losses =
                    folds.filter_map(|fold| Some((fold.result.curve.at(point.percent())?, fold.ratio)));
                let interval = corrected_t(&losses.collect::<Vec<_>>()).map(|it| outcome.shown_interval(it));
                band.extend(interval.map(|(low, high)| (100.0 * point.share, low, high)));
            }
        }
        panel.add(rule_title(rule), Mark::Series(line, rule_style(rule)));
        panel.add_band(band, rule_style(rule));
    }
    panel
}

/// PAR and ROW less SEP, fold by fold, with the sign that the table gives.
pub(super) fn difference_panel(outcome: &Outcome, axis: ReviewAxis) -> Panel {
    let y = Axis::new(format!("Difference in {} ({})", outcome.loss.title(), outcome.loss.step_unit()));
    let mut panel = outcome_panel(outcome, review_axis(axis), y);
    for rule in PENALTIES.into_iter().filter(|&rule| rule != Rule::SEP) {
        let Some((own, sep)) = outcome.frontier(rule, axis).zip(outcome.frontier(Rule::SEP, axis)) else {
            continue;
        };
        let (mut line, mut band) = (Vec::new(), Vec::new());
        for point in drawn_points(outcome, own) {
            let folds = own.less(sep, |fold| fold.curve.at(point.percent()));
            let Some(difference) = mean(folds.iter().map(|fold| fold.0)) else { continue };
            line.push((100.0 * point.share, outcome.change(difference)));
            let interval = corrected_t(&folds).map(|estimate| outcome.change_interval(estimate));
            band.extend(interval.map(|(low, high)| (100.0 * point.share, low, high)));
        }
        panel.add(format!("{} − SEP", rule_title(rule)), Mark::Series(line, rule_style(rule)));
        panel.add_band(band, rule_style(rule));
    }
    panel.add("No difference", Mark::Level(0.0, Style::REFERENCE));
    panel
}
