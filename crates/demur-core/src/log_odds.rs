//! Between log-odds and probabilities.

/// No probability counts as less than this in a [`log_loss`].
pub const MIN_PROBABILITY: f64 = 1e-15;

/// The probability that has these log-odds.
#[inline]
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// ln(1 + eˣ), without overflow.
#[inline]
pub fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// The log-loss of one label. It is at most about 34.5, so that a wrong 0 or 1 leaves a mean finite.
#[inline]
pub fn log_loss(probability: f64, relevant: bool) -> f64 {
    let of_truth = if relevant { probability } else { 1.0 - probability };
    -of_truth.max(MIN_PROBABILITY).ln()
}
