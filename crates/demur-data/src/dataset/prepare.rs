//! Readies an open table: skips what is ignored, and makes columns of the vectors that are wanted.

use demur_core::{Argument, Column, message};

use super::roles::Roles;
use super::{DataOptions, LabelChoice};
use crate::error::quote;
use crate::table::cell::Cell;
use crate::table::schema::Content;
use crate::{Batch, Error, TableReader};

impl DataOptions {
    /// The positions, increasing, of the columns that these options make the labels of an open table, such
    /// as one of probabilities. It is an error if they name a column of lists.
    pub fn label_columns(&self, table: &TableReader) -> Result<Vec<usize>, Error> {
        let mut roles = Roles::new(&table.schema, self)?;
        roles.choose_labels()?;
        let layout = roles.finish();
        if let Some((name, _)) = &layout.list {
            return Err(table
                .error(format_args!("{} holds text, but one column for each label is needed", quote(name))));
        }
        layout.labels.iter().map(|name| table.find(name)).collect()
    }

    /// Readies a table of probabilities or predictions, before anything else looks at it.
    ///
    /// Ignored columns are not decoded. A column with a list of numbers in each row becomes the columns `0`, `1`, `2`
    /// and so on, if `labels` names it or if nothing else in the table could be the labels.
    pub fn prepare_scores(&self, table: &mut TableReader) -> Result<(), Error> {
        skip_ignored(table, self)?;
        let schema = table.schema.clone();
        let roles = Roles::new(&schema, self)?;
        let mut vectors = roles.left(|content| *content == Content::Vectors);
        match &self.labels {
            _ if vectors.is_empty() => {}
            Some(LabelChoice::Names(names)) if names.len() == 1 => {
                vectors.retain(|&column| schema.position(&names[0]) == Some(column))
            }
            Some(_) => vectors.clear(),
            None => {
                let Some(first) = table.peek()? else { return Ok(()) };
                let plain = roles.left(|content| matches!(content, Content::Numbers { .. }));
                if plain.iter().any(|&column| could_be_scores(&first, column)) {
                    return Ok(());
                }
                vectors.retain(|&column| could_be_scores(&first, column));
            }
        }
        match vectors[..] {
            [] => Ok(()),
            [column] => table.spread(column, |item| item.to_string()),
            [first, second, ..] => Err(table.error(message![
                format!(
                    "both {} and {} hold lists of numbers; ",
                    quote(&schema.names[first]),
                    quote(&schema.names[second])
                ),
                "name the one that has the labels with ",
                Argument::Labels
            ])),
        }
    }
}

impl TableReader {
    /// Makes features such as `embedding[0]` of each column of vectors, but for those named.
    pub fn spread_vectors(&mut self, except: &[String]) -> Result<(), Error> {
        let kept: Vec<usize> = except.iter().filter_map(|name| self.position(name)).collect();
        let is_spread =
            |column: &usize| self.schema.contents[*column] == Content::Vectors && !kept.contains(column);
        let columns = (0..self.names().len()).filter(is_spread).collect();
        spread(self, columns)
    }
}

/// Whether a column's numbers, or those in its lists, have fractions or are all 0 or 1.
fn could_be_scores(batch: &Batch, column: usize) -> bool {
    let mut numbers = Vec::new();
    for row in 0..batch.rows() {
        match batch.cell(row, column) {
            Cell::Vector(items) => numbers.extend_from_slice(items),
            cell => numbers.extend(cell.number()),
        }
    }
    numbers.retain(|number| number.is_finite());
    // One or two rows that count from 0 are more likely identifiers.
    let is_binary = numbers.len() > 2 && numbers.iter().all(|&number| number == 0.0 || number == 1.0);
    is_binary || numbers.iter().any(|number| number.fract() != 0.0)
}

fn skip_ignored(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    let ignored =
        table.schema.find_all(&options.ignore, &message![", which ", Argument::Ignore, " names"])?;
    table.skip(&ignored);
    Ok(())
}

/// Makes features such as `embedding[0]` of each column of vectors that has no other role.
pub(super) fn spread_features(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    let schema = table.schema.clone();
    if !schema.contents.contains(&Content::Vectors) {
        return Ok(());
    }
    skip_ignored(table, options)?;
    let mut roles = Roles::new(&schema, options)?;
    roles.choose_labels()?;
    spread(table, roles.left(|content| *content == Content::Vectors))
}

/// The same for just those columns of vectors that `features` come from.
pub(super) fn spread_wanted(
    table: &mut TableReader,
    features: &[Column],
    options: &DataOptions,
) -> Result<(), Error> {
    let schema = table.schema.clone();
    if !schema.contents.contains(&Content::Vectors) {
        return Ok(());
    }
    skip_ignored(table, options)?;
    let mut columns = Vec::new();
    for feature in features.iter().filter(|feature| schema.position(&feature.name).is_none()) {
        let column = feature.name.strip_suffix("[0]").and_then(|name| schema.position(name));
        columns.extend(column.filter(|&column| schema.contents[column] == Content::Vectors));
    }
    columns.sort_unstable();
    columns.dedup();
    spread(table, columns)?;
    // A longer vector comes from another encoder, and its first items mean something else.
    for group in table.schema.groups.iter().filter(|group| schema.position(&group.name).is_some()) {
        let prefix = format!("{}[", group.name);
        let wanted = features.iter().filter(|feature| feature.name.starts_with(&prefix)).count();
        if wanted > 0 && wanted != group.columns.len() {
            let (name, length) = (quote(&group.name), group.columns.len());
            return Err(table
                .error(format_args!("the lists in {name} have {length} numbers, but {wanted} are needed")));
        }
    }
    Ok(())
}

fn spread(table: &mut TableReader, columns: Vec<usize>) -> Result<(), Error> {
    // From the last, so that the others keep their positions.
    for column in columns.into_iter().rev() {
        let name = table.names()[column].clone();
        table.spread(column, |item| format!("{name}[{item}]"))?;
    }
    Ok(())
}
