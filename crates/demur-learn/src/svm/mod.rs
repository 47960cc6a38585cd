//! Support vector machines with Platt scaling. With yᵢ = ±1, each link minimises
//!
//! ```text
//! ½‖w‖² + C Σᵢ max(0, 1 − yᵢ (w·φ(xᵢ) + b))
//! ```
//!
//! six times: on all its rows, and without each of five inner folds, whose scores then calibrate the first.

mod by_linfa;
mod folds;
mod gamma;
mod kernel;
mod linear;
mod platt;
mod smo;
mod solver;

pub(crate) use folds::InnerSplit;
use gamma::Gammas;
use kernel::Distances;
pub(crate) use kernel::working_bytes as kernel_bytes;
pub(crate) use linear::working_bytes as linear_bytes;
use rayon::prelude::*;
use smo::Smo;
use solver::DualSolver;

use crate::fitted::{Expansion, Hyperplane, Models, RbfModels};
use crate::plan::Link;
use crate::problem::Problem;
use crate::row::Row;
use crate::{Error, Kernel, Solver, Svm};
use demur_core::Cancelled;

pub(crate) fn fit(problem: &Problem<'_>, inner_split: &InnerSplit, svm: Svm) -> Result<Models, Error> {
    match (svm.solver, svm.kernel) {
        (Solver::Demur, Kernel::Linear) => {}
        (Solver::Demur, Kernel::Rbf) => check_memory(problem.rows(), size_of::<f32>())?,
        (Solver::Linfa, _) => check_memory(problem.rows(), size_of::<f64>())?,
    }

    let hyperplanes = match (svm.kernel, svm.solver) {
        (Kernel::Rbf, _) => return Ok(Models::Rbf(fit_rbf(problem, inner_split, svm)?)),
        (Kernel::Linear, Solver::Demur) => linear::fit(problem, inner_split, svm.loss, svm.c)?,
        (Kernel::Linear, Solver::Linfa) => fit_linear_by_linfa(problem, inner_split, svm.c)?,
    };
    Ok(Models::linear(problem, &hyperplanes))
}

fn fit_linear_by_linfa(
    problem: &Problem<'_>,
    inner_split: &InnerSplit,
    c: f64,
) -> Result<Vec<Hyperplane>, Cancelled> {
    let fit_link = |link: &Link| {
        let folds = inner_split.folds(&problem.signs[link.label]);
        let (hyperplane, sigmoid) =
            by_linfa::Linear::new(problem, link, c).calibrated(link.label, &folds, &problem.progress)?;
        Ok(platt::apply(sigmoid, hyperplane))
    };
    problem.plan.links.par_iter().with_max_len(1).map(fit_link).collect()
}

fn fit_rbf(
    problem: &Problem<'_>,
    inner_split: &InnerSplit,
    Svm { c, gamma, solver, .. }: Svm,
) -> Result<RbfModels, Cancelled> {
    let (rows, gammas, progress) = (Row::all(problem), Gammas::new(problem, gamma), &problem.progress);
    let distances = match (solver, problem.plan.links.first()) {
        (Solver::Demur, Some(first)) => {
            Some(Distances::new(problem, &rows, gammas.of(first, problem.width()))?)
        }
        _ => None,
    };
    let fit_link = |link: &Link| {
        let gamma = gammas.of(link, problem.width());
        let folds = inner_split.folds(&problem.signs[link.label]);
        let (dual, sigmoid) = match &distances {
            Some(distances) => Smo::new(distances.kernel(link, gamma), c, progress)
                .calibrated(link.label, &folds, progress)?,
            None => by_linfa::Rbf::new(problem, link, c, gamma).calibrated(link.label, &folds, progress)?,
        };
        let coefficients = dual.betas.iter().map(|beta| (sigmoid.slope * beta) as f32).collect();
        Ok(Expansion { gamma, intercept: sigmoid.log_odds(dual.intercept), coefficients })
    };
    let expansions =
        problem.plan.links.par_iter().with_max_len(1).map(fit_link).collect::<Result<_, Cancelled>>()?;
    drop(distances);
    Ok(RbfModels::gather(problem, rows, expansions))
}

/// Asks for a kernel matrix's memory without touching it, since an allocation that fails later would abort.
fn check_memory(rows: usize, entry_bytes: usize) -> Result<(), Error> {
    let bytes = rows.saturating_mul(rows).saturating_mul(entry_bytes);
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes);
    // The optimiser would drop an allocation that nothing uses, and take it to have succeeded.
    std::hint::black_box(&probe);
    reserved.map_err(|_| {
        Error::Data(format!(
            "the kernel matrix of {rows} rows needs {:.1} GiB, which is more than there is; use the linear kernel \
             with demur's own solver",
            bytes as f64 / f64::from(1 << 30)
        ))
    })
}
