//! One value of a table.

use std::borrow::Cow;

use super::Format;
use super::spelling::{self, Mark, NotANumber};
use crate::Texts;

/// One value, as far as its format has read it.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Missing,
    /// NaN is missing.
    Number(f64),
    Integer(i64),
    /// Text that the format knows to be text.
    Text(&'a str),
    /// A cell of a delimited file, which may spell anything.
    Written {
        text: &'a str,
        quoted: bool,
        mark: Mark,
    },
    /// The items from the first position up to the second.
    List(&'a Texts, usize, usize),
    /// A list of numbers.
    Vector(&'a [f64]),
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) | Self::Written { text, .. } => text.into(),
            _ => self.formatted().into(),
        }
    }

    #[inline(never)]
    fn formatted(self) -> String {
        match self {
            Self::Number(number) if !number.is_nan() => {
                spelling::digits(number, &mut zmij::Buffer::new()).to_owned()
            }
            Self::Integer(number) => itoa::Buffer::new().format(number).to_owned(),
            Self::List(items, start, end) => Vec::from_iter((start..end).map(|at| &items[at])).join(","),
            Self::Vector(numbers) => {
                Vec::from_iter(numbers.iter().map(|&number| Self::Number(number).text())).join(",")
            }
            _ => String::new(),
        }
    }

    /// Whether the two have the same [text](Self::text).
    #[inline]
    pub(crate) fn is_spelt_as(self, other: Cell<'_>) -> bool {
        match (self, other) {
            (Self::Integer(own), Cell::Integer(other)) => own == other,
            _ => self.text() == other.text(),
        }
    }

    /// As in R, `NA` is missing and `"NA"` is text.
    #[inline]
    pub(crate) fn is_missing(self) -> bool {
        match self {
            Self::Missing => true,
            Self::Number(number) => number.is_nan(),
            Self::Written { text, quoted, .. } => text.is_empty() || (!quoted && spelling::is_missing(text)),
            Self::Integer(_) | Self::Text(_) | Self::List(..) | Self::Vector(_) => false,
        }
    }

    /// Whether nothing at all is written: a null or an empty cell, but not `NA`.
    pub(crate) fn is_blank(self) -> bool {
        match self {
            Self::Text(text) | Self::Written { text, .. } => text.chars().all(char::is_whitespace),
            _ => self.is_missing(),
        }
    }

    #[inline]
    pub(crate) fn number(self) -> Result<f64, NotANumber> {
        match self {
            Self::Missing => Ok(f64::NAN),
            Self::Number(number) => Ok(number),
            Self::Integer(number) => Ok(number as f64),
            Self::Text(text) => spelling::number(text, Mark::LikelyPoint),
            Self::Written { text, mark, .. } => spelling::number(text, mark),
            Self::List(..) | Self::Vector(_) => Err(NotANumber::Text),
        }
    }

    #[inline]
    pub(crate) fn label(self, format: Format) -> Option<Option<bool>> {
        match self {
            // In ARFF only a bare `?` is missing, and a declared value such as `none` is text.
            Self::Text(text) if format == Format::Arff => spelling::label(text)?.map(Some),
            Self::Text(text) | Self::Written { text, .. } => spelling::label(text),
            _ => spelling::numeric_label(self.number().ok()?),
        }
    }
}
