//! The credal chains' scores at each s.

use super::keys::{FoldKey, SettingKey};
use crate::Error;
use crate::tables::columns::columns;
use crate::tables::row::{Row, number, optional_share, text};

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
    /// One strategy at one s, on one fold.
    CredalFoldRow in "credal-folds.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// How abstentions are passed along the chain.
        strategy: String = text,
        /// The imprecision.
        s: f64 = number,
        /// The fold.
        fold: FoldKey = FoldKey::read,
        /// The scores.
        scores: CredalScores = CredalScores::read,
    }
}

columns! {
    /// One strategy at one s, averaged over the folds.
    CredalRow in "credal.csv", checked by check_scores {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// How abstentions are passed along the chain.
        strategy: String = text,
        /// The imprecision.
        s: f64 = number,
        /// The scores.
        scores: CredalScores = CredalScores::read,
    }
}

fn check_scores(CredalRow { scores, .. }: &CredalRow, row: &Row<'_>) -> Result<(), Error> {
    row.need("incorrectness", scores.incorrectness)?;
    row.need("completeness", scores.completeness)?;
    row.need("minimax", scores.minimax)?;
    row.need("minimax_rounded", scores.minimax_rounded)?;
    row.need("precise", scores.precise).map(drop)
}
