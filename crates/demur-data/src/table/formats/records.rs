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
}

impl Records {
    pub(super) fn new(text: String, delimiter: u8, line: u64) -> Self {
        // Ctrl-Z is the end-of-file mark of DOS.
        Self { length: text.trim_end_matches('\x1a').len(), text, delimiter, at: 0, line }
    }

    /// Adds the cells of the next record to `cells`, or gives false at the end.
    pub(super) fn next(&mut self, cells: &mut Vec<Span>) -> Result<bool, BadQuote> {
        if self.at >= self.length {
            return Ok(false);
        }
        loop {
            let bytes = &self.text.as_bytes()[..self.length];
            let (start, stop) = push_plain_cells(bytes, self.at, self.delimiter, cells);
            self.at = stop;
            cells.push(match bytes.get(stop) {
                None | Some(b'\n' | b'\r') => Span::new(start..stop, Token::Bare),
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

/// Adds the cells from `start` on that end with a delimiter and have only letters, digits and plain punctuation.
/// Gives the start of the next cell, and the position of its first other byte.
#[inline]
fn push_plain_cells(bytes: &[u8], mut start: usize, delimiter: u8, cells: &mut Vec<Span>) -> (usize, usize) {
    let (mut at, mut padded) = (start, [b'\n'; 64]);
    loop {
        let window = bytes[at..].first_chunk().unwrap_or_else(|| {
            padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
            &padded
        });
        // These are blanks, line endings, quotes, apostrophes and all that is not ASCII.
        let mut stops =
            positions(window, |byte| (byte == delimiter) | (byte.cast_signed() <= b'\''.cast_signed()));
        while stops != 0 {
            let offset = stops.trailing_zeros() as usize;
            if window[offset] != delimiter {
                return (start, at + offset);
            }
            cells.push(Span::new(start..at + offset, Token::Bare));
            start = at + offset + 1;
            stops &= stops - 1;
        }
        at += window.len();
    }
}

/// A bit for each byte that passes. The compiler makes vector instructions of the tests, and a product gathers eight.
#[inline(always)]
fn positions(window: &[u8; 64], passes: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(window).for_each(|(flag, &byte)| *flag = u8::from(passes(byte)));
    let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |all, eight| all << 8 | bits(eight))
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
