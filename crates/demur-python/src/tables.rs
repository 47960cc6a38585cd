//! Probabilities, predictions and the truth: a path, or an array with its names and identifiers.

use std::path::PathBuf;

use demur::demur_data::{DataFolder, TableReader};
use demur::ndarray::{Array2, ArrayView2};
use demur::{Answer, Array, Identifiers, Input, Labels, TruthSource};
use numpy::{Element, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::call::call;
use crate::errors::DataError;

/// What stands for an abstention, or for a missing truth, in an array of whole numbers.
pub(crate) const ABSTAIN: i8 = -1;

#[derive(FromPyObject)]
pub(crate) enum Source<'py, T: Element> {
    File(PathBuf),
    Memory(PyReadonlyArray2<'py, T>, Option<Vec<String>>, #[pyo3(from_py_with = identifiers)] Identifiers),
}

/// An empty slice of a NumPy array keeps its parent's strides, which ndarray refuses to copy.
pub(crate) fn view<'a, T: Element>(array: &'a PyReadonlyArray2<'_, T>) -> ArrayView2<'a, T> {
    let view = array.as_array();
    if view.is_empty() { ArrayView2::from_shape(view.dim(), &[]).unwrap_or(view) } else { view }
}

pub(crate) fn identifiers(columns: &Bound<'_, PyAny>) -> PyResult<Identifiers> {
    let mut ids = Identifiers::default();
    for (name, cells) in columns.extract::<Vec<(String, Vec<String>)>>()? {
        ids.names.push(name);
        ids.columns.push(cells.iter().map(String::as_str).collect());
    }
    Ok(ids)
}

fn named<'a, T>(array: Array<'a, T>, labels: &'a Option<Vec<String>>, ids: &'a Identifiers) -> Input<'a, T> {
    match labels {
        Some(labels) => array.labels(labels).ids(ids).into(),
        None => array.ids(ids).into(),
    }
}

impl Source<'_, f64> {
    /// The probabilities, without a copy.
    pub(crate) fn input(&self) -> Input<'_, f64> {
        match self {
            Self::File(path) => path.into(),
            Self::Memory(values, labels, ids) => named(Array::new(view(values)), labels, ids),
        }
    }
}

/// Whether a file has this column. `None` for a data set's name, and for a pipe, which can be read only once.
#[pyfunction]
pub(crate) fn has_column(
    py: Python<'_>,
    path: PathBuf,
    name: String,
    arguments: Arguments<'_>,
) -> PyResult<Option<bool>> {
    if !DataFolder::is_table(&path) || !(path.is_file() || path.is_dir()) {
        return Ok(None);
    }
    let mut options = arguments.read_options()?.data;
    options.shared = true;
    call(py, |_| Ok(Some(TableReader::open(&path, &options.table())?.find_all(&[name]).is_ok())))
}

pub(crate) enum Predictions {
    File(PathBuf),
    Memory(Array2<Answer>, Option<Vec<String>>, Identifiers),
}

impl Predictions {
    /// The numbers are positions if `is_ranked`. The caller has checked their range.
    pub(crate) fn new(source: Source<'_, i32>, is_ranked: bool) -> Self {
        let answer = |code: i32| match u32::try_from(code) {
            Ok(position) if is_ranked => Answer::Position(position),
            Ok(code) => Answer::Label(code == 1),
            Err(_) => Answer::Abstain,
        };
        match source {
            Source::File(path) => Self::File(path),
            Source::Memory(codes, labels, ids) => Self::Memory(view(&codes).mapv(answer), labels, ids),
        }
    }

    pub(crate) fn input(&self) -> Input<'_, Answer> {
        match self {
            Self::File(path) => path.into(),
            Self::Memory(answers, labels, ids) => named(Array::new(answers.view()), labels, ids),
        }
    }
}

pub(crate) enum Truth {
    File(PathBuf),
    Named(Labels, Identifiers),
    Unnamed(Array2<Option<bool>>),
}

impl Truth {
    pub(crate) fn new(source: Source<'_, i8>) -> PyResult<Self> {
        Ok(match source {
            Source::File(path) => Self::File(path),
            Source::Memory(codes, None, _) => Self::Unnamed(true_labels(&codes)),
            Source::Memory(codes, Some(names), ids) => Self::Named(named_labels(names, &codes)?, ids),
        })
    }

    pub(crate) fn source(&self) -> TruthSource<'_> {
        match self {
            Self::File(path) => TruthSource::File(path),
            Self::Named(labels, ids) => TruthSource::Labels(labels, Some(ids)),
            Self::Unnamed(values) => TruthSource::Array(values),
        }
    }
}

pub(crate) fn true_labels(codes: &PyReadonlyArray2<'_, i8>) -> Array2<Option<bool>> {
    let codes = codes.as_array();
    Array2::from_shape_fn(codes.dim(), |cell| (codes[cell] != ABSTAIN).then_some(codes[cell] == 1))
}

pub(crate) fn named_labels(names: Vec<String>, codes: &PyReadonlyArray2<'_, i8>) -> PyResult<Labels> {
    Labels::new(names, true_labels(codes)).map_err(|error| DataError::new_err(error.to_string()))
}

pub(crate) fn label_code(label: Option<bool>) -> i8 {
    label.map_or(ABSTAIN, i8::from)
}

/// For any loss but rank, whose positions may not fit.
pub(crate) fn byte_code(answer: Answer) -> i8 {
    if answer == Answer::Abstain { ABSTAIN } else { i8::from(answer == Answer::Label(true)) }
}

pub(crate) fn wide_code(answer: Answer) -> i32 {
    match answer {
        Answer::Position(position) => position.cast_signed(),
        other => byte_code(other).into(),
    }
}
