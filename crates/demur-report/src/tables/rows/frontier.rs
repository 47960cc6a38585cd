//! Exact frontiers: the loss on the decided labels against the share that goes to review.

use std::sync::LazyLock;

use demur_decide::{Curve, Frontier};
use serde::{Serialize, Serializer};

use super::keys::{FoldKey, SettingKey};
use crate::tables::Error;
use crate::tables::columns::{Cells, Table, Writer, columns, group};
use crate::tables::mean::{known, mean};
use crate::tables::names::{ReviewAxis, RuleName};
use crate::tables::sheet::{Row, optional_number, optional_share, share, text};

/// A frontier is given at each whole percent.
const SHARES: usize = 101;

static CURVE_COLUMNS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..SHARES).map(|percent| format!("at_{percent}")).collect());

columns! {
    /// A row of `frontier.csv`: what the lowest cost that keeps to a share of review does, averaged over the folds.
    FrontierRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// The loss's name.
        loss: String = text,
        /// A penalty, or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// What the share is of.
        axis: ReviewAxis = ReviewAxis::read,
        /// The most that may go to review.
        share: f64 = share,
        /// The loss on the decided labels.
        decided_loss: Option<f64> = optional_number,
        /// The share of labels that does go to review.
        abstention: Option<f64> = optional_share,
        /// The share of rows that does.
        rows_with_abstention: Option<f64> = optional_share,
        /// The constant in the penalty's own formula.
        cost: Option<f64> = optional_number,
    }
}

#[doc(hidden)]
impl FrontierRow {
    /// The rows of one penalty's frontiers on one axis, averaged over the folds.
    pub fn means_of(setting: &SettingKey, loss: &str, axis: ReviewAxis, folds: &[&Frontier]) -> Vec<Self> {
        let Some(first) = folds.first() else { return Vec::new() };
        let row = |at: usize| {
            let points: Vec<_> = folds.iter().map(|fold| curve(fold, axis).points[at]).collect();
            Self {
                setting: setting.clone(),
                loss: loss.to_owned(),
                rule: RuleName::Penalty(first.penalty),
                axis,
                share: points[0].share,
                decided_loss: mean(&points, |point| known(point.decided_loss)),
                abstention: mean(&points, |point| known(point.abstention)),
                rows_with_abstention: mean(&points, |point| known(point.rows_with_abstention)),
                cost: mean(&points, |point| known(point.cost)),
            }
        };
        (0..SHARES).map(row).collect()
    }

    /// The same for whole rows left at random, which is the same line for every penalty's frontiers.
    pub fn random(setting: &SettingKey, loss: &str, axis: ReviewAxis, folds: &[&Frontier]) -> Vec<Self> {
        let mut rows = Self::means_of(setting, loss, axis, folds);
        for row in &mut rows {
            row.rule = RuleName::Random;
            row.decided_loss = mean(folds, |fold| known(fold.random_loss(row.share)));
            row.abstention = Some(row.share);
            row.rows_with_abstention = Some(row.share);
            row.cost = None;
        }
        rows
    }
}

impl Table for FrontierRow {
    const FILE: &'static str = "frontier.csv";
}

/// The loss on the decided labels at the shares 0, 0.01 … 1. In a table, these are the columns `at_0` to `at_100`.
#[derive(Clone, Debug, PartialEq)]
pub struct FoldCurve(Vec<Option<f64>>);

impl FoldCurve {
    /// The loss at this percentage of review.
    pub fn at(&self, percent: usize) -> Option<f64> {
        *self.0.get(percent)?
    }

    fn read(row: &Row<'_>, _field: &str) -> Result<Self, Error> {
        CURVE_COLUMNS.iter().map(|name| optional_number(row, name)).collect::<Result<_, _>>().map(Self)
    }
}

impl Default for FoldCurve {
    fn default() -> Self {
        Self(vec![None; SHARES])
    }
}

impl Serialize for FoldCurve {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(CURVE_COLUMNS.iter().zip(&self.0))
    }
}

impl Cells for FoldCurve {
    fn write(&self, _: &'static str, writer: &mut Writer) {
        for (loss, name) in self.0.iter().zip(CURVE_COLUMNS.iter()) {
            loss.write(name, writer);
        }
    }
}

columns! {
    /// A row of `frontier-folds.csv`: one fold's whole frontier. A row for each share would be ten times the size.
    FrontierFoldRow {
        /// What was trained.
        #[serde(flatten)]
        setting: SettingKey = group,
        /// The loss's name.
        loss: String = text,
        /// A penalty, or [`RuleName::Random`].
        rule: RuleName = RuleName::read,
        /// What the shares are of.
        axis: ReviewAxis = ReviewAxis::read,
        /// The fold.
        #[serde(flatten)]
        fold: FoldKey = group,
        /// The exact area under the frontier, which is its mean over all shares.
        area: Option<f64> = optional_number,
        /// The frontier.
        #[serde(flatten)]
        at: FoldCurve = FoldCurve::read,
    }
}

#[doc(hidden)]
impl FrontierFoldRow {
    /// The row for a penalty's frontier on one fold and axis.
    pub fn new(
        setting: &SettingKey,
        loss: &str,
        axis: ReviewAxis,
        fold: FoldKey,
        frontier: &Frontier,
    ) -> Self {
        let curve = curve(frontier, axis);
        Self {
            setting: setting.clone(),
            loss: loss.to_owned(),
            rule: RuleName::Penalty(frontier.penalty),
            axis,
            fold,
            area: known(curve.area),
            at: FoldCurve(curve.points.iter().map(|point| known(point.decided_loss)).collect()),
        }
    }

    /// The same for whole rows left at random.
    pub fn random(
        setting: &SettingKey,
        loss: &str,
        axis: ReviewAxis,
        fold: FoldKey,
        frontier: &Frontier,
    ) -> Self {
        let losses =
            curve(frontier, axis).points.iter().map(|point| known(frontier.random_loss(point.share)));
        Self {
            rule: RuleName::Random,
            area: known(frontier.random_area()),
            at: FoldCurve(losses.collect()),
            ..Self::new(setting, loss, axis, fold, frontier)
        }
    }
}

impl Table for FrontierFoldRow {
    const FILE: &'static str = "frontier-folds.csv";
}

fn curve(frontier: &Frontier, axis: ReviewAxis) -> &Curve {
    match axis {
        ReviewAxis::Labels => &frontier.labels,
        ReviewAxis::Rows => &frontier.rows,
    }
}
