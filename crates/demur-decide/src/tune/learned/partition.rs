//! The rows to learn from, and the rows to test on.

use std::collections::BTreeMap;

use demur_core::Random;
use ndarray::ArrayView2;

/// The share of the rows to learn from.
const LEARNING_SHARE: f64 = 0.3;
/// More would teach little, and would be better spent on the test.
const MOST_LEARNING_ROWS: usize = 5_000;

/// A random split of held-out rows: 30 % to learn from, up to 5,000, and the rest to test on.
///
/// Anything may be learnt from the first part, such as a calibrator, and the test on the second stays valid.
/// The same true labels always give the same split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    learning: Vec<usize>,
    /// In a random order, with each group's rows together.
    testing: Vec<usize>,
    /// How many of those rows each group has.
    group_sizes: Option<Vec<usize>>,
    learning_units: usize,
}

impl Partition {
    /// For independent rows with these true labels.
    pub fn of_rows(truth: ArrayView2<'_, Option<bool>>) -> Self {
        let units = (0..truth.nrows()).map(|row| vec![row]).collect();
        Self { group_sizes: None, ..Self::of_units(units, truth) }
    }

    /// For rows that come in groups, such as one customer's, given a number for each row's group. Groups stay whole,
    /// and a guarantee is then about a row of a new group.
    pub fn of_groups(groups: &[usize], truth: ArrayView2<'_, Option<bool>>) -> Self {
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (row, &group) in groups.iter().enumerate() {
            members.entry(group).or_default().push(row);
        }
        // Groups of one row each are plain rows, for which there is an exact test.
        if members.len() == groups.len() && groups.len() == truth.nrows() {
            Self::of_rows(truth)
        } else {
            Self::of_units(members.into_values().collect(), truth)
        }
    }

    fn of_units(mut units: Vec<Vec<usize>>, truth: ArrayView2<'_, Option<bool>>) -> Self {
        // A fixed seed would test the same places in every file. In files that are sorted by their labels, those
        // places are a little too easy or too hard every time, and a guarantee failed over twice as often as allowed.
        // The seed takes each row's number of true labels, so it ignores the model and the labels' order.
        let mut counts = String::new();
        for row in truth.rows() {
            counts += &format!("{} ", row.iter().filter(|&&label| label == Some(true)).count());
        }
        Random::new(0, &["partition", &counts]).shuffle(&mut units);
        let most_units = (LEARNING_SHARE * units.len() as f64).round() as usize;
        let mut partition =
            Self { learning: Vec::new(), testing: Vec::new(), group_sizes: None, learning_units: 0 };
        let mut sizes = Vec::new();
        for rows in units {
            if partition.learning_units < most_units && partition.learning.len() < MOST_LEARNING_ROWS {
                partition.learning_units += 1;
                partition.learning.extend(rows);
            } else {
                sizes.push(rows.len());
                partition.testing.extend(rows);
            }
        }
        partition.learning.sort_unstable();
        Self { group_sizes: Some(sizes), ..partition }
    }

    /// The rows to learn from, in increasing order.
    pub fn learning(&self) -> &[usize] {
        &self.learning
    }

    /// The rows to test on.
    pub fn testing(&self) -> &[usize] {
        &self.testing
    }

    pub(super) fn group_sizes(&self) -> Option<&[usize]> {
        self.group_sizes.as_deref()
    }

    /// The number of independent rows or groups in the test.
    pub(super) fn testing_units(&self) -> usize {
        self.group_sizes.as_ref().map_or(self.testing.len(), Vec::len)
    }

    pub(super) fn learning_units(&self) -> usize {
        self.learning_units
    }
}
