//! The columns that demur adds to its own tables, by which it knows them again.

use demur_core::quote;
use demur_data::{ColumnType, TableReader};

use crate::Error;

pub(crate) const ABSTAINED: &str = "abstained";
pub(crate) const EXPECTED_LOSS: &str = "expected_loss";
/// The columns that follow the labels in a table of decisions.
pub(crate) const RESULT_COLUMNS: [(&str, ColumnType); 2] =
    [(ABSTAINED, ColumnType::Integer), (EXPECTED_LOSS, ColumnType::Float)];

/// The columns that stand in place of the labels' own, where answers are written as lists.
pub(crate) const LIST_COLUMNS: [(&str, ColumnType); 2] =
    [("applied", ColumnType::Names), ("to_review", ColumnType::Names)];

/// The columns that follow the identifiers in a review queue.
pub(crate) const QUEUE_COLUMNS: [(&str, ColumnType); 4] = [
    ("label", ColumnType::Text),
    ("probability", ColumnType::Float),
    ("answer", ColumnType::Integer),
    ("priority", ColumnType::Float),
];

pub(crate) const REASON: &str = "review_reason";
pub(crate) const TO_ANSWER: &str = "to_answer";
pub(crate) const APPLIED: &str = "demur_applied";
pub(crate) const SUGGESTS: &str = "demur_suggests";
pub(crate) const YOUR_TAGS: &str = "your_tags";
pub(crate) const BLANKS_MEAN_NO: &str = "blanks_mean_no";
pub(crate) const PRIORITY: &str = "review_priority";
pub(crate) const ROW_NUMBER: &str = "row_number";
pub(crate) const ROW_CHECK: &str = "row_check";
/// Every column of a review sheet that is neither an identifier nor a label.
pub(crate) const SHEET_COLUMNS: [&str; 9] =
    [REASON, TO_ANSWER, APPLIED, SUGGESTS, YOUR_TAGS, BLANKS_MEAN_NO, PRIORITY, ROW_NUMBER, ROW_CHECK];

/// The column of a merged table that says under which policy a row was put on a sheet with an audit.
pub(crate) const POLICY: &str = "review_policy";

/// The column that a model's probabilities have if it was trained on their rows.
pub(crate) const SCORE_ORIGIN: &str = "score_origin";

/// If this is a table of demur's decisions, the position of the column that follows its labels.
pub(crate) fn end_of_decisions(reader: &TableReader) -> Option<usize> {
    reader.position(EXPECTED_LOSS).and(reader.position(ABSTAINED))
}

/// Refuses a name that an output has for a column of its own. `what` is, for example, "a label".
pub(crate) fn refuse_clash(what: &str, names: &[String], reserved: &[&str]) -> Result<(), Error> {
    match names.iter().find(|name| reserved.contains(&name.as_str())) {
        Some(name) => Err(Error::invalid(format!(
            "{what} is named {}, as a column of the output is; rename it",
            quote(name)
        ))),
        None => Ok(()),
    }
}
