//! A column of vectors, such as an embedding or a model's probabilities, as a column for each item.

use std::sync::Arc;

use demur_core::{Argument, message};

use super::cell::Cell;
use super::cells::{Cells, Spreading};
use super::schema::{Content, Group, Schema};
use super::source::{BatchSource, Unparsed};
use crate::Error;

/// The schema after `spreading`, with these names for the items.
pub(super) fn schema(
    before: &Schema,
    spreading: Spreading,
    name: impl Fn(usize) -> String,
) -> Result<Schema, Error> {
    let mut columns: Vec<_> = before.names.iter().cloned().zip(before.contents.iter().cloned()).collect();
    let items = (0..spreading.length).map(|item| (name(item), Content::Numbers { only_labels: false }));
    columns.splice(spreading.column..=spreading.column, items);
    let mut schema = before.with_columns(columns)?;

    let moved = |columns: &Vec<usize>| columns.iter().flat_map(|&column| spreading.after(column)).collect();
    schema.index = moved(&before.index);
    schema.labels = before.labels.clone().map(|labels| labels.map(|columns| moved(&columns)));
    for Group { name, columns } in &before.groups {
        let columns = spreading.after(columns.start).start..spreading.after(columns.end).start;
        schema.groups.push(Group { name: name.clone(), columns });
    }
    let name = before.names[spreading.column].clone();
    schema.groups.push(Group { name, columns: spreading.after(spreading.column) });
    Ok(schema)
}

/// Spreads the vectors of cells that have the schema `before`, which must all have one length or be null.
pub(super) fn cells(cells: Arc<Cells>, before: &Schema, spreading: Spreading) -> Result<Cells, Error> {
    for row in 0..cells.rows() {
        match cells.get(&before.contents, row, spreading.column) {
            Cell::Missing => {}
            Cell::Vector(items) if items.len() == spreading.length => {}
            _ => {
                let message = message![
                    format!("this is no list of {} numbers, as the first is, ", spreading.length),
                    "so the lists make no columns; name the column with ",
                    Argument::Labels,
                    " if it lists labels, or with ",
                    Argument::Ignore
                ];
                return Err(cells
                    .place(&before.path, row)
                    .column(&before.names[spreading.column])
                    .error(message));
            }
        }
    }
    Ok(Cells::Spread(cells, spreading))
}

pub(super) struct SpreadSource {
    pub(super) inner: Box<dyn BatchSource>,
    pub(super) before: Arc<Schema>,
    pub(super) spreading: Spreading,
}

impl BatchSource for SpreadSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(unparsed) = self.inner.next()? else { return Ok(None) };
        let (before, spreading) = (Arc::clone(&self.before), self.spreading);
        Ok(Some(Box::new(move || cells(unparsed()?.into(), &before, spreading))))
    }

    fn paused(&self) -> bool {
        self.inner.paused()
    }

    fn skip(&mut self, columns: &[usize]) {
        let mut before: Vec<_> = columns.iter().map(|&column| self.spreading.before(column)).collect();
        // The other items may still be wanted.
        before.retain(|&column| column != self.spreading.column);
        self.inner.skip(&before);
    }
}
