//! A guarantee is about all rows and all true labels, and is tested only against a real truth.

use serde_json::{Value, json};

use super::synthetic::{LABELS, Row, certify, rows, sandbox, write};
use super::{assert_says, json};
use crate::support::Sandbox;

const ROWS: usize = 1_500;
const TUNE: &str = "tune p.csv --max-label-error 8%";
const CHECK: &str = "evaluate d.csv --policy policy.toml --check";

fn counts(sandbox: &Sandbox, flags: &str) -> Value {
    let tuned = json(&sandbox.ok(&format!("{TUNE} --json {flags}")));
    json!([tuned["rows"], tuned["rows_without_labels"], tuned["cost"], tuned["counts"]])
}

/// With a policy and its decisions, so that all three workflows can run.
fn tuned(rows: &[Row]) -> Sandbox {
    let sandbox = sandbox(rows);
    sandbox.ok(&format!("{TUNE} --truth y.csv -o policy.toml"));
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    sandbox
}

#[track_caller]
fn assert_all_refuse(sandbox: &Sandbox, truth: &str, causes: &[&str]) {
    for command in [TUNE, "calibrate p.csv --method platt", CHECK] {
        assert_says(&sandbox.fails(&format!("{command} --truth {truth}")), causes);
    }
}

#[test]
fn rows_without_a_truth_are_an_error_until_the_user_says_what_they_are() {
    let rows = rows(ROWS, 0);
    let sandbox = tuned(&rows);
    let labelled = |row: &Row, line: String| if row.true_labels().is_empty() { String::new() } else { line };
    write(&sandbox, "long.csv", "id,label\n", &rows, |row| {
        row.true_labels().iter().map(|label| format!("{},{label}\n", row.id)).collect()
    });
    write(&sandbox, "some.csv", "id,a,b,c\n", &rows, |row| {
        labelled(row, format!("{},{}\n", row.id, row.cells("0")))
    });
    write(&sandbox, "absent.jsonl", "", &rows, |row| match &row.true_labels()[..] {
        [] => format!("{}\n", json!({ "id": row.id })),
        tags => format!("{}\n", json!({ "id": row.id, "tags": tags })),
    });

    let whole = counts(&sandbox, "--truth y.csv");
    let empty = rows.iter().filter(|row| row.true_labels().is_empty()).count();
    assert_eq!(whole[1], empty);
    for truth in ["long.csv --long id,label", "some.csv", "absent.jsonl --labels list:tags"] {
        let fact = format!("{empty} of the {ROWS} rows");
        assert_all_refuse(&sandbox, truth, &[&fact, "--rows-without-truth no-labels", "not-sampled"]);
        assert_eq!(
            counts(&sandbox, &format!("--truth {truth} --rows-without-truth no-labels")),
            whole,
            "{truth}"
        );
    }

    write(&sandbox, "sample.csv", "id,a,b,c\n", &rows[..1_000], |row| {
        format!("{},{}\n", row.id, row.cells("0"))
    });
    assert_all_refuse(&sandbox, "sample.csv", &["500 of the 1500 rows"]);
    assert_eq!(counts(&sandbox, "--truth sample.csv --rows-without-truth not-sampled")[0], 1_000);
}

#[test]
fn ones_among_blanks_are_asked_about_and_ordinary_truths_are_not() {
    let rows = rows(ROWS, 1);
    let sandbox = tuned(&rows);
    let whole = counts(&sandbox, "--truth y.csv");
    write(&sandbox, "ones.csv", "id,a,b,c\n", &rows, |row| {
        format!("{},{}\n", row.id, row.cells(if row.id == "t7" { "0" } else { "" }))
    });
    assert_all_refuse(&sandbox, "ones.csv", &["ones among blanks", "--label-values blank=0"]);
    assert_eq!(counts(&sandbox, "--truth ones.csv --label-values blank=0"), whole);

    write(&sandbox, "gaps.csv", "id,a,b,c\n", &rows, |row| match row.id.ends_with('3') {
        true => format!("{},,{}\n", row.id, &row.cells("0")[2..]),
        false => format!("{},{}\n", row.id, row.cells("0")),
    });
    assert_eq!(counts(&sandbox, "--truth gaps.csv")[0], ROWS);
    write(&sandbox, "empty.jsonl", "", &rows, |row| {
        format!("{}\n", json!({ "id": row.id, "tags": row.true_labels() }))
    });
    assert_eq!(counts(&sandbox, "--truth empty.jsonl --labels list:tags"), whole);
}

#[test]
fn a_label_that_most_rows_lack_weighs_as_much_as_the_others() {
    // The model is right about a and b, and guesses at c, which was added late.
    let mut rows = rows(3_000, 0);
    for (row, other) in rows.iter_mut().zip(super::synthetic::rows(3_000, 1)) {
        row.truth[2] = other.truth[2];
    }
    let sandbox = sandbox(&rows);
    let write_truth = |has_c: fn(&Row) -> bool| {
        write(&sandbox, "late.csv", "id,a,b,c\n", &rows, |row| {
            format!("{},{}\n", row.id, &row.cells("0")[..if has_c(row) { 5 } else { 4 }])
        })
    };
    let tune = "tune p.csv --truth late.csv --label-values blank=missing --calibrate none";
    write_truth(|row| row.id.ends_with(['0', '5']));
    for (target, key) in [("--max-label-error 17%", "label_error"), ("--max-row-error 50%", "row_error")] {
        let (tuned, warnings) = sandbox.expect(0, &format!("{tune} {target} -o policy.toml --json"));
        assert_says(&warnings, &["2400 of 3000 rows lack the truth of some label"]);
        sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
        let checked = json(&sandbox.ok(&format!("{CHECK} --truth y.csv --json")));
        let (found, promised) = (&checked["targets"][0]["estimate"], &json(&tuned)[key]);
        assert!((found.as_f64().unwrap() - promised.as_f64().unwrap()).abs() < 0.05, "{found}, {promised}");
    }
    for single in ["--label-recall a=80%", "--label-recall a=80% --row-budget 60%"] {
        assert!(!sandbox.expect(0, &format!("{tune} {single}")).1.contains("lack the truth"));
    }
    write_truth(|_| false);
    assert_says(&sandbox.fails(&format!("{tune} --max-label-error 15%")), &["no row has a truth for all"]);
}

#[test]
fn complete_rows_do_not_speak_for_harder_ones_with_a_gap() {
    // Half of the rows come from a source that lacks c, and in every third of those the model only guesses.
    let mut rows = rows(3_000, 0);
    for (row, other) in rows.iter_mut().zip(super::synthetic::rows(3_000, 1)).step_by(6) {
        row.truth = other.truth;
    }
    let sandbox = sandbox(&rows);
    certify(&sandbox, &["precision at least 70%"]);
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    let write_truth = |lacks_c: fn(usize) -> bool| {
        write(&sandbox, "t.csv", "id,a,b,c\n", &rows, |row| {
            let cells = &row.cells("0")[..if lacks_c(row.id[1..].parse().unwrap()) { 4 } else { 5 }];
            format!("{},{cells}\n", row.id)
        })
    };
    for command in ["tune p.csv --min-precision 70%", CHECK] {
        write_truth(|row| row % 2 == 0);
        assert_says(&sandbox.fails(&format!("{command} --truth t.csv")), &["does not do alike"]);
        write_truth(|row| row < 1_500);
        sandbox.ok(&format!("{command} --truth t.csv"));
    }
    write_truth(|row| row % 2 == 0);
    sandbox.ok("tune p.csv --truth t.csv --min-precision 70% --ignore c");
    sandbox.ok("tune p.csv --truth t.csv --label-precision a=70%");
    assert_says(&sandbox.fails("tune p.csv --truth t.csv --label-precision c=70%"), &["does not do alike"]);
}

#[test]
fn rows_that_an_annotation_tool_skipped_are_asked_about() {
    let rows = rows(ROWS, 2);
    let sandbox = tuned(&rows);
    write(&sandbox, "tool.jsonl", "", &rows, |row| {
        let (accept, answer) =
            if row.id.ends_with('5') { (vec![], "ignore") } else { (row.true_labels(), "accept") };
        format!("{}\n", json!({ "id": row.id, "accept": accept, "answer": answer }))
    });
    assert_all_refuse(&sandbox, "tool.jsonl --labels list:accept", &["150 rows with \"ignore\"", "--ignore"]);
    sandbox.ok("calibrate p.csv --method platt --truth tool.jsonl --labels list:accept --ignore answer");

    write(&sandbox, "wide.csv", "id,a,b,c,skipped\n", &rows, |row| match row.id.ends_with('5') {
        true => format!("{},0,0,0,True\n", row.id),
        false => format!("{},{},False\n", row.id, row.cells("0")),
    });
    assert_all_refuse(&sandbox, "wide.csv --labels a,b,c", &["150 rows with \"True\""]);
}

#[test]
fn demurs_own_answers_are_no_truth_but_equal_ones_are() {
    let sandbox = tuned(&rows(ROWS, 3));
    sandbox.ok("decide p.csv --cost 0.5 -o own.csv");
    sandbox.ok("decide p.csv --cost 0.5 -o own.parquet");
    for truth in ["own.csv", "own.parquet", "d.csv", "own.csv --labels a,b,c", "own.csv --labels a,b"] {
        assert_all_refuse(&sandbox, truth, &["demur's own answers"]);
    }
    // A model that is always right is no fault.
    let same = sandbox.read("own.csv");
    let labels = same.lines().map(|line| line.split(',').take(4).collect::<Vec<_>>().join(",") + "\n");
    sandbox.write("same.csv", labels.collect::<String>());
    sandbox.ok(&format!("{TUNE} --truth same.csv"));
}

#[test]
fn a_column_is_never_its_own_truth() {
    let rows = rows(ROWS, 4);
    let sandbox = sandbox(&rows);
    assert_says(&sandbox.fails("tune y.csv --truth y.csv --min-precision 95%"), &["its own truth"]);
    write(
        &sandbox,
        "both.csv",
        "id,truth.sea,truth.sky,truth.sun,prob.sea,prob.sky,prob.sun\n",
        &rows,
        |row| {
            let [a, b, c] = row.scores;
            format!("{},{},{a},{b},{c}\n", row.id, row.cells("0"))
        },
    );
    let both =
        "tune both.csv --truth both.csv --labels truth.sea,truth.sky,truth.sun --max-label-error 8% --json";
    sandbox.write("copy.csv", sandbox.read("both.csv"));
    for tune in [both.to_owned(), both.replacen("both", "copy", 1)] {
        assert_eq!(json(&sandbox.ok(&tune))["counts"], counts(&sandbox, "--truth y.csv")[3], "{tune}");
    }
}

#[test]
fn a_calibration_is_not_tested_on_the_rows_that_it_was_fitted_on() {
    let all = rows(2 * ROWS, 5);
    let fitted = sandbox(&all[..ROWS]);
    fitted.ok("calibrate p.csv --truth y.csv --method platt -o c");
    let calibration = std::fs::read(fitted.path("c")).unwrap();
    for (rows, status) in [(&all[..ROWS], 1), (&all[ROWS / 2..], 1), (&all[ROWS..], 0)] {
        let sandbox = sandbox(rows);
        sandbox.write("c", &calibration);
        let (_, notes) =
            sandbox.expect(status, &format!("{TUNE} --truth y.csv --calibration c -o policy.toml"));
        assert_eq!(notes.contains("fitted on these very rows"), status == 1, "{notes}");
        assert_eq!(sandbox.path("policy.toml").exists(), status == 0);
    }
}

#[test]
fn rows_that_a_long_table_of_scores_lacks_are_misses_or_an_error() {
    let rows = rows(ROWS, 6);
    let sandbox = sandbox(&rows);
    let is_detected = |row: &Row| row.scores.iter().any(|&p| p > 0.9);
    write(&sandbox, "found.csv", "id,label,score\n", &rows, |row| {
        let line = |(label, p): (&str, f64)| format!("{},{label},{p}\n", row.id);
        LABELS.into_iter().zip(row.scores).filter(|_| is_detected(row)).map(line).collect()
    });
    write(&sandbox, "pivoted.csv", "id,a,b,c\n", &rows, |row @ Row { id, scores: [a, b, c], .. }| {
        if is_detected(row) { format!("{id},{a},{b},{c}\n") } else { String::new() }
    });
    assert_says(
        &sandbox.fails("tune pivoted.csv --truth y.csv --min-recall 90%"),
        &["--rows-without-scores"],
    );
    write(&sandbox, "half.csv", "id,a,b,c\n", &rows[..ROWS / 2], |Row { id, scores: [a, b, c], .. }| {
        format!("{id},{a},{b},{c}\n")
    });
    sandbox.ok("tune half.csv --truth y.csv --min-recall 80%");

    let tune = "tune found.csv --long id,label,score --truth y.csv --min-recall 90%";
    assert_says(&sandbox.fails(tune), &["--rows-without-scores no-labels"]);
    sandbox.ok(&format!("{tune} --rows-without-scores not-sampled"));

    let tuned = json(&sandbox.expect(1, &format!("{tune} --rows-without-scores no-labels --json")).0);
    let positives = |is_counted: &dyn Fn(&Row) -> bool| {
        rows.iter().filter(|row| is_counted(row)).map(|row| row.true_labels().len()).sum::<usize>() as f64
    };
    let missed = positives(&|row| !is_detected(row)) / positives(&|_| true);
    // The figures are from the 70 % of the rows that are tested, so it is the bound that must allow for all these.
    let recall = tuned["certified_instead"]["min_recall"].as_f64().unwrap();
    assert!(missed > 0.1 && recall <= 1.0 - missed, "{missed}: {tuned}");
}

#[test]
fn true_labels_that_the_model_never_names_are_misses() {
    let rows = rows(ROWS, 7);
    let sandbox = sandbox(&rows);
    let tail = |row: &Row| row.id.ends_with(['1', '2', '3']).then(|| format!("rare{}", row.id.len()));
    write(&sandbox, "tags.csv", "id,tags\n", &rows, |row| {
        let tags: Vec<String> = row.true_labels().into_iter().map(String::from).chain(tail(row)).collect();
        format!("{},{}\n", row.id, tags.join(";"))
    });
    let truth = "--truth tags.csv --labels list:tags";
    assert_says(&sandbox.expect(1, &format!("tune p.csv {truth} --min-recall 90%")).0, &["Not certified"]);

    sandbox.ok("tune p.csv --truth y.csv --min-recall 90% -o policy.toml");
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    sandbox.expect(3, &format!("{CHECK} {truth}"));
    let missed = |truth: &str| {
        let evaluated = json(&sandbox.ok(&format!("evaluate d.csv {truth} --json")));
        evaluated["counts"]["false_negatives"].as_u64().unwrap()
    };
    assert_eq!(missed(truth), missed("--truth y.csv") + 3 * ROWS as u64 / 10);
}

#[test]
fn names_that_r_has_mended_match_their_labels() {
    let rows = rows(ROWS, 8);
    let sandbox = sandbox(&rows);
    let whole = counts(&sandbox, "--truth y.csv");
    sandbox.write("p.csv", sandbox.read("p.csv").replacen("id,a,b,c", "id,self.harm,X2fa,c", 1));
    write(&sandbox, "tags.csv", "id,tags\n", &rows, |row| {
        format!("{},{}\n", row.id, row.true_labels().join(";").replace('a', "self-harm").replace('b', "2fa"))
    });
    assert_eq!(counts(&sandbox, "--truth tags.csv --labels list:tags"), whole);
}

#[test]
fn a_column_that_may_be_a_further_label_is_asked_about() {
    let rows = rows(ROWS, 9);
    let sandbox = sandbox(&rows);
    for (name, yes, no, slip) in [("stolen_id", "1", "0", "0"), ("d", "x", "", ""), ("d", "1", "0", "2")] {
        write(&sandbox, "more.csv", &format!("id,a,b,c,{name}\n"), &rows, |row| {
            let cell = if row.id == "t70" {
                slip
            } else if row.id.ends_with('1') {
                yes
            } else {
                no
            };
            format!("{},{},{cell}\n", row.id, row.cells("0"))
        });
        let tune = "tune p.csv --truth more.csv --min-recall 90%";
        assert_says(&sandbox.fails(tune), &[name, "--labels"]);
        sandbox.ok(&format!("{tune} --labels a,b,c"));
    }
}

#[test]
fn a_column_that_is_named_repeat_drops_no_rows() {
    let rows = rows(ROWS, 10);
    let sandbox = sandbox(&rows);
    write(&sandbox, "p.csv", "id,a,b,c,repeat\n", &rows, |Row { id, scores: [a, b, c], .. }| {
        format!("{id},{a},{b},{c},{}\n", id.len() % 2)
    });
    assert_eq!(counts(&sandbox, "--truth y.csv")[0], ROWS);
}
