//! Where decisions go, and the names that those tables keep for themselves.

use std::path::{Path, PathBuf};

use demur_core::quote;
use demur_data::{ColumnType, DataOptions, Dialect, TableReader};

use crate::review::read::files_of;
use crate::review::{Error, ReviewSheet};

/// The columns that follow the labels in a table of decisions.
pub(crate) const RESULT_COLUMNS: [(&str, ColumnType); 2] =
    [("abstained", ColumnType::Integer), ("expected_loss", ColumnType::Float)];
/// The columns that follow the identifiers in a review queue.
pub(crate) const QUEUE_COLUMNS: [(&str, ColumnType); 4] = [
    ("label", ColumnType::Text),
    ("probability", ColumnType::Float),
    ("answer", ColumnType::Integer),
    ("priority", ColumnType::Float),
];

/// Where decisions go. Each file is of the format that its extension names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// The table of decisions; `-`, the default, is standard output.
    pub decisions: PathBuf,
    /// The list of the abstained labels.
    pub review_queue: Option<PathBuf>,
    /// What stands for an abstention in CSV and TSV; `?` by default. In Parquet it is null.
    pub abstain_as: String,
    /// The sheet for a reviewer to fill in.
    pub review_sheet: Option<ReviewSheet>,
    /// Whether CSV takes the delimiter and the decimal mark of the input, if that is delimited text.
    pub same_dialect: bool,
    /// What is then written.
    pub(crate) dialect: Dialect,
    /// How the input is read, and with it a table whose columns the sheet shows.
    pub(crate) reading: DataOptions,
}

impl Default for Outputs {
    fn default() -> Self {
        Self {
            decisions: "-".into(),
            review_queue: None,
            abstain_as: "?".into(),
            review_sheet: None,
            same_dialect: false,
            dialect: Dialect::default(),
            reading: DataOptions::default(),
        }
    }
}

impl Outputs {
    /// Refuses outputs that would replace one of the files that are read.
    #[doc(hidden)]
    pub fn keep_apart_from<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
        let mut inputs: Vec<&Path> = inputs.into_iter().collect();
        inputs.extend(self.review_sheet.as_ref().and_then(|sheet| sheet.show_from.as_deref()));
        for output in self.paths() {
            demur_data::files::refuse_overwrite(output, &inputs)?;
        }
        Ok(())
    }

    /// `options`, set to hand on the rows of a pipe as they come if the decisions go to one too.
    #[doc(hidden)]
    pub fn streaming(&self, options: &DataOptions) -> DataOptions {
        let mut options = options.clone();
        options.live |= self.decisions == Path::new("-");
        options
    }

    /// These outputs for the rows of this table, none of whose files they may replace.
    #[doc(hidden)]
    pub fn for_input(&self, table: &TableReader, options: &DataOptions) -> Result<Self, Error> {
        self.keep_apart_from(files_of(table, options).iter().map(PathBuf::as_path))?;
        let mut outputs = self.clone();
        outputs.dialect = table.dialect().filter(|_| self.same_dialect).unwrap_or_default();
        outputs.reading = options.table().into();
        outputs.reading.live = false;
        Ok(outputs)
    }

    /// The delimiter and the decimal mark of CSV.
    #[doc(hidden)]
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn paths(&self) -> Vec<&Path> {
        let sheet = self.review_sheet.as_ref().map(|sheet| &sheet.path);
        [Some(&self.decisions), self.review_queue.as_ref(), sheet]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
            .collect()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let mark = self.abstain_as.trim();
        let is_word = ["true", "false", "yes", "no"].iter().any(|word| mark.eq_ignore_ascii_case(word));
        if is_word || mark.parse::<f64>().is_ok_and(|number| number == 0.0 || number == 1.0) {
            let mark = quote(mark);
            return Err(Error::Options(format!(
                "{mark} would read as an answer; mark abstentions with ?, NA or -1"
            )));
        }
        let paths = self.paths();
        for (position, &path) in paths.iter().enumerate() {
            let clashes =
                |&other: &&Path| demur_data::files::is_same_file(path, other) || path == "-" && other == "-";
            if paths[..position].iter().any(clashes) {
                return Err(Error::Options(
                    "the decisions, the review queue and the sheet need a file each".into(),
                ));
            }
        }
        self.review_sheet.as_ref().map_or(Ok(()), ReviewSheet::check)
    }
}

pub(crate) fn refuse_clash(
    what: &str,
    names: &[String],
    columns: &[(&str, ColumnType)],
) -> Result<(), Error> {
    match names.iter().find(|name| columns.iter().any(|(column, _)| column == name)) {
        Some(name) => Err(Error::ReservedName { what: what.into(), name: name.clone() }),
        None => Ok(()),
    }
}
