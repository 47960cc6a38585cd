use demur_core::{Labels, Message, Warning};

use super::collect::Collector;
use super::prepare::pair_chosen;
use super::roles::Roles;
use super::{DataOptions, Dataset, Identifiers};
use crate::{Error, TableReader};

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

impl Truth {
    /// Reads the rest of an open table.
    pub fn from_table(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        pair_chosen(&mut reader, options)?;
        let mut roles = Roles::new(&reader.schema, options)?;
        roles.choose_labels()?;
        let mut collector = Collector::new(roles.finish(), false);
        collector.read(&mut reader, &Message::default())?;
        let Dataset { ids, labels, warnings, .. } = collector.finish(&reader.schema)?;
        Ok(Self { ids, labels, warnings })
    }
}
