use std::path::{Path, PathBuf};

use demur_core::Features;
use demur_data::{DataOptions, Dataset, LabelChoice, TableReader, Truth};
use ndarray::Array2;

/// Reads a table of images and their labels, as a data set without features and each row's image.
///
/// The first identifier names the file. By default that is the first column, and all others are labels.
pub(crate) fn read(
    name: &str,
    table: &Path,
    folder: &Path,
    options: &DataOptions,
) -> Result<(Dataset, Vec<PathBuf>), demur_data::Error> {
    let reader = TableReader::open(table, &options.table())?;
    let mut options = options.clone();
    let named = (0..reader.names().len()).filter(|&at| !reader.is_index(at)).map(|at| &reader.names()[at]);
    let mut others = named.filter(|name| !options.ignore.contains(name)).cloned().collect::<Vec<_>>();
    options.id.extend(others.first().filter(|_| options.id.is_empty()).cloned());
    let column = options.id.first().ok_or_else(|| reader.error("it has no column of file names"))?;
    let column = reader.names()[reader.find(column)?].clone();
    others.retain(|name| *name != column && !options.id.contains(name));
    options.labels.get_or_insert(LabelChoice::Names(others));

    let Truth { ids, labels, warnings, .. } = Truth::from_table(reader, &options)?;
    let files = ids
        .names
        .iter()
        .zip(&ids.columns)
        .filter(|(name, _)| **name == column)
        .flat_map(|(_, files)| files.iter());
    let paths = files.map(|file| folder.join(file)).collect();
    let mut dataset = Dataset::new(name, Features::from(Array2::zeros((labels.rows(), 0))), labels)?;
    dataset.ids = ids;
    dataset.warnings = warnings;
    Ok((dataset, paths))
}
