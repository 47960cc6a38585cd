use crate::input::Table;
use crate::{Input, Policy};
use demur_core::{Argument, Message, Observer, Silent, Warning, message};
use std::path::{Path, PathBuf};

use demur_core::quote;
use demur_data::{Batch, DataOptions, Identifiers, TableReader, Texts};
use ndarray::Array2;

use crate::Error;
use crate::columns::{Columns, Content};

/// What the numbers in a file of probabilities are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Probabilities, from 0 to 1.
    #[default]
    Probabilities,
    /// Log-odds, which go through the logistic function.
    Logits,
}

impl Scale {
    pub(crate) fn content(self) -> Content<'static> {
        if self == Self::Logits { Content::Logits } else { Content::Probabilities }
    }

    /// These columns of a batch as checked probabilities.
    pub(crate) fn read(self, batch: &Batch, columns: &[usize]) -> Result<Array2<f64>, Error> {
        let mut values = batch.numbers(columns)?;
        if self == Self::Logits {
            values.mapv_inplace(logistic);
        }
        match values.iter().position(|p| !(0.0..=1.0).contains(p)) {
            None => Ok(values),
            Some(index) => {
                let (row, label) = (index / columns.len(), index % columns.len());
                let message = diagnose(&batch.text(row, columns[label]), &values, row, label);
                Err(batch.error(row, columns[label], message).into())
            }
        }
    }
}

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Why a value is no probability, going by the values around it.
#[cold]
fn diagnose(text: &str, values: &Array2<f64>, row: usize, label: usize) -> Message {
    if values[[row, label]].is_nan() {
        let cell = if text.is_empty() {
            "the cell is empty".into()
        } else {
            format!("{} is no number", quote(text))
        };
        return format!("{cell}; every label needs a probability in every row").into();
    }
    let outside = |p: &&f64| **p < 0.0 || **p > 1.0;
    let (all, column) = (values.iter().filter(outside).count(), values.column(label));
    let in_column = column.iter().filter(outside).count();
    let advice = if all == in_column && column.iter().all(|&p| p.fract() == 0.0 && p >= 0.0) {
        message!["if this column identifies the rows, name it with ", Argument::Id]
    } else if all * 5 < values.len() {
        "correct it".into()
    } else if values.iter().any(|&p| p < 0.0) {
        message!["the values look like logits, for which there is ", Argument::Logits]
    } else {
        message![
            "if the values are logits, give ",
            Argument::Logits,
            "; if they are percentages, write them as 93% or 0.93"
        ]
    };
    message![quote(text), " is no probability, which lies between 0 and 1; ", advice]
}

impl<'a> Input<'a, f64> {
    /// The probabilities of the `wanted` labels, or else of all.
    pub(crate) fn read(
        self,
        wanted: Option<&[String]>,
        options: &DataOptions,
        scale: Scale,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Table<'a, f64>, Error> {
        match self {
            Self::File(path) => {
                let mut reader = TableReader::open(path, &options.table())?;
                let columns = Columns::settle(&mut reader, wanted, options, scale.content())?;
                read_all(
                    &mut reader,
                    &columns,
                    |batch| scale.read(batch, &columns.labels),
                    warnings,
                    observer,
                )
            }
            Self::Array(array) => {
                let mut table = array.table("the probabilities", wanted)?;
                if scale == Scale::Logits {
                    table.values = table.values.mapv(logistic).into();
                }
                Ok(table)
            }
        }
    }

    /// The probabilities to decide under `policy`; see [`Columns::for_policy`].
    pub(crate) fn read_for(
        self,
        policy: &Policy,
        options: &DataOptions,
        scale: Scale,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Table<'a, f64>, Error> {
        let Self::File(path) = self else {
            return self.read(policy.labels.as_deref(), options, scale, warnings, observer);
        };
        let mut reader = TableReader::open(path, &options.table())?;
        let columns = Columns::for_policy(&mut reader, policy, options, scale.content())?;
        read_all(&mut reader, &columns, |batch| scale.read(batch, &columns.labels), warnings, observer)
    }
}

/// A whole file of probabilities: one column for each label, beside any identifiers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probabilities {
    /// The file, for messages.
    pub path: PathBuf,
    /// The labels' names.
    pub labels: Vec<String>,
    /// Rows × labels, each from 0 to 1.
    pub values: Array2<f64>,
    /// Every other column, as text. `row`, `repeat` and `fold` are among them, if the file has them.
    pub ids: Identifiers,
    /// What the user should be told about the reading.
    pub warnings: Vec<String>,
    /// The same, with their hints as types.
    pub typed_warnings: Vec<Warning>,
}

impl Probabilities {
    /// Reads a table of any format, or standard input for `-`.
    ///
    /// The labels are those that `options` chooses, or else the `wanted` ones in that order, or else the columns
    /// that look like labels.
    pub fn read(
        path: impl AsRef<Path>,
        wanted: Option<&[String]>,
        options: &DataOptions,
        scale: Scale,
    ) -> Result<Self, Error> {
        let mut typed_warnings = Vec::new();
        let Table { path, labels, ids, values, .. } =
            Input::File(path.as_ref()).read(wanted, options, scale, &mut typed_warnings, &Silent)?;
        let warnings = Warning::texts(&typed_warnings);
        Ok(Self { path, labels, values: values.into_owned(), ids, warnings, typed_warnings })
    }

    /// An identifier column, such as `row`, `repeat` or `fold`, as whole numbers; `None` if there is none.
    pub fn whole_numbers(&self, name: &str) -> Result<Option<Vec<usize>>, Error> {
        whole_numbers(&self.path, &self.ids, name)
    }
}

pub(crate) fn id_column<'a>(ids: &'a Identifiers, name: &str) -> Option<&'a Texts> {
    ids.names.iter().position(|id| id == name).map(|position| &ids.columns[position])
}

pub(crate) fn whole_numbers(path: &Path, ids: &Identifiers, name: &str) -> Result<Option<Vec<usize>>, Error> {
    let parse = |(row, text): (usize, &str)| {
        text.strip_suffix(".0").unwrap_or(text).parse().map_err(|_| {
            let (name, text) = (quote(name), quote(text));
            Error::file(
                path,
                format!("row {} has {text} in the column {name}, which must hold whole numbers", row + 1),
            )
        })
    };
    id_column(ids, name).map(|cells| cells.iter().enumerate().map(parse).collect()).transpose()
}

/// The identifiers and the label cells of all remaining rows, of which there must be some.
pub(crate) fn read_all<'a, T: Send>(
    reader: &mut TableReader,
    columns: &Columns,
    cells: impl Fn(&Batch) -> Result<Array2<T>, Error> + Sync,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<Table<'a, T>, Error> {
    warnings.extend_from_slice(&columns.warnings);
    let mut ids = Identifiers::default();
    ids.names = columns.id_columns.iter().map(|id| id.name.clone()).collect();
    ids.columns = vec![Texts::default(); ids.names.len()];
    let mut values = Vec::new();
    reader.map_batches(
        |batch| {
            observer.go_on()?;
            Ok::<_, Error>((columns.id_cells(&batch), cells(&batch)?))
        },
        |(id_cells, matrix)| {
            ids.columns.iter_mut().zip(&id_cells).for_each(|(all, cells)| all.extend(cells.iter()));
            values.extend(matrix);
            Ok(())
        },
    )?;
    if values.is_empty() {
        return Err(reader.error("there are no rows below the header").into());
    }
    let shape = (values.len() / columns.labels.len(), columns.labels.len());
    let values = Array2::from_shape_vec(shape, values).expect("whole rows were added").into();
    Ok(Table { path: reader.path().to_owned(), labels: columns.names.clone(), is_named: true, ids, values })
}
