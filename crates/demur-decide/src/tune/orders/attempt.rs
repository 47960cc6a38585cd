//! What an order of testing gives.

use crate::tune::family::Family;
use crate::{OperatingPoint, Target};

/// How much is wanted of an attempt.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// Only whether any candidate passes.
    FirstTest,
    /// The best that does.
    Best,
    /// That, the best in hindsight, and the rows that are needed.
    WithAdvice,
}

/// A way to decide, and the test's word on it.
pub(crate) struct Attempt {
    pub(crate) family: Family,
    /// At the chosen one of its costs.
    pub(crate) point: OperatingPoint,
    /// The guarantees that did not pass. If there are any, the point is not certified.
    pub(crate) failed: Vec<Target>,
    /// About how many held-out rows they would take.
    pub(crate) rows_needed: Option<u64>,
    pub(crate) hindsight: Option<OperatingPoint>,
    /// The guarantees on one label that hold only because its answers go to review, with the rows that they need.
    pub(crate) left_to_review: Vec<(Target, Option<u64>)>,
    /// The recall that a budget was spent on, which is certified too.
    pub(crate) recall: Option<Target>,
}

impl Attempt {
    pub(crate) fn new(family: Family, point: OperatingPoint) -> Self {
        let (failed, left_to_review) = (Vec::new(), Vec::new());
        Self { family, point, failed, rows_needed: None, hindsight: None, left_to_review, recall: None }
    }
}
