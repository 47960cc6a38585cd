//! Dual coordinate descent with shrinking, after Hsieh, Chang, Lin, Keerthi and Sundararajan, *A dual
//! coordinate descent method for large-scale linear SVM*.
//!
//! That method penalises the intercept. Here the intercept is the multiplier b of the constraint Σβ = 0 in
//!
//! ```text
//! ½‖Σ βᵢ xᵢ‖² − Σ yᵢ βᵢ + b Σβ + ½ ρ (Σβ)²,   0 ≤ yᵢ βᵢ ≤ C
//! ```
//!
//! and moves by ρ Σβ after each pass, so the solution is that of the unpenalised problem.

use demur_core::{Cancelled, Random};

use super::inputs::Inputs;
use crate::fitted::Hyperplane;
use crate::problem::known_rows;
use crate::progress::Progress;
use crate::svm::solver::TOLERANCE;

#[derive(Clone)]
pub(super) struct Iterate {
    pub(super) betas: Vec<f64>,
    /// Its weights are Σ βᵢ xᵢ.
    pub(super) hyperplane: Hyperplane,
}

/// Improves the iterate with about the work of `passes` full passes at most. Returns whether it converged.
pub(super) fn descend(
    inputs: &Inputs<'_>,
    signs: &[i8],
    c: f64,
    passes: usize,
    seed: u64,
    iterate: &mut Iterate,
    progress: &Progress<'_>,
) -> Result<bool, Cancelled> {
    let Iterate { betas, hyperplane: Hyperplane { intercept, weights } } = iterate;
    let mut rows: Vec<usize> = known_rows(signs).collect();
    let mean_norm = rows.iter().map(|&row| inputs.squared_norms[row]).sum::<f64>() / rows.len() as f64;
    let rho = (0.1 * mean_norm).max(1e-2 / c);
    let mut random = Random::new(seed, &["coordinate descent"]);
    let mut imbalance: f64 = betas.iter().sum();

    // A row at a bound is set aside once its gradient pushes outwards by more than the last pass's violation.
    let (mut active, mut margin) = (rows.len(), f64::INFINITY);
    let mut goal = f64::INFINITY;
    let mut visits = 0;
    while visits < passes * rows.len() {
        progress.check_cancelled()?;
        let complete = active == rows.len();
        visits += active + 1;
        random.shuffle(&mut rows[..active]);
        let mut violation = 0.0_f64;
        let mut at = 0;
        while at < active {
            let (row, sign) = (rows[at], f64::from(signs[rows[at]]));
            let alpha = sign * betas[row];
            let gradient = sign * (inputs.dot(row, weights) + *intercept) - 1.0;
            let blocked = alpha == 0.0 && gradient > 0.0 || alpha == c && gradient < 0.0;
            if blocked && gradient.abs() > margin {
                active -= 1;
                rows.swap(at, active);
                continue;
            }
            at += 1;
            if !blocked {
                violation = violation.max(gradient.abs());
                let beta = sign * (alpha - gradient / (inputs.squared_norms[row] + rho)).clamp(0.0, c);
                let change = beta - std::mem::replace(&mut betas[row], beta);
                inputs.add_to(row, weights, change);
                *intercept += rho * change;
                imbalance += change;
            }
        }
        violation = violation.max((rho * imbalance).abs());
        if complete {
            if violation <= TOLERANCE / 2.0 {
                return Ok(true);
            }
            goal = (0.1 * violation).max(TOLERANCE / 4.0);
        }
        *intercept += rho * imbalance;
        margin = violation;
        // Looking at all rows after each tenfold gain keeps the rest from being polished in vain.
        if violation <= goal {
            active = rows.len();
        }
    }
    Ok(false)
}
