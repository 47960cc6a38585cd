//! Testing a policy's certified targets on new rows whose truth has become known.

mod bound;
mod sample;
mod verdict;

use demur_core::{Argument, Hint, Observer, WarningKind, message};
use demur_data::NameIndex;
use demur_decide::{Answer, Target};
use serde::Serialize;

use self::sample::Sample;
use self::verdict::Levels;
pub use self::verdict::{Status, TargetCheck};
use super::monitor::warn_of_large_group;
use crate::Error;
use crate::context::Context;
use crate::matching::align::align;
use crate::matching::options::Purpose;
use crate::matching::{Input, ReadOptions, TruthSource, groups};
use crate::policy::{Certificate, CertifiedTarget, Policy};

/// The test of a policy.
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
    /// Each certified target.
    pub targets: Vec<TargetCheck>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Tests the targets that `policy` was certified for, on its decisions for new rows.
///
/// The truth is the output of [`merge`](crate::merge), of which only the audit is used, or any table with the true
/// labels of all rows or of a random sample. `group` names the column of groups, where that is not the certificate's.
/// A [broken](Status::Broken) target is no error. The chance of a false "broken", and that of a false "held", are
/// each about 1 − confidence at most.
pub fn check<'a, 'b>(
    predictions: impl Into<Input<'a, Answer>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    group: Option<&str>,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Checked, Error> {
    let (predictions, truth, context) = (predictions.into(), truth.into(), &Context::new(observer));
    let (certificate, confidence) = certificate_of(policy)?;
    let group = group.or(certificate.groups.as_ref().map(|groups| groups.column.as_str()));
    let dataset = truth.named_dataset(predictions.path(), options, context)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let own_options = groups::options_beside(predictions, group, options)?;
    let mut table = predictions.read(&own_options, policy.labels.as_deref(), false, context)?;
    if table.is_merged() {
        let fault = "this table has the reviewers' answers in it; give demur's own decisions, and this table as the truth";
        return Err(Error::file(&table.path, fault));
    }
    table.is_listed |= certificate.listed_scores;
    groups::exclude_from_key(&mut table, group, options);
    let guarantees = guarantees(certificate, &table.labels)?;

    let decisions = table.values.clone();
    let mut largest_group = group.and_then(|name| groups::largest(&table.ids, name)).unwrap_or(1);
    let aligned = align(&mut table, truth, Purpose::Guarantee, options, context)?;
    if guarantees.iter().any(|target| target.counts_all_misses()) {
        aligned.require_all_labels()?;
    }
    let numbers =
        group.map(|name| groups::numbers(name, &table, (truth, &aligned), &options.data)).transpose()?;
    largest_group = largest_group.max(numbers.as_deref().map_or(1, groups::largest_numbered));
    if let Some(groups) = &certificate.groups {
        warn_of_large_group(groups, largest_group, context);
        largest_group = largest_group.max(groups.max_rows);
    }
    let sample = Sample::new(&decisions, &table.values, &aligned, numbers.as_deref(), largest_group);
    if sample.rows() < aligned.truth.nrows() {
        let (lacking, all) = (aligned.truth.nrows() - sample.rows(), aligned.truth.nrows());
        context.warn(
            WarningKind::Matching,
            format!("{lacking} of {all} rows lack the truth of some label, and are left out"),
        );
    }
    context.check_cancelled()?;

    // Any one broken target breaks the policy, so they share that risk. It holds only if all do.
    let levels = Levels { held: 1.0 - confidence, broken: (1.0 - confidence) / guarantees.len() as f64 };
    let hides_misses = aligned.is_merged && certificate.unscored_labels;
    let mut targets = Vec::new();
    for &target in &guarantees {
        let counts = sample.counts(target, certificate.max_true_labels);
        let can_hold = !(hides_misses && target.counts_all_misses());
        targets.push(TargetCheck::new(target, &table.labels, &counts, levels, can_hold));
    }
    if let Some(kind) = guarantees.iter().find_map(|&target| sample.unseen_stratum(target)) {
        let fact =
            format!("no {kind} row has a truth for all its labels, and the others cannot speak for them");
        context.warn(WarningKind::Matching, message![fact, "; draw a sample with ", Argument::Audit]);
    }
    if hides_misses && guarantees.iter().any(|target| target.counts_all_misses()) {
        let message = "a sheet cannot report true labels that the model never names, and there were some at tuning; to \
                       show that few are missed, give a truth with all labels";
        context.warn(WarningKind::Matching, message);
    }
    Ok(Checked {
        status: targets.iter().map(|target| target.status).max().unwrap_or(Status::TooFewToTell),
        confidence,
        rows: sample.rows(),
        rows_without_labels: aligned.rows_without_labels(),
        targets,
        warnings: context.warnings(),
    })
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
