//! Scoring predictions against the truth.

mod area;
mod bootstrap;
mod counts;
mod curve;
mod evaluate;
mod frontier;
mod hull;
mod ledger;
mod listed;
mod metrics;
mod row;
mod sweep;
mod switches;
mod totals;
mod truth;

pub use self::area::ReviewArea;
pub use self::bootstrap::Bootstrap;
pub use self::counts::{Counts, Failures};
pub use self::curve::{Curve, FrontierPoint};
pub use self::evaluate::{Evaluation, LabelScores, evaluate, evaluate_with_unscored};
pub use self::frontier::{Curves, Frontier};
pub use self::metrics::{Metrics, metrics};
pub use self::sweep::{FixedRule, Sweep, Swept};
pub use self::switches::ROW_EFFORTS;
pub use self::totals::Scores;
