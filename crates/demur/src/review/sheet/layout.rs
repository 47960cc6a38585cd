//! The columns of a review sheet, and what a line has in each.

use std::borrow::Cow;
use std::path::Path;

use demur_data::files::FinishedFile;
use demur_data::{ColumnType, Dialect, Identifiers, TableWriter, simplified};

use self::SheetColumn::{Id, Label, Own};
use super::line::{Line, Suggestion};
use crate::Error;
use crate::matching::own_columns::{
    APPLIED, BLANKS_MEAN_NO, PRIORITY, REASON, ROW_CHECK, ROW_NUMBER, SHEET_COLUMNS, SUGGESTS, TO_ANSWER,
    YOUR_TAGS, refuse_clash,
};
use crate::matching::provenance::EVERY_LABEL;

/// With more labels than this, a workbook has no column for each, nor has any sheet of sparse rows.
pub(super) const MAX_LABEL_COLUMNS: usize = 1_000;

#[derive(Clone, Copy)]
pub(super) enum SheetColumn {
    Id(usize),
    Label(usize),
    /// One of [`SHEET_COLUMNS`].
    Own(&'static str),
}

pub(super) enum SheetCell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    /// For the reviewer.
    Blank,
}

pub(super) struct Layout<'a> {
    pub(super) ids: &'a Identifiers,
    pub(super) labels: &'a [String],
    pub(super) lines: &'a [Line],
    /// A workbook's suggestions are bare probabilities, likeliest first. A tuned policy may guess no at 70 %, which a
    /// person would misread.
    pub(super) is_workbook: bool,
}

impl Layout<'_> {
    /// The columns of CSV and TSV, in the order that scripts rely on.
    fn text_columns(&self, is_sparse: bool) -> Vec<SheetColumn> {
        let mut columns: Vec<SheetColumn> = (0..self.ids.names.len()).map(Id).collect();
        columns.extend([REASON, TO_ANSWER, APPLIED, SUGGESTS].map(Own));
        if is_sparse && self.labels.len() > MAX_LABEL_COLUMNS {
            columns.push(Own(YOUR_TAGS));
        } else {
            columns.extend((0..self.labels.len()).map(Label));
            columns.push(Own(BLANKS_MEAN_NO));
        }
        columns.extend([PRIORITY, ROW_NUMBER, ROW_CHECK].map(Own));
        columns
    }

    pub(super) fn name(&self, column: SheetColumn) -> &str {
        match column {
            Id(id) => &self.ids.names[id],
            Label(label) => &self.labels[label],
            Own(name) => name,
        }
    }

    /// The cell of the line at this position.
    pub(super) fn cell(&self, position: usize, column: SheetColumn) -> SheetCell<'_> {
        let line = &self.lines[position];
        let list = |labels: Vec<usize>| SheetCell::Text(list_of(self.labels, labels.into_iter()).into());
        match column {
            Id(id) => SheetCell::Text(self.ids.columns[id][position].into()),
            Own(REASON) => SheetCell::Text(line.reason.text().into()),
            Own(TO_ANSWER) if line.reason.is_audit => SheetCell::Text(EVERY_LABEL.into()),
            Own(TO_ANSWER) => {
                let applied = line.applied.iter().copied().filter(|_| line.reason.is_applied);
                list(applied.chain(self.suggestions(line).iter().map(|open| open.label)).collect())
            }
            // An auditor who sees demur's answers tends to agree with them.
            Own(APPLIED) if line.reason.is_drawn() => list(Vec::new()),
            Own(APPLIED) => list(line.applied.clone()),
            Own(SUGGESTS) => {
                let texts: Vec<String> =
                    self.suggestions(line).iter().map(|suggestion| self.suggest(suggestion)).collect();
                SheetCell::Text(texts.join(", ").into())
            }

            Own(PRIORITY) => SheetCell::Number((line.priority * 1e4).round() / 1e4 + 0.0),
            Own(ROW_NUMBER) => SheetCell::Number((line.row + 1) as f64),
            Own(ROW_CHECK) => SheetCell::Text(line.check.as_str().into()),
            _ => SheetCell::Blank,
        }
    }

    fn suggestions<'b>(&self, line: &'b Line) -> Vec<&'b Suggestion> {
        let mut suggestions = Vec::from_iter(&line.suggestions);
        if self.is_workbook {
            suggestions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        }
        suggestions
    }

    fn suggest(&self, suggestion: &Suggestion) -> String {
        let answer = match suggestion.applies {
            _ if self.is_workbook => "",
            true => ": yes",
            false => ": no",
        };
        let percent = (100.0 * suggestion.probability).round_ties_even() as u8;
        format!("{}{answer} ({percent}%)", self.labels[suggestion.label])
    }

    /// Writes the sheet as CSV or TSV.
    pub(super) fn write_text(
        &self,
        path: &Path,
        dialect: Dialect,
        is_sparse: bool,
    ) -> Result<FinishedFile, Error> {
        const BATCH_LINES: usize = 1024;
        let columns = self.text_columns(is_sparse);
        let kind = |column: SheetColumn| match column {
            Own(PRIORITY) | Own(ROW_NUMBER) => ColumnType::Float,
            _ => ColumnType::Text,
        };
        let header = columns.iter().map(|&column| (self.name(column), kind(column)));
        let mut writer = TableWriter::create_in(path, header, dialect)?;
        for first in (0..self.lines.len()).step_by(BATCH_LINES) {
            let mut rows = writer.rows();
            for line in first..self.lines.len().min(first + BATCH_LINES) {
                for &column in &columns {
                    match self.cell(line, column) {
                        SheetCell::Text(text) if !text.is_empty() => rows.text(&text),
                        SheetCell::Number(number) => rows.float(number),
                        _ => rows.null(),
                    }
                }
            }
            writer.write(rows)?;
        }
        Ok(writer.complete()?)
    }
}

/// The names of some labels, as a cell has them.
pub(crate) fn list_of(labels: &[String], chosen: impl Iterator<Item = usize>) -> String {
    chosen.map(|label| labels[label].as_str()).collect::<Vec<_>>().join(", ")
}

/// Refuses the names that a sheet keeps for itself, and a shown column that would pass for answers.
pub(super) fn check_names(labels: &[String], ids: &[String], shown: &[String]) -> Result<(), Error> {
    for (what, names) in [("a label", labels), ("an identifier", ids), ("a column to show", shown)] {
        refuse_clash(what, names, &SHEET_COLUMNS)?;
    }
    let is_like_a_label = |name: &&str| labels.iter().any(|label| simplified(label) == simplified(name));
    let like_labels = Vec::from_iter(shown.iter().map(String::as_str).filter(is_like_a_label));
    refuse_clash("a column to show", shown, &like_labels)
}
