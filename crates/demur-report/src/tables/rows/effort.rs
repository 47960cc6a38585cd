//! The area under the loss after review, for a reviewer who answers what is asked but takes time to open a row.

use super::keys::{FoldKey, SettingKey};
use crate::tables::columns::columns;
use crate::tables::names::RuleName;
use crate::tables::row::{number, number_or_empty, text};

columns! {
    /// One rule at one effort, averaged over the folds.
    EffortRow in "effort.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// A penalty, another rule, [`RuleName::Matched`] or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// The time that opening a row takes, over that of answering all its labels.
        row_effort: f64 = number,
        /// The area, on the loss's own scale.
        area: Option<f64> = number_or_empty,
    }
}

columns! {
    /// An [`EffortRow`] of one fold.
    EffortFoldRow in "effort-folds.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// The rule.
        rule: RuleName = RuleName::read,
        /// The effort of opening a row.
        row_effort: f64 = number,
        /// The fold.
        fold: FoldKey = FoldKey::read,
        /// The area.
        area: Option<f64> = number_or_empty,
    }
}
