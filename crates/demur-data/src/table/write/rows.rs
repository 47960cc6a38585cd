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
    Typed(Stored),
}

/// Cells row by row, for a format that is not text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    /// The bits of a number, or a position in `texts`. A list has its start in the upper half and its end in the lower.
    /// A null whole number is 0, and any null is its mark's position if the format `shows_marks`.
    pub(crate) cells: Vec<u64>,
    pub(crate) valid: Vec<bool>,
    texts: Texts,
    shows_marks: bool,
}

impl Stored {
    pub(crate) fn new(shows_marks: bool) -> Self {
        Self { shows_marks, ..Self::default() }
    }

    pub(crate) fn text(&self, at: usize) -> &str {
        &self.texts[self.cells[at] as usize]
    }

    pub(crate) fn names(&self, at: usize) -> impl ExactSizeIterator<Item = &str> {
        ((self.cells[at] >> 32) as u32..self.cells[at] as u32).map(|name| &self.texts[name as usize])
    }

    /// Keeps texts, and gives the position of the first.
    fn keep<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> u64 {
        let first = self.texts.len() as u64;
        self.texts.extend(texts);
        first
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
            |stored| stored.keep([text]),
        );
    }

    /// Adds one of the program's own words, which needs no quotes: it has only letters, and is no mark such as `NA`.
    /// An empty one is a null.
    #[inline]
    pub fn word(&mut self, word: &'static str) {
        if word.is_empty() {
            return self.null();
        }
        debug_assert!(word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !spelling::is_missing(word));
        let write = |bytes: &mut Vec<u8>, dialect| match dialect {
            Some(_) => bytes.extend_from_slice(word.as_bytes()),
            None => write_json(bytes, word),
        };
        self.add(ColumnType::Text, write, |stored| stored.keep([word]));
    }

    /// Adds a whole number.
    #[inline]
    pub fn integer(&mut self, number: i64) {
        let write = |bytes: &mut Vec<u8>, _| match number {
            0..=9 => bytes.push(b'0' + number as u8),
            _ => bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        };
        self.add(ColumnType::Integer, write, |_| number.cast_unsigned());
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
        self.add(ColumnType::Float, write, |_| number.to_bits());
    }

    /// Adds each of these [floats](Self::float).
    pub fn floats(&mut self, numbers: &[f64]) {
        if let Store::Typed(stored @ Stored { shows_marks: false, .. }) = &mut self.store
            && are_all(&self.types[self.column..], numbers.len(), ColumnType::Float)
        {
            stored.valid.extend(numbers.iter().map(|number| !number.is_nan()));
            stored.cells.extend(numbers.iter().map(|number| number.to_bits()));
            self.column += numbers.len() - 1;
            return self.advance();
        }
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
                if digits.length > 0 { self.add(ColumnType::Float, write, |_| 0) } else { self.float(number) }
            }
        }
    }

    /// Adds 1, 0 or a [null](Self::null_as) for each of these labels, which must fit in the row.
    #[inline]
    pub fn labels(&mut self, labels: impl ExactSizeIterator<Item = Option<bool>> + Clone, mark: &str) {
        let run = self.column..self.column + labels.len();
        let fits = are_all(&self.types[self.column..], run.len(), ColumnType::Integer);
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
            Store::Typed(stored) if fits && !stored.shows_marks => {
                stored.valid.extend(labels.clone().map(|label| label.is_some()));
                stored.cells.extend(labels.map(|label| u64::from(label == Some(true))));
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
        self.add(ColumnType::Names, write, |stored| {
            stored.keep(names.clone()) << 32 | stored.texts.len() as u64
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
            Store::Typed(stored) => {
                let cell = if stored.shows_marks { stored.keep([mark]) } else { 0 };
                stored.cells.push(cell);
                stored.valid.push(false);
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
        store: impl FnOnce(&mut Stored) -> u64,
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
            Store::Typed(stored) => {
                let cell = store(stored);
                stored.cells.push(cell);
                stored.valid.push(true);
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

/// Whether `types` start with `count` of this kind, and that is some. Without an early exit it is vectorised.
#[inline]
fn are_all(types: &[ColumnType], count: usize, kind: ColumnType) -> bool {
    (1..=types.len()).contains(&count) && types[..count].iter().fold(true, |all, &own| all & (own == kind))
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
