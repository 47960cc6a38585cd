//! A learner and its preprocessing as one fitted model, and the file that keeps it.
//!
//! [`LearnerOptions`] names a learner and its settings, with the keys that configs and `demur fit --set` use.
//! [`Model::fit`] takes features as they were read: it imputes missing values, encodes nominal features and, if
//! asked, standardises, all from the training rows alone. With `select` or `calibrate`, an inner cross-validation
//! of those rows first chooses settings and fits a calibrator. [`Model::save`] writes a file that [`Model::open`]
//! reads back into a model with exactly the same predictions.
//!
//! ```
//! use demur_core::ndarray::array;
//! use demur_core::{Features, Labels};
//! use demur::model::{LearnerOptions, Model};
//!
//! let features = Features::from(array![[1.0], [2.0], [f64::NAN], [8.0], [9.0]]);
//! let labels = Labels::from(array![[false, true], [false, true], [true, true], [true, false], [true, false]]);
//! let options = LearnerOptions::named("ecc+lr")?.with([("chains", "10"), ("standardise", "true")])?;
//! let model = Model::fit(&options, &features, &labels, 0)?;
//!
//! let reopened = Model::from_bytes(&model.to_bytes()?)?;
//! let probabilities = reopened.probabilities(&Features::from(array![[8.5]]))?;
//! assert!(probabilities[[0, 0]] > 0.5 && probabilities[[0, 1]] < 0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batches;
mod effort;
mod encoder;
mod error;
mod file;
mod inner;
mod memory;
mod model;
mod options;
mod predictor;
mod table;

#[doc(hidden)]
pub use batches::Batches;
pub use demur_core::ndarray;
pub use error::{Error, OptionError};
pub use inner::{InnerCache, InnerChoices, TrainingSet};
pub use memory::available_memory;
pub use model::Model;
#[doc(hidden)]
pub use model::convergence_warning;
pub use options::{Base, LearnerOptions, Method, Setting, Value};
