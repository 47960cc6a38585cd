use ndarray::ArrayView2;
use rayon::prelude::*;

use super::evaluate::{score_labelling, unresolved};
use super::{Ledger, Outcome, Scores, Totals, check_truth};
use crate::decider::LabelByLabel;
use crate::penalty::Charges;
use crate::profile::{Sorter, best_size, row_major};
use crate::{Answer, Error, Loss, Penalty, Prediction, Profiler};

/// A way to predict, for [`sweep`] to score.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rule {
    /// The Bayes-optimal partial prediction under this penalty.
    Optimal(Penalty),
    /// The Bayes-optimal prediction that decides every label: the paper's MLC.
    Complete,
    /// Abstention on every label, charged by this penalty: the paper's ABS. Under a cap its loss is infinite.
    FullAbstention(Penalty),
}

/// Scores many rules under one loss, and gives their scores in order.
///
/// Each row's risk profile is computed once, rows run in parallel, and the result does not depend on the number
/// of threads. Both matrices are rows × labels, and `None` is a missing truth.
///
/// ```
/// use demur_decide::ndarray::array;
/// use demur_decide::{Loss, Penalty, Rule, sweep};
///
/// let probabilities = array![[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]];
/// let truth = array![[true, false, false], [false, true, true]].mapv(Some);
/// let mut rules = vec![Rule::Complete];
/// rules.extend(Loss::HAMMING.paper_costs().map(|cost| Rule::Optimal(Penalty::sep(cost))));
///
/// let scores = sweep(probabilities.view(), truth.view(), &Loss::HAMMING, &rules)?;
/// assert_eq!(scores[0].generalised_loss, 1.0);
/// // At a cost of 0.3, the middle label is left out in both rows.
/// assert_eq!((scores[6].generalised_loss, scores[6].decided_loss), (0.3, 0.0));
/// # Ok::<(), demur_decide::Error>(())
/// ```
pub fn sweep(
    probabilities: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
    loss: &Loss,
    rules: &[Rule],
) -> Result<Vec<Scores>, Error> {
    let labels = probabilities.ncols();
    let profiler = Profiler::new(loss, labels)?;
    check_truth(truth.dim(), probabilities.dim())?;
    let plan = |rule: &Rule| match rule {
        Rule::Optimal(penalty) => Ok((None, penalty.charges(loss, labels)?)),
        Rule::Complete => Ok((Some(labels), Penalty::FREE.charges(loss, labels)?)),
        Rule::FullAbstention(penalty) => Ok((Some(0), penalty.charges(loss, labels)?)),
    };
    let plans = rules.iter().map(plan).collect::<Result<Vec<_>, Error>>()?;
    let (probabilities, truth) = (profiler.check_rows(probabilities)?, row_major(truth));

    // Sums are taken within fixed runs of rows and then over the runs in order, whichever thread does them.
    let run = labels * profiler.rows_per_task().max(truth.len() / labels / 256);
    let blank = vec![Totals::new(labels); plans.len()];
    let scorer = RowScorer {
        profiler,
        ledger: Ledger::default(),
        prediction: Prediction::blank(labels),
        sorter: Sorter::default(),
    };
    let mut totals = blank.clone();
    // A few runs at a time, since each holds a histogram for every rule.
    for (probabilities, truth) in probabilities.chunks(run * 64).zip(truth.chunks(run * 64)) {
        let runs = probabilities.par_chunks(run).zip(truth.par_chunks(run));
        let sums = runs.map_with(scorer.clone(), |scorer, (probabilities, truth)| {
            let mut sums = blank.clone();
            for (probabilities, truth) in probabilities.chunks(labels).zip(truth.chunks(labels)) {
                scorer.score(loss, probabilities, truth, &plans, &mut sums);
            }
            sums
        });
        for sums in sums.collect::<Vec<_>>() {
            totals.iter_mut().zip(&sums).for_each(|(total, sum)| total.add(sum));
        }
    }
    Ok(totals.into_iter().map(|total| total.into_scores(loss)).collect())
}

/// How many labels a rule decides, where that is fixed, and what it pays for the others.
type Plan = (Option<usize>, Charges);

#[derive(Clone)]
struct RowScorer {
    profiler: Profiler,
    ledger: Ledger,
    prediction: Prediction,
    sorter: Sorter,
}

impl RowScorer {
    fn score(
        &mut self,
        loss: &Loss,
        probabilities: &[f64],
        truth: &[Option<bool>],
        plans: &[Plan],
        sums: &mut [Totals],
    ) {
        let (labels, profile) = (truth.len(), self.profiler.solve(probabilities));
        self.ledger.fill(loss, profile, truth);
        for ((size, charges), sum) in plans.iter().zip(sums) {
            let outcome = match charges {
                Charges::ByCount(charges) => {
                    let decided = size.unwrap_or_else(|| best_size(&profile.risks, charges, 1.0));
                    let (counts, decided_loss) = self.ledger.score(loss, profile, decided);
                    Outcome {
                        counts,
                        abstained: labels - decided,
                        decided_loss,
                        penalty: charges[labels - counts.abstained() as usize],
                        expected_loss: profile.risks[decided] + charges[decided],
                    }
                }
                Charges::ByLabel { costs, cap } => {
                    let Prediction { answers, forced, .. } = &mut self.prediction;
                    let expected_loss = if size.is_some() {
                        answers.fill(Answer::Abstain);
                        charges.on(0..labels)
                    } else {
                        let rule = LabelByLabel { errors: loss.error_costs(), costs, cap: *cap };
                        rule.decide_into(probabilities, answers, forced, &mut self.sorter).expected_loss
                    };
                    let penalty = charges.on(unresolved(answers, truth));
                    Outcome { expected_loss, penalty, ..score_labelling(loss, answers, truth) }
                }
            };
            sum.record(&outcome, self.ledger.known() > 0);
        }
    }
}
