//! JSON that is not in lines: one list of rows, one row, or rows that each take several lines.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use crate::json::Value;
use crate::limits::MAX_LINE_BYTES;
use crate::table::format::{extension, uncompressed};
use crate::text::Block;
use crate::{Error, Place, json, memory};

/// The rows as JSON Lines. They stay text, which takes a fiftieth of the memory of their values.
pub(super) fn as_lines(mut file: &File, path: &Path) -> Result<Vec<u8>, Error> {
    let refuse = |message: &str| Place::file(path).error(message);
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    if bytes.len() > MAX_LINE_BYTES {
        let limit = MAX_LINE_BYTES >> 20;
        return Err(refuse(&format!(
            "JSON that is not in lines may have {limit} MiB, the limit; save it as JSON Lines"
        )));
    }
    let text = json::normalised(Block { bytes, first_line: 1 }.into_text(path)?.trim_end_matches('\x1a'));
    let mut rows =
        values(&text).map_err(|error| refuse(&format!("this is not JSON ({error}); correct it")))?;
    if let [only] = rows[..] {
        match items(only) {
            // Named as JSON Lines, or piped, it is a line like any other.
            Some(items)
                if items.len() > 1
                    && is_one_rows_scores(&items)
                    && extension(uncompressed(path)) == "json" =>
            {
                return Err(refuse(
                    "this list may be the scores of one row, or the best label of each of several; put the scores of \
                     each row in a list of their own, as in [[{…}, {…}]] for one row and [[{…}], [{…}]] for two",
                ));
            }
            Some(items) if !is_one_rows_scores(&items) => rows = items,
            None if only.starts_with('{')
                && is_table_by_columns(&parse(only).map_err(|fault| refuse(&fault))?) =>
            {
                return Err(refuse(
                    "this JSON is one object of lists or records, which may be a table's columns; save that with a row on each \
                     line, as pandas' to_json(orient=\"records\", lines=True) does, or if it is one row, put it in a list: [{…}]",
                ));
            }
            _ => {}
        }
    }
    let mut lines = Vec::with_capacity(text.len());
    for row in rows {
        lines.extend(row.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Whether a file's first line is a row, and not all of the table.
pub(super) fn is_row(line: &str) -> bool {
    let holds_rows = |value: &Value<'_>| {
        is_table_by_columns(value)
            || items(&value.to_string()).is_some_and(|items| !is_one_rows_scores(&items))
    };
    parse(line).is_ok_and(|value| !holds_rows(&value))
}

/// One row's value, unless that would not fit in memory.
pub(super) fn parse(text: &str) -> Result<Value<'_>, String> {
    /// The most memory that a byte of JSON takes as a value.
    const GROWTH: u64 = 50;
    memory::check(text.len() as u64 * GROWTH).map_err(|lack| {
        format!("the values of this one row {lack}; save a row on each line, or the table as Parquet")
    })?;
    json::parse(text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        format!(
            "this is not JSON ({cause}, at character {}); each line needs one whole object or list",
            error.column()
        )
    })
}

/// The texts of values that follow each other.
fn values(text: &str) -> Result<Vec<&str>, serde_json::Error> {
    let (mut stream, mut values) = (Deserializer::from_str(text).into_iter::<IgnoredAny>(), Vec::new());
    let mut start = 0;
    while stream.next().transpose()?.is_some() {
        values.push(text[start..stream.byte_offset()].trim_start());
        start = stream.byte_offset();
    }
    Ok(values)
}

/// The texts of the items of a well-formed list, if all are lists or objects.
fn items(list: &str) -> Option<Vec<&str>> {
    let (mut rest, mut items) = (list.strip_prefix('[')?, Vec::new());
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        if !rest.starts_with(['[', '{']) {
            return rest.starts_with(']').then_some(items);
        }
        let mut stream = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        stream.next()?.ok()?;
        items.push(&rest[..stream.byte_offset()]);
        rest = &rest[stream.byte_offset()..];
    }
}

/// Whether each item is just a label and a score, and no label comes twice.
fn is_one_rows_scores(items: &[&str]) -> bool {
    let label = |item| match parse(item).ok()? {
        pair @ Value::Array(_) => json::scores(&[pair])?.pop().map(|(label, _)| label),
        record => json::score_of(&record)
            .filter(|_| record.as_object().is_some_and(|fields| fields.len() == 2))
            .and(json::label_of(&record)),
    };
    let mut seen = HashSet::new();
    items.iter().all(|item| label(item).is_some_and(|label| seen.insert(label)))
}

/// Whether a value is a whole table, in one of pandas' other layouts or as a list for each column.
fn is_table_by_columns(value: &Value<'_>) -> bool {
    let Some(fields) = value.as_object() else { return false };
    let field = |wanted: &str| fields.iter().find(|(key, _)| key == wanted).map(|(_, field)| field);
    let is_scores = |field: &Value<'_>| field.as_array().is_some_and(|items| json::scores(items).is_some());
    let has_flat_scores =
        field("scores").and_then(Value::as_array).is_some_and(|scores| !scores.iter().any(Value::is_nested));
    !(field("labels").is_some() && has_flat_scores)
        && fields.iter().all(|(_, field)| field.is_nested() && !is_scores(field))
}
