//! A long table, which has a line for each row and label, as one with a column for each label.

use crate::categories::Categories;
use demur_core::{Argument, message};

use super::Long;
use super::cell::Cell;
use super::cells::{Cells, Mixed, Stored};
use super::schema::{Content, Schema};
use super::source::Opened;
use super::spelling::NotANumber;
use crate::error::{quote, some_of};
use crate::names::sorted;
use crate::{Error, Place, memory};

/// Whether a table has the columns that `long` names.
pub(super) fn fits(schema: &Schema, long: &Long) -> bool {
    [&long.id, &long.label].into_iter().chain(&long.score).all(|name| schema.position(name).is_some())
}

/// Reads the whole table, since the lines of one row may be anywhere in it.
pub(super) fn widen(Opened { schema, mut source }: Opened, long: &Long) -> Result<Opened, Error> {
    let mut table = Widening::new(&schema, long)?;
    while let Some(unparsed) = source.next()? {
        table.add(&unparsed()?)?;
    }
    table.finish()
}

/// One line of the long table.
struct Score {
    row: u32,
    label: u32,
    value: Stored,
}

/// The identifier, or another column that may say the same in all lines of a row.
struct Carried {
    column: usize,
    /// For each row, from its first line.
    cells: Vec<Stored>,
    varies: bool,
}

struct Widening<'a> {
    schema: &'a Schema,
    label_column: usize,
    score_column: Option<usize>,
    /// The identifier comes first.
    carried: Vec<Carried>,
    ids: Categories,
    labels: Categories,
    scores: Vec<Score>,
    wide: Mixed,
}

impl<'a> Widening<'a> {
    fn new(schema: &'a Schema, long: &Long) -> Result<Self, Error> {
        let find = |name: &String| schema.find(name, &message![", which ", Argument::Long, " names"]);
        let (id_column, label_column) = (find(&long.id)?, find(&long.label)?);
        let score_column = long.score.as_ref().map(find).transpose()?;
        let is_other = |&column: &usize| {
            ![Some(id_column), Some(label_column), score_column].contains(&Some(column))
                && !schema.is_index(column)
        };
        let columns = [id_column].into_iter().chain((0..schema.names.len()).filter(is_other));
        Ok(Self {
            schema,
            label_column,
            score_column,
            carried: columns.map(|column| Carried { column, cells: Vec::new(), varies: false }).collect(),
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
            let id_column = self.carried[0].column;
            if cell(id_column).is_blank() {
                return Err(place(id_column).error("it is empty; every line needs the identifier of its row"));
            }
            let row = self.ids.insert(&cell(id_column).text());
            for carried in self.carried.iter_mut().filter(|carried| !carried.varies) {
                match carried.cells.get(row) {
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
                    return Err(
                        place(self.label_column).error("the score on this line has no label; name it")
                    );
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

    fn finish(mut self) -> Result<Opened, Error> {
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
        schema.index = vec![0];
        schema.labels = Some(Ok((kept.len()..schema.names.len()).collect()));
        if !varying.is_empty() {
            let names: Vec<_> = varying.iter().map(|carried| &long.names[carried.column]).collect();
            let message =
                format!("what differs between the lines of one row is passed over: {}", some_of(&names));
            schema.warnings.push(Place::file(&long.path).warning(message));
        }
        self.settle_unlisted(&mut schema);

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
                    quote(&self.ids.names()[pair[0].row as usize]),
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
    fn settle_unlisted(&mut self, schema: &mut Schema) {
        let values = || self.scores.iter().map(|score| self.wide.cell(score.value));
        let is_fraction = |cell: Cell<'_>| cell.number().is_ok_and(|number| number.fract().abs() > 0.0);
        let is_no = |cell: Cell<'_>| cell.label(schema.format) == Some(Some(false));
        // Someone who writes the noes down has not judged what is left out. A model's best few leave out the rest.
        let judged = values().any(is_no) && !values().any(is_fraction);
        self.wide.set_omitted(if judged { Stored::Missing } else { Stored::Number(0.0) });

        let all = self.ids.names().len() * self.labels.names().len();
        let unlisted = all - self.scores.len();
        if unlisted > 0 && self.score_column.is_some() {
            let meaning = if judged { "missing" } else { "0" };
            schema.warnings.push(Place::file(&schema.path).warning(format_args!(
                "{unlisted} of the {all} pairs of a row and a label have no line, and count as {meaning}"
            )));
        }
    }
}
