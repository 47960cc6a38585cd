//! From the store to the run's tables.

mod auto_costs;
mod calibration;
mod credal;
mod diagnosis;
mod levels;
mod metrics;
mod out_of_fold;
mod predictions;
mod subject;
mod sweep;

use std::collections::BTreeSet;
use std::time::Instant;

use demur_core::{Observer, Warning, WarningKind, message};
use demur_data::files::Publication;
use demur_decide::Bootstrap;
use demur_report::tables::RunRecord;

use self::predictions::FoldPredictions;
use self::subject::{Subject, is_plain, is_prior};
use crate::Error;
use crate::experiment::config::Method;
use crate::experiment::held_out::InnerFolds;
use crate::experiment::outcome::Outcome;
use crate::experiment::plan::Planned;
use crate::experiment::record::Findings;
use crate::experiment::scoring::Scoring;
use crate::experiment::tables::Tables;
use crate::experiment::{Experiment, Failure, Training};

impl Experiment {
    /// Scores what the store holds, and writes the tables, the out-of-fold probabilities and `run.json`.
    ///
    /// A mean over some of the folds would mislead, so a data set, learner and noise setting with a job missing
    /// is left out, and the job is listed as failed.
    pub(crate) fn score(
        &self,
        training: &Training,
        observer: &dyn Observer,
    ) -> Result<(Tables, Vec<Failure>), Error> {
        let started = Instant::now();
        let mut publication = Publication::begin(&self.out, "tables")?;
        let mut findings = Findings::default();
        let mut done = 0;
        for on_one_dataset in self.planned.chunk_by(|a, b| a.series.data.name == b.series.data.name) {
            let scorings = self.settled_scorings(on_one_dataset, training, observer)?;
            let first_metrics = findings.tables.metrics.len();
            for planned in on_one_dataset {
                observer.step("scoring", done as f64 / self.planned.len() as f64)?;
                done += 1;
                let Some(outcomes) = self.outcomes(planned, training, &mut findings) else { continue };
                self.score_series(planned, outcomes, &scorings, &mut findings, &mut publication, observer)?;
            }
            findings.warnings.extend(metrics::prior_warning(&findings.tables.metrics[first_metrics..]));
        }
        observer.step("scoring", 1.0)?;

        findings.tables.publish(&mut publication)?;
        let record = findings.record(self, training, started.elapsed().as_secs_f64());
        let json = serde_json::to_string_pretty(&record).map_err(Error::invalid)? + "\n";
        publication.add(RunRecord::FILE, json.as_bytes())?;
        observer.warn(findings.warnings.iter().chain(&publication.commit()?));
        Ok((findings.tables, findings.failures))
    }

    /// One data set's losses, with costs for those that leave them to the results. All its learners share these
    /// costs, so that they can be compared.
    fn settled_scorings(
        &self,
        on_one_dataset: &[Planned],
        training: &Training,
        observer: &dyn Observer,
    ) -> Result<Vec<Scoring>, Error> {
        let mut scorings = on_one_dataset[0].series.scorings.to_vec();
        let mut open: Vec<_> =
            scorings.iter_mut().filter(|it| it.lacks_costs()).map(|it| (it, Vec::new())).collect();
        for planned in on_one_dataset {
            if open.is_empty() || planned.series.learner.is_credal() || is_prior(&planned.series) {
                continue;
            }
            observer.check_cancelled()?;
            // The failures and warnings are recorded when the series is scored.
            let Some(outcomes) = self.outcomes(planned, training, &mut Findings::default()) else { continue };
            let inner = self.inner_folds(planned, &outcomes)?;
            let predictions = FoldPredictions::of(&planned.series, outcomes, &inner, observer)?;
            let subject = Subject::new(&planned.series);
            for (scoring, changes) in &mut open {
                changes.extend(auto_costs::changes(&subject, scoring, &predictions)?);
            }
        }
        for (scoring, changes) in open {
            scoring.set_costs(auto_costs::spread(changes, &scoring.loss));
        }
        Ok(scorings)
    }

    /// Those of each of the series's jobs, or of none.
    fn inner_folds(&self, planned: &Planned, outcomes: &[Outcome]) -> Result<Vec<InnerFolds<'_>>, Error> {
        let jobs = self.jobs[planned.jobs.clone()].iter().zip(outcomes);
        jobs.filter_map(|(job, outcome)| job.inner_folds(outcome).transpose()).collect()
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
            let error = match job.stored() {
                Ok(Some(outcome)) => {
                    findings.add_job(job, &outcome);
                    outcomes.push(outcome);
                    continue;
                }
                Ok(None) => "it has not been trained".to_owned(),
                Err(fault) => fault,
            };
            let known = training.failures.iter().find(|failure| failure.job == job.name);
            findings.failures.push(known.cloned().unwrap_or(Failure { job: job.name.clone(), error }));
        }
        let unconverged: BTreeSet<_> = outcomes.iter().flat_map(|outcome| &outcome.unconverged).collect();
        if let Some(warning) = crate::model::convergence_warning(&Vec::from_iter(unconverged)) {
            let message = message![planned.series.name(), ": ", warning.message];
            findings.warnings.push(Warning::new(WarningKind::Convergence, message));
        }
        (outcomes.len() == jobs.len()).then_some(outcomes)
    }

    fn score_series(
        &self,
        planned: &Planned,
        outcomes: Vec<Outcome>,
        scorings: &[Scoring],
        Findings { tables, warnings, .. }: &mut Findings,
        publication: &mut Publication,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let series = &*planned.series;
        let subject = Subject::new(series);
        if let Method::Credal { s, strategies, .. } = &series.learner.method {
            return credal::score(&subject, strategies, s, &outcomes, tables);
        }
        let inner = self.inner_folds(planned, &outcomes)?;
        let predictions = FoldPredictions::of(series, outcomes, &inner, observer)?;
        warnings.extend(predictions::calibration_warning(series, &predictions));
        let marginals = predictions.iter().map(FoldPredictions::marginals).collect::<Result<Vec<_>, _>>()?;
        let marginals: Vec<_> = marginals.iter().map(|fold| fold.view()).collect();
        let levels = levels::by_fold(series, &predictions, &marginals, &inner, observer)?;
        let warning = levels::ranking_warning(series, scorings, &levels[0]);
        warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
        let first_row = tables.summary.len();
        let is_fixed_split = subject.folds.len() == 1;
        let bootstrap = is_fixed_split.then(|| Bootstrap::new(subject.folds[0].key.test_rows, series.seed));
        for scoring in scorings {
            observer.check_cancelled()?;
            sweep::score(&subject, scoring, &predictions, &levels, bootstrap.as_ref(), tables)?;
        }

        let is_joint = predictions.iter().any(FoldPredictions::is_joint);
        calibration::score(&subject, &marginals, tables);
        tables.metrics.extend(metrics::score(&subject, &marginals)?);
        // A joint calibrator is the last advice that there is, and its marginals do not show what it decides by.
        if is_plain(&subject.setting) && !is_prior(series) && !is_joint {
            let summary = &tables.summary[first_row..];
            tables.diagnosis.extend(diagnosis::diagnose(&subject, scorings, &marginals, summary, observer)?);
        }
        let name = out_of_fold::file_name(series);
        out_of_fold::write(&series.data, &marginals, &publication.stage(&name)?)
    }
}
