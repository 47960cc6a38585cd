//! JSON Lines, one JSON list of rows, and fastText's lines, which say what such rows do.

mod fasttext;
mod shape;

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

pub(super) use fasttext::recognise as recognise_fasttext;
use serde_json::Value;

use self::shape::Shape;
use crate::input::Input;
use crate::limits::MAX_LINE_BYTES;
use crate::table::Format;
use crate::table::cells::{Cells, Mixed};
use crate::table::source::{BatchSource, Opened, Unparsed, max_lines};
use crate::text::{Block, Blocks, decode, last_line_end, lines};
use crate::{Error, Place, json};

/// Reads a line as a row, as no row, or gives what is wrong with it.
type ParseLine = fn(&str) -> Result<Option<Value>, String>;

/// Whether a file that starts with `text` is JSON. The less its name speaks for that, the more must be shown.
pub(super) fn recognise(text: &str, named: Option<Format>) -> bool {
    let text = text.trim_start();
    let first: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let has_records = matches!(first.as_str(), "{\"" | "[{" | "[[");
    let is_whole_line = || json::parse(lines(text).next().unwrap_or_default()).is_ok();
    match named {
        // A comment above the rows is then reported as what it is.
        Some(Format::JsonLines) => lines(text).take(3).any(|line| line.starts_with(['{', '['])),
        _ if !text.starts_with(['{', '[']) => false,
        Some(_) => has_records && is_whole_line(),
        None => has_records || is_whole_line(),
    }
}

pub(super) fn open(mut input: Input) -> Result<Opened, Error> {
    if input.pace.is_some() && starts_with_a_row(&decode(input.start()?)) {
        return open_live(input);
    }
    let path = input.path.clone();
    let mut file = input.into_file()?;
    let failed = |error| Error::reading(&path, error);
    let in_lines = is_in_lines(Blocks::new(path.clone(), Box::new(file.try_clone().map_err(failed)?)))?;
    file.rewind().map_err(failed)?;
    if in_lines { open_lines(file, &path, Format::JsonLines, parse_line) } else { open_document(file, &path) }
}

pub(super) fn open_fasttext(mut input: Input) -> Result<Opened, Error> {
    let (path, has_scores) = (input.path.clone(), fasttext::has_scores(&decode(input.start()?)));
    let parse = if has_scores { fasttext::parse_scores } else { fasttext::parse_labels };
    let mut opened = open_lines(input.into_file()?, &path, Format::FastText, parse)?;
    if !has_scores {
        opened.schema.labels = Some(Ok(vec![0]));
    }
    Ok(opened)
}

fn parse_line(line: &str) -> Result<Option<Value>, String> {
    // Ctrl-Z is the end-of-file mark of DOS.
    if line.trim_end_matches('\x1a').trim().is_empty() {
        return Ok(None);
    }
    json::parse(line).map(Some).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        format!(
            "this is not JSON ({cause}, at character {}); each line needs one whole object or list",
            error.column()
        )
    })
}

fn starts_with_a_row(text: &str) -> bool {
    let first = parse_line(lines(text.trim_start()).next().unwrap_or_default()).ok().flatten();
    first.is_some_and(|value| !shape::is_list_of_rows(&value) && !shape::is_table_by_columns(&value))
}

/// Whether the first line is a whole value, and another follows.
fn is_in_lines(mut blocks: Blocks) -> Result<bool, Error> {
    let mut whole = 0;
    while let Some(block) = blocks.next(last_line_end)? {
        for line in lines(&decode(block.bytes)) {
            match parse_line(line) {
                Ok(None) => {}
                _ if whole == 1 => return Ok(true),
                Ok(Some(_)) => whole += 1,
                Err(_) => return Ok(false),
            }
        }
    }
    Ok(false)
}

/// Reads the file once to find its columns, since any line may bring a new one.
fn open_lines(
    mut file: std::fs::File,
    path: &Path,
    format: Format,
    parse: ParseLine,
) -> Result<Opened, Error> {
    let failed = |error| Error::reading(path, error);
    let mut blocks = Blocks::new(path.to_owned(), Box::new(file.try_clone().map_err(failed)?));
    let (mut shape, mut rows) = (Shape::default(), 0);
    while let Some(block) = blocks.next(last_line_end)? {
        rows += survey(block, path, parse, &mut shape)?;
    }
    file.rewind().map_err(failed)?;
    let mut opened = LineSource::start(Blocks::new(path.to_owned(), Box::new(file)), format, parse, shape)?;
    opened.schema.rows = Some(rows);
    Ok(opened)
}

/// Takes the columns from the rows that come before a pipe first pauses, and keeps those in a temporary file.
fn open_live(input: Input) -> Result<Opened, Error> {
    let path = input.path.clone();
    let failed = |error| Error::reading(&path, error);
    let (mut blocks, mut first_rows) = (Blocks::of(input), tempfile::tempfile().map_err(failed)?);
    let mut shape = Shape::default();
    while let Some(block) = blocks.next(last_line_end)? {
        first_rows.write_all(&block.bytes).map_err(failed)?;
        survey(block, &path, parse_line, &mut shape)?;
        if blocks.paused {
            break;
        }
    }
    first_rows.rewind().map_err(failed)?;
    blocks.start_again(Box::new(first_rows));
    LineSource::start(blocks, Format::JsonLines, parse_line, shape)
}

/// Adds a block's rows to `shape`, and gives their number.
fn survey(block: Block, path: &Path, parse: ParseLine, shape: &mut Shape) -> Result<usize, Error> {
    let mut rows = 0;
    for_each_row(block, path, parse, |row, _| {
        shape.add(&row);
        rows += 1;
        Ok(())
    })?;
    Ok(rows)
}

fn for_each_row(
    block: Block,
    path: &Path,
    parse: ParseLine,
    mut visit: impl FnMut(Value, u64) -> Result<(), String>,
) -> Result<(), Error> {
    for (line, number) in lines(&decode(block.bytes)).zip(block.first_line..) {
        let refuse = |message| Place::line(path, number).error(message);
        if let Some(value) = parse(line).map_err(refuse)? {
            visit(shape::row(value).map_err(refuse)?, number).map_err(refuse)?;
        }
    }
    Ok(())
}

struct LineSource {
    blocks: Blocks,
    parse: ParseLine,
    shape: Arc<Shape>,
    max_lines: usize,
}

/// Only a live pipe can bring what was not surveyed.
fn came_late(what: String) -> String {
    format!("{what} was in none of the first rows, which gave the columns; read the rows from a file")
}

impl LineSource {
    fn start(blocks: Blocks, format: Format, parse: ParseLine, mut shape: Shape) -> Result<Opened, Error> {
        let schema = shape.lay_out(&blocks.path, format)?;
        let max_lines = max_lines(schema.names.len());
        Ok(Opened { schema, source: Box::new(Self { blocks, parse, shape: shape.into(), max_lines }) })
    }
}

impl BatchSource for LineSource {
    fn paused(&self) -> bool {
        self.blocks.paused
    }

    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(block) = self.blocks.next_lines(self.max_lines)? else { return Ok(None) };
        let (shape, parse, path) = (Arc::clone(&self.shape), self.parse, self.blocks.path.clone());
        Ok(Some(Box::new(move || {
            let mut mixed = Mixed::default();
            for_each_row(block, &path, parse, |row, line| {
                shape.fill(&row, &mut mixed).map_err(came_late)?;
                mixed.end_row();
                mixed.lines.push(line);
                Ok(())
            })?;
            let rows = mixed.rows();
            Ok(Cells::Mixed(mixed.into(), 0..rows))
        })))
    }
}

/// Reads one list of rows, one row, or rows that each take several lines.
fn open_document(file: std::fs::File, path: &Path) -> Result<Opened, Error> {
    let mut bytes = Vec::new();
    file.take(MAX_LINE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::reading(path, error))?;
    if bytes.len() > MAX_LINE_BYTES {
        return Err(Place::file(path).error(format_args!(
            "JSON that is not in lines may have {} MiB, the limit; save it as JSON Lines",
            MAX_LINE_BYTES >> 20
        )));
    }
    let text = json::from_python(decode(bytes).trim_end_matches('\x1a'));
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    let mut values = values
        .map_err(|error| Place::file(path).error(format_args!("this is not JSON ({error}); correct it")))?;
    if let [only] = &mut values[..] {
        if shape::is_list_of_rows(only) {
            values = std::mem::take(only.as_array_mut().expect("it is a list"));
        } else if shape::is_table_by_columns(only) {
            return Err(Place::file(path).error(
                "this JSON is one object, and not a list of rows; save it with a row on each line, as pandas' \
                 to_json(orient=\"records\", lines=True) does",
            ));
        }
    }
    let (mut shape, mut rows) = (Shape::default(), Vec::new());
    for (value, number) in values.into_iter().zip(1..) {
        let row = shape::row(value).map_err(|message| Place::row(path, number).error(message))?;
        shape.add(&row);
        rows.push(row);
    }
    let schema = shape.lay_out(path, Format::JsonLines)?;
    schema.check_room::<[u64; 3]>(rows.len(), schema.names.len(), "columns")?;
    let mut mixed = Mixed::default();
    for row in rows {
        shape.fill(&row, &mut mixed).expect("the shape is that of these rows");
        mixed.end_row();
    }
    Ok(Opened::in_memory(schema, mixed))
}
