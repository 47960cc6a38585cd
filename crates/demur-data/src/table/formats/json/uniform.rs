//! Cuts lines into cells without parsing them, where all have the keys of the first, in its order, and no lists.
//!
//! Programs write such lines, in which all but the values is the same text. Wherever that does not hold, or a value is
//! not plainly JSON, the block is left to the parser, which also says what is wrong.

use std::fmt::Write;

use crate::json::{self, Value};
use crate::table::cells::{Span, Token, Written};
use crate::table::decimal::digits_end;
use crate::table::spelling::Mark;
use crate::text::{line_end_length, lines};

pub(super) struct Uniform {
    /// A line with the number of each value's column in its place.
    numbered: String,
    pub(super) cells: Written,
}

impl Uniform {
    /// Takes the text if its lines are alike.
    pub(super) fn cut(text: &mut String, first_line: u64) -> Option<Self> {
        // `true` and `false` are read as these digits.
        let mut scanner = Scanner { text, rewritten: "01".into() };
        let (gaps, numbered) = scanner.template()?;
        let (last, gaps) = gaps.split_last().filter(|(_, gaps)| !gaps.is_empty())?;
        let (bytes, mut at) = (text.as_bytes(), 0);
        let mut spans = Vec::with_capacity(bytes.len() / 12);
        while at < bytes.len() {
            for gap in gaps {
                let span;
                (span, at) = scanner.value(gap.skip(bytes, at)?)?;
                spans.push(span);
            }
            at = last.skip(bytes, at)?;
            at += Some(line_end_length(&bytes[at..])).filter(|&length| length > 0 || at == bytes.len())?;
        }
        json::parse(&numbered).ok()?.as_object()?;
        let lines = (first_line..).take(spans.len() / gaps.len()).collect();
        let (marks, rewritten) = (vec![Mark::LikelyPoint; gaps.len()].into(), scanner.rewritten);
        Some(Self {
            numbered,
            cells: Written { text: std::mem::take(text) + &rewritten, spans, marks, lines },
        })
    }

    /// A row whose every value is the number of its column.
    pub(super) fn numbered(&self) -> Value<'_> {
        json::parse(&self.numbered).expect("it was parsed when the lines were cut")
    }
}

/// The text between two values.
struct Gap<'a> {
    text: &'a [u8],
    /// Its first bytes as a number, and a mask for them. Most gaps have no more, and need no call to compare them.
    head: u128,
    mask: u128,
}

impl<'a> Gap<'a> {
    fn new(text: &'a [u8]) -> Self {
        let (head, mask) = text
            .iter()
            .take(16)
            .rfold((0, 0), |(head, mask), &byte| (head << 8 | u128::from(byte), mask << 8 | 0xff));
        Self { text, head, mask }
    }

    /// Where it ends, if it starts at `at`.
    #[inline(always)]
    fn skip(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let is_there = match bytes[at..].first_chunk() {
            Some(&word) if self.text.len() <= 16 => u128::from_le_bytes(word) & self.mask == self.head,
            _ => bytes[at..].starts_with(self.text),
        };
        is_there.then_some(at + self.text.len())
    }
}

struct Scanner<'a> {
    text: &'a str,
    /// Cells that are not in the text as they read. They will follow it.
    rewritten: String,
}

impl<'a> Scanner<'a> {
    /// The gaps around the first line's values, and that line with its values numbered.
    fn template(&mut self) -> Option<(Vec<Gap<'a>>, String)> {
        let line = lines(self.text).next()?;
        let (mut gaps, mut numbered, mut start, mut at) = (Vec::new(), String::new(), 0, 0);
        while let Some(offset) = line[at..].find(|c| !matches!(c, '{' | '}' | ',' | ':' | ' ' | '\t')) {
            let gap = &line[start..at + offset];
            (_, at) = self.value(at + offset)?;
            if !line.get(at..)?.trim_start().starts_with(':') {
                write!(numbered, "{gap}{} ", gaps.len()).ok()?;
                gaps.push(Gap::new(gap.as_bytes()));
                start = at;
            }
        }
        gaps.push(Gap::new(&line.as_bytes()[start..]));
        Some((gaps, numbered + &line[start..]))
    }

    /// The value at `start`, and where it ends.
    #[inline(always)]
    fn value(&mut self, start: usize) -> Option<(Span, usize)> {
        let (bytes, end) = (self.text.as_bytes(), self.text.len());
        let (cell, token, length) = match bytes[start..] {
            [b'0'..=b'9', b',' | b'}', ..] => (start..start + 1, Token::Integer, 1),
            [b'0'..=b'9' | b'-', ..] => return number(bytes, start),
            [b'"', ..] => return self.string(start),
            [b'n', b'u', b'l', b'l', ..] => (start..start, Token::Null, 4),
            // Python's.
            [b'N', b'a', b'N', ..] => (start..start, Token::Null, 3),
            [b'f', b'a', b'l', b's', b'e', ..] => (end..end + 1, Token::Integer, 5),
            [b't', b'r', b'u', b'e', ..] => (end + 1..end + 2, Token::Integer, 4),
            _ => return None,
        };
        Some((Span::new(cell, token), start + length))
    }

    fn string(&mut self, quote: usize) -> Option<(Span, usize)> {
        let (bytes, start) = (self.text.as_bytes(), quote + 1);
        let end = start + bytes[start..].iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
        if bytes[end] == b'"' {
            return Some((Span::new(start..end, Token::String), end + 1));
        }
        let mut strings = serde_json::Deserializer::from_str(&self.text[quote..]).into_iter::<String>();
        let (text, start) = (strings.next()?.ok()?, bytes.len() + self.rewritten.len());
        self.rewritten.push_str(&text);
        Some((Span::new(start..start + text.len(), Token::String), quote + strings.byte_offset()))
    }
}

/// The number at `start`, and where it ends. One that may be too large for a float is left to the parser.
#[inline(always)]
fn number(bytes: &[u8], start: usize) -> Option<(Span, usize)> {
    let digits = |at: usize| Some(digits_end(bytes, at)).filter(|&end| end > at);
    let first = start + usize::from(bytes[start] == b'-');
    let mut end = match bytes[first..] {
        [_, b'.', ..] if bytes[first].is_ascii_digit() => first + 1,
        [b'0', ..] => first + 1,
        _ => digits(first).filter(|end| end - first < 200)?,
    };
    let whole_end = end;
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if let [b'e' | b'E', sign, ..] = bytes[end..] {
        let exponent = end + 1 + usize::from(matches!(sign, b'-' | b'+'));
        end = digits(exponent).filter(|end| sign == b'-' || end - exponent <= 2)?;
    }
    let is_whole = end == whole_end && !bytes[start..].starts_with(b"-0");
    Some((Span::new(start..end, if is_whole { Token::Integer } else { Token::Float }), end))
}
