//! Readies an open table: skips what is ignored, and makes columns of the lists that are wanted.

use demur_core::{Argument, Column, message};

use super::list_syntax::{ListStyle, ListSyntax};
use super::roles::Roles;
use super::{DataOptions, LabelChoice};
use crate::error::quote;
use crate::table::cell::Cell;
use crate::table::schema::Content;
use crate::table::score_lists::{ScoreLists, Sought};
use crate::{Batch, Error, TableReader, Texts};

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

    /// The labels that a cell lists, in the way that these options describe, or `None` if they are missing.
    pub fn listed_labels(&self, batch: &Batch, row: usize, column: usize) -> Result<Option<Texts>, Error> {
        let style = if matches!(self.labels, Some(LabelChoice::Words(_))) {
            ListStyle::Words
        } else {
            ListStyle::Marked
        };
        let values = self.label_values.clone().unwrap_or_default();
        let (syntax, mut names) =
            (ListSyntax { style, separator: self.list_separator.clone(), values }, Texts::default());
        let is_known = syntax
            .read(batch.cell(row, column), &mut names)
            .map_err(|fault| batch.error(row, column, fault))?;
        Ok(is_known.then_some(names))
    }

    /// Readies a table of probabilities or predictions, before anything else looks at it.
    ///
    /// Ignored columns are not decoded. Listed scores become a column for each label, unless `labels` names other
    /// columns. Else a list of numbers in each row becomes the columns `0`, `1`, `2`
    /// and so on, if `labels` names it or if nothing else in the table could be the labels.
    pub fn prepare_scores(&self, table: &mut TableReader) -> Result<(), Error> {
        let positions =
            |names: &[String]| Vec::from_iter(names.iter().filter_map(|name| table.position(name)));
        let (ids, ignored) = (positions(&self.id), positions(&self.ignore));
        table.skip(&ignored);
        table.spread_records(&[ids, ignored].concat())?;
        skip_ignored(table, self)?;
        let has_other_labels = match &self.labels {
            Some(LabelChoice::Names(_)) => {
                chosen_column(table, self).is_none() && self.label_columns(table).is_ok()
            }
            Some(_) => false,
            None if table.has_listed_scores() => true,
            None if has_usual_lists(table) || probability_columns(table, self)? < 2 => false,
            None => {
                refuse_listed_probabilities(table, self)?;
                true
            }
        };
        if !has_other_labels {
            pair_scores(table, self, is_list_or_text)?;
        }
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

fn is_list(content: &Content) -> bool {
    matches!(content, Content::Lists | Content::Vectors)
}

fn is_list_or_text(content: &Content) -> bool {
    is_list(content) || matches!(content, Content::Words { .. })
}

/// Whether there are lists under the keys `labels` and `scores`, which leave no doubt what they are.
fn has_usual_lists(table: &TableReader) -> bool {
    let has = |key: &str, content: Content| {
        let mut columns = table.names().iter().zip(&table.schema.contents);
        columns.any(|(name, own)| name.rsplit('.').next() == Some(key) && *own == content)
    };
    has("labels", Content::Lists) && has("scores", Content::Vectors)
}

/// For a table with columns of probabilities, beside which any listed ones might be meant as well.
fn refuse_listed_probabilities(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    let columns = Roles::new(&table.schema, options)?.left(is_list_or_text);
    let Some(first) = table.peek()? else { return Ok(()) };
    let Some(lists) = ScoreLists::find(&first, &columns, Sought::Probabilities)? else { return Ok(()) };
    let name = &table.names()[lists.scores];
    Err(table.error(message![
        format!(
            "{} lists labels' scores, and other columns look like scores too; take the lists with ",
            quote(name)
        ),
        Argument::Labels.set(name.replace(char::is_control, " ")),
        ", or pass them through with ",
        Argument::Id.set(name.replace(char::is_control, " "))
    ]))
}

/// The one column that `labels` names, if it names one.
fn chosen_column(table: &TableReader, options: &DataOptions) -> Option<usize> {
    table.position(options.labels.as_ref()?.single_name()?)
}

/// How many columns without a role start with numbers from 0 to 1, not all of them whole.
fn probability_columns(table: &mut TableReader, options: &DataOptions) -> Result<usize, Error> {
    let plain =
        Roles::new(&table.schema, options)?.left(|content| matches!(content, Content::Numbers { .. }));
    let Some(first) = table.peek()? else { return Ok(0) };
    let has_probabilities = |&&column: &&usize| {
        let numbers = || (0..first.rows()).filter_map(|row| first.cell(row, column).number().ok());
        numbers().any(|number| number.fract() > 0.0) && !numbers().any(|number| number.abs() > 1.0)
    };
    Ok(plain.iter().filter(has_probabilities).take(2).count())
}

/// Makes a column for each label of the scores that are listed in columns without a role, if `test` lets them be.
fn pair_scores(
    table: &mut TableReader,
    options: &DataOptions,
    test: impl Fn(&Content) -> bool,
) -> Result<(), Error> {
    let columns = Roles::new(&table.schema, options)?.left(test);
    if columns.is_empty() {
        return Ok(());
    }
    let Some(first) = table.peek()? else { return Ok(()) };
    match ScoreLists::find(
        &first,
        &columns,
        chosen_column(table, options).map_or(Sought::Scores, Sought::Column),
    )? {
        Some(lists) => table.spread_scores(lists),
        None => Ok(()),
    }
}

/// The same in a data set, in which the scores may be the labels or features.
fn pair_listed(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    if !table.schema.contents.contains(&Content::Vectors) {
        return Ok(());
    }
    skip_ignored(table, options)?;
    let mut options = options.clone();
    if let Some(column) =
        chosen_column(table, &options).filter(|&column| table.schema.contents[column] != Content::Vectors)
    {
        options.ignore.push(table.names()[column].clone());
        options.labels = None;
    }
    pair_scores(table, &options, is_list)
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

/// Lists of scores are true labels only where `labels` says so, and else they are a model's.
pub(super) fn pair_chosen(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    match chosen_column(table, options) {
        Some(column) if table.schema.contents[column] == Content::Vectors => {
            pair_scores(table, options, is_list)
        }
        _ => Ok(()),
    }
}

/// Makes features such as `embedding[0]` of each column of vectors that has no other role.
pub(super) fn spread_features(table: &mut TableReader, options: &DataOptions) -> Result<(), Error> {
    pair_listed(table, options)?;
    let schema = table.schema.clone();
    if !schema.contents.contains(&Content::Vectors) {
        return Ok(());
    }
    let mut roles = Roles::new(&schema, options)?.with_texts()?;
    roles.choose_labels()?;
    spread(table, roles.left(|content| *content == Content::Vectors))
}

/// The same for just those columns of vectors that `features` come from.
pub(super) fn spread_wanted(
    table: &mut TableReader,
    features: &[Column],
    options: &DataOptions,
) -> Result<(), Error> {
    skip_ignored(table, options)?;
    if features.iter().any(|feature| table.position(&feature.name).is_none() && !feature.name.ends_with(']'))
    {
        pair_listed(table, options)?;
    }
    let schema = table.schema.clone();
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
