//! One learner with its preprocessing, fitted once.

use demur_core::{Column, Features, Labels, Observer};
use demur_learn::Classifier;
use demur_learn::credal::CredalChain;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::model::encoder::Encoder;
use crate::model::options::{ClassifierSpec, Spec};
use crate::model::{Error, LearnerOptions, TrainingSet};

/// Model files hold these variants by position.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Predictor {
    Classifier {
        encoder: Encoder,
        classifier: Box<Classifier>,
    },
    Credal(CredalChain),
    /// Each label's training frequency.
    Prior(Vec<f64>),
}

impl Predictor {
    /// Fits the learner itself, whatever inner stages its options have.
    pub(crate) fn fit(
        options: &LearnerOptions,
        set: &TrainingSet<'_>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        observer.check_cancelled()?;
        let TrainingSet { features, labels, seed, .. } = *set;
        match &options.spec {
            Spec::Classifier(spec) => fit_classifier(spec, set, observer),
            Spec::Credal(credal) => Ok(Self::Credal(credal.params().fit(features, labels, seed)?)),
            Spec::Prior => fit_prior(features, labels),
        }
    }

    pub(crate) fn probabilities(&self, features: &Features) -> Result<Array2<f64>, Error> {
        match self {
            Self::Classifier { encoder, classifier } => {
                Ok(classifier.predict_probabilities(encoder.encode(features.matrix())?.as_ref())?)
            }
            Self::Prior(shares) => {
                Ok(Array2::from_shape_fn((features.rows(), shares.len()), |(_, label)| shares[label]))
            }
            Self::Credal(_) => {
                Err(Error::Output { learner: "credal".into(), gives: "bounds", asked: "probabilities" })
            }
        }
    }

    /// Whether this predictor, read from a file, can have come from this learner on such data.
    pub(crate) fn suits(&self, options: &LearnerOptions, columns: &[Column], labels: usize) -> bool {
        match (self, &options.spec) {
            (Self::Classifier { encoder, classifier }, Spec::Classifier(_)) => {
                encoder.suits(columns)
                    && classifier.features() == encoder.width()
                    && classifier.labels() == labels
            }
            (Self::Credal(chain), Spec::Credal(_)) => {
                chain.features() == columns.len() && chain.order().len() == labels
            }
            (Self::Prior(shares), Spec::Prior) => {
                labels > 0 && shares.len() == labels && shares.iter().all(|share| (0.0..=1.0).contains(share))
            }
            _ => false,
        }
    }
}

fn fit_classifier(
    spec: &ClassifierSpec,
    set: &TrainingSet<'_>,
    observer: &dyn Observer,
) -> Result<Predictor, Error> {
    let TrainingSet { features, labels, seed, split } = *set;
    let encoder = Encoder::fit(features, spec.standardise);
    let matrix = encoder.encode(features.matrix())?;
    let trained = spec.learner()?.with_seed(seed).train_with(&matrix, labels, split, observer);
    observer.check_cancelled()?;
    Ok(Predictor::Classifier { encoder, classifier: Box::new(trained?) })
}

fn fit_prior(features: &Features, labels: &Labels) -> Result<Predictor, Error> {
    let rows = labels.rows();
    demur_learn::Error::check_training_rows(features.rows(), labels)?;
    let share = |label: usize| {
        let (positives, known) = (labels.positives(label) as f64, (rows - labels.missing(label)) as f64);
        // As for every learner, a label with one class gets no certainty.
        if positives == 0.0 || positives == known {
            (positives + 1.0) / (known + 2.0)
        } else {
            positives / known
        }
    };
    Ok(Predictor::Prior((0..labels.count()).map(share).collect()))
}
