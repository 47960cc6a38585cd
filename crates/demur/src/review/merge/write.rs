//! The merged table: identifiers, any features, the labels, who decided each, and why the row was looked at.

use std::path::Path;

use demur_core::{Observer, Warning, WarningKind, some_of};
use demur_data::{ColumnType, Identifiers, TableReader, TableWriter};

use super::{DecidedBy, MergeOptions, Merged};
use crate::review::Error;
use crate::review::attached::{Attached, Host, attach};
use crate::review::matching::Side;
use crate::review::provenance::{DECIDED_BY, DEMUR, REASON, REVIEWER, is_provenance};
use crate::review::read::has_column;

/// The columns of `options.data` that the merged table does not have yet. `path` is that of the decisions.
/// The columns that it has are taken out of `unseen`.
pub(super) fn features(
    merged: &Merged,
    path: &Path,
    options: &MergeOptions,
    unseen: &mut Vec<String>,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<Vec<Attached>, Error> {
    let Some(data) = &options.data else { return Ok(Vec::new()) };
    let rows = merged.answers.nrows();
    let host =
        Host { side: Side::new(path, rows, &merged.ids), positions: (0..rows).collect(), input_rows: rows };
    let mut replaced = Vec::new();
    let choose = |reader: &mut TableReader| {
        unseen.retain(|name| !has_column(reader, name));
        reader.spread_vectors(&[&options.read.ignore[..], &merged.ids.names].concat())?;
        let mut is_wanted: Vec<bool> = reader.names().iter().map(|name| !is_provenance(name)).collect();
        for name in merged.ids.names.iter().chain(&options.read.ignore).chain(&merged.labels) {
            if let Some(column) = reader.position(name) {
                is_wanted[column] = false;
            }
        }
        replaced.extend(merged.labels.iter().filter(|label| reader.position(label).is_some()));
        Ok((0..is_wanted.len()).filter(|&column| is_wanted[column] && !reader.is_index(column)).collect())
    };
    let features = attach(host, data, &options.read, choose, warnings, observer)?;
    if !replaced.is_empty() {
        let message = format!(
            "{} has {} too, and the merged labels take their place",
            data.display(),
            some_of(&replaced)
        );
        warnings.push(Warning::new(WarningKind::Matching, message));
    }
    Ok(features)
}

impl Merged {
    /// The columns that say who decided each label, and why each row was looked at. As identifiers beside the
    /// answers, they make a truth of which [`check`](crate::review::check) and [`tune`](crate::review::tune) use only the audit.
    pub fn provenance(&self) -> Identifiers {
        let mut provenance = Identifiers::default();
        for (label, decided_by) in self.labels.iter().zip(self.decided_by.columns()) {
            provenance.names.push(format!("{label}{DECIDED_BY}"));
            provenance.columns.push(decided_by.iter().map(|decided_by| decided_by.text()).collect());
        }
        provenance.names.push(REASON.into());
        provenance.columns.push(self.reasons.iter().map(|reason| reason.text()).collect());
        provenance
    }
}

impl DecidedBy {
    fn text(self) -> &'static str {
        match self {
            Self::Demur => DEMUR,
            Self::Reviewer => REVIEWER,
            Self::Nobody => "",
        }
    }
}

pub(super) fn table(merged: &Merged, features: &[Attached], path: &Path) -> Result<(), Error> {
    let mut columns: Vec<(String, ColumnType)> = Vec::new();
    columns.extend(merged.ids.names.iter().map(|name| (name.clone(), ColumnType::Text)));
    for feature in features {
        columns.push((
            feature.name.clone(),
            if feature.is_numeric { ColumnType::Float } else { ColumnType::Text },
        ));
    }
    columns.extend(merged.labels.iter().map(|label| (label.clone(), ColumnType::Integer)));
    columns.extend(merged.labels.iter().map(|label| (format!("{label}{DECIDED_BY}"), ColumnType::Text)));
    columns.push((REASON.into(), ColumnType::Text));
    let mut writer = TableWriter::create(path, columns)?;

    let all: Vec<usize> = (0..merged.answers.nrows()).collect();
    for chunk in all.chunks(1024) {
        let mut rows = writer.rows();
        let text = |rows: &mut demur_data::Rows, cell: &str| {
            if cell.is_empty() { rows.null() } else { rows.text(cell) }
        };
        for &row in chunk {
            for id in merged.ids.row(row) {
                text(&mut rows, id);
            }
            for feature in features {
                match &feature.cells[row] {
                    cell if feature.is_numeric => rows.float(cell.parse().unwrap_or(f64::NAN)),
                    cell => text(&mut rows, cell),
                }
            }
            for answer in merged.answers.row(row) {
                match answer {
                    Some(value) => rows.integer(i64::from(*value)),
                    None => rows.null_as("?"),
                }
            }
            for decided_by in merged.decided_by.row(row) {
                text(&mut rows, decided_by.text());
            }
            text(&mut rows, merged.reasons[row].text());
        }
        writer.write(rows)?;
    }
    Ok(writer.finish()?)
}
