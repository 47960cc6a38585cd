use std::collections::HashSet;

use demur_core::{ColumnKind, Warning, WarningKind};
use serde::Serialize;

use super::Dataset;
use crate::error::{quote, some_of};

/// Features count as being on very different scales when their standard deviations differ this much.
const SCALE_RATIO: f64 = 100.0;

/// The figures by which the field describes a data set.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The data set's name.
    pub name: String,
    /// Whether demur made the data up.
    pub synthetic: bool,
    /// The number of rows.
    pub rows: usize,
    /// The names of the identifier columns.
    pub ids: Vec<String>,
    /// The number of features, before any encoding.
    pub features: usize,
    /// How many of them are nominal.
    pub nominal_features: usize,
    /// How many of them are texts.
    pub text_features: usize,
    /// Whether the features are held without their zeros.
    pub sparse: bool,
    /// The share of feature values that are not 0.
    pub filled: f64,
    /// How many feature values are missing.
    pub missing_values: usize,
    /// The mean number of relevant labels in a row.
    pub cardinality: f64,
    /// The cardinality divided by the number of labels.
    pub density: f64,
    /// How many different sets of relevant labels the rows have.
    pub distinct_label_sets: usize,
    /// Each label's counts, in order.
    pub labels: Vec<LabelSummary>,
    /// The data set's own warnings, and then what will hurt training.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// One label's counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LabelSummary {
    /// The label's name.
    pub name: String,
    /// In how many rows it is relevant.
    pub positives: usize,
    /// In how many rows it is missing.
    pub missing: usize,
}

/// Sums over a feature's stored values, taken from a point near them so that the squares do not cancel.
#[derive(Clone, Default)]
struct Moments {
    origin: f64,
    sum: f64,
    squares: f64,
    missing: usize,
}

impl Dataset {
    /// Describes the data set, as it would be used with this many folds.
    pub fn summary(&self, folds: usize) -> Summary {
        let (rows, columns) = (self.rows(), self.features.columns());
        let (labels, distinct_label_sets) = self.count_labels();
        let (moments, non_zeros) = self.moments();
        let cardinality =
            labels.iter().map(|label| label.positives).sum::<usize>() as f64 / rows.max(1) as f64;
        let mut for_training = label_warnings(&labels, rows, folds);
        for_training.extend(self.feature_warnings(&moments));
        let free_text = self.refuse_free_text().err().map(|error| error.message());
        let messages = free_text.into_iter().chain(for_training.into_iter().map(Into::into));
        let mut warnings = self.warnings.clone();
        warnings.extend(messages.map(|message| Warning::new(WarningKind::Data, message)));
        Summary {
            name: self.name.clone(),
            synthetic: self.synthetic,
            rows,
            ids: self.ids.names.clone(),
            features: columns.len(),
            nominal_features: columns
                .iter()
                .filter(|column| matches!(column.kind, ColumnKind::Nominal(_)))
                .count(),
            text_features: self.features.texts().count(),
            sparse: self.features.matrix().is_sparse(),
            filled: non_zeros as f64 / (rows * columns.len()).max(1) as f64,
            missing_values: moments.iter().map(|feature| feature.missing).sum(),
            cardinality,
            density: cardinality / labels.len().max(1) as f64,
            distinct_label_sets,
            labels,
            warnings,
        }
    }

    fn count_labels(&self) -> (Vec<LabelSummary>, usize) {
        let names = self.labels.names().iter().cloned();
        let mut labels: Vec<_> = names.map(|name| LabelSummary { name, positives: 0, missing: 0 }).collect();
        let (mut sets, mut set) = (HashSet::new(), Vec::new());
        for row in self.labels.values().rows() {
            set.clear();
            for (position, value) in row.iter().enumerate().filter(|(_, value)| **value != Some(false)) {
                labels[position].missing += usize::from(value.is_none());
                labels[position].positives += usize::from(value.is_some());
                set.extend(value.map(|_| position as u32));
            }
            if !sets.contains(&set) {
                sets.insert(set.clone());
            }
        }
        (labels, sets.len())
    }

    /// Each feature's moments, and the number of values that are not 0.
    fn moments(&self) -> (Vec<Moments>, usize) {
        let matrix = self.features.matrix();
        let (mut moments, mut non_zeros) = (vec![Moments::default(); matrix.columns()], 0);
        for row in 0..self.rows() {
            matrix.for_each_stored(row, |column, value| {
                let feature = &mut moments[column];
                if value.is_nan() {
                    feature.missing += 1;
                    return;
                }
                if feature.missing == row && !matrix.is_sparse() {
                    feature.origin = value;
                }
                feature.sum += value - feature.origin;
                feature.squares += (value - feature.origin).powi(2);
                non_zeros += usize::from(value != 0.0);
            });
        }
        non_zeros +=
            self.features.texts().flat_map(|(_, texts)| texts).filter(|text| !text.is_empty()).count();
        (moments, non_zeros)
    }

    fn feature_warnings(&self, moments: &[Moments]) -> Vec<String> {
        let (mut constant, mut spreads) = (Vec::new(), Vec::new());
        for (column, feature) in self.features.columns().iter().zip(moments) {
            let count = (self.rows() - feature.missing) as f64;
            let spread = (feature.squares / count - (feature.sum / count).powi(2)).sqrt();
            if column.kind == ColumnKind::Text {
                continue;
            }
            if spread.is_nan() || spread == 0.0 {
                constant.push(&column.name);
            } else if column.kind == ColumnKind::Numeric {
                spreads.push((spread, &column.name));
            }
        }
        spreads.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut warnings = Vec::new();
        if moments.is_empty() {
            warnings.push("there are no features, so there is nothing to learn from".into());
        } else if !constant.is_empty() && self.rows() > 1 {
            warnings.push(format!("features that never vary tell nothing: {}", some_of(&constant)));
        }
        if let [(least, narrow), .., (most, wide)] = spreads[..]
            && most > SCALE_RATIO * least
        {
            warnings.push(format!(
                "the features are on very different scales: the standard deviation of {} is {most:.2e}, and \
                 that of {} is {least:.2e}; the widest will dominate, unless the learner has standardise = true",
                quote(wide),
                quote(narrow)
            ));
        }
        warnings
    }
}

fn label_warnings(labels: &[LabelSummary], rows: usize, folds: usize) -> Vec<String> {
    let with_rarer_side = |range: std::ops::Range<usize>| {
        let rarer_side = |label: &LabelSummary| label.positives.min(rows - label.missing - label.positives);
        labels
            .iter()
            .filter(|label| range.contains(&rarer_side(label)))
            .map(|label| &label.name)
            .collect::<Vec<_>>()
    };
    let (constant, rare) = (with_rarer_side(0..1), with_rarer_side(1..folds));
    let mut warnings = Vec::new();
    if !constant.is_empty() {
        warnings.push(format!("labels that never vary cannot be learnt: {}", some_of(&constant)));
    }
    if !rare.is_empty() {
        warnings.push(format!(
            "labels with under {folds} positives or negatives are too rare for {folds} folds, as some folds \
             will have none: {}",
            some_of(&rare)
        ));
    }
    warnings
}
