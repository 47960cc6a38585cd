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
    let mut validation = Validation {
        folds: 10,
        repeats: 1,
        split: SplitKind::Shuffled,
        train_share: Vec::new(),
        place: None,
    };
    if let Some(table) = root.get("validation") {
        table.only(&["folds", "repeats", "split", "train_share"])?;
        if let Some(folds) = table.get("folds") {
            validation.folds = folds.whole(2..=1_000_000)?;
            validation.place = Some(folds.place());
        }
        if let Some(split) = table.get("split") {
            validation.split = split.choice("split", &SPLITS)?;
        }
        if let Some(repeats) = table.get("repeats") {
            validation.repeats = repeats.whole(1..=1000)?;
            let fixed = match validation.split {
                SplitKind::Interleaved => Some("an interleaved split"),
                SplitKind::Time => Some("a split in time"),
                _ => None,
            };
            if let Some(split) = fixed.filter(|_| validation.repeats > 1) {
                let message =
                    format!("every repeat of {split} has the same folds; use \"shuffled\", or one repeat");
                return Err(repeats.error(message));
            }
        }
        if let Some(shares) = table.get("train_share") {
            validation.train_share = shares.distinct(train_share)?;
            validation.train_share.sort_by(f64::total_cmp);
        }
    }
    for dataset in datasets {
        check_column(dataset, &validation, SplitKind::Grouped, "group", dataset.group.is_some())?;
        check_column(dataset, &validation, SplitKind::Time, "time", dataset.time.is_some())?;
    }
    Ok(validation)
}

fn train_share(node: Node) -> Result<f64, Error> {
    let share = node.share().ok().filter(|&share| share > 0.0);
    share.ok_or_else(|| node.expected("above 0 and at most 1"))
}

/// A split needs its column, and a column that the split passed over would promise a care that is not taken.
fn check_column(
    dataset: &DatasetEntry,
    validation: &Validation,
    kind: SplitKind,
    key: &str,
    is_given: bool,
) -> Result<(), Error> {
    let split = SPLITS.iter().find(|(_, other)| *other == kind).map_or("", |(name, _)| name);
    let name = &dataset.name;
    // A set with its own split needs neither, and uses its column for the inner folds alone.
    let fault = match (validation.split == kind, is_given) {
        _ if dataset.has_own_split() => return Ok(()),
        (true, false) => {
            format!("split = \"{split}\" needs a column of {name}; name it there, as in {key} = \"COLUMN\"")
        }
        (false, true) => {
            format!(
                "{name} has a `{key}`, which only split = \"{split}\" respects; set that under [validation], or remove `{key}`"
            )
        }
        _ => return Ok(()),
    };
    Err(dataset.place.error(fault))
}
