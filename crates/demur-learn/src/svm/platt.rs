//! Platt scaling, after Lin, Lin and Weng, *A note on Platt's probabilistic outputs for support vector machines*.
//!
//! It minimises the log-loss of a sigmoid of the cross-validated scores, against the targets
//! (positives + 1) / (positives + 2) and 1 / (negatives + 2).

use super::folds::InnerFolds;
use crate::fitted::Hyperplane;
use crate::problem::{class_sizes, known_rows};

/// log-odds = slope · score + offset
#[derive(Clone, Copy, Debug)]
pub(super) struct Sigmoid {
    pub(super) slope: f64,
    offset: f64,
}

/// The loss at a sigmoid, with its derivatives by the slope and the offset.
#[derive(Default)]
struct Loss {
    value: f64,
    gradient: [f64; 2],
    /// By the slope twice, by both, and by the offset twice.
    hessian: [f64; 3],
}

impl Sigmoid {
    pub(super) fn log_odds(self, score: f64) -> f64 {
        self.slope * score + self.offset
    }

    /// The hyperplane whose scores are the log-odds of this one's.
    pub(super) fn apply(self, mut hyperplane: Hyperplane) -> Hyperplane {
        for weight in &mut hyperplane.weights {
            *weight *= self.slope;
        }
        hyperplane.intercept = self.log_odds(hyperplane.intercept);
        hyperplane
    }

    /// The sigmoid for cross-validated scores from a solver of this tolerance, and whether its fit converged.
    pub(super) fn calibrate(scores: &[f64], folds: &InnerFolds, tolerance: f64) -> (Self, bool) {
        let signs = folds.signs();
        let (sigmoid, converged) = Self::fit(scores, signs, tolerance);
        // A class that does not reach every fold is scored only by machines that were short of it, and so
        // gets low scores whatever its features are. A falling sigmoid would then turn the machine upside down.
        // The loss is convex, so the best sigmoid that does not fall is flat.
        if sigmoid.slope < 0.0 && !folds.are_complete {
            return Self::fit(&vec![0.0; signs.len()], signs, tolerance);
        }
        (sigmoid, converged)
    }

    /// Newton's method with backtracking, on the rows whose sign is not 0. Also says whether it converged.
    fn fit(scores: &[f64], signs: &[i8], tolerance: f64) -> (Self, bool) {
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

        let mut sigmoid = Self { slope: 0.0, offset: ((positives + 1.0) / (negatives + 1.0)).ln() };
        let mut loss = sigmoid.loss(&points);
        for _ in 0..100 {
            let [by_slope, by_offset] = loss.gradient;
            if by_slope.abs() < 1e-5 && by_offset.abs() < 1e-5 {
                return (sigmoid, true);
            }
            // The ridge keeps the system solvable when all scores are equal.
            let ridge = |entry: f64| entry * (1.0 + 1e-12) + 1e-12;
            let (a, b, d) = (ridge(loss.hessian[0]), loss.hessian[1], ridge(loss.hessian[2]));
            let determinant = a * d - b * b;
            let step =
                [(b * by_offset - d * by_slope) / determinant, (b * by_slope - a * by_offset) / determinant];
            let descent = by_slope * step[0] + by_offset * step[1];
            // The loss cannot show a smaller gain than this.
            if descent.abs() < 1e-12 * loss.value {
                return (sigmoid, true);
            }
            let better = (0..34).map(|halvings| 0.5_f64.powi(halvings)).find_map(|length| {
                let trial = Self {
                    slope: sigmoid.slope + length * step[0],
                    offset: sigmoid.offset + length * step[1],
                };
                let trial_loss = trial.loss(&points);
                (trial_loss.value < loss.value + 1e-4 * length * descent).then_some((trial, trial_loss))
            });
            let Some(better) = better else {
                // The rounding in a long sum can hide a larger gain.
                return (sigmoid, descent.abs() < 4.0 * f64::EPSILON * points.len() as f64 * loss.value);
            };
            (sigmoid, loss) = better;
        }
        (sigmoid, false)
    }

    fn loss(self, points: &[(f64, f64)]) -> Loss {
        let mut loss = Loss::default();
        // Each factor is at most 2, so one logarithm serves a thousand points.
        for points in points.chunks(1000) {
            let mut product = 1.0;
            for &(score, target) in points {
                let log_odds = self.log_odds(score);
                let odds = (-log_odds.abs()).exp();
                let likelier = 1.0 / (1.0 + odds);
                let residual = if log_odds > 0.0 { likelier } else { odds * likelier } - target;
                let weight = odds * likelier * likelier;
                product *= 1.0 + odds;
                loss.value += log_odds.max(0.0) - target * log_odds;
                loss.gradient[0] += residual * score;
                loss.gradient[1] += residual;
                loss.hessian[0] += weight * score * score;
                loss.hessian[1] += weight * score;
                loss.hessian[2] += weight;
            }
            loss.value += f64::ln(product);
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use demur_core::Random;
    use linfa::ParamGuard;
    use linfa::composing::platt_scaling::{Platt, platt_newton_method};
    use ndarray::aview1;

    use super::*;
    use crate::simd::sigmoid;

    #[test]
    fn extreme_scores_get_the_smoothed_targets() {
        let (fitted, converged) = Sigmoid::fit(&[-1e6, -1e6, 1e6, 1e6], &[-1, -1, 1, 1], 1e-3);
        assert!(converged);
        assert!((sigmoid(fitted.log_odds(-1e6)) - 0.25).abs() < 1e-6);
        assert!((sigmoid(fitted.log_odds(1e6)) - 0.75).abs() < 1e-6);
    }

    #[test]
    fn equal_scores_get_the_mean_target() {
        let (fitted, converged) = Sigmoid::fit(&[-1.0; 4], &[1, -1, -1, -1], 1e-3);
        assert!(converged);
        assert!((sigmoid(fitted.log_odds(-1.0)) - (2.0 / 3.0 + 3.0 / 5.0) / 4.0).abs() < 1e-5);
    }

    #[test]
    fn differences_within_the_solvers_tolerance_get_no_slope() {
        let (fitted, converged) = Sigmoid::fit(&[-0.99999, -1.0, -1.00001, -1.0], &[1, -1, -1, -1], 1e-3);
        assert!(converged && fitted.slope == 0.0);
    }

    #[test]
    fn rounding_in_many_equal_scores_is_not_taken_for_failure() {
        for positives in 340..380 {
            let signs: Vec<i8> =
                (0..39_516).map(|row| if row * 7919 % 39_516 < positives { 1 } else { -1 }).collect();
            let (fitted, converged) = Sigmoid::fit(&vec![-1.0; signs.len()], &signs, 1e-3);
            assert!(converged, "{positives}");
            assert!((sigmoid(fitted.offset) - f64::from(positives) / 39_516.0).abs() < 1e-5);
        }
    }

    #[test]
    fn agrees_with_linfa() {
        let mut random = Random::new(0, &["platt"]);
        let scores: Vec<f64> = (0..2500).map(|_| random.normal()).collect();
        let labels: Vec<bool> =
            scores.iter().map(|score| random.chance(sigmoid(2.0 * score - 1.0))).collect();
        let signs: Vec<i8> = labels.iter().map(|&label| if label { 1 } else { -1 }).collect();
        let params = Platt::<f64, ()>::params().check().unwrap();
        let (a, b) = platt_newton_method(aview1(&scores), aview1(&labels), &params).unwrap();
        let (fitted, _) = Sigmoid::fit(&scores, &signs, 1e-3);
        assert!((fitted.slope + a).abs() < 1e-3 && (fitted.offset + b).abs() < 1e-3, "{fitted:?} {a} {b}");
    }
}
