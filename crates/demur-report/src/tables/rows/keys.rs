//! The groups of columns that say what a row is about.

use crate::Error;
use crate::tables::columns::columns;
use crate::tables::names::{Measure, RuleName};
use crate::tables::row::{Row, count, optional_count, optional_number, optional_share, optional_text, text};

columns! {
    /// A data set, a learner, and what was done to the training rows.
    SettingKey {
        /// The data set's name.
        dataset: String = text,
        /// The learner's name.
        learner: String = learner,
        /// The kind of noise on the training labels, or `none`.
        noise: String = noise,
        /// The share of training labels that the noise hits.
        rate: f64 = rate,
        /// The chance that a flipped label is relevant.
        beta: Option<f64> = optional_share,
        /// The share of each fold's training rows that was used, in a run with learning curves.
        train_share: Option<f64> = optional_share,
    }
}

/// A credal table from elsewhere need not name its learner.
fn learner(row: &Row<'_>, name: &str) -> Result<String, Error> {
    match optional_text(row, name)? {
        None if optional_text(row, "strategy")?.is_some() => Ok("credal".to_owned()),
        learner => row.need(name, learner),
    }
}

fn noise(row: &Row<'_>, name: &str) -> Result<String, Error> {
    Ok(optional_text(row, name)?.unwrap_or_else(|| "none".to_owned()))
}

fn rate(row: &Row<'_>, name: &str) -> Result<f64, Error> {
    Ok(optional_share(row, name)?.unwrap_or(0.0))
}

columns! {
    /// A loss, and the number of labels that it is taken over.
    LossKey {
        /// The name of this variant of the loss, which no other in the run has.
        loss: String = text,
        /// What it measures.
        measure: Measure = Measure::read,
        /// The value of 0/0, if the measure divides.
        zero_division: Option<usize> = optional_count,
        /// The data set's K.
        labels: Option<usize> = optional_count,
        /// The charge for opening a row, on top of each penalty.
        open_cost: Option<f64> = optional_number,
    }
}

columns! {
    /// A rule at one cost.
    PointKey {
        /// The rule.
        rule: RuleName = RuleName::read,
        /// The point of the grid of costs, which is SEP's own constant. It is 0 for MLC.
        sep_cost: Option<f64> = optional_number,
        /// The constant in the penalty's own formula.
        cost: Option<f64> = optional_number,
        /// The number of free abstentions, for [`RuleName::Cap`].
        cap: Option<usize> = optional_count,
    }
}

impl PointKey {
    /// Where the point lies on its rule's curve: SEP's cost, or the cap, or 0 for a rule with neither.
    pub fn position(&self) -> f64 {
        match self.rule {
            RuleName::Penalty(_) | RuleName::Other(_) | RuleName::Abs => self.sep_cost.unwrap_or(0.0),
            RuleName::Cap => self.cap.unwrap_or(0) as f64,
            _ => 0.0,
        }
    }

    pub(crate) fn check(&self, row: &Row<'_>) -> Result<(), Error> {
        match self.rule {
            RuleName::Penalty(_) | RuleName::Other(_) | RuleName::Abs => {
                row.need("sep_cost", self.sep_cost).map(drop)
            }
            RuleName::Cap => row.need("cap", self.cap).map(drop),
            _ => Ok(()),
        }
    }
}

columns! {
    /// One fold of one repeat.
    #[derive(Copy)]
    FoldKey {
        /// The repeat, from 0.
        repeat: usize = count,
        /// The fold, from 0.
        fold: usize = count,
        /// The rows trained on.
        train_rows: usize = count,
        /// The rows tested on.
        test_rows: usize = count,
    }
}
