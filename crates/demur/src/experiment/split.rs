//! A run's folds and noisy labels as a table, for a learner outside demur.

use std::path::Path;

use demur_core::Observer;
use demur_data::{ColumnType, Rows, TableWriter};

use crate::Error;
use crate::experiment::data::{Data, free_name};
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
    demur_data::files::refuse_overwrite(path, config.files())?;
    let (all, _) = Data::load(config, &config.datasets, &options.folder(), observer)?;
    demur_data::files::refuse_overwrite(path, all.iter().flat_map(|data| data.dataset.files()))?;
    observer.warn(all.iter().flat_map(|data| &data.dataset.warnings));
    let noisy = config.noise != [Noise::None];
    let ids = union(all.iter().flat_map(|data| &data.ids().names));
    let labels = union(all.iter().flat_map(|data| data.labels().names()).filter(|_| noisy));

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
        let lines = Lines {
            data,
            ids: positions(&ids, &data.ids().names),
            labels: positions(&labels, data.labels().names()),
        };
        if noisy {
            config.noise.iter().try_for_each(|&noise| lines.write_noisy(noise, config.seed, &mut writer))?;
        } else {
            lines.write_clean(&mut writer)?;
        }
    }
    observer.warn(&writer.finish()?);
    Ok(())
}

fn union<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}

fn positions(all: &[&String], own: &[String]) -> Vec<Option<usize>> {
    all.iter().map(|&name| own.iter().position(|other| other == name)).collect()
}

/// One data set's lines, and where it has each of the table's identifiers and labels.
struct Lines<'a> {
    data: &'a Data,
    ids: Vec<Option<usize>>,
    labels: Vec<Option<usize>>,
}

impl Lines<'_> {
    fn write_clean(&self, writer: &mut TableWriter) -> Result<(), Error> {
        for folds in self.data.folds.chunk_by(|a, b| a.repeat == b.repeat) {
            let mut numbers = vec![None; self.data.labels().rows()];
            for fold in folds {
                fold.test.iter().for_each(|&row| numbers[row] = Some(fold.number));
            }
            let mut rows = writer.rows();
            for (row, number) in numbers.into_iter().enumerate() {
                self.start(&mut rows, row, folds[0].repeat, number);
            }
            writer.write(rows)?;
        }
        Ok(())
    }

    fn write_noisy(&self, noise: Noise, seed: u64, writer: &mut TableWriter) -> Result<(), Error> {
        let (kind, rate, beta) = noise.columns();
        for fold in &self.data.folds {
            let labels = noise.training_labels(self.data.labels(), fold, seed);
            let labels = labels.values();
            let training = fold.training(self.data.labels().rows());
            let mut rows = writer.rows();
            for row in 0..self.data.labels().rows() {
                let labels = training.binary_search(&row).ok().map(|position| labels.row(position));
                // In a split in time, later rows are in neither part.
                if labels.is_none() && fold.test.binary_search(&row).is_err() {
                    continue;
                }
                self.start(&mut rows, row, fold.repeat, Some(fold.number));
                rows.text(kind);
                rows.float(rate);
                rows.float(beta.unwrap_or(f64::NAN));
                rows.text(if labels.is_some() { "train" } else { "test" });
                for &at in &self.labels {
                    whole(&mut rows, labels.zip(at).and_then(|(labels, at)| labels[at]).map(usize::from));
                }
            }
            writer.write(rows)?;
        }
        Ok(())
    }

    fn start(&self, rows: &mut Rows, row: usize, repeat: usize, fold: Option<usize>) {
        rows.text(&self.data.name);
        [Some(row), Some(repeat), fold].into_iter().for_each(|number| whole(rows, number));
        for &at in &self.ids {
            match at {
                Some(at) => rows.text(&self.data.ids().columns[at][row]),
                None => rows.null(),
            }
        }
    }
}

fn whole(rows: &mut Rows, number: Option<usize>) {
    match number {
        Some(number) => rows.integer(number as i64),
        None => rows.null(),
    }
}
