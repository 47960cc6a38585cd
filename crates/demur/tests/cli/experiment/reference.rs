//! Whole runs on the benchmark data, against independent implementations and the second paper's table.

use std::path::{Path, PathBuf};

use super::{Row, rows};
use crate::support::Sandbox;

fn data_folder() -> PathBuf {
    std::path::absolute(std::env::var_os("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is not set")).unwrap()
}

fn run(config: &Path, table: &str) -> Vec<Row> {
    let sandbox = Sandbox::new();
    let output =
        sandbox.command("run --out out").arg(config).env("DEMUR_DATA_DIR", data_folder()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    rows(sandbox.path("out").join(table))
}

/// Holds every row of the reference for this learner to the tolerances of the loss and of abstention.
fn matches_curves(learner: &str, datasets: &[&str], loss_tolerance: f64, abstention_tolerance: f64) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "c.toml",
        format!(
            "datasets = {datasets:?}
            learners = [{learner:?}]
            losses = ['hamming', 'rank', 'subset', 'f1', 'jaccard', {{ measure = 'f1', zero_division = 1 }}, {{ measure = 'jaccard', zero_division = 1 }}]
            validation = {{ split = 'interleaved' }}
            report = {{ figures = false }}"
        ),
    );
    let summary = run(&sandbox.path("c.toml"), "summary.csv");
    let mut reference = rows(data_folder().join("../reference/curves.csv"));
    reference.retain(|row| row.text("learner") == learner);
    if learner == "br+svm" {
        // The reference fits cal500's probabilities to its solver's error (docs/algorithms.md). These curves are
        // the same solver's at a tight tolerance, from scripts/svm_reference.py.
        reference.retain(|row| row.text("dataset") != "cal500");
        reference
            .extend(rows(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/experiment/cal500-svm.csv")));
    }
    assert_eq!(reference.len(), datasets.len() * 7 * 21);

    let (mut loss, mut abstention) = (0f64, 0f64);
    for expected in &reference {
        let same = |row: &&Row| {
            row.same(expected, &["dataset", "zero_division", "rule"])
                && row.text("measure") == expected.text("loss")
                && (row.number("sep_cost") - expected.number("sep_cost")).abs() < 1e-7
        };
        let row = summary.iter().find(same).unwrap();
        let gap = |column| (row.number(column) - expected.number(column)).abs();
        let scale =
            if ["hamming", "rank"].contains(&expected.text("loss")) { row.number("labels") } else { 1.0 };
        loss = loss.max(gap("generalised_loss") / scale);
        // Platt's inner folds decide cal500's many rare labels, so the reference leaves this out.
        if !(learner == "br+svm" && expected.text("dataset") == "cal500") {
            abstention = abstention.max(gap("abstention"));
        }
        assert!(
            loss <= loss_tolerance && abstention <= abstention_tolerance,
            "{:?}\nfor {:?}",
            row.0,
            expected.0
        );
    }
    println!("{learner}: largest differences {loss:.5} in loss and {abstention:.5} in abstention");
}

const ALL: [&str; 4] = ["emotions", "scene", "yeast", "cal500"];

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn br_lr_matches_scikit_learn() {
    matches_curves("br+lr", &ALL, 0.005, 0.006);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn ecc_lr_matches_scikit_learn() {
    matches_curves("ecc+lr", &ALL[..3], 0.02, 0.02);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn br_svm_matches_scikit_learn() {
    matches_curves("br+svm", &ALL, 0.02, 0.06);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn ecc_svm_matches_scikit_learn() {
    matches_curves("ecc+svm", &ALL[..1], 0.02, 0.06);
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn credal_chains_meet_all_84_cells_of_table_3() {
    let measured = run(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs/paper/imprecise-chaining.toml"),
        "credal.csv",
    );
    let table = rows(data_folder().join("../reference/credal-table3.csv"));
    assert_eq!(table.len(), 42);
    for expected in &table {
        let same = |row: &&Row| {
            row.same(expected, &["dataset", "strategy", "noise", "rate"])
                && row.text("s") == "2"
                && ["", "0.8"].contains(&row.text("beta"))
        };
        let row = measured.iter().find(same).unwrap();
        let tolerance = if expected.text("dataset") == "emotions" { 2.0 } else { 1.0 };
        for (own, printed) in [("precise", "paper_precise"), ("minimax_rounded", "paper_minimax")] {
            assert!(
                (100.0 * row.number(own) - expected.number(printed)).abs() <= tolerance,
                "{:?}\nfor {:?}",
                row.0,
                expected.0
            );
        }
    }
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR, and the reference values beside it"]
fn credal_bounds_match_the_reference() {
    let emotions =
        demur_data::Dataset::load(data_folder().join("emotions/emotions.arff"), &Default::default()).unwrap();
    let (train, test): (Vec<_>, Vec<_>) = ((0..500).collect(), (500..520).collect());
    let (features, labels) = (emotions.features.select(&train), emotions.labels.select(&train));
    let fit = |seed| demur_learn::credal::CredalParams::default().fit(&features, &labels, seed).unwrap();
    // The reference chains the labels in the data's order.
    let chain = (0..).map(fit).find(|chain| chain.order().is_sorted()).unwrap();
    let reference = rows(data_folder().join("../reference/credal-bounds.csv"));
    assert_eq!(reference.len(), 480);
    for expected in reference {
        let strategy = expected.text("strategy").parse().unwrap();
        let all = chain.bounds(&emotions.features.select(&test), expected.number("s"), strategy).unwrap();
        let bounds = all[[expected.number("row") as usize - 500, expected.number("label") as usize]];
        assert!(
            (bounds.lower - expected.number("lower_log_odds")).abs() < 1e-6,
            "{bounds:?} for {:?}",
            expected.0
        );
        assert!(
            (bounds.upper - expected.number("upper_log_odds")).abs() < 1e-6,
            "{bounds:?} for {:?}",
            expected.0
        );
        assert_eq!(bounds.decision().to_string(), expected.text("prediction"));
    }
}
