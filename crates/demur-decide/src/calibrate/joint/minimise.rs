//! L-BFGS, preconditioned by each label's own curvature, since a rare label's differs from a common one's by orders
//! of magnitude.

use std::collections::VecDeque;

use demur_core::{Cancelled, Observer};

use super::likelihood::{Evaluation, Likelihood};

const MOST_STEPS: usize = 200;
const REMEMBERED_STEPS: usize = 20;
/// The objective is flat towards both ends of ln α, where a long step would strand it.
const LONGEST_LOG_ALPHA_STEP: f64 = 2.0;
/// The fit stops when about this much log-likelihood is left to gain, for each 10,000 rows or fewer. One standard
/// error in one parameter is worth 0.5.
const TOLERANCE: f64 = 0.005;

pub(super) struct Minimum {
    pub(super) parameters: Vec<f64>,
    pub(super) converged: bool,
}

/// What one step did to the parameters and to the gradient.
struct Step {
    moved: Vec<f64>,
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
    let mut here = likelihood.evaluate(&parameters);
    let mut history = VecDeque::new();
    for _ in 0..MOST_STEPS {
        let uphill = uphill_direction(&here, &history);
        let expected_gain = dot(&uphill, &here.gradient);
        if expected_gain.max(dot(&precondition(&here, &here.gradient), &here.gradient)) < tolerance {
            return Ok(Minimum { parameters, converged: true });
        }

        let mut length = (LONGEST_LOG_ALPHA_STEP / uphill[uphill.len() - 1].abs()).min(1.0);
        let (next, there) = loop {
            observer.check_cancelled()?;
            let next = plus(&parameters, -length, &uphill);
            let there = likelihood.evaluate(&next);
            if there.value <= here.value - 1e-4 * length * expected_gain {
                break (next, there);
            }
            length /= 3.0;
            if length < 1e-10 {
                return Ok(Minimum { parameters, converged: false });
            }
        };

        let (moved, gradient_change) =
            (plus(&next, -1.0, &parameters), plus(&there.gradient, -1.0, &here.gradient));
        let curvature = dot(&moved, &gradient_change);
        // The objective is not convex in ln α, and a step over a hump says nothing about the minimum.
        if curvature > 1e-12 {
            history.push_front(Step { moved, gradient_change, curvature });
            history.truncate(REMEMBERED_STEPS);
        } else {
            history.clear();
        }
        parameters = next;
        here = there;
    }
    Ok(Minimum { parameters, converged: false })
}

/// The gradient times the estimate of the inverse Hessian, by the two-loop recursion. The newest step comes first.
fn uphill_direction(here: &Evaluation, history: &VecDeque<Step>) -> Vec<f64> {
    let mut direction = here.gradient.clone();
    let mut weights = Vec::with_capacity(history.len());
    for step in history {
        let weight = dot(&step.moved, &direction) / step.curvature;
        direction = plus(&direction, -weight, &step.gradient_change);
        weights.push(weight);
    }
    direction = precondition(here, &direction);
    for (step, weight) in history.iter().zip(weights).rev() {
        let correction = weight - dot(&step.gradient_change, &direction) / step.curvature;
        direction = plus(&direction, correction, &step.moved);
    }
    direction
}

fn precondition(here: &Evaluation, vector: &[f64]) -> Vec<f64> {
    let mut result = Vec::with_capacity(vector.len());
    for (curvature, &[slope, intercept]) in here.curvatures.iter().zip(vector.as_chunks::<2>().0) {
        result.extend(curvature.solve(slope, intercept));
    }
    // The curvature in ln α can be negative or vanish.
    let last = vector.len() - 1;
    let least = here.gradient[last].abs() / LONGEST_LOG_ALPHA_STEP + 1e-3;
    result.push(vector[last] / here.log_alpha_curvature.max(least));
    result
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// a + factor·b.
fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}
