//! A long table, which has a line for each row and label, as one with a column for each label.

use demur_core::{Argument, message};

use super::cell::Cell;
use super::cells::{Cells, Mixed, Stored};
use super::schema::{Content, Schema};
use super::source::Opened;
use super::spelling::NotANumber;
use super::{Long, TableOptions};
use crate::categories::Categories;
use crate::error::{quote, some_of};
use crate::names::sorted;
use crate::{Error, Place, memory};

/// Reads the whole table if it is long, since the lines of one row may be anywhere in it.
pub(super) fn widen(opened: Opened, options: &TableOptions) -> Result<Opened, Error> {
    let Some(long) = &options.long else { return Ok(opened) };
    let score = long.score.as_ref().filter(|_| long.else_lists);
    let fits =
        long.keys.iter().chain([&long.label]).chain(score).all(|name| opened.schema.position(name).is_some());
    if options.shared && !fits {
        return Ok(opened);
    }
    let Opened { schema, mut source } = opened;
    let mut table = Widening::new(&schema, long, options.shared)?;
    while let Some(unparsed) = source.next()? {
        table.add(&unparsed()?)?;
    }
    if let (Some(score), None) = (&long.score, table.score_column) {
        table.check_has_no_scores(score)?;
    }
    table.finish(options.unlisted_score.unwrap_or(0.0))
}

/// Joins the keys of a row. It is the control character that is meant for this.
const KEY_SEPARATOR: &str = "\x1f";

/// One line of the long table.
struct Score {
    row: u32,
    label: u32,
    value: Stored,
}

/// A key, or another column that may say the same in all lines of a row.
struct Carried {
    column: usize,
    /// For each row, from its first line.
    cells: Vec<Stored>,
    varies: bool,
    /// Whether every cell so far is a number, and whether every one is a label's value.
    only_numbers: bool,
    only_labels: bool,
}

struct Widening<'a> {
    schema: &'a Schema,
    label_column: usize,
    score_column: Option<usize>,
    /// The keys come first.
    carried: Vec<Carried>,
    keys: usize,
    /// Each row's keys, joined.
    ids: Categories,
    /// Labels such as `NA`, which name none.
    missing_labels: Categories,
    labels: Categories,
    scores: Vec<Score>,
    wide: Mixed,
}

impl<'a> Widening<'a> {
    /// Under options that are `shared` with a table of scores, a table of true labels needs no score column.
    fn new(schema: &'a Schema, long: &Long, shared: bool) -> Result<Self, Error> {
        let find = |name: &String| schema.find(name, &message![", which ", Argument::Long, " names"]);
        let keys: Vec<_> = long.keys.iter().map(find).collect::<Result<_, _>>()?;
        let label_column = find(&long.label)?;
        let score = long.score.as_ref().filter(|name| !shared || schema.position(name).is_some());
        let score_column = score.map(find).transpose()?;
        let is_other = |&column: &usize| {
            !(keys.contains(&column)
                || column == label_column
                || Some(column) == score_column
                || schema.is_index(column))
        };
        let columns = keys.iter().copied().chain((0..schema.names.len()).filter(is_other));
        let carried = |column| Carried {
            column,
            cells: Vec::new(),
            varies: false,
            only_numbers: true,
            only_labels: true,
        };
        Ok(Self {
            schema,
            label_column,
            score_column,
            carried: columns.map(carried).collect(),
            keys: keys.len(),
            missing_labels: Categories::default(),
            ids: Categories::default(),
            labels: Categories::default(),
            scores: Vec::new(),
            wide: Mixed::default(),
        })
    }

    fn add(&mut self, cells: &Cells) -> Result<(), Error> {
        let schema = self.schema;
        memory::reserve(&mut self.scores, cells.rows())
            .map_err(|lack| schema.error(format_args!("its lines {lack}; split the table by rows")))?;
        for line in 0..cells.rows() {
            let cell = |column| cells.get(&schema.contents, line, column);
            let place = |column: usize| cells.place(&schema.path, line).column(&schema.names[column]);
            let keys = &self.carried[..self.keys];
            if let Some(key) = keys.iter().find(|key| cell(key.column).is_blank()) {
                return Err(
                    place(key.column).error("it is empty; every line needs the identifier of its row")
                );
            }
            let mut id = cell(keys[0].column).text();
            for key in &keys[1..] {
                id.to_mut().extend([KEY_SEPARATOR, &cell(key.column).text()]);
            }
            let row = self.ids.insert(&id);
            for carried in &mut self.carried {
                if self.score_column.is_none() {
                    carried.only_numbers &= cell(carried.column).number().is_ok();
                    carried.only_labels &= cell(carried.column).label(schema.format).is_some();
                }
                match carried.cells.get(row) {
                    _ if carried.varies => {}
                    Some(&first) => {
                        carried.varies = self.wide.cell(first).text() != cell(carried.column).text()
                    }
                    None => carried.cells.push(self.wide.store(cell(carried.column))),
                }
            }

            let (label, score) = (cell(self.label_column), self.score_column.map(cell));
            // This is how a row without any label stays in the table.
            if label.is_missing() || label.is_blank() {
                if score.is_some_and(|score| !score.is_missing()) {
                    return Err(place(self.label_column).error(
                        "the score on this line has no label; name it, in quotes if it is called NA",
                    ));
                }
                if !label.is_blank() {
                    self.missing_labels.insert(&label.text());
                }
                continue;
            }
            let value = match score.map(|score| (score, score.number())) {
                None => Stored::Number(1.0),
                Some((_, Ok(number))) => Stored::Number(number),
                Some((score, Err(NotANumber::Text))) => self.wide.store(score),
                Some((score, Err(_))) => {
                    let fault = message![
                        quote(&score.text()),
                        " leaves the decimal mark open; give ",
                        Argument::Decimal
                    ];
                    return Err(place(self.score_column.unwrap_or_default()).error(fault));
                }
            };
            let label = self.labels.insert(&label.text());
            self.scores.push(Score { row: row as u32, label: label as u32, value });
        }
        Ok(())
    }

    /// Without its score column, every line is a relevant label. That is wrong if another column has the answers.
    fn check_has_no_scores(&self, score: &str) -> Result<(), Error> {
        let is_filled = |other: &Carried| {
            other.varies || other.cells.iter().any(|&cell| !self.wide.cell(cell).is_blank())
        };
        let could_be_scores =
            |other: &&Carried| is_filled(other) && (other.only_labels || other.only_numbers && other.varies);
        match self.carried[self.keys..].iter().find(could_be_scores) {
            None => Ok(()),
            Some(other) => Err(self.schema.error(message![
                format!("there is no column {}, which ", quote(score)),
                Argument::Long,
                format!(
                    " names; give that name to {} if it has the scores or the answers, or else remove it",
                    quote(&self.schema.names[other.column])
                )
            ])),
        }
    }

    fn finish(mut self, unlisted_score: f64) -> Result<Opened, Error> {
        let long = self.schema;
        let (rows, labels) = (self.ids.names().len(), sorted(self.labels.names()));
        if labels.names.is_empty() {
            return Err(long.error(message!["no line names a label; check ", Argument::Long]));
        }
        long.check_size(rows, labels.names.len())?;
        self.remove_repeats()?;

        let (kept, varying): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.carried).into_iter().partition(|carried| !carried.varies);
        let mut columns = Vec::new();
        for carried in &kept {
            columns.push((long.names[carried.column].clone(), long.contents[carried.column].clone()));
        }
        columns.extend(labels.names.into_iter().map(|name| (name, Content::Numbers { only_labels: false })));
        let mut schema = long.with_columns(columns)?;
        schema.long = true;
        schema.index = (0..self.keys).collect();
        schema.labels = Some(Ok((kept.len()..schema.names.len()).collect()));
        if !varying.is_empty() {
            let names: Vec<_> = varying.iter().map(|carried| &long.names[carried.column]).collect();
            let message =
                format!("what differs between the lines of one row is passed over: {}", some_of(&names));
            schema.warnings.push(Place::file(&long.path).warning(message));
        }
        if !self.missing_labels.names().is_empty() {
            schema.warnings.push(Place::file(&long.path).warning(format_args!(
                "the lines with the label {} name no label; if that is a label's name, put it in quotes",
                some_of(self.missing_labels.names())
            )));
        }
        self.settle_unlisted(&mut schema, unlisted_score);

        let mut scores = self.scores.iter().peekable();
        for row in 0..rows {
            for (column, carried) in kept.iter().enumerate() {
                self.wide.push_stored(column, carried.cells[row]);
            }
            while let Some(score) = scores.next_if(|score| score.row as usize == row) {
                self.wide.push_stored(kept.len() + labels.ranks[score.label as usize], score.value);
            }
            self.wide.end_row();
        }
        Ok(Opened::in_memory(schema, self.wide))
    }

    /// Sorts the scores by row. A line may be repeated, but not contradicted.
    fn remove_repeats(&mut self) -> Result<(), Error> {
        self.scores.sort_by_key(|score| (score.row, score.label));
        for pair in self.scores.windows(2) {
            let text = |at: usize| self.wide.cell(pair[at].value).text();
            if (pair[0].row, pair[0].label) == (pair[1].row, pair[1].label) && text(0) != text(1) {
                return Err(self.schema.error(format_args!(
                    "the row {} has the label {} twice, with {} and {}; keep one line",
                    quote(&self.ids.names()[pair[0].row as usize].replace(KEY_SEPARATOR, ", ")),
                    quote(&self.labels.names()[pair[0].label as usize]),
                    quote(&text(0)),
                    quote(&text(1))
                )));
            }
        }
        self.scores.dedup_by_key(|score| (score.row, score.label));
        Ok(())
    }

    /// Says what it means that a row has no line for a label.
    fn settle_unlisted(&mut self, schema: &mut Schema, unlisted_score: f64) {
        let values = || self.scores.iter().map(|score| self.wide.cell(score.value));
        let is_fraction = |cell: Cell<'_>| cell.number().is_ok_and(|number| number.fract().abs() > 0.0);
        let is_no = |cell: Cell<'_>| cell.label(schema.format) == Some(Some(false));
        // Someone who writes the noes down has not judged what is left out. A model's best few leave out the rest.
        let judged = values().any(is_no) && !values().any(is_fraction);
        let score = if self.score_column.is_some() { unlisted_score } else { 0.0 };
        self.wide.omitted = if judged { Stored::Missing } else { Stored::Number(score) };

        let all = self.ids.names().len() * self.labels.names().len();
        let unlisted = all - self.scores.len();
        if unlisted > 0 && self.score_column.is_some() {
            let meaning = if judged { "missing".into() } else { score.to_string() };
            schema.warnings.push(Place::file(&schema.path).warning(format_args!(
                "{unlisted} of the {all} pairs of a row and a label have no line, and count as {meaning}"
            )));
        }
    }
}
