use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use demur_core::{Labels, Matrix, Split};

use crate::problem::Problem;
use crate::progress::UNOBSERVED;
use crate::{Base, Chains, Classifier, Error, Solver, logistic, svm};

/// Checked parameters, ready to train. [`ClassifierParams::check`](crate::ClassifierParams::check) makes one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Learner {
    pub(crate) base: Base,
    pub(crate) chains: Option<Chains>,
    pub(crate) seed: u64,
}

impl Learner {
    /// The same learner with another seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a classifier. The features must be finite.
    ///
    /// A row whose label is missing is left out of that label's fit. A label with one class gets the constant
    /// (positives + 1) / (rows + 2).
    pub fn train(&self, features: &Matrix, labels: &Labels) -> Result<Classifier, Error> {
        self.train_cancellable(features, labels, &Split::Stratified, UNOBSERVED)
    }

    /// As [`train`](Self::train), and calls `progress(done, total)` as binary models are finished. The calls
    /// come from any thread, one at a time and in rising order, and the last has `done == total`.
    pub fn train_observed(
        &self,
        features: &Matrix,
        labels: &Labels,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Classifier, Error> {
        let last_reported = AtomicUsize::new(usize::MAX);
        self.train_cancellable(features, labels, &Split::Stratified, &|done, total| {
            if last_reported.swap(done, Relaxed) != done {
                progress(done, total);
            }
            ControlFlow::Continue(())
        })
    }

    /// As [`train_observed`](Self::train_observed), but `progress` can stop the fit: once it returns
    /// [`ControlFlow::Break`] it is not called again, and the result is [`Error::Cancelled`].
    ///
    /// So that a long fit stops promptly, `progress` is also called between the solvers' steps, with the same
    /// `done` as before. That can be many thousand times a second, so keep such a call cheap. linfa's solvers
    /// can be stopped only between two of their fits.
    ///
    /// If `split` has groups or times, the inner folds of an SVM's Platt scaling keep each group or period whole.
    pub fn train_cancellable(
        &self,
        features: &Matrix,
        labels: &Labels,
        split: &Split,
        progress: &(dyn Fn(usize, usize) -> ControlFlow<()> + Sync),
    ) -> Result<Classifier, Error> {
        if let Split::Grouped(keys) | Split::Time(keys) = split
            && keys.len() != labels.rows()
        {
            let value = format!("for {} rows", keys.len());
            return Err(Error::Parameter { name: "split", value, expected: "for every training row" });
        }
        let problem =
            Problem::new(features, labels, self.chains, self.seed, self.base.is_linear(), progress)?;
        let models = match self.base {
            Base::Logistic(params) => match params.solver {
                Solver::Demur => logistic::fit(&problem, params.c)?,
                Solver::Linfa => logistic::fit_by_linfa(&problem, params.c)?,
            },
            Base::Svm(params) => svm::fit(&problem, &svm::Dealer::new(labels, split, self.seed), params)?,
        };
        let unconverged = problem.progress.unconverged();
        Ok(Classifier::new(problem.plan, models, unconverged))
    }
}
