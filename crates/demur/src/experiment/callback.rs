//! The steps of an experiment for callers with a plain closure, which gets warnings as text and cannot cancel.

use std::path::Path;

use crate::experiment::{
    Config, Error, Experiment, Failure, Results, RunOptions, Shard, Training, write_splits_observed,
};

/// Something that a person may want to see while an experiment runs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The download of a data set's file starts.
    #[non_exhaustive]
    Download {
        /// The file's name.
        file: &'a str,
        /// Where it comes from.
        address: &'a str,
        /// Its size.
        bytes: u64,
    },
    /// A slow step that is no job, such as checking images, has come this far.
    #[non_exhaustive]
    Step {
        /// What is being done.
        what: &'a str,
        /// The share that is done.
        share: f64,
    },
    /// Training starts.
    #[non_exhaustive]
    Training {
        /// The jobs that the store already has.
        stored: usize,
        /// The jobs to train now.
        pending: usize,
    },
    /// This share of the training's estimated work is done.
    Progress(f64),
    /// A job's result is in the store.
    #[non_exhaustive]
    Finished {
        /// The job's name.
        job: &'a str,
        /// How long it took.
        seconds: f64,
    },
    /// A job failed. The others go on.
    Failed(&'a Failure),
    /// Something is worth knowing, and stops nothing.
    Warning(&'a str),
}

/// Is told of each [`Event`], from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);

struct Relay<'a>(Observer<'a>);

impl demur_core::Observer for Relay<'_> {
    fn notify(&self, event: demur_core::Event<'_>) {
        use demur_core::Event as Typed;
        let Self(tell) = self;
        match event {
            Typed::Download { file, address, bytes } => tell(Event::Download { file, address, bytes }),
            Typed::Step { what: "training", share } => tell(Event::Progress(share)),
            Typed::Step { what, share } => tell(Event::Step { what, share }),
            Typed::TrainingStarted { stored, pending } => tell(Event::Training { stored, pending }),
            Typed::JobFinished { job, seconds } => tell(Event::Finished { job, seconds }),
            Typed::JobFailed { job, error } => {
                tell(Event::Failed(&Failure { job: job.into(), error: error.plain() }))
            }
            Typed::Warning(warning) => tell(Event::Warning(&warning.message.plain())),
            _ => {}
        }
    }
}

impl Experiment {
    /// [`plan_observed`](Self::plan_observed), with a closure.
    pub fn plan(config: Config, options: &RunOptions, observer: Observer) -> Result<Self, Error> {
        Self::plan_observed(config, options, &Relay(observer))
    }

    /// [`train_observed`](Self::train_observed), with a closure.
    pub fn train(&self, shard: Shard, observer: Observer) -> Result<Training, Error> {
        self.train_observed(shard, &Relay(observer))
    }

    /// [`score_observed`](Self::score_observed), with a closure.
    pub fn score(&self, training: &Training, observer: Observer) -> Result<Results, Error> {
        self.score_observed(training, &Relay(observer))
    }
}

/// [`write_splits_observed`], with a closure.
pub fn write_splits(
    config: &Config,
    options: &RunOptions,
    path: impl AsRef<Path>,
    observer: Observer,
) -> Result<(), Error> {
    write_splits_observed(config, options, path.as_ref(), &Relay(observer))
}
