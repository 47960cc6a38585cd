//! What each column of a truth's file is.

use demur_data::{DataOptions, Format, LabelChoice, TableReader};

use super::look::{could_identify, has_few_values, has_label_values};
use super::options::Purpose;
use super::provenance::{REVIEWED_LABELS, is_provenance, merged_labels};
use super::rows::Side;
use crate::Error;

/// Of the columns that look like identifiers and that the other table lacks, this many are read, to warn of.
const MAX_OTHER_IDS: usize = 3;
/// Of the columns that might say that a row was skipped, this many are read.
const MAX_STATUS_COLUMNS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The user or the file says that it has labels, or the user leaves it out.
    Settled,
    /// It identifies the rows, or says who decided their labels.
    Id,
    /// It has few values, and may say that a row was skipped.
    Status,
    /// Nothing is known of it, so it may be a label.
    Open,
}

pub(super) struct Roles {
    /// One for each column.
    pub(super) columns: Vec<Role>,
    /// Whether the options or the file say which columns are labels, one for each.
    pub(super) are_labels_declared: bool,
}

impl Roles {
    /// `list` is the column of lists, if there is one. In a merged table, `options` get its labels.
    pub(super) fn assign(
        reader: &mut TableReader,
        subject: &Side<'_>,
        list: Option<usize>,
        purpose: Purpose,
        options: &mut DataOptions,
    ) -> Result<Self, Error> {
        let mut roles = Self { columns: vec![Role::Open; reader.names().len()], are_labels_declared: false };
        let merged = merged_labels(reader.names());
        let is_merged = !merged.is_empty() || reader.position(REVIEWED_LABELS).is_some();
        let is_own = |&column: &usize| is_merged && is_provenance(&reader.names()[column]);
        roles.give(Role::Id, (0..reader.names().len()).filter(is_own));
        roles.give(Role::Id, subject.ids.iter().filter_map(|(name, _)| reader.position(name)));
        roles.give(Role::Settled, list.into_iter().chain(reader.find_all(&options.ignore)?));
        if !merged.is_empty() {
            let names = merged.iter().map(|&column| reader.names()[column].clone());
            options.labels.get_or_insert(LabelChoice::Names(names.collect()));
        }
        options.id = roles.names(reader, &[Role::Id]);
        // The scores in JSON are what a model gave, and say nothing about the true labels beside them.
        let has_scores =
            options.labels.is_none() && reader.format() == Format::JsonLines && !reader.is_long();
        if let (Ok(declared), false) = (options.label_columns(reader), has_scores) {
            roles.give(Role::Settled, declared);
            roles.are_labels_declared = true;
        }

        let Some(sample) = reader.peek()?.filter(|_| reader.format() != Format::Libsvm) else {
            return Ok(roles);
        };

        // The open columns get the roles that their first rows suggest.
        let seeks_statuses = purpose == Purpose::Guarantee && !is_merged && reader.format() != Format::Arff;
        let meanings = options.label_values.clone().unwrap_or_default();
        let seeks_labels = list.is_none() && !roles.are_labels_declared;
        let is_label =
            |at| seeks_labels && (reader.is_numeric(at) || has_label_values(&sample, at, &meanings));
        let could_be_id = |&column: &usize| reader.is_index(column) || could_identify(&sample, column);
        roles.give(
            Role::Id,
            Vec::from_iter(roles.with(&[Role::Open]).filter(could_be_id).take(MAX_OTHER_IDS)),
        );
        let is_status =
            |&column: &usize| seeks_statuses && !is_label(column) && has_few_values(&sample, column);
        let statuses = Vec::from_iter(roles.with(&[Role::Open]).filter(is_status).take(MAX_STATUS_COLUMNS));
        roles.give(Role::Status, statuses);
        Ok(roles)
    }

    pub(super) fn give(&mut self, role: Role, columns: impl IntoIterator<Item = usize>) {
        columns.into_iter().for_each(|column| self.columns[column] = role);
    }

    /// The columns that have one of these roles.
    pub(super) fn with(&self, roles: &[Role]) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&column| roles.contains(&self.columns[column]))
    }

    pub(super) fn names(&self, reader: &TableReader, roles: &[Role]) -> Vec<String> {
        self.with(roles).map(|column| reader.names()[column].clone()).collect()
    }
}
