//! What limits a run's results.

use crate::results::{Results, Run};
use crate::tables::FailureRecord;
use crate::words::{counted, distinct, grouped, printable};

/// What a reader must know before believing the findings.
pub(crate) fn notices(results: &Results) -> Vec<String> {
    let runs = &results.runs;
    let mut notices = vec![];
    let failures: Vec<_> = runs.iter().flat_map(|run| &run.record.failures).collect();
    if let Some(first) = failures.first() {
        let (jobs, FailureRecord { job, error }) = (counted(failures.len(), "job"), first);
        let which = if failures.len() == 1 { "It is" } else { "The first is" };
        notices.push(format!("{jobs} failed, so the results are incomplete. {which} {job}: {error}"));
    }
    let skipped = runs.iter().flat_map(|run| &run.record.skipped);
    notices.extend(
        skipped.map(|it| format!("{} was not run: {}.", it.dataset, it.reason.trim_end_matches('.'))),
    );
    notices.extend(results.synthetic().map(|names| names + " Results on it say nothing about real data."));
    let stopped: Vec<_> =
        runs.iter().flat_map(|run| &run.record.jobs).filter(|job| !job.unconverged.is_empty()).collect();
    if let Some(first) = stopped.first() {
        let jobs = counted(stopped.len(), "job");
        notices.push(format!("A solver stopped before it converged in {jobs}, first in {}.", first.job));
    }
    // An outside model has an entry for each data set, and runs may share a grid.
    for (name, settings) in grouped(distinct(runs.iter().flat_map(Run::grids)), |(grid, _)| *grid) {
        notices.push(format!(
            "The {} settings of {name} are ranked on the test folds, so the best one's scores are optimistic. To choose \
             within the training folds, give the lists in the learner's select = {{ … }}.",
            settings.len()
        ));
    }
    notices.extend(results.remarks.iter().cloned());
    notices.extend(runs.iter().flat_map(|run| &run.record.warnings).cloned());
    if results.outcomes.is_empty() && results.credal.is_empty() {
        notices.push("There are no results to report.".to_owned());
    }
    distinct(notices.iter().map(|notice| printable(notice)))
}
