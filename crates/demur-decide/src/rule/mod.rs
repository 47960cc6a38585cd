//! Rules: ways from a test fold's probabilities to its partial predictions, at several levels of review.
//!
//! The penalties, the published rivals and your own type all implement [`Rule`], and a [`Sweep`](crate::Sweep)
//! joins any rule's [`Levels`] into the same curves. docs/compare.md defines the rivals.
//!
//! ```
//! use demur_decide::ndarray::array;
//! use demur_decide::rule::{LevelList, Levels, Rule, TestFold};
//! use demur_decide::{Decision, Error, Loss, Sweep};
//!
//! /// Leaves the labels within a margin of one half.
//! #[derive(Debug)]
//! struct Margin;
//!
//! impl Rule for Margin {
//!     fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
//!         let mut levels = LevelList::new(fold.probabilities.dim());
//!         for margin in [0.0, 0.15, 0.35] {
//!             let decide = |p: f64| if (p - 0.5).abs() < margin { Decision::Abstain } else { (p > 0.5).into() };
//!             levels.push(fold.probabilities.mapv(decide).view())?;
//!         }
//!         Ok(levels.into())
//!     }
//! }
//!
//! let probabilities = array![[0.9, 0.6], [0.2, 0.95]];
//! let truth = array![[true, false], [false, true]].mapv(Some);
//! let sweep = Sweep { levels: &[Margin.levels(&TestFold::new(probabilities.view()))?], ..Sweep::new(&Loss::HAMMING) };
//! let swept = sweep.run(probabilities.view(), truth.view(), &demur_core::Silent)?;
//! // Reviewing one label of the four removes the one mistake.
//! let points = &swept.traced[0].as_ref().unwrap().labels.points;
//! assert_eq!((points[0].reviewed_loss, points[25].reviewed_loss), (0.5, 0.0));
//! # Ok::<(), Error>(())
//! ```

mod conformal;
mod levels;
mod pillai;
mod shape;
mod whole_rows;

use std::fmt;

use ndarray::ArrayView2;

pub use self::conformal::Conformal;
pub(crate) use self::levels::Kind;
pub use self::levels::{LevelList, Levels};
pub use self::pillai::Pillai;
pub use self::shape::PenaltyShape;
pub use self::whole_rows::{Entropy, LeastCertain};
use crate::Error;

/// A way to leave labels for review.
pub trait Rule: fmt::Debug + Send + Sync {
    /// Whether it needs [`TestFold::held_out`], which may take further training.
    fn learns(&self) -> bool {
        false
    }

    /// What it decides at each level of review.
    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error>;
}

/// All that a rule may know. The truth of the test rows is no part of it.
#[derive(Clone, Copy, Debug)]
pub struct TestFold<'a> {
    /// Its position among the data set's folds, over all repeats.
    pub position: usize,
    /// Test rows × labels.
    pub probabilities: ArrayView2<'a, f64>,
    /// For a rule that [learns](Rule::learns).
    pub held_out: Option<HeldOut<'a>>,
}

/// Training rows, with probabilities from models that did not see them. Both matrices are rows × labels.
#[derive(Clone, Copy, Debug)]
pub struct HeldOut<'a> {
    /// On the same scale as the test rows': both have been through any calibrator.
    pub probabilities: ArrayView2<'a, f64>,
    /// The labels as the learner saw them, and `None` where one is missing.
    pub truth: ArrayView2<'a, Option<bool>>,
}

impl<'a> TestFold<'a> {
    /// The only fold, with nothing to learn from.
    pub fn new(probabilities: ArrayView2<'a, f64>) -> Self {
        Self { position: 0, probabilities, held_out: None }
    }

    /// The held-out rows, once both they and the test rows have been checked.
    fn checked_held_out(&self) -> Result<HeldOut<'a>, Error> {
        let lacking = || Error::Invalid("this rule learns from held-out rows, and there are none".into());
        let held_out = self.held_out.ok_or_else(lacking)?;
        let labels = self.probabilities.ncols();
        Error::check_matrix(self.probabilities, labels)?;
        Error::check_matrix(held_out.probabilities, labels)?;
        Error::check_truth(held_out.truth.dim(), held_out.probabilities.dim())?;
        Ok(held_out)
    }
}

impl HeldOut<'_> {
    /// One label's probabilities in the rows where it is irrelevant, and in those where it is relevant. Both rise.
    fn by_class(&self, label: usize) -> [Vec<f64>; 2] {
        let mut classes = [Vec::new(), Vec::new()];
        for (&p, truth) in self.probabilities.column(label).iter().zip(self.truth.column(label)) {
            if let Some(relevant) = *truth {
                // Adding zero turns −0 into 0, so that the bits are in the order of the numbers.
                classes[usize::from(relevant)].push(p + 0.0);
            }
        }
        classes.iter_mut().for_each(|class| class.sort_unstable_by_key(|p| p.to_bits()));
        classes
    }
}

/// Shares from 1 down to 0 at which a rule that learns has its levels. They are closer near 0, since on sparse labels
/// the first few percent of review remove most of the loss.
fn level_shares() -> impl DoubleEndedIterator<Item = f64> {
    (0..=100).rev().map(|step| (f64::from(step) / 100.0).powi(2))
}
