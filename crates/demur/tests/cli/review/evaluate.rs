use serde_json::Value;

use super::{DECISIONS, HAMMING, assert_says, json, piped};
use crate::support::Sandbox;

/// Against `DECISIONS`: the first row misses a tree, the second wrongly has a sunset, and the third is right.
const TRUTH: &str = "photo,sea,sunset,tree\n007,1,1,1\nb.jpg,0,0,0\nc.jpg,0,1,1\n";

fn sandbox() -> Sandbox {
    let sandbox = super::sandbox();
    sandbox.write("d.csv", DECISIONS);
    sandbox.write("y.csv", TRUTH);
    sandbox
}

fn scores(sandbox: &Sandbox, arguments: &str) -> Value {
    json(&sandbox.ok(&format!("evaluate {arguments} --json")))
}

#[track_caller]
fn assert_figures(object: &Value, figures: &[(&str, f64)]) {
    for (name, expected) in figures {
        assert!((object[name].as_f64().unwrap() - expected).abs() < 1e-12, "{name} in {object:#}");
    }
}

#[test]
fn the_figures_are_those_worked_out_on_paper() {
    let sandbox = sandbox();
    let all = scores(&sandbox, &format!("d.csv --truth y.csv {HAMMING}"));
    assert_figures(
        &all,
        &[
            ("generalised_loss", (2.0 + 4.0 * 0.2) / 3.0),
            ("decided_loss", 2.0 / 3.0),
            ("abstention", 4.0 / 9.0),
            ("rows_with_abstention", 1.0),
            ("incorrectness", (0.5 + 0.5 + 0.0) / 3.0),
            ("label_error", 2.0 / 5.0),
            ("precision", 2.0 / 3.0),
            ("missed_positives", 1.0 / 5.0),
        ],
    );
    assert_eq!(all["labels"][2]["name"], "tree");
    assert_figures(
        &all["labels"][2],
        &[("generalised_loss", 0.4), ("precision", 1.0), ("missed_positives", 0.5)],
    );
    // The rows' F1 is 2/3, 0 and 1.
    let f1 = scores(&sandbox, "d.csv --truth y.csv --loss f1");
    assert_figures(&f1, &[("decided_loss", 4.0 / 9.0)]);
    assert!(f1["generalised_loss"].is_null());
    assert_says(
        &sandbox.ok(&format!("evaluate d.csv --truth y.csv {HAMMING}")),
        &["0.9333", "44.4%", "\nsunset "],
    );
}

#[test]
fn rows_are_matched_by_identifier_and_labels_by_name() {
    let sandbox = sandbox();
    let expected = scores(&sandbox, "d.csv --truth y.csv");
    for (name, truth, flags) in [
        (
            "moved.csv",
            "tree,size,sunset,photo,sea\nTRUE,3.5,yes,c.jpg,0\n0,1,0,other,0\n1,2,1,007,1\n0,9,0,b.jpg,0\n",
            "",
        ),
        (
            "lists.csv",
            "photo,tags\nc.jpg,\"sunset,tree\"\nb.jpg,\n007,\"tree,sea,sunset\"\n",
            "--labels list:tags",
        ),
        ("plain.tsv", "sea\tsunset\ttree\n1\t1\t1\n0\t0\t0\n0\t1\t1\n", ""),
        (
            "y.arff",
            "@relation y\n@attribute sea {0,1}\n@attribute sunset {0,1}\n@attribute tree {0,1}\n@data\n1,1,1\n{}\n0,1,1\n",
            "",
        ),
    ] {
        sandbox.write(name, truth);
        assert_eq!(scores(&sandbox, &format!("d.csv --truth {name} {flags}")), expected, "{name}");
    }
    assert_says(&sandbox.expect(0, "evaluate d.csv --truth plain.tsv").1, &["matched by position"]);
    assert_says(&sandbox.expect(0, "evaluate d.csv --truth moved.csv").1, &["1 of the 4 rows"]);
}

#[test]
fn whatever_decide_writes_is_read() {
    let sandbox = sandbox();
    let expected = scores(&sandbox, "d.csv --truth y.csv");
    sandbox.ok(&format!("decide p.csv {HAMMING} -o d.parquet"));
    assert_eq!(scores(&sandbox, "d.parquet --truth y.csv --id photo"), expected);
    sandbox.ok(&format!("decide p.csv {HAMMING} -o marked.csv --abstain-as review"));
    assert_eq!(scores(&sandbox, "marked.csv --truth y.csv --abstain-as review"), expected);
    let retyped = DECISIONS.replace("abstained,expected_loss", "ABSTAINED,Expected Loss");
    assert_eq!(json(&piped(&sandbox, "evaluate - --truth y.csv --json", &retyped)), expected);

    // Only the third row misorders a pair: the sea above the sunset.
    sandbox.ok("decide p.csv --loss rank --cost 1 -o ranks.csv");
    assert_figures(&scores(&sandbox, "ranks.csv --truth y.csv --loss rank"), &[("decided_loss", 1.0 / 3.0)]);
    assert_says(&sandbox.fails("evaluate ranks.csv --truth y.csv"), &["--loss rank"]);
}

#[test]
fn an_out_of_fold_file_is_matched_by_its_row_numbers() {
    let sandbox = sandbox();
    sandbox.write("folds.csv", "row,repeat,fold,sea,sunset,tree\n2,0,0,?,?,1\n0,0,1,1,?,0\n1,0,1,0,1,?\n");
    assert_eq!(scores(&sandbox, "folds.csv --truth y.csv"), scores(&sandbox, "d.csv --truth y.csv"));
    sandbox.write("short.csv", "sea,sunset,tree\n1,1,1\n0,0,0\n");
    assert_says(&sandbox.fails("evaluate folds.csv --truth short.csv"), &["only 2 rows"]);
}

#[test]
fn a_missing_true_label_is_left_out_with_a_warning() {
    let sandbox = sandbox();
    sandbox.write("y.csv", TRUTH.replace("007,1,1,1", "007,1,1,"));
    let (scores, warning) = sandbox.expect(0, "evaluate d.csv --truth y.csv --json");
    assert_figures(&json(&scores), &[("label_error", 0.25)]);
    assert_says(&warning, &["1 of the 9 true labels"]);
}

#[test]
fn truth_that_does_not_line_up_is_refused() {
    let sandbox = sandbox();
    for (truth, cause) in [
        (TRUTH.replace("007", "7"), "no row has \"photo\" = \"007\""),
        (TRUTH.replace("b.jpg", "c.jpg"), "rows 2 and 3 both have"),
        (TRUTH.replace("tree", "trees"), "\"tree\""),
        (TRUTH.replace("0,0,0", "0,2,0"), "line 3, column \"sunset\""),
        ("sea,sunset,tree\n1,1,1\n".into(), "there are 1 rows, against 3"),
        ("sea,sunset,tree\n?,?,?\n?,?,?\n?,?,?\n".into(), "is missing"),
    ] {
        sandbox.write("y.csv", &truth);
        assert_says(&sandbox.fails("evaluate d.csv --truth y.csv"), &["y.csv", cause]);
        assert_says(&sandbox.fails("tune p.csv --truth y.csv --row-budget 0.5"), &["y.csv", cause]);
    }
    assert_says(&sandbox.fails("evaluate d.csv --truth absent.csv"), &["absent.csv"]);
    assert_says(&sandbox.fails("evaluate p.csv --truth d.csv"), &["`demur decide` first"]);
    sandbox.expect(2, "evaluate - --truth -");
}

#[test]
fn saved_indices_that_differ_are_not_guessed_at() {
    let sandbox = sandbox();
    sandbox.write("d.csv", ",a\n0,1\n1,0\n");
    sandbox.write("y.csv", ",a\n1,0\n0,1\n");
    assert_says(&sandbox.fails("evaluate d.csv --truth y.csv"), &["index column differs", "--id"]);
    let output = sandbox.command("evaluate d.csv --truth y.csv --json --id").arg("").output().unwrap();
    assert_figures(&json(&String::from_utf8(output.stdout).unwrap()), &[("label_error", 0.0)]);
}

#[test]
fn an_index_that_names_the_rows_is_not_passed_over_silently() {
    let sandbox = Sandbox::new();
    sandbox.write("truth.csv", "a,b\n1,0\n0,1\n");
    for (first, second, warns) in [("0", "1", false), ("1", "2", false), ("1", "0", true), ("t7", "t3", true)]
    {
        sandbox.write("tags.csv", format!("__index_level_0__,a,b\n{first},1,0\n{second},0,1\n"));
        let (_, message) = sandbox.expect(0, "evaluate tags.csv --truth truth.csv");
        assert_eq!(message.contains("matched by position"), warns, "{first}: {message}");
    }
}
