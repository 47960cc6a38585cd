//! From files of probabilities to decisions, review queues, scores and policies.
//!
//! This crate puts `demur-decide` to work on tables, in files or in memory. Most programs will want the same
//! workflows through the crate `demur`.
//! A [`Policy`] says how to decide: a loss, a penalty, a cost, and any [`LabelCosts`].
//!
//! - [`decide`] streams probabilities into a table of decisions and a review queue. A [`DecisionWriter`] does the
//!   same for probabilities that come from a model instead of a file.
//! - [`evaluate`] scores decisions against the truth.
//! - [`merge`] joins the answers on a [`ReviewSheet`] to the decisions, and [`check`] tests a policy on its audit.
//! - [`tune`] chooses a policy's cost from held-out [`Probabilities`] and their truth.
//!
//! ```
//! use demur_data::DataOptions;
//! use demur_decide::{Cost, Loss, PenaltyKind};
//! use demur::review::{Outputs, Policy, Scale, decide};
//!
//! let folder = tempfile::tempdir()?;
//! let probabilities = folder.path().join("probabilities.csv");
//! std::fs::write(&probabilities, "photo,sea,sunset\na.jpg,0.95,0.4\nb.jpg,0.1,0.85\n")?;
//!
//! let policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.2)?));
//! let mut outputs = Outputs::default();
//! outputs.decisions = folder.path().join("decisions.csv");
//! let summary = decide(&probabilities, &DataOptions::default(), Scale::Probabilities, &policy, &outputs)?;
//!
//! assert_eq!(summary.abstained, 1);
//! assert_eq!(
//!     std::fs::read_to_string(&outputs.decisions)?,
//!     "photo,sea,sunset,abstained,expected_loss\na.jpg,1,?,1,0.25\nb.jpg,0,1,0,0.25\n"
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod attached;
mod batch;
mod calibrate;
mod calibration;
mod check;
mod columns;
mod decide;
mod decisions;
mod error;
mod evaluate;
mod files_read;
mod frontiers;
mod goal;
mod groups;
mod held_out;
mod input;
mod json;
mod label_costs;
mod look;
mod matching;
mod merge;
mod outputs;
mod policy;
mod predictions;
mod probabilities;
mod provenance;
mod read;
mod row_decider;
mod safeguards;
mod sheet;
mod symptoms;
mod truth;
mod tune;
mod tuned_for;
mod writer;
mod zero_division;

pub use batch::{BatchDecider, DecidedBatch, IdColumn};
pub use calibrate::{Calibrated, calibrate};
pub use calibration::Calibration;
pub use check::{Checked, Status, TargetCheck, check};
pub use decide::{decide, decide_to, decisions};
pub use decisions::{Decisions, Summary};
pub use demur_data;
pub use demur_decide;
pub use error::Error;
pub use evaluate::{Evaluated, evaluate, evaluate_input};
#[doc(hidden)]
pub use files_read::FilesRead;
pub use frontiers::{Frontiers, frontiers};
pub use goal::{Goal, LabelShare};
pub use input::{Array, Input};
pub use label_costs::LabelCosts;
#[doc(hidden)]
pub use look::is_named_like_an_id;
#[doc(hidden)]
pub use matching::{RowMatcher, Side};
pub use merge::{DecidedBy, MergeCounts, MergeOptions, Merged, merge};
pub use outputs::Outputs;
pub use policy::Policy;
pub use probabilities::{Probabilities, Scale};
pub use sheet::{ReviewSheet, SheetCounts};
pub use truth::TruthSource;
pub use tune::{Tuned, tune, tune_input};
pub use tuned_for::{ReviewShares, TunedFor};
pub use writer::DecisionWriter;
#[doc(hidden)]
pub use zero_division::zero_division_warning;
