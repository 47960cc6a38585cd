//! L-BFGS, preconditioned by each label's own curvature, since a rare label's differs from a common one's by orders
//! of magnitude.
//!
//! The parameters are one list: each label's slope and intercept in turn, and then those that all labels share.

use std::collections::VecDeque;

use demur_core::platt::Hessian;
use demur_core::{Cancelled, Observer};

const MAX_ITERATIONS: usize = 200;
const MAX_HISTORY: usize = 20;
/// The share of its expected gain that a step must bring.
const ARMIJO: f64 = 1e-4;
const MIN_STEP_LENGTH: f64 = 1e-10;
/// The objectives are flat towards both ends of a shared parameter, where a long step would strand it.
const MAX_SHARED_STEP: f64 = 2.0;

/// Where the solver stopped.
pub(super) struct Minimum {
    pub(super) lines: Vec<[f64; 2]>,
    pub(super) shared: Vec<f64>,
    pub(super) converged: bool,
}

/// An objective at one point.
pub(super) struct Evaluation {
    pub(super) value: f64,
    pub(super) gradient: Vec<f64>,
    /// Each label's own block of the Hessian, as it is if no label is missing.
    pub(super) curvatures: Vec<Hessian>,
    /// The Hessian's diagonal for the shared parameters.
    pub(super) shared_curvatures: Vec<f64>,
}

impl Evaluation {
    pub(super) fn zero(labels: usize, shared: usize) -> Self {
        Self {
            value: 0.0,
            gradient: vec![0.0; 2 * labels + shared],
            curvatures: vec![Hessian::default(); labels],
            shared_curvatures: vec![0.0; shared],
        }
    }

    /// Adds a normal prior on one label's slope and intercept, which lie this far from its mean.
    pub(super) fn add_prior(&mut self, label: usize, [slope, intercept]: [f64; 2], precision: Hessian) {
        self.value += (precision.slope * slope * slope + precision.intercept * intercept * intercept) / 2.0;
        self.gradient[2 * label] += precision.slope * slope;
        self.gradient[2 * label + 1] += precision.intercept * intercept;
        self.curvatures[label] += precision;
    }
}

/// What one step did to the parameters and to the gradient.
struct CorrectionPair {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
    /// The product of the two.
    curvature: f64,
}

/// Stops when about `tolerance` is left to gain.
pub(super) fn minimise(
    objective: impl Fn(&[[f64; 2]], &[f64]) -> Evaluation,
    lines: &[[f64; 2]],
    shared: &[f64],
    tolerance: f64,
    observer: &dyn Observer,
) -> Result<Minimum, Cancelled> {
    let split = 2 * lines.len();
    let evaluate = |point: &[f64]| objective(point[..split].as_chunks().0, &point[split..]);
    let stop = |point: &[f64], converged| {
        Ok(Minimum {
            lines: point[..split].as_chunks().0.to_vec(),
            shared: point[split..].to_vec(),
            converged,
        })
    };
    let mut parameters = [lines.as_flattened(), shared].concat();
    let mut current = evaluate(&parameters);
    let mut history = VecDeque::new();
    for _ in 0..MAX_ITERATIONS {
        let direction = two_loop_recursion(&current, &history);
        let expected_gain = dot(&direction, &current.gradient);
        if expected_gain.max(dot(&precondition(&current, &current.gradient), &current.gradient)) < tolerance {
            return stop(&parameters, true);
        }

        let mut length =
            direction[split..].iter().map(|step| MAX_SHARED_STEP / step.abs()).fold(1.0, f64::min);
        let (next, trial) = loop {
            observer.check_cancelled()?;
            let next = plus(&parameters, -length, &direction);
            let trial = evaluate(&next);
            if trial.value <= current.value - ARMIJO * length * expected_gain {
                break (next, trial);
            }
            length /= 3.0;
            if length < MIN_STEP_LENGTH {
                return stop(&parameters, false);
            }
        };

        let (step, gradient_change) =
            (plus(&next, -1.0, &parameters), plus(&trial.gradient, -1.0, &current.gradient));
        let curvature = dot(&step, &gradient_change);
        // The objectives are not convex everywhere, and a step over a hump says nothing about the minimum.
        if curvature > 1e-12 {
            history.push_front(CorrectionPair { step, gradient_change, curvature });
            history.truncate(MAX_HISTORY);
        } else {
            history.clear();
        }
        parameters = next;
        current = trial;
    }
    stop(&parameters, false)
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
    // The curvature in a shared parameter can be negative or vanish.
    for (index, curvature) in (result.len()..).zip(&current.shared_curvatures) {
        let least = current.gradient[index].abs() / MAX_SHARED_STEP + 1e-3;
        result.push(vector[index] / curvature.max(least));
    }
    result
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// a + factor·b.
fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}
