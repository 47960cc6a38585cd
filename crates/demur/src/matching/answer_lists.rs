//! Answers as two lists of names in each row: the labels that are applied, and those that are left for review.

use std::collections::HashMap;

use demur_core::{LabelMatrix, LabelRow, quote};
use demur_data::{Batch, DataOptions, Identifiers, Rows, TableReader, Texts, sorted_names};
use demur_decide::Answer;

use super::input::{Naming, Table};
use super::own_columns::{ABSTAINED, EXPECTED_LOSS, LIST_COLUMNS};
use super::read::{has_column, texts};
use crate::Error;
use crate::context::Context;

/// What each of the [`LIST_COLUMNS`] says of the labels in it.
const MEANINGS: [Option<bool>; 2] = [Some(true), None];

/// Adds a row's two cells.
pub(crate) fn write(table: &mut Rows, answers: LabelRow<'_, Answer>, labels: &[String]) {
    for listed in [Answer::Label(true), Answer::Abstain] {
        table.names(answers.find(move |answer| answer == listed).map(|label| labels[label].as_str()));
    }
}

/// Where a table has the two lists, if it does. Labels that happen to have these names hold numbers.
pub(crate) fn columns(reader: &TableReader) -> Option<[usize; 2]> {
    let [applied, to_review] = LIST_COLUMNS.map(|(name, _)| reader.position(name));
    Some([applied?, to_review?]).filter(|columns| !columns.iter().all(|&column| reader.is_numeric(column)))
}

/// The table of the labels that any row lists, in which `None` is left for review. All other columns identify rows.
pub(super) fn read<'a>(
    reader: &mut TableReader,
    columns: [usize; 2],
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<Table<'a, Option<bool>>, Error> {
    context.warn_all(reader.warnings());
    let mut spare = Vec::from_iter(options.ignore.iter().filter(|name| has_column(reader, name)).cloned());
    let mut passed_over = reader.find_all(&spare)?;
    passed_over.extend(columns.into_iter().chain(reader.position(ABSTAINED)));
    spare.push(EXPECTED_LOSS.into());
    let ids = Vec::from_iter((0..reader.names().len()).filter(|column| !passed_over.contains(column)));
    let mut identifiers = Identifiers {
        names: ids.iter().map(|&column| reader.names()[column].clone()).collect(),
        columns: vec![Texts::default(); ids.len()],
    };

    let (mut names, mut positions) = (Vec::new(), HashMap::new());
    let (mut values, mut cells) = (LabelMatrix::sparse(usize::MAX), Vec::new());
    reader.map_batches(
        |batch| {
            context.check_cancelled()?;
            Ok::<_, Error>((texts(&batch, &ids), lists_of(&batch, columns, options)?, batch))
        },
        |(id_cells, lists, batch)| {
            identifiers.columns.iter_mut().zip(&id_cells).for_each(|(all, more)| all.extend(more.iter()));
            for (row, lists) in lists.iter().enumerate() {
                for (list, meaning) in lists.iter().zip(MEANINGS) {
                    for name in list.iter() {
                        let label = positions.get(name).copied().unwrap_or(names.len());
                        if label == names.len() {
                            positions.insert(name.to_owned(), label);
                            names.push(name.to_owned());
                        }
                        cells.push((label, meaning));
                    }
                }
                cells.sort_unstable();
                cells.dedup();
                if let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                    let fault = format!("{} is applied too; keep it in one list", quote(&names[pair[0].0]));
                    return Err(batch.error(row, columns[1], fault).into());
                }
                values.push_row(cells.drain(..), Some(false));
            }
            Ok(())
        },
    )?;
    if values.nrows() == 0 && !reader.files().is_empty() {
        return Err(reader.error("there are no rows below the header").into());
    }
    values.widen(names.len(), Some(false));
    let order = sorted_names(&names);
    let labels = order.iter().map(|&label| names[label].clone()).collect();
    let table = Table::new(reader.path().to_owned(), labels, identifiers, values.select_labels(&order));
    Ok(Table { naming: Naming::Lists, spare, ..table })
}

/// demur's own lists keep every name as it is. Any others are read as a truth's are.
fn lists_of(
    batch: &Batch,
    [applied, to_review]: [usize; 2],
    options: &DataOptions,
) -> Result<Vec<[Texts; 2]>, Error> {
    let list = |row, column| match batch.names(row, column) {
        Some(names) => Ok(names),
        None => options.listed_labels(batch, row, column).map(Option::unwrap_or_default),
    };
    (0..batch.rows()).map(|row| Ok([list(row, applied)?, list(row, to_review)?])).collect()
}
