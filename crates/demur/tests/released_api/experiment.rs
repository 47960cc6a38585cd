use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use demur_data::Frame;
use demur_experiment::*;
use serde::Serialize;

use crate::Plain;

released! {
    impl Config: [Clone + Debug + Serialize + Send + Sync + Unpin];
    const Config::STARTER: &str;
    fn Config::read(path: impl AsRef<Path>) -> Result<Config, Error>;
    fn Config::parse(text: &str, path: impl AsRef<Path>) -> Result<Config, Error>;
    fn Config::draws_figures(this: &Config) -> bool;
}

released! {
    enum Error {
        Config { path: PathBuf, line: usize, message: String, .. },
        Argument(String),
        Io { action: &'static str, path: PathBuf, source: std::io::Error, .. },
        NotOurs { path: PathBuf, .. },
        Slurm { script: PathBuf, message: String, .. },
        Data(demur_data::Error),
        Model(demur_model::Error),
        Vision(demur_vision::Error),
        Review(demur_review::Error),
        Decide(demur_decide::Error),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + From<demur_data::Error> + From<demur_model::Error>
        + From<demur_vision::Error> + From<demur_review::Error> + From<demur_decide::Error> + Send + Sync
        + Unpin];
}

released! {
    enum Event {
        Download { file: &str, address: &str, bytes: u64, .. },
        Step { what: &str, share: f64, .. },
        Training { stored: usize, pending: usize, .. },
        Progress(f64),
        Finished { job: &str, seconds: f64, .. },
        Failed(&Failure),
        Warning(&str),
        ..
    };
    for ['a] impl Event<'a>: [Clone + Copy + Debug + Plain];
}

released! {
    impl Experiment: [Debug + Send + Sync + Unpin];
    fn Experiment::plan(config: Config, options: &RunOptions, observer: Observer<'_>) -> Result<Experiment,
        Error>;
    fn Experiment::out(this: &Experiment) -> &Path;
    fn Experiment::config(this: &Experiment) -> &Config;
    fn Experiment::jobs(this: &Experiment, shard: Shard) -> Vec<JobStatus>;
    fn Experiment::check_memory(this: &Experiment, shard: Shard) -> Result<(), Error>;
    fn Experiment::score(this: &Experiment, training: &Training, observer: Observer<'_>) -> Result<Results,
        Error>;
    fn Experiment::write_slurm(this: &Experiment, program: &Path, options: &SlurmOptions)
        -> Result<SlurmScripts, Error>;
    fn Experiment::train(this: &Experiment, shard: Shard, observer: Observer<'_>) -> Result<Training, Error>;
}

released! {
    struct JobStatus { name: String, done: bool, .. };
    impl JobStatus: [Clone + Debug + Plain];
}

released! {
    impl RunOptions: [Clone + Debug + Default + Plain];
    fn RunOptions::new() -> RunOptions;
    fn RunOptions::out(this: RunOptions, folder: impl Into<PathBuf>) -> RunOptions;
    fn RunOptions::data_dir(this: RunOptions, folder: impl Into<PathBuf>) -> RunOptions;
}

released! {
    struct Results { summary: Frame, credal: Frame, failures: Vec<Failure>, .. };
    impl Results: [Debug + Send + Sync + Unpin];
}

released! {
    impl Shard: [Clone + Copy + Debug + PartialEq + Eq + FromStr<Err = Error> + Plain];
    const Shard::ALL: Shard;
}

released! {
    struct SlurmOptions { shards: Option<usize>, cpus: Option<usize>, sbatch: Vec<String>, .. };
    impl SlurmOptions: [Clone + Debug + Default + Plain];
}

released! {
    struct SlurmScripts { submit: PathBuf, shards: usize, warnings: Vec<String>, .. };
    impl SlurmScripts: [Debug + Plain];
    fn SlurmScripts::run(this: &SlurmScripts) -> Result<String, Error>;
}

released! {
    struct Failure { job: String, error: String, .. };
    impl Failure: [Clone + Debug + PartialEq + Eq + Serialize + Plain];
}

released! {
    struct Training { trained: usize, reused: usize, failures: Vec<Failure>, seconds: f64, .. };
    impl Training: [Clone + Debug + Default + Plain];
}

released! {
    for ['a] type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);
    fn write_splits(config: &Config, options: &RunOptions, path: impl AsRef<Path>, observer: Observer<'_>)
        -> Result<(), Error>;
}
