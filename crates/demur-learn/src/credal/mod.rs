//! Credal classifier chains: multi-label predictions that abstain where the training data is too thin to tell.
//!
//! This is the method of Carranza-Alarcon and Destercke, *A first glance at multi-label chaining using
//! imprecise probabilities* (2020). Each link of a chain is a naive credal classifier, which gives a label an
//! interval of log-odds, and the chain abstains where the interval holds 0.
//!
//! [`CredalParams::fit`] gives a [`CredalChain`]. It holds nothing but counts, so one fit gives [`Bounds`] at every
//! level of imprecision s, and under any [`Strategy`].
//!
//! ```
//! use demur_core::ndarray::Array2;
//! use demur_core::{Decision, Features, Labels};
//! use demur_learn::credal::{CredalParams, Strategy};
//!
//! let features = Features::from(Array2::from_shape_fn((60, 1), |(row, _)| row as f64));
//! let labels = Labels::from(Array2::from_shape_fn((60, 2), |(row, label)| [row >= 30, row % 2 == 0][label]));
//! let chain = CredalParams::default().fit(&features, &labels, 1)?;
//!
//! let bounds = chain.bounds(&features, 2.0, Strategy::Branching)?;
//! assert_eq!(bounds[[59, 0]].decision(), Decision::Relevant);
//! // The feature says nothing about the second label.
//! assert_eq!(bounds[[59, 1]].decision(), Decision::Abstain);
//! # Ok::<(), demur_learn::Error>(())
//! ```

mod bins;
mod bounds;
mod chain;
mod counts;
mod links;
mod params;
mod strategy;
mod terms;

pub use bounds::Bounds;
pub use chain::CredalChain;
pub use params::CredalParams;
pub use strategy::Strategy;
