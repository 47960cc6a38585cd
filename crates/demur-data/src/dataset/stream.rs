use std::collections::BTreeMap;
use std::sync::Arc;

use demur_core::{Column, ColumnKind, Features, Warning, some_of};

use super::block::Recoding;
use super::extract::Extractor;
use super::prepare::spread_wanted;
use super::roles::Roles;
use super::{DataOptions, Identifiers};
use crate::error::quote;
use crate::{Batch, Error, Place, TableReader};

/// In fewer rows than this, a column may well be empty by chance.
const ROWS_TO_MISS_A_COLUMN: usize = 20;

/// Consecutive rows that are ready for a model.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureBatch {
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// The model's columns, in its order and with its categories. They are sparse if the file is.
    pub features: Features,
}

/// Streams the features that a fitted model needs out of a file of any format and length.
///
/// Columns are matched by name, and others, labels among them, are passed over. A category that the model
/// does not know becomes a missing value.
pub struct FeatureReader {
    table: TableReader,
    decoder: Decoder,
    /// For each feature that had unknown categories, the first of them.
    unseen: BTreeMap<usize, String>,
    /// The features that had no value in any of the `rows` so far, increasing.
    empty: Vec<usize>,
    rows: usize,
}

struct Decoder {
    extractor: Extractor,
    columns: Arc<[Column]>,
    id_names: Vec<String>,
}

impl FeatureReader {
    /// Reads the rest of an open table. It is an error if one of `columns` is not there.
    pub fn from_table(
        mut table: TableReader,
        columns: &[Column],
        options: &DataOptions,
    ) -> Result<Self, Error> {
        spread_wanted(&mut table, columns, options)?;
        let mut layout = Roles::new(&table.schema, options)?.finish();
        (layout.features, layout.fold) = (columns.to_vec(), None);
        let extractor =
            Extractor::new(&table.schema, &layout, table.schema.sparse, &", which the model needs".into())?;
        table.keep_only(extractor.columns());
        table.expect_row_cells(extractor.row_cells());
        let decoder = Decoder { extractor, columns: layout.features.into(), id_names: layout.ids };
        Ok(Self { table, decoder, unseen: BTreeMap::new(), empty: (0..columns.len()).collect(), rows: 0 })
    }

    /// The table that is read, for its [files](TableReader::files) and its [dialect](TableReader::dialect).
    pub fn table(&self) -> &TableReader {
        &self.table
    }

    /// The names of the identifier columns.
    pub fn id_names(&self) -> &[String] {
        &self.decoder.id_names
    }

    /// The features of the next batch, which is not used up.
    pub fn peek(&mut self) -> Result<Option<Features>, Error> {
        self.table.peek()?.map(|batch| Ok(self.decoder.decode(&batch)?.0.features)).transpose()
    }

    /// Calls `map` on all batches in parallel, and `consume` on the results in order, as
    /// [`TableReader::map_batches`] does. No batch is empty.
    pub fn map_batches<T: Send, E: From<Error> + Send>(
        &mut self,
        map: impl Fn(FeatureBatch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Self { table, decoder, unseen, empty, rows } = self;
        table.map_batches(
            |batch| {
                let (batch, examples) = decoder.decode(&batch)?;
                let gaps = (batch.features.rows(), empty_columns(&batch.features));
                Ok(((batch.features.rows() > 0).then(|| map(batch)).transpose()?, examples, gaps))
            },
            |(mapped, examples, (count, empty_here))| {
                *rows += count;
                empty.retain(|feature| count == 0 || empty_here.binary_search(feature).is_ok());
                for (feature, name) in examples {
                    unseen.entry(feature).or_insert(name);
                }
                mapped.map_or(Ok(()), &mut consume)
            },
        )
    }

    /// What the user should be told, once the rows are read: the columns with unknown categories, or with no value.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.table.warnings().to_vec();
        for (&feature, example) in &self.unseen {
            warnings.push(Place::file(self.table.path()).warning(format_args!(
                "the column {} has values that the model never saw, such as {}; they count as missing",
                quote(&self.decoder.columns[feature].name),
                quote(example)
            )));
        }
        let empty = self.empty.iter().filter(|feature| !self.unseen.contains_key(feature));
        let names = Vec::from_iter(empty.map(|&feature| &self.decoder.columns[feature].name));
        if !names.is_empty() && self.rows >= ROWS_TO_MISS_A_COLUMN {
            warnings.push(Place::file(self.table.path()).warning(format_args!(
                "no row has a value for {}, which the model uses; check how the table was made",
                some_of(&names)
            )));
        }
        warnings
    }
}

/// The features that no row has a value for, increasing. Usually the first row rules out all.
fn empty_columns(features: &Features) -> Vec<usize> {
    let missing_in = |row| {
        let mut missing = Vec::new();
        features
            .matrix()
            .for_each_stored(row, |column, value| missing.extend(value.is_nan().then_some(column)));
        missing
    };
    let mut rows = (0..features.rows()).map(missing_in);
    let mut empty = rows.next().unwrap_or_default();
    while let Some(missing) = (!empty.is_empty()).then(|| rows.next()).flatten() {
        empty.retain(|column| missing.binary_search(column).is_ok());
    }
    let text_columns =
        features.columns().iter().enumerate().filter(|(_, column)| column.kind == ColumnKind::Text);
    let texts = text_columns.zip(features.texts());
    empty.extend(
        texts.filter(|(_, (_, cells))| cells.iter().all(|cell| cell.is_empty())).map(|((at, _), _)| at),
    );
    empty.sort_unstable();
    empty
}

impl Decoder {
    /// The batch, and for each feature with unknown categories the first of them.
    fn decode(&self, batch: &Batch) -> Result<(FeatureBatch, Vec<(usize, String)>), Error> {
        let mut piece = self.extractor.extract(batch)?;
        let mut changes = Vec::new();
        for (&feature, unseen) in &piece.unseen {
            let first = self.extractor.categories[feature].names().len();
            changes.push(Recoding { feature, first, codes: vec![f64::NAN; unseen.names().len()] });
        }
        piece.features.recode(&changes);
        let features =
            Features::with_texts(Arc::clone(&self.columns), piece.features.into_matrix(), piece.texts);
        let batch = FeatureBatch {
            ids: Identifiers { names: self.id_names.clone(), columns: piece.ids },
            features: features.map_err(|error| batch.schema.error(error))?,
        };
        Ok((
            batch,
            piece.unseen.iter().map(|(&feature, unseen)| (feature, unseen.names()[0].clone())).collect(),
        ))
    }
}
