//! The audit is a random sample, and so is any first part of it.

use std::collections::HashSet;

use super::synthetic::{answer, certify, rows, sandbox};
use crate::support::{Sandbox, Table, assert_says};

/// For each line of a new sheet, its identifier, its reason and its priority.
fn sheet(sandbox: &Sandbox, share: &str) -> Vec<(String, String, f64)> {
    sandbox.ok(&format!("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv --audit {share}"));
    let sheet = Table::read(sandbox.path("s.csv"));
    let lines =
        sheet.texts("id").into_iter().zip(sheet.texts("review_reason")).zip(sheet.numbers("review_priority"));
    lines.map(|((id, reason), priority)| (id, reason, priority)).collect()
}

#[test]
fn each_days_rows_are_drawn_anew_however_few_they_are() {
    const DAYS: u64 = 40;
    let mut audited = Vec::new();
    for day in 0..DAYS {
        let lines = sheet(&sandbox(&rows(8, day)), "10%");
        audited
            .extend(lines.into_iter().filter(|(_, reason, _)| reason.contains("audit")).map(|(id, ..)| id));
    }
    // 32 are expected, with a standard deviation below 5.4.
    assert!((16..=48).contains(&audited.len()), "{audited:?}");
    assert!(audited.iter().collect::<HashSet<_>>().len() >= 7, "{audited:?}");
}

#[test]
fn the_first_half_of_a_sheet_has_a_fair_part_of_the_audit() {
    let lines = sheet(&sandbox(&rows(6_000, 0)), "20%");
    let (first, second) = lines.split_at(lines.len() / 2);
    let priorities = |lines: &[(String, String, f64)], wanted: &str| -> Vec<f64> {
        lines.iter().filter(|(_, reason, _)| reason == wanted).map(|line| line.2).collect()
    };
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    for reason in ["audit", "unsure+audit"] {
        let (first, second) = (priorities(first, reason), priorities(second, reason));
        let share = first.len() as f64 / (first.len() + second.len()) as f64;
        assert!((share - 0.5).abs() < 0.08 && (mean(&first) - mean(&second)).abs() < 0.05, "{reason}");
    }
    // The other lines still come by priority.
    assert!(mean(&priorities(first, "unsure")) > mean(&priorities(second, "unsure")) + 0.15);
}

#[test]
fn a_sheet_whose_audit_was_sorted_counts_only_once_it_is_complete() {
    let sandbox = super::sandbox();
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv");
    let sheet = "photo,review_reason,demur_suggests,sea,sunset,tree\n\
                 007,unsure+audit,sunset: no (40%),1,0,0\nb.jpg,unsure+audit,tree: yes (70%),";
    for (answers, audited) in [(",,", 0), ("0,1,1", 2)] {
        sandbox.write("s.csv", format!("{sheet}{answers}\n"));
        assert_eq!(sandbox.ok("merge d.csv s.csv").matches("audit").count(), audited);
    }
}

#[test]
fn lines_that_were_left_empty_or_deleted_for_no_tags_are_asked_about() {
    let mut rows = rows(3_000, 0);
    rows.iter_mut().step_by(10).for_each(|off_topic| off_topic.truth = [false; 3]);
    let sandbox = sandbox(&rows);
    certify(&sandbox, &["precision at least 70%"]);
    let check = "evaluate d.csv --truth m.csv --policy policy.toml --check";
    let tune = "tune p.csv --truth m.csv --min-precision 70%";
    // The first line without a tag says so. The others have this cell, or with `None` are deleted.
    let merge = |for_no_tags: Option<&str>| {
        let sheet = Table::read(sandbox.path("s.csv"));
        let [ids, reasons, checks] = ["id", "review_reason", "row_check"].map(|name| sheet.texts(name));
        let (mut answers, mut first) = (String::from("id,review_reason,row_check,your_tags\n"), Some("none"));
        for ((id, reason), check) in ids.into_iter().zip(reasons).zip(checks) {
            let tags = rows[id[1..].parse::<usize>().unwrap()].true_labels().join(";");
            let tags = if tags.is_empty() {
                first.take_if(|_| reason != "unsure").or(for_no_tags)
            } else {
                Some(&*tags)
            };
            answers.extend(tags.map(|tags| format!("{id},{reason},{check},{tags}\n")));
        }
        sandbox.write("a.csv", answers);
        sandbox.ok("merge d.csv a.csv -o m.csv");
    };
    for (audit, commands) in [("--audit 30%", &[check, tune][..]), ("--audit-applied 300", &[check])] {
        sandbox.ok(&format!("decide p.csv --policy policy.toml -o d.csv --review-sheet s.csv {audit}"));
        for command in commands {
            for (for_no_tags, cause) in [(Some(""), "lack answers"), (None, "to be deleted")] {
                merge(for_no_tags);
                assert_says(&sandbox.fails(command), &[cause, "\"none\" where no label applies"]);
                sandbox.ok(&format!("{command} --rows-without-truth not-sampled"));
            }
            merge(Some("none"));
            sandbox.ok(command);
        }
    }
}

#[test]
fn two_empty_lines_are_asked_about_and_so_are_deleted_ones_in_joined_or_bare_answers() {
    let rows = rows(2_000, 0);
    let sandbox = sandbox(&rows);
    let tune = "tune p.csv --truth m.csv --min-precision 70%";
    sandbox.ok("decide p.csv --cost 0.5 -o d.csv --review-sheet s.csv --audit 20%");
    answer(&sandbox, &rows, 399);
    assert_says(&sandbox.expect(0, tune).1, &["1 of the 400 audited rows"]);
    answer(&sandbox, &rows, 398);
    assert_says(&sandbox.fails(tune), &["2 of its 400 audited rows lack answers"]);

    answer(&sandbox, &rows, usize::MAX);
    let merged = sandbox.read("m.csv");
    sandbox.write("m.csv", merged.replace("-400", "-200"));
    sandbox.ok(tune);
    sandbox.write("m.csv", merged.replace("-400", "-210"));
    assert_says(&sandbox.fails(tune), &["20 of the 210 lines of an audit seem to be deleted"]);

    let answers = sandbox.read("a.csv").replace("row_check", "note");
    let with_tags = answers.lines().filter(|line| !line.ends_with("0,0,0"));
    sandbox.write("a.csv", Vec::from_iter(with_tags).join("\n"));
    sandbox.ok("merge d.csv a.csv -o m.csv");
    assert_says(&sandbox.fails(tune), &["too few of the rows in which the model finds no label"]);
}
