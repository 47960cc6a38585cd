//! The inner cross-validation, which selects a learner's settings and gives its calibrator held-out probabilities.
//!
//! It sees only the rows that it is given, so nothing of an outer test fold can reach either.

use demur_core::{Event, Fold, Labels, Observer, Split, derive_seed};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use ndarray::{Array2, Axis};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::model::LearnerOptions;
use crate::model::options::Candidate;
use crate::model::path::log_loss;
use crate::model::predictor::{Predictor, TrainingSet};

/// The number of inner folds.
const INNER_FOLDS: usize = 4;

/// The inner folds, and the labels of their test rows, fold after fold.
pub(crate) fn inner_folds(labels: &Labels, split: &Split, seed: u64) -> Result<(Vec<Fold>, Labels), Error> {
    if split.max_folds(labels.rows()) < 2 {
        return Err(Error::invalid(
            "`select` and `calibrate` need inner folds; train on at least two rows or groups, or on three points in time",
        ));
    }
    let folds = split.folds(labels, INNER_FOLDS, derive_seed(seed, &["inner folds"]), 0);
    let tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.iter().copied()).collect();
    Ok((folds, labels.select(&tested)))
}

/// Keeps what the inner folds give for one training set, so that another `calibrate`, or a longer list under
/// `select`, trains only what is new. `()` keeps nothing.
pub(crate) trait InnerCache {
    /// What was put under this name for this learner.
    fn get<T: DeserializeOwned>(&self, name: &str, learner: &LearnerOptions) -> Option<T>;

    /// Keeps a value.
    fn put(&self, name: &str, learner: &LearnerOptions, value: &impl Serialize) -> Result<(), Error>;
}

impl InnerCache for () {
    fn get<T: DeserializeOwned>(&self, _: &str, _: &LearnerOptions) -> Option<T> {
        None
    }

    fn put(&self, _: &str, _: &LearnerOptions, _: &impl Serialize) -> Result<(), Error> {
        Ok(())
    }
}

impl LearnerOptions {
    /// Runs the inner stages, and gives the learner to fit on all the rows, with any calibrator for its probabilities.
    /// Its progress is the share of the whole fit, of which the final one is still to come.
    pub(crate) fn choose(
        &self,
        set: &TrainingSet<'_>,
        cache: &impl InnerCache,
        observer: &dyn Observer,
    ) -> Result<(Candidate, Option<Calibrator>), Error> {
        if !self.has_inner_stages() {
            return Ok((Candidate { learner: self.clone(), selected: Vec::new() }, None));
        }
        if self.has_path() && set.labels.rows() == 1 {
            // Every label has one class, so there is nothing to choose.
            let learner = self.path_candidate(1.0, false).learner;
            return Ok((Candidate { learner, selected: Vec::new() }, None));
        }
        let inner = Inner::new(self, set, cache, observer)?;

        let mut candidates = self.candidates()?;
        let Best { candidate, probabilities } =
            if self.has_path() { inner.select_on_path(&candidates)? } else { inner.select(&candidates)? };
        let chosen = candidates.swap_remove(candidate);
        // Kept even where nothing is calibrated yet, since a calibrator can then be added without any training.
        if let Some(fresh) = &probabilities {
            cache.put(PROBABILITIES, &chosen.learner, fresh)?;
        }
        let Some(method) = self.calibrate else {
            return Ok((chosen, None));
        };
        let probabilities = match probabilities.or_else(|| inner.cached_probabilities(&chosen.learner)) {
            Some(probabilities) => probabilities,
            None => {
                let fresh = inner.cross_validate(candidate, &chosen.learner)?;
                cache.put(PROBABILITIES, &chosen.learner, &fresh)?;
                fresh
            }
        };
        Ok((chosen, Some(inner.calibrate(method, &probabilities)?)))
    }

    /// The probabilities of the inner folds' test rows, fold after fold, for a learner without inner stages.
    pub(crate) fn held_out(
        &self,
        set: &TrainingSet<'_>,
        observer: &dyn Observer,
    ) -> Result<Array2<f64>, Error> {
        Inner::new(self, set, &(), observer)?.cross_validate(0, self)
    }

    /// How many times the learner is fitted in all.
    pub(crate) fn fits(&self) -> usize {
        if self.has_inner_stages() { self.candidate_count() * INNER_FOLDS + 1 } else { 1 }
    }

    /// The observer of the fit that follows `earlier` others. It tells of its progress as a share of them all.
    pub(crate) fn observe_fit(&self, earlier: usize, whole: &dyn Observer) -> impl Observer {
        let fits = self.fits() as f64;
        whole.with_notify(move |event| match event {
            Event::Step { what, share } => {
                whole.notify(Event::Step { what, share: (earlier as f64 + share) / fits })
            }
            other => whole.notify(other),
        })
    }
}

/// The names in an [`InnerCache`].
pub(crate) const PROBABILITIES: &str = "probabilities";
const LOG_LOSS: &str = "log-loss";
const PATH_CHOICE: &str = "path";

/// One training set's inner folds. Probabilities and truth are those of their test rows, fold after fold.
struct Inner<'a, C> {
    options: &'a LearnerOptions,
    set: &'a TrainingSet<'a>,
    folds: Vec<Fold>,
    truth: Labels,
    cache: &'a C,
    observer: &'a dyn Observer,
}

struct Best {
    candidate: usize,
    /// Its probabilities, if they had to be computed to find it.
    probabilities: Option<Array2<f64>>,
}

impl<'a, C: InnerCache> Inner<'a, C> {
    fn new(
        options: &'a LearnerOptions,
        set: &'a TrainingSet<'a>,
        cache: &'a C,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        demur_learn::Error::check_training_rows(set.features.rows(), set.labels)?;
        let (folds, truth) = inner_folds(set.labels, set.split, set.seed)?;
        Ok(Self { options, set, folds, truth, cache, observer })
    }

    /// The first candidate with the least log-loss.
    fn select(&self, candidates: &[Candidate]) -> Result<Best, Error> {
        let mut best = Best { candidate: 0, probabilities: None };
        if candidates.len() == 1 {
            return Ok(best);
        }
        let mut least = f64::INFINITY;
        for (candidate, Candidate { learner, .. }) in candidates.iter().enumerate() {
            let mut probabilities = None;
            let score = match self.cache.get(LOG_LOSS, learner) {
                Some(cached) => cached,
                None => {
                    let cached = self.cached_probabilities(learner);
                    let held_out = match &cached {
                        Some(cached) => cached,
                        None => &*probabilities.insert(self.cross_validate(candidate, learner)?),
                    };
                    let score = log_loss(held_out, &self.truth);
                    self.cache.put(LOG_LOSS, learner, &score)?;
                    score
                }
            };
            if score < least {
                least = score;
                best = Best { candidate, probabilities };
            }
        }
        Ok(best)
    }

    /// The candidate at which the path of `auto` has the least log-loss.
    fn select_on_path(&self, candidates: &[Candidate]) -> Result<Best, Error> {
        let mut uncalibrated = self.options.clone();
        uncalibrated.calibrate = None;
        if let Some(candidate) = self.cache.get::<usize>(PATH_CHOICE, &uncalibrated)
            && candidates.get(candidate).and_then(|kept| self.cached_probabilities(&kept.learner)).is_some()
        {
            return Ok(Best { candidate, probabilities: None });
        }
        let (chosen, probabilities) = self.options.walk_path(self.set, &self.folds, self.observer)?;
        let candidate = candidates.iter().position(|candidate| candidate.learner == chosen.learner);
        let candidate = candidate.expect("every point of the path is a candidate");
        self.cache.put(PATH_CHOICE, &uncalibrated, &candidate)?;
        Ok(Best { candidate, probabilities: Some(probabilities) })
    }

    fn cached_probabilities(&self, learner: &LearnerOptions) -> Option<Array2<f64>> {
        let cached: Array2<f64> = self.cache.get(PROBABILITIES, learner)?;
        (cached.dim() == self.truth.values().dim()).then_some(cached)
    }

    fn cross_validate(&self, candidate: usize, learner: &LearnerOptions) -> Result<Array2<f64>, Error> {
        let TrainingSet { features, labels, seed, split } = *self.set;
        let mut all = Array2::zeros((0, labels.count()));
        for (done, fold) in self.folds.iter().enumerate() {
            let rows = fold.training(labels.rows());
            let observer = self.options.observe_fit(candidate * INNER_FOLDS + done, self.observer);
            let set = TrainingSet {
                features: &features.select(&rows),
                labels: &labels.select(&rows),
                seed,
                split: &split.select(&rows),
            };
            let predictor = Predictor::fit(learner, &set, &observer)?;
            let probabilities = predictor.probabilities(&features.select(&fold.test))?;
            all.append(Axis(0), probabilities.view()).expect("every fold has all labels");
        }
        Ok(all)
    }

    fn calibrate(&self, method: Method, probabilities: &Array2<f64>) -> Result<Calibrator, Error> {
        // Rows of one group or period are alike, so `auto` must not judge a method on some after fitting others.
        let groups = matches!(self.set.split, Split::Grouped(_) | Split::Time(_))
            .then(|| self.folds.iter().flat_map(|fold| vec![fold.number; fold.test.len()]).collect());
        let params = CalibratorParams { method, groups, wants_account: false };
        // Its time is small beside that of the fits.
        let fit =
            params.fit(probabilities.view(), self.truth.values(), &self.observer.with_notify(|_| ()))?;
        // The warnings advise whoever asked for a calibrator. `auto` compares it with none by itself.
        if self.options.name() != "auto" || method != Method::Auto {
            self.observer.warn(&fit.warnings(self.set.labels.names()));
        }
        Ok(fit.calibrator)
    }
}
