//! The rows of a long table whose lines for one row follow each other.

use std::sync::Arc;

use demur_core::{Argument, message};

use crate::Error;
use crate::categories::Categories;
use crate::error::quote;
use crate::table::Long;
use crate::table::cells::{Cells, Mixed, Stored};
use crate::table::schema::Schema;
use crate::table::source::BatchSource;
use crate::table::spelling::NotANumber;

/// Joins the cells of a row's key. It is the control character that is meant for this.
const KEY_SEPARATOR: &str = "\x1f";

/// A column that is no key, and may yet say the same in all lines of each row.
pub(super) struct Other {
    pub(super) column: usize,
    pub(super) varies: bool,
    /// Whether any cell so far is not blank, whether every one is a number, and whether every one is a label's value.
    pub(super) is_filled: bool,
    pub(super) only_numbers: bool,
    pub(super) only_labels: bool,
}

pub(super) struct LongRows {
    pub(super) schema: Arc<Schema>,
    pub(super) keys: Vec<usize>,
    label_column: usize,
    pub(super) score_column: Option<usize>,
    pub(super) others: Vec<Other>,
    pub(super) labels: Categories,
    /// Labels such as `NA`, which name none.
    pub(super) missing_labels: Categories,

    source: Box<dyn BatchSource>,
    /// The lines that are being read, their plain scores, and the next of them.
    lines: Option<(Cells, Vec<f64>, usize)>,

    /// The last row's key, its cells of the keys and the others, and its labels with their scores.
    pub(super) key: String,
    pub(super) carried: Vec<Stored>,
    pub(super) scores: Vec<(usize, Stored)>,
}

/// A line's key, in place of what was in `key`.
pub(super) fn write_key(schema: &Schema, keys: &[usize], cells: &Cells, line: usize, key: &mut String) {
    key.clear();
    for (position, &column) in keys.iter().enumerate() {
        key.push_str(if position > 0 { KEY_SEPARATOR } else { "" });
        key.push_str(&cells.get(&schema.contents, line, column).text());
    }
}

fn find(schema: &Schema, name: &str) -> Result<usize, Error> {
    schema.find(name, &message![", which ", Argument::Long, " names"])
}

impl LongRows {
    pub(super) fn keys(schema: &Schema, long: &Long) -> Result<Vec<usize>, Error> {
        long.keys.iter().map(|name| find(schema, name)).collect()
    }

    /// Under options that are `shared` with a table of scores, a table of true labels needs no score column.
    pub(super) fn new(
        schema: &Arc<Schema>,
        source: Box<dyn BatchSource>,
        long: &Long,
        shared: bool,
    ) -> Result<Self, Error> {
        let (keys, label_column) = (Self::keys(schema, long)?, find(schema, &long.label)?);
        let score = long.score.as_ref().filter(|name| !shared || schema.position(name).is_some());
        let score_column = score.map(|name| find(schema, name)).transpose()?;
        let is_other = |&column: &usize| {
            !(keys.contains(&column)
                || column == label_column
                || Some(column) == score_column
                || schema.is_index(column))
        };
        let other =
            |column| Other { column, varies: false, is_filled: false, only_numbers: true, only_labels: true };
        Ok(Self {
            others: (0..schema.names.len()).filter(is_other).map(other).collect(),
            schema: Arc::clone(schema),
            keys,
            label_column,
            score_column,
            labels: Categories::default(),
            missing_labels: Categories::default(),
            source,
            lines: None,
            key: String::new(),
            carried: Vec::new(),
            scores: Vec::new(),
        })
    }

    /// Reads the same lines again, from this source.
    pub(super) fn start_again(&mut self, source: Box<dyn BatchSource>) {
        (self.source, self.lines) = (source, None);
    }

    /// Moves on to the next row, whose texts are kept in `store`, or gives false at the end.
    pub(super) fn next(&mut self, store: &mut Mixed) -> Result<bool, Error> {
        self.carried.clear();
        self.scores.clear();
        loop {
            let (cells, scores, mut line) = match self.lines.take() {
                Some(lines) => lines,
                None if let Some(unparsed) = self.source.next()? => {
                    let cells = unparsed()?;
                    let scores = cells.plain_numbers(&self.schema.contents, self.score_column.as_slice());
                    (cells, scores, 0)
                }
                None => break,
            };
            while line < cells.rows() && self.continues_row(&cells, line, store) {
                self.add_line(&cells, line, scores.get(line).copied().unwrap_or(1.0), store)?;
                line += 1;
            }
            if line < cells.rows() {
                self.lines = Some((cells, scores, line));
                break;
            }
        }
        self.remove_repeats(store)?;
        Ok(!self.carried.is_empty())
    }

    fn continues_row(&self, cells: &Cells, line: usize, store: &Mixed) -> bool {
        let is_same =
            |(&column, &first)| cells.get(&self.schema.contents, line, column).is_spelt_as(store.cell(first));
        self.keys.iter().zip(&self.carried).all(is_same)
    }

    /// `plain_score` is NaN if the score takes a closer look.
    fn add_line(
        &mut self,
        cells: &Cells,
        line: usize,
        plain_score: f64,
        store: &mut Mixed,
    ) -> Result<(), Error> {
        let schema = &*self.schema;
        let cell = |column| cells.get(&schema.contents, line, column);
        let place = |column: usize| cells.place(&schema.path, line).column(&schema.names[column]);
        if self.carried.is_empty() {
            if let Some(&key) = self.keys.iter().find(|&&key| cell(key).is_blank()) {
                return Err(place(key).error("it is empty; every line needs the identifier of its row"));
            }
            write_key(schema, &self.keys, cells, line, &mut self.key);
            let columns = self.keys.iter().copied().chain(self.others.iter().map(|other| other.column));
            self.carried.extend(columns.map(|column| store.store(cell(column))));
        }
        for (other, &first) in self.others.iter_mut().zip(&self.carried[self.keys.len()..]) {
            let cell = cell(other.column);
            other.varies = other.varies || !cell.is_spelt_as(store.cell(first));
            if self.score_column.is_none() {
                other.is_filled |= !cell.is_blank();
                other.only_numbers &= cell.number().is_ok();
                other.only_labels &= cell.label(schema.format).is_some();
            }
        }

        let label = cells.get(&schema.contents, line, self.label_column);
        // This is how a row without any label stays in the table.
        if label.is_missing() || label.is_blank() {
            if self.score_column.is_some_and(|column| !cell(column).is_missing()) {
                let fault = "the score on this line has no label; name it, in quotes if it is called NA";
                return Err(place(self.label_column).error(fault));
            }
            if !label.is_blank() {
                self.missing_labels.insert(&label.text());
            }
            return Ok(());
        }
        let mut value = Stored::Number(plain_score);
        if let Some(column) = self.score_column.filter(|_| plain_score.is_nan()) {
            value = match cell(column).number() {
                Ok(number) => Stored::Number(number),
                Err(NotANumber::Text) => store.store(cell(column)),
                Err(_) => {
                    let score = quote(&cell(column).text());
                    return Err(place(column).error(message![
                        score,
                        " leaves the decimal mark open; give ",
                        Argument::Decimal
                    ]));
                }
            };
        }
        self.scores.push((self.labels.insert_expecting(&label.text(), self.scores.len()), value));
        Ok(())
    }

    /// A line may be repeated, but not contradicted.
    fn remove_repeats(&mut self, store: &Mixed) -> Result<(), Error> {
        if self.scores.is_sorted_by(|a, b| a.0 < b.0) {
            return Ok(());
        }
        self.scores.sort_by_key(|&(label, _)| label);
        for pair in self.scores.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let [one, other] = [0, 1].map(|at| store.cell(pair[at].1).text());
            if one != other {
                return Err(self.schema.error(format_args!(
                    "the row {} has the label {} twice, with {} and {}; keep one line",
                    quote(&self.key.replace(KEY_SEPARATOR, ", ")),
                    quote(&self.labels.names()[pair[0].0]),
                    quote(&one),
                    quote(&other)
                )));
            }
        }
        self.scores.dedup_by_key(|&mut (label, _)| label);
        Ok(())
    }
}
