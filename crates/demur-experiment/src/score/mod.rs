//! From the store to the run's tables.

mod calibration;
mod credal;
mod out_of_fold;
mod subject;
mod sweep;

use std::collections::BTreeSet;
use std::time::Instant;

use demur_data::Frame;
use demur_files::Publication;
use demur_results::RunRecord;
use ndarray::Array2;

use self::subject::Subject;
use crate::config::Method;
use crate::data::Data;
use crate::folds::Fold;
use crate::job::{Outcome, Output};
use crate::plan::{Series, Source};
use crate::record::Findings;
use crate::store::Lookup;
use crate::tables::Tables;
use crate::{Error, Event, Experiment, Failure, Observer, Training};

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
    pub fn score(&self, training: &Training, observer: Observer) -> Result<Results, Error> {
        let started = Instant::now();
        let mut publication = Publication::begin(&self.out, "tables")?;
        let (mut tables, mut findings) = (Tables::default(), Findings::default());
        for (done, series) in self.series.iter().enumerate() {
            observer(Event::Step { what: "scoring", share: done as f64 / self.series.len() as f64 });
            if let Some(outcomes) = self.outcomes(series, training, &mut findings) {
                self.score_series(series, outcomes, &mut tables, &mut publication)?;
            }
        }
        observer(Event::Step { what: "scoring", share: 1.0 });

        let frames = tables.publish(&mut publication)?;
        let record = findings.record(self, training, started.elapsed().as_secs_f64());
        publication.add(RunRecord::FILE, record.to_json().as_bytes())?;
        for warning in findings.warnings.iter().chain(&demur_core::Warning::texts(&publication.commit()?)) {
            observer(Event::Warning(warning));
        }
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
        series: &Series,
        training: &Training,
        findings: &mut Findings,
    ) -> Option<Vec<Outcome>> {
        let jobs = &self.jobs[series.jobs.clone()];
        let mut outcomes = Vec::new();
        for job in jobs {
            let error = match self.stored(job) {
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
        if !unconverged.is_empty() {
            let named: Vec<_> = unconverged.iter().take(10).map(|label| format!("{label:?}")).collect();
            let more = if unconverged.len() > named.len() { " and others, which run.json lists" } else { "" };
            findings.warnings.push(format!(
                "{}: the fit did not converge for {}{more}; try standardise = true, or a smaller c",
                self.series_name(series),
                named.join(", ")
            ));
        }
        (outcomes.len() == jobs.len()).then_some(outcomes)
    }

    fn score_series(
        &self,
        series: &Series,
        outcomes: Vec<Outcome>,
        tables: &mut Tables,
        publication: &mut Publication,
    ) -> Result<(), Error> {
        let (data, learner) = (&self.data[series.data], &self.config.learners[series.learner]);
        let subject = Subject::new(data, &learner.name, series.noise);
        if let Method::Credal { s, strategies, .. } = &learner.method {
            return credal::score(&subject, strategies, s, &outcomes, tables);
        }
        let trained;
        let probabilities = if let Source::Ready(folds) = &series.source {
            &folds[..]
        } else {
            trained = mean_of_members(data, outcomes);
            &trained
        };
        for scoring in &self.scorings[series.data] {
            sweep::score(&subject, scoring, probabilities, tables)?;
        }
        calibration::score(&subject, probabilities, tables);
        let name = out_of_fold::file_name(&data.name, &learner.name, series.noise);
        out_of_fold::write(data, probabilities, &publication.stage(&name)?)
    }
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
