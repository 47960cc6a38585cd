//! Testing a policy's certified targets on new rows whose truth has become known.
//!
//! Rows that were opened because they were hard are more likely to have a truth. So of a merged table only the audit
//! is used, and in any table the opened and the unopened rows each weigh as much as they do among all predictions.

mod bound;
mod guarantee;

use demur_core::{Argument, Hint, Observer, Warning, WarningKind, message, quote};
use demur_data::DataOptions;
use demur_decide::Answer;
use serde::Serialize;

use self::guarantee::{Count, Guarantee, QuotedLabels, is_budget};
use crate::review::align::Rows;
use crate::review::{Error, Input, Policy, TruthSource};

/// A random sample may well have none of a kind of row of which fewer than this many are to be expected in it.
const EXPECTED_ROWS: f64 = 3.0;

/// What the checked rows say of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// They show that it holds.
    Held,
    /// They show neither.
    TooFewToTell,
    /// They show that it does not hold.
    Broken,
}

/// The test of one target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetCheck {
    /// The target in words.
    pub target: String,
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
}

/// The test of a policy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// The worst of the targets' verdicts.
    pub status: Status,
    /// The confidence of the policy, and of these verdicts.
    pub confidence: f64,
    /// The number of rows that were used.
    pub rows: usize,
    /// Each certified target.
    pub targets: Vec<TargetCheck>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// The rows that were opened, or those that were not.
#[derive(Default)]
struct Stratum {
    /// The answers of all such rows.
    all: Vec<Vec<Answer>>,
    checked: Vec<CheckedRow>,
}

struct CheckedRow {
    answers: Vec<Answer>,
    truth: Vec<bool>,
}

/// Tests the targets that `policy` was certified for, on those of its `predictions` whose every label has a truth.
///
/// The chance of a false [`Broken`](Status::Broken), and that of a false [`Held`](Status::Held), are each about
/// 1 − confidence at most.
pub fn check(
    predictions: Input<'_, Answer>,
    abstain_as: &str,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    observer: &dyn Observer,
) -> Result<Checked, Error> {
    let Certified { guarantees, confidence, max_true_labels } = certified(policy)?;
    let mut warnings = Vec::new();
    let mut table =
        predictions.read(abstain_as, options, policy.labels.as_deref(), false, &mut warnings, observer)?;
    if table.is_merged() {
        let fault = "this table has the reviewers' answers in it; give demur's own decisions, and this table as the truth";
        return Err(Error::file(&table.path, fault));
    }
    let is_opened = |answers: &[Answer]| usize::from(answers.contains(&Answer::Abstain));
    let mut strata = [Stratum::default(), Stratum::default()];
    for answers in table.values.rows() {
        let answers = answers.to_vec();
        strata[is_opened(&answers)].all.push(answers);
    }

    let truth = truth.align(&mut table, Rows::Audited, options, &mut warnings, observer)?.truth;
    for (answers, truth) in table.values.rows().into_iter().zip(truth.rows()) {
        // A row that is answered only where demur abstained, or only where it was wrong, is no fair sample.
        if let Some(truth) = truth.iter().copied().collect() {
            let answers = answers.to_vec();
            strata[is_opened(&answers)].checked.push(CheckedRow { answers, truth });
        }
    }
    let rows: usize = strata.iter().map(|stratum| stratum.checked.len()).sum();
    if rows < truth.nrows() {
        let message = format!(
            "{} of {} rows lack the truth of some label, and are left out",
            truth.nrows() - rows,
            truth.nrows()
        );
        warnings.push(Warning::new(WarningKind::Matching, message));
    }
    observer.check_cancelled()?;

    let level = 1.0 - confidence;
    let mut targets = Vec::new();
    for (words, guarantee) in &guarantees {
        let unseen = unseen_stratum(guarantee, &strata, rows);
        if let Some(kind) = unseen {
            let message = message![
                format!(
                    "no {kind} row has a truth for all its labels, and the others cannot speak for them; draw a sample with "
                ),
                Argument::Audit
            ];
            let warning = Warning::new(WarningKind::Matching, message);
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        // Any one broken target breaks the policy, so they share that risk. It holds only if all do.
        let levels = Levels { held: level, broken: level / guarantees.len() as f64 };
        let strata: &[Stratum] = if unseen.is_some() { &[] } else { &strata };
        let largest = largest_row(guarantee, strata, max_true_labels);
        targets.push(test(words, guarantee, strata, largest, levels));
    }
    observer.warn(&warnings);
    let status = targets.iter().map(|target| target.status).max().unwrap_or(Status::TooFewToTell);
    Ok(Checked { status, confidence, rows, targets, warnings: Warning::texts(&warnings) })
}

/// What a policy was certified for.
struct Certified<'a> {
    /// Each target with its words.
    guarantees: Vec<(&'a str, Guarantee)>,
    confidence: f64,
    max_true_labels: Option<usize>,
}

fn certified(policy: &Policy) -> Result<Certified<'_>, Error> {
    let path = policy.files().next().unwrap_or("the policy".as_ref());
    let uncertified = || {
        let message = message![
            "it records no certified target, so there is nothing to check; ",
            Hint::Workflow("tune"),
            " writes them in the comment at its head, when it is asked for a guarantee"
        ];
        Error::file(path, message)
    };
    let record = policy.tuned_for.as_ref().ok_or_else(uncertified)?;
    let confidence = record.confidence.filter(|&share| share > 0.0 && share < 1.0).ok_or_else(uncertified)?;
    let labels = QuotedLabels::new(policy.labels.as_deref().unwrap_or_default());
    let mut guarantees = Vec::new();
    for words in record.targets.iter().filter(|words| !is_budget(words)) {
        let unknown = || {
            Error::file(path, format!("this demur cannot check the target {}; update demur", quote(words)))
        };
        guarantees.push((words.as_str(), Guarantee::parse(words, &labels).ok_or_else(unknown)?));
    }
    if guarantees.is_empty() {
        Err(uncertified())
    } else {
        Ok(Certified { guarantees, confidence, max_true_labels: record.max_true_labels })
    }
}

/// The kind of row that bears on the target, is too common to be missed by chance, and has no checked row.
fn unseen_stratum(guarantee: &Guarantee, strata: &[Stratum; 2], checked: usize) -> Option<&'static str> {
    let all: usize = strata.iter().map(|stratum| stratum.all.len()).sum();
    for (stratum, kind) in strata.iter().zip(["unopened", "opened"]) {
        let can_count = |answers: &Vec<Answer>| guarantee.measure.most_cases(answers, None) > 0.0;
        let expected = checked as f64 * stratum.all.len() as f64 / all as f64;
        if stratum.checked.is_empty() && expected >= EXPECTED_ROWS && stratum.all.iter().any(can_count) {
            return Some(kind);
        }
    }
    None
}

/// The most that any one row could weigh, had it been checked. A small sample may well miss the few large rows.
fn largest_row(guarantee: &Guarantee, strata: &[Stratum], max_true_labels: Option<usize>) -> f64 {
    let mut largest = 0.0;
    for stratum in strata {
        let weight = stratum.all.len() as f64 / stratum.checked.len().max(1) as f64;
        for answers in &stratum.all {
            largest = f64::max(largest, weight * guarantee.measure.most_cases(answers, max_true_labels));
        }
    }
    largest
}

/// The risks of a false verdict.
#[derive(Clone, Copy)]
struct Levels {
    held: f64,
    broken: f64,
}

fn test(words: &str, guarantee: &Guarantee, strata: &[Stratum], largest: f64, levels: Levels) -> TargetCheck {
    let mut check = TargetCheck {
        target: words.to_owned(),
        share: guarantee.share,
        status: Status::TooFewToTell,
        estimate: None,
        lower: 0.0,
        upper: 1.0,
        cases: 0,
    };
    let mut counts = Vec::new();
    for stratum in strata.iter().filter(|stratum| !stratum.checked.is_empty()) {
        let weight = stratum.all.len() as f64 / stratum.checked.len() as f64;
        for row in &stratum.checked {
            let Count { failures, cases } = guarantee.measure.count(&row.answers, &row.truth);
            check.cases += cases as u64;
            counts.push(Count { failures: weight * failures, cases: weight * cases });
        }
    }
    if check.cases == 0 {
        return check;
    }
    let failures = counts.iter().map(|count| count.failures).sum::<f64>()
        / counts.iter().map(|count| count.cases).sum::<f64>();
    let (fewest, most) =
        (bound::lower(&counts, largest, levels.broken), bound::upper(&counts, largest, levels.held));
    let allowed = guarantee.restate(guarantee.share);
    if fewest > allowed {
        check.status = Status::Broken;
    } else if most <= allowed {
        check.status = Status::Held;
    }
    let bounds = [guarantee.restate(fewest), guarantee.restate(most)];
    check.estimate = Some(guarantee.restate(failures));
    check.lower = bounds[0].min(bounds[1]);
    check.upper = bounds[0].max(bounds[1]);
    check
}
