//! The families of rules that a learned path chooses from.
//!
//! For the least effort at a given precision and recall, a label should be dropped at a loss of p, applied at a loss of
//! w·(1 − p − α), or asked for at a cost c, where α is the allowed share of wrong 1s and w and c are Lagrange
//! multipliers. That is Hamming loss with a false-positive cost and an allowed error, so each w makes a family.

use crate::loss::LabelErrorCosts;
use crate::tune::decimals::significant;
use crate::tune::family::Family;
use crate::tune::held_out::HeldOut;

use crate::{Safeguards, Target, Thresholds};

/// The lines between 0 and 1 go towards 1 in even steps, and then by a factor: with review, and without.
const LINES_WITH_REVIEW: (f64, f64) = (1.0 / 25.0, 0.3);
const LINES_WITHOUT_REVIEW: (f64, f64) = (1.0 / 200.0, 0.8);
const MIN_DOUBT: f64 = 1e-14;
/// A line below ½ is of no use if its share of wrong 1s exceeds the allowed one by this much.
const HOPELESS_EXCESS: f64 = 0.3;
/// The allowed error is at most this share of the way from 1 down to the line.
const MAX_ALLOWED_SHARE: f64 = 0.7;
/// Lower limits on applied labels are tried too where allowing for the worst row takes this share of the wrong 1s.
const COSTLY_LIMIT: f64 = 0.15;
/// Under a smaller budget, a row that a limit on applied labels opens could break it, so the limit leaves room.
const MIN_BUDGET_FOR_LIMIT: f64 = 0.01;

/// What is fixed before the candidates are.
pub(super) struct Frame<'a> {
    pub(super) held_out: &'a HeldOut<'a>,
    pub(super) budgets: &'a [Target],
    /// Single labels' thresholds, or none.
    pub(super) thresholds: Vec<Thresholds>,
    /// The error costs where no target on precision chooses them.
    pub(super) errors: LabelErrorCosts,
}

impl Frame<'_> {
    /// The families for these guarantees. Without `has_review`, only those that leave nothing to a person.
    pub(super) fn families(&self, guarantees: &[Target], has_review: bool) -> Vec<Family> {
        let held_out = self.held_out;
        let precisions = guarantees.iter().filter(|target| matches!(target, Target::MinPrecision(_)));
        let allowed = precisions.map(|target| target.allowed()).reduce(f64::min);
        let applied = allowed.map(|allowed| Applied::new(held_out, allowed));
        let mut families = Vec::new();
        let mut add = |family: Family| {
            for max_applied in self.limits(applied.as_ref(), family.errors) {
                let safeguards = Safeguards { max_applied, thresholds: self.thresholds.clone() };
                families.push(Family { safeguards, ..family.clone() });
            }
        };
        let lines = applied.as_ref().filter(|_| held_out.tuner.is_plain());
        for &row_effort in held_out.row_efforts.iter().filter(|_| has_review) {
            let all = lines.map_or(vec![self.errors], |applied| applied.lines(true));
            all.into_iter().for_each(|errors| add(Family::new(held_out, errors, row_effort)));
        }
        for errors in lines.map(|applied| applied.lines(false)).unwrap_or_default() {
            // No label's risk reaches this cost.
            let (row_effort, safeguards) = (held_out.row_efforts[0], Safeguards::default());
            add(Family { errors, row_effort, safeguards, costs: vec![1.0] });
        }
        families
    }

    /// The most labels that a learning row has applied, and lower limits where the test may need them.
    fn limits(&self, applied: Option<&Applied>, errors: LabelErrorCosts) -> Vec<Option<usize>> {
        let (held_out, given) = (self.held_out, self.held_out.tuner.max_applied);
        let is_chosen = given.is_none() && held_out.tuner.partition.is_some();
        let is_tight = |budget: &Target| match *budget {
            Target::LabelBudget(share) => share * (held_out.labels as f64) < MIN_BUDGET_FOR_LIMIT,
            _ => budget.share() < MIN_BUDGET_FOR_LIMIT,
        };
        let Some(applied) = applied.filter(|_| is_chosen) else {
            return vec![given];
        };
        let most = applied.highest.partition_point(|&p| errors.best(p).0).max(1);
        if self.budgets.iter().any(is_tight) {
            return vec![Some(2 * most + 2).filter(|&limit| limit < held_out.labels)];
        }
        let partition = &held_out.partition;
        let cases = applied.count(errors) as f64 * partition.testing().len() as f64
            / partition.learning().len() as f64;
        let worst_rows = -held_out.level().ln() * partition.max_group_rows() as f64;
        let is_costly = |limit: usize| worst_rows * limit as f64 > COSTLY_LIMIT * applied.allowed * cases;
        let halved = |&limit: &usize| (limit > 1 && is_costly(limit)).then_some(limit.div_ceil(2));
        std::iter::successors(Some(most), halved).map(Some).collect()
    }
}

/// The learning rows' labels that any line could apply.
struct Applied {
    /// The allowed share of wrong 1s.
    allowed: f64,
    /// Their probabilities from high to low, each with the number of wrong ones up to it.
    cells: Vec<(f64, usize)>,
    /// The highest probability that any row has for its likeliest label, for its second, and so on.
    highest: Vec<f64>,
}

impl Applied {
    fn new(held_out: &HeldOut<'_>, allowed: f64) -> Self {
        let (mut cells, mut highest) = (Vec::new(), Vec::new());
        for &row in held_out.partition.learning() {
            let (first, truth) = (cells.len(), held_out.truth(row));
            let likely = held_out.marginals(row).listed().filter(|&(_, p)| p > LINES_WITHOUT_REVIEW.0 / 2.0);
            cells.extend(likely.map(|(label, p)| (p, usize::from(truth.get(label) == Some(false)))));
            cells[first..].sort_by(|a, b| b.0.total_cmp(&a.0));
            highest.resize(highest.len().max(cells.len() - first), 0.0);
            highest.iter_mut().zip(&cells[first..]).for_each(|(highest, &(p, _))| *highest = p.max(*highest));
        }
        cells.sort_by(|a, b| b.0.total_cmp(&a.0));
        for at in 1..cells.len() {
            cells[at].1 += cells[at - 1].1;
        }
        Self { allowed, cells, highest }
    }

    fn count(&self, errors: LabelErrorCosts) -> usize {
        self.cells.partition_point(|&(p, _)| errors.best(p).0)
    }

    /// The error costs that put the line between 0 and 1 at each place that is worth a try, from low to high.
    fn lines(&self, has_review: bool) -> Vec<LabelErrorCosts> {
        let (step, tail) = if has_review { LINES_WITH_REVIEW } else { LINES_WITHOUT_REVIEW };
        let next = |&doubt: &f64| Some((doubt - step).max(doubt * tail)).filter(|&doubt| doubt > MIN_DOUBT);
        let at = |doubt: f64| {
            let allowed_error =
                if has_review { significant(self.allowed.min(MAX_ALLOWED_SHARE * doubt), 2) } else { 0.0 };
            let false_positive = significant((1.0 - doubt) / (doubt - allowed_error), 3);
            LabelErrorCosts { false_positive, false_negative: 1.0, allowed_error }
        };
        let is_hopeless = |errors: LabelErrorCosts| {
            let count = self.count(errors);
            let wrong = self.cells[..count].last().map_or(0, |cell| cell.1);
            errors.line() < 0.5
                && (count == 0 || wrong as f64 > (self.allowed + HOPELESS_EXCESS) * count as f64)
        };
        let mut lines: Vec<_> = std::iter::successors(Some(1.0 - step), next).map(at).collect();
        lines.retain(|&errors| !is_hopeless(errors));
        // Of lines that the learning rows cannot tell apart, the one nearest to ½ is kept.
        lines.sort_by(|a, b| (a.line() - 0.5).abs().total_cmp(&(b.line() - 0.5).abs()));
        lines.sort_by_key(|&errors| std::cmp::Reverse(self.count(errors)));
        lines.dedup_by_key(|&mut errors| self.count(errors));
        lines
    }
}
