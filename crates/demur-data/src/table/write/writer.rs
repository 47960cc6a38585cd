use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::files::FinishedFile;

use super::output::Output;
use super::rows::{Store, Stored, write_text};
use super::{ColumnType, Rows, parquet, workbook};
use crate::Error;
use crate::error::quote;
use crate::table::format::{extension, uncompressed};
use crate::table::spelling::{self, Mark};
use crate::table::{Decimal, Delimiter, Dialect, Format};

/// Writes a table of any length in little memory. The file appears on [`finish`](Self::finish), or not at all.
///
/// The bytes depend on the cells alone, and not on how they were grouped into [`Rows`].
pub struct TableWriter {
    names: Vec<String>,
    blank: Rows,
    encoder: Encoder,
    output: Output,
}

/// Extensions under which CSV would pass for something else.
const FOREIGN: [&str; 16] = [
    "arrow", "feather", "h5", "html", "json", "npy", "npz", "ods", "pkl", "xls", "xlsb", "xlsm", "xml", "xz",
    "zip", "zst",
];

impl TableWriter {
    /// Starts a table with these columns. It is Parquet, TSV, JSON Lines or a workbook if the extension says so,
    /// and else CSV; a further `.gz` or `.bz2` compresses it, and `-` is standard output.
    pub fn create<S: Into<String>>(
        path: impl AsRef<Path>,
        columns: impl IntoIterator<Item = (S, ColumnType)>,
    ) -> Result<Self, Error> {
        Self::create_in(path, columns, Dialect::default())
    }

    /// The same, with CSV in this dialect. TSV takes only its decimal mark.
    pub fn create_in<S: Into<String>>(
        path: impl AsRef<Path>,
        columns: impl IntoIterator<Item = (S, ColumnType)>,
        dialect: Dialect,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let refuse = |reason: &str| Err(Error::Invalid(format!("cannot write {}: {reason}", path.display())));
        let (names, types): (Vec<String>, Vec<_>) =
            columns.into_iter().map(|(name, kind)| (name.into(), kind)).unzip();
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return refuse(&format!("two columns would be named {}; rename one", quote(name)));
        } else if names.is_empty() {
            return refuse("a table needs at least one column");
        }
        let delimited = |dialect| {
            (
                Encoder::Text { header: header(&names, dialect) },
                Store::Delimited { bytes: Vec::new(), dialect },
            )
        };
        let is_foreign = FOREIGN.contains(&extension(uncompressed(path)).as_str());
        let (encoder, store) = match Some(Format::of(path).unwrap_or(Format::Csv)).filter(|_| !is_foreign) {
            Some(Format::Csv) => delimited(dialect),
            Some(Format::Tsv) => delimited(Dialect { delimiter: Delimiter(b'\t'), ..dialect }),
            Some(Format::JsonLines) => {
                let key = |(position, name): (usize, &String)| {
                    format!(
                        "{}{}:",
                        if position == 0 { '{' } else { ',' },
                        serde_json::Value::from(name.as_str())
                    )
                };
                let keys = names.iter().enumerate().map(key).collect();
                (Encoder::Text { header: Vec::new() }, Store::JsonLines { bytes: Vec::new(), keys })
            }
            Some(Format::Parquet) => (
                Encoder::Parquet(Box::new(parquet::Writer::new(&names, &types))),
                Store::Typed(Stored::new(false)),
            ),
            Some(Format::Workbook) => {
                (Encoder::Workbook(Box::new(workbook::Writer::new(&names)?)), Store::Typed(Stored::new(true)))
            }
            _ => {
                return refuse(
                    "demur does not write that format for a table; end the name with .csv, .tsv, .parquet, .jsonl or .xlsx",
                );
            }
        };
        Ok(Self { names, blank: Rows::new(types.into(), store), encoder, output: Output::create(path)? })
    }

    /// An empty set of rows for this table.
    pub fn rows(&self) -> Rows {
        self.blank.clone()
    }

    /// Adds rows to the table.
    pub fn write(&mut self, rows: Rows) -> Result<(), Error> {
        let foreign = || Error::Invalid("these rows were made for another table".into());
        if !Arc::ptr_eq(&rows.types, &self.blank.types) {
            return Err(foreign());
        } else if let Some(column) = rows.mistyped.or((rows.column > 0).then_some(rows.column)) {
            let (name, kind) = (quote(&self.names[column]), rows.types[column]);
            return Err(Error::Invalid(format!("every row needs a cell of type {kind:?} in column {name}")));
        }
        match (&mut self.encoder, rows.store) {
            (Encoder::Text { header }, Store::Delimited { bytes, .. } | Store::JsonLines { bytes, .. }) => {
                self.output.write(&std::mem::take(header))?;
                self.output.write(&bytes)
            }
            (Encoder::Parquet(writer), Store::Typed(stored)) => writer.write(&stored, &mut self.output),
            (Encoder::Workbook(writer), Store::Typed(stored)) => writer.add(&rows.types, &stored),
            _ => Err(foreign()),
        }
    }

    /// Completes the table and puts it in its place. A warning says if the file that was there is kept.
    pub fn finish(self) -> Result<Vec<demur_core::Warning>, Error> {
        self.complete()?.commit()
    }

    /// Completes the table without putting it in its place, so that it can
    /// [appear together](crate::files::commit_together) with other files.
    pub fn complete(mut self) -> Result<FinishedFile, Error> {
        let rest = match self.encoder {
            Encoder::Text { header } => header,
            Encoder::Parquet(writer) => writer.finish(&mut self.output)?,
            Encoder::Workbook(writer) => writer.finish()?,
        };
        self.output.write(&rest)?;
        self.output.finish()
    }
}

enum Encoder {
    /// The header is held back until there are rows, so that an early error leaves standard output empty.
    Text {
        header: Vec<u8>,
    },
    Parquet(Box<parquet::Writer>),
    Workbook(Box<workbook::Writer>),
}

fn header(names: &[String], dialect: Dialect) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (position, name) in names.iter().enumerate() {
        if position > 0 {
            bytes.push(dialect.delimiter.0);
        }
        // Without quotes, these would make the line look like values, a comment or a delimiter hint.
        let misleading = spelling::number(name, Mark::Known(Decimal::Point)).is_ok()
            || (position == 0 && (name.starts_with(['#', '%']) || name.starts_with("sep=")));
        if !name.is_empty() || names.len() == 1 {
            write_text(&mut bytes, name, dialect, misleading);
        }
    }
    bytes.push(b'\n');
    bytes
}
