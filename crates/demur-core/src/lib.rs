//! The words that all of demur's crates share.
//!
//! A data set is [`Features`] (a dense or sparse [`Matrix`] with a [`Column`] for each feature) beside
//! [`Labels`] (named, and possibly missing). A partial prediction is one [`Decision`] for each label.
//! A [`Split`] deals rows into [`Fold`]s. Everything random comes from a [`Random`] stream, whose seed is made by [`derive_seed`].
//!
//! Long work reports to an [`Observer`], which can cancel it. Errors and [`Warning`]s say a [`Message`], whose
//! [`Hint`]s each front end words in its own way.
//!
//! ```
//! use demur_core::ndarray::array;
//! use demur_core::{Features, Labels};
//!
//! let features = Features::from(array![[0.5, 1.0], [1.5, f64::NAN], [2.5, 0.0]]);
//! let labels = Labels::new(
//!     vec!["sea".into(), "sunset".into()],
//!     array![[Some(true), None], [Some(false), Some(true)], [Some(true), Some(true)]],
//! )?;
//!
//! // A fold is a list of row indices.
//! assert_eq!(features.select(&[0, 2]).rows(), 2);
//! assert_eq!(labels.select(&[0, 2]).positives(0), 2);
//! # Ok::<(), demur_core::Error>(())
//! ```

mod decision;
mod error;
mod features;
mod folds;
mod hint;
mod label_matrix;
mod label_row;
mod label_sets;
mod labels;
mod log_odds;
mod matrix;
mod message;
mod observer;
pub mod platt;
mod quote;
mod random;
mod sparse;
mod suggest;
mod warning;

pub use decision::Decision;
pub use error::Error;
pub use features::{Column, ColumnKind, Features, TextColumn};
pub use folds::{Fold, Split};
pub use hint::{Argument, Hint};
pub use label_matrix::LabelMatrix;
pub use label_row::LabelRow;
pub use label_sets::LabelSets;
pub use labels::Labels;
pub use log_odds::{MIN_PROBABILITY, log_loss, sigmoid, softplus};
pub use matrix::Matrix;
pub use message::Message;
pub use ndarray;
pub use observer::{Cancelled, Event, Observer, Silent};
pub use quote::{quote, some_of};
pub use random::{Random, derive_seed};
pub use sparse::SparseMatrix;
pub use suggest::{closest, unknown};
pub use warning::{Warning, WarningKind};
