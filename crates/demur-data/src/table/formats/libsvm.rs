//! LIBSVM multi-label text as a table: index 7 is the column `x7`, and label 3 is the column `y3`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::error::quote;
use crate::input::Input;
use crate::limits::MAX_COLUMNS;
use crate::table::Format;
use crate::table::cells::{Cells, Entries};
use crate::table::schema::{Content, Schema};
use crate::table::source::{BatchSource, Opened, Unparsed, max_lines};
use crate::text::{Block, Blocks, lines};
use crate::{Error, Place};

/// Up to here, every number is a column. Beyond it, that holds only if one number in a hundred occurs, so that
/// a few rows of hashed features do not cost millions of columns.
pub(crate) const ALWAYS_COLUMNS: usize = 200_000;

struct LibsvmSource {
    blocks: Blocks,
    numbering: Arc<Numbering>,
    max_lines: usize,
}

impl BatchSource for LibsvmSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(block) = self.blocks.next_lines(self.max_lines)? else { return Ok(None) };
        let (numbering, path) = (Arc::clone(&self.numbering), self.blocks.path.clone());
        Ok(Some(Box::new(move || numbering.parse(block, &path).map(Cells::Entries))))
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_lines = max_lines(cells);
    }
}

/// The numbers that a file gives to its features and labels.
struct Numbering {
    features: Numbers,
    labels: Numbers,
    rows: usize,
    header_line: Option<u64>,
    /// Whether the header counts blank lines, as rows with neither labels nor features.
    blank_rows: bool,
}

/// The numbers of the features, or those of the labels.
struct Numbers {
    range: Range<usize>,
    /// Those that occur, increasing, if only they are columns.
    few: Option<Vec<usize>>,
}

impl Numbers {
    fn new(range: Range<usize>, seen: &Seen) -> Self {
        let occurring = || (0..seen.occurs.len()).filter(|&number| seen.occurs[number]);
        let is_thin = range.len() > ALWAYS_COLUMNS && occurring().count() < range.len() / 100;
        Self { range, few: is_thin.then(|| occurring().collect()) }
    }

    fn len(&self) -> usize {
        self.few.as_ref().map_or(self.range.len(), Vec::len)
    }

    fn number(&self, position: usize) -> usize {
        self.few.as_ref().map_or(self.range.start + position, |few| few[position])
    }

    #[inline]
    fn position(&self, number: usize) -> Option<usize> {
        match &self.few {
            Some(few) => few.binary_search(&number).ok(),
            None => self.range.contains(&number).then(|| number - self.range.start),
        }
    }
}

/// The numbers that have been met so far.
#[derive(Default)]
struct Seen {
    occurs: Vec<bool>,
}

impl Seen {
    #[inline]
    fn add(&mut self, number: usize) {
        if number >= self.occurs.len() {
            self.occurs.resize(number + 1, false);
        }
        self.occurs[number] = true;
    }

    /// Numbers count from 1, unless a 0 is seen.
    fn range(&self) -> Range<usize> {
        let first = if self.occurs.first() == Some(&true) { 0 } else { 1 };
        first..self.occurs.len().max(1)
    }
}

#[derive(Default)]
struct Row {
    labels: Vec<usize>,
    features: Vec<(usize, f64)>,
}

impl Row {
    /// Reads a line, and tells whether it has anything but blanks and a comment.
    fn parse(&mut self, line: &str) -> Result<bool, String> {
        self.labels.clear();
        self.features.clear();
        let mut any = false;
        // Ctrl-Z is the end-of-file mark of DOS.
        for word in line.split(['#', '\x1a']).next().unwrap_or_default().split_ascii_whitespace() {
            any = true;
            match word.split_once(':') {
                Some(("qid", _)) => {}
                Some((feature, value)) => match fast_float2::parse::<f64, _>(value) {
                    Ok(value) if !value.is_infinite() => self.features.push((index(feature)?, value)),
                    _ => return Err(format!("{} has no finite value; write it like 7:0.5", quote(word))),
                },
                None if self.features.is_empty() => {
                    for label in word.split(',').filter(|label| !label.is_empty()) {
                        self.labels.push(index(label.strip_suffix(".0").unwrap_or(label))?);
                    }
                }
                None => return Err(format!("{} has no colon; write a row like 0,3 1:0.5 7:1", quote(word))),
            }
        }
        self.labels.sort_unstable();
        self.labels.dedup();
        self.features.sort_by_key(|&(index, _)| index);
        match self.features.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(format!("feature {} is given twice; remove one", pair[0].0)),
            None => Ok(any),
        }
    }
}

fn index(word: &str) -> Result<usize, String> {
    word.parse().ok().filter(|&index| index <= MAX_COLUMNS).ok_or_else(|| {
        format!(
            "{} is no label or feature number from 0 to {MAX_COLUMNS}, the limit; write a row like 0,3 1:0.5 7:1",
            quote(word)
        )
    })
}

/// The `rows features labels` line of the extreme-classification repository.
fn header(line: &str) -> Option<[usize; 3]> {
    let counts: Option<Vec<_>> =
        line.split_ascii_whitespace().take(4).map(|word| word.parse().ok()).collect();
    counts?.try_into().ok()
}

/// Whether a file that starts with `text` is LIBSVM.
pub(super) fn recognise(text: &str) -> bool {
    let (mut row, mut features) = (Row::default(), 0);
    // The last line of a long text may be cut off.
    let whole = if text.len() > 60_000 { text.trim_end_matches(|c| c != ' ' && c != '\n') } else { text };
    let valid =
        lines(whole).take(20).all(|line| row.parse(line).inspect(|_| features += row.features.len()).is_ok());
    valid && features > 0
}

/// Reads the file once to find its shape, which nothing else tells for sure.
pub(super) fn open(input: Input) -> Result<Opened, Error> {
    let path = input.path.clone();
    let file = input.into_file()?;
    let numbering = survey(Blocks::of_file(&path, &file)?)?;

    let Numbering { features, labels, .. } = &numbering;
    let mut columns = Vec::with_capacity(features.len() + labels.len());
    for (letter, numbers, only_labels) in [('x', features, false), ('y', labels, true)] {
        for position in 0..numbers.len() {
            columns.push((format!("{letter}{}", numbers.number(position)), Content::Numbers { only_labels }));
        }
    }
    let mut schema = Schema::new(Place::file(&path), Format::Libsvm, columns)?;
    (schema.rows, schema.sparse) = (Some(numbering.rows), true);
    schema.labels = Some(Ok((features.len()..schema.names.len()).collect()));
    for (what, numbers) in [("feature", features), ("label", labels)] {
        if numbers.few.is_some() {
            schema.warnings.push(Place::file(&path).warning(format_args!(
                "only {} of its {} {what} numbers occur; the others are 0 in every row, and are left out",
                numbers.len(),
                numbers.range.len()
            )));
        }
    }
    let source = LibsvmSource {
        blocks: Blocks::of_file(&path, &file)?,
        numbering: numbering.into(),
        max_lines: max_lines(schema.names.len()),
    };
    Ok(Opened { schema, source: Box::new(source) })
}

fn survey(mut blocks: Blocks) -> Result<Numbering, Error> {
    let (mut row, mut declared) = (Row::default(), None);
    let (mut rows, mut blanks) = (0, 0);
    let (mut features, mut labels) = (Seen::default(), Seen::default());
    let path = blocks.path.clone();
    blocks.for_each_line(|line, number| {
        let place = || Place::line(&path, number);
        if let Some(counts) = (rows == 0 && declared.is_none()).then(|| header(line)).flatten() {
            if counts[1].saturating_add(counts[2]) > MAX_COLUMNS {
                return Err(place().error(format!("it declares over {MAX_COLUMNS} columns, the limit")));
            }
            (declared, blanks) = (Some((number, counts)), 0);
        } else if row.parse(line).map_err(|message| place().error(message))? {
            rows += 1;
            for &number in &row.labels {
                labels.add(number);
            }
            for &(number, _) in &row.features {
                features.add(number);
            }
        } else {
            blanks += usize::from(line.trim().is_empty());
        }
        Ok(())
    })?;
    let Some((line, [declared_rows, feature_count, label_count])) = declared else {
        if rows == 0 {
            return Err(Place::file(&blocks.path).error("it is empty; write a row like 0,3 1:0.5 7:1"));
        } else if features.range().len() + labels.range().len() > MAX_COLUMNS {
            return Err(
                Place::file(&blocks.path).error(format!("it has over {MAX_COLUMNS} columns, the limit"))
            );
        }
        let (features, labels) =
            (Numbers::new(features.range(), &features), Numbers::new(labels.range(), &labels));
        return Ok(Numbering { features, labels, rows, header_line: None, blank_rows: false });
    };
    let wrong = |what: &str, declared: usize, found: usize| {
        Place::line(&blocks.path, line).error(format_args!(
            "this line declares {declared} {what}, but the file has {found}; correct or remove the line, or \
             get the file again if it is cut off"
        ))
    };
    if declared_rows != rows && declared_rows != rows + blanks {
        return Err(wrong("rows", declared_rows, rows));
    }
    // Under a header numbers count from 0, unless they reach the declared count.
    let settle = |seen: Range<usize>, count: usize, what: &str| match seen {
        _ if seen.is_empty() || seen.end <= count => Ok(0..count),
        _ if seen == (1..count + 1) => Ok(seen),
        _ => Err(wrong(what, count, seen.len())),
    };
    Ok(Numbering {
        features: Numbers::new(settle(features.range(), feature_count, "features")?, &features),
        labels: Numbers::new(settle(labels.range(), label_count, "labels")?, &labels),
        rows: declared_rows,
        header_line: Some(line),
        blank_rows: declared_rows != rows,
    })
}

impl Numbering {
    fn parse(&self, block: Block, path: &Path) -> Result<Entries, Error> {
        let (first_line, text) = (block.first_line, block.into_text(path)?);
        let (mut entries, mut row) = (Entries::for_bytes(text.len()), Row::default());
        for (line, number) in lines(&text).zip(first_line..) {
            if self.header_line.is_some_and(|header| number <= header) {
                continue;
            }
            let any = row.parse(line).map_err(|message| Place::line(path, number).error(message))?;
            if any || (self.blank_rows && line.trim().is_empty()) {
                let changed = || Place::line(path, number).error("the file changed while it was read");
                for &(feature, value) in &row.features {
                    entries.push(self.features.position(feature).ok_or_else(changed)?, value);
                }
                for &label in &row.labels {
                    entries.push(self.features.len() + self.labels.position(label).ok_or_else(changed)?, 1.0);
                }
                entries.end_row(number);
            }
        }
        Ok(entries)
    }
}
