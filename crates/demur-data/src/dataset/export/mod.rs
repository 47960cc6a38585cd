//! A data set written out again, in any format.

mod arff;
mod libsvm;
mod table;

use std::path::{Path, PathBuf};

use demur_core::{Column, ColumnKind, Warning, WarningKind};

use super::Dataset;
use crate::{Dialect, Error, Format};

/// The name that pandas gives to an index that has none, for formats in which every column needs a name.
const INDEX_NAME: &str = "__index_level_0__";

/// How a data set is [saved](Dataset::save).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SaveOptions {
    /// The delimiter and the decimal mark of CSV.
    pub dialect: Dialect,
    /// That LIBSVM never gets the line `rows features labels`, which scikit-learn cannot read.
    pub no_header: bool,
}

impl Dataset {
    /// Every file that [`save`](Self::save) may write for this path. It is an error if that names no format.
    pub fn files_to_save(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        let path = path.as_ref();
        let mut files = vec![path.to_owned()];
        if format_to_save(path)? == Format::Arff {
            files.push(arff::label_file_for(path));
        }
        Ok(files)
    }

    /// Writes the identifiers, the features and the labels, in this order, in the format that the extension
    /// names. ARFF gets a MULAN file beside it; `.gz` or `.bz2` compresses; `-` is CSV on standard output.
    ///
    /// Gives notes on what the format cannot hold.
    pub fn save(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<Vec<Warning>, Error> {
        let path = path.as_ref();
        let (files, mut notes) = match format_to_save(path)? {
            Format::Arff => self.save_arff(path)?,
            Format::Libsvm => self.save_libsvm(path, options.no_header)?,
            format => self.save_table(path, format, options.dialect)?,
        };
        if let Some(rows) = self.test_start {
            notes.push(format!("the split is dropped; the first {rows} rows are those for training").into());
        }
        if self.folds.is_some() {
            notes.push("the fold numbers are dropped".into());
        }
        let notes = notes.into_iter().map(|note| Warning::new(WarningKind::Writing, note));
        Ok(notes.chain(crate::files::commit_together(files)?).collect())
    }

    fn id_names(&self, format: Format) -> impl Iterator<Item = &str> {
        let needs_name = !matches!(format, Format::Csv | Format::Tsv | Format::Workbook);
        self.ids.names.iter().map(move |name| if needs_name && name.is_empty() { INDEX_NAME } else { name })
    }

    /// The nominal features whose categories pass `test`.
    fn nominal_names(&self, test: impl Fn(&[String]) -> bool) -> Vec<&str> {
        let chosen = |column: &&Column| matches!(&column.kind, ColumnKind::Nominal(names) if test(names));
        self.features.columns().iter().filter(chosen).map(|column| column.name.as_str()).collect()
    }
}

fn format_to_save(path: &Path) -> Result<Format, Error> {
    if path == Path::new("-") {
        return Ok(Format::Csv);
    }
    Format::to_write(path).ok_or_else(|| {
        Error::Invalid(format!(
            "{} names no format that demur writes; end it with .arff, .csv, .tsv, .parquet, .jsonl, .xlsx or .svm",
            path.display()
        ))
    })
}
