use demur_core::{Labels, Matrix, Observer, Silent, Split};

use crate::problem::Problem;
use crate::{Base, Chains, Classifier, Error, Kernel, Logistic, Solver, Svm, SvmLoss, logistic, svm};

impl Classifier {
    /// The default parameters: binary relevance on logistic regression.
    pub fn params() -> ClassifierParams {
        ClassifierParams::default()
    }
}

/// The choices that make a [`Learner`]. The default is binary relevance on logistic regression, with seed 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClassifierParams(pub(crate) Learner);

impl ClassifierParams {
    /// The base learner: a [`Logistic`] or an [`Svm`].
    pub fn base(self, base: impl Into<Base>) -> Self {
        Self(Learner { base: base.into(), ..self.0 })
    }

    /// Fits an ensemble of chains in place of binary relevance.
    pub fn chains(self, chains: Chains) -> Self {
        Self(Learner { chains: Some(chains), ..self.0 })
    }

    /// The seed of the chains' orders and of the SVM's inner folds.
    pub fn seed(self, seed: u64) -> Self {
        Self(self.0.with_seed(seed))
    }

    /// The learner, if every parameter is in range.
    pub fn check(self) -> Result<Learner, Error> {
        let (Base::Logistic(Logistic { c, .. }) | Base::Svm(Svm { c, .. })) = self.0.base;
        if !(1e-12..=1e12).contains(&c) {
            return Err(Error::parameter("c", "a positive number, from 1e-12 to 1e12", c));
        }
        if let Base::Svm(Svm { gamma: Some(gamma), kernel, .. }) = self.0.base {
            if kernel == Kernel::Linear {
                return Err(Error::parameter("gamma", "left out, since the linear kernel has none", gamma));
            }
            if !(1e-100..=1e100).contains(&gamma) {
                return Err(Error::parameter("gamma", "a positive number, from 1e-100 to 1e100", gamma));
            }
        }
        if let Base::Svm(Svm { loss: SvmLoss::SquaredHinge, kernel, solver, .. }) = self.0.base
            && (kernel, solver) != (Kernel::Linear, Solver::Demur)
        {
            return Err(Error::parameter(
                "svm_loss",
                "\"hinge\", unless the kernel is linear and the solver is demur's own",
                "squared_hinge",
            ));
        }
        match self.0.chains {
            Some(Chains { count, .. }) if !(1..=10_000).contains(&count) => {
                Err(Error::parameter("chains", "a whole number from 1 to 10000", count))
            }
            _ => Ok(self.0),
        }
    }
}

/// Checked parameters, ready to train. [`ClassifierParams::check`] makes one.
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
        self.train_with(features, labels, &Split::Stratified, &Silent)
    }

    /// [`train`](Self::train), for rows that may come in groups or in time, and with an observer.
    ///
    /// The inner folds of an SVM's Platt scaling keep each group or period of `split` whole. The observer can cancel
    /// between two steps of demur's solvers, and between two fits of linfa's.
    pub fn train_with(
        &self,
        features: &Matrix,
        labels: &Labels,
        split: &Split,
        observer: &dyn Observer,
    ) -> Result<Classifier, Error> {
        if let Split::Grouped(keys) | Split::Time(keys) = split
            && keys.len() != labels.rows()
        {
            return Err(Error::parameter("split", "as long as the training rows", keys.len()));
        }
        let problem =
            Problem::new(features, labels, self.chains, self.seed, self.base.is_linear(), observer)?;
        let models = match self.base {
            Base::Logistic(params) => match params.solver {
                Solver::Demur => logistic::fit(&problem, params.c)?,
                Solver::Linfa => logistic::fit_by_linfa(&problem, params.c)?,
            },
            Base::Svm(params) => svm::fit(&problem, &svm::InnerSplit::new(labels, split, self.seed), params)?,
        };
        let unconverged = problem.progress.unconverged();
        Ok(Classifier::new(problem.plan, models, unconverged))
    }
}
