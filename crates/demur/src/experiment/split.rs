//! A run's folds and noisy labels as a table, for a learner outside demur.

use std::iter::repeat;
use std::path::Path;

use demur_core::Observer;
use demur_data::files::refuse_overwrite;
use demur_data::{ColumnType, Rows, TableWriter};

use crate::Error;
use crate::experiment::data::{Data, Loader, free_name};
use crate::experiment::noise::Noise;
use crate::experiment::{Config, RunOptions};

/// Writes the folds of the config's data sets to a table; `-` is standard output.
///
/// It has a line for each data set, repeat and row, with the columns `dataset`, `row`, `repeat`, `fold` and the
/// identifiers. Numbers count from 0, and rows that are never tested have no fold. In a split in time, a fold
/// trains on those and on the folds before it.
///
/// Noise is drawn afresh for each fold. So if the config has any, there is a line for each noise setting and fold
/// too, with the further columns `noise`, `rate`, `beta`, `part` (`train` or `test`) and the training rows' labels.
pub fn write_splits(
    config: &Config,
    options: &RunOptions,
    path: &Path,
    observer: &dyn Observer,
) -> Result<(), Error> {
    refuse_overwrite(path, config.files())?;
    let (mut loader, mut all) = (Loader::new(config, options.folder())?, Vec::new());
    for entry in &config.datasets {
        let Some((data, dataset)) = loader.load(config, entry, observer)? else { continue };
        refuse_overwrite(path, dataset.files())?;
        observer.warn(&dataset.warnings);
        all.push(data);
    }
    let noisy = config.noise != [Noise::None];
    let ids = union(all.iter().flat_map(|data| &data.ids.names));
    let labels = union(all.iter().flat_map(|data| data.labels.names()).filter(|_| noisy));

    let (text, integer, float) = (ColumnType::Text, ColumnType::Integer, ColumnType::Float);
    let own = |(name, kind)| (free_name(name, all.iter().flat_map(Data::column_names)), kind);
    let mut columns = Vec::new();
    columns.extend([("dataset", text), ("row", integer), ("repeat", integer), ("fold", integer)].map(own));
    columns.extend(ids.iter().map(|&name| (name.clone(), text)));
    if noisy {
        columns.extend([("noise", text), ("rate", float), ("beta", float), ("part", text)].map(own));
    }
    columns.extend(labels.iter().map(|&name| (name.clone(), integer)));
    let mut writer = TableWriter::create(path, columns)?;
    for data in &all {
        observer.check_cancelled()?;
        let (own_ids, own_labels) =
            (positions(&ids, &data.ids.names), positions(&labels, data.labels.names()));
        let start_line = |rows: &mut Rows, row: usize, repeat: usize, fold: Option<usize>| {
            rows.text(&data.name);
            [Some(row), Some(repeat), fold].into_iter().for_each(|number| whole(rows, number));
            for &at in &own_ids {
                match at {
                    Some(at) => rows.text(&data.ids.columns[at][row]),
                    None => rows.null(),
                }
            }
        };
        for folds in data.folds.chunk_by(|a, b| a.repeat == b.repeat).filter(|_| !noisy) {
            let (mut rows, mut numbers) = (writer.rows(), vec![None; data.labels.rows()]);
            for fold in folds {
                fold.test.iter().for_each(|&row| numbers[row] = Some(fold.number));
            }
            for (row, fold) in numbers.into_iter().enumerate() {
                start_line(&mut rows, row, folds[0].repeat, fold);
            }
            writer.write(rows)?;
        }
        for (noise, fold) in config.noise.iter().filter(|_| noisy).flat_map(|it| repeat(it).zip(&data.folds))
        {
            let (kind, rate, beta) = noise.columns();
            let seen = noise.training_labels(&data.labels, fold, config.seed);
            let (mut rows, training) = (writer.rows(), fold.training(data.labels.rows()));
            for row in 0..data.labels.rows() {
                let position = training.binary_search(&row).ok();
                // In a split in time, later rows are in neither part.
                if position.is_none() && fold.test.binary_search(&row).is_err() {
                    continue;
                }
                start_line(&mut rows, row, fold.repeat, Some(fold.number));
                rows.text(kind);
                rows.float(rate);
                rows.float(beta.unwrap_or(f64::NAN));
                rows.text(if position.is_some() { "train" } else { "test" });
                for &label in &own_labels {
                    let value = position.zip(label).and_then(|cell| seen.values()[cell]);
                    whole(&mut rows, value.map(usize::from));
                }
            }
            writer.write(rows)?;
        }
    }
    observer.warn(&writer.finish()?);
    Ok(())
}

fn union<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}

/// Where one data set has each of the table's identifiers or labels.
fn positions(all: &[&String], own: &[String]) -> Vec<Option<usize>> {
    all.iter().map(|&name| own.iter().position(|other| other == name)).collect()
}

fn whole(rows: &mut Rows, number: Option<usize>) {
    match number {
        Some(number) => rows.integer(number as i64),
        None => rows.null(),
    }
}
