//! The held-out rows, and all that a tuner is told about them.

use std::borrow::Cow;
use std::sync::Arc;

use demur_core::{LabelMatrix, LabelRow, Observer};

use super::betting::Claim;
use super::partition::Partition;
use super::target::Target;
use crate::distribution::marginals_under;
use crate::{Cost, Error, JointModel, Loss, PenaltyKind};

/// Chooses the cost of abstention from held-out probabilities and their true labels.
///
/// With budgets alone, the result is the lowest cost that keeps to them on these rows. With any other
/// [`Target`], it is the policy that takes the least effort while, with probability `confidence` over the draw
/// of the held-out rows, all those targets hold on new data. That needs no calibration and no independence
/// between labels. It does need **rows that are drawn independently, like future ones, and were unseen in training**.
///
/// The method is Learn-then-Test (Angelopoulos, Bates, Candès, Jordan and Lei) with a betting test (Waudby-Smith
/// and Ramdas).
///
/// ```
/// use demur_decide::ndarray::Array2;
/// use demur_decide::{Decider, Loss, PenaltyKind, Target, Tuner, Verdict};
///
/// // Synthetic held-out rows, whose labels follow their probabilities.
/// let mut random = demur_core::Random::new(0, &["example"]);
/// let probabilities = Array2::from_shape_simple_fn((2_000, 5), || random.uniform().powi(3));
/// let truth = probabilities.mapv(|p| Some(random.chance(p)));
///
/// let tuner = Tuner::new(Loss::HAMMING, PenaltyKind::Sep).target(Target::MaxLabelError(0.05));
/// let tuning = tuner.tune(probabilities.view(), truth.view())?;
/// assert_eq!(tuning.verdict, Verdict::Certified);
/// assert!(tuning.point.abstention < 0.5);
///
/// let decider = Decider::new(&tuning.loss, &tuning.penalty, 5)?;
/// assert_eq!(decider.decide(&[0.99, 0.5, 0.01, 0.02, 0.4])?.to_string(), "1 ? 0 0 ?");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuner {
    /// The base loss.
    pub loss: Loss,
    /// The form of the penalty, whose cost is chosen.
    pub penalty: PenaltyKind,
    /// The targets, which must hold together.
    pub targets: Vec<Target>,
    /// The probability, over the draw of the held-out rows, with which the guarantees hold.
    pub confidence: f64,
    /// What opening a row costs, on top of the penalty.
    pub open_cost: Cost,
    /// The effort of opening a row, counted in labels. The open cost is then this many times the chosen cost. With
    /// `None` it is K, or 0 beside a budget of labels, an open cost or a penalty other than SEP; other values are tried
    /// if they keep to a budget better.
    pub row_effort: Option<Cost>,
    /// What each row of probabilities goes through first. A guarantee needs one that was fitted on other rows, or on
    /// the partition's learning rows, and holds for decisions that go through the same one.
    pub calibrator: Option<Arc<dyn JointModel>>,
    /// The rows to learn what to test from, and the rows to test on. Without it, a guarantee splits the rows as
    /// [`Partition::of_rows`] does.
    pub partition: Option<Partition>,
    /// The most labels to apply in a row. Without it, a precision target on a given partition chooses the number.
    pub max_applied: Option<usize>,
    /// The most true labels that a row has, now or later. With it, recall needs far fewer rows.
    pub max_true_labels: Option<usize>,
    /// For each row, the number of its true labels that the model has no score for, which are always missed. Empty
    /// if there are none.
    pub unscored: Vec<u32>,
}

/// The held-out rows, checked against a tuner.
pub(super) struct HeldOut<'a> {
    pub(super) tuner: &'a Tuner,
    pub(super) partition: Cow<'a, Partition>,
    pub(super) observer: &'a dyn Observer,
    pub(super) rows: usize,
    pub(super) labels: usize,
    /// The row efforts that a rule may have. Effort is measured by the first.
    pub(super) row_efforts: Vec<f64>,
    pub(super) most_true_labels: usize,
    probabilities: LabelMatrix<'a, f64>,
    /// The probabilities after the calibrator, if there is one.
    calibrated: Option<LabelMatrix<'static, f64>>,
    truth: LabelMatrix<'a, Option<bool>>,
    unscored: Vec<u32>,
    most_unscored: usize,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new(
        tuner: &'a Tuner,
        mut probabilities: LabelMatrix<'a, f64>,
        mut truth: LabelMatrix<'a, Option<bool>>,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let (rows, labels) = (probabilities.nrows(), probabilities.ncols());
        Error::check_truth((truth.nrows(), truth.ncols()), (rows, labels))?;
        tuner.loss.check_listed(labels)?;
        Error::check_listed(&probabilities, labels)?;
        let needs_learning = tuner.targets.iter().any(|target| !target.is_budget());
        let partition = match &tuner.partition {
            Some(partition) => Cow::Borrowed(partition),
            None if needs_learning => Cow::Owned(Partition::of_rows(&truth)),
            None => Cow::Owned(Partition::all_tested(rows)),
        };
        if rows == 0 || needs_learning && partition.learning().is_empty() {
            let needed = "at least two held-out rows or groups, to learn from and to test on";
            return Err(Error::Invalid(format!("a policy cannot be chosen without {needed}")));
        }
        Error::check_count(
            "rows in the partition",
            rows,
            partition.learning().len() + partition.testing().len(),
        )?;
        if !tuner.unscored.is_empty() {
            Error::check_count("counts of unscored labels", rows, tuner.unscored.len())?;
        }
        if let Some(label) = tuner.targets.iter().filter_map(|target| target.label()).find(|&at| at >= labels)
        {
            return Err(Error::setting("a target's label", label, "the position of a label, from 0"));
        }
        let unscored = tuner.unscored.iter().map(|&count| count as usize).chain(std::iter::repeat(0));
        let true_labels =
            truth.rows().zip(unscored).map(|(row, more)| row.count(|label| label == Some(true)) + more);
        let most_true_labels = true_labels.max().unwrap_or(0);
        if let Some(stated) = tuner.max_true_labels.filter(|&stated| stated < most_true_labels) {
            let what = format!("the most true labels, of which a held-out row has {most_true_labels},");
            return Err(Error::setting(what, stated, "a number that no row exceeds"));
        }
        let (incomplete, mut unscored) = (tuner.incomplete_rows(&truth), tuner.unscored.clone());
        unscored.resize(rows, 0);
        for &row in &incomplete {
            truth.change_row(row, |_| None);
            unscored[row] = 0;
        }
        if !incomplete.is_empty() && truth.rows().all(|row| row.any(|label| label.is_none())) {
            let fault = "no row has a truth for all its labels, which a target over all of them needs; have some \
                         rows answered in full, or give targets for single labels";
            return Err(Error::Invalid(fault.into()));
        }
        let calibrated =
            tuner.calibrator.as_deref().map(|model| marginals_under(model, &probabilities, observer));
        let calibrated = calibrated.transpose()?;
        if probabilities.is_sparse() && calibrated.as_ref().is_some_and(|calibrated| !calibrated.is_sparse())
        {
            probabilities = probabilities.into_dense().into();
        }
        Ok(Self {
            tuner,
            partition,
            observer,
            rows,
            labels,
            row_efforts: tuner.row_efforts(labels),
            most_true_labels,
            calibrated,
            probabilities,
            truth,
            unscored,
            most_unscored: tuner.unscored.iter().max().map_or(0, |&most| most as usize),
        })
    }

    /// One row's probabilities, after any calibrator.
    #[inline]
    pub(super) fn marginals(&self, row: usize) -> LabelRow<'_, f64> {
        self.calibrated.as_ref().map_or_else(|| self.probabilities.row(row), |calibrated| calibrated.row(row))
    }

    #[inline]
    pub(super) fn truth(&self, row: usize) -> LabelRow<'_, Option<bool>> {
        self.truth.row(row)
    }

    pub(super) fn unscored(&self, row: usize) -> u32 {
        self.unscored[row]
    }

    /// The calibrator, where its marginals are not all that the loss needs. Under Hamming loss they are.
    pub(super) fn model(&self) -> Option<&Arc<dyn JointModel>> {
        let needs_more = !self.tuner.loss.is_hamming() && !self.probabilities.is_sparse();
        self.tuner.calibrator.as_ref().filter(|_| needs_more)
    }

    pub(super) fn model_inputs(&self, row: usize) -> Option<&[f64]> {
        self.model().map(|_| self.probabilities.row(row).values())
    }

    /// Whether what the probabilities promise is worth something in a forecast.
    pub(super) fn is_calibrated(&self) -> bool {
        self.calibrated.is_some()
    }

    /// The allowed risk of a false certificate.
    pub(super) fn level(&self) -> f64 {
        1.0 - self.tuner.confidence
    }

    /// What a guarantee claims where at most `max_applied` labels are applied in a row.
    pub(super) fn claim(&self, target: Target, max_applied: Option<usize>) -> Claim {
        let all = self.labels + self.most_unscored;
        let in_a_row = match target {
            Target::MinPrecision(_) => max_applied.unwrap_or(self.labels).min(self.labels),
            Target::MinRecall(_) => self.tuner.max_true_labels.unwrap_or(all).min(all),
            Target::MaxLabelError(_) => all,
            _ => 1,
        };
        Claim { allowed: target.allowed(), max_cases: in_a_row * self.partition.max_group_rows() }
    }
}
