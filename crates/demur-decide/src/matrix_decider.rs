//! Deciding rows that may list only a few of very many labels.
//!
//! A label that is not listed has the probability 0. Under a loss that ignores true negatives, saying 0 of it adds no
//! loss, and under a penalty that rises with the abstentions it never adds to the charge. So the best prediction says
//! 0 of all such labels, or decides nothing at all. A row that lists n labels is therefore decided as a dense row of
//! n + 1, whose last stands for all the others. In any other case the row is written out in full, one at a time.

use std::collections::HashMap;

use demur_core::{LabelMatrix, LabelRow, Observer};
use ndarray::Array1;
use rayon::prelude::*;

use crate::calibrate::Calibrator;
use crate::decider::Workspace;
use crate::penalty::{Charges, LabelCharges};
use crate::{Answer, Decider, Error, Loss, Outlook, Penalty, Prediction, Profiler, Safeguards};

const ROWS_PER_TASK: usize = 1_024;
/// The most positions that rankings of sparse rows may have together.
const MAX_POSITIONS: usize = 1 << 27;

/// A [`Decider`] for a [`LabelMatrix`], which gives a sparse row the answers of its dense twin.
///
/// Under Hamming and subset loss, F-measures, Jaccard, precision and specificity, a row takes time by the labels that
/// it lists, and a loss's limit on the labels is one on those.
///
/// ```
/// use demur_core::{LabelMatrix, Silent};
/// use demur_decide::{Answer, Cost, Loss, MatrixDecider, Penalty, Safeguards};
///
/// let mut scores = LabelMatrix::sparse(100_000);
/// scores.push_row([(7, 0.9), (31_000, 0.4)], 0.0);
/// let penalty = Penalty::sep(Cost::new(0.05)?);
/// let decider = MatrixDecider::new(&Loss::F1, &penalty, 100_000, Safeguards::default(), None)?;
/// let answers = decider.decide(&scores, |answer| answer, &Silent)?.answers;
/// assert_eq!([7, 8, 31_000].map(|label| answers[[0, label]].to_string()), ["1", "0", "?"]);
/// # Ok::<(), demur_decide::Error>(())
/// ```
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

/// [`Predictions`](crate::Predictions) that are sparse if the probabilities are.
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixPredictions<A: Clone + 'static = Answer> {
    /// Rows × labels.
    pub answers: LabelMatrix<'static, A>,
    /// The best predictions without any abstention, rows × labels.
    pub forced: LabelMatrix<'static, A>,
    /// What to expect of each row of `answers`.
    pub outlooks: Array1<Outlook>,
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
                && calibrator.as_ref().is_none_or(Calibrator::keeps_zeros),
            is_uniform: has_one_cost
                && are_all_equal(thresholds.iter())
                && are_all_equal((0..labels).map(|label| (errors.of(label, true), errors.of(label, false)))),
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
        self.calibrator.as_ref().is_none_or(Calibrator::keeps_zeros)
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
            let mut worker = Worker::new(self);
            for row in first..rows.min(first + ROWS_PER_TASK) {
                observer.check_cancelled()?;
                worker.decide(probabilities.row(row))?;
            }
            Ok::<_, Error>((worker.answers.map(&code), worker.forced.map(&code), worker.outlooks))
        };
        let tasks: Vec<_> = (0..rows).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect();
        let (mut answers, mut forced) = (LabelMatrix::sparse(self.labels), LabelMatrix::sparse(self.labels));
        let mut outlooks = Vec::with_capacity(rows);
        for task in tasks {
            let (more_answers, more_forced, more_outlooks) = task?;
            answers.append(&more_answers);
            forced.append(&more_forced);
            outlooks.extend(more_outlooks);
        }
        Ok(MatrixPredictions { answers, forced, outlooks: outlooks.into() })
    }

    /// The decider for just these labels, of which the last stands for all that are not among them.
    fn narrowed(&self, labels: &[usize]) -> Result<Decider, Error> {
        let loss = if self.loss.is_hamming() {
            let costs = |answer| {
                Vec::from_iter(labels.iter().map(|&label| self.loss.error_costs().of(label, answer)))
            };
            let allowed = self.loss.error_costs().of_label(0).allowed_error;
            Loss::HAMMING
                .with_error_costs(&costs(true), &costs(false))?
                .with_allowed_error(allowed, labels.len())?
        } else {
            self.loss.clone()
        };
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

fn are_all_equal<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    let first = values.next();
    values.all(|value| Some(value) == first)
}

/// One task's working memory, and what it has decided.
struct Worker<'a> {
    decider: &'a MatrixDecider,
    /// By their number of labels.
    deciders: HashMap<usize, (Decider, Workspace)>,
    /// The present row, as it is decided: its labels, their probabilities and their answers.
    labels: Vec<usize>,
    probabilities: Vec<f64>,
    prediction: Prediction,
    answers: LabelMatrix<'static, Answer>,
    forced: LabelMatrix<'static, Answer>,
    outlooks: Vec<Outlook>,
}

impl<'a> Worker<'a> {
    fn new(decider: &'a MatrixDecider) -> Self {
        Self {
            decider,
            deciders: HashMap::new(),
            labels: Vec::new(),
            probabilities: Vec::new(),
            prediction: Prediction::blank(0),
            answers: LabelMatrix::sparse(decider.labels),
            forced: LabelMatrix::sparse(decider.labels),
            outlooks: Vec::new(),
        }
    }

    fn decide(&mut self, row: LabelRow<'_, f64>) -> Result<(), Error> {
        let listed = row.values().len();
        let first_unlisted = (0..listed).find(|&position| row.label(position) != position).unwrap_or(listed);
        let is_narrow = self.decider.has_stand_in && row.unlisted_count() > 1;
        self.labels.clear();
        if is_narrow {
            self.labels.extend(row.listed().map(|(label, _)| label).chain([first_unlisted]));
        } else {
            self.labels.extend(0..row.labels());
        }
        self.probabilities.clear();
        self.probabilities.extend(self.labels.iter().map(|&label| row.get(label)));

        if let (true, Some(calibrator)) = (is_narrow, &self.decider.calibrator) {
            self.probabilities
                .iter_mut()
                .zip(&self.labels)
                .for_each(|(p, &label)| *p = calibrator.map.apply(label, *p));
        }

        let count = self.labels.len();
        if !self.deciders.contains_key(&count) || is_narrow && !self.decider.is_uniform {
            let decider =
                if is_narrow { self.decider.narrowed(&self.labels)? } else { self.decider.dense()?.clone() };
            let workspace = decider.workspace();
            self.deciders.insert(count, (decider, workspace));
        }
        let (decider, workspace) = self.deciders.get_mut(&count).expect("it was just made");
        let Prediction { answers, forced, .. } = &mut self.prediction;
        answers.resize(count, Answer::Abstain);
        forced.resize(count, Answer::Abstain);
        let mut outlook = decider.decide_into(workspace, &self.probabilities, answers, forced)?;

        let stand_in = if is_narrow { listed } else { first_unlisted.min(count - 1) };
        if is_narrow && answers[stand_in] == Answer::Abstain {
            outlook.abstained = row.labels();
        }
        for (matrix, answers) in [(&mut self.answers, answers), (&mut self.forced, forced)] {
            let unlisted = if row.unlisted_count() > 0 { answers[stand_in] } else { Answer::Label(false) };
            let cells = self.labels.iter().copied().zip(answers.iter().copied());
            matrix.push_row(cells.filter(|&(_, answer)| answer != unlisted), unlisted);
        }
        self.outlooks.push(outlook);
        Ok(())
    }
}
