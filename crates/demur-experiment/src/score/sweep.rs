//! Every rule of one loss on one series's probabilities.

use demur_decide::Scores;
use demur_results::{FoldRow, Rule, SizeRow, SummaryRow};
use ndarray::Array2;
use rayon::prelude::*;

use super::subject::Subject;
use crate::Error;
use crate::rules::Scoring;
use crate::tables::Tables;

pub(super) fn score(
    subject: &Subject,
    scoring: &Scoring,
    probabilities: &[Array2<f64>],
    tables: &mut Tables,
) -> Result<(), Error> {
    let (folds, labels) = (&subject.data.folds, subject.data.labels());
    let rules: Vec<_> = scoring.points.iter().map(|point| point.rule.clone()).collect();
    let by_fold = folds.par_iter().zip(probabilities).map(|(fold, probabilities)| {
        demur_decide::sweep(probabilities.view(), labels.select(&fold.test).values(), &scoring.loss, &rules)
    });
    let by_fold: Vec<Vec<Scores>> = by_fold.collect::<Result<_, _>>()?;

    for (at, point) in scoring.points.iter().enumerate() {
        let first = tables.folds.len();
        let mut sizes = vec![0; labels.count() + 1];
        for (fold, scores) in folds.iter().zip(&by_fold) {
            let (setting, loss) = (subject.setting.clone(), scoring.key.clone());
            tables.folds.push(FoldRow::new(
                setting,
                loss,
                point.key.clone(),
                subject.fold_key(fold),
                &scores[at],
            ));
            for (sum, &rows) in sizes.iter_mut().zip(&scores[at].abstention_sizes) {
                *sum += rows as usize;
            }
        }
        tables.summary.extend(SummaryRow::mean_of(&tables.folds[first..]));

        // The baselines abstain on nothing, or on everything.
        if matches!(point.key.rule, Rule::Mlc | Rule::Abs) {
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
    Ok(())
}
