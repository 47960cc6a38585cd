//! Each rule's scores at each cost.

use super::keys::{FoldKey, LossKey, PointKey, SettingKey};
use crate::Error;
use crate::tables::columns::columns;
use crate::tables::row::{Row, count, number_or_empty, optional_number, optional_share, text};

columns! {
    /// What goes with a generalised loss.
    #[derive(Copy)]
    RuleScores {
        /// The loss without the penalty.
        decided_loss: Option<f64> = optional_number,
        /// The generalised loss that the probabilities promised.
        expected_loss: Option<f64> = optional_number,
        /// The share of labels left for review.
        abstention: Option<f64> = optional_share,
        /// The share of rows with any abstention.
        rows_with_abstention: Option<f64> = optional_share,
        /// The share wrong among a row's decided labels.
        incorrectness: Option<f64> = optional_share,
        /// The share of labels decided.
        completeness: Option<f64> = optional_share,
        /// `decided_loss` over the rows with a decision alone, since a row that decides nothing loses nothing.
        decided_loss_where_decided: Option<f64> = optional_number,
    }
}

columns! {
    /// One rule at one cost, on one fold.
    FoldRow in "folds.csv", checked by check_fold {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss.
        loss: LossKey = LossKey::read,
        /// The rule and its cost.
        point: PointKey = PointKey::read,
        /// The fold.
        fold: FoldKey = FoldKey::read,
        /// The loss with the penalty. There is none if all the fold's test labels are missing.
        generalised_loss: Option<f64> = number_or_empty,
        /// The other scores.
        scores: RuleScores = RuleScores::read,
    }
}

columns! {
    /// One rule at one cost, averaged over the folds.
    SummaryRow in "summary.csv", checked by check_summary {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss.
        loss: LossKey = LossKey::read,
        /// The rule and its cost.
        point: PointKey = PointKey::read,
        /// The loss with the penalty.
        generalised_loss: Option<f64> = number_or_empty,
        /// Its standard deviation over the folds.
        sd: Option<f64> = optional_number,
        /// The other scores.
        scores: RuleScores = RuleScores::read,
    }
}

fn check_fold(fold: &FoldRow, row: &Row<'_>) -> Result<(), Error> {
    fold.generalised_loss.map_or(Ok(()), |_| check_scored(row, &fold.point, &fold.scores))
}

fn check_summary(mean: &SummaryRow, row: &Row<'_>) -> Result<(), Error> {
    mean.generalised_loss.map_or(Ok(()), |_| check_scored(row, &mean.point, &mean.scores))
}

/// A row with a loss is a point of two curves, so it needs its cost and its abstention.
fn check_scored(row: &Row<'_>, point: &PointKey, scores: &RuleScores) -> Result<(), Error> {
    point.check(row)?;
    row.need("abstention", scores.abstention).map(drop)
}

columns! {
    /// How many test rows have one number of abstentions.
    SizeRow in "abstention-sizes.csv", checked by check_size {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// The rule and its cost.
        point: PointKey = PointKey::read,
        /// The number of abstentions.
        abstained: usize = count,
        /// The number of rows, over all folds.
        rows: usize = count,
    }
}

fn check_size(size: &SizeRow, row: &Row<'_>) -> Result<(), Error> {
    if size.point.rule.has_costs() { size.point.check(row) } else { Ok(()) }
}
