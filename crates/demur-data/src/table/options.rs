use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::quote;
use crate::serde_text::serde_as_text;
use crate::{Encoding, Error};

/// Settles what a file leaves open. By default everything is told from the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions {
    /// What separates the cells.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark, which decides what `1,234` and `1.234` mean.
    pub decimal: Option<Decimal>,
    /// The line that holds the column names, from 1. With 0 there is none, and the columns are named
    /// `column1`, `column2` and so on.
    pub header_line: Option<u64>,
    /// The encoding of a text file that has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// The sheet of a workbook. By default it is the first that is neither hidden nor empty.
    pub sheet: Option<String>,
    /// The columns of a table that has a line for each row and label.
    pub long: Option<Long>,
    /// The score of a label that a row of a long table, or a list of scores, leaves out. By default it is 0.
    pub unlisted_score: Option<f64>,
    /// That these options were given for two files, such as predictions and their truth, and need not fit both.
    /// Then a table without the columns of `long` is read as it stands, and so is text that is valid UTF-8,
    /// and a long table may lack the score column.
    pub shared: bool,
    /// That the rows of a pipe in CSV or JSON Lines are handed on whenever it pauses. Then the rows before its first
    /// pause must show how it is read, so a program that takes all rows before it answers should leave this off.
    pub live: bool,
}

/// The columns of a long table, parsed from `KEY…,LABEL,SCORE`. The keys together identify a row.
///
/// With `KEY,LABEL` alone, each line names a label that is relevant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Long {
    pub(crate) keys: Vec<String>,
    pub(crate) label: String,
    pub(crate) score: Option<String>,
    /// That in a table without the score column, the label column has lists, and the table is not long.
    pub(crate) else_lists: bool,
}

impl FromStr for Long {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut names: Vec<_> = text.split(',').map(|name| name.trim().to_owned()).collect();
        if names.len() < 2 || names.iter().collect::<HashSet<_>>().len() < names.len() {
            return Err(Error::Invalid(format!(
                "{} does not name the columns of a long table; give ID,LABEL,SCORE, with more columns before LABEL \
                 if a row's key has several, or ID,LABEL if it has only the relevant labels",
                quote(text)
            )));
        }
        let score = if names.len() > 2 { names.pop() } else { None };
        let label = names.remove(names.len() - 1);
        Ok(Self { keys: names, label, score, else_lists: false })
    }
}

impl fmt::Display for Long {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.keys.join(","), self.label)?;
        self.score.iter().try_for_each(|score| write!(f, ",{score}"))
    }
}

serde_as_text!(Long);

/// How delimited text is spelled. The default has commas and decimal points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// What separates the cells.
    pub delimiter: Delimiter,
    /// The decimal mark.
    pub decimal: Decimal,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: Delimiter(b','), decimal: Decimal::Point }
    }
}

/// A character between cells, parsed from itself or from `comma`, `semicolon`, `tab` or `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(pub(crate) u8);

impl FromStr for Delimiter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.as_bytes() {
            b"comma" => Ok(Self(b',')),
            b"semicolon" => Ok(Self(b';')),
            b"tab" | b"\\t" | b"\t" => Ok(Self(b'\t')),
            b"space" | b" " => Ok(Self(b' ')),
            &[byte] if byte.is_ascii_punctuation() && byte != b'"' => Ok(Self(byte)),
            _ => Err(Error::Invalid(format!(
                "{} is no delimiter; give comma, semicolon, tab, space or one punctuation mark",
                quote(text)
            ))),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        char::from(self.0).fmt(f)
    }
}

serde_as_text!(Delimiter);

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// `1,234.5`
    #[serde(alias = ".")]
    Point,
    /// `1.234,5`
    #[serde(alias = ",")]
    Comma,
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::Invalid(format!("{} is no decimal mark; give point or comma", quote(text)))),
        }
    }
}
