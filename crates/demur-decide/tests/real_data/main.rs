//! Calibrators, the search under label dependence and frontiers, on real data in DEMUR_DATA_DIR.
//!
//! With `--release` and `--nocapture`, these print the figures in docs/algorithms.md.

mod count;
mod data;
mod exact;
mod joint_model;
mod reference;
mod trial;
