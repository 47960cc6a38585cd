//! Probabilities, predictions and the truth: a path, named columns, or a matrix with its names and identifiers.

use std::path::PathBuf;

use demur::demur_data::{self, LabelChoice, MemoryColumn, MemoryTable, TableOptions, TableSource, TextKind};
use demur::{
    Answer, Array, DataOptions, Decision, Identifiers, Input, LabelMatrix, Labels, PredictionSource,
    ReadOptions, TruthSource,
};
use numpy::{Element, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::call::call;
use crate::errors::{DataError, exception, wrong_argument};
use crate::matrix::{ABSTAIN, Values};

/// What Python's `Table.source` gives.
#[derive(FromPyObject)]
pub(crate) struct Given<'py> {
    name: String,
    path: Option<PathBuf>,
    /// Each one's name, kind and cells. Beside a matrix they are identifiers.
    columns: Vec<(String, String, Bound<'py, PyAny>)>,
    /// How many of the first columns are the index.
    levels: usize,
    pub(crate) matrix: Option<Values<'py>>,
    labels: Option<Vec<String>>,
}

/// A table in a form that threads can share.
pub(crate) enum Source<'a, T: Clone> {
    Table(TableSource),
    Matrix(LabelMatrix<'a, T>, Option<&'a [String]>, Identifiers),
}

impl<T: Clone> Source<'_, T> {
    pub(crate) fn input(&self) -> Input<'_, T> {
        self.view()
    }

    fn view<'a, V: From<&'a TableSource> + From<Array<'a, T>>>(&'a self) -> V {
        match self {
            Self::Table(table) => table.into(),
            Self::Matrix(values, None, ids) => Array::of_matrix(values).ids(ids).into(),
            Self::Matrix(values, Some(labels), ids) => {
                Array::of_matrix(values).ids(ids).labels(labels).into()
            }
        }
    }
}

impl Source<'_, Decision> {
    pub(crate) fn predictions(&self) -> PredictionSource<'_> {
        self.view()
    }
}

impl Source<'_, Option<bool>> {
    pub(crate) fn truth(&self) -> TruthSource<'_> {
        self.view()
    }
}

impl<'py> Given<'py> {
    /// For an argument that needs names for all its columns.
    pub(crate) fn table(&self) -> PyResult<TableSource> {
        if self.matrix.is_some() {
            return Err(wrong_argument(format!("{} must be a path or a frame", self.name)));
        }
        if let Some(path) = &self.path {
            return Ok(path.into());
        }
        let mut table = self.columns()?;
        let positions = |labels: &Vec<String>| {
            (0..self.columns.len()).filter(|&at| labels.contains(&self.columns[at].0)).collect()
        };
        (table.index, table.labels) = (self.levels, self.labels.as_ref().map(positions));
        Ok(TableSource::Memory(table))
    }

    /// Every column as text.
    pub(crate) fn identifiers(&self) -> PyResult<Identifiers> {
        let mut reader = self.columns()?.open(&TableOptions::default()).map_err(exception)?;
        let names = reader.names().to_vec();
        let mut columns = vec![demur_data::Texts::default(); names.len()];
        while let Some(batch) = reader.next_batch().map_err(exception)? {
            for (column, cells) in columns.iter_mut().enumerate() {
                cells.extend((0..batch.rows()).map(|row| batch.text(row, column)));
            }
        }
        Ok(Identifiers { names, columns })
    }

    pub(crate) fn probabilities(&self) -> PyResult<Source<'_, f64>> {
        self.source(Values::floats)
    }

    pub(crate) fn decisions(&self, options: &mut ReadOptions) -> PyResult<Source<'_, Decision>> {
        self.answers(options, false, Decision::Abstain, |code| Decision::from(code == 1))
    }

    pub(crate) fn ranking(&self, options: &mut ReadOptions) -> PyResult<Source<'_, Answer>> {
        self.answers(options, true, Answer::Abstain, Answer::Position)
    }

    /// In memory -1 stands for review, which this notes in `options`.
    fn answers<T: Copy + 'static>(
        &self,
        options: &mut ReadOptions,
        is_ranked: bool,
        abstention: T,
        decided: impl Fn(u32) -> T,
    ) -> PyResult<Source<'_, T>> {
        if self.path.is_none() && options.abstain_as == "?" {
            options.abstain_as = ABSTAIN.to_string();
        }
        self.source(|values| {
            let (first, last) = if is_ranked { (1, values.floats()?.ncols() as u32) } else { (0, 1) };
            let answer = |code: f64| match code as u32 {
                _ if code.is_nan() || code == f64::from(ABSTAIN) => Some(abstention),
                whole => (f64::from(whole.clamp(first, last)) == code).then(|| decided(whole)),
            };
            if let Some(answers) = values.decode(answer, abstention)? {
                return Ok(answers);
            }
            let codes = values.floats()?;
            let mut invalid =
                codes.rows().map(|row| row.find(|code| answer(code).is_none()).next()).enumerate();
            let place = invalid.find_map(|(row, label)| Some((row, label?)));
            let (row, label) = place.expect("one has no meaning");
            Err(self.fault(format!(
                "row index {row}, column index {label} has {}; give a whole number from {first} to {last}, \
                 or -1 or NaN for review",
                codes[[row, label]]
            )))
        })
    }

    pub(crate) fn truth(&self, py: Python<'_>, options: &ReadOptions) -> PyResult<Source<'_, Option<bool>>> {
        let label = |value: f64| match value {
            0.0 | 1.0 => Some(Some(value == 1.0)),
            _ => value.is_nan().then_some(None),
        };
        self.source(|values| match values.decode(label, None)? {
            Some(labels) if options.data.label_values.is_none() => Ok(labels),
            // Any other values are read, or refused, as those of a table are.
            _ => Ok(self.labels(py, &options.data)?.values().to_owned().into()),
        })
    }

    /// The labels of a matrix, or of a table that has nothing else.
    pub(crate) fn labels(&self, py: Python<'_>, options: &DataOptions) -> PyResult<Labels> {
        let (table, chosen) = match &self.matrix {
            Some(values) => (TableSource::Memory(self.as_columns(&values.floats()?)?), None),
            None => (self.table()?, options.labels.clone()),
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

    fn source<'a, T: Clone>(
        &'a self,
        read: impl FnOnce(&'a Values<'py>) -> PyResult<LabelMatrix<'a, T>>,
    ) -> PyResult<Source<'a, T>> {
        match &self.matrix {
            Some(values) => Ok(Source::Matrix(read(values)?, self.labels.as_deref(), self.identifiers()?)),
            None => self.table().map(Source::Table),
        }
    }

    fn columns(&self) -> PyResult<MemoryTable> {
        let mut columns = Vec::new();
        for (heading, kind, cells) in &self.columns {
            let wrong = |error| DataError::new_err(format!("{}, column {heading:?}: {error}", self.name));
            columns.push((heading.clone(), column(kind, cells).map_err(wrong)?));
        }
        MemoryTable::new(&self.name, columns).map_err(exception)
    }

    fn as_columns(&self, values: &LabelMatrix<'_, f64>) -> PyResult<MemoryTable> {
        let values = demur::demur_decide::Error::check_dense(values)
            .map_err(|_| self.fault("so large a sparse matrix may have only 0, 1 and NaN".into()))?;
        let names = self.labels.clone().unwrap_or_else(|| numbered('y', values.ncols()));
        if names.len() != values.ncols() {
            return Err(self.fault(format!(
                "there are {} columns for {} labels",
                values.ncols(),
                names.len()
            )));
        }
        let columns = values.columns().into_iter().map(|column| MemoryColumn::numbers(column.to_vec()));
        MemoryTable::new(&self.name, names.into_iter().zip(columns).collect()).map_err(exception)
    }

    fn fault(&self, fault: String) -> PyErr {
        DataError::new_err(format!("{}: {fault}", self.name))
    }
}

/// The names of labels or features that have none.
pub(crate) fn numbered(letter: char, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{letter}{number}")).collect()
}

/// A column from what `_frames.typed` gives.
fn column(kind: &str, cells: &Bound<'_, PyAny>) -> PyResult<MemoryColumn> {
    let texts = |kind| Ok(MemoryColumn::texts(&cells.extract::<Vec<Option<PyBackedStr>>>()?, kind));
    match kind {
        _ if let Some(kind) = kind.strip_prefix("categorical ") => Ok(column(kind, cells)?.categorical()),
        "floats" => {
            Ok(MemoryColumn::numbers(cells.extract::<PyReadonlyArray1<'_, f64>>()?.as_array().to_vec()))
        }
        "int8" => masked(cells).map(|(values, valid)| MemoryColumn::bytes(values, valid)),
        "int64" => masked(cells).map(|(values, valid)| MemoryColumn::integers(values, valid)),
        "joined text" => joined_texts(cells),
        "lists" => Ok(MemoryColumn::lists(&cells.extract::<Vec<_>>()?)),
        "vectors" => Ok(MemoryColumn::vectors(&cells.extract::<Vec<_>>()?)),
        "text" => texts(TextKind::Plain),
        "times" => texts(TextKind::Times),
        "records" => texts(TextKind::Records),
        _ => texts(TextKind::Untyped),
    }
}

/// Whole numbers, and whether each is present, unless all are.
fn masked<T: Element + Copy>(cells: &Bound<'_, PyAny>) -> PyResult<(Vec<T>, Option<Vec<bool>>)> {
    let (values, valid): (PyReadonlyArray1<'_, T>, Option<PyReadonlyArray1<'_, bool>>) = cells.extract()?;
    Ok((values.as_array().to_vec(), valid.map(|valid| valid.as_array().to_vec())))
}

/// From all the text, the offsets of its cells in bytes, and whether each is present.
fn joined_texts(cells: &Bound<'_, PyAny>) -> PyResult<MemoryColumn> {
    let (text, offsets, valid): (PyBackedStr, PyReadonlyArray1<'_, i64>, PyReadonlyArray1<'_, bool>) =
        cells.extract()?;
    let cell =
        |(ends, valid): (&[i64], &bool)| text.get(ends[0] as usize..ends[1] as usize).filter(|_| *valid);
    let cells = Vec::from_iter(offsets.as_slice()?.windows(2).zip(valid.as_slice()?).map(cell));
    Ok(MemoryColumn::texts(&cells, TextKind::Plain))
}
