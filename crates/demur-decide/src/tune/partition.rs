//! The rows to learn from, and the rows to test on.

use demur_core::{LabelMatrix, Random};

use crate::Error;

/// The share of the rows to learn from.
const LEARNING_SHARE: f64 = 0.3;
/// More would teach little, and would be better spent on the test.
pub(super) const MAX_LEARNING_ROWS: usize = 5_000;

/// A random split of held-out rows: 30 % to learn from, up to 5,000, and the rest to test on.
///
/// Anything may be learnt from the first part, such as a calibrator, and the test on the second stays valid.
/// The same true labels always give the same split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// All rows in a random order, with each group's together. A row that is in no group is a group of one.
    rows: Vec<usize>,
    group_sizes: Vec<usize>,
    /// How many of each come first, and are learnt from.
    learning_rows: usize,
    learning_groups: usize,
    max_group_rows: usize,
}

/// Some of a partition's groups, and their rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part<'a> {
    pub(super) rows: &'a [usize],
    pub(super) group_sizes: &'a [usize],
}

impl Part<'_> {
    /// In pieces of whole groups, each with at least this many rows but for the last.
    pub(super) fn chunks(mut self, min_rows: usize) -> Vec<Self> {
        let mut chunks = Vec::new();
        while !self.rows.is_empty() {
            let first = self.first(min_rows, usize::MAX);
            self.rows = &self.rows[first.rows.len()..];
            self.group_sizes = &self.group_sizes[first.units()..];
            chunks.push(first);
        }
        chunks
    }

    /// The first groups, until there are this many rows or groups.
    pub(super) fn first(self, enough_rows: usize, max_groups: usize) -> Self {
        let (mut rows, mut groups) = (0, 0);
        while rows < enough_rows && groups < self.units().min(max_groups) {
            rows += self.group_sizes[groups];
            groups += 1;
        }
        Self { rows: &self.rows[..rows], group_sizes: &self.group_sizes[..groups] }
    }

    /// The number of independent pieces of evidence.
    pub(super) fn units(self) -> usize {
        self.group_sizes.len()
    }
}

impl Partition {
    /// For independent rows with these true labels.
    pub fn of_rows<'a>(truth: impl Into<LabelMatrix<'a, Option<bool>>>) -> Self {
        let truth = truth.into();
        let mut rows: Vec<usize> = (0..truth.nrows()).collect();
        shuffler(&truth).shuffle(&mut rows);
        Self::split(rows, vec![1; truth.nrows()], 1)
    }

    /// For rows that come in groups, such as one customer's, given a number for each row's group.
    ///
    /// Groups stay whole, and weigh as their rows do. A guarantee then assumes that no group has more than
    /// `max_group_rows`, which by default is the size of the largest here.
    pub fn of_groups<'a>(
        groups: &[usize],
        max_group_rows: Option<usize>,
        truth: impl Into<LabelMatrix<'a, Option<bool>>>,
    ) -> Result<Self, Error> {
        let mut rows: Vec<usize> = (0..groups.len()).collect();
        rows.sort_by_key(|&row| groups[row]);
        let mut members: Vec<&[usize]> = rows.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
        let largest = members.iter().map(|rows| rows.len()).max().unwrap_or(1);
        let limit = max_group_rows.unwrap_or(largest);
        if limit < largest {
            let what = format!("the most rows in a group, of which a held-out group has {largest},");
            return Err(Error::setting(what, limit, "a number that no group exceeds"));
        }
        shuffler(&truth.into()).shuffle(&mut members);
        Ok(Self::split(members.concat(), members.iter().map(|rows| rows.len()).collect(), limit))
    }

    /// For budgets alone, with nothing to learn.
    pub(super) fn all_tested(rows: usize) -> Self {
        let (rows, group_sizes) = ((0..rows).collect(), vec![1; rows]);
        Self { rows, group_sizes, learning_rows: 0, learning_groups: 0, max_group_rows: 1 }
    }

    fn split(rows: Vec<usize>, group_sizes: Vec<usize>, max_group_rows: usize) -> Self {
        let max_groups = (LEARNING_SHARE * group_sizes.len() as f64).round() as usize;
        let learning = Part { rows: &rows, group_sizes: &group_sizes }.first(MAX_LEARNING_ROWS, max_groups);
        let (learning_rows, learning_groups) = (learning.rows.len(), learning.units());
        Self { rows, group_sizes, learning_rows, learning_groups, max_group_rows }
    }

    /// The rows to learn from.
    pub fn learning(&self) -> &[usize] {
        &self.rows[..self.learning_rows]
    }

    /// The rows to test on.
    pub fn testing(&self) -> &[usize] {
        &self.rows[self.learning_rows..]
    }

    pub(super) fn learning_part(&self) -> Part<'_> {
        Part { rows: self.learning(), group_sizes: &self.group_sizes[..self.learning_groups] }
    }

    pub(super) fn testing_part(&self) -> Part<'_> {
        Part { rows: self.testing(), group_sizes: &self.group_sizes[self.learning_groups..] }
    }

    /// The most rows that a guarantee allows a group to have; 1 without groups.
    pub fn max_group_rows(&self) -> usize {
        self.max_group_rows
    }
}

/// A betting test is sequential, and files are often sorted, so the rows are shuffled.
///
/// A fixed seed would test the same places in every file. In files that are sorted by their labels, those places are a
/// little too easy or too hard every time, and a guarantee failed over twice as often as allowed. The seed takes each
/// row's number of true labels, so it ignores the model and the labels' order.
fn shuffler(truth: &LabelMatrix<'_, Option<bool>>) -> Random {
    let counts: String =
        truth.rows().map(|row| format!("{} ", row.count(|label| label == Some(true)))).collect();
    Random::new(0, &["partition", &counts])
}
