//! `sep_costs = "auto"`: costs spread over the range in which abstention changes.
//!
//! They follow from the probabilities alone, so no test row's truth has a part in them.

use demur_decide::{Cost, Loss, PenaltyKind, Sweep};

use super::predictions::{FoldPredictions, sweep_folds};
use super::subject::Subject;
use crate::Error;
use crate::experiment::scoring::Scoring;

const COSTS: usize = 20;

/// In each fold, the costs at which SEP reaches each whole percent of the labels, and of the rows. On sparse labels,
/// nearly all that matters happens within a few percent of the labels, and only the rows show it.
pub(super) fn changes(
    subject: &Subject,
    scoring: &Scoring,
    predictions: &[FoldPredictions],
) -> Result<Vec<f64>, Error> {
    let swept =
        sweep_folds(subject, predictions, |_| Sweep { frontiers: &[PenaltyKind::Sep], ..scoring.sweep() })?;
    let frontiers = swept.iter().flat_map(|swept| &swept.frontiers);
    let points = frontiers.flat_map(|frontier| frontier.labels.points.iter().chain(&frontier.rows.points));
    Ok(points.map(|point| point.cost).filter(|&cost| cost > 0.0 && cost.is_finite()).collect())
}

/// Evenly spaced quantiles of these costs, to three digits. If abstention never changes, the paper's costs will do.
pub(super) fn spread(mut changes: Vec<f64>, loss: &Loss) -> Vec<Cost> {
    if changes.is_empty() {
        return loss.paper_costs().to_vec();
    }
    changes.sort_by(f64::total_cmp);
    let quantile = |step: usize| changes[(2 * step + 1) * changes.len() / (2 * COSTS)];
    (0..COSTS).filter_map(|step| format!("{:.2e}", quantile(step)).parse().ok()).collect()
}
