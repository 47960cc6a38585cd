//! From the store to the run's tables.

mod calibration;
mod credal;
mod out_of_fold;
mod subject;
mod sweep;

use demur_core::{Observer, Warning, WarningKind, message};
use std::collections::BTreeSet;
use std::time::Instant;

use demur_data::Frame;
use demur_files::Publication;
use demur_results::RunRecord;
use ndarray::Array2;

use self::subject::Subject;
use crate::config::Method;
use crate::data::Data;
use crate::outcome::{Outcome, Output};
use crate::plan::Planned;
use crate::record::Findings;
use crate::series::{Origin, Series};
use crate::store::Lookup;
use crate::tables::Tables;
use crate::{Error, Experiment, Failure, Training};
use demur_core::Fold;

/// What [`Experiment::score`] wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Results {
    /// The table of `summary.csv`. It is empty if every learner is credal.
    pub summary: Frame,
    /// The table of `credal.csv`. It is empty if no learner is.
    pub credal: Frame,
    /// The jobs without a result. No table has a figure for their data set, learner and noise setting.
    pub failures: Vec<Failure>,
    /// Every table, as typed rows.
    pub tables: Tables,
    /// What `run.json` holds.
    pub record: RunRecord,
}

impl Experiment {
    /// Scores what the store holds, and writes the tables, the out-of-fold probabilities and `run.json`.
    ///
    /// A mean over some of the folds would mislead, so a data set, learner and noise setting with a job missing
    /// is left out, and the job is listed as failed.
    pub fn score_observed(&self, training: &Training, observer: &dyn Observer) -> Result<Results, Error> {
        let started = Instant::now();
        let mut publication = Publication::begin(&self.out, "tables")?;
        let (mut tables, mut findings) = (Tables::default(), Findings::default());
        for (done, planned) in self.planned.iter().enumerate() {
            observer.step("scoring", done as f64 / self.planned.len() as f64)?;
            if let Some(outcomes) = self.outcomes(planned, training, &mut findings) {
                score_series(&planned.series, outcomes, &mut tables, &mut publication)?;
            }
        }
        observer.step("scoring", 1.0)?;

        let frames = tables.publish(&mut publication)?;
        let record = findings.record(self, training, started.elapsed().as_secs_f64());
        publication.add(RunRecord::FILE, record.to_json().as_bytes())?;
        observer.warn(findings.warnings.iter().chain(&publication.commit()?));
        Ok(Results {
            summary: frames.summary,
            credal: frames.credal,
            failures: findings.failures,
            tables,
            record,
        })
    }

    /// The outcomes of all the series's jobs, if it has them all.
    fn outcomes(
        &self,
        planned: &Planned,
        training: &Training,
        findings: &mut Findings,
    ) -> Option<Vec<Outcome>> {
        let jobs = &self.jobs[planned.jobs.clone()];
        let mut outcomes = Vec::new();
        for job in jobs {
            let error = match job.stored(&self.store) {
                Lookup::Whole(outcome) => {
                    findings.add_job(job, &outcome);
                    outcomes.push(outcome);
                    continue;
                }
                Lookup::Absent => "it has not been trained".to_owned(),
                Lookup::Damaged(fault) => fault,
            };
            let known = training.failures.iter().find(|failure| failure.job == job.name);
            findings.failures.push(known.cloned().unwrap_or(Failure { job: job.name.clone(), error }));
        }
        let unconverged: BTreeSet<_> = outcomes.iter().flat_map(|outcome| &outcome.unconverged).collect();
        if let Some(warning) = demur_model::convergence_warning(&Vec::from_iter(unconverged)) {
            let message = message![planned.series.name(), ": ", warning.message];
            findings.warnings.push(Warning::new(WarningKind::Convergence, message));
        }
        (outcomes.len() == jobs.len()).then_some(outcomes)
    }
}

fn score_series(
    series: &Series,
    outcomes: Vec<Outcome>,
    tables: &mut Tables,
    publication: &mut Publication,
) -> Result<(), Error> {
    let (data, learner) = (&*series.data, &series.learner);
    let subject = Subject::new(data, &learner.name, series.noise);
    if let Method::Credal { s, strategies, .. } = &learner.method {
        return credal::score(&subject, strategies, s, &outcomes, tables);
    }
    let trained;
    let probabilities = if let Origin::Ready(folds) = &series.origin {
        &folds[..]
    } else {
        trained = mean_of_members(data, outcomes);
        &trained
    };
    for scoring in series.scorings.iter() {
        sweep::score(&subject, scoring, probabilities, tables)?;
    }
    calibration::score(&subject, probabilities, tables);
    let name = out_of_fold::file_name(&data.name, &learner.name, series.noise);
    out_of_fold::write(data, probabilities, &publication.stage(&name)?)
}

/// Each fold's probabilities: its one job's, or the mean of its networks'.
fn mean_of_members(data: &Data, outcomes: Vec<Outcome>) -> Vec<Array2<f64>> {
    let members = outcomes.len() / data.folds.len();
    let mut outcomes = outcomes.into_iter();
    let mean = |fold: &Fold| {
        let mut sum = Array2::<f64>::zeros((fold.test.len(), data.labels().count()));
        for outcome in outcomes.by_ref().take(members) {
            if let Output::Probabilities(member) = outcome.output {
                sum.iter_mut().zip(member).for_each(|(sum, probability)| *sum += probability);
            }
        }
        sum / members as f64
    };
    data.folds.iter().map(mean).collect()
}
