//! `--max-rows` and `--audit-applied`.

use std::collections::{HashMap, HashSet};

use super::synthetic::{Row, answer, certify, rows, sandbox, write};
use super::{assert_says, json};
use crate::support::{Sandbox, Table};

const DECIDE: &str = "decide p.csv --policy policy.toml -o d.csv --review-sheet s.csv";
const CHECK: &str = "evaluate d.csv --truth m.csv --policy policy.toml --check";

fn certified(rows: &[Row], targets: &[&str]) -> Sandbox {
    let sandbox = sandbox(rows);
    certify(&sandbox, targets);
    sandbox
}

/// The identifiers of a new sheet's lines whose reason has this word.
fn lines(sandbox: &Sandbox, flags: &str, word: &str) -> Vec<String> {
    sandbox.ok(&format!("{DECIDE} {flags}"));
    let sheet = Table::read(sandbox.path("s.csv"));
    let lines = sheet.texts("id").into_iter().zip(sheet.texts("review_reason"));
    lines.filter(|(_, reason)| reason.contains(word)).map(|(id, _)| id).collect()
}

fn set(ids: Vec<String>) -> HashSet<String> {
    ids.into_iter().collect()
}

#[test]
fn a_capped_sheet_has_the_audit_and_then_the_most_pressing_rows() {
    let sandbox = certified(&rows(2000, 0), &["precision at least 90%"]);
    let all = lines(&sandbox, "", "");
    let decisions = sandbox.read("d.csv");
    assert_eq!(lines(&sandbox, "--max-rows 50", ""), all[..50]);
    assert_eq!(sandbox.read("d.csv"), decisions);
    assert_eq!(lines(&sandbox, "--max-rows 5000", ""), all);
    for rows in [0, 50] {
        let waiting = format!("no room on the sheet: {} rows", all.len() - rows);
        assert_says(&sandbox.expect(0, &format!("{DECIDE} --max-rows {rows}")).1, &[&waiting]);
    }

    let audit = set(lines(&sandbox, "--audit 5%", "audit"));
    let mut capped = lines(&sandbox, "--audit 5% --max-rows 150", "");
    assert_eq!(capped.len(), 150);
    capped.retain(|id| !audit.contains(id));
    assert!(capped.iter().eq(all.iter().filter(|id| !audit.contains(*id)).take(150 - audit.len())));
}

#[test]
fn an_audit_that_is_larger_than_the_sheet_is_cut_at_random() {
    let sandbox = certified(&rows(2000, 0), &["precision at least 90%"]);
    let opened = set(lines(&sandbox, "", ""));
    let cut = lines(&sandbox, "--audit 1 --max-rows 500", "audit");
    assert_eq!(cut.len(), 500);
    let share = |passes: &dyn Fn(&String) -> bool| cut.iter().filter(|id| passes(id)).count() as f64 / 500.0;
    assert!((share(&|id| id[1..].parse::<usize>().unwrap() < 1000) - 0.5).abs() < 0.06);
    assert!((share(&|id| opened.contains(id)) - opened.len() as f64 / 2000.0).abs() < 0.06);
    assert_says(
        &sandbox.expect(0, &format!("{DECIDE} --audit 1 --max-rows 500")).1,
        &["the audit fills the sheet"],
    );
}

#[test]
fn groups_are_audited_whole() {
    let rows = rows(3000, 0);
    let sandbox = sandbox(&rows);
    let customer = |id: &str| id[1..].parse::<usize>().unwrap() % 750;
    write(&sandbox, "p.csv", "id,customer,a,b,c\n", &rows, |Row { id, scores: [a, b, c], .. }| {
        format!("{id},c{},{a},{b},{c}\n", customer(id))
    });
    sandbox.ok("tune p.csv --truth y.csv --group customer --max-label-error 20% -o policy.toml");
    for (flags, sizes) in [("--audit 10%", 200..=400), ("--audit 10% --max-rows 102", 100..=100)] {
        let (audited, mut customers) = (lines(&sandbox, flags, "audit"), HashMap::new());
        audited.iter().for_each(|id| *customers.entry(customer(id)).or_insert(0) += 1);
        assert!(sizes.contains(&audited.len()) && customers.values().all(|&rows| rows == 4), "{customers:?}");
    }

    sandbox.write("customers.csv", sandbox.read("p.csv"));
    sandbox.write("p.csv", super::synthetic::sandbox(&rows).read("p.csv"));
    assert_says(&sandbox.expect(0, &format!("{DECIDE} --audit 10%")).1, &["\"customer\"", "single rows"]);
    answer(&sandbox, &rows, usize::MAX);
    assert_says(&sandbox.fails(CHECK), &["\"customer\"", "--data"]);
    sandbox.ok("merge d.csv a.csv --data customers.csv -o m.csv");
    sandbox.ok(CHECK);
}

#[test]
fn a_true_label_that_waits_is_missed() {
    let rows = rows(6000, 0);
    let sandbox = certified(&rows, &["recall at least 85%"]);
    for (flags, status) in [("--audit 20%", 0), ("--audit 20% --max-rows 1500", 3)] {
        sandbox.ok(&format!("{DECIDE} {flags}"));
        answer(&sandbox, &rows, usize::MAX);
        let last = json(&sandbox.ok("evaluate m.csv --truth y.csv --json"));
        let merged = Table::read(sandbox.path("m.csv"));
        let cells = ["a", "b", "c"].into_iter().flat_map(|label| merged.texts(label));
        let truth = (0..3).flat_map(|label| rows.iter().map(move |row| row.truth[label]));
        let found: Vec<bool> =
            cells.zip(truth).filter(|(_, is_true)| *is_true).map(|(cell, _)| cell == "1").collect();
        let recall = found.iter().filter(|&&is_found| is_found).count() as f64 / found.len() as f64;
        assert!((last["recall"].as_f64().unwrap() - recall).abs() < 1e-12);
        assert!((last["missed_positives"].as_f64().unwrap() + recall - 1.0).abs() < 1e-12);

        let checked = json(&sandbox.expect(status, &format!("{CHECK} --json")).0);
        assert!(
            (checked["targets"][0]["estimate"].as_f64().unwrap() - recall).abs() < 0.04,
            "{checked}, {recall}"
        );
        assert_eq!(checked["status"], if status == 0 { "held" } else { "broken" });
        assert_eq!(checked["warnings"], json("[]"));
    }
    assert_says(&sandbox.ok("evaluate m.csv --truth y.csv"), &["rows waiting", "recall"]);
    let (text, error) = sandbox.expect(3, &format!("{CHECK} --history h"));
    assert_says(&(text + &error), &["the policy itself may be sound", "have more reviewed"]);
    // The whole truth knows of no waiting, and takes the alarm back.
    let again = sandbox.expect(0, &format!("{} --history h", CHECK.replace("m.csv", "y.csv")));
    assert_says(&again.1, &["recall at least 85% was broken since batch 1"]);

    // A small audit may by chance have none of the few rows that would have waited.
    let opened = lines(&sandbox, "", "").len();
    sandbox.ok(&format!("{DECIDE} --audit 0.1% --max-rows {}", opened * 9 / 10));
    answer(&sandbox, &rows, usize::MAX);
    assert!(!sandbox.expect(0, CHECK).1.contains("warning"));

    // Nothing in the audit stands for the lines of a sheet that nobody reached.
    sandbox.ok(&format!("{DECIDE} --audit 20%"));
    answer(&sandbox, &rows, 1500);
    assert_says(&sandbox.fails(CHECK), &["lack answers", "not finished"]);
    let (text, warnings) = sandbox.expect(0, &format!("{CHECK} --rows-without-truth not-sampled"));
    assert_says(&text, &["too few to tell", "Still waiting"]);
    assert_says(&warnings, &["have no answer", "So recall may be lower", "--max-rows"]);
}

#[test]
fn the_applied_labels_count_for_precision_alone() {
    let rows = rows(3000, 0);
    let sandbox = certified(&rows, &["precision at least 80%", "recall at least 50%"]);
    let drawn = set(lines(&sandbox, "--audit-applied 200", "applied"));
    assert_ne!(set(lines(&sandbox, "--audit-applied 200 --seed 1", "applied")), drawn);
    assert_eq!(set(lines(&sandbox, "--audit-applied 200 --max-rows 250", "applied")), drawn);
    let drawn: Vec<&Row> = rows.iter().filter(|row| drawn.contains(&row.id)).collect();
    let applied = |row: &Row| (0..3).filter(|&label| row.scores[label] >= 0.8).collect::<Vec<_>>();
    assert!(drawn.len() == 200 && drawn.iter().all(|row| !applied(row).is_empty()));

    answer(&sandbox, &rows, usize::MAX);
    let (checked, warnings) = sandbox.expect(0, &format!("{CHECK} --json"));
    let (precision, recall) = (&json(&checked)["targets"][0], &json(&checked)["targets"][1]);
    let right: Vec<bool> =
        drawn.iter().flat_map(|row| applied(row).into_iter().map(|at| row.truth[at])).collect();
    let share = right.iter().filter(|&&is_right| is_right).count() as f64 / right.len() as f64;
    assert_eq!((&precision["status"], &precision["cases"]), (&"held".into(), &right.len().into()));
    assert!((precision["estimate"].as_f64().unwrap() - share).abs() < 0.01);
    assert_eq!((&recall["status"], &recall["cases"]), (&"too_few_to_tell".into(), &0.into()));
    assert_says(&warnings, &["precision alone", "--audit"]);
    for command in ["tune p.csv --truth m.csv --min-precision 80%", "calibrate p.csv --truth m.csv -o c"] {
        assert_says(&sandbox.fails(command), &["no fair sample"]);
    }

    // Someone who marks only the right labels leaves the wrong ones looking unreached.
    sandbox.write("a.csv", sandbox.read("a.csv").replace(",0", ","));
    sandbox.ok("merge d.csv a.csv -o m.csv");
    assert_says(&sandbox.fails(CHECK), &["drawn for their applied labels lack answers", "blanks_mean_no"]);
}
