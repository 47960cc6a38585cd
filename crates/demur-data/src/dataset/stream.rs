use std::collections::BTreeMap;
use std::sync::Arc;

use demur_core::{Column, Features, Warning};

use super::block::Recoding;
use super::extract::Extractor;
use super::prepare::spread_wanted;
use super::roles::Roles;
use super::{DataOptions, Identifiers};
use crate::error::quote;
use crate::{Batch, Error, Place, TableReader};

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
        Ok(Self { table, decoder, unseen: BTreeMap::new() })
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
        let Self { table, decoder, unseen } = self;
        table.map_batches(
            |batch| {
                let (batch, examples) = decoder.decode(&batch)?;
                Ok(((batch.features.rows() > 0).then(|| map(batch)).transpose()?, examples))
            },
            |(mapped, examples)| {
                for (feature, name) in examples {
                    unseen.entry(feature).or_insert(name);
                }
                mapped.map_or(Ok(()), &mut consume)
            },
        )
    }

    /// What the user should be told, once the rows are read: each column with unknown categories is named once.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.table.warnings().to_vec();
        for (&feature, example) in &self.unseen {
            warnings.push(Place::file(self.table.path()).warning(format_args!(
                "the column {} has values that the model never saw, such as {}; they count as missing",
                quote(&self.decoder.columns[feature].name),
                quote(example)
            )));
        }
        warnings
    }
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
