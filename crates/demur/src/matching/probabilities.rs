//! Reading a model's probabilities.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use demur_core::{Argument, LabelMatrix, Message, Warning, WarningKind, message, quote, sigmoid};
use demur_data::{Batch, Format, TableReader};

use super::columns::{Columns, Wanted};
use super::input::{Input, Table};
use super::labels::Pairing;
use super::look::{Content, Look};
use super::options::{ReadOptions, Scale};
use super::read::{has_column, names_of, open_scores};
use super::truth::TruthSource;
use crate::Error;
use crate::context::Context;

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
    /// Whether a 0 stands for a label that is not listed, as in LIBSVM text, which cannot tell the two apart.
    omits_zeros: bool,
    clamped: AtomicU64,
}

impl Converter {
    pub(crate) fn new(scale: Scale, format: Option<Format>) -> Self {
        Self { scale, omits_zeros: format == Some(Format::Libsvm), clamped: AtomicU64::new(0) }
    }

    /// A batch's checked probabilities.
    pub(crate) fn read(&self, batch: &Batch, columns: &Columns) -> Result<LabelMatrix<'static, f64>, Error> {
        let mut values = match &columns.listed {
            Some(listed) => listed.numbers(batch, self.scale.unlisted())?,
            None => batch.numbers(&columns.labels)?.into(),
        };
        if self.scale == Scale::Logits {
            values = values.map(|logit| if self.omits_zeros && logit == 0.0 { 0.0 } else { sigmoid(logit) });
        }
        let Some((row, label)) = self.settle(&mut values) else { return Ok(values) };
        let column =
            columns.listed.as_ref().map_or_else(|| columns.labels[label], |listed| listed.column(label));
        Err(batch.error(row, column, diagnose(&batch.text(row, column), &values, row, label)).into())
    }

    /// Clamps what rounding has left outside 0 to 1, or gives the row and the label of the first that is no probability.
    fn settle(&self, values: &mut LabelMatrix<'_, f64>) -> Option<(usize, usize)> {
        // Without an early exit the usual case is vectorised.
        if !values.values().iter().fold(true, |all, p| all & is_probability(p)) {
            values.values_mut().iter_mut().for_each(|p| *p = self.clamp(*p));
            if let Some(position) = values.values().iter().position(|p| !is_probability(p)) {
                return Some(values.place_of(position));
            }
        }
        // A list that is missing leaves its labels without a probability.
        let is_missing = |&row: &usize| values.row(row).unlisted().is_some_and(f64::is_nan);
        (0..values.nrows())
            .filter(is_missing)
            .find_map(|row| Some((row, values.row(row).find(f64::is_nan).next()?)))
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

/// Why a value is no probability, going by the values around it.
#[cold]
fn diagnose(text: &str, matrix: &LabelMatrix<'_, f64>, row: usize, label: usize) -> Message {
    if matrix[[row, label]].is_nan() {
        let cell = if text.is_empty() { "the cell is empty".into() } else { quote(text) + " is no number" };
        return format!("{cell}; every label needs a probability in every row").into();
    }
    let outside = |p: &&f64| **p < 0.0 || **p > 1.0;
    let (values, column) = (matrix.values(), Vec::from_iter(matrix.rows().map(|row| row.get(label))));
    let all = values.iter().filter(outside).count();
    let in_column = column.iter().filter(outside).count();
    let advice = if all == in_column && column.iter().all(|&p| p.fract() == 0.0 && p >= 0.0) {
        message!["if this column identifies the rows, name it with ", Argument::Id]
    } else if all * 5 < values.len() || values.iter().all(|p| (-0.1..=1.1).contains(p)) {
        // Logits that stayed so near to 0 and 1 would say next to nothing.
        "correct it".into()
    } else if values.iter().any(|&p| p < 0.0) {
        message!["the values look like logits, for which there is ", Argument::Logits]
    } else {
        let or_percentages = "; if they are percentages, write them as 93% or 0.93";
        message!["if the values are logits, give ", Argument::Logits, or_percentages]
    };
    message![quote(text), " is no probability, which lies between 0 and 1; ", advice]
}

impl<'a> Input<'a, f64> {
    /// The probabilities of the `wanted` labels, or else of all, to compare with `truth`.
    pub(crate) fn read_beside(
        self,
        truth: TruthSource<'_>,
        wanted: Option<&[String]>,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<Table<'a, f64>, Error> {
        let mut shared = options.clone();
        shared.data.shared = true;
        let settle = |reader: &mut TableReader| {
            let mut own = options.data.clone();
            // In a table that holds both, the columns that are named as the truth are no scores.
            if own.labels.is_some()
                && let Ok(columns) = own.label_columns(reader)
                && (truth.is_file(reader.path()) || have_scores_beside(&columns, reader)?)
            {
                own.ignore.extend(names_of(reader, &columns));
                own.labels = None;
            }
            Columns::beside_truth(reader, wanted, &own, options.scale.content())
        };
        self.read_with(wanted, &shared, settle, context)
    }

    /// The probabilities to decide under a policy for the `wanted` labels; see [`Columns::to_decide`].
    pub(crate) fn read_to_decide(
        self,
        wanted: Wanted<'_>,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<Table<'a, f64>, Error> {
        let settle = |reader: &mut TableReader| Columns::to_decide(reader, wanted, options);
        self.read_with(wanted.pinned, options, settle, context)
    }

    fn read_with(
        self,
        wanted: Option<&[String]>,
        options: &ReadOptions,
        settle: impl FnOnce(&mut TableReader) -> Result<Columns, Error>,
        context: &Context<'_>,
    ) -> Result<Table<'a, f64>, Error> {
        let mut converter = Converter::new(options.scale, None);
        let table = match self.source() {
            Ok(source) => {
                let mut reader = open_scores(source, options, context)?;
                let columns = settle(&mut reader)?;
                converter = Converter::new(options.scale, Some(reader.format()));
                columns.expect_listed(&mut reader);
                columns.read_all(&mut reader, wanted, |batch| converter.read(batch, &columns), context)?
            }
            Err(array) => {
                let mut table = array.subject("the probabilities", wanted, &options.data, context)?;
                if options.scale == Scale::Logits {
                    // What a sparse array leaves out is a probability of 0 already.
                    table.values.values_mut().iter_mut().for_each(|value| *value = sigmoid(*value));
                }
                if let Some((row, label)) = converter.settle(&mut table.values) {
                    let place = format!("row index {row}, column {}: ", quote(&table.labels[label]));
                    let fault = diagnose(&table.values[[row, label]].to_string(), &table.values, row, label);
                    return Err(Error::file(&table.path, message![place, fault]));
                }
                table
            }
        };
        context.warn_all(converter.warning());
        Ok(table)
    }
}

/// Whether these columns have no fractions, and others that are named after them do, as `prob_billing` beside `billing`.
fn have_scores_beside(columns: &[usize], reader: &mut TableReader) -> Result<bool, Error> {
    let sample = reader.peek()?;
    let has_fractions =
        |&column: &usize| Look::at(sample.as_ref(), column, Content::Probabilities).has_fractions;
    let scores = names_of(reader, &Vec::from_iter((0..reader.names().len()).filter(has_fractions)));
    let names = names_of(reader, columns);
    Ok(!columns.iter().any(has_fractions) && Pairing::new(&names, &scores).matched() == names.len())
}

/// The probabilities of these labels in an outside model's file, with every other column as an identifier.
/// It must have these `ids`.
pub(crate) fn read_file(
    path: &Path,
    labels: &[String],
    ids: &[String],
    context: &Context<'_>,
) -> Result<Table<'static, f64>, Error> {
    let mut options = ReadOptions::default();
    options.data.id = ids.to_vec();
    let settle = |reader: &mut TableReader| {
        if let Some(lacking) = ids.iter().find(|name| !has_column(reader, name)) {
            let (lacking, all) = (quote(lacking), demur_core::some_of(ids));
            return Err(Error::file(
                path,
                format!("it has no column {lacking}; beside the labels, give the columns {all}"),
            ));
        }
        Columns::beside_truth(reader, Some(labels), &options.data, Content::Probabilities)
    };
    let table = Input::File(path).read_with(Some(labels), &options, settle, context)?;
    let Table { path, labels, ids, values, spare, .. } = table;
    Ok(Table { spare, ..Table::new(path, labels, ids, values.into_owned()) })
}
