//! Which rows belong together.

use std::hash::Hash;
use std::path::Path;

use demur_core::{Argument, message, quote};
use demur_data::{DataOptions, Identifiers, NameIndex, TableReader, TableSource, Texts};
use foldhash::HashMap;

use super::align::Aligned;
use super::input::Table;
use super::options::ReadOptions;
use super::truth::TruthSource;
use crate::Error;

pub(crate) fn column<'a>(ids: &'a Identifiers, name: &str) -> Option<&'a Texts> {
    NameIndex::new(&ids.names).find(name).map(|position| &ids.columns[position])
}

/// The options for a table that may have the column of groups. Customer numbers must not be taken for a label.
pub(crate) fn options_beside(
    source: Option<TableSource>,
    group: Option<&str>,
    options: &ReadOptions,
) -> Result<ReadOptions, Error> {
    let mut own = options.clone();
    if let (Some(name), Some(source)) = (group, source)
        && !own.data.id.iter().any(|id| id == name)
        // Standard input can be read only once, so it is taken to have the column.
        && (source.path() == Some(Path::new("-")) || open(source, &options.data)?.position(name).is_some())
    {
        own.data.id.push(name.to_owned());
        own.data.ignore.retain(|ignored| ignored != name);
    }
    Ok(own)
}

/// Keeps the column of groups from being taken for a part of the rows' key, unless the user named it so.
pub(crate) fn exclude_from_key<T: Clone>(
    table: &mut Table<'_, T>,
    group: Option<&str>,
    options: &ReadOptions,
) {
    let is_only_id = table.ids.names.iter().all(|id| Some(id.as_str()) == group || table.spare.contains(id));
    let is_among = |names: &[String]| names.iter().any(|name| Some(name.as_str()) == group);
    let is_key = is_among(&options.data.id) || is_only_id && !is_among(&options.data.ignore);
    if let Some(name) = group.filter(|_| !is_key) {
        table.spare.push(name.to_owned());
    }
}

/// The most rows that are in one group.
pub(crate) fn largest(groups: impl IntoIterator<Item = impl Eq + Hash>) -> usize {
    let mut rows = HashMap::default();
    groups.into_iter().for_each(|group| *rows.entry(group).or_insert(0) += 1);
    rows.into_values().max().unwrap_or(1)
}

fn open(source: TableSource, options: &DataOptions) -> Result<TableReader, Error> {
    let mut options = options.table();
    options.shared = true;
    Ok(source.open(&options)?)
}

/// A number for each row's group, from the column `name` of the table or else of its truth.
pub(crate) fn numbers<T: Clone>(
    name: &str,
    table: &Table<'_, T>,
    (source, aligned): (TruthSource<'_>, &Aligned),
    options: &DataOptions,
) -> Result<Vec<usize>, Error> {
    let own = column(&table.ids, name);
    // Rows that only the truth has are empty in the table.
    let is_enough = own.is_some() && aligned.first_added == aligned.truth_rows.len();
    let truths = if is_enough { None } else { in_truth(source, name, options)? };
    if own.is_none() && truths.is_none() {
        let fault = format!("neither it nor the truth has an identifier column {}; check ", quote(name));
        let fix = message![Argument::Group, ", or merge the column into the truth with ", Argument::Data];
        return Err(Error::file(&table.path, message![fault, fix]));
    }

    let (mut known, mut groups) = (HashMap::default(), Vec::new());
    for (row, &truth_row) in aligned.truth_rows.iter().enumerate() {
        let of_truth = || Some(&truths.as_ref()?[truth_row?]);
        let cell = own.map(|cells| &cells[row]).filter(|cell| !cell.is_empty()).or_else(of_truth);
        let Some(cell) = cell.filter(|cell| !cell.is_empty()) else {
            let fault =
                format!("row {} has nothing in the column {}; give every row a group", row + 1, quote(name));
            return Err(Error::file(&table.path, fault));
        };
        let next = known.len();
        groups.push(*known.entry(cell).or_insert(next));
    }
    Ok(groups)
}

/// The truth's cells of this column, for all its rows.
fn in_truth(truth: TruthSource<'_>, name: &str, options: &DataOptions) -> Result<Option<Texts>, Error> {
    let mut reader = match truth {
        TruthSource::File(path) if path != "-" => open(path.into(), options)?,
        TruthSource::Memory(table) => open(table.into(), options)?,
        TruthSource::Dataset(dataset) => return Ok(column(&dataset.ids, name).cloned()),
        TruthSource::Array(array) => return Ok(array.ids.and_then(|ids| column(ids, name)).cloned()),
        TruthSource::File(_) => return Ok(None),
    };
    let Some(position) = reader.position(name) else { return Ok(None) };
    let mut cells = Texts::default();
    while let Some(batch) = reader.next_batch()? {
        cells.extend((0..batch.rows()).map(|row| batch.text(row, position)));
    }
    Ok(Some(cells))
}
