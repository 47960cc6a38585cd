//! Out-of-fold probabilities of a fold's training rows, for the rules that learn.
//!
//! They come from the inner folds of `select` and `calibrate`, and are stored under the same key, so whichever of the
//! three comes first trains them for all. The models see only the fold's training rows.

use demur_core::{Fold, Labels, Observer};
use ndarray::{Array2, Axis};

use crate::Error;
use crate::experiment::config::Method;
use crate::experiment::keys::FoldKeys;
use crate::experiment::outcome::{Outcome, selected_json};
use crate::experiment::series::Series;
use crate::experiment::store::{Key, Lookup, Store};
use crate::model::{LearnerOptions, PROBABILITIES, TrainingSet, inner_folds};

/// One job's inner folds.
pub(crate) struct InnerFolds<'a> {
    series: &'a Series,
    fold: Fold,
    /// Those of the training rows, after any noise.
    labels: Labels,
    folds: Vec<Fold>,
    /// With the settings that `select` chose. An estimator has none.
    learner: Option<LearnerOptions>,
    key: Key,
}

impl<'a> InnerFolds<'a> {
    /// Those of the job with this outcome, if a rule needs them.
    pub(crate) fn of(series: &'a Series, position: usize, outcome: &Outcome) -> Result<Option<Self>, Error> {
        if !series.has_learning_rule() {
            return Ok(None);
        }
        let fold = series.fold(position);
        let keys = FoldKeys::new(series, &fold);
        let (key, learner) = match &series.learner.method {
            Method::Probabilistic(options) => {
                let learner = chosen(options, outcome)?;
                (keys.inner(PROBABILITIES, &learner), Some(learner))
            }
            Method::Estimator(estimator) => {
                (keys.inner(PROBABILITIES, &estimator.key_inputs(&series.data.dataset)), None)
            }
            _ => return Ok(None),
        };
        let split = series.inner_split(&fold.training(series.data.labels().rows()));
        let labels = series.noise.training_labels(series.data.labels(), &fold, series.seed);
        let folds = inner_folds(&labels, &split, fold.seed(series.seed, "learner"))?;
        Ok(Some(Self { series, fold, labels, folds, learner, key }))
    }

    /// The probabilities of the inner folds' test rows, fold after fold, and their labels.
    pub(crate) fn stored(&self, store: &Store) -> Option<(Array2<f64>, Labels)> {
        let Lookup::Found(probabilities) = store.get::<Array2<f64>>(&self.key) else { return None };
        let tested: Vec<usize> = self.folds.iter().flat_map(|fold| fold.test.iter().copied()).collect();
        let truth = self.labels.select(&tested);
        (probabilities.dim() == truth.values().dim()).then_some((probabilities, truth))
    }

    pub(crate) fn train(
        &self,
        store: &Store,
        pool: &rayon::ThreadPool,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let (series, labels) = (self.series, &self.labels);
        let (rows, seed) =
            (self.fold.training(series.data.labels().rows()), self.fold.seed(series.seed, "learner"));
        // The job's progress was that of its own fit.
        let observer = observer.with_notify(|_| ());
        let mut all = Array2::zeros((0, labels.count()));
        if let Some(learner) = &self.learner {
            all = pool.install(|| {
                let (features, split) = (series.data.features().select(&rows), series.inner_split(&rows));
                learner.held_out(&TrainingSet { features: &features, labels, seed, split: &split }, &observer)
            })?;
        } else if let Method::Estimator(estimator) = &series.learner.method {
            for inner in &self.folds {
                let training = inner.training(rows.len());
                let in_data = |positions: &[usize]| positions.iter().map(|&at| rows[at]).collect();
                let fold = Fold { test: in_data(&inner.test), train: Some(in_data(&training)), ..self.fold };
                let outcome = estimator.train(
                    &series.data.dataset,
                    &fold,
                    &labels.select(&training),
                    seed,
                    &observer,
                )?;
                let part = Array2::from_shape_vec(
                    (inner.test.len(), labels.count()),
                    outcome.output.into_probabilities(),
                );
                all.append(Axis(0), part.expect("an estimator's shape is checked").view())
                    .expect("every fold has all labels");
            }
        }
        store.put(&self.key, &all)
    }
}

/// The learner that a job fitted on all its training rows.
fn chosen(options: &LearnerOptions, outcome: &Outcome) -> Result<LearnerOptions, Error> {
    let selected =
        outcome.output.stages().map_or_else(|| selected_json(&[]), |stages| stages.selected.clone());
    let candidate =
        options.candidates()?.into_iter().find(|candidate| selected_json(&candidate.selected) == selected);
    let unknown =
        || Error::invalid(format!("the stored job selected {selected}, which its learner cannot have"));
    Ok(candidate.ok_or_else(unknown)?.learner)
}
