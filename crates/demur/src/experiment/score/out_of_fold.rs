//! Each row's probabilities from the model that did not see it, as a file that `demur tune` and a config can read.

use std::path::Path;

use demur_data::files::safe_file_name;
use demur_data::{ColumnType, TableWriter};
use ndarray::ArrayView2;

use crate::Error;
use crate::experiment::data::{Data, free_name};
use crate::experiment::noise::Noise;
use crate::experiment::series::Series;

pub(super) fn file_name(series: &Series) -> String {
    let mut stem = safe_file_name(&series.learner.name);
    if series.noise != Noise::None {
        stem += &format!("@{}", series.noise.to_string().replace(' ', "-"));
    }
    if let Some(share) = series.partial_share() {
        stem += &format!("@share-{share}");
    }
    format!("probabilities/{}/{stem}.parquet", safe_file_name(&series.data.name))
}

pub(super) fn write(data: &Data, probabilities: &[ArrayView2<'_, f64>], path: &Path) -> Result<(), Error> {
    let own =
        ["row", "repeat", "fold"].map(|name| (free_name(name, data.column_names()), ColumnType::Integer));
    let ids = data.ids.names.iter().map(|name| (name.clone(), ColumnType::Text));
    let labels = data.labels.names().iter().map(|name| (name.clone(), ColumnType::Float));
    let mut writer = TableWriter::create(path, own.into_iter().chain(ids).chain(labels))?;

    // In the data's order within each repeat, so that the file lines up with the truth.
    let mut places: Vec<_> = Vec::new();
    for (position, fold) in data.folds.iter().enumerate() {
        places
            .extend(fold.test.iter().enumerate().map(|(offset, &row)| (fold.repeat, row, position, offset)));
    }
    places.sort_unstable();
    for places in places.chunks(4096) {
        let mut rows = writer.rows();
        for &(repeat, row, position, offset) in places {
            [row, repeat, data.folds[position].number]
                .into_iter()
                .for_each(|number| rows.integer(number as i64));
            data.ids.row(row).for_each(|id| rows.text(id));
            probabilities[position].row(offset).iter().for_each(|&probability| rows.float(probability));
        }
        writer.write(rows)?;
    }
    Ok(writer.finish().map(drop)?)
}
