//! ARFF files as Weka reads them, and the two ways in which multi-label tools name their labels.
//!
//! A [`HeaderParser`] takes lines until it has a [`Header`] of [`Attribute`]s. Each later line is read by
//! [`Header::parse_row`] into a [`Row`] of [`Value`]s. Rows do not depend on each other, so a file can be
//! streamed, or read on many threads. [`Header::meka_labels`] and [`read_label_xml`] tell which attributes
//! are labels. To write, use the header's `Display`, [`Header::write_row`] and [`label_xml`].

mod error;
mod header;
mod mulan;
mod plain;
mod row;
mod tokens;
mod value;
mod write;

pub(crate) use error::SyntaxError;
pub(crate) use header::{Attribute, AttributeKind, Header, HeaderParser};
pub(crate) use mulan::{label_xml, read_label_xml};
pub(crate) use value::{Row, Value};
