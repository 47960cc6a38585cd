//! The credal chains' scores at each s.

use super::keys::{FoldKey, SettingKey};
use crate::tables::Error;
use crate::tables::columns::{Group, Table, columns, group};
use crate::tables::mean::mean;
use crate::tables::sheet::{Row, number, optional_share, text};

columns! {
    /// How a credal chain did.
    #[derive(Copy)]
    CredalScores {
        /// The share wrong among a row's decided labels.
        incorrectness: Option<f64> = optional_share,
        /// The share of labels decided.
        completeness: Option<f64> = optional_share,
        /// The share wrong once minimax has filled in the abstentions.
        minimax: Option<f64> = optional_share,
        /// The same where minimax compares probabilities as doubles.
        minimax_rounded: Option<f64> = optional_share,
        /// The share that the precise chain gets wrong.
        precise: Option<f64> = optional_share,
        /// The share of rows with any abstention.
        rows_with_abstention: Option<f64> = optional_share,
    }
}

columns! {
    /// A row of `credal-folds.csv`: one strategy at one s, on one fold.
    CredalFoldRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// How abstentions are passed along the chain.
        strategy: String = text,
        /// The imprecision.
        s: f64 = number,
        /// The fold.
        #[serde(flatten)]
        fold: FoldKey = group,
        /// The scores.
        #[serde(flatten)]
        scores: CredalScores = group,
    }
}

impl Table for CredalFoldRow {
    const FILE: &'static str = "credal-folds.csv";
}

columns! {
    /// A row of `credal.csv`: one strategy at one s, averaged over the folds.
    CredalRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// How abstentions are passed along the chain.
        strategy: String = text,
        /// The imprecision.
        s: f64 = number,
        /// The scores.
        #[serde(flatten)]
        scores: CredalScores = group,
    }
}

#[doc(hidden)]
impl CredalRow {
    /// The means of one setting, strategy and s over its folds, if there are any.
    pub fn mean_of(folds: &[CredalFoldRow]) -> Option<Self> {
        let first = folds.first()?;
        Some(Self {
            setting: first.setting.clone(),
            strategy: first.strategy.clone(),
            s: first.s,
            scores: CredalScores {
                incorrectness: mean(folds, |fold| fold.scores.incorrectness),
                completeness: mean(folds, |fold| fold.scores.completeness),
                minimax: mean(folds, |fold| fold.scores.minimax),
                minimax_rounded: mean(folds, |fold| fold.scores.minimax_rounded),
                precise: mean(folds, |fold| fold.scores.precise),
                rows_with_abstention: mean(folds, |fold| fold.scores.rows_with_abstention),
            },
        })
    }
}

impl Table for CredalRow {
    const FILE: &'static str = "credal.csv";

    fn parse(row: &Row<'_>) -> Result<Self, Error> {
        let parsed = Self::read(row)?;
        let scores = &parsed.scores;
        row.need("incorrectness", scores.incorrectness)?;
        row.need("completeness", scores.completeness)?;
        row.need("minimax", scores.minimax)?;
        row.need("minimax_rounded", scores.minimax_rounded)?;
        row.need("precise", scores.precise)?;
        Ok(parsed)
    }
}
