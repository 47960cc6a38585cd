//! CSV and TSV.

use std::path::Path;
use std::sync::Arc;

use demur_core::{Argument, Message, message};

use super::records::{BadQuote, Records, last_record_end};
use super::sniff::{Head, NO_DELIMITER, sniff};
use crate::error::quote;
use crate::input::Input;
use crate::limits::MAX_COLUMNS;
use crate::table::cell::Cell;
use crate::table::cells::{Cells, Span, Token, Written};
use crate::table::schema::{Content, Schema, Tally};
use crate::table::source::Opened;
use crate::table::spelling::{self, Mark};
use crate::table::{Decimal, Delimiter, Dialect, Format, TableOptions};
use crate::text::{Block, Blocks, last_line_end};
use crate::{Error, Place};

/// How the records of one file become rows.
struct Syntax {
    delimiter: u8,
    /// For each cell of a record, whether it is a column. Spreadsheets add empty, unnamed ones.
    kept: Vec<bool>,
    /// For each column.
    marks: Arc<[Mark]>,
}

/// Reads the head of the file, and learns from the first block of rows what the columns hold.
pub(super) fn open(input: Input, options: &TableOptions) -> Result<Opened, Error> {
    let mut blocks = Blocks::of(input);
    let head = read_head(&mut blocks, options)?;
    let (kept, marks_so_far) = (vec![true; head.names.len()], vec![Mark::Unknown; head.names.len()]);
    let mut syntax = Syntax { delimiter: head.delimiter, kept, marks: marks_so_far.into() };
    let cut = move |blocks: &mut Blocks, _| blocks.next(|bytes| last_record_end(bytes, head.delimiter));
    let first = cut(&mut blocks, 0)?.unwrap_or(Block { bytes: Vec::new(), first_line: 1 });
    let sample = syntax.parse(first.clone().into_text(&blocks.path)?, first.first_line, &blocks.path)?;
    blocks.put_back(first);

    let used = |cell: usize| !head.names[cell].is_empty() || sample.column(cell).any(|span| !span.is_empty());
    syntax.kept = (0..head.names.len()).map(used).collect();
    let cells: Vec<_> = (0..head.names.len()).filter(|&cell| syntax.kept[cell]).collect();
    syntax.marks = match options.decimal {
        Some(decimal) => vec![Mark::Known(decimal); cells.len()].into(),
        None => marks(&sample, &cells, head.delimiter).into(),
    };
    let columns = cells.iter().zip(syntax.marks.iter()).map(|(&cell, &mark)| {
        let name = &head.names[cell];
        let name =
            if name.is_empty() && cell > cells[0] { format!("column{}", cell + 1) } else { name.clone() };
        (name, content(&sample, cell, mark))
    });
    let format = if head.delimiter == b'\t' { Format::Tsv } else { Format::Csv };
    let mut schema = Schema::new(Place::line(&blocks.path, head.line), format, columns)?;
    schema.warnings = head.warnings;
    schema.dialect = Some(dialect(head.delimiter, &syntax.marks));
    Ok(Opened::in_blocks(schema, blocks, cut, move |text, line, path| {
        syntax.parse(text, line, path).map(Cells::Written)
    }))
}

fn read_head(blocks: &mut Blocks, options: &TableOptions) -> Result<Head, Error> {
    // Very wide files need more than one block to show a header and rows.
    let mut bytes = Vec::new();
    let mut full_blocks = 0;
    while full_blocks < 3 {
        let Some(block) = blocks.next(last_line_end)? else { break };
        bytes.extend(block.bytes);
        if !blocks.paused {
            full_blocks += 1;
        } else if has_header_and_row(&String::from_utf8_lossy(&bytes), options) {
            break;
        }
    }
    if bytes.iter().take(1024).any(|&byte| byte == 0) {
        return Err(Place::file(&blocks.path).error(message![
            "it has NUL bytes, so it is not text in UTF-8; save it as CSV, Parquet, JSON Lines, xlsx or npy, or name \
             its encoding, as in ",
            Argument::Encoding.set("utf-16le")
        ]));
    }
    let text = Block { bytes, first_line: 1 }.into_text(&blocks.path)?;
    let delimiters = |line: &str| line.bytes().filter(|byte| b",;\t|".contains(byte)).count();
    if crate::text::lines(&text).any(|line| line.len() >= MAX_COLUMNS && delimiters(line) >= MAX_COLUMNS) {
        return Err(Place::file(&blocks.path).error(format!("it has over {MAX_COLUMNS} columns, the limit")));
    }
    let head = sniff(&text, options, &blocks.path)?;
    let bytes = text.as_bytes()[head.rows_start.byte..].to_vec();
    blocks.put_back(Block { bytes, first_line: head.rows_start.line });
    Ok(head)
}

/// Whether what a live pipe has given so far is enough to start with.
fn has_header_and_row(text: &str, options: &TableOptions) -> bool {
    match sniff(text, options, Path::new("")) {
        Ok(head) => !text[head.rows_start.byte..].trim().is_empty(),
        // Two lines that make no table will not become one.
        Err(_) => crate::text::lines(text.trim()).count() as u64 > options.header_line.unwrap_or(1),
    }
}

/// Each column's decimal mark: what its own cells show, or else what the rest of the file does.
fn marks(sample: &Written, cells: &[usize], delimiter: u8) -> Vec<Mark> {
    let shown =
        |cell: usize| sample.column(cell).find_map(|span| spelling::evident_mark(span.of(&sample.text)));
    let evidence: Vec<_> = cells.iter().map(|&cell| shown(cell)).collect();
    let columns = |decimal| evidence.iter().filter(|&&shown| shown == Some(decimal)).count();
    let elsewhere = match (columns(Decimal::Point), columns(Decimal::Comma), delimiter) {
        (1.., 0, _) => Mark::Assumed(Some(Decimal::Point)),
        (0, 1.., b';') | (0, 2.., b'\t') => Mark::Assumed(Some(Decimal::Comma)),
        // A cell such as "0,3" may as well be a list of labels.
        (0, 1.., _) | (_, _, b';') => Mark::Unknown,
        _ => Mark::Assumed(None),
    };
    evidence.iter().map(|decimal| decimal.map_or(elsewhere, Mark::Known)).collect()
}

/// The file's delimiter, and the decimal mark that most of its columns show.
fn dialect(delimiter: u8, marks: &[Mark]) -> Dialect {
    let columns = |decimal| marks.iter().filter(|&&mark| mark == Mark::Known(decimal)).count();
    Dialect {
        delimiter: Delimiter(if delimiter == NO_DELIMITER { b',' } else { delimiter }),
        decimal: if columns(Decimal::Comma) > columns(Decimal::Point) {
            Decimal::Comma
        } else {
            Decimal::Point
        },
    }
}

fn content(sample: &Written, cell: usize, mark: Mark) -> Content {
    let mut tally = Tally::default();
    for span in sample.column(cell) {
        tally.add(Cell::Written { text: span.of(&sample.text), quoted: false, mark });
    }
    tally.content()
}

impl Syntax {
    fn parse(&self, text: String, first_line: u64, path: &Path) -> Result<Written, Error> {
        let (mut spans, mut lines) = (Vec::with_capacity(text.len() / 6), Vec::new());
        let mut records = Records::new(text, self.delimiter, first_line);
        loop {
            let (line, start) = (records.line, spans.len());
            let more = records.next(&mut spans).map_err(|BadQuote(line)| {
                Place::line(path, line).error(
                    "a quote is not closed where its cell ends; close it, and write a quote inside quotes as \"\"",
                )
            })?;
            let record = &spans[start..];
            if !more {
                return Ok(Written { text: records.text, spans, marks: Arc::clone(&self.marks), lines });
            } else if record.iter().all(|span| span.is_empty()) && !self.is_lone_blank(record) {
                spans.truncate(start);
                continue;
            } else if record.len() != self.marks.len() || self.marks.len() != self.kept.len() {
                self.fit(&mut spans, start, &records.text)
                    .map_err(|fault| Place::line(path, line).error(fault))?;
            }
            lines.push(line);
        }
    }

    /// In a table of one column, `""` is how a row with no value differs from an empty line.
    fn is_lone_blank(&self, record: &[Span]) -> bool {
        self.kept.len() == 1 && record[0].is(Token::Quoted)
    }

    /// Drops the empty cells of the last record that belong to no column.
    fn fit(&self, spans: &mut Vec<Span>, start: usize, text: &str) -> Result<(), Message> {
        let or_give = || message![", or give ", Argument::Delimiter, " or ", Argument::HeaderLine];
        let (count, mut end) = (spans.len() - start, start);
        for cell in 0..count {
            let span = spans[start + cell];
            if self.kept.get(cell) == Some(&true) {
                spans[end] = span;
                end += 1;
            } else if !span.is_empty() {
                let (number, text) = (cell + 1, quote(span.of(text)));
                return Err(message![
                    format!(
                        "cell {number}, {text}, is under no column name; put text and decimal commas in quotes"
                    ),
                    or_give()
                ]);
            }
        }
        spans.truncate(end);
        if end - start < self.marks.len() {
            let fault =
                format!("the row has {} of {} cells; complete or remove it", end - start, self.marks.len());
            return Err(message![fault, or_give()]);
        }
        Ok(())
    }
}
