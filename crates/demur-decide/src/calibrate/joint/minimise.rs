//! L-BFGS, preconditioned by each label's own curvature, since a rare label's differs from a common one's by orders
//! of magnitude.

use std::collections::VecDeque;

use demur_core::{Cancelled, Observer};

use super::likelihood::{Evaluation, Likelihood};

const MAX_ITERATIONS: usize = 200;
const MAX_HISTORY: usize = 20;
/// The share of its expected gain that a step must bring.
const ARMIJO: f64 = 1e-4;
const MIN_STEP_LENGTH: f64 = 1e-10;
/// The objective is flat towards both ends of ln α, where a long step would strand it.
const MAX_LOG_ALPHA_STEP: f64 = 2.0;
/// The fit stops when about this much log-likelihood is left to gain, for each 10,000 rows or fewer. One standard
/// error in one parameter is worth 0.5.
const TOLERANCE: f64 = 0.005;

pub(super) struct Minimum {
    pub(super) parameters: Vec<f64>,
    pub(super) converged: bool,
}

/// What one step did to the parameters and to the gradient.
struct CorrectionPair {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
    /// The product of the two.
    curvature: f64,
}

pub(super) fn minimise(
    likelihood: &Likelihood<'_>,
    start: Vec<f64>,
    observer: &dyn Observer,
) -> Result<Minimum, Cancelled> {
    let tolerance = TOLERANCE * (likelihood.rows() as f64 / 10_000.0).max(1.0);
    let mut parameters = start;
    let mut current = likelihood.evaluate(&parameters);
    let mut history = VecDeque::new();
    for _ in 0..MAX_ITERATIONS {
        let direction = two_loop_recursion(&current, &history);
        let expected_gain = dot(&direction, &current.gradient);
        if expected_gain.max(dot(&precondition(&current, &current.gradient), &current.gradient)) < tolerance {
            return Ok(Minimum { parameters, converged: true });
        }

        let mut length = (MAX_LOG_ALPHA_STEP / direction[direction.len() - 1].abs()).min(1.0);
        let (next, trial) = loop {
            observer.check_cancelled()?;
            let next = plus(&parameters, -length, &direction);
            let trial = likelihood.evaluate(&next);
            if trial.value <= current.value - ARMIJO * length * expected_gain {
                break (next, trial);
            }
            length /= 3.0;
            if length < MIN_STEP_LENGTH {
                return Ok(Minimum { parameters, converged: false });
            }
        };

        let (step, gradient_change) =
            (plus(&next, -1.0, &parameters), plus(&trial.gradient, -1.0, &current.gradient));
        let curvature = dot(&step, &gradient_change);
        // The objective is not convex in ln α, and a step over a hump says nothing about the minimum.
        if curvature > 1e-12 {
            history.push_front(CorrectionPair { step, gradient_change, curvature });
            history.truncate(MAX_HISTORY);
        } else {
            history.clear();
        }
        parameters = next;
        current = trial;
    }
    Ok(Minimum { parameters, converged: false })
}

/// The gradient times the estimate of the inverse Hessian, by the two-loop recursion. The newest step comes first.
fn two_loop_recursion(current: &Evaluation, history: &VecDeque<CorrectionPair>) -> Vec<f64> {
    let mut direction = current.gradient.clone();
    let mut weights = Vec::with_capacity(history.len());
    for pair in history {
        let weight = dot(&pair.step, &direction) / pair.curvature;
        direction = plus(&direction, -weight, &pair.gradient_change);
        weights.push(weight);
    }
    direction = precondition(current, &direction);
    for (pair, weight) in history.iter().zip(weights).rev() {
        let correction = weight - dot(&pair.gradient_change, &direction) / pair.curvature;
        direction = plus(&direction, correction, &pair.step);
    }
    direction
}

fn precondition(current: &Evaluation, vector: &[f64]) -> Vec<f64> {
    let mut result = Vec::with_capacity(vector.len());
    for (curvature, &entries) in current.curvatures.iter().zip(vector.as_chunks::<2>().0) {
        result.extend(curvature.solve(entries));
    }
    // The curvature in ln α can be negative or vanish.
    let last = vector.len() - 1;
    let least = current.gradient[last].abs() / MAX_LOG_ALPHA_STEP + 1e-3;
    result.push(vector[last] / current.log_alpha_curvature.max(least));
    result
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// a + factor·b.
fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}
