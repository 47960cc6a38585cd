//! The compiled part of the Python package, `demur._demur`. It translates arguments and results, and nothing else.
//!
//! `python/demur/_demur.pyi` has its signatures. Users see only the Python functions that wrap it.
#![cfg(feature = "python")]

mod arguments;
mod call;
mod decisions;
mod errors;
mod experiment;
mod extensions;
mod features;
mod matrix;
mod model;
mod policy;
mod profile;
mod review;
mod sets;
mod tables;

#[pyo3::pymodule]
mod _demur {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        decisions::{Details, decide, decide_sets},
        experiment::{report, run},
        features::load_dataset,
        model::Model,
        policy::{Calibration, Policy},
        profile::Profile,
        review::{calibrate, check, draw, evaluate, frontiers, labels, merge, tune},
        sets::LabelSets,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        demur::cli::silence_caught_panics();
        // Nothing here is public.
        module.delattr("__all__")
    }

    /// Runs the command line as the process's whole work.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>, program: Vec<String>) -> u8 {
        py.detach(|| demur::cli::main(arguments, &program))
    }
}
