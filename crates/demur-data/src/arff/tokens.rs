//! Cuts a line into words and braces, as Weka's tokenizer does, and writes words so that it reads them.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use crate::{Error, Place};

/// What is wrong with a line and how to fix it, with the attribute if it concerns one.
pub(crate) struct SyntaxError(String, Option<String>);

impl<S: Into<String>> From<S> for SyntaxError {
    fn from(message: S) -> Self {
        Self(message.into(), None)
    }
}

impl SyntaxError {
    pub(crate) fn of(attribute: &str, message: impl Into<String>) -> Self {
        Self(message.into(), Some(attribute.to_owned()))
    }

    pub(crate) fn at(self, place: Place) -> Error {
        Place { column: self.1, ..place }.error(self.0)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Bare(&'a str),
    Quoted(Cow<'a, str>),
    Open,
    Close,
    /// The end of the line, or a comment.
    End,
}

impl Token<'_> {
    pub(crate) fn word(&self) -> Option<&str> {
        match self {
            Self::Bare(word) => Some(word),
            Self::Quoted(word) => Some(word),
            _ => None,
        }
    }
}

/// Whether a bare word ends before this byte.
fn ends_word(byte: u8) -> bool {
    byte <= b' ' || matches!(byte, b',' | b'{' | b'}' | b'%' | b'\'' | b'"')
}

pub(crate) struct Tokens<'a> {
    line: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(line: &'a str) -> Self {
        Self { line, at: 0 }
    }

    /// What has not been read yet.
    #[inline]
    pub(crate) fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    #[inline]
    pub(crate) fn skip(&mut self, bytes: usize) {
        self.at += bytes;
    }

    pub(crate) fn next(&mut self) -> Result<Token<'a>, &'static str> {
        let bytes = self.line.as_bytes();
        let mut after_comma = false;
        loop {
            let Some(&byte) = bytes.get(self.at) else { return Ok(Token::End) };
            self.at += 1;
            match byte {
                b',' if after_comma => {
                    return Err("nothing stands between two commas; write ? for a missing value");
                }
                b',' => after_comma = true,
                ..=b' ' => {}
                b'%' => {
                    self.at = bytes.len();
                    return Ok(Token::End);
                }
                b'{' => return Ok(Token::Open),
                b'}' => return Ok(Token::Close),
                b'\'' | b'"' => return self.quoted(byte).map(Token::Quoted),
                _ => return Ok(Token::Bare(self.bare(self.at - 1))),
            }
        }
    }

    fn bare(&mut self, start: usize) -> &'a str {
        let bytes = self.line.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            let literal_quote = matches!(byte, b'\'' | b'"') && bytes[self.at - 1] == b'\\';
            if ends_word(byte) && !literal_quote {
                break;
            }
            self.at += 1;
        }
        &self.line[start..self.at]
    }

    fn quoted(&mut self, quote: u8) -> Result<Cow<'a, str>, &'static str> {
        let unclosed = "a quote is never closed; close it, or put the value in quotes and write \\' inside";
        let mut text = Cow::Borrowed("");
        loop {
            let rest = self.rest();
            let stop = memchr::memchr2(quote, b'\\', rest.as_bytes()).ok_or(unclosed)?;
            text += &rest[..stop];
            self.at += stop + 1;
            if rest.as_bytes()[stop] == quote {
                return Ok(text);
            }
            let (character, length) = escape(self.rest()).ok_or(unclosed)?;
            text.to_mut().push(character);
            self.at += length;
        }
    }
}

/// The character that follows a backslash, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    let first = text.chars().next()?;
    let character = match first {
        '0'..='7' => {
            let most = if first <= '3' { 3 } else { 2 };
            let digits = text.bytes().take(most).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            return Some((u8::from_str_radix(&text[..digits], 8).ok()?.into(), digits));
        }
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    };
    Some((character, first.len_utf8()))
}

/// A name or a value, in quotes if it would not be read back without them.
pub(crate) struct Word<'a>(pub(crate) &'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let awkward = |byte| ends_word(byte) || byte == b'\\' || !byte.is_ascii();
        if !matches!(self.0, "" | "?" | "NaN") && !self.0.bytes().any(awkward) {
            return f.write_str(self.0);
        }
        f.write_char('\'')?;
        for character in self.0.chars() {
            match character {
                '\'' | '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().fmt(f)?,
                ..' ' => write!(f, "\\{:03o}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('\'')
    }
}
