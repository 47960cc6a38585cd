//! How probabilities become decisions, and how that is chosen from held-out rows.

mod calibrate;
mod calibration;
mod certificate;
mod comments;
mod file;
mod fitted_rows;
mod label_costs;
pub(crate) mod row_decider;
mod rule;
mod safeguards;
pub(crate) mod tune;
pub(crate) mod zero_division;

pub use calibrate::{CalibrateOptions, Calibrated, calibrate};
pub use calibration::Calibration;
pub use certificate::{Certificate, CertifiedTarget, Groups};
pub use label_costs::LabelCosts;
pub use rule::Policy;
pub use tune::{Goal, LabelShare, TuneOptions, Tuned, tune};
pub(crate) use zero_division::zero_division_warning;
