//! The held-out rows, and all that a tuner is told about them.

use std::borrow::Cow;
use std::sync::Arc;

use demur_core::Observer;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::evidence::Claim;
use super::partition::Partition;
use super::target::{Metric, Target};
use crate::profiler::row_major;
use crate::{Cost, Error, JointModel, Loss, PenaltyKind, Profiler};

/// Chooses the cost of abstention from held-out probabilities and their true labels.
///
/// With budgets alone, the result is the lowest cost that keeps to them on these rows. With any other
/// [`Target`], it is the cost that decides the most labels while, with probability `confidence` over the draw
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
    /// What each row of probabilities goes through first. A guarantee needs one that was fitted on other rows, or on
    /// the partition's learning rows, and holds for decisions that go through the same one.
    pub calibrator: Option<Arc<dyn JointModel>>,
    /// The rows to learn what to test from, and the rows to test on. That certifies far more where labels are rare,
    /// and is the only way to respect groups. Targets on rows or on single labels, and the two limits below, bring a
    /// partition of their own if none is given.
    pub partition: Option<Partition>,
    /// The most labels to apply in a row. Without it, a precision target on a partition chooses the number.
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
    probabilities: Cow<'a, [f64]>,
    /// The probabilities after the calibrator, if there is one.
    calibrated: Option<Vec<f64>>,
    truth: Cow<'a, [Option<bool>]>,
    most_unscored: usize,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new<'p: 'a, 't: 'a>(
        tuner: &'a Tuner,
        probabilities: ArrayView2<'p, f64>,
        truth: ArrayView2<'t, Option<bool>>,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let (rows, labels) = probabilities.dim();
        Error::check_truth(truth, probabilities)?;
        let calibrator = tuner.calibrator.as_ref();
        let probabilities =
            Profiler::with_model(&tuner.loss, labels, calibrator)?.check_rows(probabilities)?;
        if rows == 0 {
            return Err(Error::Invalid("a cost cannot be chosen without held-out rows".into()));
        }
        let needs_learning = tuner.max_applied.or(tuner.max_true_labels).is_some()
            || tuner
                .targets
                .iter()
                .any(|target| target.metric() == Metric::RowError || target.label().is_some());
        let partition = match &tuner.partition {
            Some(partition) => Cow::Borrowed(partition),
            None if needs_learning => Cow::Owned(Partition::of_rows(truth)),
            None => Cow::Owned(Partition::all_tested(rows)),
        };
        if (needs_learning || tuner.partition.is_some()) && partition.learning().is_empty() {
            let needed = "at least two held-out rows or groups, to learn from and to test on";
            return Err(Error::Invalid(format!("a cost cannot be chosen without {needed}")));
        }
        let mut held_out = Self {
            tuner,
            partition,
            observer,
            rows,
            labels,
            probabilities,
            calibrated: None,
            truth: row_major(truth),
            most_unscored: tuner.unscored.iter().max().map_or(0, |&most| most as usize),
        };
        held_out.check()?;
        if calibrator.is_some() {
            held_out.calibrated = Some(held_out.calibrate()?);
        }
        Ok(held_out)
    }

    fn check(&self) -> Result<(), Error> {
        let parted = self.partition.learning().len() + self.partition.testing().len();
        Error::check_count("rows in the partition", self.rows, parted)?;
        if !self.tuner.unscored.is_empty() {
            Error::check_count("counts of unscored labels", self.rows, self.tuner.unscored.len())?;
        }
        let mut labels = self.tuner.targets.iter().filter_map(|target| target.label());
        if let Some(label) = labels.find(|&label| label >= self.labels) {
            return Err(Error::setting(
                "a target's label",
                label,
                "the position of one of the labels, from 0",
            ));
        }
        if let Some(stated) = self.tuner.max_true_labels {
            let scored = |row| self.truth(row).iter().filter(|&&label| label == Some(true)).count();
            let most = (0..self.rows).map(|row| scored(row) + self.unscored(row) as usize).max().unwrap_or(0);
            if most > stated {
                let what = format!("the most true labels, of which a held-out row has {most},");
                return Err(Error::setting(what, stated, "a number that no row exceeds"));
            }
        }
        Ok(())
    }

    fn calibrate(&self) -> Result<Vec<f64>, Error> {
        let profiler = Profiler::with_model(&Loss::HAMMING, self.labels, self.tuner.calibrator.as_ref())?;
        let mut calibrated = vec![0.0; self.rows * self.labels];
        calibrated.par_chunks_mut(self.labels).enumerate().with_min_len(64).try_for_each_with(
            profiler,
            |profiler, (row, marginals)| {
                self.observer.check_cancelled()?;
                marginals.copy_from_slice(profiler.marginals(self.of_row(&self.probabilities, row))?);
                Ok::<_, Error>(())
            },
        )?;
        Ok(calibrated)
    }

    #[inline]
    fn of_row<'b, T>(&self, cells: &'b [T], row: usize) -> &'b [T] {
        &cells[row * self.labels..][..self.labels]
    }

    /// One row's probabilities, after any calibrator.
    pub(super) fn marginals(&self, row: usize) -> &[f64] {
        self.of_row(self.calibrated.as_deref().unwrap_or(&self.probabilities), row)
    }

    pub(super) fn truth(&self, row: usize) -> &[Option<bool>] {
        self.of_row(&self.truth, row)
    }

    pub(super) fn unscored(&self, row: usize) -> u32 {
        self.tuner.unscored.get(row).copied().unwrap_or(0)
    }

    /// What solves rows under `loss`, when it is given their [`inputs`](Self::inputs).
    pub(super) fn profiler(&self, loss: &Loss) -> Result<Profiler, Error> {
        Profiler::with_model(loss, self.labels, self.tuner.calibrator.as_ref().filter(|_| !loss.is_hamming()))
    }

    /// Hamming loss needs only the marginals. Other losses need all that the calibrator knows.
    pub(super) fn inputs(&self, loss: &Loss, row: usize) -> &[f64] {
        if loss.is_hamming() { self.marginals(row) } else { self.of_row(&self.probabilities, row) }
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
        Claim {
            allowed: target.allowed(),
            max_cases: in_a_row * self.partition.max_group_rows(),
            trusts_probabilities: self.calibrated.is_some(),
        }
    }
}
