//! Logistic regression for all the links of a plan. With yᵢ = ±1, each link minimises
//!
//! ```text
//! ‖w‖² / 2C + Σᵢ log(1 + exp(−yᵢ (w·xᵢ + b)))
//! ```
//!
//! by preconditioned L-BFGS (Nocedal and Wright, *Numerical Optimization*, section 7.2). All links draw their
//! inputs from one matrix [1 | X | Y], so a batch of them steps together, and its scores and gradients are
//! matrix products. Products are in single precision; sums over blocks of rows, and weights, are in double.

mod batch;
mod by_linfa;
mod descent;
mod design;
mod links;
mod loss;
mod preconditioner;
mod triangle;

pub(crate) use by_linfa::fit_by_linfa;
pub(crate) use links::working_bytes;

use crate::fitted::{LinearModels, Models};
use crate::problem::Problem;
use crate::progress::Cancelled;

pub(crate) fn fit(problem: &Problem<'_>, c: f64) -> Result<Models, Cancelled> {
    let hyperplanes =
        links::solve(problem, c, &|label, converged| problem.progress.finish(label, converged))?;
    Ok(Models::Linear(LinearModels::gather(problem, hyperplanes)))
}
