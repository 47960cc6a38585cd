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

use by_linfa::Machine;
pub(crate) use folds::InnerSplit;
use gamma::Gammas;
use kernel::Distances;
pub(crate) use kernel::working_bytes as kernel_bytes;
pub(crate) use linear::working_bytes as linear_bytes;
use smo::Smo;
use solver::DualSolver;

use crate::fitted::{Expansion, Hyperplane, Models, RbfModels};
use crate::plan::Link;
use crate::problem::Problem;
use crate::row::Row;
use crate::{Error, Kernel, Solver, Svm};
use demur_core::Cancelled;

pub(crate) fn fit(problem: &Problem<'_>, inner_split: &InnerSplit, svm: Svm) -> Result<Models, Error> {
    let hyperplanes = match (svm.kernel, svm.solver) {
        (Kernel::Linear, Solver::Demur) => linear::fit(problem, inner_split, svm.loss, svm.c)?,
        (kernel, solver) => {
            check_memory(
                problem.rows(),
                if solver == Solver::Demur { size_of::<f32>() } else { size_of::<f64>() },
            )?;
            if kernel == Kernel::Rbf {
                return Ok(Models::Rbf(fit_rbf(problem, inner_split, svm)?));
            }
            problem.each_link(|link| fit_linear_by_linfa(problem, inner_split, link, svm.c))?
        }
    };
    Ok(Models::linear(problem, &hyperplanes))
}

fn fit_linear_by_linfa(
    problem: &Problem<'_>,
    inner_split: &InnerSplit,
    link: &Link,
    c: f64,
) -> Result<Hyperplane, Cancelled> {
    let folds = inner_split.folds(&problem.signs[link.label]);
    let (dual, sigmoid) =
        Machine::new(problem, link, c, None).calibrated(link.label, &folds, &problem.progress)?;
    let (all, _) = problem.centred_dataset(link, &vec![1; problem.rows()]);
    let weights = all.t().dot(&ndarray::aview1(&dual.betas)).to_vec();
    Ok(platt::apply(sigmoid, Hyperplane { intercept: dual.intercept, weights }))
}

fn fit_rbf(
    problem: &Problem<'_>,
    inner_split: &InnerSplit,
    Svm { c, gamma, solver, .. }: Svm,
) -> Result<RbfModels, Cancelled> {
    let (rows, gammas, progress) = (Row::all(problem), Gammas::new(problem, gamma), &problem.progress);
    let distances = match (solver, problem.plan.links.first()) {
        (Solver::Demur, Some(first)) => Some(Distances::new(problem, &rows, gammas.of(problem, first))?),
        _ => None,
    };
    let fit_link = |link: &Link| {
        let gamma = gammas.of(problem, link);
        let folds = inner_split.folds(&problem.signs[link.label]);
        let (dual, sigmoid) = match &distances {
            Some(distances) => Smo::new(distances.kernel(link, gamma), c, progress)
                .calibrated(link.label, &folds, progress)?,
            None => Machine::new(problem, link, c, Some(gamma)).calibrated(link.label, &folds, progress)?,
        };
        let coefficients = dual.betas.iter().map(|beta| (sigmoid.slope * beta) as f32).collect();
        Ok(Expansion { gamma, intercept: sigmoid.log_odds(dual.intercept), coefficients })
    };
    let expansions = problem.each_link(fit_link)?;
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
