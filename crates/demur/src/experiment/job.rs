//! One job: a series's learner, trained on one fold.

use std::sync::Arc;
use std::time::Instant;

use demur_core::Observer;
use rayon::ThreadPool;
use serde_json::json;

use crate::Error;
use crate::experiment::config::Method;
use crate::experiment::fit::Fit;
use crate::experiment::held_out::InnerFolds;
use crate::experiment::keys::FoldKeys;
use crate::experiment::outcome::{Outcome, Output};
use crate::experiment::queue::Demand;
use crate::experiment::series::{Origin, Series};
use crate::experiment::store::{Key, Lookup, Store};
use crate::model::{Layout, LearnerOptions, TrainingSet};

#[derive(Debug)]
pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) key: Key,
    pub(crate) series: Arc<Series>,
    /// The position among the data set's folds.
    fold: usize,
    /// Each network of an image ensemble is a job of its own, so that a run resumes by member.
    member: usize,
    pub(crate) demand: Demand,
}

impl Job {
    /// A series's jobs, fold by fold. Ready probabilities have none.
    pub(crate) fn all_of(series: &Arc<Series>) -> Vec<Self> {
        let (data, method) = (&series.data, &series.learner.method);
        let (rows, labels) = (series.max_training_rows(), data.labels().count());
        let (members, demand, learner) = match (method, &series.origin) {
            (Method::Images(options), Origin::Images(images)) => {
                let demand = Demand { peak_bytes: 1 << 30, effort: 3e6 * (rows * options.epochs()) as f64 };
                (options.members(), demand, images.key_inputs(options))
            }
            (Method::Probabilistic(options) | Method::Credal { options, .. }, _) => {
                let stored_per_row = Layout::of(data.features()).stored / data.labels().rows();
                let demand = Demand {
                    peak_bytes: options.peak_bytes(data.features(), rows, labels),
                    effort: options.effort(rows, stored_per_row, labels),
                };
                (1, demand, json!(method))
            }
            (Method::Estimator(estimator), _) => {
                // Its needs are unknown. A copy of the features is the least, and a chain's work a guess.
                let stored = data.features().matrix().stored();
                let demand =
                    Demand { peak_bytes: 16 * stored as u64, effort: 100.0 * (stored * labels) as f64 };
                (1, demand, estimator.key_inputs(&data.dataset))
            }
            _ => return Vec::new(),
        };

        let mut jobs = Vec::new();
        let has_inner_stages = method.options().is_some_and(LearnerOptions::has_inner_stages);
        for (position, fold) in series.folds().enumerate() {
            let keys = FoldKeys::new(series, &fold);
            for member in 0..members {
                let mut name = series.fold_name(&fold);
                if members > 1 {
                    name += &format!(", member {member}");
                }
                let key =
                    if has_inner_stages { keys.inner("job", &learner) } else { keys.outer(&learner, member) };
                jobs.push(Self { name, key, series: Arc::clone(series), fold: position, member, demand });
            }
        }
        jobs
    }

    /// The stored outcome, once the store also has the held-out probabilities that any rule needs.
    pub(crate) fn stored(&self, store: &Store) -> Lookup<Outcome> {
        let lookup = self.outcome(store);
        let Lookup::Found(outcome) = &lookup else { return lookup };
        match self.inner_folds(outcome) {
            Ok(Some(inner)) if inner.stored(store).is_none() => Lookup::Absent,
            Ok(_) => lookup,
            Err(error) => Lookup::Damaged(error.to_string()),
        }
    }

    pub(crate) fn inner_folds(&self, outcome: &Outcome) -> Result<Option<InnerFolds<'_>>, Error> {
        InnerFolds::of(&self.series, self.fold, outcome)
    }

    /// The stored outcome, which counts as damaged unless it has the job's shape.
    fn outcome(&self, store: &Store) -> Lookup<Outcome> {
        let labels = self.series.data.labels().count();
        let cells = self.series.data.folds[self.fold].test.len() * labels;
        let fits = |outcome: &Outcome| match (&outcome.output, &self.series.learner.method) {
            (Output::Credal(all), Method::Credal { s, strategies, .. }) => {
                all.len() == cells * s.len() * strategies.len()
            }
            (
                Output::Probabilities(all),
                Method::Probabilistic(_) | Method::Images(_) | Method::Estimator(_),
            ) => all.len() == cells,
            (Output::Staged(all, stages), Method::Probabilistic(_)) => {
                all.len() == cells
                    && stages.calibrator.as_ref().is_none_or(|calibrator| calibrator.labels() == labels)
            }
            (Output::Sets(all, sets, _), Method::Probabilistic(_) | Method::Estimator(_)) => {
                all.len() == cells && sets.dim() == (cells / labels, labels)
            }
            _ => false,
        };
        match store.get(&self.key) {
            Lookup::Found(outcome) if !fits(&outcome) => {
                Lookup::Damaged(format!("the result of {} has the wrong shape", self.name))
            }
            lookup => lookup,
        }
    }

    pub(crate) fn is_done(&self, store: &Store) -> bool {
        matches!(self.stored(store), Lookup::Found(_))
    }

    /// Trains and stores what the store lacks of the job. Gives the seconds that it took.
    pub(crate) fn run(
        &self,
        store: &Store,
        pool: &ThreadPool,
        observer: &dyn Observer,
    ) -> Result<f64, Error> {
        let (outcome, seconds) = match self.outcome(store) {
            Lookup::Found(outcome) => (outcome, 0.0),
            Lookup::Absent | Lookup::Damaged(_) => {
                let outcome = self.fit(store, pool, observer)?;
                store.put(&self.key, &outcome)?;
                let seconds = outcome.seconds;
                (outcome, seconds)
            }
        };
        let started = Instant::now();
        if let Some(inner) = self.inner_folds(&outcome)?.filter(|inner| inner.stored(store).is_none()) {
            inner.train(store, pool, observer)?;
        }
        Ok(seconds + started.elapsed().as_secs_f64())
    }

    fn fit(&self, store: &Store, pool: &ThreadPool, observer: &dyn Observer) -> Result<Outcome, Error> {
        let (series, fold) = (&*self.series, &self.series.fold(self.fold));
        let seed = fold.seed(series.seed, "learner");
        let rows = fold.training(series.data.labels().rows());
        let labels = series.noise.training_labels(series.data.labels(), fold, series.seed);

        let outcome = match (&series.learner.method, &series.origin) {
            (Method::Images(options), Origin::Images(images)) => {
                let seed = demur_core::derive_seed(seed, &["member", &self.member.to_string()]);
                images.train(options, fold, &labels, seed, store, observer)?
            }
            (Method::Estimator(estimator), _) => {
                estimator.train(&series.data.dataset, fold, &labels, seed, observer)?
            }
            // Within the pool, so that the serial steps count against the thread limit too.
            (Method::Probabilistic(options) | Method::Credal { options, .. }, _) => pool.install(|| {
                let (features, split) = (series.data.features().select(&rows), series.inner_split(&rows));
                let set = TrainingSet { features: &features, labels: &labels, seed, split: &split };
                Fit { series, fold, set, store }.run(options, observer)
            })?,
            _ => unreachable!("a learner that is not trained has no jobs"),
        };
        Ok(outcome)
    }
}
