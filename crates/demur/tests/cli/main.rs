//! The commands, run as a user runs them.

mod data;
mod experiment;
mod fixture;
mod formats;
mod general;
mod images;
mod inputs;
mod models;
mod outputs;
mod released;
mod review;
mod signals;
mod slurm;
mod stored;
mod support;
mod text;
