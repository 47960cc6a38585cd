//! Cuts delimited text into records and cells, without copying it.
//!
//! The csv crate would copy every cell, cannot start in mid-file, and misreads a blank before a quote.

use crate::table::cells::{Span, Token};
use crate::table::spelling::{is_formula_like, is_padding};
use crate::text::{count_line_ends, last_line_end, line_end_length};

/// A quote that opens on this line is never closed, or more than blanks follow it.
pub(super) struct BadQuote(pub(super) u64);

/// Text that is being cut into records.
pub(super) struct Records {
    /// The text, and after `length` the cells that had to be rewritten.
    pub(super) text: String,
    length: usize,
    delimiter: u8,
    pub(super) at: usize,
    pub(super) line: u64,
    /// The start of the 64 bytes that were searched last, and a bit for each [stop](find_stops) among them.
    window: usize,
    stops: u64,
}

impl Records {
    pub(super) fn new(text: String, delimiter: u8, line: u64) -> Self {
        // Ctrl-Z is the end-of-file mark of DOS.
        let length = text.trim_end_matches('\x1a').len();
        let stops = find_stops(&text.as_bytes()[..length], delimiter);
        Self { text, length, delimiter, at: 0, line, window: 0, stops }
    }

    /// Adds the cells of the next record to `cells`, or gives false at the end.
    #[inline]
    pub(super) fn next(&mut self, cells: &mut Vec<Span>) -> Result<bool, BadQuote> {
        if self.at >= self.length {
            return Ok(false);
        }
        loop {
            let start = self.push_plain_cells(cells);
            cells.push(match self.text.as_bytes()[..self.length].get(self.at) {
                None | Some(b'\n' | b'\r') => Span::new(start..self.at, Token::Bare),
                Some(_) => self.any_cell(start)?,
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

    /// Adds cells for as long as each stop is a delimiter. Moves to the first that is none, and gives its cell's start.
    #[inline(always)]
    fn push_plain_cells(&mut self, cells: &mut Vec<Span>) -> usize {
        let (bytes, delimiter) = (&self.text.as_bytes()[..self.length], self.delimiter);
        let (mut start, mut window, mut stops) = (self.at, self.window, self.stops);
        match start - window {
            passed @ ..64 => stops &= u64::MAX << passed,
            _ => (window, stops) = (start, find_stops(&bytes[start..], delimiter)),
        }
        loop {
            while stops == 0 {
                window += 64;
                stops = find_stops(&bytes[window..], delimiter);
            }
            let stop = window + stops.trailing_zeros() as usize;
            if bytes.get(stop) != Some(&delimiter) {
                (self.at, self.window, self.stops) = (stop, window, stops);
                return start;
            }
            cells.push(Span::new(start..stop, Token::Bare));
            start = stop + 1;
            stops &= stops - 1;
        }
    }

    /// The cell at `start`, which may be padded or in quotes.
    fn any_cell(&mut self, start: usize) -> Result<Span, BadQuote> {
        self.pass_cell(self.at);
        let text = &self.text[start..self.at];
        let (start, end, token) = if text.trim_start_matches([' ', '\t']).starts_with('"') {
            let (start, end) = self.quoted(self.at - text.trim_start().len() + 1)?;
            (start, end, Token::Quoted)
        } else {
            let text = text.trim_start_matches(is_padding);
            let start = self.at - text.len();
            (start, start + text.trim_end_matches(is_padding).len(), Token::Bare)
        };
        let is_escaped = self.text[start..end].strip_prefix('\'').is_some_and(is_formula_like);
        Ok(Span::new(start + usize::from(is_escaped)..end, token))
    }

    fn quoted(&mut self, start: usize) -> Result<(usize, usize), BadQuote> {
        let close = closing_quote(&self.text.as_bytes()[..self.length], start).ok_or(BadQuote(self.line))?;
        self.pass_cell(close + 1);
        if !self.text[close + 1..self.at].chars().all(is_padding) {
            return Err(BadQuote(self.line));
        }
        let text = &self.text[start..close];
        if memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_none() {
            return Ok((start, close));
        }
        self.line += count_line_ends(text.as_bytes());
        let (text, start) = (text.replace("\"\"", "\""), self.text.len());
        self.text.push_str(&text);
        Ok((start, self.text.len()))
    }

    /// Moves to the first delimiter or line ending from `at` on.
    fn pass_cell(&mut self, at: usize) {
        let rest = &self.text.as_bytes()[at..self.length];
        self.at = at + memchr::memchr3(self.delimiter, b'\n', b'\r', rest).unwrap_or(rest.len());
    }
}

/// A bit for each of the first 64 bytes that is the delimiter, a blank, a line ending, a quote, an apostrophe, not
/// ASCII, or past the end. The compiler makes vector instructions of the tests, and a product gathers eight.
#[inline(always)]
fn find_stops(bytes: &[u8], delimiter: u8) -> u64 {
    let Some(window) = bytes.first_chunk::<64>() else { return find_last_stops(bytes, delimiter) };
    let mut flags = [0; 64];
    for at in 0..flags.len() {
        flags[at] = u8::from((window[at] == delimiter) | (window[at] as i8 <= b'\'' as i8));
    }
    let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |all, eight| all << 8 | bits(eight))
}

#[cold]
#[inline(never)]
fn find_last_stops(bytes: &[u8], delimiter: u8) -> u64 {
    find_stops(&[bytes, &[b'\n'; 64]].concat(), delimiter)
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
pub(super) fn last_record_end(bytes: &[u8], delimiter: u8) -> Option<usize> {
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
