//! The rows to learn from, and the rows to test on.

use std::collections::BTreeMap;

use demur_core::Random;
use ndarray::ArrayView2;

use crate::Error;

/// The share of the rows to learn from.
const LEARNING_SHARE: f64 = 0.3;
/// More would teach little, and would be better spent on the test.
const MAX_LEARNING_ROWS: usize = 5_000;

/// A random split of held-out rows: 30 % to learn from, up to 5,000, and the rest to test on.
///
/// Anything may be learnt from the first part, such as a calibrator, and the test on the second stays valid.
/// The same true labels always give the same split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub(super) learning: Part,
    pub(super) testing: Part,
    max_group_rows: usize,
}

/// Some rows in a random order, with each group's together. A row that is in no group is a group of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) rows: Vec<usize>,
    pub(super) group_sizes: Vec<usize>,
}

impl Partition {
    /// For independent rows with these true labels.
    pub fn of_rows(truth: ArrayView2<'_, Option<bool>>) -> Self {
        Self::split((0..truth.nrows()).map(|row| vec![row]).collect(), 1, truth)
    }

    /// For rows that come in groups, such as one customer's, given a number for each row's group.
    ///
    /// Groups stay whole, and weigh as their rows do. A guarantee then assumes that no group has more than
    /// `max_group_rows`, which by default is the size of the largest here.
    pub fn of_groups(
        groups: &[usize],
        max_group_rows: Option<usize>,
        truth: ArrayView2<'_, Option<bool>>,
    ) -> Result<Self, Error> {
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (row, &group) in groups.iter().enumerate() {
            members.entry(group).or_default().push(row);
        }
        let largest = members.values().map(Vec::len).max().unwrap_or(1);
        let limit = max_group_rows.unwrap_or(largest);
        if limit < largest {
            let what = format!("the most rows in a group, of which a held-out group has {largest},");
            return Err(Error::setting(what, limit, "a number that no group exceeds"));
        }
        Ok(Self::split(members.into_values().collect(), limit, truth))
    }

    /// Nothing to learn from. A betting test is sequential, and files are often sorted, so the rows are shuffled.
    pub(super) fn all_tested(rows: usize) -> Self {
        let testing =
            Part { rows: Random::new(0, &["held-out rows"]).permutation(rows), group_sizes: vec![1; rows] };
        Self { learning: Part::default(), testing, max_group_rows: 1 }
    }

    fn split(
        mut groups: Vec<Vec<usize>>,
        max_group_rows: usize,
        truth: ArrayView2<'_, Option<bool>>,
    ) -> Self {
        // A fixed seed would test the same places in every file. In files that are sorted by their labels, those
        // places are a little too easy or too hard every time, and a guarantee failed over twice as often as allowed.
        // The seed takes each row's number of true labels, so it ignores the model and the labels' order.
        let mut counts = String::new();
        for row in truth.rows() {
            counts += &format!("{} ", row.iter().filter(|&&label| label == Some(true)).count());
        }
        Random::new(0, &["partition", &counts]).shuffle(&mut groups);
        let learning_groups = (LEARNING_SHARE * groups.len() as f64).round() as usize;
        let (mut learning, mut testing) = (Part::default(), Part::default());
        for rows in groups {
            let has_room =
                learning.group_sizes.len() < learning_groups && learning.rows.len() < MAX_LEARNING_ROWS;
            let part = if has_room { &mut learning } else { &mut testing };
            part.group_sizes.push(rows.len());
            part.rows.extend(rows);
        }
        Self { learning, testing, max_group_rows }
    }

    /// The rows to learn from.
    pub fn learning(&self) -> &[usize] {
        &self.learning.rows
    }

    /// The rows to test on.
    pub fn testing(&self) -> &[usize] {
        &self.testing.rows
    }

    /// The most rows that a guarantee allows a group to have; 1 without groups.
    pub fn max_group_rows(&self) -> usize {
        self.max_group_rows
    }
}
