//! Trains one job.
//!
//! With `select` or `calibrate`, each piece of the work is stored by itself: the inner folds' results for each
//! candidate, and the final fit under the key of the plain learner. So changing either trains only what is new.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use demur_core::{Event, Fold, Labels, Observer, derive_seed};
use demur_data::Dataset;
use ndarray::Array2;
use rayon::ThreadPool;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::context::Context;
use crate::experiment::config::Method;
use crate::experiment::held_out::{InnerFolds, InnerLearner};
use crate::experiment::job::Job;
use crate::experiment::outcome::{Outcome, Output, Stages, selected_json};
use crate::experiment::series::Origin;
use crate::experiment::store::Key;
use crate::experiment::{EstimatorEntry, EstimatorFold};
use crate::model::{InnerCache, LearnerOptions, Model, TrainingSet};

pub(crate) struct Fit<'a> {
    pub(crate) job: &'a Job,
    pub(crate) fold: Fold,
    pub(crate) dataset: &'a Dataset,
    pub(crate) pool: &'a ThreadPool,
    /// Held by the estimator that trains, since a run calls them one at a time.
    pub(crate) estimator_lock: &'a Mutex<()>,
    pub(crate) observer: &'a dyn Observer,
}

impl Fit<'_> {
    /// Trains and stores what the store lacks of the job. Gives the seconds that all of it took.
    pub(crate) fn run(&self) -> Result<f64, Error> {
        let outcome = self.stored_or(&self.job.key, || self.outcome())?;
        let started = Instant::now();
        let store = &self.job.series.store;
        if let Some(inner) = self.job.inner_folds(&outcome)?.filter(|inner| inner.stored(store).is_none()) {
            store.put(&inner.key, &self.held_out(&inner)?)?;
        }
        Ok(outcome.seconds + started.elapsed().as_secs_f64())
    }

    /// Another run on the same folder may have got there first.
    fn stored_or(&self, key: &Key, train: impl FnOnce() -> Result<Outcome, Error>) -> Result<Outcome, Error> {
        if let Ok(Some(outcome)) = self.job.outcome(key) {
            return Ok(outcome);
        }
        let outcome = train()?;
        self.job.series.store.put(key, &outcome)?;
        Ok(outcome)
    }

    fn seed(&self) -> u64 {
        self.fold.seed(self.job.series.seed, "learner")
    }

    fn outcome(&self) -> Result<Outcome, Error> {
        let (series, fold) = (&self.job.series, &self.fold);
        match (&series.learner.method, &series.origin) {
            (Method::Images(options), Origin::Images(images)) => {
                let seed = derive_seed(self.seed(), &["member", &self.job.member.to_string()]);
                images.train(options, fold, &series.training_labels(fold), seed, &series.store, self.observer)
            }
            (Method::Estimator(estimator), _) => {
                self.call(estimator, &series.training_rows(fold), &series.training_labels(fold), &fold.test)
            }
            (Method::Probabilistic(options), _) if options.has_inner_stages() => {
                self.with_training_set(|set| self.staged(options, set))
            }
            (Method::Probabilistic(options) | Method::Credal { options, .. }, _) => {
                self.with_training_set(|set| self.plain(options, set))
            }
            _ => unreachable!("a learner that is not trained has no jobs"),
        }
    }

    /// Works within the pool, so that the serial steps count against the thread limit too.
    fn with_training_set<T: Send>(&self, work: impl FnOnce(&TrainingSet<'_>) -> T + Send) -> T {
        self.pool.install(|| {
            let series = &self.job.series;
            let (rows, labels) = (series.training_rows(&self.fold), series.training_labels(&self.fold));
            let (features, split) = (self.dataset.features.select(&rows), series.inner_split(&rows));
            work(&TrainingSet { features: &features, labels: &labels, seed: self.seed(), split: &split })
        })
    }

    fn plain(&self, options: &LearnerOptions, set: &TrainingSet<'_>) -> Result<Outcome, Error> {
        let started = Instant::now();
        let model = Model::fit(options, set, self.observer)?;
        let test = self.dataset.features.select(&self.fold.test);
        let output = match &self.job.series.learner.method {
            Method::Credal { s, strategies, .. } => Output::credal(&model, &test, s, strategies)?,
            _ if options.gives_sets() => Output::sets(model.sets(&test)?),
            _ => Output::probabilities(&model.probabilities(&test)?),
        };
        Ok(Outcome::new(started, model.unconverged().into_iter().map(String::from).collect(), output))
    }

    fn staged(&self, options: &LearnerOptions, set: &TrainingSet<'_>) -> Result<Outcome, Error> {
        let started = Instant::now();
        // Warnings are kept with the result, so that they are told once for all folds, and again on a resumed run.
        let without_warnings = self.observer.with_notify(|event| {
            if !matches!(event, Event::Warning(_)) {
                self.observer.notify(event);
            }
        });
        let context = Context::new(&without_warnings);
        let (chosen, calibrator) = options.choose(set, self, &context)?;
        let key = self.job.keys.outer(&chosen.learner, 0);
        let plain = self.stored_or(&key, || self.plain(&chosen.learner, set))?;
        let stages =
            Stages { selected: selected_json(&chosen.selected), calibrator, warnings: context.warnings() };
        Ok(Outcome::new(started, plain.unconverged, plain.output.with_stages(stages)))
    }

    fn call(
        &self,
        entry: &EstimatorEntry,
        training: &[usize],
        labels: &Labels,
        test: &[usize],
    ) -> Result<Outcome, Error> {
        let _guard = self.estimator_lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.observer.check_cancelled()?;
        let started = Instant::now();
        let given = EstimatorFold { dataset: self.dataset, training, labels, test, seed: self.seed() };
        let output = if entry.estimator.gives_sets() {
            let sets = entry.estimator.sets(&given).map_err(Error::invalid)?;
            demur_decide::Error::check_count("rows of label sets", test.len(), sets.dim().0)?;
            demur_decide::Error::check_count("labels in a set", labels.count(), sets.dim().1)?;
            Output::sets((sets.marginals(), sets))
        } else {
            let probabilities = entry.estimator.probabilities(&given).map_err(Error::invalid)?;
            demur_decide::Error::check_count("rows of probabilities", test.len(), probabilities.nrows())?;
            demur_decide::Error::check_matrix(probabilities.view(), labels.count())?;
            Output::probabilities(&probabilities)
        };
        Ok(Outcome::new(started, Vec::new(), output))
    }

    /// The probabilities of the inner folds' test rows, fold after fold.
    fn held_out(&self, inner: &InnerFolds<'_>) -> Result<Array2<f64>, Error> {
        let series = &self.job.series;
        // The job's progress was that of its own fit.
        let quiet = self.observer.with_notify(|_| ());
        let estimator = match &inner.learner {
            InnerLearner::Own(options) => return self.with_training_set(|set| options.held_out(set, &quiet)),
            InnerLearner::Estimator(estimator) => estimator,
        };
        let (rows, labels) = (series.training_rows(&self.fold), series.training_labels(&self.fold));
        let in_data = |positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| rows[at]));
        let mut all = Vec::new();
        for fold in &inner.folds {
            let training = fold.training(rows.len());
            let outcome =
                self.call(estimator, &in_data(&training), &labels.select(&training), &in_data(&fold.test))?;
            all.extend(outcome.output.into_probabilities());
        }
        let shape = (all.len() / labels.count(), labels.count());
        Ok(Array2::from_shape_vec(shape, all).expect("an estimator's shape is checked"))
    }
}

impl InnerCache for Fit<'_> {
    fn get<T: DeserializeOwned>(&self, name: &str, learner: &LearnerOptions) -> Option<T> {
        self.job.series.store.get(&self.job.keys.inner(name, learner)).ok().flatten()
    }

    fn put(&self, name: &str, learner: &LearnerOptions, value: &impl Serialize) -> Result<(), Error> {
        self.job.series.store.put(&self.job.keys.inner(name, learner), value)
    }
}
