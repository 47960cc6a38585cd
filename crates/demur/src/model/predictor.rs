//! One learner with its preprocessing, fitted once.

use demur_core::{Column, Features, LabelSets, Labels, Observer, Split};
use demur_learn::Classifier;
use demur_learn::credal::CredalChain;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::model::LearnerOptions;
use crate::model::encoder::Encoder;
use crate::model::options::Method;

/// The rows of one fit.
#[derive(Clone, Copy)]
pub(crate) struct TrainingSet<'a> {
    pub(crate) features: &'a Features,
    pub(crate) labels: &'a Labels,
    /// Fixes the chains' orders and all inner folds.
    pub(crate) seed: u64,
    /// How the rows are dealt into inner folds.
    pub(crate) split: &'a Split,
}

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
    ProbabilisticChain {
        encoder: Encoder,
        classifier: Box<Classifier>,
    },
}

impl Predictor {
    /// Fits the learner itself, whatever inner stages its options have.
    pub(crate) fn fit(
        options: &LearnerOptions,
        set: &TrainingSet<'_>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        observer.check_cancelled()?;
        let TrainingSet { features, labels, seed, split } = *set;
        if options.gives_sets() {
            LabelSets::new(labels.count()).map_err(|error| Error::invalid(error.to_string()))?;
        }
        match options.method {
            Method::BinaryRelevance | Method::Chains | Method::ProbabilisticChain => {
                let (encoder, matrix) = Encoder::fit(features, options.standardise)?;
                let classifier =
                    options.learner()?.with_seed(seed).train_with(&matrix, labels, split, observer)?;
                let classifier = Box::new(classifier);
                Ok(if options.gives_sets() {
                    Self::ProbabilisticChain { encoder, classifier }
                } else {
                    Self::Classifier { encoder, classifier }
                })
            }
            Method::Credal => Ok(Self::Credal(options.credal.fit(features, labels, seed)?)),
            Method::Prior => fit_prior(features, labels),
        }
    }

    /// Its classifier, if it has one, with the encoder of that classifier's features.
    pub(crate) fn classifier(&self) -> Option<(&Encoder, &Classifier)> {
        match self {
            Self::Classifier { encoder, classifier } | Self::ProbabilisticChain { encoder, classifier } => {
                Some((encoder, classifier))
            }
            Self::Credal(_) | Self::Prior(_) => None,
        }
    }

    pub(crate) fn probabilities(&self, features: &Features) -> Result<Array2<f64>, Error> {
        match self {
            Self::Classifier { encoder, classifier } => {
                Ok(classifier.predict_probabilities(encoder.encode(features)?.as_ref())?)
            }
            Self::ProbabilisticChain { .. } => Ok(self.sets(features)?.0),
            Self::Prior(shares) => {
                Ok(Array2::from_shape_fn((features.rows(), shares.len()), |(_, label)| shares[label]))
            }
            Self::Credal(_) => Err(Error::invalid("a credal model gives bounds, not probabilities")),
        }
    }

    /// Each label's probability, and each row's label sets.
    pub(crate) fn sets(&self, features: &Features) -> Result<(Array2<f64>, LabelSets), Error> {
        let Self::ProbabilisticChain { encoder, classifier } = self else {
            return Err(Error::invalid("only a pcc+lr model gives label sets"));
        };
        Ok(classifier.predict_sets(encoder.encode(features)?.as_ref())?)
    }

    /// Whether this predictor, read from a file, can have come from this learner on such data.
    pub(crate) fn is_valid_for(&self, options: &LearnerOptions, columns: &[Column], labels: usize) -> bool {
        match (self, options.method) {
            (Self::Classifier { encoder, classifier }, Method::BinaryRelevance | Method::Chains)
            | (Self::ProbabilisticChain { encoder, classifier }, Method::ProbabilisticChain) => {
                encoder.is_valid_for(columns)
                    && classifier.features() == encoder.width()
                    && classifier.labels() == labels
            }
            (Self::Credal(chain), Method::Credal) => {
                chain.features() == columns.len() && chain.order().len() == labels
            }
            (Self::Prior(shares), Method::Prior) => {
                labels > 0 && shares.len() == labels && shares.iter().all(|share| (0.0..=1.0).contains(share))
            }
            _ => false,
        }
    }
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
