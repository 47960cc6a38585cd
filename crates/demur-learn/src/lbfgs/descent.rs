//! One link's state in L-BFGS: its directions, and the search along each.

use std::collections::VecDeque;

use super::design::Design;
use super::loss;
use super::preconditioner::{Curvature, Preconditioner};
use super::shape::MAX_HISTORY;
use crate::simd::{add_scaled, dot, vectorised};

const MAX_LINE_SEARCH_TRIALS: usize = 40;
/// The line search stops once the slope has fallen to this share of its first value (Wolfe's curvature condition)...
const WOLFE_CURVATURE: f64 = 0.2;
/// ...and Newton's method would change the step by at most this share.
const STEP_TOLERANCE: f64 = 0.1;
/// The most by which one trial multiplies the step.
const MAX_STEP_GROWTH: f64 = 16.0;

pub(crate) struct Descent<'a> {
    pub(super) signs: &'a [i8],
    /// One for each column of the design matrix. Those of the labels that the link does not use stay 0.
    pub(crate) weights: Vec<f64>,
    pub(super) gradient: Vec<f64>,
    pub(super) direction: Vec<f64>,
    pub(crate) converged: bool,
    head: usize,
    /// The label columns that the link uses.
    columns: Vec<usize>,
    preconditioner: Preconditioner,
    /// How much too short the preconditioner's steps have proved.
    stretch: f64,
    history: VecDeque<CorrectionPair>,
}

struct CorrectionPair {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
    product: f64,
}

impl<'a> Descent<'a> {
    pub(crate) fn new(
        signs: &'a [i8],
        weights: Vec<f64>,
        earlier: impl Iterator<Item = usize>,
        curvature: &Curvature,
    ) -> Self {
        let head = curvature.head();
        let columns: Vec<usize> = earlier.map(|label| head + label).collect();
        Self {
            signs,
            weights,
            gradient: Vec::new(),
            direction: Vec::new(),
            converged: false,
            head,
            preconditioner: curvature.restrict(&columns),
            columns,
            stretch: 1.0,
            history: VecDeque::new(),
        }
    }

    /// Starts afresh from the present weights, with a new preconditioner.
    pub(super) fn restart(&mut self, curvature: &Curvature) {
        self.preconditioner = curvature.restrict(&self.columns);
        self.stretch = 1.0;
        self.history.clear();
    }

    /// Takes the loss's gradient at the present weights, and learns from the step that led here, if any.
    pub(super) fn update_gradient(&mut self, design: &Design, loss_gradient: &[f64]) {
        let mut gradient = vec![0.0; self.weights.len()];
        add_products(&mut gradient[..self.head], loss_gradient, &design.penalties, &self.weights);
        for &at in &self.columns {
            gradient[at] = loss_gradient[at] + design.penalties[at] * self.weights[at];
        }

        let mut gradient_change = std::mem::replace(&mut self.gradient, gradient);
        subtract_from(&mut gradient_change, &self.gradient);
        let step = std::mem::take(&mut self.direction);
        let product = dot(&step, &gradient_change);
        if product > 0.0 {
            if self.history.len() == design.shape.history() {
                self.history.pop_front();
            }
            self.history.push_back(CorrectionPair { step, gradient_change, product });
        }
    }

    /// Chooses the next direction, and returns the square of the Newton decrement as L-BFGS estimates it.
    pub(super) fn two_loop_recursion(&mut self) -> f64 {
        let mut direction: Vec<f64> = self.gradient.iter().map(|entry| -entry).collect();
        let mut shares = [0.0; MAX_HISTORY];
        for (pair, share) in self.history.iter().zip(&mut shares).rev() {
            *share = dot(&pair.step, &direction) / pair.product;
            add_scaled(&mut direction, -*share, &pair.gradient_change);
        }
        self.preconditioner.apply(&mut direction);
        scale(&mut direction, self.stretch);
        for (pair, share) in self.history.iter().zip(shares) {
            let correction = share - dot(&pair.gradient_change, &direction) / pair.product;
            add_scaled(&mut direction, correction, &pair.step);
        }
        // Rounded as the matrix product will see it, so that weights and scores move alike.
        round_to_single(&mut direction);
        self.direction = direction;
        -dot(&self.gradient, &self.direction)
    }

    /// Moves to near the minimum along the direction, by Newton's method within a bracket. `changes` is the
    /// direction's effect on the scores, and is left holding the new residuals.
    pub(super) fn line_search(
        &mut self,
        design: &Design,
        scores: &mut [f32],
        changes: &mut [f32],
        residuals: &mut [f32],
    ) {
        let pull: Vec<f64> =
            self.direction.iter().zip(&design.penalties).map(|(entry, penalty)| entry * penalty).collect();
        let (penalty_slope, penalty_curvature) = (dot(&pull, &self.weights), dot(&pull, &self.direction));
        let first_slope = dot(&self.gradient, &self.direction);

        let (mut low, mut high, mut step) = (0.0, f64::INFINITY, 1.0);
        for trials_left in (0..MAX_LINE_SEARCH_TRIALS).rev() {
            let (slope, curvature) = loss::directional_derivatives(
                design.loss,
                self.signs,
                scores,
                changes,
                step as f32,
                residuals,
            );
            let slope = slope + penalty_slope + step * penalty_curvature;
            let correction = -slope / (curvature + penalty_curvature);
            if trials_left == 0
                || slope.abs() <= -WOLFE_CURVATURE * first_slope && correction.abs() <= STEP_TOLERANCE * step
            {
                break;
            }
            if slope < 0.0 {
                low = step
            } else {
                high = step
            }
            let newton = step + correction;
            step = if low < newton && newton < high.min(MAX_STEP_GROWTH * step) {
                newton
            } else {
                ((low + high) / 2.0).min(MAX_STEP_GROWTH * step)
            };
            step = f64::from(step as f32);
        }
        loss::advance(scores, changes, step as f32, residuals);
        scale(&mut self.direction, step);
        add_scaled(&mut self.weights, 1.0, &self.direction);
        self.stretch = (self.stretch * step).clamp(0.1, 1e6);
    }
}

vectorised! {
    /// target = base + a · b
    fn add_products(target: &mut [f64], base: &[f64], a: &[f64], b: &[f64]) {
        for (((target, base), a), b) in target.iter_mut().zip(base).zip(a).zip(b) {
            *target = base + a * b;
        }
    }

    /// old = new − old
    fn subtract_from(old: &mut [f64], new: &[f64]) {
        for (old, new) in old.iter_mut().zip(new) {
            *old = new - *old;
        }
    }

    fn scale(vector: &mut [f64], factor: f64) {
        for entry in vector {
            *entry *= factor;
        }
    }

    fn round_to_single(vector: &mut [f64]) {
        for entry in vector {
            *entry = f64::from(*entry as f32);
        }
    }
}
