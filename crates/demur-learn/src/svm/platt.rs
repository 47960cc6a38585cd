//! Platt scaling. It minimises the log-loss of a sigmoid of the cross-validated scores, against the targets
//! (positives + 1) / (positives + 2) and 1 / (negatives + 2).

use std::convert::Infallible;

use demur_core::platt::{Objective, Sigmoid};

use super::folds::InnerFolds;
use crate::fitted::Hyperplane;
use crate::problem::{class_sizes, known_rows};

/// The hyperplane whose scores are the log-odds that the sigmoid gives this one's.
pub(super) fn apply(sigmoid: Sigmoid, hyperplane: Hyperplane) -> Hyperplane {
    Hyperplane { intercept: sigmoid.log_odds(hyperplane.intercept), ..hyperplane.scaled(sigmoid.slope) }
}

/// The sigmoid for cross-validated scores from a solver of this tolerance, and whether its fit converged.
pub(super) fn calibrate(scores: &[f64], folds: &InnerFolds, tolerance: f64) -> (Sigmoid, bool) {
    let signs = folds.signs();
    let (sigmoid, converged) = fit(scores, signs, tolerance);
    // A class that does not reach every fold is scored only by machines that were short of it, and so
    // gets low scores whatever its features are. A falling sigmoid would then turn the machine upside down.
    // The loss is convex, so the best sigmoid that does not fall is flat.
    if sigmoid.slope < 0.0 && !folds.are_complete {
        return fit(&vec![0.0; signs.len()], signs, tolerance);
    }
    (sigmoid, converged)
}

/// The best sigmoid on the rows whose sign is not 0.
fn fit(scores: &[f64], signs: &[i8], tolerance: f64) -> (Sigmoid, bool) {
    let (positives, negatives) = class_sizes(signs);
    let target =
        |sign| if sign > 0 { (positives + 1.0) / (positives + 2.0) } else { 1.0 / (negatives + 2.0) };
    let mut points: Vec<(f64, f64)> =
        known_rows(signs).map(|row| (scores[row], target(signs[row]))).collect();
    // Where the best hyperplane is flat, scores differ only by the solver's error. A slope fitted to that
    // would turn it into confident probabilities.
    if points.iter().all(|point| (point.0 - points[0].0).abs() < tolerance) {
        points.iter_mut().for_each(|point| point.0 = 0.0);
    }
    let start = Sigmoid { slope: 0.0, intercept: ((positives + 1.0) / (negatives + 1.0)).ln() };
    let Ok(fitted) = start.minimise(|sigmoid| {
        let mut objective = Objective::default();
        objective.add_log_loss(sigmoid, points.iter().copied());
        Ok::<_, Infallible>(objective)
    });
    fitted
}

#[cfg(test)]
mod tests {
    use demur_core::sigmoid;

    use super::*;

    #[test]
    fn extreme_scores_get_the_smoothed_targets() {
        let (fitted, converged) = fit(&[-1e6, -1e6, 1e6, 1e6], &[-1, -1, 1, 1], 1e-3);
        assert!(converged);
        assert!((sigmoid(fitted.log_odds(-1e6)) - 0.25).abs() < 1e-6);
        assert!((sigmoid(fitted.log_odds(1e6)) - 0.75).abs() < 1e-6);
    }

    #[test]
    fn equal_scores_get_the_mean_target() {
        let (fitted, converged) = fit(&[-1.0; 4], &[1, -1, -1, -1], 1e-3);
        assert!(converged);
        assert!((sigmoid(fitted.log_odds(-1.0)) - (2.0 / 3.0 + 3.0 / 5.0) / 4.0).abs() < 1e-5);
    }

    #[test]
    fn differences_within_the_solvers_tolerance_get_no_slope() {
        let (fitted, converged) = fit(&[-0.99999, -1.0, -1.00001, -1.0], &[1, -1, -1, -1], 1e-3);
        assert!(converged && fitted.slope == 0.0);
    }

    #[test]
    fn rounding_in_many_equal_scores_is_not_taken_for_failure() {
        for positives in 340..380 {
            let signs: Vec<i8> =
                (0..39_516).map(|row| if row * 7919 % 39_516 < positives { 1 } else { -1 }).collect();
            let (fitted, converged) = fit(&vec![-1.0; signs.len()], &signs, 1e-3);
            assert!(converged, "{positives}");
            assert!((sigmoid(fitted.intercept) - f64::from(positives) / 39_516.0).abs() < 1e-5);
        }
    }
}
