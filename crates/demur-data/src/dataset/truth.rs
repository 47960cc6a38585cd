use std::collections::HashSet;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Labels, Warning, message};

use super::collect::Collector;
use super::layout::Layout;
use super::roles::Roles;
use super::set::Origin;
use super::{DataOptions, Identifiers};
use crate::error::{quote, some_of};
use crate::table::schema::Content;
use crate::{Error, TableReader};

/// The true labels of a file, without its features.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Truth {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels, named and ordered as they were asked for.
    pub labels: Labels,
    /// What the user should be told about the reading.
    pub warnings: Vec<Warning>,
    origin: Origin,
}

impl Truth {
    /// Reads the labels with these names from a file of any format.
    ///
    /// They are the columns of those names, unless `options.labels` names a column of label lists. A column that the
    /// file declares a feature is refused. With no names, the labels are chosen as those of
    /// a [`Dataset`](super::Dataset) are.
    pub fn read(path: impl AsRef<Path>, names: &[String], options: &DataOptions) -> Result<Self, Error> {
        Self::from_table(TableReader::open(path, &options.table())?, names, options)
    }

    /// The same from an open table, whose column names may have helped to choose `options.id`.
    pub fn from_table(
        mut reader: TableReader,
        names: &[String],
        options: &DataOptions,
    ) -> Result<Self, Error> {
        let mut collector = Collector::new(layout(&reader, names, options)?, false);
        let wanted_by = message![
            " with the truth for that label (for lists, give ",
            Argument::Labels.set("list:COLUMN"),
            ")"
        ];
        collector.read(&mut reader, &wanted_by)?;
        let dataset = collector.finish(Some(names).filter(|names| !names.is_empty()), &reader.schema)?;
        Ok(Self {
            ids: dataset.ids,
            labels: dataset.labels,
            warnings: dataset.warnings,
            origin: dataset.origin,
        })
    }

    /// Every file that it was read from, which no output should replace: the table or its parts, and a MULAN file.
    pub fn files(&self) -> &[PathBuf] {
        &self.origin.files
    }
}

fn layout(reader: &TableReader, names: &[String], options: &DataOptions) -> Result<Layout, Error> {
    let schema = &reader.schema;
    let mut roles = Roles::new(schema, options)?;
    if options.labels.is_some() || names.is_empty() {
        roles.choose_labels()?;
        let mut layout = roles.finish();
        if layout.list.is_none() && !names.is_empty() {
            let chosen: HashSet<_> = layout.labels.iter().collect();
            let left_out =
                |name: &&String| schema.position(name).is_some_and(|at| !chosen.contains(&schema.names[at]));
            let left_out: Vec<_> = names.iter().filter(left_out).collect();
            if !left_out.is_empty() {
                return Err(schema.error(message![
                    Argument::Labels,
                    " leaves out ",
                    some_of(&left_out),
                    ", which is needed"
                ]));
            }
            layout.labels = names.to_vec();
        }
        return Ok(layout);
    }

    // The names say what to read, so a declaration that does not fit the file stops nothing.
    let declared = reader.declared().unwrap_or_default();
    if matches!(declared.labels[..], [column] if schema.contents[column] == Content::Lists) {
        roles.choose_labels()?;
        return Ok(roles.finish());
    }
    let is_feature =
        |name: &&String| schema.position(name).is_some_and(|at| declared.features.binary_search(&at).is_ok());
    if let Some(feature) = names.iter().find(is_feature) {
        let labels: Vec<_> = declared.labels.iter().map(|&column| &schema.names[column]).collect();
        let labels = if labels.is_empty() {
            "it has no labels".into()
        } else {
            format!("its labels are {}", some_of(&labels))
        };
        return Err(schema.error(message![
            format!("{} is a feature of this file, and so no true label; {labels}. ", quote(feature)),
            "If it is one, name the labels with ",
            Argument::Labels
        ]));
    }
    Ok(Layout { labels: names.to_vec(), label_file: declared.label_file, ..roles.finish() })
}
