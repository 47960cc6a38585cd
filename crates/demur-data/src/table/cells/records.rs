//! Cuts delimited text into records and cells, without copying it.
//!
//! The csv crate would copy every cell, cannot start in mid-file, and misreads a blank before a quote.

use std::ops::Range;

use crate::table::spelling::{is_formula_like, is_padding};
use crate::text::{count_line_ends, last_line_end, line_end_length};

/// Where a cell's text lies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    /// The top bit tells whether the cell was in quotes. The limit on lines keeps offsets far below it.
    end: u32,
}

impl Span {
    const QUOTED: u32 = 1 << 31;

    #[inline]
    fn new(range: Range<usize>, quoted: bool) -> Self {
        Self { start: range.start as u32, end: range.end as u32 | if quoted { Self::QUOTED } else { 0 } }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..(self.end & !Self::QUOTED) as usize
    }

    #[inline]
    pub(crate) fn is_quoted(self) -> bool {
        self.end & Self::QUOTED != 0
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.range().is_empty()
    }
}

/// A quote that opens on this line is never closed, or more than blanks follow it.
pub(crate) struct BadQuote(pub(crate) u64);

/// Text that is being cut into records.
pub(crate) struct Records {
    /// The text, and after `length` the cells that had to be rewritten.
    text: String,
    length: usize,
    delimiter: u8,
    pub(crate) at: usize,
    pub(crate) line: u64,
}

impl Records {
    pub(crate) fn new(text: String, delimiter: u8, line: u64) -> Self {
        // Ctrl-Z is the end-of-file mark of DOS.
        Self { length: text.trim_end_matches('\x1a').len(), text, delimiter, at: 0, line }
    }

    #[inline]
    pub(crate) fn text(&self, span: Span) -> &str {
        let text = &self.text[span.range()];
        match text.strip_prefix('\'') {
            Some(escaped) if is_formula_like(escaped) => escaped,
            _ => text,
        }
    }

    /// Adds the cells of the next record to `cells`, or gives false at the end.
    pub(crate) fn next(&mut self, cells: &mut Vec<Span>) -> Result<bool, BadQuote> {
        if self.at >= self.length {
            return Ok(false);
        }
        loop {
            let bytes = &self.text.as_bytes()[..self.length];
            let (start, end) = (self.at, cell_end(bytes, self.at, self.delimiter));
            let plain = |byte: u8| byte > b'"' && byte.is_ascii();
            self.at = end;
            cells.push(if start == end || (plain(bytes[start]) && plain(bytes[end - 1])) {
                Span::new(start..end, false)
            } else {
                self.padded_or_quoted(start..end)?
            });
            let rest = &self.text.as_bytes()[self.at..self.length];
            if rest.first() != Some(&self.delimiter) {
                self.at += line_end_length(rest);
                self.line += 1;
                return Ok(true);
            }
            self.at += 1;
        }
    }

    fn padded_or_quoted(&mut self, cell: Range<usize>) -> Result<Span, BadQuote> {
        let text = &self.text[cell.clone()];
        if text.trim_start_matches([' ', '\t']).starts_with('"') {
            return self.quoted(cell.end - text.trim_start().len() + 1);
        }
        let text = text.trim_start_matches(is_padding);
        let start = cell.end - text.len();
        Ok(Span::new(start..start + text.trim_end_matches(is_padding).len(), false))
    }

    fn quoted(&mut self, start: usize) -> Result<Span, BadQuote> {
        let bytes = &self.text.as_bytes()[..self.length];
        let close = closing_quote(bytes, start).ok_or(BadQuote(self.line))?;
        self.at = cell_end(bytes, close + 1, self.delimiter);
        if !self.text[close + 1..self.at].chars().all(is_padding) {
            return Err(BadQuote(self.line));
        }
        let text = &self.text[start..close];
        if !text.bytes().any(|byte| matches!(byte, b'"' | b'\n' | b'\r')) {
            return Ok(Span::new(start..close, true));
        }
        self.line += count_line_ends(text.as_bytes());
        let (text, start) = (text.replace("\"\"", "\""), self.text.len());
        self.text.push_str(&text);
        Ok(Span::new(start..self.text.len(), true))
    }
}

/// The first delimiter or line ending from `at` on, looked for in eight bytes at a time.
#[inline]
fn cell_end(bytes: &[u8], mut at: usize, delimiter: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(word) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*word);
        // The lowest set bit of this is in the first byte that equals `byte`.
        let equal = |byte: u8| {
            let difference = word ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        match equal(delimiter) | equal(b'\n') | equal(b'\r') {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| byte != delimiter && byte != b'\n' && byte != b'\r').count()
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The last line ending that is not inside quotes, in bytes that start with a record.
pub(crate) fn last_record_end(bytes: &[u8], delimiter: u8) -> Option<usize> {
    let (mut at, mut last) = (0, None);
    loop {
        let quote = memchr::memchr(b'"', &bytes[at..]).map(|offset| at + offset);
        last = last_line_end(&bytes[at..quote.unwrap_or(bytes.len())]).map(|end| at + end).or(last);
        let Some(quote) = quote else { return last };
        let before = bytes[..quote].iter().rfind(|&&byte| byte == delimiter || !matches!(byte, b' ' | b'\t'));
        at = quote + 1;
        if before.is_none_or(|&byte| byte == delimiter || byte == b'\n' || byte == b'\r') {
            let Some(close) = closing_quote(bytes, at) else { return last };
            at = close + 1;
        }
    }
}
