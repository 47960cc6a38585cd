//! Multi-label classification that knows when not to answer.
//!
//! Each of demur's workflows is one call here. It takes files or arrays, returns a result that serialises, and
//! reports to an [`Observer`], which can cancel it. The command line adds nothing but flags and printing; depend on
//! this crate with `default-features = false` to leave it out.
//!
//! | To | Call |
//! |---|---|
//! | turn any model's probabilities into 1, 0 or an abstention | [`decide`], or [`decide_to`] to stream into files |
//! | make those probabilities mean what they say, and learn how labels go together | [`calibrate`] |
//! | choose the cost of abstaining, from a budget or with a guarantee | [`tune`] |
//! | compare penalties on held-out rows | [`frontiers`] |
//! | score partial predictions | [`evaluate`] |
//! | have a person fill in a [`ReviewSheet`], and use the answers | [`merge`]; [`check`] to test a policy on them |
//! | train a model, and use it | [`fit`]; [`predict`], or [`predict_to`] to write files |
//! | run an experiment | [`run`]; [`plan`] and [`run_shard`] for its parts |
//! | draw finished runs again | [`report`] |
//!
//! ```
//! use demur::ndarray::array;
//! use demur::{Answer, Cost, Guarantee, Loss, PenaltyKind, Policy, ReadOptions, Silent};
//!
//! let probabilities = array![[0.95, 0.4, 0.1], [0.02, 0.85, 0.9]];
//! let policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, Some(Cost::new(0.2)?));
//! let decisions = demur::decide(&probabilities, &policy, &ReadOptions::default(), &Silent)?;
//!
//! assert_eq!(decisions.answers[[0, 1]], Answer::Abstain);
//! assert_eq!(decisions.summary.rows_with_abstention, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A result has its warnings as plain text. The observer gets each as a [`Warning`], with its kind and its hints.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod context;
mod data;
mod error;
pub mod experiment;
mod fingerprint;
mod fit;
mod matching;
pub mod model;
mod model_policy;
mod policy;
mod predict;
mod report;
mod review;
mod run;
mod words;

pub use crate::experiment::{
    Config, Estimator, EstimatorEntry, EstimatorFold, Extensions, ForLabels, RunOptions, Shard, Tables,
    Training,
};
pub use crate::model::{LearnerOptions, Model, Setting};
pub use data::Data;
pub use demur_core::{
    Argument, Decision, Event, Features, Hint, LabelMatrix, LabelSets, Labels, Message, Observer, Silent,
    Warning, WarningKind,
};
pub use demur_data::{DataOptions, Dataset, Identifiers};
pub use demur_decide::calibrate::Method as CalibrationMethod;
pub use demur_decide::{
    Answer, Cost, Guarantee, Loss, Metric, PenaltyKind, Target, Thresholds, Tuning, Verdict, ZeroDivision,
};
pub use demur_report::{Figures, Width};
pub use error::Error;
pub use fit::{FitOptions, Fitted, fit};
pub use matching::{AbsentRows, Array, Input, PredictionSource, ReadOptions, Scale, TruthSource};
pub use policy::{
    CalibrateOptions, Calibrated, Calibration, Certificate, CertifiedTarget, Goal, Groups, LabelCosts,
    LabelShare, Policy, TuneOptions, Tuned, calibrate, tune,
};
pub use predict::{Predicted, Wanted, predict, predict_to};
pub use report::{ReportOptions, Reported, report};
pub use review::{
    CheckOptions, Checked, DecidedBy, Decisions, Evaluated, Frontiers, MergeCounts, MergeOptions, Merged,
    Outputs, ReviewSheet, SheetCounts, Status, Summary, TargetCheck, check, decide, decide_as, decide_sets,
    decide_to, evaluate, frontiers, frontiers_of_sets, merge,
};
pub use run::{JobStatus, Plan, Run, plan, run, run_shard};
// The crates whose types appear in results, for their finer tools.
pub use {demur_core, demur_data, demur_decide, ndarray};
