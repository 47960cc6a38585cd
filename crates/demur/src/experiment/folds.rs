//! A data set's folds: its own, or those that `[validation]` asks for.

use std::collections::HashMap;

use demur_core::{Fold, Split, quote};
use demur_data::Dataset;

use crate::Error;
use crate::experiment::config::{DatasetEntry, SplitKind};
use crate::experiment::{Config, times};

/// How the set's rows may be dealt, which its inner folds and its samples keep to as well.
pub(crate) fn split(config: &Config, entry: &DatasetEntry, dataset: &Dataset) -> Result<Split, Error> {
    let Some(column) = entry.split_column() else {
        return Ok(match config.validation.split {
            SplitKind::Stratified => Split::Stratified,
            SplitKind::Interleaved => Split::Interleaved,
            // A set with its own folds needs no groups or times.
            SplitKind::Shuffled | SplitKind::Grouped | SplitKind::Time => Split::Shuffled,
        });
    };
    // The column was read as an identifier, under the file's own spelling of its name.
    let (names, plain) = (&dataset.ids.names, |name: &str| name.trim().to_lowercase().replace('_', " "));
    let exact = names.iter().position(|name| name == column);
    let at = exact.or_else(|| names.iter().position(|name| plain(name) == plain(column)));
    let (name, column) = (&entry.name, quote(column));
    let cells = &dataset.ids.columns
        [at.ok_or_else(|| entry.place.error(format!("{name} has no column {column}")))?];
    let fault = |row: usize, advice: &str| {
        let cell = if cells[row].is_empty() { "nothing".into() } else { quote(&cells[row]) };
        entry.place.error(format!("row {} of {name} has {cell} in the column {column}; {advice}", row + 1))
    };
    if entry.time.is_some() {
        let advice = "give every row a time, all as numbers or all like 2024-03-31 or 2024-03-31 14:05:00";
        return times::places(cells.iter()).map(Split::Time).map_err(|row| fault(row, advice));
    }
    let mut numbers = HashMap::new();
    let mut groups = Vec::new();
    for (row, cell) in cells.iter().enumerate() {
        if cell.is_empty() {
            return Err(fault(row, "give every row a group"));
        }
        let next = numbers.len();
        groups.push(*numbers.entry(cell).or_insert(next));
    }
    Ok(Split::Grouped(groups))
}

/// Every repeat's folds, in order. A data set's own split comes before the config's.
pub(crate) fn all(
    config: &Config,
    entry: &DatasetEntry,
    dataset: &Dataset,
    split: &Split,
) -> Result<Vec<Fold>, Error> {
    let (name, rows, validation) = (&entry.name, dataset.rows(), &config.validation);
    let refuse = |fault: String| Err(entry.place.error(fault));
    if let Some(start) = dataset.test_start {
        if start == 0 || start == rows {
            return refuse(format!("{name} needs rows in both its training and its test file"));
        }
        return Ok(vec![Fold::new(0, 0, (start..rows).collect())]);
    }
    if let Some(folds) = dataset.folds.as_ref().map(|numbers| Fold::from_numbers(0, numbers)) {
        let fault = "are in one fold, which leaves none to train on; give at least two";
        return if folds.len() < 2 { refuse(format!("all rows of {name} {fault}")) } else { Ok(folds) };
    }

    let most = split.max_folds(rows);
    if validation.folds > most {
        let (limit, units) = match split {
            Split::Grouped(_) => (format!("the {most} groups of {name}"), "groups"),
            Split::Time(_) => (format!("the {most} points in time after the first of {name}"), "times"),
            _ => (format!("the {rows} rows of {name}"), "rows"),
        };
        let advice = if most < 2 {
            format!("add {units}")
        } else {
            format!("set `folds` under [validation] to {most} or fewer")
        };
        let place = validation.place.as_ref().unwrap_or(&entry.place);
        return Err(place.error(format!("{} folds are more than {limit}; {advice}", validation.folds)));
    }
    let repeat = |repeat| split.folds(&dataset.labels, validation.folds, config.seed, repeat);
    Ok((0..validation.repeats).flat_map(repeat).collect())
}
