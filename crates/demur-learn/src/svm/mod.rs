//! Support vector machines with Platt scaling. With yᵢ = ±1, each link minimises
//!
//! ```text
//! ½‖w‖² + C Σᵢ max(0, 1 − yᵢ (w·φ(xᵢ) + b))
//! ```
//!
//! six times: on all its rows, and without each of five inner folds, whose scores then calibrate the first.

mod by_linfa;
mod coordinate_descent;
mod gamma;
mod inputs;
mod interior_point;
mod kernel;
mod linear;
mod machine;
mod platt;
mod smo;
mod working_set;

use gamma::Gammas;
use kernel::Distances;
pub(crate) use kernel::working_bytes as kernel_bytes;
use linear::LinearSvm;
pub(crate) use linear::working_bytes as linear_bytes;
use platt::Calibration;
use rayon::prelude::*;
use smo::Smo;

use crate::fitted::{Expansion, Hyperplane, LinearModels, Models, RbfModels};
use crate::plan::Link;
use crate::problem::Problem;
use crate::progress::Cancelled;
use crate::row::Row;
use crate::{Error, Kernel, Solver, Svm};

pub(crate) fn fit(problem: &Problem<'_>, Svm { c, kernel, gamma, solver }: Svm) -> Result<Models, Error> {
    match (solver, kernel) {
        (Solver::Demur, Kernel::Linear) => {}
        (Solver::Demur, Kernel::Rbf) => check_room(problem.rows(), size_of::<f32>())?,
        (Solver::Linfa, _) => check_room(problem.rows(), size_of::<f64>())?,
    }
    let calibration = Calibration::new(problem);
    let rows = Row::all(problem);
    let links = problem.plan.links.par_iter().with_max_len(1);
    match kernel {
        Kernel::Linear => {
            let one = |link: &Link| {
                let (solution, sigmoid) = match solver {
                    Solver::Demur => calibration.run(link, LinearSvm::new(problem, &rows, link, c)),
                    Solver::Linfa => calibration.run(link, by_linfa::Linear::new(problem, link, c)),
                }?;
                let weights = solution.weights.iter().map(|weight| sigmoid.slope * weight).collect();
                Ok(Hyperplane { intercept: sigmoid.log_odds(solution.intercept), weights })
            };
            let hyperplanes = links.map(one).collect::<Result<_, Cancelled>>()?;
            Ok(Models::Linear(LinearModels::gather(problem, hyperplanes)))
        }
        Kernel::Rbf => {
            let gammas = Gammas::new(problem, gamma);
            let distances = match (solver, problem.plan.links.first()) {
                (Solver::Demur, Some(first)) => {
                    Some(Distances::new(problem, &rows, gammas.of(first, problem.plan.features))?)
                }
                _ => None,
            };
            let one = |link: &Link| {
                let gamma = gammas.of(link, problem.plan.features);
                let (dual, sigmoid) = match &distances {
                    Some(distances) => {
                        calibration.run(link, Smo::new(distances.kernel(link, gamma), c, &problem.progress))
                    }
                    None => calibration.run(link, by_linfa::Rbf::new(problem, link, c, gamma)),
                }?;
                let coefficients = dual.betas.iter().map(|beta| (sigmoid.slope * beta) as f32).collect();
                Ok(Expansion { gamma, intercept: sigmoid.log_odds(dual.intercept), coefficients })
            };
            let expansions = links.map(one).collect::<Result<_, Cancelled>>()?;
            drop(distances);
            Ok(Models::Rbf(RbfModels::gather(problem, rows, expansions)))
        }
    }
}

/// Asks for a kernel matrix's memory without touching it, since an allocation that fails later would abort.
fn check_room(rows: usize, entry_bytes: usize) -> Result<(), Error> {
    let bytes = rows.saturating_mul(rows).saturating_mul(entry_bytes);
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes);
    // The optimiser would drop an allocation that nothing uses, and take it to have succeeded.
    std::hint::black_box(&probe);
    reserved.map_err(|_| Error::Memory { rows, bytes: bytes as u64 })
}
