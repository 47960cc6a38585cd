//! Binary relevance on wide sparse features, by coordinate descent in the dual (after Yu, Huang and Lin 2011).
//!
//! At the optimum w = Σ γᵢ yᵢ xᵢ, where γᵢ = C · σ(−mᵢ) for the margin mᵢ = yᵢ (w·xᵢ + b), and Σ γᵢ yᵢ = 0. A step makes
//! the first of these hold for one row: it solves
//!
//! ```text
//! u + mᵢ + ‖xᵢ‖² · (C · σ(u) − γᵢ) = 0
//! ```
//!
//! by one safeguarded step of Newton's method, and sets γᵢ = C · σ(u). The second is met by the method of multipliers,
//! with b as the multiplier. Nothing as long as the features is ever walked, and where rows overlap little, a dozen
//! passes do for any C. Up to sixteen labels go through the rows together, each in a lane of its own.

use std::array::from_fn;

use demur_core::{Cancelled, Matrix, sigmoid};

use crate::fitted::Hyperplane;
use crate::lbfgs::tolerance;
use crate::lines::{Lines, add_lanes, dot_lanes};
use crate::problem::{Problem, class_sizes};
use crate::shuffle::Draws;
use crate::simd::{Aligned, exp, lanes_for, prefetch, vectorised, with_lanes};

/// Up to this many columns, L-BFGS has the whole Hessian, and needs only a few steps.
const NARROW: usize = 256;
/// From this many columns on, it is slow however many rows there are.
const VERY_WIDE: usize = 10_000;

/// The most passes for a [rough](Accuracy::Rough) solution, and the mean square of the scores' errors that ends them.
const ROUGH_PASSES: usize = 4;
const ROUGH_ERROR: f64 = 0.05;
/// The fewest passes from a cold start.
const COLD_PASSES: usize = 5;
/// A label is left to L-BFGS once this many passes have not cut its gap to this share.
const STALL: (usize, f64) = (5, 0.2);

/// When the passes over the rows stop.
#[derive(Clone, Copy)]
pub(super) enum Accuracy {
    /// At the optimum, or where they no longer gain enough.
    Full,
    /// As soon as the scores are good enough to compare values of C.
    Rough,
}

/// The centred features, in single precision.
pub(super) struct Rows {
    lines: Lines,
    squared_norms: Vec<f32>,
    /// The squared norm of the mean row.
    overlap: f32,
    draws: Draws,
}

impl Rows {
    /// `None` where L-BFGS is the better solver.
    pub(super) fn if_suited(problem: &Problem<'_>) -> Option<Self> {
        let (rows, width) = (problem.rows(), problem.width());
        if !problem.is_sparse() || width <= NARROW || width < rows.min(VERY_WIDE) {
            return None;
        }
        let mut moments = vec![(0.0, 0.0); width];
        let lines = Lines::new(rows, problem.features.stored(), |row, lines| {
            problem.for_each_centred(row, |column, x| {
                lines.push(column, x);
                moments[column].0 += x;
                moments[column].1 += x * x;
            });
        });
        // Where a few columns make up most of each row's norm, the steps are too short for all the others.
        let total: f64 = moments.iter().map(|&(_, squares)| squares).sum();
        let heavy: f64 = moments.iter().map(|&(_, squares)| squares).filter(|&own| own > total / 100.0).sum();
        let fits_single_precision = (1e-6..1e12).contains(&(total / rows as f64));
        let overlap = moments.iter().map(|&(sum, _)| (sum / rows as f64).powi(2)).sum::<f64>() as f32;
        (heavy < 0.75 * total && fits_single_precision).then(|| Self {
            squared_norms: lines.squared_norms(),
            lines,
            overlap,
            draws: Draws::new(rows, 0),
        })
    }
}

/// Some labels' solutions, side by side. Lanes never mix: a label gets the same bits whatever others come with it.
pub(super) struct Batch {
    labels: Vec<usize>,
    lanes: Vec<Lane>,
    /// For each column, a weight in each lane.
    weights: Aligned,
    /// For each row, three numbers in each lane: y (0 if the label is missing), u and γ.
    duals: Aligned,
    /// The C of the last solution.
    c: Option<f32>,
}

#[derive(Clone, Default)]
struct Lane {
    intercept: f64,
    /// Σ σ′(u), the loss's second derivative by the intercept.
    curvature: f32,
    /// About twice the duality gap, in each pass so far. It bounds the square of the Newton decrement.
    gaps: Vec<f64>,
    is_moving: bool,
    converged: bool,
}

impl Batch {
    /// The plan's labels, in as many batches as keep the threads busy.
    pub(super) fn deal(problem: &Problem<'_>) -> Vec<Vec<usize>> {
        let labels = Vec::from_iter(problem.plan.links.iter().map(|link| link.label));
        let size = lanes_for(labels.len().div_ceil(rayon::current_num_threads()));
        labels.chunks(size).map(<[usize]>::to_vec).collect()
    }

    pub(super) fn new(problem: &Problem<'_>, labels: Vec<usize>) -> Self {
        let count = lanes_for(labels.len());
        let (mut lanes, mut duals) =
            (vec![Lane::default(); count], Aligned::zeros(3 * count * problem.rows()));
        for (at, &label) in labels.iter().enumerate() {
            let (positives, negatives) = class_sizes(&problem.signs[label]);
            let intercept = (positives / negatives).ln();
            lanes[at].intercept = intercept;
            lanes[at].curvature = (positives * negatives / (positives + negatives)) as f32;
            for (duals, &sign) in duals.chunks_mut(3 * count).zip(&problem.signs[label]) {
                (duals[at], duals[count + at]) = (f32::from(sign), -f32::from(sign) * intercept as f32);
            }
        }
        Self { labels, lanes, weights: Aligned::zeros(count * problem.width()), duals, c: None }
    }

    /// Goes on from the last solution, if there is one.
    pub(super) fn solve(
        &mut self,
        problem: &Problem<'_>,
        rows: &Rows,
        c: f64,
        accuracy: Accuracy,
    ) -> Result<(), Cancelled> {
        let (count, c) = (self.lanes.len(), c as f32);
        // The weights stay, and so does γ = C · σ(u). Without a last solution, Newton's method must not start too high.
        let shift = self.c.replace(c).map(|last| (c / last).ln());
        for (duals, squared_norm) in self.duals.chunks_mut(3 * count).zip(&rows.squared_norms) {
            let logits = duals[count..2 * count].iter_mut();
            match shift {
                Some(shift) => logits.for_each(|u| *u -= shift),
                None => {
                    let highest = -(c * squared_norm).ln();
                    logits.for_each(|u| *u = u.min(highest));
                }
            }
        }
        for lane in &mut self.lanes[..self.labels.len()] {
            (lane.is_moving, lane.gaps) = (true, Vec::new());
        }
        let (mut order, mut passes) = (Vec::from_iter(0..problem.rows() as u32), 0);
        while self.lanes.iter().any(|lane| lane.is_moving) {
            problem.progress.check_cancelled()?;
            rows.draws.shuffle(&mut order, passes);
            pass(rows, &order, self, c);
            passes += 1;
            for lane in self.lanes.iter_mut().filter(|lane| lane.is_moving) {
                // The gap is a true bound, so it needs none of the room that L-BFGS's estimate gets.
                lane.judge(accuracy, 10.0 * tolerance(c.into(), order.len()));
                // A cold start is further off, and its first gaps tell little.
                lane.is_moving |= shift.is_none() && passes < COLD_PASSES;
            }
        }
        Ok(())
    }

    /// Each label's solution, and whether that is the optimum.
    pub(super) fn solutions(&self) -> Vec<(Hyperplane, bool)> {
        let solution = |(at, lane): (usize, &Lane)| {
            let weights = self.weights.chunks(self.lanes.len()).map(|weights| f64::from(weights[at]));
            (Hyperplane { intercept: lane.intercept, weights: weights.collect() }, lane.converged)
        };
        self.lanes[..self.labels.len()].iter().enumerate().map(solution).collect()
    }

    /// Each label with its probabilities for other rows.
    pub(super) fn predict(&self, problem: &Problem<'_>, rows: &Matrix) -> Vec<(usize, Vec<f64>)> {
        let add = |scores: &mut [f64], column: usize, x: f64| {
            let weights = &self.weights[column * scores.len()..];
            scores.iter_mut().zip(weights).for_each(|(score, &weight)| *score += x * f64::from(weight));
        };
        let mut intercepts = Vec::from_iter(self.lanes.iter().map(|lane| lane.intercept));
        problem.moved.iter().for_each(|&column| add(&mut intercepts, column, -problem.centres[column]));

        let mut predicted = Vec::from_iter(self.labels.iter().map(|&label| (label, Vec::new())));
        for row in 0..rows.rows() {
            let mut scores = intercepts.clone();
            rows.for_each_stored(row, |column, x| {
                let kept = problem.columns.as_ref().map(|kept| kept.binary_search(&(column as u32)));
                if let Ok(column) = kept.unwrap_or(Ok(column)) {
                    add(&mut scores, column, x);
                }
            });
            for ((_, probabilities), score) in predicted.iter_mut().zip(scores) {
                probabilities.push(sigmoid(score));
            }
        }
        predicted
    }
}

impl Lane {
    /// Decides after a pass whether the label needs another.
    fn judge(&mut self, accuracy: Accuracy, tolerance: f64) {
        let (passes, gap) = (self.gaps.len(), self.gaps[self.gaps.len() - 1]);
        self.converged = passes > 1 && gap <= tolerance;
        let gains = match accuracy {
            Accuracy::Full => passes <= STALL.0 || gap < STALL.1 * self.gaps[passes - 1 - STALL.0],
            Accuracy::Rough => passes < ROUGH_PASSES && gap > ROUGH_ERROR * f64::from(self.curvature),
        };
        self.is_moving = gains && !self.converged;
    }
}

vectorised! {
    /// One step for each row, and then one for the multiplier.
    fn pass(rows: &Rows, order: &[u32], batch: &mut Batch, c: f32) {
        with_lanes!(batch.lanes.len(), N => pass_in_lanes::<N>(rows, order, batch, c));
    }
}

#[inline(always)]
fn pass_in_lanes<const N: usize>(rows: &Rows, order: &[u32], batch: &mut Batch, c: f32) {
    /// How many rows ahead the processor is asked for the next ones.
    const AHEAD: usize = 4;
    let Batch { lanes, weights, duals, .. } = batch;
    let weights = weights.as_chunks_mut::<N>().0;
    let duals = duals.as_chunks_mut::<N>().0.as_chunks_mut::<3>().0;
    let moving: [f32; N] = from_fn(|at| f32::from(lanes[at].is_moving));
    let (is_first, inverse_c) = (lanes[0].gaps.is_empty(), 1.0 / c);
    // The intercept steps as the weight of a feature with this square. It is about the inverse of the objective's
    // curvature along b, once w has followed: with less, b would lag, and with more, each row's step would be shorter.
    let stiffness: [f32; N] = from_fn(|at| 1.0 / (c * lanes[at].curvature.max(1e-6)) + 2.0 * rows.overlap);
    // Its change is summed apart, where small steps are not rounded away.
    let (intercepts, mut shifts): ([f32; N], _) = (from_fn(|at| lanes[at].intercept as f32), [0.0; N]);
    let (mut gaps, mut curvatures) = ([0.0_f32; N], [0.0_f32; N]);

    for (turn, &row) in order.iter().enumerate() {
        if let Some(&next) = order.get(turn + AHEAD) {
            duals[next as usize].iter().for_each(|lanes| prefetch(lanes));
            rows.lines.prefetch(next as usize);
            let soon = rows.lines.line(order[turn + 1] as usize);
            soon.iter().rev().take(4).for_each(|&(column, _)| prefetch(&weights[column as usize]));
        }
        let (entries, squared_norm) = (rows.lines.line(row as usize), rows.squared_norms[row as usize]);
        let products = dot_lanes(entries, weights, |x| x);
        let [signs, mut logits, mut shares] = duals[row as usize];
        // Once a row has had its step, γ = C · σ(u).
        let probabilities: [f32; N] = if is_first {
            from_fn(|at| sigmoid_and_slope(logits[at]).0)
        } else {
            shares.map(|share| share * inverse_c)
        };
        let (probabilities, mut steps) = (std::hint::black_box(probabilities), [0.0; N]);
        for at in 0..N {
            let (sign, u, share) = (signs[at] * moving[at], logits[at], shares[at]);
            let margin = sign * (products[at] + (intercepts[at] + shifts[at]));
            let square = squared_norm + stiffness[at];
            let (p, slope) = (probabilities[at], probabilities[at] * (1.0 - probabilities[at]));
            let newton = (-margin - u - square * (c * p - share)) / (1.0 + c * square * slope);
            // Towards 0 the slope grows, and the step would overshoot. It is cut to about ln(1 + |step|).
            let step = if newton * u < 0.0 { newton / (1.0 + 0.5 * newton.abs()) } else { newton };
            logits[at] = u + step * sign.abs();
            let (p, slope) = sigmoid_and_slope(logits[at]);
            shares[at] = if sign == 0.0 { share } else { c * p };
            steps[at] = sign * (shares[at] - share);
            shifts[at] += stiffness[at] * steps[at];
            gaps[at] += (steps[at] * (margin + u)).abs() * (1.0 + c * square * slope);
            curvatures[at] += slope * sign.abs();
        }
        duals[row as usize] = [signs, logits, shares];
        add_lanes(entries, weights, steps);
    }

    let mut balances = [0.0; N];
    for [signs, _, shares] in duals {
        for at in 0..N {
            balances[at] += f64::from(signs[at] * shares[at]);
        }
    }
    // Hidden from the optimiser, which would otherwise narrow the vectors above to suit this loop.
    let (shifts, gaps, curvatures, balances) = std::hint::black_box((shifts, gaps, curvatures, balances));
    for (at, lane) in lanes.iter_mut().enumerate().filter(|(_, lane)| lane.is_moving) {
        let correction = f64::from(stiffness[at]) * balances[at];
        lane.intercept += f64::from(shifts[at]) + correction;
        lane.curvature = curvatures[at];
        lane.gaps.push((f64::from(gaps[at]) + correction * balances[at]) / f64::from(c));
    }
}

#[inline(always)]
fn sigmoid_and_slope(u: f32) -> (f32, f32) {
    let odds = exp(-u.abs());
    let likelier = 1.0 / (1.0 + odds);
    (if u > 0.0 { likelier } else { odds * likelier }, odds * likelier * likelier)
}
