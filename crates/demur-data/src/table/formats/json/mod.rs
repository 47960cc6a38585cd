//! JSON Lines, one JSON list of rows, and fastText's lines, which say what such rows do.

mod document;
mod fasttext;
mod shape;
mod uniform;

use std::fs::File;
use std::io::{Cursor, Seek, Write};
use std::path::Path;
use std::sync::Arc;

pub(super) use fasttext::recognise as recognise_fasttext;
use rayon::prelude::*;

pub(crate) use self::shape::{Shape, is_wrapped_record};
use self::uniform::Uniform;
use crate::input::Input;
use crate::json::Value;
use crate::table::cells::{Cells, Mixed};
use crate::table::schema::Content;
use crate::table::source::Opened;
use crate::table::{Format, TableOptions};
use crate::text::{Block, Blocks, last_line_end, lines};
use crate::{Error, Place, json};

/// How many blocks are parsed at once to find the columns. Their values take about ten times their bytes.
const MAX_SURVEYED_BLOCKS: usize = 4;

/// Reads a line as a row, as no row, or gives what is wrong with it.
type ParseLine = fn(&str) -> Result<Option<Value<'_>>, String>;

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

/// `start` is what the text starts with.
pub(super) fn open(input: Input, start: &str, options: &TableOptions) -> Result<Opened, Error> {
    let syntax = Syntax::new(Format::JsonLines, parse_line, options);
    if input.pace.is_some() && lines(start.trim_start()).next().is_some_and(document::is_row) {
        return syntax.open_live(input);
    }
    let (path, file) = (input.path.clone(), input.into_file()?);
    if is_in_lines(&path, &file)? {
        return syntax.open(|| Blocks::of_file(&path, &file));
    }
    let text: Arc<[u8]> = document::as_lines(&file, &path)?.into();
    Syntax { counts_rows: true, ..syntax }
        .open(|| Ok(Blocks::new(path.clone(), Box::new(Cursor::new(text.clone())))))
}

pub(super) fn open_fasttext(input: Input, start: &str, options: &TableOptions) -> Result<Opened, Error> {
    let has_scores = fasttext::has_scores(start);
    let parse = if has_scores { fasttext::parse_scores } else { fasttext::parse_labels };
    let (path, file) = (input.path.clone(), input.into_file()?);
    let mut opened = Syntax::new(Format::FastText, parse, options).open(|| Blocks::of_file(&path, &file))?;
    if !has_scores {
        opened.schema.labels = Some(Ok(vec![0]));
    }
    Ok(opened)
}

fn is_blank(line: &str) -> bool {
    // Ctrl-Z is the end-of-file mark of DOS.
    line.trim_end_matches('\x1a').trim().is_empty()
}

fn parse_line(line: &str) -> Result<Option<Value<'_>>, String> {
    if is_blank(line) { Ok(None) } else { document::parse(line).map(Some) }
}

/// Whether the first line is a whole value, and another follows. A line that is too long is neither.
fn is_in_lines(path: &Path, file: &File) -> Result<bool, Error> {
    let (mut blocks, mut first) = (Blocks::of_file(path, file)?, None::<String>);
    while let Ok(Some(block)) = blocks.next(last_line_end) {
        for line in lines(&block.into_text(path)?).filter(|line| !is_blank(line)) {
            match first {
                Some(first) => return Ok(document::parse(&first).is_ok()),
                None => first = Some(line.to_owned()),
            }
        }
    }
    Ok(false)
}

/// How the lines of one file become rows.
#[derive(Clone, Copy)]
struct Syntax {
    format: Format,
    parse: ParseLine,
    /// Whether the lines were made of a document, so that messages speak of rows.
    counts_rows: bool,
    unlisted_score: f64,
}

impl Syntax {
    fn new(format: Format, parse: ParseLine, options: &TableOptions) -> Self {
        Self { format, parse, counts_rows: false, unlisted_score: options.unlisted_score.unwrap_or(0.0) }
    }

    /// Reads the lines once to find the columns, since any line may bring a new one.
    fn open(self, from_start: impl Fn() -> Result<Blocks, Error>) -> Result<Opened, Error> {
        let (mut blocks, mut shape, mut rows) = (from_start()?, Shape::default(), 0);
        loop {
            let mut wave = Vec::new();
            while wave.len() < rayon::current_num_threads().min(MAX_SURVEYED_BLOCKS)
                && wave.last().is_none_or(Result::is_ok)
                && let Some(block) = blocks.next(last_line_end).transpose()
            {
                wave.push(block);
            }
            if wave.is_empty() {
                break;
            }
            rows += self.survey(wave, &blocks.path, &mut shape)?;
        }
        let mut opened = self.start(from_start()?, shape)?;
        opened.schema.rows = Some(rows);
        Ok(opened)
    }

    /// Takes the columns from the rows that come before a pipe first pauses, and keeps those in a temporary file.
    fn open_live(self, input: Input) -> Result<Opened, Error> {
        let path = input.path.clone();
        let failed = Error::io("read", &path);
        let (mut blocks, mut first_rows) = (Blocks::of(input), tempfile::tempfile().map_err(failed)?);
        let mut shape = Shape::default();
        while let Some(block) = blocks.next(last_line_end)? {
            first_rows.write_all(&block.bytes).map_err(failed)?;
            self.survey(vec![Ok(block)], &path, &mut shape)?;
            if blocks.paused {
                break;
            }
        }
        first_rows.rewind().map_err(failed)?;
        blocks.start_again(Box::new(first_rows));
        self.start(blocks, shape)
    }

    /// Adds the rows of some blocks to `shape`, and gives their number.
    fn survey(
        self,
        blocks: Vec<Result<Block, Error>>,
        path: &Path,
        shape: &mut Shape,
    ) -> Result<usize, Error> {
        let cut = |block: Result<Block, Error>| {
            let block = block?;
            let (first_line, mut text) = (block.first_line, block.into_text(path)?);
            Ok((self.uniform(&mut text, first_line), first_line, text))
        };
        let blocks: Vec<Result<_, Error>> = blocks.into_par_iter().map(cut).collect();
        // An unreadable block's error waits for those before it, so that it is the file's first whatever the threads.
        let mut unreadable = Ok(0);
        let blocks = Vec::from_iter(
            blocks.into_iter().map_while(|block| block.map_err(|error| unreadable = Err(error)).ok()),
        );
        let mut count = 0;
        // Rows must be added in their order, so the later blocks are only parsed meanwhile.
        let Some((_, first_line, first)) = blocks.first() else { return unreadable };
        let add_first = || {
            self.for_each_row(*first_line, first, path, |row, _| {
                shape.add(&row);
                count += 1;
                Ok(())
            })
        };
        let parse_later = || -> Vec<_> {
            blocks[1..].par_iter().map(|(_, first_line, text)| self.rows(*first_line, text, path)).collect()
        };
        let (outcome, later) = rayon::join(add_first, parse_later);
        for ((uniform, ..), rows) in
            blocks.iter().zip([outcome.map(|()| Vec::new())].into_iter().chain(later))
        {
            for row in rows? {
                shape.add(&row);
                count += 1;
            }
            if let Some(rows) = uniform {
                shape.add_uniform(rows);
                count += rows.cells.lines.len();
            }
        }
        unreadable.and(Ok(count))
    }

    /// Takes the text of a block whose lines are alike.
    fn uniform(self, text: &mut String, first_line: u64) -> Option<Uniform> {
        (self.format == Format::JsonLines && !self.counts_rows).then(|| Uniform::cut(text, first_line))?
    }

    fn rows<'a>(self, first_line: u64, text: &'a str, path: &Path) -> Result<Vec<Value<'a>>, Error> {
        let mut rows = Vec::new();
        self.for_each_row(first_line, text, path, |row, _| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    fn for_each_row<'a>(
        self,
        first_line: u64,
        text: &'a str,
        path: &Path,
        mut visit: impl FnMut(Value<'a>, u64) -> Result<(), String>,
    ) -> Result<(), Error> {
        let place = if self.counts_rows { Place::row } else { Place::line };
        for (line, number) in lines(text).zip(first_line..) {
            let refuse = |message| place(path, number).error(message);
            if let Some(value) = (self.parse)(line).map_err(refuse)? {
                visit(shape::row(value).map_err(refuse)?, number).map_err(refuse)?;
            }
        }
        Ok(())
    }

    fn start(self, blocks: Blocks, mut shape: Shape) -> Result<Opened, Error> {
        let schema = shape.lay_out(&blocks.path, self.format, self.unlisted_score)?;
        let has_lists =
            schema.contents.iter().any(|content| matches!(content, Content::Lists | Content::Vectors));
        let width = schema.names.len();
        Ok(Opened::in_blocks(schema, blocks, Blocks::next_lines, move |mut text, first_line, path| {
            let length = text.len();
            if !has_lists && let Some(rows) = self.uniform(&mut text, first_line) {
                if shape.has_columns_of(&rows, width) {
                    return Ok(Cells::Written(rows.cells));
                }
                text = rows.cells.text;
                text.truncate(length);
            }
            let mut mixed = Mixed::default();
            mixed.counts_rows = self.counts_rows;
            self.for_each_row(first_line, &text, path, |row, line| {
                shape.fill(&row, self.unlisted_score, &mut mixed).map_err(json::came_late)?;
                mixed.end_row();
                mixed.lines.push(line);
                Ok(())
            })?;
            Ok(mixed.into())
        }))
    }
}
