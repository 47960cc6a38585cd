//! Answers as two lists of names in each row: the labels that are applied, and those that are left for review.

use std::collections::HashMap;

use demur_core::{LabelMatrix, LabelRow, quote};
use demur_data::{Batch, DataOptions, Identifiers, Rows, TableReader, Texts, sorted_names};

use super::input::{Naming, Table};
use super::look::{Content, Look};
use super::own_columns::{ABSTAINED, EXPECTED_LOSS, LIST_COLUMNS};
use super::provenance::{REVIEWED_LABELS, reviewed_names};
use super::read::{has_column, texts};
use crate::Error;
use crate::context::Context;

/// Adds a row's two cells: the labels that have each of these values.
pub(crate) fn write<T: Copy + PartialEq>(
    table: &mut Rows,
    answers: LabelRow<'_, T>,
    [applied, to_review]: [T; 2],
    labels: &Texts,
) {
    for listed in [applied, to_review] {
        table.names(answers.find(move |answer| answer == listed).map(|label| &labels[label]));
    }
}

/// Where a table has the two lists, if it does. Labels that happen to have these names hold numbers.
pub(super) fn columns(reader: &TableReader) -> Option<[usize; 2]> {
    let [applied, to_review] = LIST_COLUMNS.map(|(name, _)| reader.position(name));
    Some([applied?, to_review?]).filter(|columns| !columns.iter().all(|&column| reader.is_numeric(column)))
}

/// The table of the labels that any row names, in which `None` is left for review. The other columns are identifiers.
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
    let ids = Vec::from_iter((0..reader.names().len()).filter(|column| !passed_over.contains(column)));
    let sample = reader.peek()?;
    let name = |&column: &usize| reader.names()[column].clone();
    let has_fractions =
        |&&column: &&usize| Look::at(sample.as_ref(), column, Content::Probabilities).has_fractions;
    spare.extend(ids.iter().filter(has_fractions).map(name).filter(|name| !options.id.contains(name)));
    spare.push(EXPECTED_LOSS.into());
    let mut identifiers =
        Identifiers { names: ids.iter().map(name).collect(), columns: vec![Texts::default(); ids.len()] };

    let mut gathered =
        Gathered { names: Vec::new(), positions: HashMap::new(), values: LabelMatrix::sparse(0) };
    let reviewed = reader.position(REVIEWED_LABELS);
    // demur's own lists keep every name as it is. Any others are read as a truth's are.
    let list = |batch: &Batch, row, column| match batch.names(row, column) {
        Some(names) => Ok(names),
        None => options.listed_labels(batch, row, column).map(Option::unwrap_or_default),
    };
    reader.map_batches(
        |batch| {
            context.check_cancelled()?;
            let lists = |row| Ok([list(&batch, row, columns[0])?, list(&batch, row, columns[1])?]);
            let lists = (0..batch.rows()).map(lists).collect::<Result<Vec<_>, Error>>()?;
            Ok::<_, Error>((texts(&batch, &ids), lists, batch))
        },
        |(id_cells, lists, batch)| {
            identifiers.columns.iter_mut().zip(&id_cells).for_each(|(all, more)| all.append(more));
            for (row, lists) in lists.iter().enumerate() {
                gathered.add_row(lists).map_err(|fault| batch.error(row, columns[1], fault))?;
                // A label to which reviewers only ever said no is in neither list.
                for name in reviewed.iter().flat_map(|&column| reviewed_names(&batch.text(row, column))) {
                    gathered.position(&name);
                }
            }
            Ok(())
        },
    )?;
    let Gathered { names, mut values, .. } = gathered;
    if values.nrows() == 0 && !reader.files().is_empty() {
        return Err(reader.error("there are no rows below the header").into());
    }
    values.widen(names.len(), Some(false));
    let order = sorted_names(&names);
    let labels = order.iter().map(|&label| names[label].clone()).collect();
    let table = Table::new(reader.path().to_owned(), labels, identifiers, values.select_labels(&order));
    Ok(Table { naming: Naming::Lists, spare, has_answer_lists: true, ..table })
}

/// The rows so far, with their labels in the order in which they were first named.
struct Gathered {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    values: LabelMatrix<'static, Option<bool>>,
}

impl Gathered {
    fn position(&mut self, name: &str) -> usize {
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    fn add_row(&mut self, [applied, to_review]: &[Texts; 2]) -> Result<(), String> {
        let named =
            applied.iter().map(|name| (name, Some(true))).chain(to_review.iter().map(|name| (name, None)));
        let mut cells = Vec::from_iter(named.map(|(name, value)| (self.position(name), value)));
        cells.sort_unstable();
        cells.dedup();
        if let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("{} is applied too; keep it in one list", quote(&self.names[pair[0].0])));
        }
        self.values.widen(self.names.len(), Some(false));
        self.values.push_row(cells, Some(false));
        Ok(())
    }
}
