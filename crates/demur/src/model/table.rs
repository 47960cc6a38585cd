//! A model's output for a table of any length, as a table.

use std::path::Path;

use demur_core::{Features, Observer};
use demur_data::{ColumnType, DataOptions, Dialect, FeatureReader, TableReader, TableWriter};
use demur_decide::calibrate::Calibrator;
use ndarray::Array2;

use crate::Error;
use crate::matching::own_columns::SCORE_ORIGIN;
use crate::model::{Batches, Model};

/// A table that is written, but not yet in its place.
pub(crate) struct Estimates {
    pub(crate) writer: TableWriter,
    pub(crate) rows: u64,
    /// Whether training rows came only after the header was written.
    pub(crate) lacks_mark: bool,
}

impl Model {
    /// Streams this model's features out of an open table, in which they are found by name.
    ///
    /// Unless `options` names identifiers, those of the training data pass through where the table has them.
    pub(crate) fn reader(&self, table: TableReader, options: &DataOptions) -> Result<FeatureReader, Error> {
        let mut options = options.clone();
        if options.id.is_empty() {
            let passes = |name: &&String| table.position(name).is_some() && !options.ignore.contains(name);
            options.id = self.identifiers.iter().filter(passes).cloned().collect();
        }
        Ok(FeatureReader::from_table(table, &self.columns, &options)?)
    }

    /// Writes the identifiers and each label's probability, after a `further` calibrator if there is one. A credal model
    /// has `LABEL_lower` and `LABEL_upper` instead.
    ///
    /// A last column marks the scores of training rows, if it `is_known` that there are some or the first batch shows it.
    pub(crate) fn write_estimates(
        &self,
        batches: &mut Batches<'_>,
        is_known: bool,
        further: Option<&Calibrator>,
        path: &Path,
        dialect: Dialect,
        observer: &dyn Observer,
    ) -> Result<Estimates, Error> {
        let mut columns = Vec::new();
        columns.extend(batches.id_names().iter().map(|name| (name.clone(), ColumnType::Text)));
        for label in &self.labels {
            if self.options.is_credal() {
                columns.extend(["lower", "upper"].map(|end| (format!("{label}_{end}"), ColumnType::Float)));
            } else {
                columns.push((label.clone(), ColumnType::Float));
            }
        }
        let needs_mark = |features: &Features| !self.options.is_credal() && self.is_trained_on(features);
        let is_marked = is_known
            || match batches {
                Batches::File(reader) => reader.peek()?.as_ref().is_some_and(needs_mark),
                Batches::Memory(features, _) => needs_mark(features),
            };
        columns.extend(is_marked.then(|| (SCORE_ORIGIN.into(), ColumnType::Text)));
        let mut writer = TableWriter::create_in(path, columns, dialect)?;
        let blank = writer.rows();
        let (mut written, mut lacks_mark) = (0, false);
        batches.map(
            observer,
            |features, ids| {
                let mut rows = blank.clone();
                let mut estimates = self.estimates(features)?;
                if let Some(calibrator) = further {
                    estimates = calibrator.marginals(estimates.view())?;
                }
                for (row, numbers) in estimates.rows().into_iter().enumerate() {
                    ids.iter().for_each(|column| rows.text(&column[row]));
                    rows.floats(numbers.as_standard_layout().as_slice().unwrap_or_default());
                    if is_marked {
                        rows.text("training rows");
                    }
                }
                Ok::<_, Error>((rows, features.rows(), !is_marked && needs_mark(features)))
            },
            |(rows, count, are_training_rows)| {
                written += count as u64;
                lacks_mark |= are_training_rows;
                Ok(writer.write(rows)?)
            },
        )?;
        Ok(Estimates { writer, rows: written, lacks_mark })
    }

    /// Each label's probability, or its lower and its upper one side by side.
    fn estimates(&self, features: &Features) -> Result<Array2<f64>, Error> {
        if !self.options.is_credal() {
            return self.probabilities(features);
        }
        let bounds = self.bounds(features)?;
        let mut ends = Array2::zeros((bounds.nrows(), 2 * bounds.ncols()));
        for ((row, label), bounds) in bounds.indexed_iter() {
            (ends[[row, 2 * label]], ends[[row, 2 * label + 1]]) = bounds.probabilities();
        }
        Ok(ends)
    }
}
