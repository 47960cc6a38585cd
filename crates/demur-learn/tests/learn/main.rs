//! The learners, tested from outside.

mod every_learner;
mod support;
