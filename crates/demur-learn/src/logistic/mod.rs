//! Logistic regression for all the links of a plan. With yᵢ = ±1, each link minimises
//!
//! ```text
//! ‖w‖² / 2C + Σᵢ log(1 + exp(−yᵢ (w·xᵢ + b)))
//! ```

mod by_linfa;
mod dual;
mod links;
mod path;

pub(crate) use by_linfa::fit_by_linfa;
pub use path::LogisticPath;

use demur_core::Cancelled;

use crate::fitted::Models;
use crate::problem::Problem;

pub(crate) fn fit(problem: &Problem<'_>, c: f64) -> Result<Models, Cancelled> {
    let finish = |label, converged| problem.progress.finish(label, converged);
    Ok(Models::linear(problem, &links::solve(problem, c, &finish)?))
}
