//! The columns of a review sheet, and what a line has in each.

use std::borrow::Cow;
use std::path::Path;

use demur_data::files::FinishedFile;
use demur_data::{ColumnType, Dialect, Identifiers, TableWriter, simplified};

use crate::Error;
use crate::matching::own_columns::{
    APPLIED, BLANKS_MEAN_NO, PRIORITY, REASON, ROW_CHECK, ROW_NUMBER, SHEET_COLUMNS, SUGGESTS, TO_ANSWER,
    refuse_clash,
};
use crate::matching::provenance::Reason;

/// A row to open.
pub(super) struct Line {
    /// Its position among the sheet's identifiers.
    pub(super) index: usize,
    /// Its position in the input.
    pub(super) row: usize,
    pub(super) reason: Reason,
    pub(super) priority: f64,
    pub(super) check: String,
    /// The labels that the reviewer is told were applied.
    pub(super) applied: Vec<usize>,
    /// One for each abstention, by label.
    pub(super) suggestions: Vec<Suggestion>,
}

pub(super) struct Suggestion {
    pub(super) label: usize,
    pub(super) applies: bool,
    pub(super) probability: f64,
}

#[derive(Clone, Copy)]
pub(super) enum SheetColumn {
    Id(usize),
    Reason,
    ToAnswer,
    Applied,
    Suggests,
    Label(usize),
    BlanksMeanNo,
    Priority,
    RowNumber,
    RowCheck,
}

pub(super) enum SheetCell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    /// For the reviewer, who is asked to fill it in or is free to.
    Blank {
        is_asked: bool,
    },
}

pub(super) struct Layout<'a> {
    pub(super) ids: &'a Identifiers,
    pub(super) labels: &'a [String],
}

impl Layout<'_> {
    pub(super) fn columns(&self) -> Vec<SheetColumn> {
        let mut columns: Vec<SheetColumn> = (0..self.ids.names.len()).map(SheetColumn::Id).collect();
        columns.extend([
            SheetColumn::Reason,
            SheetColumn::ToAnswer,
            SheetColumn::Applied,
            SheetColumn::Suggests,
        ]);
        columns.extend((0..self.labels.len()).map(SheetColumn::Label));
        columns.extend([
            SheetColumn::BlanksMeanNo,
            SheetColumn::Priority,
            SheetColumn::RowNumber,
            SheetColumn::RowCheck,
        ]);
        columns
    }

    pub(super) fn name(&self, column: SheetColumn) -> &str {
        match column {
            SheetColumn::Id(id) => &self.ids.names[id],
            SheetColumn::Reason => REASON,
            SheetColumn::ToAnswer => TO_ANSWER,
            SheetColumn::Applied => APPLIED,
            SheetColumn::Suggests => SUGGESTS,
            SheetColumn::Label(label) => &self.labels[label],
            SheetColumn::BlanksMeanNo => BLANKS_MEAN_NO,
            SheetColumn::Priority => PRIORITY,
            SheetColumn::RowNumber => ROW_NUMBER,
            SheetColumn::RowCheck => ROW_CHECK,
        }
    }

    pub(super) fn cell<'b>(&'b self, line: &'b Line, column: SheetColumn) -> SheetCell<'b> {
        let unsure = || line.suggestions.iter().map(|suggestion| suggestion.label);
        match column {
            SheetColumn::Id(id) => SheetCell::Text(self.ids.columns[id][line.index].into()),
            SheetColumn::Reason => SheetCell::Text(line.reason.text().into()),
            SheetColumn::ToAnswer if line.reason.is_audit => SheetCell::Text("every label".into()),
            SheetColumn::ToAnswer => SheetCell::Text(list_of(self.labels, unsure()).into()),
            SheetColumn::Applied => {
                SheetCell::Text(list_of(self.labels, line.applied.iter().copied()).into())
            }
            SheetColumn::Suggests => {
                let texts: Vec<String> =
                    line.suggestions.iter().map(|suggestion| self.suggest(suggestion)).collect();
                SheetCell::Text(texts.join(", ").into())
            }
            SheetColumn::Label(label) => {
                let is_unsure =
                    line.suggestions.binary_search_by_key(&label, |suggestion| suggestion.label).is_ok();
                SheetCell::Blank { is_asked: is_unsure || line.reason.is_audit }
            }
            SheetColumn::BlanksMeanNo => SheetCell::Blank { is_asked: false },
            SheetColumn::Priority => SheetCell::Number((line.priority * 1e4).round() / 1e4 + 0.0),
            SheetColumn::RowNumber => SheetCell::Number((line.row + 1) as f64),
            SheetColumn::RowCheck => SheetCell::Text(line.check.as_str().into()),
        }
    }

    fn suggest(&self, suggestion: &Suggestion) -> String {
        let answer = if suggestion.applies { "yes" } else { "no" };
        let percent = (100.0 * suggestion.probability).round_ties_even() as u8;
        format!("{}: {answer} ({percent}%)", self.labels[suggestion.label])
    }

    /// Writes the sheet as CSV or TSV.
    pub(super) fn write_text(
        &self,
        path: &Path,
        dialect: Dialect,
        lines: &[Line],
    ) -> Result<FinishedFile, Error> {
        let columns = self.columns();
        let kind = |column: SheetColumn| match column {
            SheetColumn::Priority | SheetColumn::RowNumber => ColumnType::Float,
            _ => ColumnType::Text,
        };
        let header = columns.iter().map(|&column| (self.name(column), kind(column)));
        let mut writer = TableWriter::create_in(path, header, dialect)?;
        for lines in lines.chunks(1024) {
            let mut rows = writer.rows();
            for line in lines {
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
    let is_like_a_label = |name: &&String| labels.iter().any(|label| simplified(label) == simplified(name));
    refuse_clash(
        "a column to show",
        shown,
        &Vec::from_iter(shown.iter().filter(is_like_a_label).map(String::as_str)),
    )
}
