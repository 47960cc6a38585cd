//! Credal chains against a plain implementation that works on probabilities and enumerates paths.

mod awkward;
mod plain;
mod properties;
