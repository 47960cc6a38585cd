//! Rules and other penalties in a config: the rivals, `power`, and files of decisions.

use super::{Row, assert_figures, find, rows, tables};
use crate::support::{Sandbox, assert_says};

const ROWS: usize = 30;
const HEAD: &str = "datasets = [{ path = 'd.csv', labels = 'last:2' }]\n\
                    learners = [{ name = 'm', probabilities = 'p.csv' }]\n\
                    validation = { folds = 3, split = 'interleaved' }\n";
const OURS: &str = "rules = [{ name = 'ours', decisions = 'ours-{dataset}-{learner}.csv' }]";

/// No two are equally far from one half.
fn probability(row: usize, label: usize) -> f64 {
    (0.3 + ((row * 2 + label) * 37 % 61) as f64) / 61.0
}

/// Synthetic rows with an outside model, and `c.toml` with these further lines.
fn sandbox(lines: &str) -> Sandbox {
    let (sandbox, mut data, mut scores) = (Sandbox::new(), "x,a,b\n".to_owned(), "a,b\n".to_owned());
    for row in 0..ROWS {
        let [a, b] = [0, 1].map(|label| probability(row, label));
        data += &format!("{row}.5,{},{}\n", u8::from((a > 0.5) != (row % 4 == 0)), u8::from(b > 0.7));
        scores += &format!("{a},{b}\n");
    }
    sandbox.write("d.csv", data);
    sandbox.write("p.csv", scores);
    sandbox.write("c.toml", format!("{HEAD}{lines}"));
    sandbox
}

/// SEP's decisions under Hamming loss, at every level that it has, in no order.
fn sep_decisions() -> String {
    let mut text = "row,fold,level,b,a\n".to_owned();
    for level in (0..124).map(|step| step * 25 % 124) {
        for row in (0..ROWS).rev() {
            let [a, b] = [0, 1].map(|label| match probability(row, label) {
                p if (p - 0.5).abs() < level as f64 / 244.0 => ["?", "-1", "-1.0"][level % 3],
                p if p > 0.5 => "1",
                _ => "0",
            });
            text += &format!("{row},{},{},{b},{a}\n", row % 3, level as f64 / 244.0);
        }
    }
    text
}

#[test]
fn every_part_of_the_standard_table_has_the_control() {
    let penalties = "penalties = [{ power = [0.1, 0.2, 0.3, 0.4, 0.5] }]";
    let report = "report = { control = 'ours', figures = false }";
    let sandbox = sandbox(&format!("losses = ['hamming']\n{penalties}\n{OURS}\n{report}"));
    sandbox.write("ours-d-m.csv", sep_decisions());
    sandbox.ok("run c.toml");
    for part in ["frontier-areas", "frontier-areas-2"] {
        let table = sandbox.read(&format!("results/c/tables/{part}.md"));
        assert_eq!(table.matches("| ours |").count(), 1, "{table}");
    }
}

#[test]
fn a_file_with_seps_decisions_and_a_power_of_1_get_seps_results() {
    let penalties = "penalties = ['sep', { name = 'linear', power = 1 }]";
    let report = "report = { control = 'ours', width = '3.3in', figures = false }";
    let sandbox = sandbox(&format!("losses = ['hamming']\n{penalties}\n{OURS}\n{report}"));
    sandbox.write("ours-d-m.csv", sep_decisions());
    assert!(!sandbox.ok("run c.toml").contains("warning"));
    let same = |file: &str, rule: &str, keys: &[&str], figures: &[&str]| {
        let table = rows(sandbox.path(&format!("results/c/{file}.csv")));
        let of = |rule: &str| -> Vec<&Row> { table.iter().filter(|row| row.text("rule") == rule).collect() };
        assert!(!of(rule).is_empty() && of(rule).len() == of("sep").len(), "{file}");
        for (own, sep) in of(rule).into_iter().zip(of("sep")) {
            assert!(own.same(sep, keys));
            assert_figures(
                own,
                &figures.iter().map(|&column| (column, sep.number(column))).collect::<Vec<_>>(),
            );
        }
    };
    for rule in ["ours", "linear"] {
        same("effort", rule, &["row_effort"], &["area"]);
        same(
            "frontier",
            rule,
            &["axis", "share"],
            &["reviewed_loss", "rows_with_abstention", "micro_f1_reviewed"],
        );
        same("risk-coverage", rule, &["axis"], &["aurc", "augrc"]);
    }
    same("summary", "linear", &["sep_cost", "cost"], &["generalised_loss", "abstention"]);
    let frontier = rows(sandbox.path("results/c/frontier.csv"));
    let cost = |rule| find(&frontier, &[("rule", rule), ("axis", "labels"), ("share", "0.5")]).text("cost");
    assert!(cost("ours").is_empty() && !cost("linear").is_empty());
    assert_says(&sandbox.read("results/c/tables/frontier-areas.md"), &["better than ours", "linear"]);
    assert_says(&sandbox.read("results/c/tables/rules.md"), &["lead over ours", "0.000 (0/0)"]);
    sandbox.ok("report results/c");
    assert_says(&sandbox.read("results/c/figures/risk-coverage.svg"), &["ours", "linear"]);
}

#[test]
fn the_rivals_train_once_and_do_not_depend_on_threads() {
    let config = |rules: &str| {
        let head = "datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['f1', 'rank']";
        format!("{head}\nrules = [{rules}]\n{}", super::QUICK)
    };
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", config("'conformal'"));
    sandbox.ok("run c.toml");
    sandbox.write("c.toml", config("'least-certain', 'entropy', 'pillai', 'conformal'"));
    let (_, notes) = sandbox.expect(0, "run c.toml --threads 1");
    assert_says(&notes, &["3 in the store", "rank loss scores rankings", "pillai"]);
    sandbox.ok("run c.toml --threads 3 --out other");
    assert!(tables(&sandbox.path("other")) == tables(&sandbox.path("results/c")));

    let efforts = rows(sandbox.path("results/c/effort.csv"));
    let count = |rule, loss| {
        efforts.iter().filter(|row| row.text("rule") == rule && row.text("loss") == loss).count()
    };
    assert_eq!([count("entropy", "rank"), count("pillai", "rank"), count("pillai", "f1")], [9, 0, 9]);
}

#[test]
fn bad_decisions_are_refused_before_any_training() {
    let whole: String = (0..ROWS).map(|row| format!("{row},{},low,1,?\n", row % 3)).collect();
    let file = |rest: &str| format!("row,fold,level,a,b\n{whole}{rest}");
    let files = [
        (file("0,0,high,?,?\n"), &["at level \"high\"", "lacks row 3"][..]),
        (file("4,1,low,?,?\n"), &["at level \"low\"", "both have \"row\" = 4"]),
        (file("30,0,low,?,?\n"), &["d has only 30 rows"]),
        (file("").replace("\n4,1,", "\n4,2,"), &["row 4 in fold 2, and this run in fold 1"]),
        (file("").replace(",a,b", ",a,c"), &["\"b\""]),
        (file("").replace("level", "step"), &["no column `level`"]),
        (file("").replace("\n4,1,low,1", "\n4,1,low,0.7"), &["0.7", "1, 0 or ?"]),
        ("row,level,a,b\n".to_owned(), &["no rows"]),
    ];
    for (text, causes) in files {
        let sandbox = sandbox(OURS);
        sandbox.write("ours-d-m.csv", text);
        let error = sandbox.fails("run c.toml --dry-run");
        assert_says(&error, &[&["line 4", "ours-d-m.csv"], causes].concat());
    }
}

#[test]
fn bad_rules_in_a_config_are_refused() {
    let two_learners = HEAD.replace("'p.csv' }", "'p.csv' }, 'br+lr'");
    let fixed_split = HEAD.replace("'last:2'", "'last:2', test = 'd.csv'").replace("p.csv", "test.csv");
    let credal = "datasets = ['demo']\nlearners = ['credal']\n";
    let configs = [
        (HEAD, "rules = ['pilai']", "pillai"),
        (HEAD, "rules = ['entropy', 'entropy']", "already a rule or penalty named \"entropy\""),
        (HEAD, "rules = [{ name = 'SEP', decisions = 'x.csv' }]", "already a rule or penalty named \"SEP\""),
        (HEAD, "penalties = [{ power = -1 }]", "`power` must be a number from 0 to 1"),
        (HEAD, "rules = ['entropy']\nreport = { control = 'pillai' }", "entropy"),
        (
            HEAD,
            "rules = [{ name = 'x', decisions = 'x.csv' }]\nnoise = { kind = 'missing', rate = [0, 0.5] }",
            "one noise setting",
        ),
        (&two_learners, "rules = [{ name = 'x', decisions = 'x.csv' }]", "write {learner} in its name"),
        (&fixed_split, "rules = ['pillai']", "the rule pillai learns from other folds"),
        (credal, "rules = ['entropy']", "\"entropy\" needs probabilities"),
    ];
    for (head, lines, cause) in configs {
        let sandbox = sandbox("");
        sandbox.write("test.csv", sandbox.read("p.csv"));
        sandbox.write("c.toml", format!("{head}{lines}"));
        assert_says(&sandbox.fails("run c.toml --dry-run"), &[cause]);
    }
}
