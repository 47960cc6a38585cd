//! Calibration of any multi-label model's probabilities, label by label or as whole label sets.
//!
//! demur's decision rules are optimal for calibrated probabilities of independent labels. A [`Calibrator`], fitted on
//! held-out probabilities and their truth, corrects the first. With [`Method::Count`] it also learns how many labels
//! a row tends to have, and with [`Method::Joint`] which go together, from the probabilities alone, so it serves any model.
//!
//! ```
//! use demur_decide::calibrate::{CalibratorParams, Method};
//! use demur_core::ndarray::Array2;
//! use demur_core::{Random, Silent};
//! use demur_decide::{Cost, Loss, Penalty};
//!
//! // Synthetic held-out rows, each with exactly one of three labels, and a model that does not know that.
//! let mut random = Random::new(0, &["example"]);
//! let truth = Array2::from_shape_fn((600, 3), |(row, label)| Some(row % 3 == label));
//! let probabilities = truth.mapv(|y| 0.7 * random.uniform() + if y == Some(true) { 0.3 } else { 0.0 });
//!
//! let fit = CalibratorParams::new(Method::Auto).fit(probabilities.view(), truth.view(), &Silent)?;
//! assert!(fit.calibrator.method().couples_labels());
//!
//! let decider = fit.calibrator.decider(&Loss::SUBSET, &Penalty::sep(Cost::new(0.1)?))?;
//! assert_eq!(decider.decide(&[0.45, 0.05, 0.05])?.to_string(), "1 0 0");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here reads or writes a file, and no result depends on the number of threads.

mod account;
mod calibrator;
mod clip;
mod count;
mod cross_validation;
mod isotonic;
mod joint;
mod lbfgs;
mod method;
mod params;
mod platt;
mod sample;
mod stored;
mod weakness;

pub use account::{Account, Candidate, Estimate, Reason};
pub use calibrator::Calibrator;
pub use method::Method;
pub use params::{CalibratorParams, Fit};
pub use weakness::Weakness;
