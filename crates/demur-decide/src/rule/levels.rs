//! What a rule decides on one test fold.

use std::sync::Arc;

use demur_core::Decision;
use ndarray::ArrayView2;

use crate::Error;

/// A rule's partial predictions at its levels of review, whatever the loss. Cloning is cheap.
///
/// A penalty's are the Bayes-optimal ones at every cost. Any others are [whole rows](Self::whole_rows), or
/// come from a [`LevelList`].
#[derive(Clone, Debug)]
pub struct Levels(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// A penalty at a cost of 1, by the number of decided labels.
    Optimal(Arc<[f64]>),
    /// For each row, how many rows have a lower priority.
    WholeRows(Arc<[f64]>),
    Listed(Arc<LevelList>),
}

impl Levels {
    /// Rows are left whole, from the highest priority down, and the others get the loss's complete prediction. Every
    /// distinct priority is a level, so equal priorities leave rows at random.
    pub fn whole_rows(priorities: &[f64]) -> Result<Self, Error> {
        if let Some(row) = priorities.iter().position(|priority| priority.is_nan()) {
            return Err(Error::setting(format!("the priority at row index {row}"), "NaN", "a number"));
        }
        let mut sorted = priorities.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |priority: &f64| sorted.partition_point(|other| other < priority) as f64;
        Ok(Self(Kind::WholeRows(priorities.iter().map(rank).collect())))
    }

    /// Whether they come from a penalty, so that each share of review has a cost.
    pub fn have_costs(&self) -> bool {
        matches!(self.0, Kind::Optimal(_))
    }

    /// Whether they come from a [`LevelList`], so that rank loss cannot score them.
    pub fn are_listed(&self) -> bool {
        matches!(self.0, Kind::Listed(_))
    }

    /// Refuses levels that were made for a fold of another shape.
    pub fn check(&self, (rows, labels): (usize, usize)) -> Result<(), Error> {
        match &self.0 {
            Kind::Optimal(charges) => Error::check_count("labels under a penalty", labels, charges.len() - 1),
            Kind::WholeRows(ranks) => Error::check_count("priorities, one for each row", rows, ranks.len()),
            Kind::Listed(list) if list.levels.is_empty() => {
                Err(Error::Invalid("it gave no decisions; give those of one level of review or more".into()))
            }
            Kind::Listed(list) => check_shape("the decisions have", list.shape, (rows, labels)),
        }
    }
}

fn check_shape(what: &str, found: (usize, usize), expected: (usize, usize)) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{what} the shape {found:?}, and the test fold {expected:?}; give a decision for every row and label"
    )))
}

/// Decisions at any number of levels, in any order. Only what differs from one to the next takes memory.
#[derive(Clone, Debug)]
pub struct LevelList {
    shape: (usize, usize),
    /// The decisions of the last level, row after row. Before the first, all is left for review.
    last: Vec<Decision>,
    pub(crate) levels: Vec<Level>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub(crate) labels_left: usize,
    pub(crate) rows_open: usize,
    /// From the level before it in the list.
    pub(crate) differences: Vec<Difference>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub(crate) row: u32,
    pub(crate) label: u32,
    pub(crate) before: Decision,
    pub(crate) after: Decision,
}

impl LevelList {
    /// An empty list for a fold of this many rows and labels.
    pub fn new(shape: (usize, usize)) -> Self {
        Self { shape, last: vec![Decision::Abstain; shape.0 * shape.1], levels: Vec::new() }
    }

    /// Adds a level, given as rows × labels.
    pub fn push(&mut self, decisions: ArrayView2<'_, Decision>) -> Result<(), Error> {
        check_shape(&format!("level {} has", self.levels.len()), decisions.dim(), self.shape)?;
        self.push_with(decisions, |_, decision| decision);
        Ok(())
    }

    /// Adds a level that has a decision for each label and value of a matrix of the right shape.
    pub(super) fn push_with<T: Copy>(
        &mut self,
        values: ArrayView2<'_, T>,
        decide: impl Fn(usize, T) -> Decision,
    ) {
        let (labels, values) = (self.shape.1.max(1), values.as_standard_layout());
        let values = values.as_slice().expect("a standard layout is one slice");
        let (mut level, mut next) = (Level::default(), vec![Decision::Abstain; labels]);
        for (row, (values, last)) in values.chunks(labels).zip(self.last.chunks_mut(labels)).enumerate() {
            for (label, (next, &value)) in next.iter_mut().zip(values).enumerate() {
                *next = decide(label, value);
            }
            let left = next.iter().filter(|decision| !decision.is_decided()).count();
            level.labels_left += left;
            level.rows_open += usize::from(left > 0);
            for (label, (last, &after)) in last.iter_mut().zip(&next).enumerate() {
                if *last != after {
                    let before = std::mem::replace(last, after);
                    level.differences.push(Difference {
                        row: row as u32,
                        label: label as u32,
                        before,
                        after,
                    });
                }
            }
        }
        self.levels.push(level);
    }
}

impl From<LevelList> for Levels {
    fn from(list: LevelList) -> Self {
        Self(Kind::Listed(Arc::new(list)))
    }
}
