//! A long table, which has a line for each row and label, as one with a column for each label.
//!
//! It is read twice: for its labels, and for its rows. Only if a row's lines lie apart, or the table cannot be opened
//! again, is it held in memory.

mod regroup;
mod rows;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use demur_core::{Argument, message};

use self::rows::{LongRows, Other};
use super::cells::{Cells, Mixed, Stored};
use super::reopen::Reopen;
use super::schema::{Content, Schema};
use super::source::{BATCH_CELLS, BatchSource, Opened, Parsed, Unparsed, max_lines, parsed};
use super::{Long, TableOptions};
use crate::error::{quote, some_of};
use crate::names::sorted;
use crate::{Error, Place};

/// Whether the table has the columns of a long one. Options that are shared with another table need not fit.
pub(super) fn fits(schema: &Schema, long: &Long) -> bool {
    let score = long.score.as_ref().filter(|_| long.else_lists);
    long.keys.iter().chain([&long.label]).chain(score).all(|name| schema.position(name).is_some())
}

pub(super) fn widen(
    Opened { schema, mut source }: Opened,
    long: &Long,
    options: &TableOptions,
    reopen: Option<Reopen>,
) -> Result<Opened, Error> {
    let schema = Arc::new(schema);
    if let Some(reopen) = reopen {
        let mut rows = LongRows::new(&schema, source, long, options.shared)?;
        let survey = Survey::of(&mut rows, true)?;
        source = reopen.open()?.source;
        if let Some(survey) = survey {
            return survey.finish(rows, source, options);
        }
    }
    let regrouped = Arc::new(regroup::regroup(&schema, source, &LongRows::keys(&schema, long)?)?);
    let lines = || Box::new(Parsed(std::iter::once(Cells::Picked(Arc::clone(&regrouped)))));
    let mut rows = LongRows::new(&schema, lines(), long, options.shared)?;
    let survey = Survey::of(&mut rows, false)?.expect("it gives up only where it is asked to");
    survey.finish(rows, lines(), options)
}

/// What the first reading finds, beside the labels.
#[derive(Default)]
struct Survey {
    rows: usize,
    scores: usize,
    has_noes: bool,
    has_fractions: bool,
}

impl Survey {
    /// `None` if the lines `may_lie_apart`, and do.
    fn of(rows: &mut LongRows, may_lie_apart: bool) -> Result<Option<Self>, Error> {
        // Two keys with one hash only cost the memory of regrouping.
        let (mut seen, hasher) = (HashSet::new(), BuildHasherDefault::<DefaultHasher>::default());
        let (mut survey, mut cells) = (Self::default(), Mixed::default());
        while rows.next(&mut cells)? {
            if may_lie_apart && !seen.insert(hasher.hash_one(&rows.key)) {
                return Ok(None);
            }
            survey.rows += 1;
            survey.scores += rows.scores.len();
            for &(_, score) in &rows.scores {
                if survey.has_fractions {
                    break;
                }
                let score = cells.cell(score);
                survey.has_fractions |= score.number().is_ok_and(|number| number.fract().abs() > 0.0);
                survey.has_noes |= score.label(rows.schema.format) == Some(Some(false));
            }
            cells.clear();
        }
        Ok(Some(survey))
    }

    /// The wide table, whose `lines` are read again.
    fn finish(
        self,
        mut rows: LongRows,
        lines: Box<dyn BatchSource>,
        options: &TableOptions,
    ) -> Result<Opened, Error> {
        let long = Arc::clone(&rows.schema);
        let warning = |message: String| Place::file(&long.path).warning(message);
        if let (Some(score), None) =
            (options.long.as_ref().and_then(|long| long.score.as_ref()), rows.score_column)
        {
            refuse_other_scores(&rows, score)?;
        }
        let labels = sorted(rows.labels.names());
        if labels.names.is_empty() {
            return Err(long.error(message!["no line names a label; check ", Argument::Long]));
        }
        let varying: Vec<_> = rows.others.extract_if(.., |other| other.varies).collect();
        let kept: Vec<usize> =
            rows.keys.iter().copied().chain(rows.others.iter().map(|other| other.column)).collect();
        let columns = kept.iter().map(|&column| (long.names[column].clone(), long.contents[column].clone()));
        let label_columns =
            labels.names.into_iter().map(|name| (name, Content::Numbers { only_labels: false }));
        let mut schema = long.with_columns(columns.chain(label_columns))?;
        let label_columns = kept.len()..schema.names.len();
        (schema.long, schema.rows) = (true, Some(self.rows));
        schema.index = (0..rows.keys.len()).collect();
        schema.labels = Some(Ok(label_columns.clone().collect()));
        schema.listed_ranges.push(label_columns.clone());

        if !varying.is_empty() {
            let names = some_of(&Vec::from_iter(varying.iter().map(|other| &long.names[other.column])));
            schema
                .warnings
                .push(warning(format!("what differs between the lines of one row is passed over: {names}")));
        }
        if !rows.missing_labels.names().is_empty() {
            schema.warnings.push(warning(format!(
                "the lines with the label {} name no label; if that is a label's name, put it in quotes",
                some_of(rows.missing_labels.names())
            )));
        }
        // Someone who writes the noes down has not judged what is left out. A model's best few leave out the rest.
        let is_judged = self.has_noes && !self.has_fractions;
        let score = options.unlisted_score.filter(|_| rows.score_column.is_some()).unwrap_or(0.0);
        let all = self.rows * label_columns.len();
        if self.scores < all && rows.score_column.is_some() {
            let (unlisted, meaning) =
                (all - self.scores, if is_judged { "missing".into() } else { score.to_string() });
            schema.warnings.push(warning(format!(
                "{unlisted} of the {all} pairs of a row and a label have no line, and count as {meaning}"
            )));
        }

        rows.start_again(lines);
        let source = WideSource {
            rows,
            columns: labels.ranks.iter().map(|rank| kept.len() + rank).collect(),
            omitted: if is_judged { Stored::Missing } else { Stored::Number(score) },
            max_rows: max_lines(schema.names.len()),
            rows_before: 0,
        };
        Ok(Opened { schema, source: Box::new(source) })
    }
}

/// Without its score column, every line is a relevant label. That is wrong if another column has the answers.
fn refuse_other_scores(rows: &LongRows, score: &str) -> Result<(), Error> {
    let could_be_scores =
        |other: &&Other| other.is_filled && (other.only_labels || other.only_numbers && other.varies);
    let Some(other) = rows.others.iter().find(could_be_scores) else { return Ok(()) };
    Err(rows.schema.error(message![
        format!("there is no column {}, which ", quote(score)),
        Argument::Long,
        format!(
            " names; give that name to {} if it has the scores or the answers, or else remove it",
            quote(&rows.schema.names[other.column])
        )
    ]))
}

struct WideSource {
    rows: LongRows,
    /// Each label's.
    columns: Vec<usize>,
    /// What it means that a row has no line for a label.
    omitted: Stored,
    max_rows: usize,
    rows_before: u64,
}

impl BatchSource for WideSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let (mut wide, mut cells) = (Mixed::omitting(self.omitted), 0);
        wide.counts_rows = true;
        while wide.rows() < self.max_rows && cells < BATCH_CELLS && self.rows.next(&mut wide)? {
            self.rows.carried.iter().enumerate().for_each(|(column, &cell)| wide.push_stored(column, cell));
            for &(label, score) in &self.rows.scores {
                let changed = || self.rows.schema.error("the file changed while it was read");
                wide.push_stored(*self.columns.get(label).ok_or_else(changed)?, score);
            }
            wide.end_row();
            self.rows_before += 1;
            wide.lines.push(self.rows_before);
            cells += self.rows.carried.len() + self.rows.scores.len();
        }
        Ok((wide.rows() > 0).then(|| parsed(wide.into())))
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_rows = max_lines(cells);
    }
}
