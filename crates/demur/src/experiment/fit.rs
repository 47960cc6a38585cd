//! A learner on features, trained on one fold.
//!
//! With `select` or `calibrate`, each piece of the work is stored by itself: the inner folds' results for each
//! candidate, and the final fit under the key of the plain learner. So changing either trains only what is new.

use std::time::Instant;

use demur_core::{Event, Fold, Observer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::context::Context;
use crate::experiment::config::Method;
use crate::experiment::keys::FoldKeys;
use crate::experiment::outcome::{Outcome, Output, Stages, selected_json};
use crate::experiment::series::Series;
use crate::experiment::store::{Lookup, Store};
use crate::model::{InnerCache, LearnerOptions, Model, TrainingSet};

pub(crate) struct Fit<'a> {
    pub(crate) series: &'a Series,
    pub(crate) fold: &'a Fold,
    pub(crate) set: TrainingSet<'a>,
    pub(crate) store: &'a Store,
}

impl Fit<'_> {
    pub(crate) fn run(&self, options: &LearnerOptions, observer: &dyn Observer) -> Result<Outcome, Error> {
        if options.has_inner_stages() {
            self.staged(options, observer)
        } else {
            self.plain(options, observer)
        }
    }

    fn plain(&self, options: &LearnerOptions, observer: &dyn Observer) -> Result<Outcome, Error> {
        let started = Instant::now();
        let model = Model::fit(options, &self.set, observer)?;
        let test = self.series.data.features().select(&self.fold.test);
        let output = match &self.series.learner.method {
            Method::Credal { s, strategies, .. } => Output::credal(&model, &test, s, strategies)?,
            _ if options.gives_sets() => Output::sets(model.sets(&test)?),
            _ => Output::probabilities(&model.probabilities(&test)?),
        };
        let unconverged = model.unconverged().into_iter().map(String::from).collect();
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), unconverged, output })
    }

    fn staged(&self, options: &LearnerOptions, observer: &dyn Observer) -> Result<Outcome, Error> {
        let started = Instant::now();
        let cache = Cache { keys: FoldKeys::new(self.series, self.fold), store: self.store };
        // Warnings are kept with the result, so that they are told once for all folds, and again on a resumed run.
        let without_warnings = observer.with_notify(|event| {
            if !matches!(event, Event::Warning(_)) {
                observer.notify(event);
            }
        });
        let context = Context::new(&without_warnings);
        let choices = options.choose(&self.set, &cache, &context)?;

        let key = cache.keys.outer(&choices.learner, 0);
        let cells = self.fold.test.len() * self.set.labels.count();
        let outcome = match self.store.get::<Outcome>(&key) {
            Lookup::Found(kept) if matches!(&kept.output, Output::Probabilities(all) | Output::Sets(all, ..) if all.len() == cells) => {
                kept
            }
            _ => {
                let outcome = self.plain(&choices.learner, observer)?;
                self.store.put(&key, &outcome)?;
                outcome
            }
        };

        let stages = Stages {
            selected: selected_json(&choices.selected),
            calibrator: choices.calibrator,
            warnings: context.warnings(),
        };
        let output = outcome.output.with_stages(stages);
        Ok(Outcome { seconds: started.elapsed().as_secs_f64(), unconverged: outcome.unconverged, output })
    }
}

struct Cache<'a> {
    keys: FoldKeys<'a>,
    store: &'a Store,
}

impl InnerCache for Cache<'_> {
    fn get<T: DeserializeOwned>(&self, name: &str, learner: &LearnerOptions) -> Option<T> {
        match self.store.get(&self.keys.inner(name, learner)) {
            Lookup::Found(value) => Some(value),
            Lookup::Absent | Lookup::Damaged(_) => None,
        }
    }

    fn put(&self, name: &str, learner: &LearnerOptions, value: &impl Serialize) -> Result<(), Error> {
        self.store.put(&self.keys.inner(name, learner), value)
    }
}
