//! `evaluate --check`.

use serde_json::Value;

use super::{assert_says, json};
use crate::support::{Sandbox, Table};

const ROWS: usize = 2000;
const SAMPLE: &str = "--rows-without-truth not-sampled";

/// A policy as demur 0.1.0 wrote it.
fn policy(targets: &[&str]) -> String {
    let targets: String = targets.iter().map(|target| format!("#   {target}\n")).collect();
    format!(
        "# Tuned on 900 held-out rows, and certified with confidence 0.95:\n{targets}\
         format = 1\nloss = \"hamming\"\npenalty = \"sep\"\ncost = 0.2\nlabels = [\"a\", \"b\"]\n"
    )
}

fn is_opened(row: usize) -> bool {
    row.is_multiple_of(5)
}

/// The label a is always applied. It is right in half of the opened rows and in 95 % of the others: 86 % in all.
fn truth(row: usize) -> String {
    let is_right = if is_opened(row) { row.is_multiple_of(10) } else { row % 25 != 1 };
    format!("t{row},{},0\n", u8::from(is_right))
}

fn decided() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows: String =
        (0..ROWS).map(|row| format!("t{row},0.9,{}\n", if is_opened(row) { 0.5 } else { 0.1 })).collect();
    sandbox.write("p.csv", format!("id,a,b\n{rows}"));
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv --audit 30%");
    sandbox
}

fn write_truth(sandbox: &Sandbox, is_known: impl Fn(usize) -> bool) {
    sandbox.write(
        "y.csv",
        format!("id,a,b\n{}", (0..ROWS).filter(|&row| is_known(row)).map(truth).collect::<String>()),
    );
}

/// The check of the first target, which must end with this exit status.
fn check(sandbox: &Sandbox, status: i32, truth: &str, targets: &[&str]) -> Value {
    sandbox.write("policy.toml", policy(targets));
    let (result, _) = sandbox.expect(
        status,
        &format!("evaluate d.csv --truth {truth} --policy policy.toml --check --json {SAMPLE}"),
    );
    json(&result)["targets"][0].clone()
}

#[test]
fn a_target_is_held_or_broken_or_there_are_too_few_rows_to_tell() {
    let sandbox = decided();
    write_truth(&sandbox, |_| true);
    for (target, status, verdict) in [
        ("precision at least 80%", 0, "held"),
        ("precision at least 86%", 0, "too_few_to_tell"),
        ("precision at least 90%", 3, "broken"),
        ("label error at most 10%", 0, "held"),
        ("label error at most 5%", 3, "broken"),
        ("recall at least 99%", 0, "held"),
    ] {
        assert_eq!(
            check(&sandbox, status, "y.csv", &["rows to review at most 1%", target])["status"],
            verdict,
            "{target}"
        );
    }
    let held = check(&sandbox, 3, "y.csv", &["precision at least 80%", "label error at most 5%"]);
    assert_eq!((&held["status"], &held["cases"]), (&"held".into(), &ROWS.into()));
    let (text, _) = sandbox.expect(3, "evaluate d.csv --truth y.csv --policy policy.toml --check");
    assert_says(&text, &["Checked on 2000 rows", "86.0%", "broken"]);

    write_truth(&sandbox, |row| row < 12);
    assert_eq!(check(&sandbox, 0, "y.csv", &["precision at least 80%"])["status"], "too_few_to_tell");
}

#[test]
fn rows_that_were_opened_because_they_were_hard_bias_nothing() {
    let sandbox = decided();
    let estimate = |truth: &str| {
        let result = check(&sandbox, 0, truth, &["precision at least 80%"]);
        assert_eq!(result["status"], "held", "{result}");
        result["estimate"].as_f64().unwrap()
    };
    // All opened rows and a seventh of the others, whose plain precision is 66 %.
    write_truth(&sandbox, |row| is_opened(row) || row % 7 == 3);
    assert!((estimate("y.csv") - 0.86).abs() < 0.01);
    write_truth(&sandbox, is_opened);
    assert_eq!(check(&sandbox, 0, "y.csv", &["precision at least 80%"])["status"], "too_few_to_tell");

    // A reviewer who answers every label of every line.
    let sheet = Table::read(sandbox.path("s.csv"));
    let mut answers = String::from("review_reason,id,a,b\n");
    for (id, reason) in sheet.texts("id").iter().zip(sheet.texts("review_reason")) {
        answers += &format!("{reason},{}", truth(id[1..].parse().unwrap()));
    }
    sandbox.write("answers.csv", answers);
    sandbox.ok("merge d.csv answers.csv -o merged.csv");
    assert!((estimate("merged.csv") - 0.86).abs() < 0.04);
    assert_eq!(check(&sandbox, 3, "merged.csv", &["precision at least 95%"])["cases"], 600);
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let sandbox = decided();
    write_truth(&sandbox, |_| true);
    sandbox.ok("merge d.csv y.csv -o merged.csv");
    for (files, target, cause) in [
        ("d.csv --truth y.csv", "rows to review at most 30%", "no certified target"),
        ("d.csv --truth y.csv", "beauty at least 80%", "no certified target"),
        ("d.csv --truth s.csv", "precision at least 80%", "`demur merge`"),
        ("d.csv --truth merged.csv", "precision at least 80%", "--audit"),
        ("merged.csv --truth y.csv", "precision at least 80%", "give demur's own decisions"),
    ] {
        sandbox.write("policy.toml", policy(&[target]));
        assert_says(&sandbox.fails(&format!("evaluate {files} --policy policy.toml --check")), &[cause]);
    }
    sandbox.expect(2, "evaluate d.csv --truth y.csv --check");
}

#[test]
fn recall_allows_for_a_row_with_many_true_labels_that_the_sample_missed() {
    let sandbox = Sandbox::new();
    let table = |rows: usize, cells: &dyn Fn(usize) -> &'static str| {
        let lines: String = (0..rows).map(|row| format!("t{row},{}\n", cells(row))).collect();
        format!("id,a,b,c,d,e,f\n{lines}")
    };
    sandbox.write("d.csv", table(ROWS, &|_| "1,0,0,0,0,0"));
    sandbox.write("p.csv", table(ROWS, &|_| "0.9,0,0,0,0,0"));
    sandbox.write("y.csv", table(30, &|_| "1,0,0,0,0,0"));
    let status = || {
        let checked =
            sandbox.ok(&format!("evaluate d.csv --truth y.csv --policy policy.toml --check --json {SAMPLE}"));
        json(&checked)["status"].clone()
    };
    for (rare_row, verdict) in [("1,1,1,1,1,1", "too_few_to_tell"), ("1,0,0,0,0,0", "held")] {
        sandbox.write("held-out.csv", table(ROWS, &|row| if row == 7 { rare_row } else { "1,0,0,0,0,0" }));
        sandbox.ok("tune p.csv --truth held-out.csv --min-recall 85% -o policy.toml");
        assert_eq!(status(), verdict);
    }
    // Without that record, all of a row's labels may be true.
    sandbox
        .write("policy.toml", policy(&["recall at least 85%"]).replace("\"b\"", "'b', 'c', 'd', 'e', 'f'"));
    assert_eq!(status(), "too_few_to_tell");
}
