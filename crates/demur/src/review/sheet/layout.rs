//! The columns of a review sheet, and what a line has in each.

use std::borrow::Cow;
use std::path::Path;

use demur_data::files::FinishedFile;
use demur_data::{ColumnType, Dialect, Identifiers, TableWriter, simplified};

use crate::review::Error;

use crate::review::provenance::{REASON, Reason};

pub(crate) const TO_ANSWER: &str = "to_answer";
const APPLIED: &str = "demur_applied";
pub(crate) const SUGGESTS: &str = "demur_suggests";
pub(crate) const BLANKS_MEAN_NO: &str = "blanks_mean_no";
const PRIORITY: &str = "review_priority";
pub(crate) const ROW_NUMBER: &str = "row_number";

/// Every column that is neither an identifier nor a label.
pub(crate) const OWN_COLUMNS: [&str; 7] =
    [REASON, TO_ANSWER, APPLIED, SUGGESTS, BLANKS_MEAN_NO, PRIORITY, ROW_NUMBER];

/// A row to open.
pub(super) struct Line {
    /// Its position among the sheet's identifiers.
    pub(super) index: usize,
    /// Its position in the input.
    pub(super) row: usize,
    pub(super) reason: Reason,
    pub(super) priority: f64,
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
pub(super) enum Column {
    Id(usize),
    Reason,
    ToAnswer,
    Applied,
    Suggests,
    Label(usize),
    BlanksMeanNo,
    Priority,
    RowNumber,
}

pub(super) enum Cell<'a> {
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
    pub(super) fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = (0..self.ids.names.len()).map(Column::Id).collect();
        columns.extend([Column::Reason, Column::ToAnswer, Column::Applied, Column::Suggests]);
        columns.extend((0..self.labels.len()).map(Column::Label));
        columns.extend([Column::BlanksMeanNo, Column::Priority, Column::RowNumber]);
        columns
    }

    pub(super) fn name(&self, column: Column) -> &str {
        match column {
            Column::Id(id) => &self.ids.names[id],
            Column::Reason => REASON,
            Column::ToAnswer => TO_ANSWER,
            Column::Applied => APPLIED,
            Column::Suggests => SUGGESTS,
            Column::Label(label) => &self.labels[label],
            Column::BlanksMeanNo => BLANKS_MEAN_NO,
            Column::Priority => PRIORITY,
            Column::RowNumber => ROW_NUMBER,
        }
    }

    pub(super) fn cell(&self, line: &Line, column: Column) -> Cell<'_> {
        let unsure = || line.suggestions.iter().map(|suggestion| suggestion.label);
        match column {
            Column::Id(id) => Cell::Text(self.ids.columns[id][line.index].into()),
            Column::Reason => Cell::Text(line.reason.text().into()),
            Column::ToAnswer if line.reason.is_audit => Cell::Text("every label".into()),
            Column::ToAnswer => Cell::Text(list_of(self.labels, unsure()).into()),
            Column::Applied => Cell::Text(list_of(self.labels, line.applied.iter().copied()).into()),
            Column::Suggests => {
                let texts: Vec<String> =
                    line.suggestions.iter().map(|suggestion| self.suggest(suggestion)).collect();
                Cell::Text(texts.join(", ").into())
            }
            Column::Label(label) => {
                let is_unsure =
                    line.suggestions.binary_search_by_key(&label, |suggestion| suggestion.label).is_ok();
                Cell::Blank { is_asked: is_unsure || line.reason.is_audit }
            }
            Column::BlanksMeanNo => Cell::Blank { is_asked: false },
            Column::Priority => Cell::Number((line.priority * 1e4).round() / 1e4 + 0.0),
            Column::RowNumber => Cell::Number((line.row + 1) as f64),
        }
    }

    fn suggest(&self, suggestion: &Suggestion) -> String {
        let answer = if suggestion.applies { "yes" } else { "no" };
        format!("{}: {answer} ({:.0}%)", self.labels[suggestion.label], 100.0 * suggestion.probability)
    }

    /// Writes the sheet as CSV or TSV.
    pub(super) fn write_text(
        &self,
        path: &Path,
        dialect: Dialect,
        lines: &[Line],
    ) -> Result<FinishedFile, Error> {
        let columns = self.columns();
        let kind = |column: Column| match column {
            Column::Priority | Column::RowNumber => ColumnType::Float,
            _ => ColumnType::Text,
        };
        let header = columns.iter().map(|&column| (self.name(column), kind(column)));
        let mut writer = TableWriter::create_in(path, header, dialect)?;
        for lines in lines.chunks(1024) {
            let mut rows = writer.rows();
            for line in lines {
                for &column in &columns {
                    match self.cell(line, column) {
                        Cell::Text(text) if !text.is_empty() => rows.text(&text),
                        Cell::Number(number) => rows.float(number),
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
    let reserved =
        |what: &str, name: &String| Err(Error::ReservedName { what: what.into(), name: name.clone() });
    for (what, names) in [("a label", labels), ("an identifier", ids), ("a column to show", shown)] {
        if let Some(name) = names.iter().find(|name| OWN_COLUMNS.contains(&name.as_str())) {
            return reserved(what, name);
        }
    }
    match shown.iter().find(|name| labels.iter().any(|label| simplified(label) == simplified(name))) {
        Some(name) => reserved("a column to show", name),
        None => Ok(()),
    }
}
