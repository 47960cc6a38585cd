//! Signs that a file was read as it is written, but not as it was meant.

use std::collections::{HashMap, HashSet};

use demur_core::ndarray::Array2;
use demur_core::{Argument, Column, ColumnKind, Matrix, Message, Warning, WarningKind, message};

use super::Dataset;
use crate::error::{quote, some_of};
use crate::names::simplified;

/// In fewer rows, any column may differ in each.
const ENOUGH_ROWS: usize = 10;

impl Dataset {
    /// `guessed` tells whether a nominal feature is so only because its cells are no numbers.
    pub(super) fn reading_warnings(&self, guessed: impl Fn(&str) -> bool) -> Vec<Warning> {
        let feature = |column: &Column| format!("the feature {}", quote(&column.name));
        let id_or_ignore = || message![Argument::Id, " or ", Argument::Ignore];
        let mut messages = Vec::new();
        for (position, column) in self.features.columns().iter().enumerate() {
            if self.origin.free_text.contains(&column.name) {
                continue;
            }
            if let Some(example) = numbers_with_marks(column)
                && guessed(&column.name)
            {
                messages.push(message![
                    feature(column),
                    " is read as categories, since values such as ",
                    quote(example),
                    " are no plain numbers; write them without units, or name it with ",
                    Argument::Nominal,
                    ", ",
                    id_or_ignore()
                ]);
            } else if self.is_like_identifier(position, column) {
                messages.push(message![
                    feature(column),
                    " looks like an identifier, from which nothing can be learnt; if it is one, name it with ",
                    id_or_ignore(),
                    if column.kind == ColumnKind::Numeric { Message::default() } else { message![", and if it is text, with ", Argument::Text] }
                ]);
            }
        }
        messages.extend(self.totals_row().map(Message::from));
        messages.extend(self.rows_without_features().map(Message::from));
        let warning = |message| Warning::new(WarningKind::Reading, message![&self.name, ": ", message]);
        messages.into_iter().map(warning).collect()
    }

    /// Whether a nominal feature has a category for nearly every row, or a numeric one is called an id or
    /// counts the rows.
    fn is_like_identifier(&self, position: usize, column: &Column) -> bool {
        let name = column.name.to_lowercase();
        let called_id = name == "id" || name.ends_with("_id") || name.ends_with(" id");
        let enough = self.rows() >= ENOUGH_ROWS || called_id;
        match (&column.kind, self.features.matrix()) {
            (ColumnKind::Nominal(categories), _) => enough && 10 * categories.len() >= 9 * self.rows(),
            (ColumnKind::Numeric, Matrix::Dense(values)) if called_id => {
                let mut seen = HashSet::new();
                values
                    .column(position)
                    .iter()
                    .all(|value| value.fract() == 0.0 && seen.insert(value.to_bits()))
            }
            (ColumnKind::Numeric, Matrix::Dense(values)) => {
                let values = values.column(position);
                enough && values.iter().zip(values.iter().skip(1)).all(|(value, next)| *next == value + 1.0)
            }
            (ColumnKind::Numeric, Matrix::Sparse(_)) | (ColumnKind::Text, _) => false,
        }
    }

    fn totals_row(&self) -> Option<String> {
        let words = ["total", "totals", "grand total", "sum", "mean", "average"];
        let is_total =
            |id: &&str| words.iter().any(|word| word.eq_ignore_ascii_case(id.trim_end_matches(':')));
        let id = self.ids.row(self.rows().checked_sub(1)?).find(is_total)?;
        Some(format!(
            "the last row is called {}, and counts as data; if it sums up the others, remove it",
            quote(id)
        ))
    }

    /// A row of units or a note reads like this.
    fn rows_without_features(&self) -> Option<String> {
        let Matrix::Dense(values) = self.features.matrix() else { return None };
        let is_blank =
            |&row: &usize| values.ncols() > 0 && values.row(row).iter().all(|value| value.is_nan());
        let rows: Vec<_> = (0..self.rows()).filter(is_blank).map(|row| (row + 1).to_string()).collect();
        let rows = some_of(&rows).replace('"', "");
        (!rows.is_empty()).then(|| format!("every feature is missing in row {rows}; remove what is no data"))
    }
}

/// Two labels such as `Billing` and `billing`.
pub(super) fn spelt_twice(labels: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    let (first, second) =
        labels.iter().find_map(|name| Some((seen.insert(simplified(name), name)?, name)))?;
    Some(format!(
        "{} and {} count as two labels; if they are one, spell it in one way",
        quote(first),
        quote(second)
    ))
}

/// People tick the labels that apply, and leave the others blank.
pub(super) fn only_ones_and_blanks(names: &[String], values: &Array2<Option<bool>>) -> Option<Message> {
    // Without an early exit this is quick, and most data has no missing label.
    if values.as_slice().is_some_and(|values| values.iter().fold(true, |all, value| all & value.is_some())) {
        return None;
    }
    let is_ticked = |&label: &usize| {
        let column = values.column(label);
        let has = |value| column.iter().any(|&other| other == value);
        !has(Some(false)) && has(None) && has(Some(true))
    };
    let names: Vec<_> = (0..names.len()).filter(is_ticked).map(|label| &names[label]).collect();
    if names.is_empty() {
        return None;
    }
    Some(message![
        format!(
            "labels that have only ones and blanks are never irrelevant, as a blank is missing: {}",
            some_of(&names)
        ),
        "; if a blank means no, give ",
        Argument::LabelValues.set("blank=0")
    ])
}

/// One of the categories, if they are all like `$12`, `12 kg` or `2024-03-14`.
fn numbers_with_marks(column: &Column) -> Option<&str> {
    let ColumnKind::Nominal(names) = &column.kind else { return None };
    let numeric =
        |name: &String| name.chars().find(|c| c.is_alphanumeric()).is_some_and(|first| first.is_numeric());
    (names.len() > 2 && names.iter().all(numeric)).then(|| names[0].as_str())
}
