//! Probabilities, predictions and the truth: a path, named columns, or a matrix with its names and identifiers.

use std::path::PathBuf;

use demur::demur_core::LabelRow;
use demur::demur_data::{
    self, LabelChoice, MemoryColumn, MemoryTable, TableOptions, TableSource, TextKind, Texts,
};
use demur::ndarray::{Array2, ArrayView2};
use demur::{Answer, Array, DataOptions, Identifiers, Input, LabelMatrix, Labels, ReadOptions, TruthSource};
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::call::call;
use crate::errors::{DataError, exception, wrong_argument};

/// What stands for an abstention, or for a missing truth, in an array of whole numbers.
pub(crate) const ABSTAIN: i8 = -1;

pub(crate) enum Source<'py> {
    Table(TableSource),
    Matrix(Matrix<'py>),
}

pub(crate) struct Matrix<'py> {
    name: String,
    values: Values<'py>,
    labels: Option<Vec<String>>,
    ids: Identifiers,
}

#[derive(FromPyObject)]
enum Values<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(#[pyo3(from_py_with = sparse)] LabelMatrix<'static, f64>),
}

/// A matrix from Python's `Lists`: the values, their labels, where each row's start, and the number of labels.
fn sparse(given: &Bound<'_, PyAny>) -> PyResult<LabelMatrix<'static, f64>> {
    type Positions<'py> = PyReadonlyArray1<'py, i64>;
    let (values, labels, starts, width): (PyReadonlyArray1<'_, f64>, Positions<'_>, Positions<'_>, usize) =
        given.extract()?;
    let (values, labels) = (values.as_slice()?, labels.as_slice()?);
    let mut matrix = LabelMatrix::sparse(width);
    for span in starts.as_slice()?.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
        let are_sound = |labels: &&[i64]| {
            labels.is_sorted_by(|a, b| a < b) && labels.iter().all(|&label| (label as usize) < width)
        };
        let (Some(labels), Some(values)) = (labels.get(span.clone()).filter(are_sound), values.get(span))
        else {
            return Err(DataError::new_err("the indices of the sparse matrix are damaged"));
        };
        matrix.push_row(labels.iter().map(|&label| label as usize).zip(values.iter().copied()), 0.0);
    }
    Ok(matrix)
}

impl Values<'_> {
    fn matrix(&self) -> LabelMatrix<'_, f64> {
        match self {
            Self::Dense(array) => view(array).into(),
            Self::Sparse(matrix) => matrix.view(),
        }
    }
}

/// What `Table.source` gives: the name, the columns, how many of them are the index, the matrix and the labels.
#[derive(FromPyObject)]
struct Given<'py>(
    String,
    Vec<(String, String, Bound<'py, PyAny>)>,
    usize,
    Option<Values<'py>>,
    Option<Vec<String>>,
);

impl<'py> Source<'py> {
    pub(crate) fn new(given: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(path) = given.extract::<PathBuf>() {
            return Ok(Self::Table(path.into()));
        }
        let Given(name, given, index, matrix, labels) = given.extract()?;
        let (mut columns, mut label_columns) = (Vec::new(), Vec::new());
        for (heading, kind, cells) in given {
            let wrong = |error| DataError::new_err(format!("{name}, column {heading:?}: {error}"));
            if labels.as_ref().is_some_and(|labels| labels.contains(&heading)) {
                label_columns.push(columns.len());
            }
            columns.push((heading.clone(), column(&kind, &cells).map_err(wrong)?));
        }
        let mut table = MemoryTable::new(&name, columns).map_err(exception)?;
        if let Some(values) = matrix {
            let ids = texts(&TableSource::Memory(table)).map_err(exception)?;
            return Ok(Self::Matrix(Matrix { name, values, labels, ids }));
        }
        (table.index, table.labels) = (index, labels.map(|_| label_columns));
        Ok(Self::Table(TableSource::Memory(table)))
    }

    /// For an argument that needs names for all its columns.
    pub(crate) fn table(given: &Bound<'py, PyAny>) -> PyResult<TableSource> {
        match Self::new(given)? {
            Self::Table(table) => Ok(table),
            Self::Matrix(matrix) => Err(wrong_argument(format!("{} must be a path or a frame", matrix.name))),
        }
    }

    /// Every column as text.
    pub(crate) fn identifiers(given: &Bound<'py, PyAny>) -> PyResult<Identifiers> {
        texts(&Self::table(given)?).map_err(exception)
    }

    /// The probabilities. A matrix is not copied.
    pub(crate) fn probabilities(&self) -> Input<'_, f64> {
        match self {
            Self::Table(table) => table.into(),
            Self::Matrix(matrix) => match &matrix.values {
                Values::Dense(array) => matrix.input(Array::new(view(array))),
                Values::Sparse(values) => matrix.input(Array::of_matrix(values)),
            },
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self, Self::Matrix(Matrix { values: Values::Sparse(_), .. }))
    }

    /// Calls `work` on the predictions, which are positions if `is_ranked`. In memory, -1 stands for review.
    pub(crate) fn with_predictions<T>(
        &self,
        is_ranked: bool,
        options: &ReadOptions,
        work: impl FnOnce(Input<'_, Answer>, &ReadOptions) -> PyResult<T>,
    ) -> PyResult<T> {
        match self {
            Self::Table(table @ TableSource::Memory(_)) if options.abstain_as == "?" => {
                work(table.into(), &ReadOptions { abstain_as: ABSTAIN.to_string(), ..options.clone() })
            }
            Self::Table(table) => work(table.into(), options),
            Self::Matrix(matrix) => {
                work(matrix.input(Array::of_matrix(&matrix.answers(is_ranked)?)), options)
            }
        }
    }

    /// The labels of a matrix, or of a table that has nothing else.
    pub(crate) fn labels(&self, py: Python<'_>, options: &DataOptions) -> PyResult<Labels> {
        let (table, chosen) = match self {
            Self::Matrix(matrix) => (TableSource::Memory(matrix.table().map_err(exception)?), None),
            Self::Table(table) => (table.clone(), options.labels.clone()),
        };
        // On the call's own threads, since those of a global pool would be gone after a fork.
        call(py, |_| {
            let reader = table.open(&TableOptions::default())?;
            let labels = chosen.or_else(|| Some(LabelChoice::Names(reader.names().to_vec())));
            let options =
                DataOptions { labels, label_values: options.label_values.clone(), ..Default::default() };
            Ok(demur_data::Truth::from_table(reader, &options)?.labels)
        })
    }
}

impl Matrix<'_> {
    fn input<'a, T: Clone>(&'a self, array: Array<'a, T>) -> Input<'a, T> {
        let array = array.ids(&self.ids);
        match &self.labels {
            Some(labels) => array.labels(labels).into(),
            None => array.into(),
        }
    }

    fn table(&self) -> Result<MemoryTable, demur_data::Error> {
        let values = self.values.matrix();
        let values = demur::demur_decide::Error::check_dense(&values).map_err(|_| {
            demur_data::Error::Invalid(format!(
                "{}: so large a sparse matrix may have only 0, 1 and NaN",
                self.name
            ))
        })?;
        let numbered = || (1..=values.ncols()).map(|number| format!("y{number}")).collect();
        let names: Vec<String> = self.labels.clone().unwrap_or_else(numbered);
        if names.len() != values.ncols() {
            let fault =
                format!("{}: there are {} columns for {} labels", self.name, values.ncols(), names.len());
            return Err(demur_data::Error::Invalid(fault));
        }
        let columns = values.columns().into_iter().map(|column| MemoryColumn::numbers(column.to_vec()));
        MemoryTable::new(&self.name, names.into_iter().zip(columns).collect())
    }

    fn answers(&self, is_ranked: bool) -> PyResult<LabelMatrix<'static, Answer>> {
        let values = self.values.matrix();
        let (first, last) = if is_ranked { (1, values.ncols() as u32) } else { (0, 1) };
        let is_open = |code: f64| code.is_nan() || code == f64::from(ABSTAIN);
        let is_valid = |code: f64| is_open(code) || f64::from((code as u32).clamp(first, last)) == code;
        if let Some((row, label, code)) = first_invalid(&values, is_valid) {
            return Err(DataError::new_err(format!(
                "{}: row index {row}, column index {label} has {code}; give a whole number from {first} to {last}, \
                 or -1 or NaN for review",
                self.name
            )));
        }
        Ok(values.map(|code| match code {
            _ if is_open(code) => Answer::Abstain,
            _ if is_ranked => Answer::Position(code as u32),
            _ => Answer::Label(code == 1.0),
        }))
    }
}

/// The row, the label and the value of the first that is not valid.
fn first_invalid(
    values: &LabelMatrix<'_, f64>,
    is_valid: impl Fn(f64) -> bool + Copy,
) -> Option<(usize, usize, f64)> {
    let invalid = |(at, row): (usize, LabelRow<'_, f64>)| {
        row.find(move |value| !is_valid(value)).next().map(|label| (at, label, row.get(label)))
    };
    values.rows().enumerate().find_map(invalid)
}

/// The truth, in a form that threads can share.
pub(crate) enum Truth {
    Table(TableSource),
    Named(Labels, Identifiers),
    Unnamed(Array2<Option<bool>>),
    Sparse(LabelMatrix<'static, Option<bool>>, Option<Vec<String>>, Identifiers),
}

impl Truth {
    pub(crate) fn new(given: &Bound<'_, PyAny>, options: &ReadOptions) -> PyResult<Self> {
        let source = Source::new(given)?;
        let is_label_value = |value: f64| value == 0.0 || value == 1.0 || value.is_nan();
        let labels = || source.labels(given.py(), &options.data);
        Ok(match &source {
            Source::Table(table) => Self::Table(table.clone()),
            // Any other values are read, or refused, as those of a table are.
            Source::Matrix(Matrix { values: Values::Sparse(values), labels, ids, .. })
                if options.data.label_values.is_none() && first_invalid(values, is_label_value).is_none() =>
            {
                Self::Sparse(
                    values.map(|value| (!value.is_nan()).then_some(value == 1.0)),
                    labels.clone(),
                    ids.clone(),
                )
            }
            Source::Matrix(Matrix { labels: None, .. }) => Self::Unnamed(labels()?.values().to_owned()),
            Source::Matrix(matrix) => Self::Named(labels()?, matrix.ids.clone()),
        })
    }

    pub(crate) fn source(&self) -> TruthSource<'_> {
        match self {
            Self::Table(table) => table.into(),
            Self::Named(labels, ids) => Array::new(labels.values()).labels(labels.names()).ids(ids).into(),
            Self::Unnamed(values) => values.into(),
            Self::Sparse(values, labels, ids) => labels
                .iter()
                .fold(Array::of_matrix(values).ids(ids), |array, names| array.labels(names))
                .into(),
        }
    }
}

/// A column from what `_frames.typed` gives.
fn column(kind: &str, cells: &Bound<'_, PyAny>) -> PyResult<MemoryColumn> {
    let texts = |kind| Ok(MemoryColumn::texts(&cells.extract::<Vec<Option<PyBackedStr>>>()?, kind));
    match kind {
        _ if let Some(kind) = kind.strip_prefix("categorical ") => Ok(column(kind, cells)?.categorical()),
        "numbers" => Ok(match (cells.extract::<PyReadonlyArray1<'_, f64>>(), cells.extract()) {
            (Ok(numbers), _) => MemoryColumn::numbers(numbers.as_array().to_vec()),
            (_, Ok::<PyReadonlyArray1<'_, i64>, _>(whole)) => {
                MemoryColumn::integers(whole.as_array().iter().map(|&number| Some(number)))
            }
            _ => MemoryColumn::integers(cells.extract::<Vec<Option<i64>>>()?),
        }),
        "lists" => Ok(MemoryColumn::lists(&cells.extract::<Vec<_>>()?)),
        "vectors" => Ok(MemoryColumn::vectors(&cells.extract::<Vec<_>>()?)),
        "text" => texts(TextKind::Plain),
        "times" => texts(TextKind::Times),
        "records" => texts(TextKind::Records),
        _ => texts(TextKind::Untyped),
    }
}

fn texts(table: &TableSource) -> Result<Identifiers, demur_data::Error> {
    let mut reader = table.open(&TableOptions::default())?;
    let names = reader.names().to_vec();
    let mut columns = vec![Texts::default(); names.len()];
    while let Some(batch) = reader.next_batch()? {
        for (column, cells) in columns.iter_mut().enumerate() {
            cells.extend((0..batch.rows()).map(|row| batch.text(row, column)));
        }
    }
    Ok(Identifiers { names, columns })
}

/// An empty slice of a NumPy array keeps its parent's strides, which ndarray refuses to copy.
pub(crate) fn view<'a, T: Element>(array: &'a PyReadonlyArray2<'_, T>) -> ArrayView2<'a, T> {
    let view = array.as_array();
    if view.is_empty() { ArrayView2::from_shape(view.dim(), &[]).unwrap_or(view) } else { view }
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
