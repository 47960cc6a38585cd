//! A learner and its preprocessing as one fitted model, and the file that keeps it.
//!
//! [`LearnerOptions`] names a learner and its settings, with the keys that configs and `demur fit --set` use.
//! [`fit`](crate::fit) takes features as they were read: it imputes missing values, encodes categories and texts and, if
//! asked, standardises, all from the training rows alone. With `select` or `calibrate`, an inner cross-validation
//! of those rows first chooses settings and fits a calibrator. [`Model::save`] writes a file that [`Model::open`]
//! reads back into a model with exactly the same predictions.
//!
//! ```
//! use demur::ndarray::array;
//! use demur::{Features, FitOptions, Labels, LearnerOptions, Model, Silent};
//!
//! let features = Features::from(array![[1.0], [2.0], [f64::NAN], [8.0], [9.0]]);
//! let labels = Labels::from(array![[false, true], [false, true], [true, true], [true, false], [true, false]]);
//! let learner = LearnerOptions::named("ecc+lr")?.with([("chains", "10"), ("standardise", "true")])?;
//! let model = demur::fit((&features, &labels), &learner, &FitOptions::default(), &Silent)?.model;
//!
//! let reopened = Model::from_bytes(&model.to_bytes()?)?;
//! let probabilities = reopened.probabilities(&Features::from(array![[8.5]]))?;
//! assert!(probabilities[[0, 0]] > 0.5 && probabilities[[0, 1]] < 0.5);
//! # Ok::<(), demur::Error>(())
//! ```

mod batches;
mod effort;
mod encoder;
mod file;
mod fitted;
mod inner;
mod memory;
mod options;
mod path;
mod predictor;
mod table;
pub(crate) mod training_rows;

pub(crate) use batches::Batches;
pub(crate) use encoder::Layout;
pub use fitted::Model;
pub(crate) use fitted::convergence_warning;
pub(crate) use inner::{InnerCache, PROBABILITIES, inner_folds};
pub(crate) use options::combinations;
pub use options::{LearnerOptions, Setting, Value};
pub(crate) use predictor::TrainingSet;
