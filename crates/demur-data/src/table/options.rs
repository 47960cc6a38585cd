use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::quote;

/// Settles what a CSV or TSV file leaves open. By default everything is told from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableOptions {
    /// What separates the cells.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark, which decides what `1,234` and `1.234` mean.
    pub decimal: Option<Decimal>,
    /// The line that holds the column names, from 1. With 0 there is none, and the columns are named
    /// `column1`, `column2` and so on.
    pub header_line: Option<u64>,
}

/// A character between cells, parsed from itself or from `comma`, `semicolon`, `tab` or `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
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

impl TryFrom<String> for Delimiter {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Delimiter> for String {
    fn from(delimiter: Delimiter) -> Self {
        char::from(delimiter.0).into()
    }
}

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
