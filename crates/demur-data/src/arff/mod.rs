//! ARFF files as Weka reads them, and MULAN's XML files of label names.
//!
//! A [`Header`] takes lines up to `@data`, and then parses each later one by itself, so that rows can be read on many
//! threads.

mod header;
mod mulan;
pub(crate) mod tokens;

pub(crate) use header::{Header, Kind};
pub(crate) use mulan::{label_xml, read_label_xml};
pub(crate) use tokens::Word;
