//! Where decisions go, and the names that those tables keep for themselves.

use std::path::{Path, PathBuf};

use demur_core::quote;
use demur_data::ColumnType;

use crate::Error;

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

/// Where decisions go. Each file is CSV, TSV or Parquet by its extension.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// The table of decisions; `-`, the default, is standard output.
    pub decisions: PathBuf,
    /// The list of the abstained labels.
    pub review_queue: Option<PathBuf>,
    /// What stands for an abstention in CSV and TSV; `?` by default. In Parquet it is null.
    pub abstain_as: String,
}

impl Default for Outputs {
    fn default() -> Self {
        Self { decisions: "-".into(), review_queue: None, abstain_as: "?".into() }
    }
}

impl Outputs {
    /// Refuses outputs that would replace one of the files that are read.
    pub fn keep_apart_from<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Error> {
        let inputs: Vec<&Path> = inputs.into_iter().collect();
        for output in std::iter::once(&self.decisions).chain(&self.review_queue) {
            demur_files::refuse_overwrite(output, &inputs)?;
        }
        Ok(())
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
        let stream = Path::new("-");
        let clashes = |queue: &PathBuf| {
            demur_files::is_same_file(queue, &self.decisions) || queue == stream && self.decisions == stream
        };
        if self.review_queue.as_ref().is_some_and(clashes) {
            return Err(Error::Options("the decisions and the review queue need a file each".into()));
        }
        Ok(())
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
