//! Calibration of any multi-label model's probabilities, label by label or as whole label sets.
//!
//! demur's decision rules are optimal for calibrated probabilities of independent labels. A [`Calibrator`], fitted on
//! held-out probabilities and their truth, corrects the first. With [`Method::Count`] it also learns how many labels
//! a row tends to have, and with [`Method::Joint`] which go together, from the probabilities alone, so it serves any model.

mod account;
mod calibrator;
mod clip;
mod count;
mod cross_validation;
mod isotonic;
mod joint;
mod lbfgs;
mod likelihood;
mod method;
mod params;
mod platt;
mod sample;
mod set_weights;
mod stored;
mod weakness;

pub use account::{Account, Candidate, Estimate, Reason};
pub use calibrator::Calibrator;
pub use method::Method;
pub use params::{CalibratorParams, Fit};
