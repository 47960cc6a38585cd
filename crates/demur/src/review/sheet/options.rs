//! What a caller asks of a review sheet.

use std::path::PathBuf;

use demur_data::{Format, TableSource};

use crate::Error;

/// Where a review sheet goes, and what it has beside the rows that demur is unsure of.
#[derive(Clone, Debug, Default)]
pub struct ReviewSheet {
    /// The file: `.xlsx`, `.csv` or `.tsv`.
    pub path: PathBuf,
    /// The share of all rows that is drawn at random, to have all its labels answered; 0 by default.
    pub audit: f64,
    /// The number of rows with an applied label that are drawn at random, to have those labels answered. They count
    /// for precision alone.
    pub audit_applied: usize,
    /// The most lines to write. The audit comes first, and the rows that do not fit wait.
    pub max_rows: Option<usize>,
    /// Changes the draws, which otherwise depend on the rows alone.
    pub seed: u64,
    /// Columns of `show_from` that the reviewer is to see, beside the identifiers.
    pub show: Vec<String>,
    /// The table that has them.
    pub show_from: Option<TableSource>,
}

impl ReviewSheet {
    pub(super) fn is_workbook(&self) -> bool {
        Format::of(&self.path) == Some(Format::Workbook)
    }

    pub(super) fn has_audit(&self) -> bool {
        self.audit > 0.0 || self.audit_applied > 0
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let fault = if !matches!(extension.to_str(), Some("xlsx" | "csv" | "tsv")) {
            format!("{} is no review sheet; its name must end in .xlsx, .csv or .tsv", self.path.display())
        } else if !(0.0..=1.0).contains(&self.audit) {
            format!("the share to audit is {}, and must be from 0 to 1", self.audit)
        } else if self.show.is_empty() != self.show_from.is_none() {
            "to show further columns, give both their names and the table that has them".into()
        } else if self.show_from.as_ref().and_then(TableSource::path).is_some_and(|path| path == "-") {
            "the columns to show need a file, since standard input can be read only once".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }
}
