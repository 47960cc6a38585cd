//! Labels out of one column of lists.

use crate::categories::Categories;
use demur_core::{Argument, LabelMatrix, Message, Warning, message};

use super::list_syntax::{ListStyle, ListSyntax};
use super::separators::joined_among;
use crate::error::{quote, some_of};
use crate::names::sorted;
use crate::table::cell::Cell;
use crate::table::schema::Schema;
use crate::{Error, Format, Place, Texts};

/// The lists of some rows.
#[derive(Default)]
pub(super) struct ListPiece {
    items: Texts,
    /// The positions of the items that name a missing label, and no relevant one.
    missing: Vec<usize>,
    /// For each row, how many items it lists, or `None` if its labels are missing.
    lengths: Vec<Option<usize>>,
}

impl ListPiece {
    /// Adds a row.
    pub(super) fn push(&mut self, cell: Cell<'_>, syntax: &ListSyntax) -> Result<(), Message> {
        let before = self.items.len();
        let is_known = syntax.read(cell, &mut self.items)?;
        self.lengths.push(is_known.then_some(self.items.len() - before));
        Ok(())
    }

    /// Adds to the last row the labels that are missing in it.
    pub(super) fn add_missing(&mut self, cell: Cell<'_>, syntax: &ListSyntax) -> Result<(), Message> {
        let Some(Some(length)) = self.lengths.last_mut() else { return Ok(()) };
        let before = self.items.len();
        syntax.read(cell, &mut self.items)?;
        *length += self.items.len() - before;
        self.missing.extend(before..self.items.len());
        Ok(())
    }
}

/// The lists of all rows so far.
#[derive(Default)]
pub(super) struct Lists {
    names: Categories,
    /// Positions among the names.
    items: Vec<usize>,
    missing: Vec<usize>,
    lengths: Vec<Option<usize>>,
}

enum Meaning {
    /// Each item names a relevant label, which has this position among the sorted names.
    Names(Vec<usize>),
    /// Each item is the value of the label at its position in the list, and means this.
    Values(Vec<Option<bool>>),
}

impl Lists {
    pub(super) fn add(&mut self, piece: ListPiece) {
        self.missing.extend(piece.missing.iter().map(|position| self.items.len() + position));
        self.items.extend(piece.items.iter().map(|name| self.names.insert(name)));
        self.lengths.extend(piece.lengths);
    }

    /// The labels' names and values. It adds to `warnings` what may be misread.
    pub(super) fn finish(
        self,
        column: &str,
        syntax: &ListSyntax,
        schema: &Schema,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Vec<String>, LabelMatrix<'static, Option<bool>>), Error> {
        let place = || Place::file(&schema.path).column(column);
        let (names, meaning) = self.reading(column, syntax).map_err(|message| place().error(message))?;
        let note = match (&meaning, self.longest()) {
            (Meaning::Names(_), 1) if syntax.separator.is_none() => {
                joined_among(&names).or_else(|| with_blanks(&names))
            }
            (Meaning::Values(_), length @ 2..) => Some(message![
                format!("every list has {length} label values"),
                ", so the labels are named by their positions, from 0"
            ]),
            _ => None,
        };
        warnings.extend(note.map(|note| place().warning(note)));
        let values = self.values(names.len(), &meaning);
        Ok((names, values))
    }

    fn longest(&self) -> usize {
        self.lengths.iter().flatten().copied().max().unwrap_or(0)
    }

    /// The labels' names. It tells lists of names from vectors of one length, such as `[0, 1, 0]`.
    fn reading(&self, column: &str, syntax: &ListSyntax) -> Result<(Vec<String>, Meaning), Message> {
        let (items, length) = (self.names.names(), self.longest());
        if length == 0 {
            return Err(message!["no row lists a label; check ", Argument::Labels]);
        }
        if self.lengths.iter().flatten().all(|&own| own == length) {
            let is_number = |item: &&String| item.parse::<f64>().is_ok();
            // A meaning for every other value must not turn names into values.
            let value = |item: &String| match is_number(&item) || syntax.values.has_words() {
                true => syntax.values.read(Cell::Text(item), Format::Csv),
                false => Cell::Text(item).label(Format::Csv),
            };
            match items.iter().map(value).collect() {
                Some(values) if length > 1 => {
                    let names = (0..length).map(|position| position.to_string()).collect();
                    return Ok((names, Meaning::Values(values)));
                }
                Some(values) if syntax.style == ListStyle::Implied => {
                    return Ok((vec![column.into()], Meaning::Values(values)));
                }
                None if length > 1
                    && items.iter().all(|item| item.parse().is_ok_and(|number: f64| number.abs() <= 1.0)) =>
                {
                    let odd: Vec<_> = items.iter().filter(|item| value(item).is_none()).collect();
                    return Err(message![
                        format!(
                            "these are vectors of numbers, and no lists of labels; say what is meant by {} with ",
                            some_of(&odd)
                        ),
                        Argument::LabelValues
                    ]);
                }
                _ => {}
            }
        }
        let sorted = sorted(items);
        Ok((sorted.names, Meaning::Names(sorted.ranks)))
    }

    fn values(&self, labels: usize, meaning: &Meaning) -> LabelMatrix<'static, Option<bool>> {
        let (mut values, mut items, mut cells) =
            (LabelMatrix::sparse(labels), self.items.iter().enumerate(), Vec::new());
        for &length in &self.lengths {
            for (position, (at, &item)) in items.by_ref().take(length.unwrap_or(0)).enumerate() {
                cells.push(match meaning {
                    Meaning::Names(ranks) => {
                        (ranks[item], self.missing.binary_search(&at).is_err().then_some(true))
                    }
                    Meaning::Values(meanings) => (position, meanings[item]),
                });
            }
            cells.retain(|&(_, value)| value != Some(false));
            cells.sort_unstable();
            cells.dedup_by_key(|&mut (label, _)| label);
            values.push_row(cells.drain(..), length.map(|_| false));
        }
        values
    }
}

/// Where no row lists two labels, blanks may be what separates them.
fn with_blanks(names: &[String]) -> Option<Message> {
    let name = names.iter().find(|name| name.contains(char::is_whitespace))?;
    let words = Argument::Labels.set("words:COLUMN");
    Some(message![quote(name), " is taken for one label; if blanks separate the labels, give ", words])
}
