//! Each rule's scores at each cost.

use super::keys::{FoldKey, LossKey, PointKey, SettingKey};
use crate::tables::Error;
use crate::tables::columns::{Group, Table, columns, group};
use crate::tables::mean::{known, mean, sd};
use crate::tables::names::RuleName;
use crate::tables::sheet::{Row, count, optional_number, optional_share, text};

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
    /// A row of `folds.csv`: one rule at one cost, on one fold.
    FoldRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// The loss.
        #[serde(flatten)]
        loss: LossKey = group,
        /// The rule and its cost.
        #[serde(flatten)]
        point: PointKey = group,
        /// The fold.
        #[serde(flatten)]
        fold: FoldKey = group,
        /// The loss with the penalty. There is none if all the fold's test labels are missing.
        generalised_loss: Option<f64> = optional_number,
        /// The other scores.
        #[serde(flatten)]
        scores: RuleScores = group,
    }
}

#[doc(hidden)]
impl FoldRow {
    /// The row for a rule's scores on a fold.
    pub fn new(
        setting: SettingKey,
        loss: LossKey,
        point: PointKey,
        fold: FoldKey,
        of: &demur_decide::Scores,
    ) -> Self {
        let scores = RuleScores {
            decided_loss: known(of.decided_loss),
            expected_loss: known(of.expected_loss),
            abstention: known(of.abstention),
            rows_with_abstention: known(of.rows_with_abstention),
            incorrectness: known(of.incorrectness),
            completeness: known(of.completeness()),
            decided_loss_where_decided: known(of.decided_loss_where_decided),
        };
        Self { setting, loss, point, fold, generalised_loss: known(of.generalised_loss), scores }
    }
}

impl Table for FoldRow {
    const FILE: &'static str = "folds.csv";

    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        row.need_column("generalised_loss")?;
        let parsed = Self::read(row)?;
        if parsed.generalised_loss.is_some() {
            check_scored(row, &parsed.point, &parsed.scores)?;
        }
        Ok(parsed)
    }
}

columns! {
    /// A row of `summary.csv`: one rule at one cost, averaged over the folds.
    SummaryRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// The loss.
        #[serde(flatten)]
        loss: LossKey = group,
        /// The rule and its cost.
        #[serde(flatten)]
        point: PointKey = group,
        /// The loss with the penalty.
        generalised_loss: Option<f64> = optional_number,
        /// Its standard deviation over the folds.
        sd: Option<f64> = optional_number,
        /// The other scores.
        #[serde(flatten)]
        scores: RuleScores = group,
    }
}

#[doc(hidden)]
impl SummaryRow {
    /// The means of one setting, loss and point over its folds, if there are any.
    pub fn mean_of(folds: &[FoldRow]) -> Option<Self> {
        let first = folds.first()?;
        Some(Self {
            setting: first.setting.clone(),
            loss: first.loss.clone(),
            point: first.point.clone(),
            generalised_loss: mean(folds, |fold| fold.generalised_loss),
            sd: sd(folds, |fold| fold.generalised_loss),
            scores: RuleScores {
                decided_loss: mean(folds, |fold| fold.scores.decided_loss),
                expected_loss: mean(folds, |fold| fold.scores.expected_loss),
                abstention: mean(folds, |fold| fold.scores.abstention),
                rows_with_abstention: mean(folds, |fold| fold.scores.rows_with_abstention),
                incorrectness: mean(folds, |fold| fold.scores.incorrectness),
                completeness: mean(folds, |fold| fold.scores.completeness),
                decided_loss_where_decided: mean(folds, |fold| fold.scores.decided_loss_where_decided),
            },
        })
    }
}

impl Table for SummaryRow {
    const FILE: &'static str = "summary.csv";

    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        row.need_column("generalised_loss")?;
        let parsed = Self::read(row)?;
        if parsed.generalised_loss.is_some() {
            check_scored(row, &parsed.point, &parsed.scores)?;
        }
        Ok(parsed)
    }
}

/// A row with a loss is a point of two curves, so it needs its cost and its abstention.
fn check_scored(row: &Row<'_>, point: &PointKey, scores: &RuleScores) -> Result<(), Error> {
    point.check(row)?;
    row.need("abstention", scores.abstention).map(drop)
}

columns! {
    /// A row of `abstention-sizes.csv`: how many test rows have one number of abstentions.
    SizeRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// The loss's name.
        loss: String = text,
        /// The rule and its cost.
        #[serde(flatten)]
        point: PointKey = group,
        /// The number of abstentions.
        abstained: usize = count,
        /// The number of rows, over all folds.
        rows: usize = count,
    }
}

impl Table for SizeRow {
    const FILE: &'static str = "abstention-sizes.csv";

    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        let parsed = Self::read(row)?;
        if let RuleName::Penalty(_) = parsed.point.rule {
            parsed.point.check(row)?;
        }
        Ok(parsed)
    }
}
