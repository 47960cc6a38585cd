//! Tells a delimited file's delimiter and header from its first records.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use demur_core::Warning;

use super::header::{Field, Record, SAMPLE_RECORDS, check_found, header_position};
use super::records::Records;
use crate::table::TableOptions;
use crate::table::cells::{Span, Token};
use crate::{Error, Place};

/// No text has this byte, so with it as the delimiter each line is one cell.
pub(super) const NO_DELIMITER: u8 = 0xff;

/// Where a record starts.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) byte: usize,
    pub(super) line: u64,
}

/// How a file starts.
pub(super) struct Head {
    pub(super) delimiter: u8,
    /// One for each cell of a row. It is empty where the file gives none.
    pub(super) names: Vec<String>,
    /// The line of the names.
    pub(super) line: u64,
    pub(super) rows_start: Position,
    pub(super) warnings: Vec<Warning>,
}

/// Finds the head of the file that starts with `text`.
pub(super) fn sniff(text: &str, options: &TableOptions, path: &Path) -> Result<Head, Error> {
    let hint = delimiter_hint(text);
    let first_line = options.header_line.filter(|&line| line > 0).unwrap_or(1 + u64::from(hint.is_some()));
    let delimiter = options.delimiter.map(|delimiter| delimiter.0).or(hint);
    let delimiter = delimiter.unwrap_or_else(|| likeliest_delimiter(text, first_line));
    let Sample { records, ends } = sample(text, delimiter, first_line);
    let position = if options.header_line.is_some() { 0 } else { header_position(&records) };
    let Some((header, rows)) = records[position..].split_first() else {
        let fault = if text.contains('"') { "it is empty, or a quote is not closed" } else { "it is empty" };
        let message = format!("{fault}; a table needs a line of column names, and then rows");
        return Err(Place::line(path, first_line).error(message));
    };
    let mut names: Vec<_> = header.cells.iter().map(|cell| cell.text.clone()).collect();
    let mut rows_start = ends[position];
    let warnings = match options.header_line {
        None => check_found(&records, position, path)?,
        Some(_) => Vec::new(),
    };
    if options.header_line == Some(0) {
        names = (1..=names.len()).map(|number| format!("column{number}")).collect();
        rows_start = Position { byte: line_start(text, first_line), line: first_line };
    } else if has_row_names(header, rows) {
        names.insert(0, String::new());
    } else if header.is_comment() && names[0].starts_with("# ") && !names[0].starts_with("# of ") {
        // NumPy writes its header as a comment.
        names[0].drain(..2);
    }
    Ok(Head { delimiter, names, line: header.line, rows_start, warnings })
}

/// Excel's way to name the delimiter. In quotes, it could also be the name of a table's only column.
fn delimiter_hint(text: &str) -> Option<u8> {
    match *crate::text::lines(text).next()?.as_bytes() {
        [b's', b'e', b'p', b'=', byte] => Some(byte),
        [b'"', b's', b'e', b'p', b'=', byte @ (b',' | b';' | b'|' | b'\t'), b'"'] => {
            (sample(text, byte, 2).records.first()?.cells.len() > 1).then_some(byte)
        }
        _ => None,
    }
}

fn line_start(text: &str, line: u64) -> usize {
    let found = crate::text::lines(text).nth(line as usize - 1);
    found.map_or(text.len(), |line| line.as_ptr().addr() - text.as_ptr().addr())
}

struct Sample {
    records: Vec<Record>,
    /// What follows each record.
    ends: Vec<Position>,
}

/// The first records from `first_line` on, up to any bad quote.
fn sample(text: &str, delimiter: u8, first_line: u64) -> Sample {
    let mut records = Records::new(text.to_owned(), delimiter, first_line);
    records.at = line_start(text, first_line);
    let (mut found, mut ends, mut spans) = (Vec::new(), Vec::new(), Vec::new());
    while found.len() < SAMPLE_RECORDS {
        let line = records.line;
        spans.clear();
        if !matches!(records.next(&mut spans), Ok(true)) || spans.len() > crate::limits::MAX_COLUMNS {
            break;
        }
        if spans.iter().any(|span| !span.is_empty()) {
            let cell = |span: &Span| Field {
                text: span.of(&records.text).to_owned(),
                quoted: span.is(Token::Quoted),
            };
            found.push(Record { cells: spans.iter().map(cell).collect(), line });
            ends.push(Position { byte: records.at, line: records.line });
        }
    }
    Sample { records: found, ends }
}

/// The delimiter that gives the most records the same number of cells. Of equals, the one that leaves the
/// fewest quotes inside cells wins, and then the one least likely to stand inside a cell.
fn likeliest_delimiter(text: &str, first_line: u64) -> u8 {
    let agreement = |delimiter: u8| {
        let records = sample(text, delimiter, first_line).records;
        let position = header_position(&records);
        let (header, rows) = records[position..].split_first()?;
        // A lone column of decimal commas, or of lists, has its name above what looks like a header.
        let split = rows.iter().filter(|row| row.cells.len() > 1).count();
        let lone = position > 0 && (header.values().len() == header.filled() || 2 * split <= rows.len());
        if header.cells.len() < 2 || (lone && header.cells.len() == 2) {
            return None;
        }
        let mut widths = HashMap::new();
        for record in records[position..].iter().filter(|record| record.cells.len() > 1) {
            *widths.entry(record.cells.len()).or_insert(0) += 1;
        }
        let cells = records.iter().flat_map(|record| &record.cells);
        let strays = cells.filter(|cell| !cell.quoted && cell.text.contains('"')).count();
        Some((widths.into_values().max()?, Reverse(strays)))
    };
    let scored = [b'|', b',', b';', b'\t'].into_iter().filter_map(|byte| Some((agreement(byte)?, byte)));
    let best = scored.max_by_key(|&(agreement, _)| agreement).map(|(_, byte)| byte);
    best.unwrap_or_else(|| if has_blanks_between(text, first_line) { b' ' } else { NO_DELIMITER })
}

/// Whether this is what R's `write.table` writes by default, and not one column of text with blanks in it.
fn has_blanks_between(text: &str, first_line: u64) -> bool {
    let records = sample(text, b' ', first_line).records;
    let Some((header, rows)) = records.split_first() else { return false };
    let width = header.cells.len() + usize::from(has_row_names(header, rows));
    let fits = |row: &Record| row.cells.len() == width && !row.values().is_empty();
    header.filled() > 1 && !rows.is_empty() && rows.iter().all(fits)
}

/// R's `write.table` gives no header cell to its row names, which are in quotes or count from 1.
fn has_row_names(header: &Record, rows: &[Record]) -> bool {
    let named = |(row, number): (&Record, u32)| {
        row.cells.len() == header.cells.len() + 1
            && row.cells.last().is_some_and(|cell| !cell.text.is_empty())
            && ((row.cells[0].quoted && header.cells[0].quoted)
                || row.cells[0].value() == Some(number.into()))
    };
    rows.len() > 1 && rows.iter().zip(1..).all(named)
}
