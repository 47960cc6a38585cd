//! `evaluate --check --history`.

use serde_json::Value;

use super::synthetic::{Row, answer, certify, rows, sandbox, write};
use super::{assert_says, json};
use crate::support::Sandbox;

const TARGET: &str = "precision at least 90%";
const FLAGS: &str = "--policy policy.toml --check --history h";

/// Decides a week's rows, whose identifiers start again, and merges the first lines of their sheet.
fn week(sandbox: &Sandbox, rows: &[Row], lines: usize) {
    write(sandbox, "p.csv", "id,a,b,c\n", rows, |Row { id, scores: [a, b, c], .. }| {
        format!("{id},{a},{b},{c}\n")
    });
    sandbox.ok(
        "decide p.csv --policy policy.toml -o d.csv --review-sheet s.csv --audit-applied 100 --max-rows 110",
    );
    answer(sandbox, rows, lines);
}

fn check(sandbox: &Sandbox, status: i32, decisions: &str) -> Value {
    json(&sandbox.expect(status, &format!("evaluate {decisions} --truth m.csv {FLAGS} --json")).0)
}

fn started() -> Sandbox {
    let sandbox = sandbox(&[]);
    certify(&sandbox, &[TARGET]);
    week(&sandbox, &rows(500, 0), usize::MAX);
    sandbox
}

#[test]
fn weeks_add_up_and_broken_stays() {
    let sandbox = started();
    let first = check(&sandbox, 0, "d.csv");
    assert_eq!(
        (&first["status"], &first["targets"][0]["tends_to"]),
        (&"too_few_to_tell".into(), &"held".into())
    );
    let more = format!("About {} more rows like these", first["targets"][0]["rows_to_tell"]);
    assert_says(&sandbox.ok(&format!("evaluate d.csv --truth m.csv {FLAGS}")), &[&more, "count once"]);
    let is_held = |&weeks: &u64| {
        week(&sandbox, &rows(500, weeks), usize::MAX);
        let checked = check(&sandbox, 0, "d.csv");
        assert_eq!(checked["rows"], 100 * weeks);
        checked["status"] == "held"
    };
    // The true precision is 93 %.
    let weeks = (2..20).find(is_held).unwrap();

    let mut bad = rows(500, 20);
    bad.iter_mut().step_by(3).for_each(|row| row.truth = [false; 3]);
    for rows in [bad, rows(500, 21), rows(500, 22)] {
        week(&sandbox, &rows, usize::MAX);
        assert_eq!(check(&sandbox, 3, "d.csv")["targets"][0]["broken_since"], weeks + 1);
    }
    let (text, _) = sandbox.expect(3, &format!("evaluate d.csv --truth m.csv {FLAGS}"));
    assert_says(&text, &[&format!("of {} batches", weeks + 3), &format!("broken since batch {}", weeks + 1)]);
}

#[test]
fn a_batch_counts_once_however_it_comes_again() {
    let sandbox = started();
    week(&sandbox, &rows(500, 0), 70);
    assert!(check(&sandbox, 0, "d.csv --rows-without-truth not-sampled")["rows"].as_u64().unwrap() < 70);
    week(&sandbox, &rows(500, 0), usize::MAX);
    let whole = check(&sandbox, 0, "d.csv");
    assert_eq!((&whole["rows"], &whole["batches"]), (&100.into(), &1.into()));

    let decisions = sandbox.read("d.csv");
    let mut lines: Vec<&str> = decisions.lines().collect();
    lines[1..].reverse();
    sandbox.write("sorted.csv", lines.join("\r\n").replace(',', ";"));
    let bare = |line: &&str| line.split(',').take(4).collect::<Vec<_>>().join(",") + "\n";
    sandbox.write("bare.csv", lines.iter().map(bare).collect::<String>());
    sandbox.write("rounded.csv", with_losses(&decisions, |loss| format!("{loss:.2}")));
    for copy in ["d.xlsx", "d.parquet"] {
        sandbox.ok(&format!("decide p.csv --policy policy.toml -o {copy}"));
    }
    for copy in ["d.csv", "rounded.csv", "sorted.csv", "bare.csv", "d.xlsx", "d.parquet"] {
        assert_eq!(check(&sandbox, 0, copy), whole, "{copy}");
    }
}

/// The decisions, with each expected loss as `write` gives it.
fn with_losses(decisions: &str, write: fn(f64) -> String) -> String {
    let line = |(start, loss): (&str, &str)| format!("{start},{}\n", loss.parse().map_or(loss.into(), write));
    decisions.lines().filter_map(|line| line.rsplit_once(',')).map(line).collect()
}

#[test]
fn rows_of_an_earlier_batch_are_refused_though_rounded_bare_or_edited() {
    let (sandbox, mut rows) = (sandbox(&rows(200, 0)), rows(220, 0));
    certify(&sandbox, &[TARGET]);
    let check = format!("evaluate d.csv --truth y.csv {FLAGS}");
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    sandbox.ok(&check);
    let history = std::fs::read(sandbox.path("h")).unwrap();

    rows[7].scores = rows[7].scores.map(|p| 1.0 - p);
    let longer = super::synthetic::sandbox(&rows);
    sandbox.write("y.csv", longer.read("y.csv"));
    let decisions = longer.ok("decide p.csv --cost 0.2");
    let bare = decisions.lines().map(|line| line.split(',').take(4).collect::<Vec<_>>().join(",") + "\n");
    for copy in [with_losses(&decisions, |loss| format!("{loss:.2}")), bare.collect(), decisions.clone()] {
        sandbox.write("d.csv", copy);
        assert_says(&sandbox.fails(&check), &["batch 1", "count twice"]);
        assert_eq!(std::fs::read(sandbox.path("h")).unwrap(), history);
    }
}

#[test]
fn a_history_that_is_damaged_or_anothers_is_refused_and_kept() {
    let sandbox = started();
    check(&sandbox, 0, "d.csv");
    let whole = std::fs::read(sandbox.path("h")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat();
    let command = format!("evaluate d.csv --truth m.csv {FLAGS}");
    for (bytes, cause) in [
        (Vec::new(), "truncated"),
        (whole[..whole.len() / 2].to_vec(), "truncated"),
        (changed(100), "checksum"),
        (changed(8), "format version 5"),
        (b"week,precision\n".to_vec(), "another kind of file"),
    ] {
        sandbox.write("h", &bytes);
        assert_says(&sandbox.fails(&command), &["h: the history", cause, "--history"]);
        assert_eq!(std::fs::read(sandbox.path("h")).unwrap(), bytes);
    }
    sandbox.write("h", &whole);
    certify(&sandbox, &["precision at least 80%"]);
    assert_says(&sandbox.fails(&command), &["history of another policy"]);
    sandbox.expect(2, "evaluate d.csv --truth m.csv --history h");
}

#[test]
fn decisions_that_are_not_the_policys_are_refused() {
    let (sandbox, rows) = (started(), rows(500, 0));
    sandbox.ok("decide p.csv --cost 0.1 -o other.csv");
    assert_says(
        &sandbox.fails(&format!("evaluate other.csv --truth m.csv {FLAGS}")),
        &["from other decisions"],
    );
    for (cost, status) in [("0.1", 1), ("0.2", 0)] {
        sandbox.ok(&format!("decide p.csv --cost {cost} -o d.csv --review-sheet s.csv --audit 30%"));
        answer(&sandbox, &rows, usize::MAX);
        let (_, message) = sandbox.expect(status, &format!("evaluate d.csv --truth m.csv {FLAGS}"));
        assert_eq!(message.contains("made under another policy"), status == 1);
        assert_eq!(sandbox.path("h").exists(), status == 0);
    }
}

#[test]
fn a_growing_table_without_identifiers_does_not_count_twice() {
    let sandbox = sandbox(&[]);
    certify(&sandbox, &[TARGET]);
    for (rows, status) in [(rows(300, 0), 0), (rows(600, 0), 1), (rows(600, 1), 0)] {
        write(&sandbox, "p.csv", "a,b,c\n", &rows, |Row { scores: [a, b, c], .. }| format!("{a},{b},{c}\n"));
        write(&sandbox, "y.csv", "a,b,c\n", &rows, |row| row.cells("0") + "\n");
        sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
        let (_, message) = sandbox.expect(status, &format!("evaluate d.csv --truth y.csv {FLAGS}"));
        assert_eq!(message.contains("count twice"), status == 1);
    }
}
