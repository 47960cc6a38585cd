//! Each rule's scores at each cost, and the credal chains' at each s.

use super::keys::{FoldKey, LossKey, PointKey, SettingKey};
use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::row::Row;

columns! {
    /// What goes with a generalised loss.
    #[derive(Copy)]
    RuleScores {
        /// The loss without the penalty.
        decided_loss: Option<f64>,
        /// The generalised loss that the probabilities promised.
        expected_loss: Option<f64>,
        abstention: Option<f64> = Row::share,
        rows_with_abstention: Option<f64> = Row::share,
        /// The share wrong among a row's decided labels.
        incorrectness: Option<f64> = Row::share,
        /// The share of labels decided.
        completeness: Option<f64> = Row::share,
        /// `decided_loss` over the rows with a decision alone, since a row that decides nothing loses nothing.
        decided_loss_where_decided: Option<f64>,
    }

    /// One rule at one cost, on one fold.
    FoldRow in "folds.csv", checked by check_fold {
        setting: SettingKey,
        loss: LossKey,
        point: PointKey,
        fold: FoldKey,
        /// The loss with the penalty. There is none if all the fold's test labels are missing.
        generalised_loss: Option<f64> = Row::number_or_empty,
        scores: RuleScores,
    }

    /// One rule at one cost, averaged over the folds.
    SummaryRow in "summary.csv", checked by check_summary {
        setting: SettingKey,
        loss: LossKey,
        point: PointKey,
        generalised_loss: Option<f64> = Row::number_or_empty,
        /// Its standard deviation over the folds.
        sd: Option<f64>,
        scores: RuleScores,
    }

    /// How many test rows, over all folds, have one number of abstentions.
    SizeRow in "abstention-sizes.csv", checked by check_size {
        setting: SettingKey,
        loss: String,
        point: PointKey,
        abstained: usize,
        rows: usize,
    }

    /// How many of a loss's points stay behind when the probabilities are scored again.
    ///
    /// A point is a penalty at a cost. It is behind if its generalised loss is over 1 % above the better
    /// of MLC's and ABS's.
    DiagnosisRow in "diagnosis.csv" {
        setting: SettingKey,
        loss: String,
        /// The test rows that were scored again.
        rows: usize,
        points: usize,
        behind: usize,
        /// Those that are behind after Platt's calibration.
        recalibrated: usize,
        /// Those that are behind with the joint calibrator, if that was tried.
        joint: Option<usize>,
        /// Those that are behind when the labels are drawn from the probabilities: the work of chance.
        control: usize,
        /// The share of the rows whose set of labels another row has too. The joint calibrator learns dependence from these.
        repeated_sets: Option<f64> = Row::share,
    }

    #[derive(Copy)]
    CredalScores {
        incorrectness: Option<f64> = Row::share,
        completeness: Option<f64> = Row::share,
        /// The share wrong once minimax has filled in the abstentions.
        minimax: Option<f64> = Row::share,
        /// The same where minimax compares probabilities as doubles.
        minimax_rounded: Option<f64> = Row::share,
        /// The share that the precise chain gets wrong.
        precise: Option<f64> = Row::share,
        rows_with_abstention: Option<f64> = Row::share,
    }

    /// One strategy at one s, on one fold.
    CredalFoldRow in "credal-folds.csv" {
        setting: SettingKey,
        strategy: String,
        s: f64,
        fold: FoldKey,
        scores: CredalScores,
    }

    /// One strategy at one s, averaged over the folds.
    CredalRow in "credal.csv", checked by check_credal {
        setting: SettingKey,
        strategy: String,
        s: f64,
        scores: CredalScores,
    }
}

fn check_fold(fold: &FoldRow, row: &Row<'_>) -> Result<(), Error> {
    fold.generalised_loss
        .map_or(Ok(()), |_| row.need_all([fold.point.place(), ("abstention", fold.scores.abstention)]))
}

/// A row with a loss is a point of two curves, so it needs its cost and its abstention.
fn check_summary(mean: &SummaryRow, row: &Row<'_>) -> Result<(), Error> {
    mean.generalised_loss
        .map_or(Ok(()), |_| row.need_all([mean.point.place(), ("abstention", mean.scores.abstention)]))
}

fn check_size(size: &SizeRow, row: &Row<'_>) -> Result<(), Error> {
    row.need_all(size.point.rule.has_costs().then(|| size.point.place()))
}

fn check_credal(CredalRow { scores, .. }: &CredalRow, row: &Row<'_>) -> Result<(), Error> {
    row.need_all([("incorrectness", scores.incorrectness), ("completeness", scores.completeness)])?;
    row.need_all([
        ("minimax", scores.minimax),
        ("minimax_rounded", scores.minimax_rounded),
        ("precise", scores.precise),
    ])
}
