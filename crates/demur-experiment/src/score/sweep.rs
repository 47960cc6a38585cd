//! Every rule of one loss on one series's probabilities.

use demur_decide::Scores;
use ndarray::Array2;
use rayon::prelude::*;

use super::{Setting, Tables};
use crate::Error;
use crate::rules::Scoring;
use crate::tables::Cell;

pub(super) fn score(
    setting: &Setting,
    scoring: &Scoring,
    probabilities: &[Array2<f64>],
    tables: &mut Tables,
) -> Result<(), Error> {
    let (folds, labels) = (&setting.data.folds, setting.data.labels());
    let rules: Vec<_> = scoring.points.iter().map(|point| point.rule.clone()).collect();
    let by_fold = folds.par_iter().zip(probabilities).map(|(fold, probabilities)| {
        demur_decide::sweep(probabilities.view(), labels.select(&fold.test).values(), &scoring.loss, &rules)
    });
    let by_fold: Vec<Vec<Scores>> = by_fold.collect::<Result<_, _>>()?;

    let zero_division =
        scoring.loss.zero_division().map(|value| usize::from(value == demur_decide::ZeroDivision::One));
    for (at, point) in scoring.points.iter().enumerate() {
        let rule = [
            ("loss", scoring.name.as_str().into()),
            ("measure", scoring.measure.as_str().into()),
            ("zero_division", Cell::Count(zero_division)),
            ("labels", labels.count().into()),
            ("rule", point.name.into()),
            ("sep_cost", point.sep_cost.into()),
            ("cost", point.cost.into()),
            ("cap", Cell::Count(point.cap)),
        ];
        let mut sizes = vec![0; labels.count() + 1];
        for (fold, scores) in folds.iter().zip(by_fold.iter().map(|scores| &scores[at])) {
            let figures = [
                ("generalised_loss", scores.generalised_loss.into()),
                ("decided_loss", scores.decided_loss.into()),
                ("expected_loss", scores.expected_loss.into()),
                ("abstention", scores.abstention.into()),
                ("rows_with_abstention", scores.rows_with_abstention.into()),
                ("incorrectness", scores.incorrectness.into()),
                ("completeness", scores.completeness().into()),
            ];
            tables.folds.push(&[&setting.cells, &rule, &setting.fold_cells(fold), &figures]);
            sizes.iter_mut().zip(&scores.abstention_sizes).for_each(|(sum, &rows)| *sum += rows as usize);
        }
        // The baselines abstain on nothing, or on everything.
        if !["mlc", "abs"].contains(&point.name) {
            for (abstained, rows) in sizes.into_iter().enumerate().filter(|&(_, rows)| rows > 0) {
                let count = [("abstained", abstained.into()), ("rows", rows.into())];
                tables.sizes.push(&[&setting.cells, &rule[..1], &rule[4..], &count]);
            }
        }
    }
    Ok(())
}
