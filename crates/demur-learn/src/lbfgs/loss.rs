//! A smooth loss's derivatives by each row's score. A row whose sign is 0 has none.

use crate::simd::{LANES, exp, vectorised};

/// What a row pays for its margin m = y · score.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    /// log(1 + e⁻ᵐ)
    Logistic,
    /// max(0, 1 − m)²
    SquaredHinge,
}

impl Loss {
    /// Those of the rarer class. In a loop of their own, the processor works on many at once.
    #[inline(always)]
    fn odds(self, score: f32) -> f32 {
        if self == Self::Logistic { exp(-score.abs()) } else { 0.0 }
    }

    /// The first derivative (the residual) and the second (the row's weight in the Hessian), given what
    /// [`odds`](Self::odds) makes of the score.
    #[inline(always)]
    fn derivatives(self, sign: i8, score: f32, odds: f32) -> (f32, f32) {
        let sign = f32::from(sign);
        match self {
            Self::Logistic => {
                let likelier = 1.0 / (1.0 + odds);
                let rarer = odds * likelier;
                let wrong = if sign * score > 0.0 { rarer } else { likelier };
                (-sign * wrong, sign * sign * rarer * likelier)
            }
            Self::SquaredHinge => {
                let shortfall = 1.0 - sign * score;
                let weight = if shortfall > 0.0 { 2.0 * sign * sign } else { 0.0 };
                (-sign * weight * shortfall, weight)
            }
        }
    }

    /// The weight of a row that has this residual.
    #[inline(always)]
    fn weight_at(self, residual: f32) -> f32 {
        match self {
            Self::Logistic => residual.abs() * (1.0 - residual.abs()),
            Self::SquaredHinge => 2.0 * f32::from(residual != 0.0),
        }
    }
}

/// A step along a direction for each of some models, whose rows are interleaved.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) loss: Loss,
    pub(super) lanes: usize,
    pub(super) steps: [f32; LANES],
}

/// So many rows make one loop, which the compiler vectorises whatever the lanes.
const ROWS: usize = 16;

impl Line {
    /// The step for each value of [`ROWS`] rows.
    fn repeated_steps(self) -> Vec<f32> {
        self.steps[..self.lanes].repeat(ROWS)
    }
}

/// The derivatives of a model's total loss.
#[derive(Clone, Copy, Default)]
pub(super) struct Derivatives {
    /// The first and the second by the step.
    pub(super) slope: f64,
    pub(super) curvature: f64,
    /// The second by the intercept, which is the sum of the rows' weights.
    pub(super) weight: f64,
}

vectorised! {
    pub(super) fn evaluate(loss: Loss, signs: &[i8], scores: &[f32], residuals: &mut [f32], weights: &mut [f32]) {
        residuals.iter_mut().zip(scores).for_each(|(odds, &score)| *odds = loss.odds(score));
        for (((residual, weight), &sign), &score) in residuals.iter_mut().zip(weights).zip(signs).zip(scores) {
            *residual = loss.derivatives(sign, score, *residual).0;
            // As after a step, so that a model goes on in another lane as it would have in its own.
            *weight = loss.weight_at(*residual);
        }
    }

    /// Each model's second derivative by the step, where the rows have these weights.
    pub(super) fn curvatures(lanes: usize, weights: &[f32], changes: &[f32]) -> [f32; LANES] {
        let mut sums = [0.0; ROWS * LANES];
        for (weights, changes) in weights.chunks(ROWS * lanes).zip(changes.chunks(ROWS * lanes)) {
            for ((sum, weight), change) in sums.iter_mut().zip(weights).zip(changes) {
                *sum += weight * change * change;
            }
        }
        std::array::from_fn(|lane| sums[lane..].iter().step_by(lanes).take(ROWS).sum())
    }

    /// Each model's derivatives at scores + step · changes. Leaves the residuals there in `residuals`.
    pub(super) fn directional_derivatives(line: Line, signs: &[i8], scores: &[f32], changes: &[f32], residuals: &mut [f32]) -> [Derivatives; LANES] {
        let (steps, mut totals) = (line.repeated_steps(), [Derivatives::default(); LANES]);
        // Each sum in single precision has 32 terms.
        let mut parts = residuals.chunks_mut(steps.len()).enumerate().peekable();
        while parts.peek().is_some() {
            let [mut slopes, mut curvatures, mut weights, mut moved] = [[0.0; ROWS * LANES]; 4];
            for (part, residuals) in parts.by_ref().take(32) {
                let (signs, scores, changes) = (&signs[part * steps.len()..], &scores[part * steps.len()..], &changes[part * steps.len()..]);
                for (((moved, odds), score), (step, change)) in moved.iter_mut().zip(&mut *residuals).zip(scores).zip(steps.iter().zip(changes)) {
                    *moved = score + step * change;
                    *odds = line.loss.odds(*moved);
                }
                let sums = slopes.iter_mut().zip(&mut curvatures).zip(&mut weights);
                for ((((slope, curvature), total), residual), ((&sign, &score), change)) in sums.zip(residuals).zip(signs.iter().zip(&moved).zip(changes)) {
                    let weight;
                    (*residual, weight) = line.loss.derivatives(sign, score, *residual);
                    *slope += *residual * change;
                    *curvature += weight * change * change;
                    *total += weight;
                }
            }
            for (lane, total) in totals[..line.lanes].iter_mut().enumerate() {
                let sum = |parts: &[f32]| (0..ROWS).map(|row| f64::from(parts[row * line.lanes + lane])).sum::<f64>();
                total.slope += sum(&slopes);
                total.curvature += sum(&curvatures);
                total.weight += sum(&weights);
            }
        }
        totals
    }

    /// Takes the steps, and replaces the changes by the weights of rows with these residuals.
    pub(super) fn advance(line: Line, scores: &mut [f32], changes: &mut [f32], residuals: &[f32]) {
        let steps = line.repeated_steps();
        let parts = scores.chunks_mut(steps.len()).zip(changes.chunks_mut(steps.len())).zip(residuals.chunks(steps.len()));
        for ((scores, changes), residuals) in parts {
            for (((score, change), &residual), step) in scores.iter_mut().zip(changes).zip(residuals).zip(&steps) {
                *score += step * *change;
                *change = line.loss.weight_at(residual);
            }
        }
    }
}
