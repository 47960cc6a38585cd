//! fastText's predictions, `__label__sea 0.9 __label__sky 0.2`, and its data, `__label__sea some text`.

use serde_json::Number;

use crate::error::quote;
use crate::json::{FASTTEXT_PREFIX as PREFIX, Value};
use crate::text::lines;

fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).map(str::trim_ascii).filter(|line| !line.is_empty())
}

/// A table whose names start so has no such second line.
pub(crate) fn recognise(text: &str) -> bool {
    text.trim_start().starts_with(PREFIX) && filled_lines(text).take(2).all(|line| line.contains(PREFIX))
}

/// Whether a file that starts with `text` has predictions. A text of training data may be one number too.
pub(super) fn has_scores(text: &str) -> bool {
    let lines: Vec<_> = filled_lines(text).collect();
    // The last line may be cut off.
    let whole = if lines.len() > 2 { &lines[..lines.len() - 1] } else { &lines[..] };
    let scores: Vec<f64> =
        whole.iter().filter_map(|line| line.split_ascii_whitespace().nth(1)?.parse().ok()).collect();
    2 * scores.len() > whole.len() && scores.iter().any(|score| score.fract() != 0.0 || *score == 1.0)
}

/// An empty line is a row too: that of a text for which no label passed the threshold.
pub(super) fn parse_scores(line: &str) -> Result<Option<Value<'_>>, String> {
    let mut words = line.split_ascii_whitespace();
    let mut pairs = Vec::new();
    while let Some(word) = words.next() {
        let score = words.next().and_then(|score| score.parse::<f64>().ok());
        let (Some(label), Some(score)) = (word.strip_prefix(PREFIX), score) else {
            return Err(format!("{} is no fastText label with a score; write {PREFIX}sea 0.9", quote(word)));
        };
        let score = Number::from_f64(score).map_or(Value::Null, Value::Number);
        pairs.push(Value::Array(vec![Value::String(label.into()), score]));
    }
    Ok(Some(Value::Array(pairs)))
}

pub(super) fn parse_labels(line: &str) -> Result<Option<Value<'_>>, String> {
    let (labels, words): (Vec<_>, Vec<_>) =
        line.split_ascii_whitespace().partition(|word| word.starts_with(PREFIX));
    let labels = labels.into_iter().map(|word| Value::String(word[PREFIX.len()..].into()));
    let mut row = vec![("labels".into(), Value::Array(labels.collect()))];
    if !words.is_empty() {
        row.push(("text".into(), Value::String(words.join(" ").into())));
    }
    Ok(Some(Value::Object(row)))
}
