//! Every rule and frontier of one loss on one series's predictions.

use demur_decide::{PenaltyKind, Swept};
use demur_report::tables::{
    FoldRow, FrontierFoldRow, FrontierRow, ReviewAxis, RuleName, SizeRow, SummaryRow,
};
use rayon::prelude::*;

use super::predictions::FoldPredictions;
use super::subject::Subject;
use crate::Error;
use crate::experiment::rules::Scoring;
use crate::experiment::tables::Tables;

pub(super) fn score(
    subject: &Subject,
    scoring: &Scoring,
    predictions: &[FoldPredictions],
    tables: &mut Tables,
) -> Result<(), Error> {
    // A frontier needs no costs, so every run has each penalty's, whichever its config sweeps.
    let sweep = scoring.sweep().rules(&scoring.rules()).frontiers(PenaltyKind::ALL);
    let by_fold = subject.folds().par_iter().zip(predictions);
    let by_fold =
        by_fold.map(|(fold, predictions)| predictions.sweep(sweep.clone(), &subject.test_labels(fold)));
    let by_fold: Vec<Swept> = by_fold.collect::<Result<_, _>>()?;
    add_points(subject, scoring, &by_fold, tables);
    add_frontiers(subject, &scoring.key.loss, &by_fold, tables);
    Ok(())
}

fn add_points(subject: &Subject, scoring: &Scoring, by_fold: &[Swept], tables: &mut Tables) {
    for (at, point) in scoring.points.iter().enumerate() {
        let first = tables.folds.len();
        let mut sizes = vec![0; subject.labels().count() + 1];
        for (fold, swept) in subject.folds().iter().zip(by_fold) {
            let (setting, loss, scores) = (subject.setting.clone(), scoring.key.clone(), &swept.scores[at]);
            tables.folds.push(FoldRow::new(setting, loss, point.key.clone(), subject.fold_key(fold), scores));
            for (sum, &rows) in sizes.iter_mut().zip(&scores.abstention_sizes) {
                *sum += rows as usize;
            }
        }
        tables.summary.extend(SummaryRow::mean_of(&tables.folds[first..]));

        // The baselines abstain on nothing, or on everything.
        if matches!(point.key.rule, RuleName::Mlc | RuleName::Abs) {
            continue;
        }
        for (abstained, rows) in sizes.into_iter().enumerate().filter(|&(_, rows)| rows > 0) {
            let mut row = SizeRow::default();
            row.setting = subject.setting.clone();
            row.loss = scoring.key.loss.clone();
            row.point = point.key.clone();
            row.abstained = abstained;
            row.rows = rows;
            tables.abstention_sizes.push(row);
        }
    }
}

fn add_frontiers(subject: &Subject, loss: &str, by_fold: &[Swept], tables: &mut Tables) {
    let setting = &subject.setting;
    let of_penalty = |at: usize| by_fold.iter().map(|swept| &swept.frontiers[at]).collect::<Vec<_>>();
    let keys: Vec<_> = subject.folds().iter().map(|fold| subject.fold_key(fold)).collect();
    for frontiers in (0..PenaltyKind::ALL.len()).map(of_penalty) {
        for axis in ReviewAxis::ALL {
            tables.frontier.extend(FrontierRow::means_of(setting, loss, axis, &frontiers));
            for (&key, frontier) in keys.iter().zip(&frontiers) {
                tables.frontier_folds.push(FrontierFoldRow::new(setting, loss, axis, key, frontier));
            }
        }
    }
    let frontiers = of_penalty(0);
    for axis in ReviewAxis::ALL {
        tables.frontier.extend(FrontierRow::random(setting, loss, axis, &frontiers));
        for (&key, frontier) in keys.iter().zip(&frontiers) {
            tables.frontier_folds.push(FrontierFoldRow::random(setting, loss, axis, key, frontier));
        }
    }
}
