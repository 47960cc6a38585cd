//! One job: a series's learner on one fold, and the names of its results in the store.
//!
//! Released stores must stay valid, so what goes into the key of a plain job never changes, and anything newer is
//! hashed only where it is used.

use std::sync::Arc;

use demur_core::{Fold, Split};
use demur_data::files::sha256_hex;
use serde::Serialize;
use serde_json::json;

use crate::experiment::config::Method;
use crate::experiment::outcome::{Outcome, Output};
use crate::experiment::series::{Origin, Series};
use crate::experiment::store::Key;

pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) key: Key,
    pub(crate) keys: FoldKeys,
    pub(crate) series: Arc<Series>,
    /// The position among the data set's folds.
    pub(crate) fold: usize,
    /// Each network of an image ensemble is a job of its own, so that a run resumes by member.
    pub(crate) member: usize,
}

impl Job {
    /// A series's jobs, fold by fold.
    pub(crate) fn all_of(series: &Arc<Series>) -> Vec<Self> {
        let (method, members) = (&series.learner.method, series.learner.method.jobs_per_fold());
        let learner = match (method, &series.origin) {
            (Method::Images(options), Origin::Images(images)) => images.key_inputs(options),
            (Method::Estimator(estimator), _) => estimator.key_inputs(&series.data.ids),
            _ => json!(method),
        };
        let mut jobs = Vec::new();
        for (position, fold) in series.folds().enumerate() {
            let keys = FoldKeys::new(series, &fold);
            for member in 0..members {
                let mut name = series.fold_name(&fold);
                if members > 1 {
                    name += &format!(", member {member}");
                }
                let key = if series.has_inner_stages() {
                    keys.inner("job", &learner)
                } else {
                    keys.outer(&learner, member)
                };
                let (keys, series) = (keys.clone(), Arc::clone(series));
                jobs.push(Self { name, key, keys, series, fold: position, member });
            }
        }
        jobs
    }

    /// The outcome under this key, which counts as damaged unless it has the job's shape.
    pub(crate) fn outcome(&self, key: &Key) -> Result<Option<Outcome>, String> {
        let (rows, labels) = (self.series.data.folds[self.fold].test.len(), self.series.data.labels.count());
        let has_shape = |output: &Output| match (output, &self.series.learner.method) {
            (Output::Credal(all), Method::Credal { s, strategies, .. }) => {
                all.len() == rows * labels * s.len() * strategies.len()
            }
            (Output::Credal(_), _) | (_, Method::Credal { .. }) => false,
            (Output::Probabilities(all), _) => all.len() == rows * labels,
            (Output::Staged(all, stages), _) => {
                all.len() == rows * labels
                    && stages.calibrator.as_ref().is_none_or(|it| it.labels() == labels)
            }
            (Output::Sets(all, sets, _), _) => all.len() == rows * labels && sets.dim() == (rows, labels),
        };
        match self.series.store.get::<Outcome>(key)? {
            Some(outcome) if !has_shape(&outcome.output) => {
                Err(format!("the result of {} has the wrong shape", self.name))
            }
            outcome => Ok(outcome),
        }
    }
}

/// Names what is trained on one fold.
#[derive(Clone)]
pub(crate) struct FoldKeys {
    series: Arc<Series>,
    /// Tells the fold from any other.
    fold: String,
    /// The same for the groups or times that its inner folds keep to, which the data's checksum does not cover.
    inner_split: Option<String>,
}

impl FoldKeys {
    fn new(series: &Arc<Series>, fold: &Fold) -> Self {
        let mut numbers = [&[fold.repeat, fold.number], &fold.test[..]].concat();
        if let Some(train) = &fold.train {
            numbers.push(usize::MAX);
            numbers.extend(train);
        }
        let inner_split = match &series.data.split {
            Split::Grouped(groups) => Some(format!("groups {}", checksum(groups))),
            Split::Time(places) => Some(format!("times {}", checksum(places))),
            _ => None,
        };
        Self { series: Arc::clone(series), fold: checksum(&numbers), inner_split }
    }

    /// For one fit of a learner on all the fold's training rows.
    pub(crate) fn outer(&self, learner: &impl Serialize, member: usize) -> Key {
        let series = &self.series;
        let plain = json!([series.data.checksum, learner, self.fold, series.seed, series.noise, member]);
        // An SVM has inner folds of its own, for Platt scaling.
        let is_svm = series.learner.method.options().is_some_and(|options| options.name().ends_with("+svm"));
        match &self.inner_split {
            Some(split) if is_svm => Key::of(&json!([plain, split])),
            _ => Key::of(&plain),
        }
    }

    /// For something of this name that depends on the inner folds too.
    pub(crate) fn inner(&self, name: &str, learner: &impl Serialize) -> Key {
        Key::of(&json!([name, self.outer(learner, 0), self.inner_split]))
    }
}

fn checksum(numbers: &[usize]) -> String {
    sha256_hex(numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect::<Vec<_>>())
}
