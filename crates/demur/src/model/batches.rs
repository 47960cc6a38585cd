//! Rows to predict, a batch at a time, wherever they are.

use std::borrow::Cow;

use demur_core::{Features, Observer, Warning};
use demur_data::{FeatureReader, Identifiers, Texts};

use crate::Error;

/// Rows in memory are taken this many at a time, with a chance to cancel in between.
const BATCH_ROWS: usize = 8_192;

/// A model's features, with the rows' identifiers.
pub(crate) enum Batches<'a> {
    /// Streamed from a file.
    File(&'a mut FeatureReader),
    /// In memory. Each identifier column has a cell for each row.
    Memory(&'a Features, Cow<'a, Identifiers>),
}

impl Batches<'_> {
    /// The names of the identifier columns.
    pub(crate) fn id_names(&self) -> &[String] {
        match self {
            Self::File(reader) => reader.id_names(),
            Self::Memory(_, ids) => &ids.names,
        }
    }

    /// Calls `map` on each batch's features and identifiers, and `consume` on the results in order.
    pub(crate) fn map<T: Send>(
        &mut self,
        observer: &dyn Observer,
        map: impl Fn(&Features, Vec<Texts>) -> Result<T, Error> + Sync,
        mut consume: impl FnMut(T) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        match self {
            Self::File(reader) => reader.map_batches(
                |batch| {
                    observer.check_cancelled()?;
                    map(&batch.features, batch.ids.columns)
                },
                consume,
            ),
            Self::Memory(features, ids) if features.rows() <= BATCH_ROWS => {
                observer.check_cancelled()?;
                consume(map(features, ids.columns.clone())?)
            }
            Self::Memory(features, ids) => {
                let rows = features.rows();
                for start in (0..rows).step_by(BATCH_ROWS) {
                    observer.step("predicting", start as f64 / rows as f64)?;
                    let batch = Vec::from_iter(start..rows.min(start + BATCH_ROWS));
                    let cells = |column: &Texts| batch.iter().map(|&row| &column[row]).collect();
                    consume(map(&features.select(&batch), ids.columns.iter().map(cells).collect())?)?;
                }
                Ok(())
            }
        }
    }

    /// What the user should be told, once the rows are read.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        match self {
            Self::File(reader) => reader.warnings(),
            Self::Memory(..) => Vec::new(),
        }
    }
}
