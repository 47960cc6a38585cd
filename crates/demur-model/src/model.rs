use crate::options::Spec;
use demur_core::{Column, ColumnKind, Features, Labels};
use demur_core::{Event, Observer};
use demur_core::{Hint, Warning, WarningKind, message};
use demur_credal::{Bounds, CredalChain};
use demur_learn::Classifier;
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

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
    pub(crate) file: Option<PathBuf>,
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
        let observer = |event: Event<'_>| {
            if let Event::Step { share, .. } = event {
                progress(share);
            }
        };
        Self::train(options, features, labels, seed, &observer)
    }

    /// [`fit`](Self::fit), with an observer that can cancel it.
    pub fn train(
        options: &LearnerOptions,
        features: &Features,
        labels: &Labels,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        observer.go_on()?;
        let fitted = match &options.spec {
            Spec::Credal(credal) => Fitted::Credal(credal.params().seed(seed).fit(features, labels)?),
            Spec::Classifier(spec) => {
                let encoder = Encoder::fit(features, spec.standardise);
                let matrix = encoder.encode(features.matrix())?;
                // The solvers call this at every step, so that they can be stopped, but only news is passed on.
                let reported = AtomicUsize::new(0);
                let progress = |done: usize, total: usize| {
                    if reported.swap(done, Ordering::Relaxed) != done {
                        observer.notify(Event::Step { what: "training", share: done as f64 / total as f64 });
                    }
                    if observer.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                };
                let trained = spec.learner()?.with_seed(seed).train_cancellable(&matrix, labels, &progress);
                observer.go_on()?;
                Fitted::Probabilistic { encoder, classifier: Box::new(trained?) }
            }
        };
        Ok(Self {
            options: options.clone(),
            columns: features.columns().to_vec(),
            labels: labels.names().to_vec(),
            identifiers: Vec::new(),
            fitted,
            file: None,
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

    /// The file that the model was opened from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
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
        let (Fitted::Credal(chain), Spec::Credal(spec)) = (&self.fitted, &self.options.spec) else {
            return Err(self.wrong_output("probabilities", "bounds"));
        };
        self.check_columns(features)?;
        Ok(chain.classifier(spec.s)?.bounds(features, spec.strategy)?)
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

/// The warning for these [unconverged](Model::unconverged) labels, if there are any.
pub fn convergence_warning(labels: &[impl AsRef<str>]) -> Option<Warning> {
    let fault = format!("the fit did not converge for {}; try ", demur_core::some_of(labels));
    let message = message![fault, Hint::Setting("standardise", "true".into()), ", or a smaller c"];
    (!labels.is_empty()).then(|| Warning::new(WarningKind::Convergence, message))
}
