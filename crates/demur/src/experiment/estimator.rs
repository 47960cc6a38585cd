//! Learners that the calling program brings, such as Python's, trained on the run's own folds and noise.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use demur_core::{Fold, LabelSets, Labels, Observer};
use demur_data::Dataset;
use ndarray::Array2;
use serde_json::{Value, json};

use crate::Error;
use crate::experiment::outcome::{Outcome, Output};

/// A learner outside demur. A run calls its estimators one at a time.
pub trait Estimator: fmt::Debug + Send + Sync {
    /// Trains on the fold, and gives the probabilities of its test rows, rows × labels. An error fails this job
    /// alone.
    fn probabilities(&self, fold: &EstimatorFold<'_>) -> Result<Array2<f64>, String>;

    /// Whether it is a joint model, which is asked for [`sets`](Self::sets) instead.
    fn gives_sets(&self) -> bool {
        false
    }

    /// Trains on the fold, and gives the label sets of its test rows.
    fn sets(&self, _fold: &EstimatorFold<'_>) -> Result<LabelSets, String> {
        Err("it gives no label sets".into())
    }
}

/// What an [`Estimator`] trains on and predicts.
#[derive(Clone, Copy, Debug)]
pub struct EstimatorFold<'a> {
    /// All the rows. Its labels are the truth, which an estimator must not look at.
    pub dataset: &'a Dataset,
    /// The rows to train on.
    pub training: &'a [usize],
    /// Their labels, after any noise.
    pub labels: &'a Labels,
    /// The rows to predict.
    pub test: &'a [usize],
    /// For whatever the estimator draws at random.
    pub seed: u64,
}

/// An [`Estimator`] as one of a [config](crate::experiment::Config::parse_with)'s learners.
#[derive(Clone, Debug)]
pub struct EstimatorEntry {
    /// Its name in the tables.
    pub name: String,
    /// What trains and predicts.
    pub estimator: Arc<dyn Estimator>,
    /// Must change whenever its results may: stored jobs are found by it.
    pub fingerprint: String,
    /// What `run.json` says that it is.
    pub description: String,
    /// The calibrator to fit on the other folds.
    pub calibrate: Option<demur_decide::calibrate::Method>,
}

impl EstimatorEntry {
    /// An entry without a description or a calibrator.
    pub fn new(
        name: impl Into<String>,
        estimator: Arc<dyn Estimator>,
        fingerprint: impl Into<String>,
    ) -> Self {
        Self {
            name: name.into(),
            estimator,
            fingerprint: fingerprint.into(),
            description: String::new(),
            calibrate: None,
        }
    }
}

/// An estimator within a run, which calls one at a time.
#[derive(Clone, Debug)]
pub(crate) struct SerialEstimator {
    pub(crate) entry: EstimatorEntry,
    /// Shared by all the estimators of a config, and held by the one that trains.
    pub(crate) lock: Arc<Mutex<()>>,
}

impl SerialEstimator {
    /// What its jobs' keys take from it. An estimator may read identifiers, such as a text, and the data's checksum
    /// does not cover those.
    pub(crate) fn key_inputs(&self, dataset: &Dataset) -> Value {
        let ids = demur_data::files::sha256_hex(json!(dataset.ids).to_string());
        json!({ "estimator": self.entry.fingerprint, "ids": ids })
    }

    pub(crate) fn train(
        &self,
        dataset: &Dataset,
        fold: &Fold,
        labels: &Labels,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Outcome, Error> {
        let _guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        observer.check_cancelled()?;
        let started = Instant::now();
        let training = &fold.training(dataset.rows());
        let given = EstimatorFold { dataset, training, labels, test: &fold.test, seed };
        let estimator = &self.entry.estimator;
        let output = if estimator.gives_sets() {
            let sets = estimator.sets(&given).map_err(Error::invalid)?;
            demur_decide::Error::check_count("rows of label sets", fold.test.len(), sets.dim().0)?;
            demur_decide::Error::check_count("labels in a set", labels.count(), sets.dim().1)?;
            Output::sets((sets.marginals(), sets))
        } else {
            let probabilities = estimator.probabilities(&given).map_err(Error::invalid)?;
            demur_decide::Error::check_count(
                "rows of probabilities",
                fold.test.len(),
                probabilities.nrows(),
            )?;
            demur_decide::Error::check_matrix(probabilities.view(), labels.count())?;
            Output::probabilities(&probabilities)
        };
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), unconverged: Vec::new(), output })
    }
}
