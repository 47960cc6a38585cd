//! Testing a policy's certified targets on new rows whose truth has become known.

mod audit;
mod evidence;
mod history;
mod identity;
mod sample;
#[cfg(test)]
mod simulation;
mod verdict;

use std::path::PathBuf;

use demur_core::{Argument, Decision, Hint, LabelMatrix, LabelRow, Observer, WarningKind, message};
use demur_data::NameIndex;
use demur_decide::{Metric, Target};
use serde::Serialize;

use self::evidence::Tally;
use self::history::{Batch, History};
use self::identity::Identity;
use self::sample::{CheckedRow, Sample, Waiting};

pub use self::verdict::{Status, TargetCheck};
use super::monitor::warn_of_large_group;
use crate::Error;
use crate::context::Context;
use crate::matching::align::{Aligned, align, refuse_unlike_rows};
use crate::matching::input::Table;
use crate::matching::names::no_label;
use crate::matching::options::Purpose;
use crate::matching::provenance::Reason;
use crate::matching::{PredictionSource, ReadOptions, TruthSource, groups};
use crate::policy::{Certificate, CertifiedTarget, Policy};

/// How [`check`] reads, and where it keeps its evidence.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// How the tables are read.
    pub read: ReadOptions,
    /// The column of groups, where that is not the certificate's.
    pub group: Option<String>,
    /// The file with the evidence of this policy's earlier batches, to which this one is added. It is made if need be.
    pub history: Option<PathBuf>,
}

/// The test of a policy. With a history, it is over all its batches.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    /// The worst of the targets' verdicts.
    pub status: Status,
    /// The confidence of the policy, and of these verdicts.
    pub confidence: f64,
    /// The number of rows that were used.
    pub rows: usize,
    /// The number of those that have no true label.
    pub rows_without_labels: usize,
    /// The number of batches.
    pub batches: usize,
    /// Which of them this is, from 1.
    pub batch: usize,
    /// Whether the history had it already, so that this check took the place of that one.
    #[serde(skip)]
    pub is_repeated: bool,
    /// The number of this batch's rows that were left for review, and that a merged table has no answer for.
    pub waiting: usize,
    /// Each certified target.
    pub targets: Vec<TargetCheck>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

impl Checked {
    /// Whether rows wait and only recall is broken, so that the fault may lie in the review and not in the policy.
    pub fn may_lack_review(&self) -> bool {
        let mut broken = self.targets.iter().filter(|target| target.status == Status::Broken);
        self.waiting > 0
            && self.status == Status::Broken
            && broken.all(|target| target.metric == Metric::Recall)
    }
}

/// Tests the targets that `policy` was certified for, on its decisions for new rows.
///
/// The truth is the output of [`merge`](crate::merge), of which only the audit is used, or any table with the true
/// labels of all rows or of a random sample. A [broken](Status::Broken) target is no error. The chance of a false
/// "broken", and that of a false "held", are each at most 1 − confidence: for one check, or for all that share a
/// [history](CheckOptions::history), however many they are.
pub fn check<'a, 'b>(
    predictions: impl Into<PredictionSource<'a>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    options: &CheckOptions,
    observer: &dyn Observer,
) -> Result<Checked, Error> {
    let (predictions, truth, context) = (predictions.into(), truth.into(), &Context::new(observer));
    let (certificate, confidence) = certificate_of(policy)?;
    if options.history.as_ref().is_some_and(|path| path == "-") {
        return Err(Error::usage("a history is read and written again, so it needs a file"));
    }
    let group = options.group.as_deref().or(certificate.groups.as_ref().map(|groups| groups.column.as_str()));
    let mut dataset = None;
    let truth = truth.resolve(&mut dataset, predictions.path(), &options.read, context)?;
    let own_options = groups::options_beside(predictions.table(), group, &options.read)?;
    let mut table = predictions.read(&own_options, policy.labels.as_deref(), context)?;
    if table.is_merged() {
        let fault = "this table has the reviewers' answers in it; give demur's own decisions, and this table as the truth";
        return Err(Error::file(&table.path, fault));
    }
    table.is_listed |= certificate.listed_scores;
    groups::exclude_from_key(&mut table, group, &options.read);
    let targets = guarantees(certificate, &table.labels)?;
    let (batch, waiting) =
        batch(&mut table, truth, (policy, certificate), &targets, group, &options.read, context)?;
    context.check_cancelled()?;

    // Any one broken target breaks the policy, so they share that risk. It holds only if all do.
    let levels @ [_, broken_level] = [1.0 - confidence, (1.0 - confidence) / targets.len() as f64];
    let path = options.history.as_deref();
    let mut history = History::open(path, certificate, targets.len())?;
    let alarm = |at: usize| history.evidence(at, true).first_alarm(targets[at].allowed(), broken_level);
    let (alarms, earlier) = (Vec::from_iter((0..targets.len()).map(alarm)), history.batches.len());
    let position = history.add(batch).map_err(|fault| Error::file(path.unwrap_or("".as_ref()), fault))?;
    path.map(|path| history.save(path)).transpose()?;

    let mut checks = Vec::new();
    for (at, &target) in targets.iter().enumerate() {
        let evidence = history.evidence(at, options.history.is_some());
        let check = TargetCheck::new(target, &table.labels, &evidence, position, levels);
        if let (Some(alarm), None) = (alarms[at], check.broken_since) {
            let message = format!(
                "{} was broken since batch {}, until this check replaced the answers of batch {}; if the earlier ones \
                 were right, check with them again",
                check.target,
                alarm + 1,
                position + 1
            );
            context.warn(WarningKind::Matching, message);
        }
        checks.push(check);
    }
    Ok(Checked {
        status: checks.iter().map(|target| target.status).max().unwrap_or(Status::TooFewToTell),
        confidence,
        rows: history.batches.iter().map(|batch| batch.rows).sum(),
        rows_without_labels: history.batches.iter().map(|batch| batch.rows_without_labels).sum(),
        batches: history.batches.len(),
        batch: position + 1,
        is_repeated: position < earlier,
        waiting,
        targets: checks,
        warnings: context.warnings(),
    })
}

/// The evidence in a table of decisions and its truth, and the number of rows that wait.
fn batch(
    table: &mut Table<'_, Decision>,
    truth: TruthSource<'_>,
    (policy, certificate): (&Policy, &Certificate),
    targets: &[Target],
    group: Option<&str>,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<(Batch, usize), Error> {
    let decisions = table.values.clone();
    let is_opened: Vec<bool> = decisions.rows().map(is_opened).collect();
    let ownership = audit::check_decisions(table, policy);
    let (mut identity, decided) = Identity::of(table);
    let largest_group =
        group.and_then(|name| groups::column(&table.ids, name)).map_or(1, |it| groups::largest(it.iter()));

    let aligned = align(table, truth, Purpose::Checking, options, context)?;
    if targets.iter().any(|target| target.counts_all_misses()) {
        aligned.require_all_labels()?;
    }
    if !aligned.is_merged {
        refuse_unlike_rows(&table.values, &aligned.truth)?;
    }
    let numbers = group.map(|name| groups::numbers(name, table, (truth, &aligned), &options.data));
    let numbers = numbers.transpose()?;
    let mut largest_group = largest_group.max(groups::largest(numbers.iter().flatten()));
    if let Some(groups) = &certificate.groups {
        warn_of_large_group(groups, largest_group, context);
        largest_group = largest_group.max(groups.max_rows);
    }

    let mut rows = checked_rows(&table.values, &aligned, numbers.as_deref());
    let (review, mut waiting) = (aligned.review.as_ref(), Waiting::default());
    if let Some(review) = review {
        audit::check_ownership(review, &is_opened, policy, &table.path)?;
        waiting = Waiting::of(review, &is_opened, &rows);
        if let lacking @ 1.. = audit::unanswered_applied(review, &rows, options)? {
            let fact = "rows that were drawn for their applied labels lack answers, and are left out";
            context.warn(WarningKind::Matching, format!("{lacking} {fact}"));
        }
    }
    // What a merged table says of that is plainer, so it came first.
    ownership?;
    if let lacking @ 1.. = rows.iter().filter(|row| !row.reason.is_applied && !row.is_complete()).count() {
        let fact = format!("{lacking} of {} rows lack the truth of some label, and are left out", rows.len());
        context.warn(WarningKind::Matching, fact);
    }
    rows.retain(CheckedRow::is_complete);
    rows.sort_by_key(|row| row.group);
    identity.remember(&decided, rows.iter().filter_map(|row| row.position));

    let sample = Sample {
        decisions: &decisions,
        is_opened: &is_opened,
        drawn: review.filter(|_| group.is_some()).map(|review| review.reasons.as_slice()),
        rows,
        largest_group,
        max_true_labels: certificate.max_true_labels,
        waiting,
        hides_misses: aligned.is_merged && certificate.unscored_labels,
    };
    let waiting = review.map_or(0, |review| review.waiting);
    let tallies = tallies(&sample, targets, waiting, context);
    let is_empty = |row: &&CheckedRow<'_>| row.unscored == 0 && row.truth.all(|label| label == Some(false));
    let rows_without_labels = sample.rows.iter().filter(is_empty).count();
    Ok((Batch { identity, rows: sample.rows.len(), rows_without_labels, tallies }, waiting))
}

/// Each target's tally, with a warning of what keeps it from telling.
fn tallies(sample: &Sample<'_>, targets: &[Target], waiting: usize, context: &Context<'_>) -> Vec<Tally> {
    let warn = |message| context.warn(WarningKind::Matching, message);
    let tallies: Vec<_> = targets.iter().map(|&target| sample.tally(target)).collect();
    if let Some(kind) = tallies.iter().find_map(|tally| tally.as_ref().err()) {
        let fact =
            format!("no {kind} row has a truth for all its labels, and the others cannot speak for them");
        warn(message![fact, "; draw a sample with ", Argument::Audit]);
    }
    let has_target = |passes: fn(&Target) -> bool| targets.iter().any(passes);
    if !sample.rows.iter().any(|row| row.reason.is_audit) {
        if has_target(|target| target.metric() != Metric::Precision) {
            let fact =
                "the applied labels tell of precision alone; for the other targets, write the sheet with ";
            warn(message![fact, Argument::Audit]);
        }
    } else if sample.hides_misses && has_target(|target| target.counts_all_misses()) {
        let fact = "a sheet cannot report true labels that the model never names, and there were some at tuning; to \
                    show that few are missed, give a truth with all labels";
        warn(message![fact]);
    } else if sample.waiting.is_unexplained && has_target(|target| target.metric() == Metric::Recall) {
        let fact = format!(
            "{waiting} rows that were left for review have no answer, and the audit does not show what they hold. So \
             recall may be lower than its estimate, and only applied labels can show that it holds; have the sheet \
             finished, or fit it to the time there is with "
        );
        warn(message![fact, Argument::MaxRows]);
    }
    tallies.into_iter().map(Result::unwrap_or_default).collect()
}

fn is_opened(answers: LabelRow<'_, Decision>) -> bool {
    answers.any(|answer| answer == Decision::Abstain)
}

/// `answers` are those of the rows that `aligned` kept, and `groups` their groups.
fn checked_rows<'a>(
    answers: &'a LabelMatrix<'_, Decision>,
    aligned: &'a Aligned,
    groups: Option<&[usize]>,
) -> Vec<CheckedRow<'a>> {
    let audited = Reason { is_unsure: true, is_audit: true, is_applied: false };
    let reason = |position: usize| aligned.review.as_ref()?.reasons[position];
    let row = |(row, unscored): (usize, u32)| CheckedRow {
        position: (row < aligned.first_added).then(|| aligned.positions[row]),
        answers: answers.row(row),
        is_opened: is_opened(answers.row(row)),
        truth: aligned.truth.row(row),
        unscored: unscored.into(),
        reason: reason(aligned.positions[row]).unwrap_or(audited),
        group: groups.map_or(row, |groups| groups[row]),
    };
    aligned.unscored_counts().into_iter().enumerate().map(row).collect()
}

/// The policy's certificate and its confidence, if it has a guarantee.
fn certificate_of(policy: &Policy) -> Result<(&Certificate, f64), Error> {
    let is_guarantee = |target: &CertifiedTarget| !Target::new(target.metric, None, target.share).is_budget();
    let fault = match policy.certificate().filter(|certificate| certificate.targets.iter().any(is_guarantee))
    {
        Some(all @ &Certificate { confidence: Some(sure), .. }) if sure > 0.0 && sure < 1.0 => {
            return Ok((all, sure));
        }
        _ if policy.is_edited() => "it was edited after it was tuned, so it is no longer certified; run ",
        _ => "it records no certified target, so there is nothing to check; for a guarantee, run ",
    };
    let path = policy.files().next().unwrap_or("the policy".as_ref());
    Err(Error::file(path, message![fault, Hint::Workflow("tune")]))
}

/// The certified targets, for labels in this order. A budget promises nothing on new rows.
fn guarantees(certificate: &Certificate, labels: &[String]) -> Result<Vec<Target>, Error> {
    let (index, mut guarantees) = (NameIndex::new(labels), Vec::new());
    for CertifiedTarget { metric, label, share } in &certificate.targets {
        let find = |name| index.find(name).ok_or_else(|| Error::invalid(no_label(name, "a target", labels)));
        guarantees.push(Target::new(*metric, label.as_deref().map(find).transpose()?, *share));
    }
    guarantees.retain(|target| !target.is_budget());
    Ok(guarantees)
}
