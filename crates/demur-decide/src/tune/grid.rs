//! The candidates. They depend on the loss, the penalty, K and the kinds of target, and never on the rows: that
//! is what makes testing them valid.

use super::decimals::{Decimals, TWO_DIGITS, reaches};
use super::target::Target;
use crate::{Error, Loss, PenaltyKind};

/// How many times as expensive as the other one kind of mistake may be.
const RATIOS: [f64; 5] = [2.0, 4.0, 8.0, 16.0, 32.0];
/// Where testing starts, as shares of the cost at which Hamming loss stops abstaining. The lowest serves
/// overconfident models. The last two serve timid ones, which leave every label for review at all the others.
const HAMMING_STARTS: [f64; 7] = [1e-4, 0.02, 0.08, 0.25, 0.55, 0.75, 0.93];
/// The same for the losses on [0, 1], as costs times K.
const BOUNDED_STARTS: [f64; 7] = [0.003, 0.1, 0.3, 0.7, 1.5, 3.0, 10.0];
/// The same for whole rows under those losses, as costs.
const BOUNDED_ROW_STARTS: [f64; 7] = [0.003, 0.05, 0.12, 0.25, 0.45, 0.7, 0.9];
/// Each start's part of the allowed risk.
pub(super) const PARTS: [f64; 7] = [0.18, 0.18, 0.18, 0.18, 0.18, 0.05, 0.05];

/// The costs to try at one ratio of error costs.
pub(super) struct Grid {
    pub(super) loss: Loss,
    pub(super) false_positive_cost: f64,
    pub(super) false_negative_cost: f64,
    /// Numbers of two or three significant digits, from low to high.
    pub(super) costs: Vec<f64>,
    /// The indices in `costs` at which a sequence of tests starts.
    pub(super) starts: [usize; 7],
}

impl Grid {
    /// The grid of the loss as it is given.
    pub(super) fn plain(loss: &Loss, penalty: PenaltyKind, labels: usize) -> Self {
        Self::new(loss.clone(), 1.0, 1.0, penalty, labels)
    }

    /// The plain grid, and then those of any other ratios that the targets call for.
    pub(super) fn all(
        loss: &Loss,
        penalty: PenaltyKind,
        labels: usize,
        guarantees: &[Target],
    ) -> Result<Vec<Self>, Error> {
        let mut grids = vec![Self::plain(loss, penalty, labels)];
        if *loss != Loss::HAMMING {
            return Ok(grids);
        }
        // Each ratio takes its part of the allowed risk, so those that can only hurt the target are left out.
        let precision = guarantees.iter().any(|target| matches!(target, Target::MinPrecision(_)));
        let recall = guarantees.iter().any(|target| matches!(target, Target::MinRecall(_)));
        for ratio in RATIOS {
            for (wanted, (fp, fn_)) in [(precision, (ratio, 1.0)), (recall, (1.0, ratio))] {
                if wanted {
                    let weighted = Loss::HAMMING.with_error_costs(&vec![fp; labels], &vec![fn_; labels])?;
                    grids.push(Self::new(weighted, fp, fn_, penalty, labels));
                }
            }
        }
        Ok(grids)
    }

    fn new(
        loss: Loss,
        false_positive_cost: f64,
        false_negative_cost: f64,
        penalty: PenaltyKind,
        labels: usize,
    ) -> Self {
        let Span { starts, top } = Span::new(&loss, penalty, labels);
        let mut costs = TWO_DIGITS.spanning(starts[0], top);
        if loss.is_hamming() {
            // All that a timid model has to say lies just below the top.
            costs.retain(|&cost| cost < starts[5]);
            costs.extend(Decimals { digits: 3 }.spanning(starts[5], top));
        }
        let starts = starts.map(|start| costs.partition_point(|&cost| !reaches(cost, start)));
        Self { loss, false_positive_cost, false_negative_cost, costs, starts }
    }
}

/// Where a grid's tests start, and the cost from which nothing is left for review.
struct Span {
    starts: [f64; 7],
    top: f64,
}

impl Span {
    fn new(loss: &Loss, penalty: PenaltyKind, labels: usize) -> Self {
        let k = labels as f64;
        let worst = loss.error_costs().worst().max(1e-12);
        let sep = if loss.is_hamming() {
            Self { starts: HAMMING_STARTS.map(|share| share * worst), top: worst }
        } else {
            Self { starts: BOUNDED_STARTS.map(|cost| (cost / k).min(0.5)), top: 1.0 }
        };
        match penalty {
            PenaltyKind::Sep => sep,
            PenaltyKind::Par => Self { starts: sep.starts.map(|cost| 2.0 * cost), top: 2.0 * sep.top },
            PenaltyKind::Row if loss.is_hamming() => {
                // A row's risk may lie in one label or in all, so the starts move from the one scale to the other.
                let powers = [0.0, 0.25, 0.5, 0.5, 0.75, 1.0, 1.0];
                let starts = std::array::from_fn(|start| sep.starts[start] * k.powf(powers[start]));
                Self { starts, top: k * worst }
            }
            PenaltyKind::Row => Self { starts: BOUNDED_ROW_STARTS, top: 1.0 },
        }
    }
}
