//! The merged table: identifiers, any features, the labels, who decided each, and why the row was looked at.

use std::path::Path;

use demur_core::{Warning, WarningKind, some_of};
use demur_data::{ColumnType, DataOptions, Format, TableReader, TableSource, TableWriter};

use super::merged::Merged;
use crate::Error;
use crate::context::Context;
use crate::matching::attached::{Attached, Host, attach};
use crate::matching::own_columns::LIST_COLUMNS;
use crate::matching::provenance::{DECIDED_BY, is_provenance};
use crate::matching::read::{has_column, list_column};
use crate::matching::{Side, answer_lists};

/// The columns of `data` that the merged table does not have yet. `path` is that of the decisions.
/// The columns that it has are taken out of `unseen`.
pub(super) fn features(
    merged: &Merged,
    path: &Path,
    data: &TableSource,
    options: &DataOptions,
    unseen: &mut Vec<String>,
    context: &Context<'_>,
) -> Result<Vec<Attached>, Error> {
    let rows = merged.answers.nrows();
    let host = Host {
        side: Side::new(path, rows, &merged.ids, &[]),
        positions: (0..rows).collect(),
        input_rows: rows,
    };
    let mut replaced = Vec::new();
    let choose = |reader: &mut TableReader| {
        unseen.retain(|name| !has_column(reader, name));
        let lists = Vec::from_iter(list_column(reader, options).map(|column| reader.names()[column].clone()));
        reader.spread_vectors(&[&options.ignore[..], &merged.ids.names, &lists].concat())?;
        let mut is_wanted: Vec<bool> = reader.names().iter().map(|name| !is_provenance(name)).collect();
        let unwanted = merged.ids.names.iter().chain(&options.ignore).chain(&merged.labels);
        unwanted.filter_map(|name| reader.position(name)).for_each(|column| is_wanted[column] = false);
        replaced.extend(merged.labels.iter().filter(|label| reader.position(label).is_some()).cloned());
        // As a feature, a column of the labels' lists would give them away.
        if let Some(column) = list_column(reader, options).filter(|&column| is_wanted[column]) {
            is_wanted[column] = false;
            replaced.push(reader.names()[column].clone());
        }
        Ok((0..is_wanted.len()).filter(|&column| is_wanted[column] && !reader.is_index(column)).collect())
    };
    let features = attach(host, data.clone(), options, choose, context)?;
    if !replaced.is_empty() {
        let (path, names) = (data.name().display(), some_of(&replaced));
        let message = format!("{path} has {names} too, and the merged labels take their place");
        context.warn(WarningKind::Matching, message);
    }
    Ok(features)
}

pub(super) fn table(merged: &Merged, features: &[Attached], path: &Path) -> Result<Vec<Warning>, Error> {
    // In text, a number is copied as it is spelt.
    let has_types = !matches!(Format::of(path), None | Some(Format::Csv | Format::Tsv));
    let kind = |feature: &Attached| if has_types { feature.kind } else { ColumnType::Text };
    let mut columns: Vec<(String, ColumnType)> = Vec::new();
    columns.extend(merged.ids.names.iter().map(|name| (name.clone(), ColumnType::Text)));
    columns.extend(features.iter().map(|feature| (feature.name.clone(), kind(feature))));
    let has_lists = merged.answers.is_sparse();
    if has_lists {
        columns.extend(LIST_COLUMNS.map(|(name, kind)| (name.into(), kind)));
    } else {
        columns.extend(merged.labels.iter().map(|label| (label.clone(), ColumnType::Integer)));
        columns.extend(merged.labels.iter().map(|label| (format!("{label}{DECIDED_BY}"), ColumnType::Text)));
    }
    let review = merged.review_columns();
    columns.extend(review.names.iter().map(|name| (name.clone(), ColumnType::Text)));
    let mut writer = TableWriter::create(path, columns)?;

    let names = merged.labels.iter().collect();
    let all: Vec<usize> = (0..merged.answers.nrows()).collect();
    for chunk in all.chunks(1024) {
        let mut rows = writer.rows();
        let text = |rows: &mut demur_data::Rows, cell: &str| {
            if cell.is_empty() { rows.null() } else { rows.text(cell) }
        };
        for &row in chunk {
            merged.ids.row(row).for_each(|id| text(&mut rows, id));
            for feature in features {
                match (kind(feature), &feature.cells[row]) {
                    (ColumnType::Float, cell) => rows.float(cell.parse().unwrap_or(f64::NAN)),
                    (ColumnType::Integer, cell) if let Ok(number) = cell.parse() => rows.integer(number),
                    (_, cell) => text(&mut rows, cell),
                }
            }
            if has_lists {
                answer_lists::write(&mut rows, merged.answers.row(row), [Some(true), None], &names);
            } else {
                rows.labels(merged.answers.row(row).values().iter().copied(), "?");
                merged.decided_by.row(row).values().iter().for_each(|by| rows.word(by.text()));
            }
            review.row(row).for_each(|cell| text(&mut rows, cell));
        }
        writer.write(rows)?;
    }
    Ok(writer.complete()?.holding_answers().commit()?)
}
