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
//! use demur_core::Labels;
//! use demur_core::ndarray::Array2;
//! use demur_vision::{Error, Member, Options, check};
//!
//! let mut options = Options::default();
//! options.set("encoder", "resnet18")?;
//! options.set("learning_rate", "0.01")?;
//! assert_eq!(options.members(), 5);
//!
//! /// Trains on the first images, one for each row of `labels`, and predicts the rest.
//! fn ensemble(options: &Options, images: &[PathBuf], labels: &Labels) -> Result<Array2<f64>, Error> {
//!     let prepared = check(options, images, &|_| ())?.prepare(&|_| ())?;
//!     let rows: Vec<usize> = (0..images.len()).collect();
//!     let (train, test) = rows.split_at(labels.rows());
//!     let mut sum = Array2::zeros((test.len(), labels.count()));
//!     for seed in 0..options.members() as u64 {
//!         let mut member = Member::new(options, &prepared, labels.count(), seed)?;
//!         member.train(train, labels, &|event| eprintln!("{event:?}"))?;
//!         sum += &member.predict(test)?;
//!     }
//!     Ok(sum / options.members() as f64)
//! }
//! # }
//! # Ok::<(), demur_vision::Error>(())
//! ```

#[cfg(feature = "vision")]
mod engine;
mod error;
mod options;

#[cfg(feature = "vision")]
pub use engine::{Inputs, Member, Prepared, check, fetch_weights};
pub use error::Error;
pub use options::Options;

/// Is told how far a long step has come, possibly from several threads.
pub type Notify<'a> = &'a (dyn Fn(demur_core::Event<'_>) + Sync);
