//! The linear SVM, in memory linear in the non-zeros.

mod descent;
mod hinge;
mod inputs;
mod interior_point;
mod solutions;
mod squared_hinge;
mod working_set;

use demur_core::Cancelled;
use solutions::Task;

use super::folds::InnerSplit;
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::lbfgs::Shape;
use crate::problem::Problem;

/// Each link's calibrated hyperplane.
pub(super) fn fit(
    problem: &Problem<'_>,
    inner_split: &InnerSplit,
    loss: SvmLoss,
    c: f64,
) -> Result<Vec<Hyperplane>, Cancelled> {
    let task = Task::new(problem, inner_split, c);
    match loss {
        SvmLoss::Hinge => problem.each_link(|link| hinge::fit(&task, link)),
        SvmLoss::SquaredHinge => squared_hinge::fit(&task),
    }
}

/// The memory that all threads share, and that each thread takes, with `label_values` non-zero label inputs in all.
pub(crate) fn working_bytes(shape: Shape, loss: SvmLoss, label_values: f64) -> (f64, f64) {
    let (rows, inputs) = (shape.rows as f64, shape.columns() as f64);
    let descent = 256.0 * rows + 128.0 * inputs + 16.0 * label_values;
    match loss {
        SvmLoss::Hinge => (0.0, descent + hinge::fallback_bytes(rows, inputs)),
        SvmLoss::SquaredHinge => {
            let (shared, per_thread) = squared_hinge::working_bytes(shape);
            (shared, descent + per_thread)
        }
    }
}
