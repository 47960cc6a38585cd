//! What an order of testing does, and what it gives.

use crate::score::Failures;
use crate::tune::point::OperatingPoint;
use crate::tune::target::Target;
use crate::{Error, Loss, Safeguards};

/// An order of testing. It may keep what serves again if only the guarantees' shares change.
pub(crate) trait Order {
    /// Tests its candidates, and takes the best that passes.
    fn attempt(&mut self, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error>;

    /// Whether any candidate passes.
    fn passes(&mut self, guarantees: &[Target]) -> Result<bool, Error> {
        Ok(self.attempt(guarantees, &[])?.failed.is_empty())
    }
}

/// A way to decide, and the test's word on it.
pub(crate) struct Attempt {
    pub(crate) loss: Loss,
    pub(crate) safeguards: Safeguards,
    pub(crate) point: OperatingPoint,
    /// Each guarantee's failures at the point.
    pub(crate) failures: Vec<Failures>,
    pub(crate) curve: Vec<OperatingPoint>,
    pub(crate) hindsight: Option<OperatingPoint>,
    /// The guarantees that did not pass. If there are any, the point is not certified.
    pub(crate) failed: Vec<Shortfall>,
    /// The guarantees on one label that hold only because its answers go to review.
    pub(crate) left_to_review: Vec<Shortfall>,
}

pub(crate) struct Shortfall {
    pub(crate) target: Target,
    pub(crate) rows_needed: Option<u64>,
}
