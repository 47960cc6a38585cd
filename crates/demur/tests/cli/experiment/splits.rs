//! Grouped folds, splits in time, learning curves, and one outside model on several data sets.

use crate::support::{Sandbox, Table, assert_says};

/// 60 rows of 12 customers, whose days run backwards.
fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut text = "customer,day,x,a\n".to_owned();
    for row in 0..60 {
        text +=
            &format!("firm {},2024-03-{},{},{}\n", row % 12, 30 - row / 2, row % 7, u8::from(row % 7 > 2));
    }
    sandbox.write("d.csv", text);
    sandbox
}

fn config(sandbox: &Sandbox, columns: &str, learner: &str, validation: &str) {
    let text = format!(
        "datasets = [{{ path = 'd.csv', labels = 'a', {columns} }}]\nlearners = [{learner}]\n\
         validation = {{ {validation} }}\nlosses = ['hamming']\nreport = {{ figures = false }}\n"
    );
    sandbox.write("c.toml", text);
}

fn distinct(sandbox: &Sandbox, table: &str, column: &str) -> Vec<f64> {
    let mut values = Table::read(sandbox.path(table)).numbers(column);
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

const STAGED: &str = "{ name = 'br+lr', select = { c = [0.1, 1] }, calibrate = 'auto' }";

#[test]
fn a_group_stays_in_one_fold_and_is_no_feature() {
    let sandbox = prepared();
    config(
        &sandbox,
        "group = 'Customer', ignore = 'day'",
        STAGED,
        "split = 'grouped', folds = 3, repeats = 2",
    );
    sandbox.ok("split c.toml -o folds.csv");
    let folds = Table::read(sandbox.path("folds.csv")).numbers("fold");
    for repeat in folds.chunks(60) {
        assert!((12..60).all(|row| repeat[row] == repeat[row - 12]));
    }
    assert_ne!(folds[..60], folds[60..]);
    sandbox.ok("run c.toml");
    assert_says(&sandbox.read("results/c/run.json"), &["\"features\": 1", "\"group\": \"Customer\""]);
}

#[test]
fn an_svm_is_not_made_sure_by_rows_that_repeat_within_a_group_or_a_day() {
    // Each of 300 cases comes five times, and its label is a coin toss.
    let (sandbox, mut random) = (Sandbox::new(), demur_core::Random::new(0, &["repeats"]));
    let mut text = "case,x,y,z,a\n".to_owned();
    for case in 0..300 {
        let [x, y, z] = [(); 3].map(|()| random.normal());
        text += &format!("{case},{x},{y},{z},{}\n", u8::from(random.chance(0.5))).repeat(5);
    }
    sandbox.write("d.csv", text);
    for (column, split) in [("group = 'case'", "grouped"), ("time = 'case'", "time")] {
        config(
            &sandbox,
            column,
            "{ name = 'br+svm', c = 100, gamma = 2 }",
            &format!("split = '{split}', folds = 2"),
        );
        sandbox.ok("run c.toml");
        // A coin toss has 0.25.
        let brier_score = distinct(&sandbox, "results/c/metrics.csv", "brier_score")[0];
        assert!(brier_score < 0.3, "{split}: {brier_score}");
    }
}

#[test]
fn a_split_in_time_trains_on_the_past() {
    let sandbox = prepared();
    config(&sandbox, "time = 'day', ignore = 'customer'", STAGED, "split = 'time', folds = 2");
    let folds: Vec<_> = sandbox
        .ok("split c.toml")
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(3).unwrap().to_owned())
        .collect();
    assert_eq!(folds, [["1"; 20], ["0"; 20], [""; 20]].concat());
    sandbox.ok("run c.toml");
    assert_eq!(distinct(&sandbox, "results/c/folds.csv", "train_rows"), [20.0, 40.0]);
}

#[test]
fn a_learning_curve_reuses_the_whole_folds_jobs() {
    let sandbox = prepared();
    config(&sandbox, "ignore = ['day', 'customer']", "'br+lr'", "folds = 3");
    sandbox.ok("run c.toml");
    config(&sandbox, "ignore = ['day', 'customer']", "'br+lr'", "folds = 3, train_share = [1, 0.25, 0.5]");
    assert_says(&sandbox.expect(0, "run c.toml --shard 2/9").1, &["1 job: 0 in the store"]);
    assert_says(&sandbox.expect(0, "run c.toml").1, &["9 jobs: 4 in the store"]);
    assert_eq!(distinct(&sandbox, "results/c/folds.csv", "train_rows"), [10.0, 20.0, 40.0]);
    assert_eq!(distinct(&sandbox, "results/c/summary.csv", "train_share"), [0.25, 0.5, 1.0]);
    assert_eq!(std::fs::read_dir(sandbox.path("results/c/probabilities/d")).unwrap().count(), 3);
}

#[test]
fn one_entry_serves_an_outside_model_on_every_data_set() {
    let sandbox = Sandbox::new();
    for (name, probability) in [("one", "0.9"), ("two", "0.1")] {
        sandbox.write(&format!("{name}.csv"), "x,a\n1,1\n2,1\n");
        sandbox.write(&format!("forest-{name}.csv"), format!("a\n{probability}\n{probability}\n"));
    }
    let datasets = "datasets = [{ path = 'one.csv', labels = 'a' }, { path = 'two.csv', labels = 'a' }]";
    let rest = "losses = ['hamming']\npenalties = { cap = 0 }\nvalidation = { folds = 2 }\nreport = { figures = false }";
    sandbox.write(
        "c.toml",
        format!("{datasets}\nlearners = [{{ probabilities = 'forest-{{dataset}}.csv' }}]\n{rest}"),
    );
    sandbox.ok("run c.toml");
    let summary = Table::read(sandbox.path("results/c/summary.csv"));
    assert_eq!(summary.texts("learner"), ["forest"; 4]);
    assert_eq!(summary.numbers("generalised_loss"), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn wrong_splits_are_refused_before_training() {
    let sandbox = prepared();
    for (columns, validation, cause) in [
        ("group = 'customer'", "split = 'grouped', folds = 13", "13 folds are more than the 12 groups of d"),
        ("group = 'client'", "split = 'grouped'", "client"),
        ("group = 'customer'", "folds = 3", "only split = \"grouped\" respects"),
        ("id = 'customer'", "split = 'grouped'", "needs a column of d"),
        ("id = 'customer'", "split = 'time'", "as in time = "),
        ("time = 'customer'", "split = 'time'", "row 1 of d has \"firm 0\" in the column \"customer\""),
        ("time = 'day'", "split = 'time', folds = 30", "the 29 points in time"),
        ("time = 'day'", "split = 'time', repeats = 2", "has the same folds"),
        ("id = 'customer'", "train_share = [0, 1]", "`train_share` must be above 0 and at most 1, not 0"),
        ("id = 'customer'", "train_share = 1.5", "not 1.5"),
    ] {
        config(&sandbox, columns, "'br+lr'", validation);
        assert_says(&sandbox.fails("run c.toml"), &["c.toml, line", cause]);
    }
    config(&sandbox, "time = 'day'", STAGED, "split = 'time', folds = 20");
    assert_says(&sandbox.fails("run c.toml"), &["line 2", "need inner folds"]);
    sandbox.write("d.csv", "day,x,a\n2024-01-01,1,1\n,2,0\n2024-01-03,3,1\n");
    config(&sandbox, "time = 'day'", "'br+lr'", "split = 'time', folds = 2");
    assert_says(&sandbox.fails("run c.toml"), &["row 2 of d has nothing in the column \"day\""]);
    assert!(!sandbox.path("results").exists());
}
