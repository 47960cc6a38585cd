//! Exact frontiers: how a rule does at each share of review, with its outcomes joined by straight lines.

use std::sync::LazyLock;

use super::keys::{FoldKey, SettingKey};
use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::names::{ReviewAxis, RuleName};
use crate::tables::row::{Cells, Row, optional_number, optional_share, share, text};

/// A frontier is given at each whole percent.
const SHARES: usize = 101;

static CURVE_COLUMNS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..SHARES).map(|percent| format!("at_{percent}")).collect());

columns! {
    /// One rule at one share of review, averaged over the folds.
    FrontierRow in "frontier.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// A penalty, another rule, or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// What the share is of.
        axis: ReviewAxis = ReviewAxis::read,
        /// The share that goes to review.
        share: f64 = share,
        /// The loss on the decided labels.
        decided_loss: Option<f64> = optional_number,
        /// The share of labels that goes to review.
        abstention: Option<f64> = optional_share,
        /// The share of rows that does.
        rows_with_abstention: Option<f64> = optional_share,
        /// The lowest constant in the penalty's own formula that keeps to the share.
        cost: Option<f64> = optional_number,
        /// The loss on all labels, once the reviewed ones are filled in from the truth.
        reviewed_loss: Option<f64> = optional_number,
        /// The share of the decided labels that is wrong.
        label_error: Option<f64> = optional_share,
        /// The share of all labels that is decided and wrong.
        wrong_labels: Option<f64> = optional_share,
        /// Micro F1 on the decided labels.
        micro_f1_decided: Option<f64> = optional_share,
        /// Macro F1 on the decided labels.
        macro_f1_decided: Option<f64> = optional_share,
        /// Micro F1 after review.
        micro_f1_reviewed: Option<f64> = optional_share,
        /// Macro F1 after review.
        macro_f1_reviewed: Option<f64> = optional_share,
    }
}

/// The loss on the decided labels at the shares 0, 0.01 … 1. In a table, these are the columns `at_0` to `at_100`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoldCurve(pub Vec<Option<f64>>);

impl FoldCurve {
    /// The loss at this percentage of review.
    pub fn at(&self, percent: usize) -> Option<f64> {
        *self.0.get(percent)?
    }

    fn read(row: &Row<'_>, _field: &str) -> Result<Self, Error> {
        CURVE_COLUMNS.iter().map(|name| optional_number(row, name)).collect::<Result<_, _>>().map(Self)
    }
}

impl Columns for FoldCurve {
    fn add_cells<'a>(&'a self, _: &'static str, cells: &mut Cells<'a>) {
        for (percent, name) in CURVE_COLUMNS.iter().enumerate() {
            self.0.get(percent).unwrap_or(&None).add_cells(name, cells);
        }
    }
}

columns! {
    /// One fold's whole frontier. A row for each share would be ten times the size.
    FrontierFoldRow in "frontier-folds.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The loss's name.
        loss: String = text,
        /// A penalty, another rule, or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// What the shares are of.
        axis: ReviewAxis = ReviewAxis::read,
        /// The fold.
        fold: FoldKey = FoldKey::read,
        /// The exact area under the loss on the decided labels, which is its mean over all shares.
        area: Option<f64> = optional_number,
        /// The frontier.
        at: FoldCurve = FoldCurve::read,
        /// The area under the loss after review, by which rules are compared.
        reviewed_loss: Option<f64> = optional_number,
        /// The area under [`FrontierRow::label_error`]: the fold's AURC.
        label_error: Option<f64> = optional_share,
        /// The area under [`FrontierRow::wrong_labels`]: the fold's AUGRC.
        wrong_labels: Option<f64> = optional_share,
    }
}

columns! {
    /// The areas under one rule's risk–coverage curves, averaged over the folds.
    RiskCoverageRow in "risk-coverage.csv" {
        /// What was trained.
        setting: SettingKey = SettingKey::read,
        /// The name of the loss that the rule decides by.
        loss: String = text,
        /// A penalty, another rule, or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// What the coverage is of.
        axis: ReviewAxis = ReviewAxis::read,
        /// The area under the share of the decided labels that is wrong.
        aurc: Option<f64> = optional_share,
        /// The area under the share of all labels that is decided and wrong.
        augrc: Option<f64> = optional_share,
    }
}
