//! JSON, and the objects that Python prints in its place.

mod value;

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Number;

pub(crate) use self::value::Value;
use crate::names::are_distinct;

/// What fastText, and the services that are built on it, put before a label's name.
pub(crate) const FASTTEXT_PREFIX: &str = "__label__";

/// Parses JSON, in which Python may have written `NaN` and `Infinity`, or a Python literal of the same build.
pub(crate) fn parse(text: &str) -> Result<Value<'_>, serde_json::Error> {
    match serde_json::from_str(text) {
        Ok(value) if !may_have_lost_digits(&value) => Ok(value),
        Ok(_) => parse_normalised(text),
        Err(error) => parse_normalised(text).map_err(|_| error),
    }
}

/// Through a reader, the value borrows nothing.
fn parse_normalised(text: &str) -> Result<Value<'static>, serde_json::Error> {
    let text = normalised(text);
    let mut parser = serde_json::Deserializer::from_reader(text.as_bytes());
    let value = Value::deserialize(&mut parser)?;
    parser.end().map(|()| value)
}

/// serde_json makes a float of a whole number that has over 64 bits.
fn may_have_lost_digits(value: &Value<'_>) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && number.as_f64().is_some_and(|size| size.abs() > 9e18),
        Value::Array(items) => items.iter().any(may_have_lost_digits),
        Value::Object(fields) => fields.iter().any(|(_, field)| may_have_lost_digits(field)),
        _ => false,
    }
}

/// The text with JSON's quotes, brackets and words in place of Python's, and with huge whole numbers in quotes.
pub(crate) fn normalised(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    // NumPy prints a number as `np.float32(0.5)`.
    let mut in_call = false;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut length = 1;
        match first {
            '\'' | '"' => length = push_string(&mut json, rest, first),
            'n' if let Some((name, _)) = rest.strip_prefix("np.").and_then(|rest| rest.split_once('(')) => {
                (in_call, length) = (true, "np.(".len() + name.len());
            }
            ')' if in_call => in_call = false,
            '(' => json.push('['),
            ')' => json.push(']'),
            _ => length = push_word(&mut json, rest),
        }
        rest = &rest[length..];
    }
    json
}

/// Copies the string at the start of `text`, and gives its length there.
fn push_string(json: &mut String, text: &str, quote: char) -> usize {
    json.push('"');
    let mut rest = &text[1..];
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            _ if character == quote => {
                json.push('"');
                return text.len() - rest.len() + 1;
            }
            '"' => json.push_str("\\\""),
            '\\' => length = push_escape(json, rest),
            _ => json.push(character),
        }
        rest = &rest[length..];
    }
    text.len()
}

/// Copies the escape at the start of `text`, and gives its length there.
fn push_escape(json: &mut String, text: &str) -> usize {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (escape, length) = match (unit(0), unit(6)) {
        (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (&text[..12], 12),
        // Half of a character is what is left where a text was cut short in UTF-16.
        (Some(0xd800..0xe000), _) => ("\u{fffd}", 6),
        _ if text.starts_with("\\'") => ("'", 2),
        _ if text.starts_with("\\x") => ("\\u00", 2),
        _ => (&text[..text.ceil_char_boundary(2)], text.ceil_char_boundary(2)),
    };
    json.push_str(escape);
    length
}

/// Copies the word, the number or the one character at the start of `text`, and gives its length there.
fn push_word(json: &mut String, text: &str) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '+' | '.');
    let length = text.find(|c| !in_word(c)).unwrap_or(text.len());
    let word = &text[..text.ceil_char_boundary(length.max(1))];
    let is_whole = || word.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    match word {
        "True" => json.push_str("true"),
        "False" => json.push_str("false"),
        "None" | "NaN" | "nan" => json.push_str("null"),
        "Infinity" => json.push_str("\"inf\""),
        "-Infinity" => json.push_str("\"-inf\""),
        _ if word.len() > 18 && is_whole() && word.parse::<i64>().is_err() => json.extend(["\"", word, "\""]),
        _ => json.push_str(word),
    }
    word.len()
}

/// A string, or a number's digits.
pub(crate) fn name<'a>(value: &Value<'a>) -> Option<Cow<'a, str>> {
    match value {
        Value::String(Cow::Borrowed(text)) => Some(text.trim().into()),
        Value::String(text) => Some(text.trim().to_owned().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// A number, also in quotes, or else NaN.
pub(crate) fn number(value: &Value<'_>) -> f64 {
    let number = match value {
        Value::Number(number) => number.as_f64(),
        Value::Bool(truth) => Some(f64::from(*truth)),
        _ => value.as_str().and_then(|text| text.parse().ok()),
    };
    number.unwrap_or(f64::NAN)
}

/// The fields of an object that have these keys, in any case, in the order of the keys.
fn fields<'v, 'a>(object: &'v Value<'a>, keys: &[&str]) -> impl Iterator<Item = &'v Value<'a>> {
    let field = |key: &&str| object.as_object()?.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(key));
    keys.iter().filter_map(field).map(|(_, field)| field)
}

/// The name in an object such as `{"label": "sea"}`.
pub(crate) fn label_of<'a>(object: &Value<'a>) -> Option<Cow<'a, str>> {
    fields(object, &["label", "name", "class", "tag", "key"]).find_map(name)
}

/// The number in an object such as `{"label": "sea", "score": 0.9}`.
pub(crate) fn score_of<'v, 'a>(object: &'v Value<'a>) -> Option<&'v Value<'a>> {
    fields(object, &["score", "probability", "prob", "confidence", "value"])
        .find(|score| score.as_str().is_none_or(|text| text.parse::<f64>().is_ok()))
}

/// The only field of an object that passes `test`, which is given its key too.
fn only_field<'v, 'a>(
    object: &'v Value<'a>,
    test: impl Fn(&str, &Value<'a>) -> bool,
) -> Option<&'v Value<'a>> {
    let mut found = object.as_object()?.iter().filter(|(key, field)| test(key, field));
    found.next().filter(|_| found.next().is_none()).map(|(_, field)| field)
}

/// The labels and scores in a list of `[label, score]` or of records, each label once.
///
/// A record has them under the usual keys, or as its only text and its only number that is no identifier.
pub(crate) fn scores<'a>(items: &[Value<'a>]) -> Option<Vec<(Cow<'a, str>, f64)>> {
    let could_be_score = |key: &str, field: &Value<'a>| {
        let is_id = || ["id", "idx", "index"].iter().any(|end| key.to_lowercase().ends_with(end));
        let is_score =
            |number: &Number| number.is_f64() || matches!(number.as_u64(), Some(0 | 1)) && !is_id();
        field.as_number().is_some_and(is_score)
    };
    let (mut pairs, mut has_score) = (Vec::with_capacity(items.len()), items.is_empty());
    for item in items {
        let (label, score) = match item.as_array() {
            Some([Value::String(label), score] | [score, Value::String(label)]) if score.is_number() => {
                (label.clone(), Some(score))
            }
            _ => (
                label_of(item).or_else(|| name(only_field(item, |_, field| field.is_string())?))?,
                score_of(item).or_else(|| only_field(item, could_be_score)),
            ),
        };
        has_score |= score.is_some();
        pairs.push((label, score.map_or(f64::NAN, number)));
    }
    (has_score && are_distinct(&pairs, |(label, _)| label)).then_some(pairs)
}

/// The fault in a key or a label that was not surveyed, which only a live pipe can bring.
pub(crate) fn came_late(what: String) -> String {
    format!("{what} was in none of the first rows, which gave the columns; read the rows from a file")
}
