//! A file's true labels, without its features.

use demur_core::{LabelMatrix, Labels, Message, Warning};

use super::collect::{Collector, dense_labels};
use super::layout::Layout;
use super::lists::{ListPiece, Lists};
use super::prepare::pair_chosen;
use super::roles::Roles;
use super::{DataOptions, Dataset, Identifiers};
use crate::table::cell::Cell;
use crate::{Batch, Error, TableReader, Texts};

/// The true labels of a file, without its features.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels, which are chosen as those of a [`Dataset`] are.
    pub labels: Labels,
    /// What the user should be told about the reading.
    pub warnings: Vec<Warning>,
}

/// A [`Truth`] that stays sparse where the file lists each row's labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TruthMatrix {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels' names.
    pub names: Vec<String>,
    /// Rows × labels, in which `None` is missing.
    pub values: LabelMatrix<'static, Option<bool>>,
    /// What the user should be told about the reading.
    pub warnings: Vec<Warning>,
}

impl Truth {
    /// Reads the rest of an open table.
    pub fn from_table(reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        let schema = reader.schema.clone();
        let TruthMatrix { ids, names, values, warnings } = TruthMatrix::from_table(reader, options)?;
        Ok(Self { ids, labels: dense_labels(names, values, &schema)?, warnings })
    }
}

impl TruthMatrix {
    /// Reads the rest of an open table.
    pub fn from_table(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        pair_chosen(&mut reader, options)?;
        let mut roles = Roles::new(&reader.schema, options)?;
        roles.choose_labels()?;
        let (layout, schema) = (roles.finish(), reader.schema.clone());
        let mut warnings = schema.warnings.clone();

        if let Some((name, syntax)) = &layout.list {
            let (column, mut lists) = (reader.find(name)?, Lists::default());
            let piece = |batch: &Batch| {
                let mut piece = ListPiece::default();
                for row in 0..batch.rows() {
                    piece
                        .push(batch.cell(row, column), syntax)
                        .map_err(|fault| batch.error(row, column, fault))?;
                }
                Ok(piece)
            };
            let ids = read_rows(&mut reader, &layout, &[column], piece, |piece| lists.add(piece))?;
            let (names, values) = lists.finish(name, syntax, &schema, &mut warnings)?;
            return Ok(Self { ids, names, values, warnings });
        }

        let columns: Vec<usize> =
            layout.labels.iter().map(|name| reader.find(name)).collect::<Result<_, _>>()?;
        if let Some(listed) =
            reader.listed_columns(&columns, &Vec::from_iter(0..columns.len()), columns.len())
        {
            let mut values = LabelMatrix::sparse(columns.len());
            let piece = |batch: &Batch| {
                let convert = |cell: Cell<'_>| layout.label_values.read(cell, schema.format);
                listed.read(batch, Some(false), convert, |row, column| {
                    layout.label_values.label(batch, row, column)
                })
            };
            let ids = read_rows(&mut reader, &layout, &columns, piece, |piece| values.append(&piece))?;
            return Ok(Self { ids, names: layout.labels, values, warnings });
        }

        let mut collector = Collector::new(layout, false);
        collector.read(&mut reader, &Message::default())?;
        let Dataset { ids, labels, warnings, .. } = collector.finish(&reader.schema)?;
        Ok(Self { ids, names: labels.names().to_vec(), values: labels.values().to_owned().into(), warnings })
    }
}

/// Gives the identifiers of all rows, and hands on the `piece` that each batch has in these `columns`.
fn read_rows<T: Send>(
    reader: &mut TableReader,
    layout: &Layout,
    columns: &[usize],
    piece: impl Fn(&Batch) -> Result<T, Error> + Sync,
    mut add: impl FnMut(T) + Send,
) -> Result<Identifiers, Error> {
    let id_columns: Vec<usize> = layout.ids.iter().map(|name| reader.find(name)).collect::<Result<_, _>>()?;
    reader.keep_only(id_columns.iter().chain(columns).copied());
    reader.expect_row_cells(id_columns.len());
    let mut ids =
        Identifiers { names: layout.ids.clone(), columns: vec![Texts::default(); id_columns.len()] };
    let mut rows = 0;
    reader.map_batches(
        |batch| Ok::<_, Error>((piece(&batch)?, batch)),
        |(piece, batch)| {
            for (cells, &column) in ids.columns.iter_mut().zip(&id_columns) {
                cells.extend((0..batch.rows()).map(|row| batch.text(row, column)));
            }
            rows += batch.rows();
            add(piece);
            Ok(())
        },
    )?;
    if rows == 0 {
        return Err(reader.error("there are no rows below the header"));
    }
    Ok(ids)
}
