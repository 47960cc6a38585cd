//! What a calling program, such as Python, adds to a config.

use std::fmt;
use std::sync::Arc;

use demur_core::{LabelSets, Labels};
use demur_data::{Dataset, Identifiers};
use demur_decide::rule::{PenaltyShape, Rule};
use demur_decide::{Error, Loss};
use ndarray::Array2;
use serde_json::{Value, json};

/// Your own learners, rules, penalties and losses, for [`Config::parse_with`](crate::Config::parse_with). Each has its
/// name in the tables, and comes after those of the config.
#[derive(Clone, Debug, Default)]
pub struct Extensions {
    /// With any, the config need not list learners.
    pub estimators: Vec<EstimatorEntry>,
    /// Each is called once for each fold of each learner, in the folds' order, whatever the losses.
    pub rules: Vec<(String, Arc<dyn Rule>)>,
    /// They are scored at SEP's costs too.
    pub penalties: Vec<(String, ForLabels<PenaltyShape>)>,
    /// [`Loss::custom`] or [`Loss::tabulated`], at the costs of F1.
    pub losses: Vec<(String, ForLabels<Loss>)>,
}

/// Makes a penalty or a loss for a data set's number of labels, before anything is trained.
#[derive(Clone)]
pub struct ForLabels<T>(Arc<dyn Fn(usize) -> Result<T, Error> + Send + Sync>);

impl<T> ForLabels<T> {
    /// From a function of the number of labels.
    pub fn new(make: impl Fn(usize) -> Result<T, Error> + Send + Sync + 'static) -> Self {
        Self(Arc::new(make))
    }

    pub(crate) fn make(&self, labels: usize) -> Result<T, Error> {
        (self.0)(labels)
    }
}

impl<T> fmt::Debug for ForLabels<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ForLabels")
    }
}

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
    /// The calibrator to fit on inner folds of each fold's training rows.
    pub calibrate: Option<demur_decide::calibrate::Method>,
}

impl EstimatorEntry {
    /// An entry without a description or a calibrator.
    pub fn new(
        name: impl Into<String>,
        estimator: Arc<dyn Estimator>,
        fingerprint: impl Into<String>,
    ) -> Self {
        let (name, fingerprint) = (name.into(), fingerprint.into());
        Self { name, estimator, fingerprint, description: String::new(), calibrate: None }
    }

    /// What its jobs' keys take from it. An estimator may read identifiers, such as a text, and the data's checksum
    /// does not cover those.
    pub(crate) fn key_inputs(&self, ids: &Identifiers) -> Value {
        json!({ "estimator": self.fingerprint, "ids": demur_data::files::sha256_hex(json!(ids).to_string()) })
    }
}
