//! The crate as a caller uses it. The networks' tests need `--features vision`, and no download.

#[cfg(feature = "vision")]
mod bad_input;
mod options;
#[cfg(feature = "vision")]
mod support;
#[cfg(feature = "vision")]
mod training;
