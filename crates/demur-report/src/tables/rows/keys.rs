//! The groups of columns that say what a row is about.

use demur_decide::Loss;

use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::names::RuleName;
use crate::tables::row::Row;

columns! {
    /// A data set, a learner, and what was done to the training rows.
    SettingKey {
        dataset: String,
        learner: String = learner,
        /// The kind of noise on the training labels, or `none`.
        noise: String = |row: &Row<'_>, name| Ok::<_, Error>(row.text(name).unwrap_or_else(|| "none".into())),
        /// The share of training labels that the noise hits.
        rate: f64 = |row: &Row<'_>, name| row.share(name).map(Option::unwrap_or_default),
        /// The chance that a flipped label is relevant.
        beta: Option<f64> = Row::share,
        /// The share of each fold's training rows that was used, in a run with learning curves.
        train_share: Option<f64> = Row::share,
    }

    /// A loss, and the number of labels that it is taken over.
    LossKey {
        /// The name of this variant of the loss, which no other in the run has.
        loss: String,
        /// What it measures, without its costs per label or its value of 0/0.
        measure: String = measure,
        zero_division: Option<usize>,
        labels: Option<usize>,
        /// The charge for opening a row, on top of each penalty.
        open_cost: Option<f64>,
    }

    /// A rule at one cost.
    PointKey {
        rule: RuleName,
        /// The point of the grid of costs, which is SEP's own constant. It is 0 for MLC.
        sep_cost: Option<f64>,
        /// The constant in the penalty's own formula.
        cost: Option<f64>,
        /// The number of free abstentions, for [`RuleName::Cap`].
        cap: Option<usize>,
    }

    /// One fold of one repeat, both counted from 0.
    #[derive(Copy)]
    FoldKey {
        repeat: usize,
        fold: usize,
        train_rows: usize,
        test_rows: usize,
    }
}

/// A credal table from elsewhere need not name its learner.
fn learner(row: &Row<'_>, name: &str) -> Result<String, Error> {
    row.need(name, row.text(name).or_else(|| row.text("strategy").map(|_| "credal".to_owned())))
}

/// A table from elsewhere may give only the loss's name, and may spell a measure of demur's in another way.
fn measure(row: &Row<'_>, name: &str) -> Result<String, Error> {
    let measure = row.need("loss", row.text(name).or_else(|| row.text("loss")))?;
    Ok(measure.parse().map_or(measure, |known: Loss| known.to_string()))
}

impl PointKey {
    /// Where the point lies on its rule's curve: SEP's cost, or the cap, or 0 for a rule with neither.
    pub fn position(&self) -> f64 {
        self.place().1.unwrap_or(0.0)
    }

    /// The column that has the position, and its value.
    pub(super) fn place(&self) -> (&'static str, Option<f64>) {
        match self.rule {
            RuleName::Penalty(_) | RuleName::Other(_) | RuleName::Abs => ("sep_cost", self.sep_cost),
            RuleName::Cap => ("cap", self.cap.map(|cap| cap as f64)),
            _ => ("", Some(0.0)),
        }
    }
}
