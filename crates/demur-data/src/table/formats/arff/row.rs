//! One line of data, which is dense, or sparse as in `{index value, …}`.

use super::plain::plain_values;
use crate::arff::tokens::{SyntaxError, Token, Tokens};
use crate::arff::{Header, Kind};
use crate::error::{quote, some_of};
use crate::table::cells::Entries;

impl Header {
    /// Adds a line's values to the current row. Gives false for a line that is blank or only a comment.
    pub(crate) fn parse_row(&self, line: &str, row: &mut Entries) -> Result<bool, SyntaxError> {
        let line = line.trim_start_matches(|character| character <= ' ');
        if line.is_empty() || line.starts_with('%') {
            return Ok(false);
        }
        let mut tokens = Tokens::new(line.strip_prefix('{').unwrap_or(line));
        if line.starts_with('{') {
            self.sparse_values(&mut tokens, row)?;
        } else {
            self.dense_values(&mut tokens, row)?;
        }
        row.weighted |= self.weight(tokens)? != 1.0;
        Ok(true)
    }

    fn fault(&self, index: usize, message: String) -> SyntaxError {
        SyntaxError::of(&self.attributes.names()[index], message)
    }

    fn dense_values(&self, tokens: &mut Tokens<'_>, row: &mut Entries) -> Result<(), SyntaxError> {
        let (mut index, count) = (0, self.kinds.len());
        while index < count {
            if !self.value(index, tokens, row).map_err(|fault| self.fault(index, fault))? {
                let fault = format!(
                    "the row ends after {index} of its {count} values; complete it, with ? for what is missing"
                );
                return Err(self.fault(index, fault));
            }
            index += 1;
            tokens.skip(plain_values(&self.kinds, &mut index, tokens.rest().as_bytes(), row));
        }
        Ok(())
    }

    fn sparse_values(&self, tokens: &mut Tokens<'_>, row: &mut Entries) -> Result<(), SyntaxError> {
        let mut last = None;
        loop {
            let token = tokens.next()?;
            if token == Token::Close {
                return Ok(());
            }
            let word = token.word().ok_or("the sparse row is not closed; end it with } on this line")?;
            let index = word.parse().ok().filter(|&index| index < self.kinds.len()).ok_or_else(|| {
                format!(
                    "{} is no attribute's index; a sparse row is {{index value, …}}, with indices from 0 to {}",
                    quote(word),
                    self.kinds.len() - 1
                )
            })?;
            if let Some(last) = last.replace(index).filter(|&last| index <= last) {
                let fault = format!("index {index} comes after index {last}; list them in increasing order");
                return Err(self.fault(index, fault));
            } else if !self.value(index, tokens, row).map_err(|fault| self.fault(index, fault))? {
                return Err(self.fault(index, format!("index {index} has no value; add one")));
            }
        }
    }

    /// Adds the next token as an attribute's value. Gives false if it is no word.
    fn value(&self, index: usize, tokens: &mut Tokens<'_>, row: &mut Entries) -> Result<bool, String> {
        let token = tokens.next()?;
        let Some(word) = token.word() else { return Ok(false) };
        let value = match &self.kinds[index] {
            _ if token == Token::Bare("?") => f64::NAN,
            Kind::Nominal(categories) if let Some(position) = categories.position(word) => position as f64,
            _ if token == Token::Bare("NaN") => f64::NAN,
            Kind::Nominal(categories) => {
                return Err(format!(
                    "{} is not among the declared values ({}); correct it, declare it, or write ? if it is missing",
                    quote(word),
                    some_of(categories.names())
                ));
            }
            Kind::Numeric => match fast_float2::parse::<f64, _>(word) {
                Ok(number) if !number.is_infinite() => number,
                parsed => {
                    let fault = if parsed.is_ok() { "infinite" } else { "not a number" };
                    return Err(format!(
                        "{} is {fault}; write a finite number, or ? if it is missing",
                        quote(word)
                    ));
                }
            },
            Kind::String => row.keep_text(word),
        };
        row.push(index, value);
        Ok(true)
    }

    /// Reads what follows the values.
    fn weight(&self, mut tokens: Tokens<'_>) -> Result<f64, SyntaxError> {
        match tokens.next()? {
            Token::End => Ok(1.0),
            Token::Open => {
                let weight = tokens.next()?.word().and_then(|word| word.parse().ok());
                let is_last = (tokens.next()?, tokens.next()?) == (Token::Close, Token::End);
                Ok(weight
                    .filter(|_| is_last)
                    .ok_or("braces after a row must hold its weight, such as {2}, and end it")?)
            }
            _ => {
                let count = self.kinds.len();
                let fault = format!(
                    "the row goes on after this, the last of {count} attributes; remove the extra values, put \
                     text with blanks or commas in quotes, and write decimals with a point"
                );
                Err(self.fault(count - 1, fault))
            }
        }
    }
}
