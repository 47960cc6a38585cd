//! What a file means by its own values for a label.

use std::fmt;
use std::str::FromStr;

use crate::error::quote;
use crate::serde_text::serde_as_text;
use crate::table::cell::Cell;
use crate::table::spelling;
use crate::{Batch, Error, Format};

/// What the values of true labels mean, parsed from text such as `-1=missing,blank=0`.
///
/// Each value means `1`, `0` or `missing`. `blank` stands for an empty cell or a null, and `other` for every value
/// that would be refused. A value that is not named keeps its usual meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelValues {
    meanings: Vec<(Key, Option<bool>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Key {
    Blank,
    Other,
    /// By its bits. It also stands for `-1.0`, if it is -1.
    Number(u64),
    /// In lower case.
    Word(String),
}

impl Key {
    fn number(number: f64) -> Self {
        Self::Number((number + 0.0).to_bits())
    }
}

impl LabelValues {
    /// [`Batch::label`], with these meanings.
    pub fn label(&self, batch: &Batch, row: usize, column: usize) -> Result<Option<bool>, Error> {
        self.read(batch.cell(row, column), batch.schema.format).ok_or_else(|| batch.not_a_label(row, column))
    }

    /// [`Batch::plain_labels`], with `None` for every cell if any value has a meaning of its own.
    pub fn plain(&self, batch: &Batch, columns: &[usize]) -> Vec<Option<Option<bool>>> {
        if self.is_empty() { batch.plain_labels(columns) } else { vec![None; batch.rows() * columns.len()] }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.meanings.is_empty()
    }

    /// Whether words are given a meaning, so that a column of words need not be one of lists.
    pub(super) fn has_words(&self) -> bool {
        self.meanings.iter().any(|(key, _)| matches!(key, Key::Word(_)))
    }

    /// The meaning of an empty cell or a null, if one is given.
    pub fn blank(&self) -> Option<Option<bool>> {
        self.meaning(|key| *key == Key::Blank)
    }

    fn meaning(&self, matches: impl Fn(&Key) -> bool) -> Option<Option<bool>> {
        self.meanings.iter().find(|(key, _)| matches(key)).map(|&(_, meaning)| meaning)
    }

    /// A cell as a label's value, which may be missing, or `None` if it is no such thing.
    #[inline]
    pub(super) fn read(&self, cell: Cell<'_>, format: Format) -> Option<Option<bool>> {
        if self.is_empty() { cell.label(format) } else { self.translate(cell, format) }
    }

    fn translate(&self, cell: Cell<'_>, format: Format) -> Option<Option<bool>> {
        let number = cell.number().ok().map(Key::number);
        let matches = |key: &Key| match key {
            Key::Blank => cell.is_blank(),
            Key::Other => false,
            Key::Number(_) => number.as_ref() == Some(key),
            Key::Word(word) => cell.text().trim().to_lowercase() == *word,
        };
        self.meaning(matches)
            .or_else(|| cell.label(format))
            .or_else(|| self.meaning(|key| *key == Key::Other))
    }
}

impl FromStr for LabelValues {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut values = Self::default();
        for pair in text.split(',').map(str::trim) {
            let wrong = || {
                Error::Invalid(format!(
                    "{} gives no value a meaning; write VALUE=1, VALUE=0 or VALUE=missing, as in -1=missing,blank=0",
                    quote(pair)
                ))
            };
            let (value, meaning) = pair.rsplit_once('=').ok_or_else(wrong)?;
            let meaning = match meaning.trim() {
                word if word.eq_ignore_ascii_case("missing") || word == "?" => None,
                word => Some(spelling::label(word).flatten().ok_or_else(wrong)?),
            };
            let value = value.trim().to_lowercase();
            let key = match value.parse::<f64>() {
                Ok(number) if number.is_finite() => Key::number(number),
                _ if value.is_empty() || value == "blank" => Key::Blank,
                _ if value == "other" => Key::Other,
                _ => Key::Word(value),
            };
            if values.meaning(|other| *other == key).is_some() {
                return Err(Error::Invalid(format!(
                    "{} gives a value a second meaning; keep one",
                    quote(pair)
                )));
            }
            values.meanings.push((key, meaning));
        }
        Ok(values)
    }
}

impl fmt::Display for LabelValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (key, meaning)) in self.meanings.iter().enumerate() {
            if position > 0 {
                f.write_str(",")?;
            }
            match key {
                Key::Blank => f.write_str("blank")?,
                Key::Other => f.write_str("other")?,
                Key::Number(bits) => write!(f, "{}", f64::from_bits(*bits))?,
                Key::Word(word) => f.write_str(word)?,
            }
            match meaning {
                Some(relevant) => write!(f, "={}", u8::from(*relevant))?,
                None => f.write_str("=missing")?,
            }
        }
        Ok(())
    }
}

serde_as_text!(LabelValues);
