//! Binary relevance and chains on a linfa classifier of the user's choice.

use std::marker::PhantomData;

use demur_core::{Labels, Matrix, Silent};
use linfa::Dataset;
use linfa::traits::Fit;
use ndarray::{Array1, Array2, ArrayView1};
use rayon::prelude::*;

use crate::plan::{Link, Plan};
use crate::problem::Problem;
use crate::{ClassifierParams, Error, Learner};

/// Asks a fitted linfa model for the probability that one row's label is relevant.
type Probability<M> = fn(&M, ArrayView1<'_, f64>) -> f64;

/// A learner whose base is a linfa classifier with the parameters `P`, the fitted type `M` and the error `E`.
/// [`ClassifierParams::adapt`] makes one.
#[derive(Debug)]
pub struct AdaptedLearner<P, M, E> {
    learner: Learner,
    base: P,
    probability: Probability<M>,
    error: PhantomData<fn() -> E>,
}

/// What an [`AdaptedLearner`] fits: one linfa model for each link.
#[derive(Clone, Debug)]
pub struct AdaptedClassifier<M> {
    pub(crate) plan: Plan,
    models: Vec<M>,
    probability: Probability<M>,
}

impl ClassifierParams {
    /// Checks the parameters, and takes any of linfa's binary classifiers as the base in place of a built-in one.
    ///
    /// linfa has no common trait for probabilities, so `probability` asks the fitted model about one row: the
    /// features, then a chain's earlier labels. Each link is fitted on a dense copy of its inputs.
    ///
    /// ```
    /// use demur_learn::ndarray::array;
    /// use demur_learn::{Chains, Classifier};
    /// use linfa::prelude::*;
    ///
    /// let base = linfa_svm::Svm::<f64, Pr>::params().polynomial_kernel(1.0, 2.0);
    /// let learner = Classifier::params().chains(Chains::new(5)).adapt(base, |svm, row| {
    ///     let probability: Pr = svm.predict(row);
    ///     f64::from(*probability)
    /// })?;
    ///
    /// let features = array![[-2.0], [-1.0], [0.0], [1.0], [2.0]].into();
    /// let labels = array![[true, false], [false, false], [false, false], [false, true], [true, true]].into();
    /// let probabilities = learner.train(&features, &labels)?.predict_probabilities(&features)?;
    /// assert!(probabilities[[0, 0]] > probabilities[[2, 0]]);
    /// # Ok::<(), demur_learn::Error>(())
    /// ```
    pub fn adapt<P, M, E>(
        self,
        base: P,
        probability: fn(&M, ArrayView1<'_, f64>) -> f64,
    ) -> Result<AdaptedLearner<P, M, E>, Error>
    where
        P: Fit<Array2<f64>, Array1<bool>, E, Object = M>,
        E: std::error::Error + From<linfa::Error>,
    {
        Ok(AdaptedLearner { learner: self.check()?, base, probability, error: PhantomData })
    }
}

impl<P, M, E> AdaptedLearner<P, M, E>
where
    P: Fit<Array2<f64>, Array1<bool>, E, Object = M> + Sync,
    M: Send,
    E: std::error::Error + From<linfa::Error>,
{
    /// Fits a classifier, treating missing and one-class labels as [`Learner::train`] does.
    pub fn train(&self, features: &Matrix, labels: &Labels) -> Result<AdaptedClassifier<M>, Error> {
        let problem = Problem::new(features, labels, self.learner.chains, self.learner.seed, false, &Silent)?;
        let one = |link: &Link| {
            let (inputs, targets) = problem.dense_dataset(link, &problem.signs[link.label]);
            let name = &labels.names()[link.label];
            let failed =
                |error: E| Error::Data(format!("the base classifier failed on label {name:?}: {error}"));
            self.base.fit(&Dataset::new(inputs, targets)).map_err(failed)
        };
        // Gathered before the first error is picked, so that it is the same one on any number of threads.
        let fits: Vec<Result<M, Error>> = problem.plan.links.par_iter().map(one).collect();
        let models = fits.into_iter().collect::<Result<_, _>>()?;
        Ok(AdaptedClassifier { plan: problem.plan, models, probability: self.probability })
    }
}

impl<M: Sync> AdaptedClassifier<M> {
    /// The probability that each label is relevant: rows × labels, in the order of the training labels.
    pub fn predict_probabilities(&self, features: &Matrix) -> Result<Array2<f64>, Error> {
        let refused = std::sync::OnceLock::new();
        let probabilities = self.plan.predict(features, |first, outputs| {
            self.plan.walk(outputs, |row, step| {
                let mut inputs = vec![0.0; self.plan.features];
                features.for_each_stored(first + row, |column, x| inputs[column] = x);
                inputs.extend(step.link.earlier().map(|label| step.inputs[label]));
                let probability = (self.probability)(&self.models[step.index], ArrayView1::from(&inputs));
                if !(0.0..=1.0).contains(&probability) {
                    refused.get_or_init(|| probability);
                }
                probability
            });
        })?;
        match refused.into_inner() {
            None => Ok(probabilities),
            Some(value) => Err(Error::Data(format!(
                "the base classifier gave {value} as a probability; it must give a number from 0 to 1"
            ))),
        }
    }
}
