//! linfa's `Fit` and `Predict`, as a thin layer on the learners' own methods.

use demur_core::{Labels, Matrix};
use linfa::ParamGuard;
use linfa::dataset::{DatasetBase, Pr};
use linfa::traits::{Fit, PredictInplace};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};

use crate::{AdaptedClassifier, AdaptedLearner, Classifier, ClassifierParams, Error, Learner};

type Table<S> = ArrayBase<S, Ix2>;

impl ParamGuard for ClassifierParams {
    type Checked = Learner;
    type Error = Error;

    fn check_ref(&self) -> Result<&Learner, Error> {
        ClassifierParams::check(*self).map(|_| &self.0)
    }

    fn check(self) -> Result<Learner, Error> {
        ClassifierParams::check(self)
    }
}

/// The targets are rows × labels.
impl<R: Data<Elem = f64>, T: Data<Elem = bool>> Fit<Table<R>, Table<T>, Error> for Learner {
    type Object = Classifier;

    fn fit(&self, dataset: &DatasetBase<Table<R>, Table<T>>) -> Result<Classifier, Error> {
        self.train(&matrix(&dataset.records), &Labels::from(dataset.targets.to_owned()))
    }
}

/// The targets are rows × labels.
impl<R: Data<Elem = f64>, T: Data<Elem = bool>, P, M, E> Fit<Table<R>, Table<T>, Error>
    for AdaptedLearner<P, M, E>
where
    P: Fit<Array2<f64>, Array1<bool>, E, Object = M> + Sync,
    M: Send,
    E: std::error::Error + From<linfa::Error>,
{
    type Object = AdaptedClassifier<M>;

    fn fit(&self, dataset: &DatasetBase<Table<R>, Table<T>>) -> Result<Self::Object, Error> {
        self.train(&matrix(&dataset.records), &Labels::from(dataset.targets.to_owned()))
    }
}

/// # Panics
/// Where [`Classifier::predict_probabilities`] returns an error, since linfa's `Predict` cannot.
impl<R: Data<Elem = f64>> PredictInplace<Table<R>, Array2<Pr>> for Classifier {
    fn predict_inplace(&self, records: &Table<R>, targets: &mut Array2<Pr>) {
        *targets = narrow(self.predict_probabilities(&matrix(records)));
    }

    fn default_target(&self, records: &Table<R>) -> Array2<Pr> {
        Array2::default((records.nrows(), self.labels()))
    }
}

/// # Panics
/// Where [`AdaptedClassifier::predict_probabilities`] returns an error, since linfa's `Predict` cannot.
impl<R: Data<Elem = f64>, M: Sync> PredictInplace<Table<R>, Array2<Pr>> for AdaptedClassifier<M> {
    fn predict_inplace(&self, records: &Table<R>, targets: &mut Array2<Pr>) {
        *targets = narrow(self.predict_probabilities(&matrix(records)));
    }

    fn default_target(&self, records: &Table<R>) -> Array2<Pr> {
        Array2::default((records.nrows(), self.plan.labels()))
    }
}

fn matrix<R: Data<Elem = f64>>(records: &Table<R>) -> Matrix {
    Matrix::Dense(records.to_owned())
}

fn narrow(probabilities: Result<Array2<f64>, Error>) -> Array2<Pr> {
    probabilities.unwrap_or_else(|error| panic!("{error}")).mapv(|probability| Pr::new(probability as f32))
}
