//! The same problem, solved one link at a time by linfa-logistic.

use demur_core::{Cancelled, sigmoid};
use linfa::Dataset;
use linfa::traits::Fit;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, aview1};
use rayon::prelude::*;

use super::links;
use crate::fitted::{Hyperplane, Models};
use crate::plan::Link;
use crate::problem::Problem;

/// Features of very different scales take about ten thousand.
const MAX_ITERATIONS: u64 = 30_000;

pub(crate) fn fit_by_linfa(problem: &Problem<'_>, c: f64) -> Result<Models, Cancelled> {
    // linfa does not say whether it converged, so its answer is held against demur's, which takes far less time.
    let optima = links::solve(problem, c, &|_, _| Ok(()))?;
    let one = |(link, optimum): (&Link, Hyperplane)| {
        let (inputs, targets) = problem.centred_dataset(link, &problem.signs[link.label]);
        let dataset = Dataset::new(inputs, targets);
        let fitted = LogisticRegression::new().alpha(1.0 / c).max_iterations(MAX_ITERATIONS).fit(&dataset);
        let solution = fitted.ok().map(|fitted| {
            // linfa models the majority class.
            let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
            Hyperplane { intercept: sign * fitted.intercept(), weights: (sign * fitted.params()).to_vec() }
        });
        // Its line search can fail on extreme features. The label's frequency then stands in, and is reported.
        let solution = solution.filter(Hyperplane::is_valid).unwrap_or_else(|| {
            let frequency = problem.frequencies[link.label];
            Hyperplane {
                intercept: (frequency / (1.0 - frequency)).ln(),
                weights: vec![0.0; optimum.weights.len()],
            }
        });
        let errors = probabilities(&solution, dataset.records()) - probabilities(&optimum, dataset.records());
        problem.progress.finish(link.label, errors.iter().all(|error| error.abs() <= 1e-3))?;
        Ok(solution)
    };
    let hyperplanes: Vec<Hyperplane> =
        problem.plan.links.par_iter().zip(optima).with_max_len(1).map(one).collect::<Result<_, _>>()?;
    Ok(Models::linear(problem, &hyperplanes))
}

fn probabilities(hyperplane: &Hyperplane, inputs: &Array2<f64>) -> Array1<f64> {
    inputs.dot(&aview1(&hyperplane.weights)).mapv(|score| sigmoid(score + hyperplane.intercept))
}
