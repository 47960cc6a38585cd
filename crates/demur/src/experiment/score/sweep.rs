//! Every rule and frontier of one loss on one series's predictions.

use demur_decide::rule::Levels;
use demur_decide::{Bootstrap, Curve, Curves, ROW_EFFORTS, ReviewArea, Sweep, Swept};
use demur_report::tables::{
    BootstrapRow, EffortFoldRow, FoldCurve, FoldRow, FrontierFoldRow, FrontierRow, PointKey, ReviewAxis,
    RiskCoverageRow, RuleName, RuleScores, Samples, SizeRow, Statistic, mean_over_folds,
};
use rayon::prelude::*;

use super::predictions::{FoldPredictions, sweep_folds};
use super::subject::Subject;
use crate::Error;
use crate::experiment::scoring::Scoring;
use crate::experiment::tables::Tables;

/// `levels` has each fold's, for each rule. `bootstrap` is for a fixed split.
pub(super) fn score(
    subject: &Subject,
    scoring: &Scoring,
    predictions: &[FoldPredictions],
    levels: &[Vec<Levels>],
    bootstrap: Option<&Bootstrap>,
    tables: &mut Tables,
) -> Result<(), Error> {
    let (rules, with_influence) = (&scoring.rules(), bootstrap.is_some());
    let sweep = |at: usize| Sweep {
        rules,
        levels: &levels[at],
        with_matched: true,
        with_influence,
        ..scoring.sweep()
    };
    let by_fold = sweep_folds(subject, predictions, sweep)?;
    if let Some(bootstrap) = bootstrap {
        tables.bootstrap.extend(resampled(subject, scoring, &by_fold[0], bootstrap));
    }
    add_points(subject, scoring, &by_fold, tables)?;
    add_frontiers(subject, &scoring.key.loss, &by_fold, &levels[0], tables)?;
    add_efforts(subject, &scoring.key.loss, &by_fold, tables)
}

/// A mean over no rows is NaN, and an empty cell.
fn known(value: impl Into<Option<f64>>) -> Option<f64> {
    value.into().filter(|value| !value.is_nan())
}

fn add_points(
    subject: &Subject,
    scoring: &Scoring,
    by_fold: &[Swept],
    tables: &mut Tables,
) -> Result<(), Error> {
    let first = tables.folds.len();
    for (at, point) in scoring.points.iter().enumerate() {
        let mut sizes = vec![0; subject.series.data.labels.count() + 1];
        for (fold, swept) in subject.folds.iter().zip(by_fold) {
            let scores = &swept.scores[at];
            tables.folds.push(FoldRow {
                setting: subject.setting.clone(),
                loss: scoring.key.clone(),
                point: point.key.clone(),
                fold: fold.key,
                generalised_loss: known(scores.generalised_loss),
                scores: RuleScores {
                    decided_loss: known(scores.decided_loss),
                    expected_loss: known(scores.expected_loss),
                    abstention: known(scores.abstention),
                    rows_with_abstention: known(scores.rows_with_abstention),
                    incorrectness: known(scores.incorrectness),
                    completeness: known(1.0 - scores.abstention),
                    decided_loss_where_decided: known(scores.decided_loss_where_decided),
                },
            });
            for (sum, &rows) in sizes.iter_mut().zip(&scores.abstention_sizes) {
                *sum += rows as usize;
            }
        }

        // The baselines abstain on nothing, or on everything.
        if matches!(point.key.rule, RuleName::Mlc | RuleName::Abs) {
            continue;
        }
        for (abstained, rows) in sizes.into_iter().enumerate().filter(|&(_, rows)| rows > 0) {
            let (setting, loss, point) =
                (subject.setting.clone(), scoring.key.loss.clone(), point.key.clone());
            tables.abstention_sizes.push(SizeRow { setting, loss, point, abstained, rows });
        }
    }
    tables.summary.extend(mean_over_folds(&tables.folds[first..], &["rule", "sep_cost", "cap"])?);
    Ok(())
}

/// The rules that this loss can score.
fn traced<'a>(subject: &Subject, swept: &'a Swept) -> impl Iterator<Item = (RuleName, &'a Curves)> {
    let names = subject.series.rules.iter().map(|(name, _)| *name).chain([RuleName::Random]);
    names.zip(&swept.traced).filter_map(|(name, curves)| Some((name, curves.as_ref()?)))
}

/// Each rule's curve for each of the two reviewers.
fn curves<'a>(subject: &Subject, swept: &'a Swept) -> Vec<(RuleName, ReviewAxis, &'a Curve)> {
    let both = |(rule, own): (_, &'a Curves)| {
        [(rule, ReviewAxis::Labels, &own.labels), (rule, ReviewAxis::Rows, &own.rows)]
    };
    traced(subject, swept).flat_map(both).collect()
}

/// Each rule at each effort of opening a row.
fn efforts<'a>(subject: &Subject, swept: &'a Swept) -> Vec<(RuleName, f64, &'a ReviewArea)> {
    let own = traced(subject, swept)
        .flat_map(|(rule, own)| ROW_EFFORTS.map(|effort| (rule, effort, own.by_effort(effort))));
    let matched =
        ROW_EFFORTS.into_iter().zip(&swept.matched).map(|(effort, area)| (RuleName::Matched, effort, area));
    own.chain(matched).collect()
}

fn add_frontiers(
    subject: &Subject,
    loss: &str,
    by_fold: &[Swept],
    levels: &[Levels],
    tables: &mut Tables,
) -> Result<(), Error> {
    let by_fold: Vec<_> = by_fold.iter().map(|swept| curves(subject, swept)).collect();
    let has_costs = |rule| {
        subject.series.rules.iter().zip(levels).any(|((name, _), own)| *name == rule && own.have_costs())
    };
    let (mut points, mut risks) = (Vec::new(), Vec::new());
    for at in 0..by_fold[0].len() {
        for (fold, curves) in subject.folds.iter().zip(&by_fold) {
            let ((rule, axis, curve), setting, loss) = (curves[at], subject.setting.clone(), loss.to_owned());
            let has_costs = has_costs(rule);
            points.extend(curve.points.iter().map(|point| FrontierRow {
                setting: setting.clone(),
                loss: loss.clone(),
                rule,
                axis,
                share: point.share,
                decided_loss: known(point.decided_loss),
                abstention: known(point.abstention),
                rows_with_abstention: known(point.rows_with_abstention),
                cost: has_costs.then_some(point.cost),
                reviewed_loss: known(point.reviewed_loss),
                label_error: point.label_error,
                wrong_labels: point.wrong_labels,
                micro_f1_decided: point.micro_f1_decided,
                macro_f1_decided: point.macro_f1_decided,
                micro_f1_reviewed: point.micro_f1_reviewed,
                macro_f1_reviewed: point.macro_f1_reviewed,
            }));
            tables.frontier_folds.push(FrontierFoldRow {
                setting: setting.clone(),
                loss: loss.clone(),
                rule,
                axis,
                fold: fold.key,
                area: known(curve.area),
                at: FoldCurve(curve.points.iter().map(|point| known(point.decided_loss)).collect()),
                reviewed_loss: known(curve.reviewed_area),
                label_error: curve.aurc,
                wrong_labels: curve.augrc,
            });
            risks.push(RiskCoverageRow { setting, loss, rule, axis, aurc: curve.aurc, augrc: curve.augrc });
        }
    }
    tables.frontier.extend(mean_over_folds(&points, &["rule", "axis", "share"])?);
    tables.risk_coverage.extend(mean_over_folds(&risks, &["rule", "axis"])?);
    Ok(())
}

fn add_efforts(subject: &Subject, loss: &str, by_fold: &[Swept], tables: &mut Tables) -> Result<(), Error> {
    let first = tables.effort_folds.len();
    for (fold, swept) in subject.folds.iter().map(|fold| fold.key).zip(by_fold) {
        for (rule, row_effort, area) in efforts(subject, swept) {
            let (setting, loss, area) =
                (subject.setting.clone(), loss.to_owned(), known(area.at(row_effort)));
            tables.effort_folds.push(EffortFoldRow { setting, loss, rule, row_effort, fold, area });
        }
    }
    tables.effort.extend(mean_over_folds(&tables.effort_folds[first..], &["rule", "row_effort"])?);
    Ok(())
}

/// Every area and generalised loss of a fixed split, on each resample of its test rows.
fn resampled(
    subject: &Subject,
    scoring: &Scoring,
    swept: &Swept,
    bootstrap: &Bootstrap,
) -> Vec<BootstrapRow> {
    let row = |statistic, point, row_effort, estimate, influence: &[f64]| BootstrapRow {
        setting: subject.setting.clone(),
        loss: scoring.key.loss.clone(),
        statistic,
        point,
        row_effort,
        estimate,
        samples: Samples(bootstrap.resample(estimate, influence).to_vec()),
    };
    let area_row = |statistic, rule, area: &ReviewArea, row_effort: Option<f64>| {
        let (point, effort) = (PointKey { rule, ..PointKey::default() }, row_effort.unwrap_or(0.0));
        row(statistic, point, row_effort, area.at(effort), &area.influence(effort))
    };
    let by_effort = efforts(subject, swept).into_par_iter();
    let by_effort =
        by_effort.map(|(rule, effort, area)| area_row(Statistic::Effort, rule, area, Some(effort)));
    let by_rows = curves(subject, swept).into_par_iter().filter(|(_, axis, _)| *axis == ReviewAxis::Rows);
    let by_rows = by_rows.map(|(rule, _, curve)| area_row(Statistic::Rows, rule, &curve.by_effort, None));
    let by_cost = scoring.points.par_iter().zip(&swept.scores).map(|(point, scores)| {
        row(Statistic::GeneralisedLoss, point.key.clone(), None, scores.generalised_loss, &scores.influence)
    });
    by_effort.chain(by_rows).chain(by_cost).filter(|row| !row.estimate.is_nan()).collect()
}
