//! Fast binary relevance and classifier chains on logistic regression and SVMs.
//!
//! [`Classifier::params`] starts a [`ClassifierParams`], which takes a base learner ([`Logistic`] or [`Svm`])
//! and, for an ensemble of classifier chains, [`Chains`]. Checking it gives a [`Learner`], and training that
//! gives a [`Classifier`]: immutable, serialisable, and the same whatever the number of threads.
//!
//! ```
//! use demur_learn::ndarray::array;
//! use demur_learn::{Chains, Classifier, Labels, Logistic, Matrix};
//!
//! let features = Matrix::from(array![[0.0, 1.0], [1.0, 3.0], [2.0, 0.0], [3.0, 2.0]]);
//! let labels = Labels::from(array![[false, false], [false, true], [true, false], [true, true]]);
//!
//! let learner = Classifier::params().base(Logistic::new().c(10.0)).chains(Chains::new(20)).seed(7).check()?;
//! let classifier = learner.train(&features, &labels)?;
//!
//! let probabilities = classifier.predict_probabilities(&array![[3.0, -1.0]].into())?;
//! assert!(probabilities[[0, 0]] > 0.9 && probabilities[[0, 1]] < 0.1);
//! assert!(classifier.unconverged().is_empty());
//! # Ok::<(), demur_learn::Error>(())
//! ```
//!
//! The learners also implement linfa's `Fit` and `Predict`, and [`ClassifierParams::adapt`] makes any of
//! linfa's binary classifiers the base. Training runs on the current rayon pool; [`Learner::peak_bytes`] says
//! beforehand how much memory it needs.

mod adapter;
mod algebra;
mod columns;
pub mod credal;
mod error;
mod fitted;
mod lbfgs;
mod learner;
mod lines;
mod linfa_traits;
mod logistic;
mod memory;
mod params;
mod plan;
mod problem;
mod progress;
mod row;
mod shuffle;
mod simd;
mod svm;
mod text;
mod values;

pub use adapter::{AdaptedClassifier, AdaptedLearner};
pub use demur_core::{Labels, Matrix, SparseMatrix};
pub use error::Error;
pub use fitted::Classifier;
pub use learner::{ClassifierParams, Learner};
pub use linfa;
pub use logistic::LogisticPath;
pub use memory::Size;
pub use ndarray;
pub use params::{Base, Chains, Kernel, Logistic, Solver, Svm, SvmLoss};
pub use text::Vocabulary;
