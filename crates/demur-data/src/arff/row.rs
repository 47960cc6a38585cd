use std::borrow::Cow;

use crate::arff::plain::plain_values;
use crate::arff::tokens::{Token, Tokens};
use crate::arff::{Attribute, AttributeKind, Header, Row, SyntaxError, Value};
use crate::categories::Categories;
use crate::error::quote;

impl Header {
    /// Reads a line into `row`. Gives false for a line that is blank or only a comment.
    pub(crate) fn parse_row<'a>(&self, line: &'a str, row: &mut Row<'a>) -> Result<bool, SyntaxError> {
        let line = line.trim_start_matches(|character| character <= ' ');
        if line.is_empty() || line.starts_with('%') {
            return Ok(false);
        }
        let mut tokens = Tokens::new(line);
        row.values.clear();
        row.sparse = line.starts_with('{');
        if row.sparse {
            tokens.skip(1);
            self.sparse_values(&mut tokens, &mut row.values)?;
        } else {
            self.dense_values(&mut tokens, &mut row.values)?;
        }
        row.weight = self.weight(tokens)?;
        Ok(true)
    }

    fn dense_values<'a>(
        &self,
        tokens: &mut Tokens<'a>,
        values: &mut Vec<(usize, Value<'a>)>,
    ) -> Result<(), SyntaxError> {
        while let Some(attribute) = self.attributes.get(values.len()) {
            let index = values.len();
            let value = next_value(attribute, tokens, || {
                format!(
                    "the row ends after {index} of its {} values; complete it, with ? for what is missing",
                    self.attributes.len()
                )
            })?;
            values.push((index, value));
            tokens.skip(plain_values(&self.attributes, tokens.rest().as_bytes(), values));
        }
        Ok(())
    }

    fn sparse_values<'a>(
        &self,
        tokens: &mut Tokens<'a>,
        values: &mut Vec<(usize, Value<'a>)>,
    ) -> Result<(), SyntaxError> {
        loop {
            let token = tokens.next()?;
            let word = match token.word() {
                Some(word) => word,
                None if token == Token::Close => return Ok(()),
                None => {
                    return Err(SyntaxError::new("the sparse row is not closed; end it with } on this line"));
                }
            };
            let found = word.parse().ok().and_then(|index: usize| Some((index, self.attributes.get(index)?)));
            let (index, attribute) = found.ok_or_else(|| {
                SyntaxError::new(format!(
                    "{} is no attribute's index; a sparse row is {{index value, …}}, with indices from 0 to {}",
                    quote(word),
                    self.attributes.len().saturating_sub(1)
                ))
            })?;
            if let Some((last, _)) = values.last().filter(|(last, _)| index <= *last) {
                let message =
                    format!("index {index} comes after index {last}; list them in increasing order");
                return Err(SyntaxError::new(message).of(&attribute.name));
            }
            let value = next_value(attribute, tokens, || format!("index {index} has no value; add one"))?;
            values.push((index, value));
        }
    }

    /// Reads what follows the values.
    fn weight(&self, mut tokens: Tokens<'_>) -> Result<Option<f64>, SyntaxError> {
        match tokens.next()? {
            Token::End => Ok(None),
            Token::Open => {
                let weight = tokens.next()?.word().and_then(|word| word.parse().ok());
                match (weight, tokens.next()?, tokens.next()?) {
                    (Some(weight), Token::Close, Token::End) => Ok(Some(weight)),
                    _ => Err(SyntaxError::new(
                        "braces after a row must hold its weight, such as {2}, and end it",
                    )),
                }
            }
            _ => {
                let last = self.attributes.last().map_or("", |attribute| &attribute.name);
                Err(SyntaxError::new(format!(
                    "the row goes on after this, the last of {} attributes; remove the extra values, put \
                     text with blanks or commas in quotes, and write decimals with a point",
                    self.attributes.len()
                ))
                .of(last))
            }
        }
    }
}

fn next_value<'a>(
    attribute: &Attribute,
    tokens: &mut Tokens<'a>,
    absent: impl FnOnce() -> String,
) -> Result<Value<'a>, SyntaxError> {
    let value = tokens.next().and_then(|token| match token {
        Token::Bare("?") => Ok(Value::Missing),
        Token::Bare("NaN") => Ok(match &attribute.kind {
            AttributeKind::Nominal(categories) => {
                categories.position("NaN").map_or(Value::Missing, Value::Category)
            }
            _ => Value::Missing,
        }),
        Token::Bare(word) => value(&attribute.kind, word.into()),
        Token::Quoted(word) => value(&attribute.kind, word),
        _ => Err(SyntaxError::new(absent())),
    });
    value.map_err(|error| error.of(&attribute.name))
}

fn value<'a>(kind: &AttributeKind, word: Cow<'a, str>) -> Result<Value<'a>, SyntaxError> {
    match kind {
        AttributeKind::Numeric => match fast_float2::parse::<f64, _>(word.as_bytes()) {
            Ok(number) if number.is_nan() => Ok(Value::Missing),
            Ok(number) if number.is_finite() => Ok(Value::Number(number)),
            parsed => Err(SyntaxError::new(format!(
                "{} is {}; write a finite number, or ? if it is missing",
                quote(&word),
                if parsed.is_ok() { "infinite" } else { "not a number" }
            ))),
        },
        AttributeKind::Nominal(categories) => {
            categories.position(&word).map(Value::Category).ok_or_else(|| undeclared(&word, categories))
        }
        AttributeKind::String => Ok(Value::Text(word)),
    }
}

fn undeclared(word: &str, categories: &Categories) -> SyntaxError {
    let names = categories.names();
    let shown: Vec<_> = names.iter().take(6).map(|name| quote(name)).collect();
    SyntaxError::new(format!(
        "{} is not among the declared values ({}{}); correct it, declare it, or write ? if it is missing",
        quote(word),
        shown.join(", "),
        if names.len() > shown.len() { ", …" } else { "" }
    ))
}
