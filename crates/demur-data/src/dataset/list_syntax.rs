//! The ways in which one cell lists a row's labels.

use std::fmt;
use std::str::FromStr;

use demur_core::{Argument, Message, message};

use super::LabelValues;
use crate::error::quote;
use crate::json::Value;
use crate::serde_text::serde_as_text;
use crate::table::cell::Cell;
use crate::{Error, Format, Texts, json};

/// What stands between the labels of a list: any text, or one of `comma`, `semicolon`, `space`, `tab` and `newline`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListSeparator(pub(super) String);

/// Each of these separates labels, unless a [`ListSeparator`] is given.
pub(super) const SEPARATORS: [char; 3] = [',', ';', '|'];

const NAMED_SEPARATORS: [(&str, &str); 5] =
    [("comma", ","), ("semicolon", ";"), ("space", " "), ("tab", "\t"), ("newline", "\n")];

impl FromStr for ListSeparator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mark = match text {
            "" => {
                return Err(Error::Invalid("a list separator cannot be empty; give a mark such as #".into()));
            }
            "\\t" => "\t",
            "\\n" => "\n",
            _ => NAMED_SEPARATORS.iter().find(|(name, _)| *name == text).map_or(text, |(_, mark)| mark),
        };
        Ok(Self(mark.to_owned()))
    }
}

impl fmt::Display for ListSeparator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            NAMED_SEPARATORS.iter().find(|(_, mark)| *mark == self.0).map_or(&self.0, |(name, _)| name),
        )
    }
}

serde_as_text!(ListSeparator);

/// How a column came to be read as lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListStyle {
    /// It is the only label column, and holds text.
    Implied,
    /// `list:COLUMN`.
    Marked,
    /// `words:COLUMN`, in which blanks separate too.
    Words,
}

#[derive(Clone)]
pub(super) struct ListSyntax {
    pub(super) style: ListStyle,
    pub(super) separator: Option<ListSeparator>,
    pub(super) values: LabelValues,
}

impl ListSyntax {
    /// Adds the names that a cell lists to `items`. Gives false if the row's labels are missing.
    pub(super) fn read(&self, cell: Cell<'_>, items: &mut Texts) -> Result<bool, Message> {
        match cell {
            Cell::List(all, start, end) => {
                items.extend((start..end).map(|at| &all[at]).filter(|item| !item.is_empty()))
            }
            Cell::Vector(numbers) => {
                items.extend(
                    numbers
                        .iter()
                        .filter(|number| !number.is_nan())
                        .map(|&number| Cell::Number(number).text()),
                );
            }
            _ if cell.is_blank() => {
                // An empty cell lists no label, where a null says nothing.
                let is_text = matches!(cell, Cell::Written { .. } | Cell::Text(_));
                return Ok(self.values.blank().map_or(is_text, |meaning| meaning.is_some()));
            }
            _ if cell.is_missing() => return Ok(false),
            _ => self.read_text(cell.text().trim(), items)?,
        }
        Ok(true)
    }

    fn read_text(&self, text: &str, items: &mut Texts) -> Result<(), Message> {
        if is_nested(text) {
            let unreadable = || {
                message![
                    quote(text),
                    " is a record or a list of lists, in which demur finds no labels; write each row's labels as a \
                     plain list, such as sea,sunset"
                ]
            };
            let value = json::parse(text).map_err(|_| unreadable())?;
            return if self.read_json(&value, items)? { Ok(()) } else { Err(unreadable()) };
        }
        let is_bracketed = text.starts_with(['[', '{']) && text.ends_with([']', '}']);
        match &self.separator {
            Some(ListSeparator(mark))
                if !is_bracketed || (text.contains(mark) && !text.contains(['\'', '"'])) =>
            {
                let inner = if is_bracketed { &text[1..text.len() - 1] } else { text };
                items.extend(pieces(inner, mark));
            }
            _ => split(text, self.style == ListStyle::Words, items),
        }
        Ok(())
    }

    /// Reads `{"choices": ["sea"]}`, `{"sea": 1, "sky": 0}` or `[{"name": "sea"}]`. Gives false for anything else.
    fn read_json(&self, value: &Value<'_>, items: &mut Texts) -> Result<bool, Message> {
        match value {
            Value::Array(list) => {
                for item in list {
                    let Some(name) = json::name(item).or_else(|| json::label_of(item)) else {
                        return Ok(false);
                    };
                    if json::score_of(item).map_or(Ok(true), |score| self.is_relevant(&name, score))? {
                        items.push(&name);
                    }
                }
            }
            Value::Object(fields)
                if fields.iter().all(|(_, field)| matches!(field, Value::Number(_) | Value::Bool(_))) =>
            {
                for (name, score) in fields {
                    if self.is_relevant(name, score)? {
                        items.push(name);
                    }
                }
            }
            Value::Object(fields) => match &fields[..] {
                [(_, only)] if only.is_nested() => return self.read_json(only, items),
                _ if json::label_of(value).is_some() => {
                    return self.read_json(&Value::Array(vec![value.clone()]), items);
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn is_relevant(&self, name: &str, score: &Value<'_>) -> Result<bool, Message> {
        let number = json::number(score);
        self.values.read(Cell::Number(number), Format::Csv).flatten().ok_or_else(|| {
            message![
                format!(
                    "this is a dictionary of scores, and no list of labels: {} has {score}. ",
                    quote(name)
                ),
                "If every label with a score above 0 is relevant, give ",
                Argument::LabelValues.set("other=1")
            ]
        })
    }
}

/// The names that `mark` separates. With `><`, as in `<sea><sky>`, the outer brackets go too.
pub(super) fn pieces<'a>(text: &'a str, mark: &str) -> Vec<&'a str> {
    let inner = match mark {
        "><" | "][" | ")(" => text.strip_prefix(&mark[1..]).and_then(|rest| rest.strip_suffix(&mark[..1])),
        _ => None,
    };
    inner.unwrap_or(text).split(mark).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

/// Whether text is a dictionary, or a list with more than names in it. A set such as `{'a:b'}` is neither.
fn is_nested(text: &str) -> bool {
    let Some(inner) = text.strip_prefix(['{', '[']).map(str::trim_start) else { return false };
    let after_key = match inner.chars().next() {
        Some('{' | '[') => return true,
        Some('(') => return inner[1..].starts_with(['\'', '"']),
        Some(quote @ ('\'' | '"')) => inner[1..].split_once(quote).map_or("", |(_, rest)| rest),
        Some('0'..='9') => inner.trim_start_matches(|c: char| c.is_ascii_digit()),
        _ => "",
    };
    text.starts_with('{') && after_key.trim_start().starts_with(':')
}

/// Adds the names in `sea,sunset`, `sea; sunset` or `sea|sunset`, or in a list as Python, NumPy or R prints it.
fn split(text: &str, words: bool, items: &mut Texts) {
    let brackets = ["[]", "()", "{}", "c()", "set()", "list()"].map(|pair| pair.split_at(pair.len() - 1));
    let inner = brackets.iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    let mut rest = if text == "character(0)" { "" } else { inner.unwrap_or(text) };
    // NumPy prints `[0 3]`.
    let words = words || inner.is_some_and(|inner| !inner.contains(|c: char| c.is_alphabetic()));
    let separates = |c: char| SEPARATORS.contains(&c) || (words && c.is_whitespace());
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || separates(c));
        let Some(first) = rest.chars().next() else { return };
        let is_quoted = inner.is_some() && matches!(first, '\'' | '"');
        let quoted = if is_quoted { rest[1..].split_once(first) } else { None };
        let (item, after) = quoted.or_else(|| rest.split_once(separates)).unwrap_or((rest, ""));
        items.push(item.trim_end());
        rest = after;
    }
}
