//! Precision and recall under plain Hamming loss, where each guarantee has a threshold of its own.
//!
//! Every label starts as 1 above ½ and as 0 otherwise. Precision depends only on which 1s stand, and recall only on
//! which 0s do, so each guarantee is one fixed sequence of tests, and the sequences share the level.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::attempt::{Attempt, Order, Shortfall};
use super::sequence::{Sequence, likely_labels, scale_log_odds};
use crate::score::Failures;
use crate::tune::decimals::Decimals;
use crate::tune::held_out::HeldOut;
use crate::tune::point::{OperatingPoint, Tally};
use crate::tune::row::AnsweredRow;
use crate::tune::target::{Metric, Target};
use crate::{Answer, Error, Loss, Safeguards, Thresholds};

/// A label whose first test is less likely than this to pass would only take some of the others' level.
const MIN_PASS_PROBABILITY: f64 = 0.2;
/// The greatest limit on applied labels that is tried.
const MAX_APPLIED: usize = 12;
/// A higher limit is taken if its first test is this likely to pass, and it applies this many times the labels.
const SAFE_PASS_PROBABILITY: f64 = 0.8;
const CLEAR_GAIN: f64 = 1.02;

pub(super) struct OwnThresholds<'a>(pub(super) &'a HeldOut<'a>);

/// The outcome of all sequences.
struct Tested {
    safeguards: Safeguards,
    /// The loosest thresholds that meet the targets on the testing rows, if any do.
    hindsight: Option<Safeguards>,
    failed: Vec<Shortfall>,
    left_to_review: Vec<Shortfall>,
}

impl Order for OwnThresholds<'_> {
    fn attempt(&mut self, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
        let held_out = self.0;
        let Tested { safeguards, hindsight, failed, left_to_review } = test(held_out, guarantees);
        let rule = Rule::within(budgets, safeguards, held_out);
        let (point, failures) = rule.run(held_out, guarantees);
        let hindsight =
            hindsight.map(|safeguards| Rule::within(budgets, safeguards, held_out).run(held_out, &[]).0);
        Ok(Attempt {
            loss: rule.loss(held_out.labels)?,
            curve: rule.curve(held_out),
            hindsight: hindsight.filter(|point| point.is_within(budgets)),
            safeguards: rule.safeguards,
            point,
            failures,
            failed,
            left_to_review,
        })
    }

    fn passes(&mut self, guarantees: &[Target]) -> Result<bool, Error> {
        Ok(test(self.0, guarantees).failed.is_empty())
    }
}

fn test(held_out: &HeldOut<'_>, guarantees: &[Target]) -> Tested {
    let mut has_own_precision = vec![false; held_out.labels];
    let scopes = scopes(guarantees, &mut has_own_precision);
    let level = held_out.level() / scopes.len().max(1) as f64;
    let max_applied = held_out.tuner.max_applied.or_else(|| {
        let overall = scopes.iter().find(|scope| matches!(scope.asked, Target::MinPrecision(_)))?;
        Some(best_limit(held_out, overall.tested, &has_own_precision, level))
    });
    let learn = |scope: &Scope| {
        let excluded = if scope.asked.metric() == Metric::Precision { &has_own_precision[..] } else { &[] };
        let mut sequence = Sequence::learn(held_out, scope.tested, excluded, max_applied, level);
        sequence.add_caution(level);
        sequence
    };
    let sequences: Vec<Sequence<'_>> = scopes.par_iter().map(learn).collect();

    let is_tried = |sequence: &Sequence<'_>| {
        sequence.target.label().is_none() || sequence.chances[0] >= MIN_PASS_PROBABILITY
    };
    let level =
        held_out.level() / sequences.iter().filter(|sequence| is_tried(sequence)).count().max(1) as f64;
    let tests: Vec<Test> = sequences
        .par_iter()
        .map(|sequence| Test::run(held_out, sequence, is_tried(sequence), level))
        .collect();
    let level = final_level(&tests, held_out.level());

    let safeguards = Safeguards { max_applied, thresholds: vec![Thresholds::default(); held_out.labels] };
    let mut tested = Tested {
        hindsight: Some(safeguards.clone()),
        safeguards,
        failed: Vec::new(),
        left_to_review: Vec::new(),
    };
    for ((scope, sequence), test) in scopes.iter().zip(&sequences).zip(&tests) {
        let is_overall = scope.asked.label().is_none();
        let passed = test.p_values.iter().take_while(|&&p_value| p_value <= level).count();
        sequence.impose(sequence.thresholds[..passed].last().copied(), &mut tested.safeguards.thresholds);
        if passed == 0 {
            let list = if is_overall { &mut tested.failed } else { &mut tested.left_to_review };
            list.push(Shortfall { target: scope.asked, rows_needed: test.rows_needed });
        }
        if is_overall && test.hindsight.is_none() {
            tested.hindsight = None;
        }
        if let Some(safeguards) = &mut tested.hindsight {
            sequence.impose(test.hindsight, &mut safeguards.thresholds);
        }
    }
    tested
}

/// A guarantee, and the share at which its sequence tests it.
struct Scope {
    asked: Target,
    tested: Target,
}

/// A label with a precision of its own is held to the overall one too, and the other labels are tested without it.
/// Both parts of the applied labels are then precise enough, and so is the whole.
fn scopes(guarantees: &[Target], has_own_precision: &mut [bool]) -> Vec<Scope> {
    let mut strictest = BTreeMap::new();
    for &target in guarantees {
        let kept = strictest.entry((target.label(), target.metric() == Metric::Recall)).or_insert(target);
        *kept = kept.with_share(kept.share().max(target.share()));
    }
    let overall = strictest.get(&(None, false)).map_or(0.0, |target| target.share());
    let mut scopes = Vec::new();
    for asked in strictest.into_values() {
        let mut tested = asked;
        if let Target::LabelPrecision(label, share) = asked {
            tested = asked.with_share(share.max(overall));
            has_own_precision[label] = true;
        }
        scopes.push(Scope { asked, tested });
    }
    if !has_own_precision.contains(&false) {
        scopes.retain(|scope| !matches!(scope.asked, Target::MinPrecision(_)));
    }
    scopes
}

/// The limit on applied labels under which the overall precision is forecast to apply the most. A low one loses a
/// row's further labels, and a high one makes the test allow for a row in which they are all wrong.
fn best_limit(held_out: &HeldOut<'_>, precision: Target, excluded: &[bool], level: f64) -> usize {
    let most = likely_labels(held_out).max().unwrap_or(0).max(1);
    let mut limits: Vec<usize> = (1..most.min(MAX_APPLIED)).collect();
    limits.push(most);
    let learn = |&limit: &usize| Sequence::learn(held_out, precision, excluded, Some(limit), level);
    let sequences: Vec<Sequence<'_>> = limits.par_iter().map(learn).collect();
    let mut best = 0;
    for (at, sequence) in sequences.iter().enumerate() {
        // The best of several noisy forecasts is too hopeful, so a higher limit must be both safe and clearly better.
        if sequence.chances[0] >= SAFE_PASS_PROBABILITY
            && sequence.expected_cases() > CLEAR_GAIN * sequences[best].expected_cases()
        {
            best = at;
        }
    }
    limits[best]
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
    fn run(held_out: &HeldOut<'_>, sequence: &Sequence<'_>, is_tried: bool, level: f64) -> Self {
        let evidence = sequence.evidence(&held_out.partition.testing);
        let meets = |total: &Failures| sequence.target.is_met_by(*total);
        Self {
            p_values: if is_tried { evidence.p_values(sequence.claim, level) } else { Vec::new() },
            rows_needed: evidence.rows_needed(sequence.claim, held_out.rows, level),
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

    fn run(&self, held_out: &HeldOut<'_>, guarantees: &[Target]) -> (OperatingPoint, Vec<Failures>) {
        let blank = || (Tally::default(), vec![Failures::default(); guarantees.len()]);
        let of_chunk = |chunk: &[usize]| {
            let (mut tally, mut failures) = blank();
            let (mut answered, mut answers) = (AnsweredRow::new(held_out), Vec::new());
            for &row in chunk {
                let marginals = held_out.marginals(row);
                answers.clear();
                answers.extend(
                    marginals.iter().map(|&p| Answer::Label(self.false_positive_cost * (1.0 - p) < p)),
                );
                self.safeguards.apply(marginals, &mut answers);
                answered.start_with(row, &answers);
                tally.add(&answered.tally());
                for (sum, &target) in failures.iter_mut().zip(guarantees) {
                    let own = answered.count(target);
                    sum.failures += own.failures;
                    sum.cases += own.cases;
                }
            }
            (tally, failures)
        };
        let testing = held_out.partition.testing();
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
        let point = tally.point(cost, testing.len(), held_out.labels);
        (OperatingPoint { false_positive_cost: self.false_positive_cost, ..point }, failures)
    }

    /// Over a budget, the least likely 1s that no threshold would let stand become 0s rather than go to review. That
    /// changes no applied label, and drops none that a recall's threshold protects.
    fn within(budgets: &[Target], safeguards: Safeguards, held_out: &HeldOut<'_>) -> Self {
        let fits = |rule: &Self| budgets.is_empty() || rule.run(held_out, &[]).0.is_within(budgets);
        let mut rule = Self { false_positive_cost: 1.0, safeguards };
        let lowest = rule.safeguards.thresholds.iter().map(|thresholds| thresholds.apply_from.unwrap_or(0.5));
        let lowest = lowest.fold(0.999_999, f64::min);
        // A false positive at this cost puts the line between 0 and 1 at `lowest`.
        let highest_cost = lowest / (1.0 - lowest);
        if fits(&rule) {
            return rule;
        }
        let decimals = Decimals { digits: 3 };
        let is_too_high = |cost: f64| cost >= highest_cost * (1.0 - 1e-9);
        let enough = decimals.value(decimals.first_where(|cost| {
            is_too_high(cost)
                || cost > 1.0
                    && fits(&Self { false_positive_cost: cost, safeguards: rule.safeguards.clone() })
        }));
        if !is_too_high(enough) {
            rule.false_positive_cost = enough;
        }
        rule
    }

    /// The same rule with every threshold's log-odds scaled, from much more review to none.
    fn curve(&self, held_out: &HeldOut<'_>) -> Vec<OperatingPoint> {
        let at = |scale: f64| {
            let scaled = |p: f64| if (0.0..=1.0).contains(&p) { scale_log_odds(p, scale) } else { p };
            let mut safeguards = self.safeguards.clone();
            for thresholds in &mut safeguards.thresholds {
                thresholds.apply_from = thresholds.apply_from.map(scaled);
                thresholds.drop_up_to = thresholds.drop_up_to.map(scaled);
            }
            Self { false_positive_cost: self.false_positive_cost, safeguards }.run(held_out, &[]).0
        };
        [2.0, 1.6, 1.3, 1.0, 0.75, 0.5, 0.25, 0.0].map(at).to_vec()
    }
}
