//! The commands, run as a user runs them.

mod general;
mod support;
