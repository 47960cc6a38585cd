//! Scores inside records that a typed table holds whole. The records get the columns that they would have in JSON.

use std::ops::Range;
use std::sync::Arc;

use super::cell::Cell;
use super::cells::{Mixed, Origin};
use super::expand::Expansion;
use super::formats::{Shape, is_wrapped_record};
use super::schema::{Content, Group};
use super::score_lists::{SAMPLE_ROWS, is_list};
use super::{Batch, Format, TableReader};
use crate::json::Value;
use crate::names::Nested;
use crate::{Error, json};

impl TableReader {
    /// Makes columns of the fields of each record that has fractions in it, but for the columns in `kept`.
    pub(crate) fn spread_records(&mut self, kept: &[usize]) -> Result<(), Error> {
        let is_open =
            |column: &usize| self.schema.contents[*column] == Content::Lists && !kept.contains(column);
        let columns: Vec<usize> = (0..self.names().len()).filter(is_open).collect();
        if columns.is_empty() || self.format() == Format::JsonLines {
            return Ok(());
        }
        let Some(first) = self.peek()? else { return Ok(()) };
        // From the last, so that the others keep their positions.
        for column in columns.into_iter().rev() {
            if (0..first.rows().min(SAMPLE_ROWS)).any(|row| may_hide_scores(first.cell(row, column))) {
                self.spread_record(column)?;
            }
        }
        Ok(())
    }

    fn spread_record(&mut self, column: usize) -> Result<(), Error> {
        let (mut taken, mut shape) = (Vec::from_iter(self.next_batch()?), Shape::default());
        self.survey(&mut taken, &[column], |batch, row| {
            shape.add(&as_row(batch, row, column)?);
            Ok(0)
        })?;
        let (record, unlisted_score) = (&self.names()[column], self.unlisted_score);
        let fields = shape.lay_out(self.path(), self.format(), unlisted_score)?;
        let field = |(name, position): (&String, usize)| {
            let name = if name == record || name.starts_with(&format!("{record}.")) {
                Nested { full: name.clone(), short: None }
            } else {
                Nested { full: format!("{record}.{name}"), short: Some(name.clone()) }
            };
            (name, Origin::Made { position })
        };
        let columns = fields.names.iter().zip(0..).map(field).collect();

        let read = move |batch: &Batch, rows: Range<usize>| {
            let mut cells = Mixed::default();
            for row in rows {
                shape
                    .fill(&as_row(batch, row, column)?, unlisted_score, &mut cells)
                    .map_err(|what| batch.error(row, column, format!("{what} has no column; correct it")))?;
                cells.end_row();
            }
            Ok(cells)
        };
        self.expand(Expansion { column, absorbed: None, columns, read: Arc::new(read) }, taken, |schema| {
            schema.contents.splice(column..column + fields.names.len(), fields.contents);
            let moved = |Group { name, columns }| Group {
                name,
                columns: column + columns.start..column + columns.end,
            };
            // Inner records come before those around them.
            schema.groups.splice(..0, fields.groups.into_iter().map(moved));
            if let Some(Ok(labels)) = fields.labels {
                schema.labels = Some(Ok(labels.iter().map(|label| column + label).collect()));
            }
            schema
                .listed_ranges
                .extend(fields.listed_ranges.iter().map(|range| column + range.start..column + range.end));
            schema.has_score_lists |= fields.has_score_lists;
            schema.warnings.extend(fields.warnings);
        })
    }
}

/// Whether a cell is a record with fractions in it, and is no plain list of scores.
fn may_hide_scores(cell: Cell<'_>) -> bool {
    let Cell::Text(text) = cell else { return false };
    let is_record = |value: &Value<'_>| value.as_array().map_or(value.is_nested(), is_wrapped_record);
    json::parse(text).is_ok_and(|value| is_record(&value) && has_fractions(&value)) && !is_list(cell)
}

fn has_fractions(value: &Value<'_>) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_fractions),
        Value::Object(fields) => fields.iter().any(|(_, field)| has_fractions(field)),
        _ => value.is_number() && json::number(value).fract() != 0.0,
    }
}

/// A row of JSON that has just this cell.
fn as_row(batch: &Batch, row: usize, column: usize) -> Result<Value<'_>, Error> {
    let record = match batch.cell(row, column) {
        Cell::Missing => Some(Value::Null),
        Cell::Text(text) => json::parse(text).ok(),
        _ => None,
    };
    let record =
        record.ok_or_else(|| batch.error(row, column, "this is no record, as the first is; correct it"))?;
    Ok(Value::record(&batch.schema.names[column], record))
}
