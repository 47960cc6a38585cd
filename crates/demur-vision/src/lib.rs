//! Ensembles of fine-tuned convolutional networks for images with several labels.
//!
//! [`Options`] name an encoder, its weights and how to train. [`check`] reads every image and the weights,
//! and gives [`Inputs`]. [`Inputs::prepare`] runs the encoder's frozen part once on each image, and the
//! [`Prepared`] result serves every fold, [`Member`] and epoch. The ensemble is the mean of its members.
//!
//! The networks need the cargo feature `vision` (or `cuda` or `metal`, which imply it). Without it there
//! are only the options, so that a config reads the same in every build.
//!
//! ```
//! # #[cfg(feature = "vision")] {
//! use std::path::PathBuf;
//!
//! use demur_core::{Labels, Silent};
//! use demur_core::ndarray::Array2;
//! use demur_vision::{Error, Member, Options, check};
//!
//! /// Trains on the first images, one for each row of `labels`, and predicts the rest.
//! fn ensemble(options: &Options, images: &[PathBuf], labels: &Labels) -> Result<Array2<f64>, Error> {
//!     let prepared = check(options, images, &Silent)?.prepare(&Silent)?;
//!     let rows: Vec<usize> = (0..images.len()).collect();
//!     let (train, test) = rows.split_at(labels.rows());
//!     let mut sum = Array2::zeros((test.len(), labels.count()));
//!     for seed in 0..options.members as u64 {
//!         let mut member = Member::new(options, &prepared, labels.count(), seed)?;
//!         member.train(train, labels, &Silent)?;
//!         sum += &member.predict(test)?;
//!     }
//!     Ok(sum / options.members as f64)
//! }
//! # }
//! ```

#[cfg(feature = "vision")]
mod engine;
mod options;

#[cfg(feature = "vision")]
pub use engine::{Inputs, Member, Prepared, check};
pub use options::Options;

/// Why images could not be read, or a network could not be trained. `Display` is the whole message.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option, an image, the weights or an argument is wrong, or the weights cannot be had.
    #[error("{0}")]
    Invalid(String),
    /// The observer stopped the work.
    #[error(transparent)]
    Cancelled(#[from] demur_core::Cancelled),
}

/// The tensor library fails most often for want of memory on a GPU.
#[cfg(feature = "vision")]
impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::Invalid(format!("the network could not be run: {error}"))
    }
}
