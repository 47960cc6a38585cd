use std::sync::Arc;

use super::digits::{Digits, Floats, LANES};
use crate::table::spelling::{self, is_padding};
use crate::{Decimal, Dialect, Texts};

/// What a written column holds. Any cell may also be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// Text.
    Text,
    /// Whole numbers of 64 bits.
    Integer,
    /// Floating-point numbers of 64 bits.
    Float,
    /// Lists of names. CSV, TSV and workbooks have them as JSON text, such as `["sea","sky"]`.
    Names,
}

/// Rows on their way to a [`TableWriter`](super::TableWriter), which hands out empty ones.
///
/// Cells are added from left to right, and a row ends by itself after its last column. The formatting is
/// done here, so clone an empty `Rows` for each thread and fill them in parallel. A cell of the wrong type
/// for its column is an error when the rows are written.
#[derive(Clone, Debug)]
pub struct Rows {
    pub(crate) types: Arc<[ColumnType]>,
    /// The column of the next cell.
    pub(crate) column: usize,
    /// The first column that was given a cell of another type.
    pub(crate) mistyped: Option<usize>,
    pub(crate) store: Store,
}

#[derive(Clone, Debug)]
pub(crate) enum Store {
    Delimited {
        bytes: Vec<u8>,
        dialect: Dialect,
    },
    /// `keys` has what stands before each column's value.
    JsonLines {
        bytes: Vec<u8>,
        keys: Arc<[String]>,
    },
    /// Only a spreadsheet `shows_marks` for its nulls.
    Columns {
        columns: Vec<Stored>,
        shows_marks: bool,
    },
}

/// One column. Only the vector of its type is used, and a null has a placeholder in it. Lists have their names in
/// `texts`, and where each list ends in `integers`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    pub(crate) texts: Texts,
    pub(crate) integers: Vec<i64>,
    pub(crate) floats: Vec<f64>,
    pub(crate) valid: Vec<bool>,
    /// For each null, what a spreadsheet shows in its place.
    pub(crate) marks: Texts,
}

impl Stored {
    /// A row's list.
    pub(crate) fn names(&self, row: usize) -> impl ExactSizeIterator<Item = &str> {
        let start = row.checked_sub(1).map_or(0, |before| self.integers[before]);
        (start as usize..self.integers[row] as usize).map(|name| &self.texts[name])
    }
}

impl Rows {
    pub(crate) fn new(types: Arc<[ColumnType]>, store: Store) -> Self {
        Self { types, column: 0, mistyped: None, store }
    }

    /// Adds text. In CSV and TSV, what a spreadsheet would run as a formula gets an apostrophe before it,
    /// which demur's reader takes off again.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.add(
            ColumnType::Text,
            |bytes, dialect| match dialect {
                Some(dialect) => write_text(bytes, text, dialect, false),
                None => write_json(bytes, text),
            },
            |column| column.texts.push(text),
        );
    }

    /// Adds a whole number.
    #[inline]
    pub fn integer(&mut self, number: i64) {
        let write = |bytes: &mut Vec<u8>, _| match number {
            0..=9 => bytes.push(b'0' + number as u8),
            _ => bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        };
        self.add(ColumnType::Integer, write, |column| column.integers.push(number));
    }

    /// Adds a number, in the shortest digits that read back as the same. NaN is written as a null.
    #[inline]
    pub fn float(&mut self, number: f64) {
        if number.is_nan() {
            return self.null();
        }
        let write = |bytes: &mut Vec<u8>, dialect| match dialect {
            Some(dialect) => write_float(bytes, number, dialect),
            // JSON has no such number, and a null would be a missing one.
            None if number.is_infinite() => write_json(bytes, number.to_string()),
            None => bytes.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes()),
        };
        self.add(ColumnType::Float, write, |column| column.floats.push(number));
    }

    /// Adds each of these [floats](Self::float).
    pub fn floats(&mut self, numbers: &[f64]) {
        let is_json = matches!(self.store, Store::JsonLines { .. });
        let is_plain =
            is_json || matches!(self.store, Store::Delimited { dialect, .. } if dialect.has_plain_numbers());
        for numbers in numbers.chunks(LANES) {
            let mut digits = [Digits::default(); LANES];
            if is_plain && numbers.iter().any(|number| (1e-5..10.0).contains(&number.abs())) {
                pulp::Arch::new().dispatch(Floats { numbers, keeps_point: is_json, digits: &mut digits });
            }
            for (&number, digits) in numbers.iter().zip(&digits) {
                // A copy of a fixed size needs no call.
                let write = |bytes: &mut Vec<u8>, _| {
                    let end = bytes.len() + usize::from(digits.length);
                    bytes.extend_from_slice(&digits.bytes);
                    bytes.truncate(end);
                };
                if digits.length > 0 {
                    self.add(ColumnType::Float, write, |_| {})
                } else {
                    self.float(number)
                }
            }
        }
    }

    /// Adds 1, 0 or a [null](Self::null_as) for each of these labels, which must fit in the row.
    #[inline]
    pub fn labels(&mut self, labels: impl ExactSizeIterator<Item = Option<bool>> + Clone, mark: &str) {
        let run = self.column..self.column + labels.len();
        let are_integers =
            |types: &[ColumnType]| types.iter().fold(true, |all, &own| all & (own == ColumnType::Integer));
        let fits = !run.is_empty() && self.types.get(run.clone()).is_some_and(are_integers);
        // A label's value cannot be foreseen, so where it can be helped no branch depends on it.
        let code = |label: Option<bool>| label.map_or(2, usize::from);
        match &mut self.store {
            Store::Delimited { bytes, dialect }
                if fits && (mark == "?" || labels.clone().all(|label| label.is_some())) =>
            {
                let delimiter = dialect.delimiter.0;
                bytes.extend(labels.flat_map(|label| [b"01?"[code(label)], delimiter]));
                bytes.pop();
            }
            Store::JsonLines { bytes, keys } if fits => {
                for (key, label) in keys[run.clone()].iter().zip(labels) {
                    bytes.extend_from_slice(key.as_bytes());
                    bytes.extend_from_slice([b"0   ", b"1   ", b"null"][code(label)]);
                    bytes.truncate(bytes.len() - 3 * usize::from(label.is_some()));
                }
            }
            Store::Columns { columns, shows_marks: false } if fits => {
                for (column, label) in columns[run.clone()].iter_mut().zip(labels) {
                    column.valid.push(label.is_some());
                    column.integers.push((label == Some(true)).into());
                }
            }
            _ => {
                return labels.for_each(|label| match label {
                    Some(relevant) => self.integer(relevant.into()),
                    None => self.null_as(mark),
                });
            }
        }
        self.column = run.end - 1;
        self.advance();
    }

    /// Adds a list of names.
    pub fn names<'a>(&mut self, names: impl Iterator<Item = &'a str> + Clone) {
        let write = |bytes: &mut Vec<u8>, dialect| match dialect {
            Some(dialect) => write_text(bytes, &json_list(names.clone()), dialect, false),
            None => bytes.extend_from_slice(json_list(names.clone()).as_bytes()),
        };
        self.add(ColumnType::Names, write, |column| {
            column.texts.extend(names.clone());
            column.integers.push(column.texts.len() as i64);
        });
    }

    /// Adds a null, which in CSV and TSV is an empty cell.
    pub fn null(&mut self) {
        self.null_as("");
    }

    /// Adds a null that CSV, TSV and a workbook show as `mark`, such as `?`.
    pub fn null_as(&mut self, mark: &str) {
        match &mut self.store {
            // A line with nothing on it would be no row.
            Store::Delimited { bytes, .. } if mark.is_empty() && self.types.len() == 1 => {
                bytes.extend(b"\"\"")
            }
            Store::Delimited { bytes, .. } if spelling::is_missing(mark) => bytes.extend(mark.as_bytes()),
            Store::Delimited { bytes, dialect } => write_text(bytes, mark, *dialect, false),
            Store::JsonLines { bytes, keys } => {
                bytes.extend_from_slice(keys[self.column].as_bytes());
                bytes.extend_from_slice(b"null");
            }
            Store::Columns { columns, shows_marks } => {
                let column = &mut columns[self.column];
                column.valid.push(false);
                column.marks.extend(shows_marks.then_some(mark));
                match self.types[self.column] {
                    ColumnType::Text => column.texts.push(""),
                    ColumnType::Integer => column.integers.push(0),
                    ColumnType::Float => column.floats.push(0.0),
                    ColumnType::Names => column.integers.push(column.texts.len() as i64),
                }
            }
        }
        self.advance();
    }

    /// `write` is given no dialect for JSON.
    #[inline(always)]
    fn add(
        &mut self,
        kind: ColumnType,
        write: impl FnOnce(&mut Vec<u8>, Option<Dialect>),
        store: impl FnOnce(&mut Stored),
    ) {
        if self.types[self.column] != kind {
            self.mistyped.get_or_insert(self.column);
        }
        match &mut self.store {
            Store::Delimited { bytes, dialect } => write(bytes, Some(*dialect)),
            Store::JsonLines { bytes, keys } => {
                bytes.extend_from_slice(keys[self.column].as_bytes());
                write(bytes, None);
            }
            Store::Columns { columns, .. } => {
                columns[self.column].valid.push(true);
                store(&mut columns[self.column]);
            }
        }
        self.advance();
    }

    #[inline(always)]
    fn advance(&mut self) {
        let last = self.column + 1 == self.types.len();
        self.column = if last { 0 } else { self.column + 1 };
        match &mut self.store {
            Store::Delimited { bytes, dialect } => bytes.push(if last { b'\n' } else { dialect.delimiter.0 }),
            Store::JsonLines { bytes, .. } if last => bytes.extend_from_slice(b"}\n"),
            _ => {}
        }
    }
}

fn write_json(bytes: &mut Vec<u8>, text: impl AsRef<str>) {
    serde_json::to_writer(bytes, text.as_ref()).expect("texts can always be written to memory");
}

impl Dialect {
    fn has_plain_numbers(self) -> bool {
        self.decimal == Decimal::Point && matches!(self.delimiter.0, b',' | b';' | b'\t')
    }
}

#[inline]
fn write_float(bytes: &mut Vec<u8>, number: f64, dialect: Dialect) {
    let mut buffer = zmij::Buffer::new();
    let digits = spelling::digits(number, &mut buffer);
    if dialect.has_plain_numbers() {
        return bytes.extend_from_slice(digits.as_bytes());
    }
    let digits = if dialect.decimal == Decimal::Comma { digits.replace('.', ",") } else { digits.to_owned() };
    let quote = if digits.as_bytes().contains(&dialect.delimiter.0) { "\"" } else { "" };
    bytes.extend_from_slice([quote, &digits, quote].concat().as_bytes());
}

/// Writes a cell so that it is read back as this very text.
pub(crate) fn write_text(bytes: &mut Vec<u8>, text: &str, dialect: Dialect, force_quotes: bool) {
    /// Every possible delimiter is quoted, since readers have to guess which one a file has.
    static IS_QUOTED: [bool; 256] = {
        let (mut all, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            all[byte as usize] = matches!(byte, ..b' ' | b',' | b';' | b'|' | b'"');
            byte += 1;
        }
        all
    };
    let escape = spelling::is_formula_like(text);
    let quoted = force_quotes
        || text.bytes().any(|byte| IS_QUOTED[usize::from(byte)] | (byte == dialect.delimiter.0))
        || text.starts_with(is_padding)
        || text.ends_with(is_padding)
        || spelling::is_missing(text);
    if quoted {
        bytes.push(b'"');
    }
    if escape {
        bytes.push(b'\'');
    }
    if quoted && text.contains('"') {
        for byte in text.bytes() {
            bytes.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
        }
    } else {
        bytes.extend_from_slice(text.as_bytes());
    }
    if quoted {
        bytes.push(b'"');
    }
}

/// Names as a list of JSON, which is how formats without lists of their own have them too.
pub(super) fn json_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut bytes = Vec::new();
    serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut bytes), names)
        .expect("texts can always be written to memory");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
