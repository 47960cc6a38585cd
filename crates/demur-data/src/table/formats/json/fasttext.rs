//! fastText's predictions, `__label__sea 0.9 __label__sky 0.2`, and its data, `__label__sea some text`.

use serde_json::{Value, json};

use crate::error::quote;
use crate::json::FASTTEXT_PREFIX as PREFIX;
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
pub(super) fn parse_scores(line: &str) -> Result<Option<Value>, String> {
    let mut words = line.split_ascii_whitespace();
    let mut pairs = Vec::new();
    while let Some(word) = words.next() {
        let score = words.next().and_then(|score| score.parse::<f64>().ok());
        let (Some(label), Some(score)) = (word.strip_prefix(PREFIX), score) else {
            return Err(format!("{} is no fastText label with a score; write {PREFIX}sea 0.9", quote(word)));
        };
        pairs.push(json!([label, score]));
    }
    Ok(Some(pairs.into()))
}

pub(super) fn parse_labels(line: &str) -> Result<Option<Value>, String> {
    let (labels, words): (Vec<_>, Vec<_>) =
        line.split_ascii_whitespace().partition(|word| word.starts_with(PREFIX));
    let labels: Vec<_> = labels.iter().map(|word| &word[PREFIX.len()..]).collect();
    let mut row = json!({ "labels": labels });
    if !words.is_empty() {
        row["text"] = words.join(" ").into();
    }
    Ok(Some(row))
}
