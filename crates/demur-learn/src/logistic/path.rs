//! One training set solved for many values of C, each from the solution before.

use std::collections::BTreeMap;

use demur_core::{Cancelled, Labels, Matrix, Observer};
use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use super::dual::{Accuracy, Batch, Rows};
use super::links::{ROUGH_TOLERANCE, cold_start};
use crate::fitted::Models;
use crate::lbfgs::{Curvature, Descent, Design, Loss, Moments, minimise};
use crate::problem::Problem;
use crate::progress::concat;
use crate::values::check_values;
use crate::{Classifier, Error, Logistic};

/// Binary relevance on logistic regression for rising values of C, solved just well enough to choose among them.
///
/// ```
/// use demur_learn::ndarray::array;
/// use demur_learn::{Labels, LogisticPath, Matrix};
///
/// let (features, held_out) = (Matrix::from(array![[0.0], [1.0], [2.0]]), Matrix::from(array![[3.0]]));
/// let mut path = LogisticPath::new(&features, &Labels::from(array![[false], [true], [true]]), &demur_core::Silent)?;
/// assert!(path.probabilities(0.1, &held_out)?[[0, 0]] < path.probabilities(10.0, &held_out)?[[0, 0]]);
/// # Ok::<(), demur_learn::Error>(())
/// ```
pub struct LogisticPath<'a> {
    problem: Problem<'a>,
    solver: Solver,
}

enum Solver {
    Dual(Rows, Vec<Batch>),
    Primal(Box<Primal>),
}

struct Primal {
    design: Design,
    gram: Moments,
    /// For each link, its last weights, and the power of 2 that scales the Gram matrix into its preconditioner.
    starts: Vec<(Vec<f64>, i32)>,
}

impl<'a> LogisticPath<'a> {
    /// Readies the training rows. The observer is only asked whether to cancel.
    pub fn new(features: &'a Matrix, labels: &Labels, observer: &'a dyn Observer) -> Result<Self, Error> {
        let problem = Problem::new(features, labels, None, 0, true, observer)?;
        let solver = match Rows::if_suited(&problem) {
            Some(rows) => {
                let batches =
                    Batch::deal(&problem).into_par_iter().map(|labels| Batch::new(&problem, labels));
                Solver::Dual(rows, batches.collect())
            }
            None => Solver::Primal(Box::new(Primal::new(&problem))),
        };
        Ok(Self { problem, solver })
    }

    /// Solves for this C, and gives the probabilities of these other rows: rows × labels.
    pub fn probabilities(&mut self, c: f64, rows: &Matrix) -> Result<Array2<f64>, Error> {
        Classifier::params().base(Logistic::new().c(c)).check()?;
        let (problem, plan) = (&self.problem, &self.problem.plan);
        let (training, batches) = match &mut self.solver {
            Solver::Primal(primal) => return primal.solve(problem, c)?.predict_probabilities(rows),
            Solver::Dual(training, batches) => (&*training, batches),
        };
        Error::check_width(plan.features, rows.columns())?;
        check_values(rows)?;
        let of_batch = |batch: &mut Batch| {
            batch.solve(problem, training, c, Accuracy::Rough).map(|()| batch.predict(problem, rows))
        };
        let predicted = concat(batches.par_iter_mut().map(of_batch))?;
        let constant = |(_, label): (usize, usize)| plan.constants[label].unwrap_or_default();
        let mut all = Array2::from_shape_fn((rows.rows(), plan.labels()), constant);
        for (label, probabilities) in &predicted {
            all.column_mut(*label).assign(&ArrayView1::from(probabilities));
        }
        Ok(all)
    }
}

impl Primal {
    fn new(problem: &Problem<'_>) -> Self {
        let design = Design::new(problem, Loss::Logistic, 1.0);
        let gram = design.moments(design.shape.head, &vec![1.0; design.shape.rows]);
        let mut starts = Vec::new();
        for link in &problem.plan.links {
            let (start, weight) = cold_start(&design, &problem.signs[link.label]);
            starts.push((start, weight.log2().floor() as i32));
        }
        Self { design, gram, starts }
    }

    fn solve(&mut self, problem: &Problem<'_>, c: f64) -> Result<Classifier, Cancelled> {
        self.design.set_c(c, ROUGH_TOLERANCE);
        let (design, links) = (&self.design, &problem.plan.links);
        // The few steps from a warm start would not pay for a factorisation, so labels of like frequency share one.
        let mut curvatures = BTreeMap::new();
        for &(_, power) in &self.starts {
            curvatures.entry(power).or_insert_with(|| Curvature::new(design, &self.gram, 2_f64.powi(power)));
        }
        let begin = |&at: &usize| {
            let (start, power) = &self.starts[at];
            Descent::new(&problem.signs[links[at].label], start.clone(), [].into_iter(), &curvatures[power])
        };
        let keep = |&at: &usize, descent: Descent<'_>| Ok((descent.weights, self.starts[at].1));
        let tasks = Vec::from_iter(0..links.len());
        self.starts = minimise(design, &tasks, rayon::current_num_threads(), &problem.progress, begin, keep)?;
        let solutions =
            self.starts.iter().zip(links).map(|((weights, _), link)| design.hyperplane(weights, link));
        let models = Models::linear(problem, &Vec::from_iter(solutions));
        Ok(Classifier::new(problem.plan.clone(), models, Vec::new()))
    }
}
