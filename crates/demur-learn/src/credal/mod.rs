//! Credal classifier chains: multi-label predictions that abstain where the training data is too thin to tell.
//!
//! This is the method of Carranza-Alarcon and Destercke, *A first glance at multi-label chaining using
//! imprecise probabilities* (2020). Each link of a chain is a naive credal classifier, which gives a label an
//! interval of log-odds, and the chain abstains where the interval holds 0.
//!
//! [`CredalChain::params`] sets up a fit. The [`CredalChain`] holds nothing but counts, so one fit serves every
//! level of imprecision s: [`CredalChain::classifier`] fixes s, and the [`Classifier`] gives [`Bounds`] under any
//! [`Strategy`].
//!
//! ```
//! use demur_core::ndarray::Array2;
//! use demur_core::{Decision, Features, Labels};
//! use demur_learn::credal::{CredalChain, Strategy};
//!
//! let features = Features::from(Array2::from_shape_fn((60, 1), |(row, _)| row as f64));
//! let labels = Labels::from(Array2::from_shape_fn((60, 2), |(row, label)| [row >= 30, row % 2 == 0][label]));
//! let chain = CredalChain::params().seed(1).fit(&features, &labels)?;
//!
//! let bounds = chain.classifier(2.0)?.bounds(&features, Strategy::Branching)?;
//! assert_eq!(bounds[[59, 0]].decision(), Decision::Relevant);
//! // The feature says nothing about the second label.
//! assert_eq!(bounds[[59, 1]].decision(), Decision::Abstain);
//! # Ok::<(), demur_learn::credal::Error>(())
//! ```

mod bins;
mod bounds;
mod chain;
mod classifier;
mod counts;
mod error;
mod links;
mod params;
mod stored;
mod strategy;
mod terms;

pub use bounds::Bounds;
pub use chain::CredalChain;
pub use classifier::Classifier;
pub use demur_core::ndarray;
pub use error::Error;
pub use params::CredalParams;
pub use strategy::Strategy;
