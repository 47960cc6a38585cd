//! Precision and recall under plain Hamming loss, where each guarantee has a threshold of its own.
//!
//! Every label starts as 1 above ½ and as 0 otherwise. Precision depends only on which 1s stand, and recall only on
//! which 0s do, so each guarantee is one fixed sequence of tests, and the sequences share the level.

use rayon::prelude::*;

use super::rows::{Attempt, Rows, Shortfall};
use super::sequence::{Sequence, scale_log_odds};
use crate::score::Failures;
use crate::tune::decimals::Decimals;
use crate::tune::point::{OperatingPoint, Tally};
use crate::tune::target::Target;
use crate::{Answer, Error, Loss, Safeguards, Thresholds};

/// A label whose first test is less likely than this to pass would only take some of the others' level.
const LEAST_CHANCE: f64 = 0.2;
/// The greatest limit on applied labels that is tried.
const MOST_APPLIED: usize = 12;
/// A higher limit is taken if its first test is this likely to pass, and it applies this many times the labels.
const SAFE_CHANCE: f64 = 0.8;
const CLEAR_GAIN: f64 = 1.02;

pub(super) fn attempt(rows: &Rows<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
    let scopes = scopes(rows.labels(), guarantees);
    let level = rows.level() / scopes.len().max(1) as f64;
    let max_applied = rows.settings.max_applied.or_else(|| best_limit(rows, &scopes, level));
    let learn = |scope: &Scope| {
        let mut sequence = Sequence::learn(rows, scope.tested, scope.covers.clone(), max_applied, level);
        sequence.add_caution(rows, level);
        sequence
    };
    let sequences: Vec<Sequence> = scopes.par_iter().map(learn).collect();

    let is_tried =
        |sequence: &Sequence| sequence.target.label().is_none() || sequence.chances[0] >= LEAST_CHANCE;
    let level = rows.level() / sequences.iter().filter(|sequence| is_tried(sequence)).count().max(1) as f64;
    let tests: Vec<Test> =
        sequences.par_iter().map(|sequence| Test::run(rows, sequence, is_tried(sequence), level)).collect();
    let level = final_level(&tests, rows.level());

    let mut safeguards = Safeguards { max_applied, thresholds: vec![Thresholds::default(); rows.labels()] };
    let mut in_hindsight = Some(safeguards.clone());
    let (mut failed, mut left_to_review) = (Vec::new(), Vec::new());
    for ((scope, sequence), test) in scopes.iter().zip(&sequences).zip(&tests) {
        let passed = test.p_values.iter().take_while(|&&p_value| p_value <= level).count();
        sequence
            .impose(passed.checked_sub(1).map(|last| sequence.thresholds[last]), &mut safeguards.thresholds);
        if passed == 0 {
            let list = if scope.asked.label().is_some() { &mut left_to_review } else { &mut failed };
            list.push(Shortfall { target: scope.asked, rows_needed: test.rows_needed });
        }
        in_hindsight.take_if(|_| test.hindsight.is_none() && scope.asked.label().is_none());
        if let Some(safeguards) = &mut in_hindsight {
            sequence.impose(test.hindsight, &mut safeguards.thresholds);
        }
    }

    let mut rule = Rule { false_positive_cost: 1.0, safeguards };
    rule.fit_into(budgets, rows);
    let (point, failures) = rule.run(rows, guarantees);
    let hindsight = in_hindsight.map(|safeguards| {
        let mut rule = Rule { false_positive_cost: 1.0, safeguards };
        rule.fit_into(budgets, rows);
        rule.run(rows, &[]).0
    });
    Ok(Attempt {
        loss: rule.loss(rows.labels())?,
        curve: rule.curve(rows),
        hindsight: hindsight.filter(|point| budgets.iter().all(|budget| budget.is_met_at(point))),
        safeguards: rule.safeguards,
        point,
        failures,
        failed,
        left_to_review,
    })
}

/// One sequence's part in the guarantees.
struct Scope {
    asked: Target,
    tested: Target,
    covers: Vec<bool>,
}

/// A label with a precision of its own is held to the overall one too, and the other labels are tested without it.
/// Both parts of the applied labels are then precise enough, and so is the whole.
fn scopes(labels: usize, guarantees: &[Target]) -> Vec<Scope> {
    let strictest = |applies: &dyn Fn(Target) -> bool| {
        guarantees
            .iter()
            .copied()
            .filter(|&target| applies(target))
            .max_by(|a, b| a.share().total_cmp(&b.share()))
    };
    let overall = strictest(&|target| matches!(target, Target::MinPrecision(_)));
    let mut others = vec![true; labels];
    let mut scopes = Vec::new();
    for (label, is_other) in others.iter_mut().enumerate() {
        let covers: Vec<bool> = (0..labels).map(|other| other == label).collect();
        if let Some(asked) = strictest(&|target| target.is_precision() && target.label() == Some(label)) {
            let tested = asked.with_share(overall.map_or(0.0, Target::share).max(asked.share()));
            *is_other = false;
            scopes.push(Scope { asked, tested, covers: covers.clone() });
        }
        if let Some(asked) = strictest(&|target| target.is_recall() && target.label() == Some(label)) {
            scopes.push(Scope { asked, tested: asked, covers });
        }
    }
    if let Some(asked) = overall.filter(|_| others.contains(&true)) {
        scopes.push(Scope { asked, tested: asked, covers: others });
    }
    if let Some(asked) = strictest(&|target| matches!(target, Target::MinRecall(_))) {
        scopes.push(Scope { asked, tested: asked, covers: vec![true; labels] });
    }
    scopes
}

/// The limit on applied labels under which the overall precision is forecast to apply the most. A low one loses a
/// row's further labels, and a high one makes the test allow for a row in which they are all wrong.
fn best_limit(rows: &Rows<'_>, scopes: &[Scope], level: f64) -> Option<usize> {
    let scope = scopes.iter().find(|scope| matches!(scope.asked, Target::MinPrecision(_)))?;
    let likely = |&row: &usize| rows.marginals(row).iter().filter(|&&p| p > 0.5).count();
    let most = rows.partition.learning().iter().map(likely).max().unwrap_or(0).max(1);
    let mut limits: Vec<usize> = (1..most.min(MOST_APPLIED)).collect();
    limits.push(most);
    let learn =
        |&limit: &usize| Sequence::learn(rows, scope.tested, scope.covers.clone(), Some(limit), level);
    let sequences: Vec<Sequence> = limits.par_iter().map(learn).collect();
    let mut best = 0;
    for (at, sequence) in sequences.iter().enumerate() {
        // The best of several noisy forecasts is too hopeful, so a higher limit must be both safe and clearly better.
        if sequence.chances[0] >= SAFE_CHANCE
            && sequence.expected_cases() > CLEAR_GAIN * sequences[best].expected_cases()
        {
            best = at;
        }
    }
    Some(limits[best])
}

/// What the testing rows say of one sequence.
struct Test {
    /// Empty if it is not tried.
    p_values: Vec<f64>,
    rows_needed: Option<u64>,
    /// The loosest threshold that meets the target on these very rows.
    hindsight: Option<f64>,
}

impl Test {
    fn run(rows: &Rows<'_>, sequence: &Sequence, is_tried: bool, level: f64) -> Self {
        let evidence = sequence.evidence(rows, rows.partition.testing());
        let meets = |total: &Failures| total.share().is_some_and(|share| share <= sequence.claim.allowed);
        Self {
            p_values: if is_tried {
                evidence.p_values(sequence.claim, rows.partition, level)
            } else {
                Vec::new()
            },
            rows_needed: evidence.rows_needed(sequence.claim, rows.partition, level),
            hindsight: evidence.totals().iter().rposition(meets).map(|last| sequence.thresholds[last]),
        }
    }
}

/// Each sequence's share of the level. One that passes to its end has no use for its share, and hands it to the
/// others, as in Holm's procedure.
fn final_level(tests: &[Test], whole: f64) -> f64 {
    let tried = tests.iter().filter(|test| !test.p_values.is_empty());
    let mut worst: Vec<f64> = tried.map(|test| test.p_values.iter().copied().fold(0.0, f64::max)).collect();
    worst.sort_by(|a, b| b.total_cmp(a));
    while worst.len() > 1 && worst[worst.len() - 1] <= whole / worst.len() as f64 {
        worst.pop();
    }
    whole / worst.len().max(1) as f64
}

/// Hamming loss at a cost so high that only the safeguards abstain.
struct Rule {
    false_positive_cost: f64,
    safeguards: Safeguards,
}

impl Rule {
    fn loss(&self, labels: usize) -> Result<Loss, Error> {
        if self.false_positive_cost == 1.0 {
            return Ok(Loss::HAMMING);
        }
        Loss::HAMMING.with_error_costs(&vec![self.false_positive_cost; labels], &vec![1.0; labels])
    }

    fn run(&self, rows: &Rows<'_>, guarantees: &[Target]) -> (OperatingPoint, Vec<Failures>) {
        let blank = || (Tally::default(), vec![Failures { failures: 0, cases: 0 }; guarantees.len()]);
        let of_chunk = |chunk: &[usize]| {
            let (mut tally, mut failures) = blank();
            let mut answers = Vec::new();
            for &row in chunk {
                let marginals = rows.marginals(row);
                answers.clear();
                answers.extend(
                    marginals.iter().map(|&p| Answer::Label(self.false_positive_cost * (1.0 - p) < p)),
                );
                self.safeguards.apply(marginals, &mut answers);
                tally.add(&rows.tally(row, &answers));
                for (sum, &target) in failures.iter_mut().zip(guarantees) {
                    let step = rows.judge(target, row, &answers);
                    sum.failures += u64::from(step.failures);
                    sum.cases += u64::from(step.cases);
                }
            }
            (tally, failures)
        };
        let testing = rows.partition.testing();
        let (tally, failures) =
            testing.par_chunks(1024).map(of_chunk).reduce(blank, |(mut tally, mut sums), (other, parts)| {
                tally.add(&other);
                for (sum, part) in sums.iter_mut().zip(parts) {
                    sum.failures += part.failures;
                    sum.cases += part.cases;
                }
                (tally, sums)
            });
        // No answer's expected loss reaches this cost.
        let cost = if self.false_positive_cost == 1.0 { 0.5 } else { 1.0 };
        let point = tally.point(cost, testing.len(), rows.labels());
        (OperatingPoint { false_positive_cost: self.false_positive_cost, ..point }, failures)
    }

    /// Over a budget, the least likely 1s that no threshold would let stand become 0s rather than go to review. That
    /// changes no applied label, and drops none that a recall's threshold protects.
    fn fit_into(&mut self, budgets: &[Target], rows: &Rows<'_>) {
        let fits = |rule: &Self| {
            budgets.is_empty() || {
                let point = rule.run(rows, &[]).0;
                budgets.iter().all(|budget| budget.is_met_at(&point))
            }
        };
        let lowest = self.safeguards.thresholds.iter().map(|thresholds| thresholds.apply_from.unwrap_or(0.5));
        let lowest = lowest.fold(0.999_999, f64::min);
        // A false positive at this cost puts the line between 0 and 1 at `lowest`.
        let highest_cost = lowest / (1.0 - lowest);
        if fits(self) {
            return;
        }
        let decimals = Decimals { digits: 3 };
        let is_too_high = |cost: f64| cost >= highest_cost * (1.0 - 1e-9);
        let enough = decimals.value(decimals.first_where(|cost| {
            is_too_high(cost)
                || cost > 1.0
                    && fits(&Self { false_positive_cost: cost, safeguards: self.safeguards.clone() })
        }));
        if !is_too_high(enough) {
            self.false_positive_cost = enough;
        }
    }

    /// The same rule with every threshold's log-odds scaled, from much more review to none.
    fn curve(&self, rows: &Rows<'_>) -> Vec<OperatingPoint> {
        let at = |scale: f64| {
            let scaled = |p: f64| if (0.0..=1.0).contains(&p) { scale_log_odds(p, scale) } else { p };
            let mut safeguards = self.safeguards.clone();
            for thresholds in &mut safeguards.thresholds {
                thresholds.apply_from = thresholds.apply_from.map(scaled);
                thresholds.drop_up_to = thresholds.drop_up_to.map(scaled);
            }
            Self { false_positive_cost: self.false_positive_cost, safeguards }.run(rows, &[]).0
        };
        [2.0, 1.6, 1.3, 1.0, 0.75, 0.5, 0.25, 0.0].map(at).to_vec()
    }
}
