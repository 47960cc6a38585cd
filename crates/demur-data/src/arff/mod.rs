//! ARFF files as Weka reads them, and the two ways in which multi-label tools name their labels.
//!
//! A [`HeaderParser`] takes lines until it has a [`Header`] of [`Attribute`]s. Each later line is read by
//! [`Header::parse_row`] into a [`Row`] of [`Value`]s. Rows do not depend on each other, so a file can be
//! streamed, or read on many threads. [`Header::meka_labels`] and [`parse_label_xml`] tell which attributes
//! are labels. To write, use the header's `Display`, [`Header::write_row`] and [`write_label_xml`].
//!
//! The crate opens no files: it works on text that is already decoded and cut into lines.
//!
//! ```
//! use demur_data::arff::{HeaderParser, Row, Value};
//!
//! let text = "@relation 'photos: -C -1'\n@attribute hue numeric\n@attribute sea {0,1}\n@data\n0.25,1";
//! let mut lines = text.lines();
//! let mut parser = HeaderParser::new();
//! let header = loop {
//!     if let Some(header) = parser.push_line(lines.next().expect("the file has an @data line"))? {
//!         break header;
//!     }
//! };
//! assert_eq!(header.meka_labels(), Some(-1));
//!
//! let mut row = Row::default();
//! header.parse_row(lines.next().unwrap(), &mut row)?;
//! assert_eq!(row.values, [(0, Value::Number(0.25)), (1, Value::Category(1))]);
//! # Ok::<(), demur_data::arff::Error>(())
//! ```

mod categories;
mod error;
mod header;
mod mulan;
mod plain;
mod row;
mod tokens;
mod value;
mod write;

pub use categories::Categories;
pub use error::Error;
pub use header::{Attribute, AttributeKind, Header, HeaderParser, MAX_ATTRIBUTES};
pub use mulan::{MAX_XML_DEPTH, parse_label_xml, write_label_xml};
pub use value::{Row, Value};
