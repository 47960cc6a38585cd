//! What a joint model says of rows: weighted label sets.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;

/// For each row, the label sets that a joint model gives a chance, such as its samples.
///
/// ```
/// let mut sets = demur_core::LabelSets::new(3)?;
/// sets.push_row([(vec![0, 2], 3.0), (vec![1, 2], 1.0)])?;
/// assert_eq!(sets.marginals().row(0).to_vec(), [0.75, 0.25, 1.0]);
/// # Ok::<(), demur_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(usize, Vec<RowSets>)", into = "(usize, Vec<RowSets>)")]
pub struct LabelSets {
    labels: usize,
    rows: Vec<RowSets>,
}

/// One row's distinct sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct RowSets {
    /// They add up to 1.
    weights: Vec<f64>,
    sizes: Vec<u16>,
    /// The sets' labels, one set after another.
    members: Vec<u16>,
}

impl LabelSets {
    /// The most labels. The search that decides from sets keeps (K + 1) × K answers, and makes about K steps.
    pub const LABEL_LIMIT: usize = 1_000;

    /// No rows yet, of this many labels.
    pub fn new(labels: usize) -> Result<Self, Error> {
        let limit = Self::LABEL_LIMIT;
        if !(1..=limit).contains(&labels) {
            return Err(Error(format!(
                "label sets take from 1 to {limit} labels, and got {labels}; use each label's probability instead"
            )));
        }
        Ok(Self { labels, rows: Vec::new() })
    }

    /// Adds a row. Each set is its relevant labels' indices, rising. A set may come again, and the weights need not
    /// add up to 1.
    pub fn push_row(&mut self, sets: impl IntoIterator<Item = (Vec<usize>, f64)>) -> Result<(), Error> {
        let mut distinct = BTreeMap::<Vec<usize>, f64>::new();
        for (set, weight) in sets {
            if !(weight >= 0.0 && weight.is_finite()) {
                return Err(Error(format!(
                    "a set has the weight {weight}; give a finite number from 0 upwards"
                )));
            }
            if !set.is_sorted_by(|a, b| a < b) || set.last().is_some_and(|&last| last >= self.labels) {
                return Err(Error(format!("{set:?} is no set; give rising indices below {}", self.labels)));
            }
            *distinct.entry(set).or_default() += weight;
        }
        let total = distinct.values().fold(0.0, |sum, weight| sum + weight);
        if total == 0.0 || total.is_infinite() {
            return Err(Error(format!(
                "its weights add up to {total}; give a set with a finite weight above 0"
            )));
        }
        let mut row = RowSets::default();
        for (set, weight) in distinct.into_iter().filter(|(_, weight)| *weight > 0.0) {
            row.weights.push(weight / total);
            row.sizes.push(set.len() as u16);
            row.members.extend(set.into_iter().map(|label| label as u16));
        }
        self.rows.push(row);
        Ok(())
    }

    /// Adds further rows of the same labels.
    pub fn append(&mut self, mut other: Self) {
        assert_eq!(self.labels, other.labels, "rows of other labels");
        self.rows.append(&mut other.rows);
    }

    /// The numbers of rows and of labels.
    pub fn dim(&self) -> (usize, usize) {
        (self.rows.len(), self.labels)
    }

    /// One row's distinct sets, with weights that add up to 1.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (&[u16], f64)> {
        let RowSets { weights, sizes, members } = &self.rows[row];
        let mut rest = &members[..];
        let sets = sizes.iter().map_while(move |&size| rest.split_off(..usize::from(size)));
        sets.zip(weights.iter().copied())
    }

    /// These rows, in this order.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { labels: self.labels, rows: rows.iter().map(|&row| self.rows[row].clone()).collect() }
    }

    /// Each label's probability, rows × labels.
    pub fn marginals(&self) -> Array2<f64> {
        let mut marginals = Array2::<f64>::zeros(self.dim());
        for row in 0..self.rows.len() {
            for (set, weight) in self.row(row) {
                set.iter().for_each(|&label| marginals[[row, usize::from(label)]] += weight);
            }
        }
        marginals.mapv_into(|sum| sum.min(1.0))
    }
}

impl From<LabelSets> for (usize, Vec<RowSets>) {
    fn from(sets: LabelSets) -> Self {
        (sets.labels, sets.rows)
    }
}

impl TryFrom<(usize, Vec<RowSets>)> for LabelSets {
    type Error = Error;

    fn try_from((labels, rows): (usize, Vec<RowSets>)) -> Result<Self, Error> {
        let is_valid = |row: &RowSets| {
            row.members.iter().all(|&label| usize::from(label) < labels)
                && row.weights.iter().all(|weight| (0.0..=1.0).contains(weight))
        };
        if !rows.iter().all(is_valid) {
            return Err(Error("the label sets are damaged".into()));
        }
        Ok(Self { rows, ..Self::new(labels)? })
    }
}
