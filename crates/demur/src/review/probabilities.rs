use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use demur_core::{Argument, Message, Observer, Silent, Warning, WarningKind, message, quote};
use demur_data::{Batch, DataOptions, Identifiers, TableReader};
use ndarray::Array2;

use crate::review::columns::Columns;
use crate::review::input::{Table, id_column};
use crate::review::look::Content;
use crate::review::read::open;
use crate::review::{Error, Input, Policy, Side};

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
}

/// Rounding, as in a sum of 32-bit numbers, leaves a probability at most this far outside 0 to 1.
const ROUNDING: f64 = 1e-4;

/// Turns numbers on a [`Scale`] into probabilities, on any number of threads.
pub(crate) struct Converter {
    scale: Scale,
    clamped: AtomicU64,
}

impl Converter {
    pub(crate) fn new(scale: Scale) -> Self {
        Self { scale, clamped: AtomicU64::new(0) }
    }

    /// These columns of a batch as checked probabilities.
    pub(crate) fn read(&self, batch: &Batch, columns: &[usize]) -> Result<Array2<f64>, Error> {
        let mut values = batch.numbers(columns)?;
        if self.scale == Scale::Logits {
            values.mapv_inplace(logistic);
        }
        if values.iter().all(is_probability) {
            return Ok(values);
        }
        values.mapv_inplace(|p| self.clamp(p));
        let Some(index) = values.iter().position(|p| !is_probability(p)) else { return Ok(values) };
        let (row, label) = (index / columns.len(), index % columns.len());
        let message = diagnose(&batch.text(row, columns[label]), &values, row, label);
        Err(batch.error(row, columns[label], message).into())
    }

    /// The same for an array.
    fn convert(&self, table: &mut Table<'_, f64>) -> Result<(), Error> {
        if self.scale == Scale::Logits {
            table.values = table.values.mapv(logistic).into();
        }
        // Without an early exit the usual case is vectorised.
        let are_probabilities = match table.values.as_slice_memory_order() {
            Some(values) => values.iter().fold(true, |all, p| all & is_probability(p)),
            None => table.values.iter().all(is_probability),
        };
        if are_probabilities {
            return Ok(());
        }
        let values = table.values.mapv(|p| self.clamp(p));
        if let Some(((row, label), value)) = values.indexed_iter().find(|(_, p)| !is_probability(p)) {
            let place = format!("row index {row}, column {}: ", quote(&table.labels[label]));
            let fault = diagnose(&value.to_string(), &values, row, label);
            return Err(Error::file(&table.path, message![place, fault]));
        }
        table.values = values.into();
        Ok(())
    }

    fn clamp(&self, p: f64) -> f64 {
        if is_probability(&p) || !(-ROUNDING..=1.0 + ROUNDING).contains(&p) {
            return p;
        }
        self.clamped.fetch_add(1, Ordering::Relaxed);
        p.clamp(0.0, 1.0)
    }

    /// The one warning for all that was clamped.
    pub(crate) fn warning(&self) -> Option<Warning> {
        let count = self.clamped.load(Ordering::Relaxed);
        let message = format!(
            "probabilities that lie at most {ROUNDING} outside 0 to 1 are taken as 0 or 1 ({count} of them)"
        );
        (count > 0).then(|| Warning::new(WarningKind::Reading, message))
    }
}

fn is_probability(p: &f64) -> bool {
    (0.0..=1.0).contains(p)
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
    } else if all * 5 < values.len() || values.iter().all(|p| (-0.1..=1.1).contains(p)) {
        // Logits that stayed so near to 0 and 1 would say next to nothing.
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
    /// The probabilities of the `wanted` labels, or else of all, to compare with the truth.
    pub(crate) fn read_beside_truth(
        self,
        wanted: Option<&[String]>,
        options: &DataOptions,
        scale: Scale,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Table<'a, f64>, Error> {
        let settle =
            |reader: &mut TableReader| Columns::beside_truth(reader, wanted, options, scale.content());
        let mut shared = options.clone();
        shared.shared = true;
        self.read_with(wanted, &shared, settle, scale, warnings, observer)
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
        let settle = |reader: &mut TableReader| Columns::for_policy(reader, policy, options, scale.content());
        self.read_with(policy.labels.as_deref(), options, settle, scale, warnings, observer)
    }

    fn read_with(
        self,
        wanted: Option<&[String]>,
        options: &DataOptions,
        settle: impl FnOnce(&mut TableReader) -> Result<Columns, Error>,
        scale: Scale,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Table<'a, f64>, Error> {
        let converter = Converter::new(scale);
        let table = match self {
            Self::File(path) => {
                let mut reader = open(path, options, observer)?;
                let columns = settle(&mut reader)?;
                let cells = |batch: &Batch| converter.read(batch, &columns.labels);
                columns.read_all(&mut reader, wanted, cells, warnings, observer)?
            }
            Self::Array(array) => {
                let mut table = array.table("the probabilities", wanted, warnings)?;
                converter.convert(&mut table)?;
                table
            }
        };
        warnings.extend(converter.warning());
        Ok(table)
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
    spare: Vec<String>,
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
        let settle =
            |reader: &mut TableReader| Columns::for_scoring(reader, wanted, options, scale.content());
        let Table { path, labels, ids, values, spare, .. } = Input::File(path.as_ref()).read_with(
            wanted,
            options,
            settle,
            scale,
            &mut typed_warnings,
            &Silent,
        )?;
        let warnings = Warning::texts(&typed_warnings);
        Ok(Self { path, labels, values: values.into_owned(), ids, warnings, typed_warnings, spare })
    }

    /// The file's rows, for a [`RowMatcher`](crate::review::RowMatcher).
    #[doc(hidden)]
    pub fn side(&self) -> Side<'_> {
        Side::new(&self.path, self.values.nrows(), &self.ids).without(&self.spare)
    }

    /// An identifier column, such as `row`, `repeat` or `fold`, as whole numbers; `None` if there is none.
    pub fn whole_numbers(&self, name: &str) -> Result<Option<Vec<usize>>, Error> {
        whole_numbers(&self.path, &self.ids, name)
    }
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
