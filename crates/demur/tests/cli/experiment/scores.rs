//! The tables against figures worked out by hand, or from the run's own probabilities.

use super::{assert_figures, assert_says, find, rows, with_config};
use crate::support::Sandbox;

#[test]
fn a_small_run_is_scored_as_by_hand() {
    let sandbox = with_config(
        "datasets = [{ path = 'd.csv', labels = 'a,b', fold_column = 'part' }]
        learners = [{ probabilities = 'p.csv' }]
        losses = [{ measure = 'hamming', sep_costs = ['0.4/K'] }, { measure = 'hamming', sep_costs = [0.2], label_costs = 'costs.csv' }]
        penalties = ['sep', 'par', { cap = 1 }]",
    );
    sandbox.write("d.csv", "x,part,a,b\n0.5,1,1,0\n0.2,1,0,1\n0.7,2,1,1\n");
    sandbox.write("p.csv", "b,a\n0.1,0.6\n0.1,0.05\n0.7,0.35\n");
    sandbox.write("costs.csv", "label,false_negative,abstention\na,3,0.9\nb,1,0.05\n");
    sandbox.ok("run c.toml");
    let summary = rows(sandbox.path("results/c/summary.csv"));
    let plain = |rule| find(&summary, &[("loss", "hamming"), ("rule", rule)]);
    // The first fold has two rows and the second one, and the folds' means count alike.
    assert_figures(
        plain("mlc"),
        &[("generalised_loss", 0.75), ("sd", 0.125f64.sqrt()), ("sep_cost", 0.0), ("abstention", 0.0)],
    );
    // SEP leaves a in row 0, nothing in row 1 (where b is wrong), and both in row 2.
    let sep = [
        ("generalised_loss", 0.5),
        ("decided_loss", 0.25),
        ("abstention", 0.625),
        ("rows_with_abstention", 0.75),
        ("incorrectness", 0.125),
        ("completeness", 0.375),
        ("cost", 0.2),
    ];
    assert_figures(plain("sep"), &sep);
    // PAR at 0.4 charges 4/15 for one abstention and 0.4 for two.
    assert_figures(
        plain("par"),
        &[("generalised_loss", ((4.0 / 15.0 + 1.0) / 2.0 + 0.4) / 2.0), ("cost", 0.4), ("sep_cost", 0.2)],
    );
    assert_figures(plain("abs"), &[("generalised_loss", 0.4), ("abstention", 1.0)]);
    assert_figures(plain("cap"), &[("generalised_loss", 0.0), ("abstention", 0.5), ("cap", 1.0)]);
    assert_says(&sandbox.read("results/c/tables/other-rules.md"), &["Cap"]);
    // With a missed a costing 3, a is rightly decided in every row, and b is always left at 0.05.
    let weighted = find(&summary, &[("loss", "hamming-weighted"), ("rule", "per-label")]);
    assert_figures(weighted, &[("generalised_loss", 0.05), ("abstention", 0.5)]);
}

#[test]
fn a_cost_copied_from_the_table_gives_the_same_decisions() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "c.toml",
        "datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['f1']\n[report]\nfigures = false",
    );
    sandbox.ok("run c.toml");
    let summary = rows(sandbox.path("results/c/summary.csv"));
    let row = summary.iter().filter(|row| row.text("rule") == "par").nth(3).unwrap();
    sandbox.ok(&format!(
        "decide results/c/probabilities/demo/br+lr.parquet --loss f1 --penalty par --cost {} -o d.csv",
        row.text("cost")
    ));
    let decided = rows(sandbox.path("d.csv"));
    // All ten folds have 60 rows, so the mean of their means is the plain mean.
    let mean = |column| decided.iter().map(|row| row.number(column)).sum::<f64>() / 600.0;
    assert!(mean("abstained") > 0.1);
    assert_figures(row, &[("abstention", mean("abstained") / 6.0), ("expected_loss", mean("expected_loss"))]);
}

#[test]
fn a_train_test_pair_scores_what_fit_and_predict_give() {
    let sandbox = with_config(
        "datasets = [{ path = 'train.csv', test = 'test.csv', labels = 'last:6' }]\nlearners = [{ name = 'br+lr', standardise = true }]\nlosses = ['hamming']",
    );
    sandbox.ok("data synth --rows 80 -o train.csv");
    sandbox.ok("data synth --rows 30 --seed 1 -o test.csv");
    sandbox.ok("run c.toml");
    sandbox.ok("fit train.csv --labels last:6 --learner br+lr --set standardise=true -o m");
    sandbox.ok("predict m test.csv --probabilities -o p.csv");
    let (run, alone) =
        (rows(sandbox.path("results/c/probabilities/train/br+lr.parquet")), rows(sandbox.path("p.csv")));
    assert_eq!((run.len(), alone.len(), run[0].text("row")), (30, 30, "80"));
    for (run, alone) in run.iter().zip(&alone) {
        assert!(alone.0.keys().all(|label| run.number(label) == alone.number(label)));
    }
    assert_figures(
        &rows(sandbox.path("results/c/folds.csv"))[0],
        &[("train_rows", 80.0), ("test_rows", 30.0)],
    );
}

#[test]
fn awkward_data_trains_with_every_learner() {
    let sandbox = with_config(
        "datasets = [{ name = '<b>=1/..', path = 'd.csv', labels = 'last:4', id = 'row' }]
        learners = ['br+lr', 'br+svm', { name = 'ecc+lr', chains = 2 }, { name = 'ecc+svm', chains = 2 }, 'credal']
        losses = ['hamming', 'rank']",
    );
    let line = |row: usize| {
        let size = if row.is_multiple_of(5) { String::new() } else { (row * 7 % 11).to_string() };
        let colour = if row == 3 { "rare" } else { ["red", "green", "blue"][row % 3] };
        format!("t{row},{size},{colour},4,0,1,{},{}\n", u8::from(row == 7), ["0", "1", "?", "1"][row % 4])
    };
    sandbox.write(
        "d.csv",
        format!("row,size,colour,constant,never,always,once,fold\n{}", (0..24).map(line).collect::<String>()),
    );
    sandbox.ok("run c.toml");
    let summary = rows(sandbox.path("results/c/summary.csv"));
    assert_eq!(summary.len(), 4 * 2 * 31);
    assert!(
        summary
            .iter()
            .all(|row| row.number("generalised_loss").is_finite() && row.text("dataset") == "<b>=1/..")
    );
    assert!(rows(sandbox.path("results/c/credal.csv")).iter().all(|row| row.number("incorrectness") < 0.5));
    assert!(!sandbox.read("results/c/report.html").contains("<b>=1"));
    assert_says(sandbox.ok("split c.toml").lines().next().unwrap(), &["dataset,_row,repeat,_fold,row"]);
}

#[test]
fn noise_reaches_training_labels_only() {
    let sandbox = with_config(
        "datasets = ['demo']\nlearners = ['br+lr', { name = 'credal', s = [0, 8] }]\nlosses = ['hamming']\nnoise = ['none', { kind = 'reversing', rate = 1 }]",
    );
    sandbox.ok("run c.toml");
    let (summary, credal) =
        (rows(sandbox.path("results/c/summary.csv")), rows(sandbox.path("results/c/credal.csv")));
    // With every training label reversed, so is every prediction, while the truth stays.
    let wrong = |noise| find(&summary, &[("rule", "mlc"), ("noise", noise)]).number("generalised_loss");
    assert!(wrong("none") < 2.0 && (wrong("none") + wrong("reversing") - 6.0).abs() < 1e-9);

    let chain = |noise, s| find(&credal, &[("strategy", "branching"), ("noise", noise), ("s", s)]);
    assert_figures(
        chain("none", "0"),
        &[("completeness", 1.0), ("incorrectness", chain("none", "0").number("precise"))],
    );
    assert!(chain("none", "8").number("completeness") < 0.9);
    assert!(chain("reversing", "0").number("precise") > 0.6);
}

#[test]
fn a_fit_that_does_not_converge_is_named_and_recorded() {
    let sandbox = with_config(
        "datasets = [{ path = 'd.csv', labels = 'hard' }]
        learners = [{ name = 'br+lr', solver = 'linfa', c = 1e9 }]
        losses = ['hamming']",
    );
    // In some folds, linfa fails to bridge fifteen orders of magnitude between two features.
    let line = |row: usize| format!("{}e12,{}e-3,{}\n", row * 7 % 11, row % 2, row % 2);
    sandbox.write("d.csv", format!("huge,tiny,hard\n{}", (0..30).map(line).collect::<String>()));
    for _fresh_then_resumed in 0..2 {
        assert_says(&sandbox.expect(0, "run c.toml").1, &["did not converge for \"hard\""]);
        let record: serde_json::Value = serde_json::from_str(&sandbox.read("results/c/run.json")).unwrap();
        assert!(record["jobs"].as_array().unwrap().iter().any(|job| job["unconverged"][0] == "hard"));
    }
}
