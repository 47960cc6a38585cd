//! The learners, tested from outside.

mod against_linfa;
mod chains;
mod every_learner;
mod label_sets;
mod optimum;
mod params;
mod real_data;
mod squared_hinge;
#[path = "../support/mod.rs"]
mod support;
mod wide;
