//! Out-of-fold probabilities of a fold's training rows, for the rules that learn and an estimator's calibrator.
//!
//! They come from the inner folds of `select` and `calibrate`, and are stored under the same key, so whichever of the
//! three comes first trains them for all. The models see only the fold's training rows.

use demur_core::{Fold, Labels};
use ndarray::Array2;
use serde_json::{Value, json};

use crate::Error;
use crate::experiment::EstimatorEntry;
use crate::experiment::config::Method;
use crate::experiment::outcome::{Outcome, selected_json};
use crate::experiment::series::Series;
use crate::experiment::store::{Key, Lookup, Store};
use crate::model::{LearnerOptions, PROBABILITIES, inner_folds};

/// One job's inner folds.
pub(crate) struct InnerFolds<'a> {
    pub(crate) learner: InnerLearner<'a>,
    /// Those of the training rows, after any noise.
    labels: Labels,
    pub(crate) folds: Vec<Fold>,
    pub(crate) key: Key,
}

pub(crate) enum InnerLearner<'a> {
    Own(LearnerOptions),
    Estimator(&'a EstimatorEntry),
}

impl<'a> InnerFolds<'a> {
    /// `key` gives the store's key for a name and a learner on this fold.
    pub(crate) fn of(
        series: &'a Series,
        position: usize,
        outcome: &Outcome,
        key: impl Fn(&str, &Value) -> Key,
    ) -> Result<Option<Self>, Error> {
        let (inputs, learner) = match &series.learner.method {
            _ if !series.has_learning_rule() && series.learner.cross_fit.is_none() => return Ok(None),
            Method::Probabilistic(options) => {
                chosen(options, outcome).map(|it| (json!(it), InnerLearner::Own(it)))?
            }
            Method::Estimator(entry) => (entry.key_inputs(&series.data.ids), InnerLearner::Estimator(entry)),
            _ => return Ok(None),
        };
        let fold = series.fold(position);
        let (labels, split) =
            (series.training_labels(&fold), series.inner_split(&series.training_rows(&fold)));
        let folds = inner_folds(&labels, &split, fold.seed(series.seed, "learner"))?;
        Ok(Some(Self { learner, labels, folds, key: key(PROBABILITIES, &inputs) }))
    }

    /// The probabilities of the inner folds' test rows, fold after fold, and their labels.
    pub(crate) fn stored(&self, store: &Store) -> Option<(Array2<f64>, Labels)> {
        let Lookup::Found(probabilities) = store.get::<Array2<f64>>(&self.key) else { return None };
        let tested: Vec<usize> = self.folds.iter().flat_map(|fold| fold.test.iter().copied()).collect();
        let truth = self.labels.select(&tested);
        (probabilities.dim() == truth.values().dim()).then_some((probabilities, truth))
    }
}

/// The learner that a job fitted on all its training rows, with the settings that `select` chose.
fn chosen(options: &LearnerOptions, outcome: &Outcome) -> Result<LearnerOptions, Error> {
    let selected = outcome.output.stages().map_or("{}", |stages| &stages.selected);
    let candidate = options.candidates()?.into_iter().find(|it| selected_json(&it.selected) == selected);
    let unknown =
        || Error::invalid(format!("the stored job selected {selected}, which its learner cannot have"));
    Ok(candidate.ok_or_else(unknown)?.learner)
}
