use demur_core::{Column, ColumnKind, Features, Labels};
use demur_credal::{Bounds, CredalChain};
use demur_learn::Classifier;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::encoder::Encoder;
use crate::{Error, LearnerOptions};

/// Model files hold these variants by position.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Fitted {
    Probabilistic { encoder: Encoder, classifier: Box<Classifier> },
    Credal(CredalChain),
}

/// A fitted learner with its preprocessing, and the names of its features and labels.
#[derive(Debug)]
pub struct Model {
    pub(crate) options: LearnerOptions,
    pub(crate) columns: Vec<Column>,
    pub(crate) labels: Vec<String>,
    pub(crate) identifiers: Vec<String>,
    pub(crate) fitted: Fitted,
}

impl Model {
    /// Fits the preprocessing and the learner. The seed fixes the chains' orders and Platt's inner folds.
    pub fn fit(
        options: &LearnerOptions,
        features: &Features,
        labels: &Labels,
        seed: u64,
    ) -> Result<Self, Error> {
        Self::fit_observed(options, features, labels, seed, &|_| {})
    }

    /// [`fit`](Self::fit), telling `progress` the share that is done, from any thread.
    pub fn fit_observed(
        options: &LearnerOptions,
        features: &Features,
        labels: &Labels,
        seed: u64,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self, Error> {
        let fitted = if options.is_credal() {
            Fitted::Credal(options.credal().seed(seed).fit(features, labels)?)
        } else {
            let encoder = Encoder::fit(features, options.standardise);
            let matrix = encoder.encode(features.matrix())?;
            let observer = |done: usize, total: usize| progress(done as f64 / total.max(1) as f64);
            let classifier = options.learner()?.with_seed(seed).train_observed(&matrix, labels, &observer)?;
            Fitted::Probabilistic { encoder, classifier: Box::new(classifier) }
        };
        Ok(Self {
            options: options.clone(),
            columns: features.columns().to_vec(),
            labels: labels.names().to_vec(),
            identifiers: Vec::new(),
            fitted,
        })
    }

    /// The same model, which remembers these columns as identifiers for its [`reader`](Self::reader).
    #[must_use]
    pub fn with_identifiers(self, identifiers: Vec<String>) -> Self {
        Self { identifiers, ..self }
    }

    /// The learner and its settings.
    pub fn options(&self) -> &LearnerOptions {
        &self.options
    }

    /// The features that the model takes, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The labels that the model predicts, in order.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The labels with a fit that stopped before it converged.
    pub fn unconverged(&self) -> Vec<&str> {
        let Fitted::Probabilistic { classifier, .. } = &self.fitted else { return Vec::new() };
        classifier
            .unconverged()
            .iter()
            .filter_map(|&label| self.labels.get(label))
            .map(String::as_str)
            .collect()
    }

    /// The probability of each label, rows × labels. A credal model has [`bounds`](Self::bounds) instead.
    pub fn probabilities(&self, features: &Features) -> Result<Array2<f64>, Error> {
        let (encoder, classifier) = self.expect_probabilities()?;
        self.check_columns(features)?;
        Ok(classifier.predict_probabilities(encoder.encode(features.matrix())?.as_ref())?)
    }

    /// A credal model's bounds at its own s and strategy, rows × labels.
    pub fn bounds(&self, features: &Features) -> Result<Array2<Bounds>, Error> {
        let chain = self.credal_chain()?;
        self.check_columns(features)?;
        Ok(chain.classifier(self.options.s)?.bounds(features, self.options.strategy)?)
    }

    /// A credal model's chain, which serves every other s and strategy too.
    pub fn credal_chain(&self) -> Result<&CredalChain, Error> {
        match &self.fitted {
            Fitted::Credal(chain) => Ok(chain),
            Fitted::Probabilistic { .. } => Err(self.wrong_output("probabilities", "bounds")),
        }
    }

    pub(crate) fn expect_probabilities(&self) -> Result<(&Encoder, &Classifier), Error> {
        match &self.fitted {
            Fitted::Probabilistic { encoder, classifier } => Ok((encoder, classifier)),
            Fitted::Credal(_) => Err(self.wrong_output("bounds", "probabilities")),
        }
    }

    fn wrong_output(&self, gives: &'static str, asked: &'static str) -> Error {
        Error::Output { learner: self.options.name().to_owned(), gives, asked }
    }

    fn check_columns(&self, features: &Features) -> Result<(), Error> {
        let (fitted, given) = (&self.columns, features.columns());
        let describe = |column: Option<&Column>| match column {
            None => "nothing".to_owned(),
            Some(Column { name, kind: ColumnKind::Numeric, .. }) => format!("{name:?}"),
            Some(Column { name, kind: ColumnKind::Nominal(all), .. }) => {
                format!("{name:?} with the categories {all:?}")
            }
        };
        match (0..fitted.len().max(given.len())).find(|&at| fitted.get(at) != given.get(at)) {
            None => Ok(()),
            Some(at) => Err(Error::Columns {
                position: at + 1,
                fitted: describe(fitted.get(at)),
                given: describe(given.get(at)),
            }),
        }
    }
}
