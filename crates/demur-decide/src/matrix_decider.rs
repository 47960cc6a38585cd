//! Deciding rows that may list only a few of very many labels.
//!
//! A label that is not listed has the probability 0. Under a loss that ignores true negatives, saying 0 of it adds no
//! loss, and under a penalty that rises with the abstentions it never adds to the charge. So the best prediction says
//! 0 of all such labels, or decides nothing at all. A row that lists n labels is therefore decided as a dense row of
//! n + 1, whose last stands for all the others. In any other case the row is written out in full, one at a time.

use std::collections::HashMap;

use demur_core::{LabelMatrix, LabelRow, Observer};
use rayon::prelude::*;

use crate::calibrate::Calibrator;
use crate::penalty::{Charges, LabelCharges};
use crate::{Answer, Decider, Error, Loss, MatrixPredictions, Penalty, Profiler, Safeguards};

const ROWS_PER_TASK: usize = 1_024;
/// The most positions that rankings of sparse rows may have together.
const MAX_POSITIONS: usize = 1 << 27;

/// A [`Decider`] for a [`LabelMatrix`], which gives a sparse row the answers of its dense twin.
///
/// Under Hamming and subset loss, F-measures, Jaccard, precision and specificity, a row takes time by the labels that
/// it lists, and a loss's limit on the labels is one on those.
#[derive(Clone, Debug)]
pub struct MatrixDecider {
    loss: Loss,
    labels: usize,
    charges: Charges,
    safeguards: Option<Safeguards>,
    calibrator: Option<Calibrator>,
    /// For rows with all their labels, or why the loss cannot take so many.
    full: Result<Decider, Error>,
    /// Whether one label can stand for all that are not listed.
    has_stand_in: bool,
    /// Whether all labels have the same costs and thresholds, so that it matters only how many a row lists.
    is_uniform: bool,
}

impl MatrixDecider {
    /// Checks the settings against each other and against the number of labels.
    pub fn new(
        loss: &Loss,
        penalty: &Penalty,
        labels: usize,
        safeguards: Safeguards,
        calibrator: Option<Calibrator>,
    ) -> Result<Self, Error> {
        loss.check_listed(labels)?;
        let charges = penalty.fastest_charges(loss, labels)?;
        let safeguards = safeguards.checked(loss, &charges, labels)?;
        let full = Profiler::with_model(loss, labels, calibrator.as_ref().map(Calibrator::model).as_ref())
            .map(|profiler| Decider { profiler, charges: charges.clone(), safeguards: safeguards.clone() });

        let (errors, thresholds) =
            (loss.error_costs(), safeguards.as_ref().map_or(&[][..], |all| &all.thresholds));
        let (is_rising, has_one_cost) = match &charges {
            Charges::ByCount(charges) => (charges.is_sorted_by(|more, fewer| more >= fewer), true),
            Charges::ByLabel(charges) => (true, are_all_equal(charges.costs.iter())),
        };
        let drops_zeros = safeguards.iter().all(|all| (0..labels).all(|label| all.allow(label, false, 0.0)));
        Ok(Self {
            has_stand_in: loss.drops_impossible_labels()
                && is_rising
                && drops_zeros
                && keeps_zeros(calibrator.as_ref()),
            is_uniform: has_one_cost
                && are_all_equal(thresholds.iter())
                && are_all_equal((0..labels).map(|label| errors.of_label(label))),
            loss: loss.clone(),
            labels,
            charges,
            safeguards,
            calibrator,
            full,
        })
    }

    /// The decider for rows with all their labels.
    pub fn dense(&self) -> Result<&Decider, Error> {
        self.full.as_ref().map_err(Error::clone)
    }

    /// Whether sparse probabilities stay so in [`Self::calibrated`].
    pub fn keeps_zeros(&self) -> bool {
        keeps_zeros(self.calibrator.as_ref())
    }

    /// The probabilities that the decisions rest on: each label's own, after any calibration.
    pub fn calibrated<'a>(
        &self,
        probabilities: &'a LabelMatrix<'_, f64>,
    ) -> Result<LabelMatrix<'a, f64>, Error> {
        match &self.calibrator {
            Some(calibrator) => calibrator.calibrate(probabilities),
            None => Ok(probabilities.view()),
        }
    }

    /// Decides every row, in parallel, with each answer as `code` gives it.
    pub fn decide<A: Copy + Send + Sync>(
        &self,
        probabilities: &LabelMatrix<'_, f64>,
        code: impl Fn(Answer) -> A + Sync,
        observer: &dyn Observer,
    ) -> Result<MatrixPredictions<A>, Error> {
        if !probabilities.is_sparse() {
            let all = self.dense()?.decide_rows_as(probabilities.to_dense().view(), code, observer)?;
            let (answers, forced) = (all.answers.into(), all.forced.into());
            return Ok(MatrixPredictions { answers, forced, outlooks: all.outlooks });
        }
        Error::check_listed(probabilities, self.labels)?;
        let rows = probabilities.nrows();
        if self.loss.is_rank() && rows * self.labels > MAX_POSITIONS {
            let hint = "it gives every label a position, listed or not; choose a loss that predicts labels";
            return Err(Error::unsupported("so many sparse rows", &self.loss, hint));
        }
        let task = |first: usize| {
            let rows = (first..rows.min(first + ROWS_PER_TASK)).map(|row| probabilities.row(row));
            let MatrixPredictions { answers, forced, outlooks } = self.decide_sparse(rows, observer)?;
            Ok::<_, Error>((answers.map(&code), forced.map(&code), outlooks))
        };
        let (mut answers, mut forced) = (LabelMatrix::sparse(self.labels), LabelMatrix::sparse(self.labels));
        let mut outlooks = Vec::with_capacity(rows);
        for task in (0..rows).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect::<Vec<_>>() {
            let (more_answers, more_forced, more_outlooks) = task?;
            answers.append(&more_answers);
            forced.append(&more_forced);
            outlooks.extend(more_outlooks);
        }
        Ok(MatrixPredictions { answers, forced, outlooks: outlooks.into() })
    }

    fn decide_sparse<'a>(
        &self,
        rows: impl Iterator<Item = LabelRow<'a, f64>>,
        observer: &dyn Observer,
    ) -> Result<MatrixPredictions, Error> {
        let (mut all_answers, mut all_forced) =
            (LabelMatrix::sparse(self.labels), LabelMatrix::sparse(self.labels));
        let (mut outlooks, mut deciders_by_width) = (Vec::new(), HashMap::new());
        // The present row, as it is decided.
        let (mut labels, mut probabilities, mut answers, mut forced) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            observer.check_cancelled()?;
            let listed = row.values().len();
            let first_unlisted =
                (0..listed).find(|&position| row.label(position) != position).unwrap_or(listed);
            let is_narrow = self.has_stand_in && row.unlisted_count() > 1;
            labels.clear();
            if is_narrow {
                labels.extend(row.listed().map(|(label, _)| label).chain([first_unlisted]));
            } else {
                labels.extend(0..row.labels());
            }
            probabilities.clear();
            probabilities.extend(labels.iter().map(|&label| match &self.calibrator {
                Some(calibrator) if is_narrow => calibrator.map.apply(label, row.get(label)),
                _ => row.get(label),
            }));

            let width = labels.len();
            if !deciders_by_width.contains_key(&width) || is_narrow && !self.is_uniform {
                let decider = if is_narrow { self.narrowed(&labels)? } else { self.dense()?.clone() };
                deciders_by_width.insert(width, (decider.workspace(), decider));
            }
            let (workspace, decider) = deciders_by_width.get_mut(&width).expect("it was just made");
            answers.resize(width, Answer::Abstain);
            forced.resize(width, Answer::Abstain);
            let mut outlook = decider.decide_into(workspace, &probabilities, &mut answers, &mut forced)?;

            let stand_in = if is_narrow { listed } else { first_unlisted.min(width - 1) };
            if is_narrow && answers[stand_in] == Answer::Abstain {
                outlook.abstained = row.labels();
            }
            for (matrix, answers) in [(&mut all_answers, &answers), (&mut all_forced, &forced)] {
                let unlisted =
                    if row.unlisted_count() > 0 { answers[stand_in] } else { Answer::Label(false) };
                let cells = labels.iter().copied().zip(answers.iter().copied());
                matrix.push_row(cells.filter(|&(_, answer)| answer != unlisted), unlisted);
            }
            outlooks.push(outlook);
        }
        Ok(MatrixPredictions { answers: all_answers, forced: all_forced, outlooks: outlooks.into() })
    }

    /// The decider for just these labels, of which the last stands for all that are not among them.
    fn narrowed(&self, labels: &[usize]) -> Result<Decider, Error> {
        let costs = labels.iter().map(|&label| self.loss.error_costs().of_label(label));
        let loss = if self.loss.is_hamming() { Loss::weighted(costs) } else { self.loss.clone() };
        let charges = match &self.charges {
            // Deciding nothing leaves all K labels. Deciding any more leaves only listed ones.
            Charges::ByCount(all) => Charges::ByCount([&all[..1], &all[all.len() - labels.len()..]].concat()),
            Charges::ByLabel(all) => Charges::ByLabel(LabelCharges {
                costs: labels.iter().map(|&label| all.costs[label]).collect(),
                ..all.clone()
            }),
        };
        let safeguards = self.safeguards.as_ref().map(|all| Safeguards {
            max_applied: all.max_applied,
            thresholds: labels.iter().filter_map(|&label| all.thresholds.get(label).copied()).collect(),
        });
        Ok(Decider { profiler: Profiler::new(&loss, labels.len())?, charges, safeguards })
    }
}

fn keeps_zeros(calibrator: Option<&Calibrator>) -> bool {
    calibrator.is_none_or(|calibrator| calibrator.map.keeps_zeros())
}

fn are_all_equal<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    let first = values.next();
    values.all(|value| Some(value) == first)
}
