//! The `[validation]` table.

use serde::Serialize;

use super::datasets::DatasetEntry;
use super::node::{Node, Place};
use crate::Error;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Validation {
    pub(crate) folds: usize,
    pub(crate) repeats: usize,
    pub(crate) split: SplitKind,
    /// The shares of each fold's training rows to train on, for a learning curve; none by default.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) train_share: Vec<f64>,
    /// Where the number of folds is given, if it is.
    #[serde(skip)]
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SplitKind {
    Shuffled,
    Stratified,
    Interleaved,
    Grouped,
    Time,
}

const SPLITS: [(&str, SplitKind); 5] = [
    ("shuffled", SplitKind::Shuffled),
    ("stratified", SplitKind::Stratified),
    ("interleaved", SplitKind::Interleaved),
    ("grouped", SplitKind::Grouped),
    ("time", SplitKind::Time),
];

pub(super) fn read(root: Node, datasets: &[DatasetEntry]) -> Result<Validation, Error> {
    let table = root.section("validation", &["folds", "repeats", "split", "train_share"])?;
    let split = table.read("split", |split| split.choice("split", &SPLITS))?.unwrap_or(SplitKind::Shuffled);
    let repeats = |node: Node| match node.whole(1..=1000)? {
        2.. if matches!(split, SplitKind::Interleaved | SplitKind::Time) => {
            Err(node.error("every repeat of this split has the same folds; use \"shuffled\", or one repeat"))
        }
        repeats => Ok(repeats),
    };
    let share = |node: Node| {
        node.share().ok().filter(|&share| share > 0.0).ok_or_else(|| node.expected("above 0 and at most 1"))
    };
    let mut train_share = table.read("train_share", |list| list.distinct(share))?.unwrap_or_default();
    train_share.sort_by(f64::total_cmp);
    let folds = table.read("folds", |folds| folds.whole(2..=1_000_000))?.unwrap_or(10);
    let repeats = table.read("repeats", repeats)?.unwrap_or(1);

    // A set with its own split uses its column for the inner folds alone.
    for dataset in datasets.iter().filter(|dataset| !dataset.has_own_split()) {
        check_column(dataset, ["grouped", "group"], split == SplitKind::Grouped, dataset.group.is_some())?;
        check_column(dataset, ["time", "time"], split == SplitKind::Time, dataset.time.is_some())?;
    }
    Ok(Validation { folds, repeats, split, train_share, place: table.get("folds").map(Node::place) })
}

/// A split needs its column, and a column that the split passed over would promise a care that is not taken.
fn check_column(
    dataset: &DatasetEntry,
    [split, key]: [&str; 2],
    is_needed: bool,
    is_given: bool,
) -> Result<(), Error> {
    let name = &dataset.name;
    Err(dataset.place.error(match (is_needed, is_given) {
        (true, false) => {
            format!("split = \"{split}\" needs a column of {name}; name it there, as in {key} = \"COLUMN\"")
        }
        (false, true) => format!(
            "{name} has a `{key}`, which only split = \"{split}\" respects; set that under [validation], or remove `{key}`"
        ),
        _ => return Ok(()),
    }))
}
