//! Cancelling, and typed warnings and hints.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use demur::{
    Argument, Config, Error, Event, FitOptions, Goal, Hint, LearnerOptions, Observer, Outputs, ReadOptions,
    ReportOptions, RunOptions, Shard, Silent, Target, TuneOptions, Wanted, WarningKind,
};

use crate::{Folder, demo, hamming};

/// Cancels from the first event on that `trigger` holds for.
struct CancelAt<F> {
    trigger: F,
    cancelled: AtomicBool,
}

fn cancel_at<F: Fn(Event<'_>) -> bool + Sync>(trigger: F) -> CancelAt<F> {
    CancelAt { trigger, cancelled: AtomicBool::new(false) }
}

impl<F: Fn(Event<'_>) -> bool + Sync> Observer for CancelAt<F> {
    fn notify(&self, event: Event<'_>) {
        self.cancelled.fetch_or((self.trigger)(event), Ordering::SeqCst);
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }
}

#[track_caller]
fn assert_cancelled<T>(outcome: Result<T, Error>) {
    assert!(matches!(outcome, Err(Error::Cancelled)), "{:?}", outcome.err());
}

#[test]
fn a_cancelled_call_leaves_no_file() {
    let (folder, data, read) = (Folder::new(), demo(), ReadOptions::default());
    let probabilities = folder.write("p.csv", "sea\n0.9\n");
    let truth = folder.write("truth.csv", "sea\n1\n");
    let stop = cancel_at(|_| true);
    stop.cancelled.store(true, Ordering::SeqCst);
    let mut outputs = Outputs::default();
    outputs.decisions = folder.path("tags.csv");
    let tune = TuneOptions { output: Some(folder.path("policy.toml")), ..TuneOptions::default() };
    let mut fit = FitOptions::default();
    let learner = LearnerOptions::default();
    let model = demur::fit(&data, &learner, &fit, &Silent).unwrap().model;
    fit.output = Some(folder.path("demo.model"));

    assert_cancelled(demur::decide_to(&probabilities, &hamming(Some(0.2)), &read, &outputs, &stop));
    assert_cancelled(demur::evaluate(&truth, &truth, &hamming(None), &read, &stop));
    let goal = Goal::new(vec![Target::RowBudget(1.0)]);
    assert_cancelled(demur::tune(&probabilities, &truth, &hamming(None), &goal, &tune, &stop));
    assert_cancelled(demur::predict_to(&model, "demo", Wanted::Probabilities, &read, &outputs, &stop));
    // This one is stopped in the middle of its training.
    assert_cancelled(demur::fit(
        &data,
        &learner,
        &fit,
        &cancel_at(|event| matches!(event, Event::Step { .. })),
    ));
    assert_eq!(folder.names(), ["p.csv", "truth.csv"]);
}

#[test]
fn a_cancelled_run_keeps_its_finished_jobs_and_resumes() {
    let folder = Folder::new();
    let text =
        "datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['hamming']\nreport = { figures = false }";
    let config = || Config::parse(text, "small.toml").unwrap();
    let options = RunOptions::new().out(folder.path("run"));

    let stop = cancel_at(|event| matches!(event, Event::JobFinished { .. }));
    assert_cancelled(demur::run(config(), &options, &stop));
    assert!(!folder.path("run/summary.csv").exists());
    let plan = demur::plan(config(), Shard::ALL, &options, &Silent).unwrap();
    let done = plan.jobs.iter().filter(|job| job.done).count();
    assert!(done >= 1);

    let run = demur::run(config(), &options, &Silent).unwrap();
    assert_eq!((run.training.reused, run.training.trained), (done, 10 - done));
    assert_eq!(serde_json::json!(run)["tables"]["summary"][0]["rule"], "mlc");

    let page = std::fs::read(folder.path("run/report.html")).unwrap();
    assert_cancelled(demur::report(&[&run.folder], &ReportOptions::default(), &cancel_at(|_| true)));
    assert_eq!(std::fs::read(folder.path("run/report.html")).unwrap(), page);
}

#[test]
fn errors_and_warnings_carry_hints_and_name_no_flag() {
    let (folder, read, policy) = (Folder::new(), ReadOptions::default(), hamming(Some(0.2)));
    let logits = folder.write("logits.csv", "sea,sunset\n-2.5,3.5\n");
    let error = demur::decide(&logits, &policy, &read, &Silent).unwrap_err();
    assert!(error.message().hints().eq([&Hint::Argument(Argument::Logits)]));
    assert!(!error.to_string().contains("--"), "{error}");

    let warnings = Mutex::new(Vec::new());
    let observer = |event: Event<'_>| {
        if let Event::Warning(warning) = event {
            warnings.lock().unwrap().push(warning.clone());
        }
    };
    let unclear = folder.write("unclear.csv", "user_id,sea\n0.5,0.25\n");
    let decisions = demur::decide(&unclear, &policy, &read, &observer).unwrap();
    let [warning] = &warnings.lock().unwrap().clone()[..] else { panic!("one warning is due") };
    assert_eq!(warning.kind, WarningKind::Reading);
    assert!(warning.message.hints().any(|hint| *hint == Hint::Argument(Argument::Id)));
    assert_eq!(decisions.summary.warnings, [warning.message.plain()]);
}
