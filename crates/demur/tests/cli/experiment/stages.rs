//! `calibrate`, `select` and `prior` in runs.

use serde_json::{Value, json};

use crate::support::{Sandbox, Table, assert_says};

const ROWS: usize = 240;
const REST: &str =
    "losses = ['subset']\nreport = { figures = false }\nvalidation = { folds = 3, split = 'interleaved' }\n";

/// Two labels that follow the first feature, with noise. `flipped` rows have them reversed.
fn data(flipped: impl Fn(usize) -> bool) -> String {
    let mut random = demur::demur_core::Random::new(1, &["stages"]);
    let mut text = "x,z,a,b\n".to_owned();
    for row in 0..ROWS {
        let (x, z) = (random.normal(), random.normal());
        let a = random.chance(1.0 / (1.0 + (-2.0 * x).exp()));
        let b = a != random.chance(0.1);
        text += &format!("{x},{z},{},{}\n", u8::from(a != flipped(row)), u8::from(b != flipped(row)));
    }
    text
}

fn run(sandbox: &Sandbox, learners: &str) -> Value {
    let datasets = "datasets = [{ path = 'd.csv', labels = 'last:2' }]";
    sandbox.write("c.toml", format!("{datasets}\nlearners = [{learners}]\n{REST}"));
    sandbox.ok("run c.toml");
    serde_json::from_str(&sandbox.read("results/c/run.json")).unwrap()
}

/// A learner's out-of-fold probabilities of the first label.
fn probabilities(sandbox: &Sandbox, learner: &str) -> Vec<f64> {
    let path = sandbox.path(&format!("results/c/probabilities/d/{learner}.parquet"));
    Table::read(path).numbers("a")
}

fn stored_files(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.path("results/c/store")).unwrap().count()
}

#[test]
fn no_test_folds_truth_reaches_a_calibrator_or_a_selection() {
    let inside = "{ name = 'inside', method = 'br', select = { c = [0.001, 0.1, 10] }, calibrate = 'auto' }";
    let learners = format!("{inside}, {{ name = 'outside', probabilities = 'p.csv', calibrate = 'joint' }}");
    let outside: String = (0..ROWS).map(|row| format!("0.{},0.{}\n", 1 + row % 7, 1 + row % 5)).collect();
    let outcome = |flipped: fn(usize) -> bool| {
        let sandbox = Sandbox::new();
        sandbox.write("d.csv", data(flipped));
        sandbox.write("p.csv", format!("a,b\n{outside}"));
        let record = run(&sandbox, &learners);
        (["inside", "outside"].map(|learner| probabilities(&sandbox, learner)), record["jobs"][0].clone())
    };
    let (before, job_before) = outcome(|_| false);
    let (after, job_after) = outcome(|row| row % 3 == 0);
    for (before, after) in before.iter().zip(&after) {
        // Fold 0's rows are as they were. The other folds trained on them, so all of theirs have changed.
        for row in 0..ROWS {
            assert_eq!(before[row] == after[row], row % 3 == 0, "row {row}");
        }
    }
    assert_eq!(job_before["selected"], job_after["selected"]);
    assert_eq!(job_before["calibrator"], job_after["calibrator"]);
}

#[test]
fn select_takes_the_best_value_and_records_it() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", data(|_| false));
    let record =
        run(&sandbox, "{ name = 'chosen', method = 'br', select = { c = [1e-6, 1, 1e-4] } }, 'br+lr'");
    for fold in 0..3 {
        assert_eq!(record["jobs"][fold]["selected"], json!({ "c": 1 }));
    }
    assert_eq!(probabilities(&sandbox, "chosen"), probabilities(&sandbox, "br+lr"));
}

#[test]
fn changing_the_stages_trains_only_what_is_new() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", data(|_| false));
    let added = |learner: &str| {
        let before = if sandbox.path("results").exists() { stored_files(&sandbox) } else { 0 };
        run(&sandbox, learner);
        (stored_files(&sandbox) - before) / 3
    };
    assert_eq!(added("'br+lr'"), 1);
    // The inner folds' probabilities and the job itself, but no second final fit.
    assert_eq!(added("{ name = 'br+lr', calibrate = 'platt' }"), 2);
    assert_eq!(added("{ name = 'br+lr', calibrate = 'none' }"), 0);

    // A fit that is done again is written again, so the files' times show that none is.
    let times = || {
        let files = std::fs::read_dir(sandbox.path("results/c/store")).unwrap().map(Result::unwrap);
        files.map(|file| (file.path(), file.metadata().unwrap().modified().unwrap())).collect::<Vec<_>>()
    };
    let before = times();
    assert_eq!(added("{ name = 'br+lr', calibrate = 'joint' }"), 1);
    let after = times();
    assert!(before.iter().all(|file| after.contains(file)));

    // Each candidate's log-loss and the job; then one more of each.
    assert_eq!(added("{ name = 'br+lr', select = { c = [1e-6, 1] } }"), 3);
    assert_eq!(added("{ name = 'br+lr', select = { c = [1e-6, 1e-5, 1] } }"), 2);
}

#[test]
fn auto_finds_labels_that_go_together() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", data(|_| false));
    let record = run(&sandbox, "{ name = 'br+lr', calibrate = ['none', 'auto'] }");
    assert!((3..6).all(|job| record["jobs"][job]["calibrator"] == "count"), "{}", record["jobs"]);
    let summary = Table::read(sandbox.path("results/c/summary.csv"));
    let (rules, promised) = (summary.texts("rule"), summary.numbers("expected_loss"));
    let realised = summary.numbers("generalised_loss");
    let complete: Vec<usize> = (0..summary.rows()).filter(|&row| rules[row] == "mlc").collect();
    let [independent, joint] = [0, 1].map(|at| (promised[complete[at]] - realised[complete[at]]).abs());
    assert!(joint < 0.03 && independent > 0.08, "{joint} {independent}");
}

#[test]
fn prior_predicts_the_training_frequency() {
    let sandbox = Sandbox::new();
    let text = data(|_| false);
    sandbox.write("d.csv", &text);
    run(&sandbox, "'prior'");
    let rows = text.lines().skip(1).enumerate();
    let positives = rows.filter(|(row, line)| row % 3 != 0 && line.split(',').nth(2) == Some("1")).count();
    assert_eq!(probabilities(&sandbox, "prior")[0], positives as f64 / 160.0);
}

#[test]
fn wrong_stages_are_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", data(|_| false));
    sandbox.write("p.csv", format!("a,b\n{}", "0.5,0.5\n".repeat(ROWS)));
    for (learner, cause) in [
        ("{ name = 'br+lr', calibrate = 'plat' }", "did you mean \"platt\""),
        ("{ name = 'credal', calibrate = 'auto' }", "`calibrate` does not apply to this credal"),
        ("{ name = 'br+lr', select = [0.1, 1] }", "a table of lists"),
        ("{ name = 'br+lr', select = { c = [] } }", "`c` is empty"),
        ("{ name = 'br+lr', select = { c = [1, -1] } }", "in `select`: `c` must be a positive number"),
        ("{ name = 'br+lr', select = { gamma = [1] } }", "`gamma` does not apply"),
        ("{ name = 'br+lr', select = { base = ['lr', 'svm'] } }", "`base` cannot be chosen"),
        ("{ name = 'br+lr', c = 2, select = { c = [1, 3] } }", "`c` is also given outside"),
        ("{ probabilities = 'p.csv', select = { c = [1] } }", "unknown key \"select\""),
    ] {
        sandbox.write(
            "c.toml",
            format!("datasets = [{{ path = 'd.csv', labels = 'last:2' }}]\nlearners = [{learner}]"),
        );
        assert_says(&sandbox.fails("run c.toml"), &["line 2", cause]);
    }
    let pair = "datasets = [{ path = 'd.csv', test = 'd.csv', labels = 'last:2' }]";
    sandbox
        .write("c.toml", format!("{pair}\nlearners = [{{ probabilities = 'p.csv', calibrate = 'auto' }}]"));
    assert_says(&sandbox.fails("run c.toml"), &["line 2", "other folds' probabilities"]);
}
