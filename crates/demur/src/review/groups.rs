//! Which held-out rows belong together.

use std::collections::HashMap;
use std::path::Path;

use demur_core::{Argument, message, quote};
use demur_data::{DataOptions, Identifiers, NameIndex, TableReader, Texts};

use crate::review::{Error, TruthSource};

pub(crate) fn column<'a>(ids: &'a Identifiers, name: &str) -> Option<&'a Texts> {
    NameIndex::new(&ids.names).find(name).map(|position| &ids.columns[position])
}

/// Whether a file has the column. Standard input can be read only once, so it is taken to have it.
pub(crate) fn is_in_file(path: &Path, name: &str, options: &DataOptions) -> Result<bool, Error> {
    Ok(path == "-" || TableReader::open(path, &options.table())?.position(name).is_some())
}

/// The truth's cells of this column, for all its rows.
pub(crate) fn in_truth(truth: TruthSource<'_>, name: &str, options: &DataOptions) -> Result<Texts, Error> {
    let found = match truth {
        TruthSource::File(path) if path != "-" => {
            let mut reader = TableReader::open(path, &options.table())?;
            match reader.position(name) {
                Some(position) => {
                    let mut cells = Texts::default();
                    while let Some(batch) = reader.next_batch()? {
                        cells.extend((0..batch.rows()).map(|row| batch.text(row, position)));
                    }
                    Some(cells)
                }
                None => None,
            }
        }
        TruthSource::Dataset(dataset) => column(&dataset.ids, name).cloned(),
        TruthSource::Labels(_, Some(ids)) => column(ids, name).cloned(),
        _ => None,
    };
    found.ok_or_else(|| {
        let fault =
            format!("neither it nor the probabilities have an identifier column {}; check ", quote(name));
        Error::file(truth.path().unwrap_or(Path::new("the truth")), message![fault, Argument::Group])
    })
}

/// A number for each distinct cell, in the order of their first rows.
pub(crate) fn numbers<'a>(
    cells: impl Iterator<Item = &'a str>,
    name: &str,
    path: &Path,
) -> Result<Vec<usize>, Error> {
    let mut known = HashMap::new();
    let mut groups = Vec::new();
    for cell in cells {
        if cell.is_empty() {
            let message = format!(
                "row {} has nothing in the column {}; give every row a group",
                groups.len() + 1,
                quote(name)
            );
            return Err(Error::file(path, message));
        }
        let next = known.len();
        groups.push(*known.entry(cell).or_insert(next));
    }
    Ok(groups)
}
