//! Held, broken, or too few to tell.

use demur_decide::{Metric, Target};
use serde::Serialize;

use super::evidence::{Evidence, Side};

/// What the checked rows say of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// They show that it has held, on average so far.
    Held,
    /// They show neither.
    TooFewToTell,
    /// They show that it does not hold, or at some time did not.
    Broken,
}

/// The test of one target. With a history, it is over all its batches.
#[derive(Clone, Debug, Serialize)]
pub struct TargetCheck {
    /// The target in words.
    pub target: String,
    /// What it limits.
    #[serde(skip)]
    pub metric: Metric,
    /// The share that it promises.
    pub share: f64,
    /// The verdict.
    pub status: Status,
    /// The share among all rows, as the checked ones estimate it; `None` if they cannot.
    pub estimate: Option<f64>,
    /// The lower confidence bound.
    pub lower: f64,
    /// The upper one.
    pub upper: f64,
    /// The number of cases in the checked rows, such as applied labels for precision.
    pub cases: u64,
    /// The estimate from this batch alone.
    pub batch_estimate: Option<f64>,
    /// The batch, from 1, after which it was first shown to be broken.
    pub broken_since: Option<usize>,
    /// If there are too few to tell, about how many more checked rows like these would. For precision they are rows
    /// with an applied label. `None` if there is no estimate, or it is too near the target.
    pub rows_to_tell: Option<u64>,
    /// The verdict that those rows would give.
    pub tends_to: Option<Status>,
}

impl TargetCheck {
    /// `batch` is the position of the present one in the evidence. The last two are the risks of a false verdict.
    pub(super) fn new(
        target: Target,
        labels: &[String],
        evidence: &Evidence<'_>,
        batch: usize,
        [held_level, broken_level]: [f64; 2],
    ) -> Self {
        let allowed = target.allowed();
        // The alarm's wealth is at least the first deposit's. So bounds that are both bad always come with an alarm.
        let fewest = evidence.lower_bound(Side::Failures, broken_level * evidence.deposit(0));
        let most = 1.0 - evidence.lower_bound(Side::Successes, held_level);
        let alarm = evidence.first_alarm(allowed, broken_level);
        let status = match alarm {
            Some(_) => Status::Broken,
            None if evidence.shows(Side::Successes, 1.0 - allowed, held_level) => Status::Held,
            None => Status::TooFewToTell,
        };
        let estimate = evidence.estimate();
        let prospect = match estimate.filter(|_| status == Status::TooFewToTell) {
            Some(failing) if failing < allowed => {
                evidence.growth_to_hold(allowed, held_level).zip(Some(Status::Held))
            }
            Some(_) => evidence.growth_to_break(allowed, broken_level).zip(Some(Status::Broken)),
            None => None,
        };
        let rows: usize = evidence.tallies.iter().map(|tally| tally.rows).sum();
        let present = Evidence { tallies: vec![evidence.tallies[batch]], is_ongoing: false };
        let (one_end, other_end) = (target.restate(fewest), target.restate(most));
        Self {
            target: target.describe(labels),
            metric: target.metric(),
            share: target.share(),
            status,
            estimate: estimate.map(|failing| target.restate(failing)),
            lower: one_end.min(other_end),
            upper: one_end.max(other_end),
            cases: evidence.tallies.iter().map(|tally| tally.cases).sum(),
            batch_estimate: present.estimate().map(|failing| target.restate(failing)),
            broken_since: alarm.map(|batch| batch + 1),
            rows_to_tell: prospect.map(|(growth, _)| rounded_up(growth * rows as f64)),
            tends_to: prospect.map(|(_, status)| status),
        }
    }
}

/// To two digits, since it is a forecast.
fn rounded_up(rows: f64) -> u64 {
    let rows = (rows.ceil() as u64).max(1);
    rows.next_multiple_of(10_u64.pow(rows.ilog10().saturating_sub(1)))
}
