use demur_report::Figures;
use serde_json::json;

use crate::run::{Run, assert_says, figure_names, report, shown, text};

#[test]
fn what_went_wrong_stands_before_the_findings_and_the_claims() {
    let run = Run::described(json!({
        "config": { "report": { "layout": "paper" } },
        "skipped": [{ "dataset": "mediamill", "reason": "no network" }],
        "failures": [{ "job": "fold 1", "error": "disk full" }, { "job": "fold 2", "error": "no memory" }],
        "jobs": [{ "job": "fold 3", "unconverged": ["sea"] }],
        "warnings": ["a warning"],
    }));
    run.usual(["d", "br+lr", "hamming"], 1.0);
    let report = run.report(Figures::None);
    let notices = [
        "2 jobs failed, so the results are incomplete. The first is fold 1: disk full",
        "mediamill was not run: no network.",
        "A solver stopped before it converged in 1 job, first in fold 3.",
        "a warning",
    ];
    assert_eq!(report.notices, notices);
    let page = text(&report, "report.html");
    let (before, after) = page.split_once("id=\"findings\"").unwrap();
    assert_says(before, &notices);
    assert_says(after, &["fold 2", "no memory"]);
    assert_says(&text(&report, "tables/claims.md"), &notices);
}

#[test]
fn synthetic_data_is_called_so_in_every_figure_and_table() {
    let run = Run::described(json!({ "datasets": [{ "name": "demo", "synthetic": true }] }));
    for dataset in ["demo", "real"] {
        run.usual([dataset, "a", "hamming"], 1.0);
        run.usual([dataset, "b", "hamming"], 0.9);
    }
    let report = run.report(Figures::Svg);
    assert_says(&report.notices[0], &["Synthetic data: demo."]);
    // Pooled numbers are noted on their figure.
    for file in report
        .files
        .iter()
        .filter(|file| !file.path.ends_with("gain.csv") && !file.path.ends_with("ranks.csv"))
    {
        let pooled = file.path.contains("gain") || file.path.contains("ranks");
        let words = if pooled { "Synthetic data: demo." } else { "demo (synthetic)" };
        let text = text(&report, &file.path);
        assert_says(&if file.path.ends_with(".svg") { shown(&text).join(" ") } else { text }, &[words]);
    }
}

#[test]
fn folds_of_no_setting_are_not_dropped_in_silence() {
    let run = Run::new();
    run.usual(["d", "a", "hamming"], 1.0);
    for (fold, dataset) in ["d", "D", "d."].into_iter().enumerate() {
        run.fold([dataset, "a", "hamming"], "sep", fold, [0.1, 0.4, 0.2, 0.6]);
    }
    assert_says(&run.report(Figures::None).notices[0], &["folds.csv has 2 rows", "first row 2."]);
}

#[test]
fn a_run_without_results_says_so() {
    let report = Run::paper().report(Figures::All);
    assert_eq!(report.notices, ["There are no results to report."]);
    assert!(report.findings.is_empty() && figure_names(&report).is_empty());
}

#[test]
fn runs_that_share_a_name_are_never_averaged() {
    let runs = [("aa", 1.0), ("aa", 2.0), ("bb", 3.0)].map(|(checksum, loss)| {
        let run = Run::described(json!({ "datasets": [{ "name": "d", "checksum": checksum }] }));
        run.usual(["d", "a", "hamming"], loss);
        run
    });
    let [first, second, third] = runs.each_ref().map(|run| run.path().file_name().unwrap().to_str().unwrap());

    let same_data = report(&[&runs[0], &runs[1]], Figures::Svg);
    assert_says(&same_data.notices[0], &["ran the same learner on the same data (a)"]);
    let rows = [format!("| d | a \\[{first}\\] | 20.00 |"), format!("| d | a \\[{second}\\] | 40.00 |")];
    assert_says(&text(&same_data, "tables/overview.md"), &[&rows[0], &rows[1]]);

    let other_data = report(&[&runs[0], &runs[2]], Figures::Svg);
    assert_says(&other_data.notices[0], &["hold different data under one name (d)"]);
    assert_says(
        &shown(&text(&other_data, "figures/curves-hamming.svg")).join(" "),
        &[&format!("d [{third}]")],
    );
}

#[test]
fn a_grid_says_that_it_is_ranked_on_the_test_folds() {
    let learners = json!([{ "name": "a c=1", "grid": "a" }, { "name": "a c=2", "grid": "a" }, { "name": "a c=2", "grid": "a" }, { "name": "b" }]);
    let run = Run::described(json!({ "config": { "learners": learners } }));
    run.usual(["d", "b", "hamming"], 1.0);
    let notices = run.report(Figures::None).notices;
    assert_eq!(notices.len(), 1);
    assert_says(&notices[0], &["The 2 settings of a are ranked on the test folds", "select"]);
}
