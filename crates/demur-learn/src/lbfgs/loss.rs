//! A smooth loss's derivatives by each row's score. A row whose sign is 0 has none.

use crate::simd::{exp, sum_pairs, vectorised};

/// What a row pays for its margin m = y · score.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    /// log(1 + e⁻ᵐ)
    Logistic,
    /// max(0, 1 − m)²
    SquaredHinge,
}

impl Loss {
    /// The first derivative (the residual) and the second (the row's weight in the Hessian).
    #[inline(always)]
    fn derivatives(self, sign: i8, score: f32) -> (f32, f32) {
        let sign = f32::from(sign);
        match self {
            Self::Logistic => {
                let odds = exp(-score.abs());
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
}

vectorised! {
    pub(super) fn residuals(loss: Loss, signs: &[i8], scores: &[f32], residuals: &mut [f32]) {
        for ((residual, &sign), &score) in residuals.iter_mut().zip(signs).zip(scores) {
            *residual = loss.derivatives(sign, score).0;
        }
    }

    /// Replaces each score by its row's weight.
    pub(super) fn weigh(loss: Loss, signs: &[i8], scores: &mut [f32]) {
        scores.iter_mut().zip(signs).for_each(|(score, &sign)| *score = loss.derivatives(sign, *score).1);
    }

    /// The total loss's first and second derivative by `step`, at scores + step · changes. Leaves the
    /// residuals there in `residuals`.
    pub(super) fn directional_derivatives(loss: Loss, signs: &[i8], scores: &[f32], changes: &[f32], step: f32, residuals: &mut [f32]) -> (f64, f64) {
        const BLOCK: usize = 512;
        let mut bends = [0.0; BLOCK];
        let (mut slope, mut curvature) = (0.0, 0.0);
        let inputs = signs.chunks(BLOCK).zip(scores.chunks(BLOCK)).zip(changes.chunks(BLOCK));
        for (((signs, scores), changes), residuals) in inputs.zip(residuals.chunks_mut(BLOCK)) {
            let inputs = signs.iter().zip(scores).zip(changes);
            for ((residual, bend), ((&sign, score), change)) in residuals.iter_mut().zip(&mut bends).zip(inputs) {
                let (first, second) = loss.derivatives(sign, score + step * change);
                (*residual, *bend) = (first, second * change);
            }
            slope += f64::from(sum_pairs(residuals, changes, |a, b| a * b));
            curvature += f64::from(sum_pairs(&bends, changes, |a, b| a * b));
        }
        (slope, curvature)
    }

    /// Takes the step, and puts the residuals in the place of the changes.
    pub(super) fn advance(scores: &mut [f32], changes: &mut [f32], step: f32, residuals: &[f32]) {
        for ((score, change), &residual) in scores.iter_mut().zip(changes).zip(residuals) {
            *score += step * *change;
            *change = residual;
        }
    }
}
