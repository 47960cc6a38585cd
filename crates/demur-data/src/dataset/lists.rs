//! Labels out of one column of lists.

use demur_arff::Categories;
use demur_core::ndarray::Array2;
use demur_core::{Argument, Labels, Warning, message};

use crate::error::quote;
use crate::names::{Sorted, sorted};
use crate::table::cell::Cell;
use crate::table::schema::Schema;
use crate::table::spelling;
use crate::{Error, Place, Texts};

/// How a column came to be read as lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListStyle {
    /// It is the only label column, and holds text.
    Implied,
    /// `list:COLUMN`.
    Marked,
    /// `words:COLUMN`, in which blanks separate too.
    Words,
}

/// The lists of some rows.
#[derive(Default)]
pub(super) struct ListPiece {
    items: Texts,
    /// For each row, how many items it lists, or `None` if its labels are missing.
    lengths: Vec<Option<usize>>,
}

impl ListPiece {
    /// Adds a row. An empty cell lists no label.
    pub(super) fn push(&mut self, cell: Cell<'_>, style: ListStyle) {
        let (before, items) = (self.items.len(), &mut self.items);
        match cell {
            Cell::List(all, start, end) => {
                items.extend((start..end).map(|at| &all[at]).filter(|item| !item.is_empty()))
            }
            _ if cell.is_missing() && !matches!(cell, Cell::Written { text: "", .. }) => {
                return self.lengths.push(None);
            }
            _ => for_each_item(&cell.text(), style == ListStyle::Words, |item| items.push(item)),
        }
        self.lengths.push(Some(items.len() - before));
    }
}

/// Visits the names in `sea,sunset`, `sea; sunset` or `sea|sunset`, or in a list as Python, NumPy or R prints it.
fn for_each_item(text: &str, words: bool, mut visit: impl FnMut(&str)) {
    let text = text.trim();
    let brackets = ["[]", "()", "{}", "c()", "set()", "list()"].map(|pair| pair.split_at(pair.len() - 1));
    let inner = brackets.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    let mut rest = if text == "character(0)" { "" } else { inner.unwrap_or(text) };
    // NumPy prints `[0 3]`.
    let words = words || inner.is_some_and(|inner| !inner.contains(|c: char| c.is_alphabetic()));
    let separates = |c: char| matches!(c, ',' | ';' | '|') || (words && c.is_whitespace());
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || separates(c));
        let Some(first) = rest.chars().next() else { return };
        let quoted = matches!(first, '\'' | '"').then(|| rest[1..].split_once(first)).flatten();
        let item;
        (item, rest) = quoted
            .filter(|_| inner.is_some())
            .unwrap_or_else(|| rest.split_once(separates).unwrap_or((rest, "")));
        visit(item.trim_end());
    }
}

/// The lists of all rows so far.
#[derive(Default)]
pub(super) struct Lists {
    names: Categories,
    /// Positions among the names.
    items: Vec<usize>,
    lengths: Vec<Option<usize>>,
}

impl Lists {
    pub(super) fn add(&mut self, piece: ListPiece) {
        self.items.extend(piece.items.iter().map(|name| self.names.insert(name)));
        self.lengths.extend(piece.lengths);
    }

    /// The labels, and a warning if the column might have been meant in another way.
    pub(super) fn finish(
        self,
        column: &str,
        style: ListStyle,
        schema: &Schema,
    ) -> Result<(Labels, Option<Warning>), Error> {
        let place = Place::file(&schema.path).column(column);
        let longest = self.lengths.iter().flatten().copied().max().unwrap_or(0);
        if longest == 0 {
            return Err(place.error(message!["no row lists a label; check ", Argument::Labels]));
        }
        let spaced = self.names.names().iter().find(|name| name.contains(char::is_whitespace));
        let (labels, warning) = match self.as_label_values(longest) {
            Some(values) if longest > 1 => (
                self.table(
                    (0..longest).map(|position| position.to_string()).collect(),
                    schema,
                    |at, item| (at, values[item]),
                )?,
                Some(message![format!(
                    "every list has {longest} label values, so the labels are named by their positions, from 0"
                )]),
            ),
            Some(values) if style == ListStyle::Implied => {
                (self.table(vec![column.into()], schema, |_, item| (0, values[item]))?, None)
            }
            _ => {
                let Sorted { names, ranks } = sorted(self.names.names());
                let warning = spaced.filter(|_| longest == 1).map(|name| {
                    message![
                        quote(name),
                        " is taken for one label; if blanks separate the labels, give ",
                        Argument::Labels.set("words:COLUMN")
                    ]
                });
                (self.table(names, schema, |_, item| (ranks[item], Some(true)))?, warning)
            }
        };
        Ok((labels, warning.map(|warning| place.warning(warning))))
    }

    /// What each name means, if the lists are vectors of one length, such as `[0, 1, 0]`, and not of names.
    fn as_label_values(&self, length: usize) -> Option<Vec<Option<bool>>> {
        let uniform = self.lengths.iter().flatten().all(|&own| own == length);
        uniform.then(|| self.names.names().iter().map(|name| spelling::label(name)).collect())?
    }

    /// `entry` turns an item's position in its list, and its name's, into a label and that label's value.
    fn table(
        &self,
        names: Vec<String>,
        schema: &Schema,
        entry: impl Fn(usize, usize) -> (usize, Option<bool>),
    ) -> Result<Labels, Error> {
        schema.check_size(self.lengths.len(), names.len())?;
        let mut values = Array2::from_elem((self.lengths.len(), names.len()), Some(false));
        let mut items = self.items.iter();
        for (mut row, length) in values.rows_mut().into_iter().zip(&self.lengths) {
            let Some(length) = *length else {
                row.fill(None);
                continue;
            };
            for (position, &item) in items.by_ref().take(length).enumerate() {
                let (label, value) = entry(position, item);
                row[label] = value;
            }
        }
        Labels::new(names, values).map_err(|error| schema.error(error))
    }
}
