//! When a model has converged.

/// Near the optimum, a Newton decrement λ bounds the error in a training row's probability by λ/2, or under the squared
/// hinge that in its score by λ/√2. The usual error is a tenth of that. The rest of the way to 1e-3 is room for L-BFGS
/// to underestimate λ.
const DECREMENT: f64 = 3e-4;

/// The square of the Newton decrement λ at which a model has converged.
pub(crate) fn tolerance(c: f64, rows: usize) -> f64 {
    // Only the penalty holds the weights in directions that the training rows hardly cover, so the error in a new row
    // grows with the root of C.
    let tolerance = DECREMENT * DECREMENT / c.clamp(1.0, 100.0);
    // Rounding in the scores of very many rows adds up to more than the usual tolerance.
    tolerance.max(1e-12 * rows as f64)
}
