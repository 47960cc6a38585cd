//! Joint models: label sets from a file, and `pcc+lr`.

use super::{assert_figures, find, rows};
use crate::support::{Sandbox, Table, assert_says};

const REST: &str = "losses = ['subset', 'hamming']\nrules = ['conformal']\nreport = { figures = false }\n\
                    validation = { folds = 3, split = 'interleaved' }\n";

/// Synthetic rows with exactly one of three labels, of which the feature says nothing. `a` has 40 % of them.
fn prepared(learners: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        format!("{},{}\n", row / 30, ["1,0,0", "0,1,0", "0,0,1"][[0, 0, 0, 0, 1, 1, 1, 2, 2, 2][row % 10]])
    };
    sandbox.write("d.csv", format!("x,a,b,c\n{}", (0..300).map(line).collect::<String>()));
    sandbox.write(
        "c.toml",
        format!("datasets = [{{ path = 'd.csv', labels = 'last:3' }}]\nlearners = [{learners}]\n{REST}"),
    );
    sandbox
}

/// The true distribution, with its columns in another order, and the lines of a row apart.
fn sets() -> String {
    let lines =
        |set: &str| (0..300).rev().map(|row| format!("{row},{},{set}\n", row % 3)).collect::<String>();
    format!(
        "row,fold,weight,c,b,a\n{}",
        ["2.5,0,0,1", "3,0,1,0", "3,1,0,0", "1.5,0,0,1", "0,1,1,1"].map(lines).concat()
    )
}

#[test]
fn a_joint_model_is_decided_by_its_sets() {
    let sandbox = prepared(
        "'br+lr', { name = 'pcc+lr', select = { c = [10, 100] } }, { name = 'mine', samples = 'sets-{dataset}.csv' }",
    );
    sandbox.write("sets-d.csv", sets());
    assert!(!sandbox.expect(0, "run c.toml").1.contains("sets-d.csv"), "nothing in the file is warned of");
    let summary = rows(sandbox.path("results/c/summary.csv"));
    let complete = |learner, loss| find(&summary, &[("learner", learner), ("loss", loss), ("rule", "mlc")]);
    // Label by label, the likeliest answer is no label, which is never right.
    assert_figures(complete("br+lr", "subset"), &[("generalised_loss", 1.0)]);
    assert_figures(complete("mine", "subset"), &[("generalised_loss", 0.6), ("expected_loss", 0.6)]);
    assert_figures(complete("pcc+lr", "subset"), &[("generalised_loss", 0.6)]);
    assert!((complete("pcc+lr", "subset").number("expected_loss") - 0.6).abs() < 0.02);
    assert_figures(
        complete("mine", "hamming"),
        &[("generalised_loss", complete("br+lr", "hamming").number("generalised_loss"))],
    );
    let marginals = Table::read(sandbox.path("results/c/probabilities/d/mine.parquet")).numbers("a");
    assert!(marginals.iter().all(|p| (p - 0.4).abs() < 1e-6));

    let first = sandbox.read("results/c/summary.csv");
    assert_says(&sandbox.expect(0, "run c.toml").1, &["6 in the store"]);
    assert_eq!(first, sandbox.read("results/c/summary.csv"));
}

#[test]
fn bad_sets_are_refused_before_training() {
    let sandbox = prepared("'br+lr', { name = 'mine', samples = 'sets.csv' }");
    let without_row = |row: &str| {
        sets()
            .lines()
            .filter(|line| !line.starts_with(row))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    let cases: [(String, &[&str]); 13] = [
        (sets() + "7,1,-1,0,0,0\n", &["row 7", "the weight -1"]),
        (sets() + "7,1,inf,0,0,0\n", &["row 7", "the weight inf"]),
        (sets() + "7,1,NaN,0,0,0\n", &["row 7", "the weight"]),
        (sets() + "7,1,,0,0,0\n", &["row 7", "the weight"]),
        (without_row("7,") + "7,1,0,0,0,0\n", &["row 7", "add up to 0"]),
        (sets() + "7,1,1,0,0.5,0\n", &["row 7", "0.5 for \"b\""]),
        (without_row("7,"), &["lacks row 7"]),
        (sets() + "300,0,1,0,0,0\n", &["300"]),
        (without_row("7,") + "7,2,1,0,0,0\n", &["row 7 in fold 2"]),
        (sets().replacen("weight", "weights", 1), &["no column \"weight\"; beside the labels"]),
        (sets().replacen("row", "line", 1), &["no column \"row\"; beside the labels"]),
        (sets().replacen(",b,", ",z,", 1), &["\"b\""]),
        (sets().replace('\n', ",1\n").replacen("a,1", "a,z", 1), &["\"z\"", "labels of d"]),
    ];
    for (text, parts) in cases {
        sandbox.write("sets.csv", text);
        let said = sandbox.fails("run c.toml");
        assert_says(&said, &[&["sets.csv"], parts].concat());
        assert!(!sandbox.path("results").exists(), "{said}");
    }
    for learner in ["{ samples = 'sets.csv', calibrate = 'auto' }", "{ name = 'pcc+lr', calibrate = 'auto' }"]
    {
        assert_says(&prepared(learner).fails("run c.toml"), &["`calibrate`"]);
    }
}

#[test]
fn a_saved_chain_decides_by_its_sets_unless_the_policy_was_tuned() {
    let sandbox = prepared("");
    sandbox.ok("fit d.csv --labels last:3 --learner pcc+lr --set c=100 -o chain.model");
    let first_label = |decided: &str| {
        sandbox.write("decided.csv", decided);
        Table::read(sandbox.path("decided.csv")).numbers("a")
    };
    let complete = "--loss subset --cap 0";
    assert_eq!(first_label(&sandbox.ok(&format!("predict chain.model d.csv {complete}"))), [1.0; 300]);
    sandbox.ok("predict chain.model d.csv --probabilities -o p.csv");
    assert_eq!(first_label(&sandbox.ok(&format!("decide p.csv {complete}"))), [0.0; 300]);

    sandbox.ok("tune p.csv --truth d.csv --labels a,b,c --loss subset --label-budget 0.5 -o policy.toml");
    let (predicted, said) = sandbox.expect(0, "predict chain.model d.csv --policy policy.toml");
    assert_says(&said, &["decides from those alone"]);
    assert_eq!(predicted, sandbox.ok("decide p.csv --policy policy.toml"));
}
