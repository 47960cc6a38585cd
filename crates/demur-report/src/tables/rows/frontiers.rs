//! Exact frontiers: how a rule does at each share of review, with its outcomes joined by straight lines.

use std::sync::LazyLock;

use demur_decide::Bootstrap;

use super::keys::{FoldKey, PointKey, SettingKey};
use crate::Error;
use crate::tables::columns::{Columns, columns};
use crate::tables::names::{ReviewAxis, RuleName, Statistic};
use crate::tables::row::{Cells, Row};

columns! {
    /// One rule at one share of review, averaged over the folds.
    FrontierRow in "frontier.csv" {
        setting: SettingKey,
        loss: String,
        rule: RuleName,
        axis: ReviewAxis,
        share: f64 = Row::needed_share,
        decided_loss: Option<f64>,
        abstention: Option<f64> = Row::share,
        rows_with_abstention: Option<f64> = Row::share,
        /// The lowest constant in the penalty's own formula that keeps to the share.
        cost: Option<f64>,
        /// The loss on all labels, once the reviewed ones are filled in from the truth.
        reviewed_loss: Option<f64>,
        /// The share of the decided labels that is wrong.
        label_error: Option<f64> = Row::share,
        /// The share of all labels that is decided and wrong.
        wrong_labels: Option<f64> = Row::share,
        micro_f1_decided: Option<f64> = Row::share,
        macro_f1_decided: Option<f64> = Row::share,
        micro_f1_reviewed: Option<f64> = Row::share,
        macro_f1_reviewed: Option<f64> = Row::share,
    }

    /// One fold's whole frontier. A row for each share would be ten times the size.
    FrontierFoldRow in "frontier-folds.csv" {
        setting: SettingKey,
        loss: String,
        rule: RuleName,
        axis: ReviewAxis,
        fold: FoldKey,
        /// The exact area under the loss on the decided labels, which is its mean over all shares.
        area: Option<f64>,
        at: FoldCurve,
        /// This and the next two are the areas under the columns of `frontier.csv` with their names.
        reviewed_loss: Option<f64>,
        label_error: Option<f64> = Row::share,
        wrong_labels: Option<f64> = Row::share,
    }

    /// The areas under `label_error` and `wrong_labels`, averaged over the folds.
    RiskCoverageRow in "risk-coverage.csv" {
        setting: SettingKey,
        loss: String,
        rule: RuleName,
        axis: ReviewAxis,
        aurc: Option<f64> = Row::share,
        augrc: Option<f64> = Row::share,
    }

    /// The area under the loss after review, for a reviewer who answers what is asked, averaged over the folds.
    EffortRow in "effort.csv" {
        setting: SettingKey,
        loss: String,
        rule: RuleName,
        /// The time that opening a row takes, over that of answering all its labels.
        row_effort: f64,
        area: Option<f64> = Row::number_or_empty,
    }

    /// An [`EffortRow`] of one fold.
    EffortFoldRow in "effort-folds.csv" {
        setting: SettingKey,
        loss: String,
        rule: RuleName,
        row_effort: f64,
        fold: FoldKey,
        area: Option<f64> = Row::number_or_empty,
    }

    /// One result on a fixed split, which has no folds to show its spread: on the test rows, and on each resample of
    /// them. A data set's rows all share their resamples.
    BootstrapRow in "bootstrap.csv" {
        setting: SettingKey,
        loss: String,
        statistic: Statistic,
        /// The rule, with its cost if the result is a generalised loss.
        point: PointKey,
        /// For [`Statistic::Effort`].
        row_effort: Option<f64>,
        estimate: f64,
        samples: Samples,
    }
}

/// Defines a list whose values are columns, each named by a prefix and a number.
macro_rules! numbered_columns {
    ($($(#[$about:meta])* $name:ident($value:ty) = $prefix:literal, $numbers:expr;)*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name(pub Vec<$value>);

        const _: () = {
            static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| $numbers.map(|at| format!("{}{at}", $prefix)).collect());

            impl Columns for $name {
                fn read(row: &Row<'_>, _: &str) -> Result<Self, Error> {
                    NAMES.iter().map(|name| Columns::read(row, name)).collect::<Result<_, _>>().map(Self)
                }

                fn add_cells<'a>(&'a self, _: &'static str, cells: &mut Cells<'a>) {
                    self.0.iter().zip(&*NAMES).for_each(|(value, name)| value.add_cells(name, cells));
                }
            }
        };
    )*};
}

numbered_columns! {
    /// The loss on the decided labels at each whole percent of review.
    FoldCurve(Option<f64>) = "at_", (0..=100);
    /// A result on each resample.
    Samples(f64) = "sample_", (1..=Bootstrap::SAMPLES);
}
