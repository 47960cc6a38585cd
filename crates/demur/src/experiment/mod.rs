//! Cross-validated experiments that can be stopped, resumed and spread over machines.
//!
//! An experiment is **plan → jobs → store → scoring**. A [`Config`] is read from TOML. [`Experiment::plan`] loads
//! its data, checks all that can be checked, and lists the jobs. [`Experiment::train`] runs those that the store
//! lacks. [`Experiment::score`] reads nothing but the store, so a new loss, penalty, rule or cost trains nothing, and
//! writes the run's tables. [`run`](crate::run) does all three, and draws the report.

mod config;
mod cross_fit;
mod data;
mod decisions;
mod estimator;
mod extensions;
mod fit;
mod folds;
mod held_out;
mod image_table;
#[cfg_attr(not(feature = "vision"), path = "images_absent.rs")]
mod images;
mod job;
mod keys;
mod noise;
mod outcome;
mod plan;
mod queue;
mod ready;
mod record;
mod score;
mod scoring;
mod series;
mod sets;
mod shard;
mod slurm;
mod split;
mod store;
mod tables;
mod times;
mod train;
mod train_shard;

pub use config::Config;
pub use demur_report::tables as rows;
pub use demur_report::tables::FailureRecord as Failure;
pub use estimator::{Estimator, EstimatorEntry, EstimatorFold};
pub use extensions::{Extensions, ForLabels};
pub use plan::{Experiment, JobStatus, RunOptions};
pub use score::Results;
pub use shard::Shard;
pub use slurm::{SlurmOptions, SlurmScripts};
pub use split::write_splits;
pub use tables::Tables;
pub use train::Training;
