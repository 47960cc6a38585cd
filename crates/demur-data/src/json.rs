//! JSON, and the objects that Python prints in its place.

use serde_json::Value;

/// Parses JSON, in which Python may have written `NaN` and `Infinity`, or a Python literal of the same build.
pub(crate) fn parse(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str(text).or_else(|error| serde_json::from_str(&from_python(text)).map_err(|_| error))
}

/// The text with JSON's quotes and words in place of Python's.
pub(crate) fn from_python(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = if matches!(first, '\'' | '"') {
            push_string(&mut json, rest, first)
        } else {
            push_word(&mut json, rest)
        };
        rest = &rest[length..];
    }
    json
}

/// Copies the string at the start of `text`, and gives its length there.
fn push_string(json: &mut String, text: &str, quote: char) -> usize {
    json.push('"');
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            _ if character == quote => {
                json.push('"');
                return at + 1;
            }
            '"' => json.push_str("\\\""),
            '\\' => match characters.next() {
                Some((_, '\'')) => json.push('\''),
                Some((_, escaped)) => json.extend(['\\', escaped]),
                None => {}
            },
            _ => json.push(character),
        }
    }
    text.len()
}

/// Copies the word or the one character at the start of `text`, and gives its length there.
fn push_word(json: &mut String, text: &str) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let length = text.find(|c| !in_word(c)).unwrap_or(text.len());
    let word = &text[..text.ceil_char_boundary(length.max(1))];
    json.push_str(match word {
        "True" => "true",
        "False" => "false",
        "None" | "NaN" | "nan" => "null",
        "Infinity" => "\"inf\"",
        "-Infinity" => "\"-inf\"",
        other => other,
    });
    word.len()
}

/// A string, or a number's digits.
pub(crate) fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A number, also in quotes, or else NaN.
pub(crate) fn number(value: &Value) -> f64 {
    let quoted = || value.as_str()?.parse().ok();
    value.as_f64().or(value.as_bool().map(f64::from)).or_else(quoted).unwrap_or(f64::NAN)
}

/// The name in an object such as `{"label": "sea"}`.
pub(crate) fn label_of(object: &Value) -> Option<String> {
    ["label", "name", "class", "tag", "key"].iter().find_map(|key| name(object.get(key)?))
}

/// The number in an object such as `{"label": "sea", "score": 0.9}`.
pub(crate) fn score_of(object: &Value) -> Option<&Value> {
    let keys = ["score", "probability", "prob", "confidence", "value"];
    let is_score = |score: &&Value| score.as_str().is_none_or(|text| text.parse::<f64>().is_ok());
    keys.iter().find_map(|key| object.get(key).filter(is_score))
}
