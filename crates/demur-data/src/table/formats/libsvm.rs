//! LIBSVM multi-label text as a table: index 7 is the column `x7`, and label 3 is the column `y3`.

use std::ops::Range;

use crate::error::quote;
use crate::input::Input;
use crate::limits::MAX_COLUMNS;
use crate::table::Format;
use crate::table::cells::Entries;
use crate::table::schema::{Content, Schema};
use crate::table::source::Opened;
use crate::text::{Blocks, lines};
use crate::{Error, Place};

/// Up to here, every number is a column. Beyond it, that holds only if one number in a hundred occurs, so that
/// a few rows of hashed features do not cost millions of columns.
pub(crate) const ALWAYS_COLUMNS: usize = 200_000;

/// The numbers that a file gives to its features and labels.
struct Numbering {
    features: Numbers,
    labels: Numbers,
    rows: usize,
    /// The line of the header, or 0.
    header_line: u64,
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
        let occurring = || (0..seen.0.len()).filter(|&number| seen.0[number]);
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

/// For each number up to the largest, whether it occurs.
#[derive(Default)]
struct Seen(Vec<bool>);

impl Seen {
    fn add(&mut self, number: usize) {
        self.0.resize(self.0.len().max(number + 1), false);
        self.0[number] = true;
    }

    /// Numbers count from 1, unless a 0 is seen.
    fn range(&self) -> Range<usize> {
        usize::from(self.0.first() != Some(&true))..self.0.len().max(1)
    }
}

struct Row {
    features: Vec<(usize, f64)>,
    labels: Vec<usize>,
}

/// Reads a line into its features and its labels, each by increasing number. `None` has only blanks or a comment.
fn parse_row(line: &str) -> Result<Option<Row>, String> {
    // Ctrl-Z is the end-of-file mark of DOS.
    let text = line[..memchr::memchr2(b'#', 0x1a, line.as_bytes()).unwrap_or(line.len())].trim_ascii();
    let (mut features, mut labels) = (Vec::with_capacity(text.len() / 4), Vec::new());
    for word in text.split_ascii_whitespace() {
        match word.split_once(':') {
            Some(("qid", _)) => {}
            Some((feature, value)) => match fast_float2::parse::<f64, _>(value) {
                Ok(value) if !value.is_infinite() => features.push((index(feature)?, value)),
                _ => return Err(format!("{} has no finite value; write it like 7:0.5", quote(word))),
            },
            None if features.is_empty() => {
                for label in word.split(',').filter(|label| !label.is_empty()) {
                    labels.push(index(label.strip_suffix(".0").unwrap_or(label))?);
                }
            }
            None => return Err(format!("{} has no colon; write a row like 0,3 1:0.5 7:1", quote(word))),
        }
    }
    labels.sort_unstable();
    labels.dedup();
    features.sort_unstable_by_key(|&(index, _)| index);
    match features.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(format!("feature {} is given twice; remove one", pair[0].0)),
        None => Ok((!text.is_empty()).then_some(Row { features, labels })),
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
    // The last line of a long text may be cut off.
    let whole = if text.len() > 60_000 { text.trim_end_matches(|c| c != ' ' && c != '\n') } else { text };
    let rows: Result<Vec<_>, _> = lines(whole).take(20).map(parse_row).collect();
    rows.is_ok_and(|rows| rows.iter().flatten().any(|row| !row.features.is_empty()))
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
    let blocks = Blocks::of_file(&path, &file)?;
    Ok(super::lines::open(schema, blocks, move |line, number, row| {
        numbering.parse(line, number, row).map_err(|fault| Place::line(&path, number).error(fault))
    }))
}

fn survey(mut blocks: Blocks) -> Result<Numbering, Error> {
    let (mut declared, mut rows, mut blanks) = (None, 0, 0);
    let (mut features, mut labels) = (Seen::default(), Seen::default());
    let path = blocks.path.clone();
    blocks.for_each_line(|line, number| {
        let place = || Place::line(&path, number);
        if let Some(counts) = (rows == 0 && declared.is_none()).then(|| header(line)).flatten() {
            if counts[1].saturating_add(counts[2]) > MAX_COLUMNS {
                return Err(place().error(format!("it declares over {MAX_COLUMNS} columns, the limit")));
            }
            (declared, blanks) = (Some((number, counts)), 0);
        } else if let Some(row) = parse_row(line).map_err(|message| place().error(message))? {
            rows += 1;
            row.labels.iter().for_each(|&number| labels.add(number));
            row.features.iter().for_each(|&(number, _)| features.add(number));
        } else {
            blanks += usize::from(line.trim().is_empty());
        }
        Ok(())
    })?;
    let Some((line, [declared_rows, feature_count, label_count])) = declared else {
        if rows == 0 {
            return Err(Place::file(&path).error("it is empty; write a row like 0,3 1:0.5 7:1"));
        } else if features.range().len() + labels.range().len() > MAX_COLUMNS {
            return Err(Place::file(&path).error(format!("it has over {MAX_COLUMNS} columns, the limit")));
        }
        let (features, labels) =
            (Numbers::new(features.range(), &features), Numbers::new(labels.range(), &labels));
        return Ok(Numbering { features, labels, rows, header_line: 0, blank_rows: false });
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
        header_line: line,
        blank_rows: declared_rows != rows,
    })
}

impl Numbering {
    fn parse(&self, line: &str, number: u64, entries: &mut Entries) -> Result<bool, String> {
        const CHANGED: &str = "the file changed while it was read";
        if number <= self.header_line {
            return Ok(false);
        }
        let Some(row) = parse_row(line)? else { return Ok(self.blank_rows && line.trim().is_empty()) };
        for (feature, value) in row.features {
            entries.push(self.features.position(feature).ok_or(CHANGED)?, value);
        }
        for label in row.labels {
            entries.push(self.features.len() + self.labels.position(label).ok_or(CHANGED)?, 1.0);
        }
        Ok(true)
    }
}
