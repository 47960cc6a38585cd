use std::path::PathBuf;

use demur_core::{Column, ColumnKind, Features, Hint, LabelSets, Observer, Warning, WarningKind, message};
use demur_decide::calibrate::Calibrator;
use demur_learn::credal::{Bounds, CredalChain};
use ndarray::Array2;

use crate::Error;
use crate::fingerprint::RowSample;
use crate::model::options::Candidate;
use crate::model::predictor::Predictor;
use crate::model::{LearnerOptions, Setting, TrainingSet, training_rows};

/// A fitted learner with its preprocessing, and the names of its features and labels.
#[derive(Debug)]
pub struct Model {
    pub(crate) options: LearnerOptions,
    pub(crate) columns: Vec<Column>,
    pub(crate) labels: Vec<String>,
    /// The columns of the training data that identified its rows.
    pub(crate) identifiers: Vec<String>,
    pub(crate) predictor: Predictor,
    pub(crate) selected: Vec<Setting>,
    pub(crate) calibrator: Option<Calibrator>,
    /// It is empty in a run's models and in files before format 3.
    pub(crate) training_rows: RowSample,
    /// The file that the model was opened from.
    pub(crate) file: Option<PathBuf>,
}

impl Model {
    /// Fits the preprocessing and the learner.
    pub(crate) fn fit(
        options: &LearnerOptions,
        set: &TrainingSet<'_>,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let (Candidate { learner, selected }, calibrator) = options.choose(set, &(), observer)?;
        let last = options.observe_fit(options.fits() - 1, observer);
        Ok(Self {
            predictor: Predictor::fit(&learner, set, &last)?,
            options: options.clone(),
            columns: set.features.columns().to_vec(),
            labels: set.labels.names().to_vec(),
            identifiers: Vec::new(),
            selected,
            calibrator,
            training_rows: RowSample::default(),
            file: None,
        })
    }

    /// The learner and its settings.
    pub fn options(&self) -> &LearnerOptions {
        &self.options
    }

    /// The values that `select` or `auto` chose.
    pub fn selected(&self) -> &[Setting] {
        &self.selected
    }

    /// The calibrator that `calibrate` fitted. It takes the [uncalibrated](Self::uncalibrated) probabilities.
    pub fn calibrator(&self) -> Option<&Calibrator> {
        self.calibrator.as_ref()
    }

    /// The features that the model takes, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The labels that the model predicts, in order.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether it was trained on these rows, or on a good part of them.
    pub(crate) fn is_trained_on(&self, features: &Features) -> bool {
        self.training_rows.overlaps(training_rows::fingerprints(features).into_iter())
    }

    /// The labels with a fit that stopped before it converged.
    pub fn unconverged(&self) -> Vec<&str> {
        let unconverged =
            self.predictor.classifier().map_or(&[][..], |(_, classifier)| classifier.unconverged());
        unconverged.iter().map(|&label| self.labels[label].as_str()).collect()
    }

    /// A warning for each text column of which nothing was learnt.
    pub(crate) fn text_warnings(&self) -> Vec<Warning> {
        let Some((encoder, _)) = self.predictor.classifier() else { return Vec::new() };
        let texts = self.columns.iter().filter(|column| column.kind == ColumnKind::Text);
        let empty = texts.zip(encoder.vocabularies()).filter(|(_, vocabulary)| vocabulary.width() == 0);
        let warning = |name| format!("no word is in two texts of {name:?}, so the model ignores that column");
        empty.map(|(column, _)| Warning::new(WarningKind::Data, warning(&column.name))).collect()
    }

    /// The probability of each label, rows × labels, after any calibrator. A credal model has
    /// [`bounds`](Self::bounds) instead.
    pub fn probabilities(&self, features: &Features) -> Result<Array2<f64>, Error> {
        let uncalibrated = self.uncalibrated(features)?;
        match &self.calibrator {
            Some(calibrator) => Ok(calibrator.marginals(uncalibrated.view())?),
            None => Ok(uncalibrated),
        }
    }

    /// The learner's own probabilities, before any calibrator.
    pub fn uncalibrated(&self, features: &Features) -> Result<Array2<f64>, Error> {
        self.check_columns(features)?;
        self.predictor.probabilities(features)
    }

    /// A [joint model's](LearnerOptions::gives_sets) probabilities, and each row's label sets.
    pub fn sets(&self, features: &Features) -> Result<(Array2<f64>, LabelSets), Error> {
        self.check_columns(features)?;
        self.predictor.sets(features)
    }

    /// A credal model's bounds at its own s and strategy, rows × labels.
    pub fn bounds(&self, features: &Features) -> Result<Array2<Bounds>, Error> {
        let chain = self.credal_chain()?;
        self.check_columns(features)?;
        Ok(chain.bounds(features, self.options.s, self.options.strategy)?)
    }

    /// A credal model's chain, which serves every other s and strategy too.
    pub(crate) fn credal_chain(&self) -> Result<&CredalChain, Error> {
        match &self.predictor {
            Predictor::Credal(chain) => Ok(chain),
            _ => Err(Error::invalid(format!(
                "a {} model gives probabilities, not bounds",
                self.options.name()
            ))),
        }
    }

    fn check_columns(&self, features: &Features) -> Result<(), Error> {
        let (fitted, given) = (&self.columns, features.columns());
        let describe = |column: Option<&Column>| match column {
            None => "nothing".to_owned(),
            Some(Column { name, kind: ColumnKind::Numeric }) => format!("{name:?}"),
            Some(Column { name, kind: ColumnKind::Text }) => format!("the text {name:?}"),
            Some(Column { name, kind: ColumnKind::Nominal(all) }) => {
                format!("{name:?} with the categories {all:?}")
            }
        };
        match (0..fitted.len().max(given.len())).find(|&at| fitted.get(at) != given.get(at)) {
            None => Ok(()),
            Some(at) => Err(Error::invalid(format!(
                "feature {} is {}, where the model has {}; give the model's features, in its order",
                at + 1,
                describe(given.get(at)),
                describe(fitted.get(at))
            ))),
        }
    }
}

/// The warning for these [unconverged](Model::unconverged) labels, if there are any.
pub(crate) fn convergence_warning(labels: &[impl AsRef<str>]) -> Option<Warning> {
    let fault = format!("the fit did not converge for {}; try ", demur_core::some_of(labels));
    let message = message![fault, Hint::Setting("standardise", "true".into()), ", or a smaller c"];
    (!labels.is_empty()).then(|| Warning::new(WarningKind::Convergence, message))
}
