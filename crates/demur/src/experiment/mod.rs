//! Cross-validated experiments that can be stopped, resumed and spread over machines.
//!
//! An experiment is **plan → jobs → store → scoring**. A [`Config`] is read from TOML. [`Experiment::plan`] loads
//! its data, checks all that can be checked, and lists the jobs. [`Experiment::train`] runs those that the store
//! lacks. [`Experiment::score`] reads nothing but the store, so a new loss, penalty or cost trains nothing, and
//! writes the run's tables. Progress goes to a closure, or in the calls that end in `_observed` to a
//! [`demur_core::Observer`], which can cancel.
//!
//! ```
//! use demur::experiment::{Config, Experiment, RunOptions, Shard};
//!
//! let folder = tempfile::tempdir()?;
//! let text = r#"
//!     datasets = ["demo"]
//!     learners = ["br+lr"]
//!     losses = ["hamming"]
//! "#;
//! let config = Config::parse(text, "example.toml")?;
//! let experiment = Experiment::plan(config, &RunOptions::new().out(folder.path()), &|_| {})?;
//! let training = experiment.train(Shard::ALL, &|_| {})?;
//! let results = experiment.score(&training, &|_| {})?;
//!
//! // MLC, and SEP, PAR and ABS at ten costs.
//! assert_eq!(results.summary.rows(), 31);
//! assert!(folder.path().join("summary.csv").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod callback;
mod config;
mod cross_fit;
mod data;
mod error;
mod estimator;
mod fit;
mod folds;
mod images;
mod in_turn;
mod job;
mod keys;
mod noise;
mod outcome;
mod plan;
mod queue;
mod ready;
mod record;
mod rules;
mod score;
mod series;
mod shard;
mod slurm;
mod split;
mod store;
mod tables;
mod times;
mod train;

pub use callback::{Event, Observer, write_splits};
pub use config::Config;
pub use demur_report::tables as rows;
pub use error::Error;
pub use estimator::{Estimator, EstimatorEntry, EstimatorFold};
pub use plan::{Experiment, JobStatus, RunOptions};
pub use score::Results;
pub use shard::Shard;
pub use slurm::{SlurmOptions, SlurmScripts};
pub use split::write_splits_observed;
pub use tables::Tables;
pub use train::{Failure, Training};
