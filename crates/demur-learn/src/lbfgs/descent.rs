//! One link's state in L-BFGS: its directions, and the search along each.

use std::collections::VecDeque;
use std::sync::Arc;

use super::design::{Design, Summand};
use super::loss::{self, Derivatives};
use super::preconditioner::{Curvature, Preconditioner};
use super::products::Vectors;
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
    gradient: Vec<f64>,
    pub(super) direction: Vec<f64>,
    pub(crate) converged: bool,
    /// Where it starts, if that is worked out already. Of a batch, all have one or none.
    pub(super) start: Option<Arc<Start>>,
    head: usize,
    /// The label columns that the link uses.
    columns: Vec<usize>,
    preconditioner: Preconditioner,
    /// How much too short the preconditioner's steps have proved.
    stretch: f64,
    history: VecDeque<CorrectionPair>,
    has_moved: bool,
}

/// A label's logistic objective at some weights, from which all its links can start.
pub(crate) struct Start {
    weights: Vec<f64>,
    pub(super) scores: Vec<f32>,
    /// That of the loss.
    pub(super) gradient: Vec<f64>,
    curvature: Curvature,
    /// The mean rate at which a row's weight in the Hessian grows with its score, which is 1 − 2p.
    growth: f64,
}

impl Start {
    pub(crate) fn new(design: &Design, weights: Vec<f64>, signs: &[i8]) -> Arc<Self> {
        let (width, mut vectors) =
            (weights.len(), Vectors::single(design.shape.rows, design.shape.columns()));
        vectors.set_columns(width, [(0, &weights[..])]);
        design.scores(width, &mut [&mut vectors]);
        let scores = vectors.rows_in(0);
        let [mut residuals, mut row_weights] = [(); 2].map(|()| vec![0.0; scores.len()]);
        loss::evaluate(design.loss, signs, &scores, &mut residuals, &mut row_weights);
        let gradient = design.sums_of_one(width, &residuals, Summand::Values);
        let curvature = Curvature::new(design, &design.moments(width, &row_weights), 1.0);
        let (mut total, mut growth) = (f64::MIN_POSITIVE, 0.0);
        for ((&weight, residual), &sign) in row_weights.iter().zip(residuals).zip(signs) {
            total += f64::from(weight);
            growth += f64::from(weight * (-f32::from(sign) - 2.0 * residual));
        }
        Arc::new(Self { weights, scores, gradient, curvature, growth: growth / total })
    }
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
            start: None,
            head,
            preconditioner: curvature.restrict(&columns),
            columns,
            stretch: 1.0,
            history: VecDeque::new(),
            has_moved: false,
        }
    }

    pub(crate) fn from(start: &Arc<Start>, signs: &'a [i8], earlier: impl Iterator<Item = usize>) -> Self {
        let mut descent = Self::new(signs, start.weights.clone(), earlier, &start.curvature);
        descent.preconditioner.anticipate(&descent.columns, |column| -start.growth * start.gradient[column]);
        Self { start: Some(Arc::clone(start)), ..descent }
    }

    /// Starts afresh from the present weights, with a new preconditioner.
    pub(super) fn restart(&mut self, curvature: &Curvature) {
        self.preconditioner = curvature.restrict(&self.columns);
        (self.stretch, self.converged) = (1.0, false);
        self.history.clear();
        self.direction.clear();
    }

    /// Takes the loss's gradient at the present weights, and says whether there is a direction in which to go on.
    pub(super) fn choose_direction(&mut self, design: &Design, loss_gradient: Vec<f64>) -> bool {
        self.update_gradient(design, loss_gradient);
        let decrement = self.two_loop_recursion();
        self.converged = (0.0..=design.tolerance).contains(&decrement);
        decrement > design.tolerance && decrement.is_finite()
    }

    /// Whether it has converged, and no slope is too steep for a loss whose Hessian has this diagonal.
    pub(super) fn is_optimal(&self, design: &Design, diagonal: &[f64]) -> bool {
        let mut columns = self.gradient.iter().zip(diagonal).zip(&design.penalties);
        self.converged
            && columns
                .all(|((slope, square), penalty)| slope * slope <= design.tolerance * (square + penalty))
    }

    /// Also learns from the step that led here, if any.
    fn update_gradient(&mut self, design: &Design, mut gradient: Vec<f64>) {
        let mut used = self.columns.iter().peekable();
        for (column, entry) in gradient.iter_mut().enumerate().skip(self.head) {
            *entry = used.next_if_eq(&&column).map_or(0.0, |_| *entry);
        }
        add_products(&mut gradient, &design.penalties, &self.weights);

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
    fn two_loop_recursion(&mut self) -> f64 {
        let mut direction: Vec<f64> = self.gradient.iter().map(|entry| -entry).collect();
        let mut shares = [0.0; MAX_HISTORY];
        for (pair, share) in self.history.iter().zip(&mut shares).rev() {
            *share = dot(&pair.step, &direction) / pair.product;
            add_scaled(&mut direction, -*share, &pair.gradient_change);
        }
        self.preconditioner.apply(&mut direction, &self.columns);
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

    /// Starts with Newton's step for a loss of this curvature along the direction.
    pub(super) fn line_search(&self, design: &Design, curvature: f64) -> LineSearch {
        let pull: Vec<f64> =
            self.direction.iter().zip(&design.penalties).map(|(entry, penalty)| entry * penalty).collect();
        let (penalty_slope, penalty_curvature) = (dot(&pull, &self.weights), dot(&pull, &self.direction));
        let first_slope = dot(&self.gradient, &self.direction);
        let newton = (-first_slope / (curvature + penalty_curvature)) as f32;
        let step = if newton > 0.0 { f64::from(newton).min(MAX_STEP_GROWTH) } else { 1.0 };
        LineSearch {
            step,
            bracket: (0.0, f64::INFINITY),
            trials: 0,
            first_slope,
            penalty_slope,
            penalty_curvature,
        }
    }

    /// Whether its preconditioner [follows](Preconditioner::follow) the weights of its labels' rows.
    pub(super) fn follows_labels(&self) -> bool {
        !self.columns.is_empty() && matches!(self.preconditioner, Preconditioner::Factored { .. })
    }

    /// Moves to where the loss's Hessian has this entry for the intercept, and `diagonal(column)` for a label.
    pub(super) fn take_step(
        &mut self,
        design: &Design,
        step: f64,
        weight: f64,
        diagonal: impl Fn(usize) -> f64,
    ) {
        scale(&mut self.direction, step);
        add_scaled(&mut self.weights, 1.0, &self.direction);
        self.stretch = (self.stretch * step).clamp(0.1, 1e6);
        if self.follows_labels() {
            let diagonal = |column| diagonal(column) + design.penalties[column];
            self.stretch =
                self.preconditioner.follow(&self.columns, weight, diagonal).unwrap_or(self.stretch);
            // The first step is so long that it tells less of the Hessian than the preconditioner now does.
            if !std::mem::replace(&mut self.has_moved, true) {
                self.direction.clear();
            }
        }
    }
}

/// Finds a step to near the minimum along a direction, by Newton's method within a bracket.
pub(super) struct LineSearch {
    pub(super) step: f64,
    bracket: (f64, f64),
    trials: usize,
    first_slope: f64,
    penalty_slope: f64,
    penalty_curvature: f64,
}

impl LineSearch {
    /// Takes the loss's derivatives at the present step, and says whether another step is to be tried.
    pub(super) fn refine(&mut self, loss: Derivatives) -> bool {
        let (step, (low, high)) = (self.step, &mut self.bracket);
        let slope = loss.slope + self.penalty_slope + step * self.penalty_curvature;
        let newton = step - slope / (loss.curvature + self.penalty_curvature);
        self.trials += 1;
        if self.trials == MAX_LINE_SEARCH_TRIALS
            || slope.abs() <= -WOLFE_CURVATURE * self.first_slope
                && (newton - step).abs() <= STEP_TOLERANCE * step
        {
            return false;
        }
        *(if slope < 0.0 { &mut *low } else { &mut *high }) = step;
        let longest = MAX_STEP_GROWTH * step;
        let next = if *low < newton && newton < high.min(longest) {
            newton
        } else {
            low.midpoint(*high).min(longest)
        };
        self.step = f64::from(next as f32);
        true
    }
}

vectorised! {
    /// target += a · b
    fn add_products(target: &mut [f64], a: &[f64], b: &[f64]) {
        target.iter_mut().zip(a).zip(b).for_each(|((target, a), b)| *target += a * b);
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
