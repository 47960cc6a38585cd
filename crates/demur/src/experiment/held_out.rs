//! Out-of-fold probabilities of a fold's training rows, for the rules that learn and an estimator's calibrator.
//!
//! They come from the inner folds of `select` and `calibrate`, and are stored under the same key, so whichever of the
//! three comes first trains them for all. The models see only the fold's training rows.

use demur_core::{Fold, Labels};
use ndarray::Array2;
use serde_json::json;

use crate::Error;
use crate::experiment::EstimatorEntry;
use crate::experiment::config::Method;
use crate::experiment::job::Job;
use crate::experiment::outcome::{Outcome, selected_json};
use crate::experiment::store::{Key, Store};
use crate::model::{LearnerOptions, PROBABILITIES, inner_folds};

/// One job's inner folds.
pub(crate) struct InnerFolds<'a> {
    pub(crate) learner: InnerLearner<'a>,
    pub(crate) folds: Vec<Fold>,
    /// The labels of their test rows, after any noise.
    pub(crate) truth: Labels,
    pub(crate) key: Key,
}

pub(crate) enum InnerLearner<'a> {
    Own(LearnerOptions),
    Estimator(&'a EstimatorEntry),
}

impl Job {
    /// The stored outcome, once the store also has the held-out probabilities that any rule needs.
    pub(crate) fn stored(&self) -> Result<Option<Outcome>, String> {
        let Some(outcome) = self.outcome(&self.key)? else { return Ok(None) };
        let inner = self.inner_folds(&outcome).map_err(|error| error.to_string())?;
        Ok(inner.is_none_or(|inner| inner.stored(&self.series.store).is_some()).then_some(outcome))
    }

    /// The inner folds of the job with this outcome, if a rule or a calibrator needs them.
    pub(crate) fn inner_folds(&self, outcome: &Outcome) -> Result<Option<InnerFolds<'_>>, Error> {
        let series = &self.series;
        let (inputs, learner) = match &series.learner.method {
            _ if !series.has_learning_rule() && series.learner.cross_fit.is_none() => return Ok(None),
            Method::Probabilistic(options) => {
                chosen(options, outcome).map(|it| (json!(it), InnerLearner::Own(it)))?
            }
            Method::Estimator(entry) => (entry.key_inputs(&series.data.ids), InnerLearner::Estimator(entry)),
            _ => return Ok(None),
        };
        let fold = series.fold(self.fold);
        let split = series.inner_split(&series.training_rows(&fold));
        let (folds, truth) =
            inner_folds(&series.training_labels(&fold), &split, fold.seed(series.seed, "learner"))?;
        Ok(Some(InnerFolds { learner, folds, truth, key: self.keys.inner(PROBABILITIES, &inputs) }))
    }
}

impl InnerFolds<'_> {
    /// The probabilities of their test rows, fold after fold.
    pub(crate) fn stored(&self, store: &Store) -> Option<Array2<f64>> {
        let probabilities: Array2<f64> = store.get(&self.key).ok().flatten()?;
        (probabilities.dim() == self.truth.values().dim()).then_some(probabilities)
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
