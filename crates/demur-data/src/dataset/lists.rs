//! Labels out of one column of lists.

use crate::arff::Categories;
use demur_core::ndarray::Array2;
use demur_core::{Argument, Labels, Message, Warning, message};

use super::list_syntax::{ListStyle, ListSyntax};
use super::separators::{badly_split, joined_among};
use crate::error::{quote, some_of};
use crate::names::{NameIndex, sorted};
use crate::table::cell::Cell;
use crate::table::schema::Schema;
use crate::{Error, Format, Place, Texts};

/// The lists of some rows.
#[derive(Default)]
pub(super) struct ListPiece {
    items: Texts,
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
}

/// The lists of all rows so far.
#[derive(Default)]
pub(super) struct Lists {
    names: Categories,
    /// Positions among the names.
    items: Vec<usize>,
    lengths: Vec<Option<usize>>,
}

/// The lists as labels, before any are chosen.
struct Reading {
    names: Vec<String>,
    meaning: Meaning,
}

enum Meaning {
    /// Each item names a relevant label, which has this position among the sorted names.
    Names(Vec<usize>),
    /// Each item is the value of the label at its position in the list, and means this.
    Values(Vec<Option<bool>>),
}

impl Lists {
    pub(super) fn add(&mut self, piece: ListPiece) {
        self.items.extend(piece.items.iter().map(|name| self.names.insert(name)));
        self.lengths.extend(piece.lengths);
    }

    /// The labels that are `wanted`, in that order, or else all of them.
    pub(super) fn finish(
        self,
        column: &str,
        syntax: &ListSyntax,
        wanted: Option<&[String]>,
        schema: &Schema,
    ) -> Result<(Labels, Vec<Warning>), Error> {
        let place = || Place::file(&schema.path).column(column);
        let mut notes = Vec::new();
        let reading = self.reading(column, syntax, &mut notes).map_err(|message| place().error(message))?;
        let listed = &reading.names;
        // For each listed name, its position among the labels that are kept.
        let targets: Vec<_> = match wanted.map(NameIndex::new) {
            Some(wanted) => listed.iter().map(|name| wanted.find(name)).collect(),
            None => (0..listed.len()).map(Some).collect(),
        };
        if matches!(reading.meaning, Meaning::Names(_)) && syntax.separator.is_none() {
            self.check_separator(listed, &targets, wanted, &mut notes)
                .map_err(|message| place().error(message))?;
        }
        let mut warnings: Vec<_> = notes.into_iter().map(|note| place().warning(note)).collect();

        let names = wanted.unwrap_or(listed);
        let mut is_listed = vec![false; names.len()];
        for &target in targets.iter().flatten() {
            is_listed[target] = true;
        }
        let never: Vec<_> =
            names.iter().zip(is_listed).filter(|(_, listed)| !listed).map(|(name, _)| name).collect();
        if !never.is_empty() {
            let message = format!("no row lists {}; the lists name {}", some_of(&never), some_of(listed));
            if never.len() == names.len() {
                return Err(schema.error(message));
            }
            warnings.push(Place::file(&schema.path).warning(message));
        }

        schema.check_room::<Option<bool>>(self.lengths.len(), names.len(), "labels")?;
        let mut values = Array2::from_elem((self.lengths.len(), names.len()), Some(false));
        self.fill(&mut values, &reading.meaning, &targets);
        let labels = Labels::new(names.to_vec(), values).map_err(|error| schema.error(error))?;
        Ok((labels, warnings))
    }

    fn longest(&self) -> usize {
        self.lengths.iter().flatten().copied().max().unwrap_or(0)
    }

    /// Tells lists of names from vectors of one length, such as `[0, 1, 0]`.
    fn reading(
        &self,
        column: &str,
        syntax: &ListSyntax,
        notes: &mut Vec<Message>,
    ) -> Result<Reading, Message> {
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
                    notes.push(message![
                        format!("every list has {length} label values"),
                        ", so the labels are named by their positions, from 0"
                    ]);
                    let names = (0..length).map(|position| position.to_string()).collect();
                    return Ok(Reading { names, meaning: Meaning::Values(values) });
                }
                Some(values) if syntax.style == ListStyle::Implied => {
                    return Ok(Reading { names: vec![column.into()], meaning: Meaning::Values(values) });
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
        Ok(Reading { names: sorted.names, meaning: Meaning::Names(sorted.ranks) })
    }

    /// Refuses names that hide wanted labels, as scores against them would be wrong, and warns of lesser signs.
    fn check_separator(
        &self,
        listed: &[String],
        targets: &[Option<usize>],
        wanted: Option<&[String]>,
        notes: &mut Vec<Message>,
    ) -> Result<(), Message> {
        let all_single = self.longest() == 1;
        let unmatched = listed.iter().zip(targets).filter(|(_, target)| wanted.is_none() || target.is_none());
        let suspects: Vec<_> = unmatched.map(|(name, _)| name).collect();
        let joined = match wanted {
            Some(wanted) => badly_split(&suspects, wanted, all_single),
            None if all_single => joined_among(listed),
            None => None,
        };
        match joined {
            Some(message) if wanted.is_some() && all_single => return Err(message),
            Some(message) => notes.push(message),
            None if all_single => {
                if let Some(name) = suspects.iter().find(|name| name.contains(char::is_whitespace)) {
                    let words = Argument::Labels.set("words:COLUMN");
                    notes.push(message![
                        quote(name),
                        " is taken for one label; if blanks separate the labels, give ",
                        words
                    ]);
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Sets the labels that are kept.
    fn fill(&self, values: &mut Array2<Option<bool>>, meaning: &Meaning, targets: &[Option<usize>]) {
        let mut items = self.items.iter();
        for (row, length) in self.lengths.iter().enumerate() {
            let Some(length) = *length else {
                values.row_mut(row).fill(None);
                continue;
            };
            for (position, &item) in items.by_ref().take(length).enumerate() {
                let (name, value) = match meaning {
                    Meaning::Names(ranks) => (ranks[item], Some(true)),
                    Meaning::Values(meanings) => (position, meanings[item]),
                };
                if let Some(label) = targets[name] {
                    values[[row, label]] = value;
                }
            }
        }
    }
}
