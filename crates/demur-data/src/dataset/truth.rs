//! Reads a file's true labels, without its features.

use demur_core::{LabelMatrix, Message};

use super::collect::Collector;
use super::layout::Layout;
use super::prepare::pair_chosen;
use super::roles::Roles;
use super::{DataOptions, Identifiers, Truth, TruthMatrix};
use crate::table::cell::Cell;
use crate::{Batch, Error, TableReader, Texts};

impl Truth {
    /// Reads the rest of an open table.
    pub fn from_table(reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        let schema = reader.schema.clone();
        TruthMatrix::from_table(reader, options)?.into_dense(&schema)
    }
}

impl TruthMatrix {
    /// Reads the rest of an open table.
    pub fn from_table(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        pair_chosen(&mut reader, options)?;
        let mut roles = Roles::new(&reader.schema, options)?;
        roles.choose_labels()?;
        let (layout, schema) = (Layout { fold: None, ..roles.finish() }, reader.schema.clone());
        let find =
            |names: &[String]| names.iter().map(|name| reader.find(name)).collect::<Result<Vec<_>, _>>();
        let (columns, id_columns, count) = (find(&layout.labels)?, find(&layout.ids)?, layout.labels.len());
        let Some(listed) = reader.listed_columns(&columns, &Vec::from_iter(0..count), count) else {
            let mut collector = Collector::new(layout, false);
            collector.read(&mut reader, &Message::default())?;
            return collector.take_truth(&schema);
        };

        reader.keep_only(id_columns.iter().chain(&columns).copied());
        reader.expect_row_cells(id_columns.len());
        let (mut values, mut ids) = (LabelMatrix::sparse(count), vec![Texts::default(); id_columns.len()]);
        let read = |batch: Batch| {
            let convert = |cell: Cell<'_>| layout.label_values.read(cell, schema.format);
            let refuse = |row, column| layout.label_values.label(&batch, row, column);
            Ok::<_, Error>((listed.read(&batch, Some(false), convert, refuse)?, batch))
        };
        reader.map_batches(read, |(piece, batch)| {
            ids.iter_mut().zip(&id_columns).for_each(|(all, &column)| all.append(&batch.texts(column)));
            values.append(&piece);
            Ok(())
        })?;
        if values.nrows() == 0 {
            return Err(reader.error("there are no rows below the header"));
        }
        let ids = Identifiers { names: layout.ids, columns: ids };
        Ok(Self { ids, names: layout.labels, values, warnings: schema.warnings.clone() })
    }
}
