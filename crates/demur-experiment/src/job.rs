//! One job: a learner trained on one fold, and what the store keeps of it.

use std::time::Instant;

use demur_core::Decision;
use demur_credal::{Bounds, Strategy};
use demur_model::Model;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::config::Method;
use crate::plan::Source;
use crate::store::{Key, Lookup};
use crate::{Error, Experiment, Observer};

#[derive(Debug)]
pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) key: Key,
    pub(crate) series: usize,
    /// The position among the data set's folds.
    pub(crate) fold: usize,
    /// Each network of an image ensemble is a job of its own, so that a run resumes by member.
    pub(crate) member: usize,
    pub(crate) peak_bytes: u64,
    pub(crate) effort: f64,
}

/// The store holds these fields in this order.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) seconds: f64,
    pub(crate) unconverged: Vec<String>,
    pub(crate) output: Output,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Output {
    /// Test rows × labels.
    Probabilities(Vec<f64>),
    /// Strategies × values of s × test rows × labels.
    Verdicts(Vec<Verdict>),
}

/// All that scoring needs of one label's bounds, in a sixteenth of their space.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Verdict(u8);

impl Verdict {
    fn new(bounds: Bounds, precise: bool) -> Self {
        let bits = [bounds.decision().is_decided(), bounds.minimax(), bounds.minimax_rounded(), precise];
        Self(bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit)))
    }

    /// The partial prediction, its two completions, and the precise chain's answer.
    pub(crate) fn decisions(self) -> [Decision; 4] {
        let [decided, minimax, rounded, precise] = [0, 1, 2, 3].map(|bit| self.0 >> bit & 1 == 1);
        // Where the interval excludes 0, minimax is on its side.
        [decided.then_some(minimax).into(), minimax.into(), rounded.into(), precise.into()]
    }
}

impl Experiment {
    /// A job's stored outcome, which counts as damaged unless it has the job's shape.
    pub(crate) fn stored(&self, job: &Job) -> Lookup<Outcome> {
        let series = &self.series[job.series];
        let data = &self.data[series.data];
        let cells = data.folds[job.fold].test.len() * data.labels().count();
        let fits = |outcome: &Outcome| match (&outcome.output, &self.config.learners[series.learner].method) {
            (Output::Verdicts(all), Method::Credal { s, strategies, .. }) => {
                all.len() == cells * s.len() * strategies.len()
            }
            (Output::Probabilities(all), Method::Probabilistic(_) | Method::Images(_)) => all.len() == cells,
            _ => false,
        };
        match self.store.get(&job.key) {
            Lookup::Whole(outcome) if !fits(&outcome) => {
                Lookup::Damaged(format!("the result of {} has the wrong shape", job.name))
            }
            lookup => lookup,
        }
    }

    /// Trains one job and stores it, telling `progress` the share that is done. Gives the seconds it took.
    pub(crate) fn run(
        &self,
        job: &Job,
        progress: &(dyn Fn(f64) + Sync),
        observer: Observer,
    ) -> Result<f64, Error> {
        let series = &self.series[job.series];
        let (data, method) = (&self.data[series.data], &self.config.learners[series.learner].method);
        let fold = &data.folds[job.fold];
        let seed = fold.seed(self.config.seed, "learner");
        let rows = fold.training(data.labels().rows());
        let labels = series.noise.training_labels(data.labels(), fold, self.config.seed);

        let mut started = Instant::now();
        let (output, unconverged) = match (method, &series.source) {
            (Method::Images(options), Source::Images(images)) => {
                let prepared = images.prepared(&self.store, observer)?;
                started = Instant::now();
                let seed = demur_core::derive_seed(seed, &["member", &job.member.to_string()]);
                let probabilities =
                    crate::images::member(options, &prepared, (&rows, &labels), &fold.test, seed, progress)?;
                (flatten(&probabilities), Vec::new())
            }
            // Within rayon's pool, so that the serial steps count against the thread limit too.
            (Method::Probabilistic(options) | Method::Credal { options, .. }, _) => rayon::scope(|_| {
                started = Instant::now();
                let model =
                    Model::fit_observed(options, &data.features().select(&rows), &labels, seed, progress)?;
                let test = data.features().select(&fold.test);
                let output = match method {
                    Method::Credal { s, strategies, .. } => verdicts(&model, &test, s, strategies)?,
                    _ => flatten(&model.probabilities(&test)?),
                };
                Ok::<_, demur_model::Error>((
                    output,
                    model.unconverged().into_iter().map(String::from).collect(),
                ))
            })?,
            _ => return Ok(0.0),
        };
        let seconds = started.elapsed().as_secs_f64();
        self.store.put(&job.key, &Outcome { seconds, unconverged, output })?;
        Ok(seconds)
    }
}

fn flatten(probabilities: &Array2<f64>) -> Output {
    Output::Probabilities(probabilities.iter().copied().collect())
}

fn verdicts(
    model: &Model,
    test: &demur_core::Features,
    s: &[f64],
    strategies: &[Strategy],
) -> Result<Output, demur_model::Error> {
    let chain = model.credal_chain()?;
    let precise = chain.precise(test)?;
    let mut by_strategy = vec![Vec::new(); strategies.len()];
    for &s in s {
        let classifier = chain.classifier(s)?;
        for (&strategy, verdicts) in strategies.iter().zip(&mut by_strategy) {
            let bounds = classifier.bounds(test, strategy)?;
            verdicts
                .extend(bounds.iter().zip(&precise).map(|(&bounds, &precise)| Verdict::new(bounds, precise)));
        }
    }
    Ok(Output::Verdicts(by_strategy.concat()))
}
