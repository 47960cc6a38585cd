//! Where decisions go.

use std::path::{Path, PathBuf};

use demur_core::{Argument, message, quote};
use demur_data::{DataOptions, Dialect, TableReader};

use super::sheet::ReviewSheet;
use crate::Error;
use crate::context::Context;
use crate::matching::ReadOptions;
use crate::matching::read::files_of;

/// Where decisions go. Each file is of the format that its extension names.
#[derive(Clone, Debug)]
pub struct Outputs {
    /// The table of decisions; `-`, the default, is standard output, and an empty path writes none.
    pub decisions: PathBuf,
    /// Whether it has the columns `applied` and `to_review`, with lists of names, in place of one for each label.
    pub lists: bool,
    /// The list of the abstained labels.
    pub review_queue: Option<PathBuf>,
    /// What stands for an abstention in CSV and TSV; `?` by default. In Parquet it is null.
    pub abstain_as: String,
    /// The sheet for a reviewer to fill in.
    pub review_sheet: Option<ReviewSheet>,
    /// Whether CSV takes the delimiter and the decimal mark of the input, if that is delimited text.
    pub same_dialect: bool,
    /// Whether the [summary](crate::Summary::decisions) is to have the decisions too, so that memory grows with them.
    pub keep_decisions: bool,
    /// What is written, if CSV takes those of the input.
    pub(crate) dialect: Dialect,
    /// How the input is read, and with it a table whose columns the sheet shows.
    pub(crate) reading: DataOptions,
}

impl Default for Outputs {
    fn default() -> Self {
        Self {
            decisions: "-".into(),
            lists: false,
            review_queue: None,
            abstain_as: "?".into(),
            review_sheet: None,
            same_dialect: false,
            keep_decisions: false,
            dialect: Dialect::default(),
            reading: DataOptions::default(),
        }
    }
}

impl Outputs {
    /// Refuses outputs that would replace one of the files that are read.
    pub(crate) fn refuse_overwrite(&self, context: &Context<'_>) -> Result<(), Error> {
        context.add_inputs(self.review_sheet.as_ref().and_then(|sheet| sheet.show_from.as_ref()?.path()));
        context.refuse_overwrite(self.paths())
    }

    /// `options`, set to hand on the rows of a pipe as they come if the decisions go to one too.
    pub(crate) fn streaming(&self, options: &ReadOptions) -> ReadOptions {
        let mut options = options.clone();
        options.data.live |= self.decisions == Path::new("-");
        options
    }

    /// These outputs for the rows of this table, none of whose files they may replace.
    pub(crate) fn for_input(
        &self,
        table: &TableReader,
        options: &DataOptions,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        context.add_inputs(files_of(table, options));
        self.refuse_overwrite(context)?;
        let mut outputs = self.clone();
        outputs.dialect = table.dialect().filter(|_| self.same_dialect).unwrap_or_default();
        outputs.reading = options.table().into();
        outputs.reading.live = false;
        Ok(outputs)
    }

    /// Refuses a column for each label where so many sparse rows would fill a disk with zeros.
    pub(super) fn refuse_absurd_size(&self, rows: usize, labels: usize) -> Result<(), Error> {
        /// About 2 GB of CSV.
        const MAX_CELLS: usize = 1_000_000_000;
        if self.lists || self.table().is_none() || rows.saturating_mul(labels) <= MAX_CELLS {
            return Ok(());
        }
        let fault = format!(
            "{rows} rows with a column for each of {labels} labels make over {MAX_CELLS} answers, nearly all 0"
        );
        Err(Error::usage(message![fault, "; write the labels that matter with ", Argument::Lists]))
    }

    pub(super) fn table(&self) -> Option<&PathBuf> {
        Some(&self.decisions).filter(|path| !path.as_os_str().is_empty())
    }

    fn paths(&self) -> Vec<&Path> {
        let sheet = self.review_sheet.as_ref().map(|sheet| &sheet.path);
        [self.table(), self.review_queue.as_ref(), sheet]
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
            return Err(Error::usage(format!(
                "{mark} would read as an answer; mark abstentions with ?, NA or -1"
            )));
        }
        let paths = self.paths();
        for (position, &path) in paths.iter().enumerate() {
            let clashes =
                |&other: &&Path| demur_data::files::is_same_file(path, other) || path == "-" && other == "-";
            if paths[..position].iter().any(clashes) {
                return Err(Error::usage("the decisions, the review queue and the sheet need a file each"));
            }
        }
        self.review_sheet.as_ref().map_or(Ok(()), ReviewSheet::check)
    }
}
