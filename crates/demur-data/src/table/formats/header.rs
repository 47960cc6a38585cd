//! Finds the column names among the first rows of delimited text or of a sheet.

use std::collections::HashSet;
use std::path::Path;

use demur_core::{Argument, Warning, message};

use crate::error::quote;
use crate::table::Decimal;
use crate::table::spelling::{self, Mark};
use crate::{Error, Place};

/// How many records are looked at.
pub(super) const SAMPLE_RECORDS: usize = 100;

#[derive(Clone)]
pub(super) struct Field {
    pub(super) text: String,
    pub(super) quoted: bool,
}

impl Field {
    /// The number in a cell that could not be a name.
    pub(super) fn value(&self) -> Option<f64> {
        let number = spelling::number(&self.text, Mark::Known(Decimal::Point)).ok();
        number.filter(|number| !self.quoted && number.is_finite())
    }
}

/// A record that is not empty.
#[derive(Clone)]
pub(super) struct Record {
    pub(super) cells: Vec<Field>,
    pub(super) line: u64,
}

impl Record {
    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.text.is_empty()).count()
    }

    /// How many columns it would name. An index column needs no name.
    fn named(&self) -> usize {
        self.filled() + usize::from(self.cells[0].text.is_empty())
    }

    pub(super) fn values(&self) -> Vec<f64> {
        self.cells.iter().filter_map(Field::value).collect()
    }

    pub(super) fn is_comment(&self) -> bool {
        !self.cells[0].quoted && self.cells[0].text.starts_with('#')
    }

    /// Whether this is data rather than names. Distinct whole numbers may be names, as pandas gives them.
    fn is_data(&self) -> bool {
        let values = self.values();
        let distinct: HashSet<_> = values.iter().map(|value| value.to_bits()).collect();
        2 * values.len() >= self.filled()
            && (distinct.len() < values.len() || values.iter().any(|value| value.fract() != 0.0))
    }
}

/// Passes over titles and comments: records that name fewer columns than a later one of names does.
pub(super) fn header_position(records: &[Record]) -> usize {
    let mut best = 0;
    for (position, record) in records.iter().enumerate().skip(1) {
        let title = &records[best];
        let (wider, only_names) = (record.named() > title.named(), record.values().is_empty());
        let after_comment = title.is_comment() && title.cells[0].text != "#" && record.named() > 1;
        if (only_names && (wider || after_comment)) || (wider && 2 * title.filled() <= record.named()) {
            best = position;
        } else if record.filled() > 2 || record.filled() >= title.filled().max(2) {
            break;
        }
    }
    best
}

/// Refuses a header that demur found by itself if it is surely data, and warns of what else may be wrong with it.
pub(super) fn check_found(records: &[Record], position: usize, path: &Path) -> Result<Vec<Warning>, Error> {
    let (header, rows) = (&records[position], &records[position + 1..]);
    let place = || Place::line(path, header.line);
    if header.is_data() {
        return Err(place().error(message![
            "this looks like a row of values, not of column names; add a line of names, or give ",
            Argument::HeaderLine.set("N"),
            ", with 0 for none"
        ]));
    }
    let mut warnings = Vec::new();
    if position > 0 {
        warnings.push(
            place()
                .warning("the column names are taken from this line, and the text above it is passed over"),
        );
    }
    if let Some(name) = name_like_data(header, rows) {
        warnings.push(place().warning(message![
            format!(
                "the header looks like data, since {} is like the cells below it; if this is a row, give ",
                quote(name)
            ),
            Argument::HeaderLine.set(0)
        ]));
    }
    Ok(warnings)
}

/// A name that could as well be one of its column's cells.
fn name_like_data<'a>(header: &'a Record, rows: &[Record]) -> Option<&'a str> {
    // pandas numbers the columns of an array, and labels may be known by their numbers.
    let numbers = header.values();
    let counts = numbers.windows(2).all(|pair| pair[1] > pair[0]) && (numbers.len() > 1 || numbers == [0.0]);
    let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    for (column, name) in header.cells.iter().enumerate().filter(|(_, name)| !name.text.is_empty()) {
        let below = rows.iter().filter(|row| row.cells.len() == header.cells.len());
        let cells: Vec<_> =
            below.map(|row| row.cells[column].text.as_str()).filter(|text| !text.is_empty()).collect();
        let is_like_data = if cells.is_empty() {
            false
        } else if name.text.parse::<f64>().is_ok() {
            // Above probabilities and 0s and 1s, it is a label's number.
            let is_score = |text: &&str| {
                let number = spelling::number(text, Mark::Known(Decimal::Point));
                spelling::label(text).is_some()
                    || number.is_ok_and(|number| number.fract() != 0.0 && !text.contains(','))
            };
            !name.quoted && !counts && !cells.iter().all(is_score)
        } else {
            // Such as "k1" above "k2" and "k3", "0,3" above "1,2", or a category above itself.
            let pattern = without_digits(&name.text);
            let is_list = name.text.contains([',', '|', ';']) && pattern.chars().all(|c| ",|; ".contains(c));
            is_list
                || cells.contains(&name.text.as_str())
                || cells.iter().all(|text| without_digits(text) == pattern && pattern != name.text)
        };
        if is_like_data {
            return Some(&name.text);
        }
    }
    None
}
