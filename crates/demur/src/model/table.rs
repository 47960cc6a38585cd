//! A model's output for a table of any length, as a table.

use std::path::Path;

use demur_core::{Features, Observer};
use demur_data::{ColumnType, DataOptions, Dialect, FeatureReader, TableReader, TableWriter};
use demur_decide::calibrate::Calibrator;
use ndarray::Array2;

use crate::Error;
use crate::matching::own_columns::SCORE_ORIGIN;
use crate::model::{Batches, Model};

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
    /// has `LABEL_lower` and `LABEL_upper` instead. Gives the number of rows.
    ///
    /// A last column marks the scores of training rows. The header is written first, so the first batch decides that.
    pub(crate) fn write_estimates(
        &self,
        batches: &mut Batches<'_>,
        further: Option<&Calibrator>,
        path: &Path,
        dialect: Dialect,
        observer: &dyn Observer,
    ) -> Result<u64, Error> {
        let mut columns = Vec::new();
        columns.extend(batches.id_names().iter().map(|name| (name.clone(), ColumnType::Text)));
        for label in &self.labels {
            if self.options.is_credal() {
                columns.extend(["lower", "upper"].map(|end| (format!("{label}_{end}"), ColumnType::Float)));
            } else {
                columns.push((label.clone(), ColumnType::Float));
            }
        }
        let is_marked = !self.options.is_credal()
            && match batches {
                Batches::File(reader) => reader.peek()?.is_some_and(|features| self.is_trained_on(&features)),
                Batches::Memory(features, _) => self.is_trained_on(features),
            };
        columns.extend(is_marked.then(|| (SCORE_ORIGIN.into(), ColumnType::Text)));
        let mut writer = TableWriter::create_in(path, columns, dialect)?;
        let blank = writer.rows();
        let mut written = 0;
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
                Ok::<_, Error>((rows, features.rows()))
            },
            |(rows, count)| {
                written += count as u64;
                Ok(writer.write(rows)?)
            },
        )?;
        observer.warn(&writer.finish()?);
        Ok(written)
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
