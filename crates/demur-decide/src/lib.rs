//! Bayes-optimal multi-label predictions with partial abstention, from any model's probabilities.
//!
//! A partial prediction gives each label 1, 0 or an abstention. It pays a [`Loss`] on the labels that it decides,
//! and a [`Penalty`] for the others. This crate finds the prediction with the least expected total, exactly, when
//! a row's labels are independent. The rules are those of Nguyen and Hüllermeier, *Multilabel Classification with
//! Partial Abstention: Bayes-Optimal Prediction under Label Independence* (2021). They stay exact where
//! labels are coupled through their number. Under any other dependence, it searches for that prediction.
//!
//! ```
//! use demur_decide::{Cost, Decider, Loss, Penalty};
//!
//! let decider = Decider::new(&Loss::F1, &Penalty::sep(Cost::new(0.07)?), 4)?;
//! let prediction = decider.decide(&[0.95, 0.45, 0.9, 0.02])?;
//! assert_eq!(prediction.to_string(), "1 ? 1 0");
//! assert_eq!(prediction.outlook.abstained, 1);
//! # Ok::<(), demur_decide::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | decide one row, or a matrix of rows in parallel | [`Decider`] |
//! | decide rows that list a few of very many labels | [`MatrixDecider`] |
//! | see a row's least risk for each number of decided labels | [`Profiler`], which gives a [`RiskProfile`] |
//! | score many penalties and costs, and trace the exact trade-off between review and loss | [`Sweep`], which gives a [`Frontier`] |
//! | trace it for a published rival, or for a rule of your own | [`rule`] |
//! | decide from samples of label sets, or through a calibrator | [`LabelDistribution`], [`JointModel`] |
//! | score the probabilities themselves | [`metrics`] |
//! | score ready predictions, whatever made them | [`evaluate`] |
//! | choose a cost from a review budget, or with a guarantee on the errors | [`Tuner`] |
//!
//! Totals within 1e-12 are tied, and ties go to deciding more labels. Equal probabilities keep label order.
//! Nothing here reads or writes a file, and no result depends on the number of threads.

mod answer;
pub mod calibrate;
mod cost;
mod coupling;
mod decider;
mod distribution;
mod error;
mod label_by_label;
mod lanes;
mod loss;
mod matrix_decider;
mod measure;
mod penalty;
mod profile;
mod profiler;
pub mod rule;
mod safeguards;
mod score;
mod search;
mod tune;

pub use answer::{Answer, MatrixPredictions, Outlook, Prediction, Predictions};
pub use cost::Cost;
pub use decider::Decider;
pub use demur_core::Decision;
pub use distribution::{JointModel, LabelDistribution};
pub use error::Error;
pub use loss::Loss;
pub use matrix_decider::MatrixDecider;
pub use measure::{Confusion, ZeroDivision};
pub use ndarray;
pub use penalty::{Penalty, PenaltyKind};
pub use profile::{Algorithm, RiskProfile};
pub use profiler::Profiler;
pub use safeguards::{Safeguards, Thresholds};
pub use score::{
    Bootstrap, Counts, Curve, Curves, Evaluation, Failures, FixedRule, Frontier, FrontierPoint, LabelScores,
    Metrics, ROW_EFFORTS, ReviewArea, Scores, Sweep, Swept, evaluate, evaluate_with_unscored, metrics,
};
pub use tune::{Guarantee, Metric, Offer, OperatingPoint, Partition, Target, Tuner, Tuning, Verdict};

/// Expected losses this close are equal.
const TIE: f64 = 1e-12;
