//! Cross-validated experiments that can be stopped, resumed and spread over machines.
//!
//! An experiment is **plan → jobs → store → scoring**. Planning loads a [`Config`]'s data, checks all that can be
//! checked, and lists the jobs. Training runs those that the store lacks. Scoring reads nothing but the store, so a new
//! loss, penalty, rule or cost trains nothing, and writes the run's tables. [`run`](crate::run) does all three.

mod config;
mod cross_fit;
mod data;
mod extensions;
mod fit;
mod folds;
mod held_out;
#[cfg_attr(not(feature = "vision"), path = "images_absent.rs")]
mod images;
mod job;
mod noise;
mod outcome;
mod outside;
mod plan;
mod queue;
mod record;
mod score;
mod scoring;
mod series;
mod shard;
#[cfg(feature = "cli")]
pub(crate) mod slurm;
mod split;
mod store;
mod tables;
mod times;
mod train;

pub use config::Config;
pub use demur_report::tables as rows;
pub use demur_report::tables::FailureRecord as Failure;
pub use extensions::{Estimator, EstimatorEntry, EstimatorFold, Extensions, ForLabels};
pub(crate) use plan::Experiment;
pub use plan::RunOptions;
pub use shard::Shard;
pub use split::write_splits;
pub use tables::Tables;
pub use train::Training;
