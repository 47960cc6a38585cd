//! A model's output for a table of any length, as a table.

use std::path::Path;

use demur_core::Features;
use demur_data::{ColumnType, DataOptions, FeatureReader, TableReader, TableWriter};
use ndarray::Array2;

use crate::{Error, Model};

impl Model {
    /// Streams this model's features out of an open table, in which they are found by name.
    ///
    /// Unless `options` names identifiers, those of the training data pass through where the table has them.
    pub fn reader(&self, table: TableReader, options: &DataOptions) -> Result<FeatureReader, Error> {
        let mut options = options.clone();
        if options.id.is_empty() {
            let passes = |name: &&String| table.position(name).is_some() && !options.ignore.contains(name);
            options.id = self.identifiers.iter().filter(passes).cloned().collect();
        }
        Ok(FeatureReader::from_table(table, &self.columns, &options)?)
    }

    /// Writes the identifiers, and a column of probabilities for each label. The format goes by the extension, and
    /// `-` is standard output.
    pub fn write_probabilities(
        &self,
        reader: &mut FeatureReader,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        self.expect_probabilities()?;
        write(reader, path.as_ref(), self.labels.iter().cloned(), |features| self.probabilities(features))
    }

    /// Writes the identifiers, and a credal model's lower and upper probability of each label, as `LABEL_lower`
    /// and `LABEL_upper`.
    pub fn write_bounds(&self, reader: &mut FeatureReader, path: impl AsRef<Path>) -> Result<(), Error> {
        self.credal_chain()?;
        let names =
            self.labels.iter().flat_map(|label| ["lower", "upper"].map(|end| format!("{label}_{end}")));
        write(reader, path.as_ref(), names, |features| {
            let pairs = self.bounds(features)?.mapv(|bounds| <[f64; 2]>::from(bounds.probabilities()));
            Ok(Array2::from_shape_fn((pairs.nrows(), 2 * pairs.ncols()), |(row, at)| {
                pairs[[row, at / 2]][at % 2]
            }))
        })
    }
}

fn write(
    reader: &mut FeatureReader,
    path: &Path,
    names: impl Iterator<Item = String>,
    numbers: impl Fn(&Features) -> Result<Array2<f64>, Error> + Sync,
) -> Result<(), Error> {
    let ids = reader.id_names().iter().map(|name| (name.clone(), ColumnType::Text));
    let mut writer = TableWriter::create(path, ids.chain(names.map(|name| (name, ColumnType::Float))))?;
    let blank = writer.rows();
    reader.map_batches(
        |batch| {
            let mut rows = blank.clone();
            for (row, numbers) in numbers(&batch.features)?.rows().into_iter().enumerate() {
                batch.ids.row(row).for_each(|id| rows.text(id));
                numbers.iter().for_each(|&number| rows.float(number));
            }
            Ok::<_, Error>(rows)
        },
        |rows| Ok(writer.write(rows)?),
    )?;
    Ok(writer.finish()?)
}
