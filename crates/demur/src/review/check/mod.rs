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

use demur_core::{Argument, Hint, LabelMatrix, LabelRow, Message, Observer, WarningKind, message};
use demur_data::NameIndex;
use demur_decide::{Answer, Metric, Target};
use serde::Serialize;

use self::evidence::Tally;
use self::history::{Batch, History};
use self::identity::Identity;
use self::sample::{CheckedRow, Sample, Waiting};
use self::verdict::Levels;
pub use self::verdict::{Status, TargetCheck};
use super::monitor::warn_of_large_group;
use crate::Error;
use crate::context::Context;
use crate::matching::align::{Aligned, align};
use crate::matching::input::Table;
use crate::matching::options::Purpose;
use crate::matching::provenance::Reason;
use crate::matching::{Input, ReadOptions, TruthSource, groups};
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
    predictions: impl Into<Input<'a, Answer>>,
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
    let dataset = truth.named_dataset(predictions.path(), &options.read, context)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let own_options = groups::options_beside(predictions, group, &options.read)?;
    let mut table = predictions.read(&own_options, policy.labels.as_deref(), false, context)?;
    if table.is_merged() {
        let fault = "this table has the reviewers' answers in it; give demur's own decisions, and this table as the truth";
        return Err(Error::file(&table.path, fault));
    }
    table.is_listed |= certificate.listed_scores;
    groups::exclude_from_key(&mut table, group, &options.read);
    let targets = guarantees(certificate, &table.labels)?;
    let checker = Checker { policy, certificate, targets: &targets, group, options: &options.read, context };
    let (batch, waiting) = checker.batch(&mut table, truth)?;
    context.check_cancelled()?;

    // Any one broken target breaks the policy, so they share that risk. It holds only if all do.
    let levels = Levels { held: 1.0 - confidence, broken: (1.0 - confidence) / targets.len() as f64 };
    let (mut history, mut position, mut is_repeated) = (History::new(certificate), 0, false);
    let mut alarms = vec![None; targets.len()];
    if let Some(path) = &options.history {
        history = History::open(path, certificate, targets.len())?;
        for (at, target) in targets.iter().enumerate() {
            alarms[at] = history.evidence(at, true).first_alarm(target.allowed(), levels.broken);
        }
        let earlier = history.batches.len();
        position = history.add(batch, path)?;
        is_repeated = position < earlier;
        history.save(path)?;
    } else {
        history.batches.push(batch);
    }

    let mut checks = Vec::new();
    for (at, &target) in targets.iter().enumerate() {
        let evidence = history.evidence(at, options.history.is_some());
        let check = TargetCheck::new(target, &table.labels, &evidence, position, levels);
        if let (Some(alarm), None) = (alarms[at], check.broken_since) {
            checker.warn(format!(
                "{} was broken since batch {}, until this check replaced the answers of batch {}; if the earlier ones \
                 were right, check with them again",
                check.target,
                alarm + 1,
                position + 1
            ));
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
        is_repeated,
        waiting,
        targets: checks,
        warnings: context.warnings(),
    })
}

/// What turns a table of decisions and its truth into evidence.
struct Checker<'a> {
    policy: &'a Policy,
    certificate: &'a Certificate,
    targets: &'a [Target],
    group: Option<&'a str>,
    options: &'a ReadOptions,
    context: &'a Context<'a>,
}

impl Checker<'_> {
    /// The evidence, and the number of rows that wait.
    fn batch(&self, table: &mut Table<'_, Answer>, truth: TruthSource<'_>) -> Result<(Batch, usize), Error> {
        let decisions = table.values.clone();
        let is_opened: Vec<bool> = decisions.rows().map(is_opened).collect();
        let (mut identity, hashes) = Identity::of(table);
        let largest_group = self.group.and_then(|name| groups::largest(&table.ids, name)).unwrap_or(1);

        let aligned = align(table, truth, Purpose::Checking, self.options, self.context)?;
        let counts_all_misses = self.targets.iter().any(|target| target.counts_all_misses());
        if counts_all_misses {
            aligned.require_all_labels()?;
        }
        let numbers =
            self.group.map(|name| groups::numbers(name, table, (truth, &aligned), &self.options.data));
        let numbers = numbers.transpose()?;
        let mut largest_group = largest_group.max(numbers.as_deref().map_or(1, groups::largest_numbered));
        if let Some(groups) = &self.certificate.groups {
            warn_of_large_group(groups, largest_group, self.context);
            largest_group = largest_group.max(groups.max_rows);
        }

        let mut rows = checked_rows(&table.values, &aligned, numbers.as_deref());
        let (review, mut waiting) = (aligned.review.as_ref(), Waiting::default());
        if let Some(review) = review {
            audit::check_ownership(review, &is_opened, self.policy, &table.path)?;
            waiting = Waiting::of(review, &is_opened, &rows);
            if let lacking @ 1.. = audit::unanswered_applied(review, &rows, self.options)? {
                self.warn(format!(
                    "{lacking} rows that were drawn for their applied labels lack answers, and are left out"
                ));
            }
        }
        if let lacking @ 1.. = rows.iter().filter(|row| !row.reason.is_applied && !row.is_complete()).count()
        {
            self.warn(format!(
                "{lacking} of {} rows lack the truth of some label, and are left out",
                rows.len()
            ));
        }
        rows.retain(CheckedRow::is_complete);
        rows.sort_by_key(|row| row.group);
        identity.remember(&hashes, rows.iter().filter_map(|row| row.position));

        let sample = Sample {
            decisions: &decisions,
            is_opened: &is_opened,
            drawn: review.filter(|_| self.group.is_some()).map(|review| review.reasons.as_slice()),
            rows,
            largest_group,
            max_true_labels: self.certificate.max_true_labels,
            waiting,
            hides_misses: aligned.is_merged && self.certificate.unscored_labels,
        };
        let waiting = review.map_or(0, |review| review.waiting);
        let tallies = self.tallies(&sample, waiting);
        let is_empty =
            |row: &&CheckedRow<'_>| row.unscored == 0 && row.truth.all(|label| label == Some(false));
        let rows_without_labels = sample.rows.iter().filter(is_empty).count();
        Ok((Batch { identity, rows: sample.rows.len(), rows_without_labels, tallies }, waiting))
    }

    /// Each target's tally, with a warning of what keeps it from telling.
    fn tallies(&self, sample: &Sample<'_>, waiting: usize) -> Vec<Tally> {
        let tallies: Vec<_> = self.targets.iter().map(|&target| sample.tally(target)).collect();
        if let Some(kind) = tallies.iter().find_map(|tally| tally.as_ref().err()) {
            let fact =
                format!("no {kind} row has a truth for all its labels, and the others cannot speak for them");
            self.warn(message![fact, "; draw a sample with ", Argument::Audit]);
        }
        let has_target = |passes: fn(&Target) -> bool| self.targets.iter().any(passes);
        if !sample.rows.iter().any(|row| row.reason.is_audit) {
            if has_target(|target| target.metric() != Metric::Precision) {
                let fact = "the applied labels tell of precision alone; for the other targets, write the sheet with ";
                self.warn(message![fact, Argument::Audit]);
            }
        } else if sample.hides_misses && has_target(|target| target.counts_all_misses()) {
            self.warn(
                "a sheet cannot report true labels that the model never names, and there were some at tuning; to show \
                 that few are missed, give a truth with all labels",
            );
        } else if sample.waiting.is_unexplained && has_target(|target| target.metric() == Metric::Recall) {
            let fact = format!(
                "{waiting} rows that were left for review have no answer, and the audit does not show what they hold. So \
                 recall may be lower than its estimate, and only applied labels can show that it holds; have the sheet \
                 finished, or fit it to the time there is with "
            );
            self.warn(message![fact, Argument::MaxRows]);
        }
        tallies.into_iter().map(Result::unwrap_or_default).collect()
    }

    fn warn(&self, message: impl Into<Message>) {
        self.context.warn(WarningKind::Matching, message);
    }
}

fn is_opened(answers: LabelRow<'_, Answer>) -> bool {
    answers.any(|answer| answer == Answer::Abstain)
}

/// `answers` are those of the rows that `aligned` kept, and `groups` their groups.
fn checked_rows<'a>(
    answers: &'a LabelMatrix<'_, Answer>,
    aligned: &'a Aligned,
    groups: Option<&[usize]>,
) -> Vec<CheckedRow<'a>> {
    let audited = Reason { is_unsure: true, is_audit: true, is_applied: false };
    let row = |(row, unscored): (usize, u32)| CheckedRow {
        position: (row < aligned.first_added).then(|| aligned.positions[row]),
        answers: answers.row(row),
        is_opened: is_opened(answers.row(row)),
        truth: aligned.truth.row(row),
        unscored: unscored.into(),
        reason: aligned
            .review
            .as_ref()
            .and_then(|review| review.reasons[aligned.positions[row]])
            .unwrap_or(audited),
        group: groups.map_or(row, |groups| groups[row]),
    };
    aligned.unscored_counts().into_iter().enumerate().map(row).collect()
}

/// The policy's certificate and its confidence, if it has a guarantee.
fn certificate_of(policy: &Policy) -> Result<(&Certificate, f64), Error> {
    let certificate = policy.certificate();
    let fault = match certificate.and_then(|certificate| Some((certificate, certificate.confidence?))) {
        Some((certificate, confidence)) if confidence > 0.0 && confidence < 1.0 => {
            return Ok((certificate, confidence));
        }
        _ if policy.is_edited() => "it was edited after it was tuned, so it is no longer certified; run ",
        _ => "it records no certified target, so there is nothing to check; for a guarantee, run ",
    };
    let path = policy.files().next().unwrap_or("the policy".as_ref());
    Err(Error::file(path, message![fault, Hint::Workflow("tune")]))
}

/// The certified targets, for labels in this order. A budget promises nothing on new rows.
fn guarantees(certificate: &Certificate, labels: &[String]) -> Result<Vec<Target>, Error> {
    let labels = NameIndex::new(labels);
    let mut guarantees = Vec::new();
    for CertifiedTarget { metric, label, share } in &certificate.targets {
        let find = |name: &String| {
            let fault = || {
                format!("the policy has a target for {}, which the decisions lack", demur_core::quote(name))
            };
            labels.find(name).ok_or_else(|| Error::invalid(fault()))
        };
        guarantees.push(Target::new(*metric, label.as_ref().map(find).transpose()?, *share));
    }
    guarantees.retain(|target| !target.is_budget());
    if guarantees.is_empty() {
        return Err(Error::invalid("the policy records no certified target, so there is nothing to check"));
    }
    Ok(guarantees)
}
