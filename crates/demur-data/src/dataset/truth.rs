use std::path::Path;

use demur_core::ndarray::Array2;
use demur_core::{Argument, Labels, Warning, message};

use super::collect::Collector;
use super::layout::Roles;
use super::{DataOptions, Identifiers};
use crate::error::some_of;
use crate::{Error, Place, TableReader};

/// The true labels of a file, without its features.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Truth {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels, named and ordered as they were asked for.
    pub labels: Labels,
    /// What the user should be told about the reading.
    pub typed_warnings: Vec<Warning>,
    /// The plain text of the `typed_warnings`.
    pub warnings: Vec<String>,
}

impl Truth {
    /// Reads the labels with these names from a file of any format.
    ///
    /// They are the columns of those names, unless `options.labels` names a column of label lists. With no
    /// names, the labels are chosen as those of a [`Dataset`](super::Dataset) are.
    pub fn read(path: impl AsRef<Path>, names: &[String], options: &DataOptions) -> Result<Self, Error> {
        Self::from_table(TableReader::open(path, &options.table())?, names, options)
    }

    /// The same from an open table, whose column names may have helped to choose `options.id`.
    pub fn from_table(
        mut reader: TableReader,
        names: &[String],
        options: &DataOptions,
    ) -> Result<Self, Error> {
        let schema = reader.schema.clone();
        let mut roles = Roles::new(&schema, options)?;
        if options.labels.is_some() || names.is_empty() {
            roles.choose_labels(options.labels.as_ref())?;
        }
        let mut layout = roles.finish();
        let listed = layout.list.is_some();
        if !listed && !names.is_empty() {
            let chosen: std::collections::HashSet<_> = layout.labels.iter().collect();
            let left_out =
                |name: &&String| schema.position(name).is_some_and(|at| !chosen.contains(&schema.names[at]));
            let left_out: Vec<_> = names.iter().filter(left_out).collect();
            if options.labels.is_some() && !left_out.is_empty() {
                return Err(schema.error(message![
                    Argument::Labels,
                    " leaves out ",
                    some_of(&left_out),
                    ", which is needed"
                ]));
            }
            layout.labels = names.to_vec();
        }
        let mut collector = Collector::new(layout, false);
        let wanted_by = message![
            " with the truth for that label (for lists, give ",
            Argument::Labels.set("list:COLUMN"),
            ")"
        ];
        collector.read(&mut reader, &wanted_by)?;
        let dataset = collector.finish(String::new(), &schema)?;
        let truth = Self {
            ids: dataset.ids,
            labels: dataset.labels,
            typed_warnings: dataset.typed_warnings,
            warnings: dataset.warnings,
        };
        if listed && !names.is_empty() { truth.select_listed(names, &reader) } else { Ok(truth) }
    }

    /// A label that no list names is irrelevant in every row.
    fn select_listed(mut self, names: &[String], reader: &TableReader) -> Result<Self, Error> {
        let listed: demur_arff::Categories = self.labels.names().iter().collect();
        let positions: Vec<_> = names.iter().map(|name| listed.position(name)).collect();
        let never: Vec<_> = names.iter().filter(|name| listed.position(name).is_none()).collect();
        if !never.is_empty() {
            let message =
                format!("no row lists {}; the lists name {}", some_of(&never), some_of(listed.names()));
            if never.len() == names.len() {
                return Err(reader.error(message));
            }
            self.typed_warnings.push(Place::file(reader.path()).warning(message));
            self.warnings = Warning::texts(&self.typed_warnings);
        }
        let all = self.labels.values();
        let values =
            Array2::from_shape_fn((all.nrows(), names.len()), |(row, label)| match positions[label] {
                Some(position) => all[[row, position]],
                None => all[[row, 0]].map(|_| false),
            });
        self.labels = Labels::new(names.to_vec(), values).map_err(|error| reader.error(error))?;
        Ok(self)
    }
}
