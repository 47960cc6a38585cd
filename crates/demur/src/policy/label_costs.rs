//! Costs that differ from label to label.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use demur_core::quote;
use demur_data::{TableOptions, TableReader};
use demur_decide::{Cost, Loss, Penalty};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::matching::names::{no_label, suggestion};

const COLUMNS: [&str; 4] = ["label", "false_positive", "false_negative", "abstention"];

/// Costs that differ from label to label, for Hamming loss.
///
/// They are read from a table with the column `label` and any of `false_positive`, `false_negative` and
/// `abstention`. A label or a cell that is left out keeps the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LabelCosts {
    by_label: BTreeMap<String, Entry>,
    /// For messages.
    #[serde(skip)]
    pub(crate) path: PathBuf,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    false_positive: Option<Cost>,
    false_negative: Option<Cost>,
    abstention: Option<Cost>,
}

impl LabelCosts {
    /// Reads the table, in any format that demur reads.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut reader = TableReader::open(path, &TableOptions::default())?;
        let label = reader.find(COLUMNS[0])?;
        let positions = COLUMNS.map(|name| reader.position(name));
        let names = reader.names().to_vec();
        let others: Vec<usize> = (0..names.len())
            .filter(|&column| !positions.contains(&Some(column)) && !reader.is_index(column))
            .collect();
        let mut by_label = BTreeMap::new();
        while let Some(batch) = reader.next_batch()? {
            for row in 0..batch.rows() {
                let read = |at| batch.number(row, at).map_or_else(|_| batch.text(row, at).parse(), Cost::new);
                let fault = |column, fault: String| Error::from(batch.error(row, column, fault));
                // Remarks may stand beside the costs, but a misspelt column would leave its costs at the default.
                if let Some(&column) = others.iter().find(|&&column| read(column).is_ok()) {
                    let hint = suggestion(&names[column], "columns", &COLUMNS);
                    return Err(fault(column, format!("this is no column of a costs table; {hint}")));
                }
                let cost = |kind: usize| {
                    let column = positions[kind].filter(|&column| !batch.is_missing(row, column));
                    column.map(|at| read(at).map_err(|error| batch.error(row, at, error))).transpose()
                };
                let entry =
                    Entry { false_positive: cost(1)?, false_negative: cost(2)?, abstention: cost(3)? };
                let name = batch.text(row, label);
                if name.is_empty() {
                    return Err(fault(label, "the cell is empty; name the label".into()));
                } else if by_label.insert(name.to_string(), entry).is_some() {
                    return Err(fault(label, format!("{} is listed twice; keep one row", quote(&name))));
                }
            }
        }
        if by_label.is_empty() || positions[1..].iter().all(Option::is_none) {
            let message = "there are no costs; give a row for each label, with false_positive, false_negative or abstention";
            return Err(reader.error(message).into());
        }
        Ok(Self { by_label, path: reader.path().to_owned() })
    }

    /// Whether no label has a cost of its own.
    pub fn is_empty(&self) -> bool {
        self.by_label.is_empty()
    }

    /// Whether any label has its own cost of abstention.
    pub fn has_abstention_costs(&self) -> bool {
        self.by_label.values().any(|entry| entry.abstention.is_some())
    }

    /// `loss` with the table's false-positive and false-negative costs for these labels, and `defaults` for the others.
    pub(crate) fn loss(&self, loss: &Loss, labels: &[String], defaults: (f64, f64)) -> Result<Loss, Error> {
        let entries = self.entries(labels)?;
        let column = |cost: fn(&Entry) -> Option<Cost>, default: f64| -> Vec<f64> {
            let resolve =
                |entry: &Option<&Entry>| entry.and_then(cost).map_or(default, |c| c.resolve(labels.len()));
            entries.iter().map(resolve).collect()
        };
        let false_positive = column(|entry| entry.false_positive, defaults.0);
        let false_negative = column(|entry| entry.false_negative, defaults.1);
        if false_positive.iter().chain(&false_negative).all(|&cost| cost == 1.0) {
            return Ok(loss.clone());
        }
        Ok(loss.clone().with_error_costs(&false_positive, &false_negative)?)
    }

    /// The penalty that adds up the table's abstention costs, or `None` if it has none. Labels without one
    /// cost `default`.
    pub fn penalty(&self, labels: &[String], default: Option<Cost>) -> Result<Option<Penalty>, Error> {
        if !self.has_abstention_costs() {
            return Ok(None);
        }
        let cost = |(entry, label): (Option<&Entry>, &String)| {
            let advice = "add one, or give a cost for all unlisted labels";
            let fault = || {
                Error::file(
                    &self.path,
                    format!("the label {} has no abstention cost; {advice}", quote(label)),
                )
            };
            Ok(entry.and_then(|entry| entry.abstention).or(default).ok_or_else(fault)?.resolve(labels.len()))
        };
        let costs = self.entries(labels)?.into_iter().zip(labels).map(cost).collect::<Result<_, Error>>()?;
        Ok(Some(Penalty::per_label(costs)?))
    }

    fn entries(&self, labels: &[String]) -> Result<Vec<Option<&Entry>>, Error> {
        let known: HashSet<&String> = labels.iter().collect();
        if let Some(name) = self.by_label.keys().find(|name| !known.contains(name)) {
            return Err(Error::file(&self.path, no_label(name, "costs", labels)));
        }
        Ok(labels.iter().map(|label| self.by_label.get(label)).collect())
    }
}
