//! `run` and `report`, and Python's estimators as learners of a run.

use std::path::PathBuf;
use std::sync::Arc;

use demur::ndarray::Array2;
use demur::{
    Config, Estimator, EstimatorEntry, EstimatorFold, Extensions, Features, Identifiers, ReportOptions,
    RunOptions, demur_data,
};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::{Call, Callback, call};
use crate::errors::Wording;
use crate::extensions::{self, PythonRule};
use crate::features::{named_columns, named_texts, to_python};
use crate::matrix::{label_code, view};
use crate::sets::LabelSets;

/// A Python function that trains and predicts.
#[derive(Debug)]
struct PythonEstimator {
    function: Callback,
    gives_sets: bool,
}

/// A copy of some rows, which Python may keep.
struct Part {
    features: Features,
    ids: Identifiers,
}

impl Part {
    fn of(fold: &EstimatorFold<'_>, rows: &[usize]) -> Self {
        let Identifiers { names, columns } = &fold.dataset.ids;
        let columns = columns.iter().map(|cells| rows.iter().map(|&row| &cells[row]).collect()).collect();
        Self {
            features: fold.dataset.features.select(rows),
            ids: Identifiers { names: names.clone(), columns },
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyTuple>> {
        let texts = pythonize(py, &named_texts(&self.features))?;
        (to_python(py, self.features.into_matrix())?, pythonize(py, &self.ids)?, texts).into_pyobject(py)
    }
}

impl Estimator for PythonEstimator {
    fn probabilities(&self, fold: &EstimatorFold<'_>) -> Result<Array2<f64>, String> {
        self.train(fold, |said| Ok(view(&said.extract::<PyReadonlyArray2<'_, f64>>()?).to_owned()))
    }

    fn gives_sets(&self) -> bool {
        self.gives_sets
    }

    fn sets(&self, fold: &EstimatorFold<'_>) -> Result<demur::LabelSets, String> {
        self.train(fold, |said| Ok(said.cast::<LabelSets>()?.get().0.clone()))
    }
}

impl PythonEstimator {
    /// Calls the function, and gives what `extract` makes of its result.
    fn train<T: Send + 'static>(
        &self,
        fold: &EstimatorFold<'_>,
        extract: fn(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, String> {
        let (training, test) = (Part::of(fold, fold.training), Part::of(fold, fold.test));
        let columns = named_columns(fold.dataset.features.columns());
        let (labels, seed) = (fold.labels.values().mapv(label_code), fold.seed);
        self.function.call(move |function| {
            let py = function.py();
            let given =
                (columns, training.into_python(py)?, labels.into_pyarray(py), test.into_python(py)?, seed);
            extract(&function.call1(given)?)
        })
    }
}

/// The argument `config` is any dict that stands for the text of `path`.
#[pyfunction]
pub(crate) fn run<'py>(
    path: PathBuf,
    estimators: Vec<(Py<PyAny>, Arguments<'_>)>,
    rules: Vec<(String, Py<PyAny>, bool)>,
    penalties: Vec<(String, Py<PyAny>)>,
    losses: Vec<(String, Py<PyAny>)>,
    arguments: Arguments<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, call) = (arguments.py(), Call::new(Wording::Config));
    let mut own = Extensions::default();
    for (function, about) in estimators {
        let gives_sets = about.get("gives_sets")? == Some(true);
        let estimator = Arc::new(PythonEstimator { function: call.callback(function), gives_sets });
        let text = |name| about.get::<String>(name).map(Option::unwrap_or_default);
        let mut entry = EstimatorEntry::new(text("name")?, estimator, text("fingerprint")?);
        entry.description = text("description")?;
        entry.calibrate = about.parse("calibrate")?;
        own.estimators.push(entry);
    }
    for (name, function, learns) in rules {
        own.rules.push((name, Arc::new(PythonRule { function: call.callback(function), learns })));
    }
    for (name, function) in penalties {
        own.penalties.push((name, extensions::penalty(call.callback(function))));
    }
    for (name, function) in losses {
        own.losses.push((name.clone(), extensions::loss(name, call.callback(function))));
    }
    let table = arguments.get::<toml::Table>("config")?;
    let options = arguments.get::<PathBuf>("out")?.into_iter().fold(RunOptions::new(), RunOptions::out);
    let options = arguments.get::<PathBuf>("data_dir")?.into_iter().fold(options, RunOptions::data_dir);
    let run = call.run(py, |observer| {
        let text = match table {
            Some(table) => table.to_string(),
            None => demur_data::read_text(&path)?,
        };
        demur::run(Config::parse_with(&text, &path, own)?, &options, observer)
    })?;
    Ok(pythonize(py, &run)?)
}

#[pyfunction]
pub(crate) fn report<'py>(runs: Vec<PathBuf>, arguments: Arguments<'py>) -> PyResult<Bound<'py, PyAny>> {
    let py = arguments.py();
    let (out, width, control) = (arguments.get("out")?, arguments.parse("width")?, arguments.get("control")?);
    let options = ReportOptions { out, width, control, ..ReportOptions::default() };
    Ok(pythonize(py, &call(py, |observer| demur::report(&runs, &options, observer))?)?)
}
