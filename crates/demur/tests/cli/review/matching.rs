//! Nothing is dropped, joined by position or left unmatched in silence.

use serde_json::Value;

use super::{assert_says, json};
use crate::support::Sandbox;

const TAGS: &str = "id,billing,login\nt1,1,1\nt2,1,0\nt3,0,1\nt4,0,0\n";
const LISTS: &str = "id,label\nt1,billing|login\nt2,billing\nt3,login\nt4,\n";
const LISTED: &str = "--labels list:label";

fn files(predictions: &str, truth: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", predictions);
    sandbox.write("y.csv", truth);
    sandbox
}

/// The scores and the warnings.
fn evaluate(predictions: &str, truth: &str, flags: &str) -> (Value, String) {
    let (scores, warnings) =
        files(predictions, truth).expect(0, &format!("evaluate p.csv --truth y.csv --json {flags}"));
    (json(&scores), warnings)
}

/// The warnings of an evaluation that finds no mistake in four rows.
#[track_caller]
fn agree(predictions: &str, truth: &str, flags: &str) -> String {
    let (scores, warnings) = evaluate(predictions, truth, flags);
    assert_eq!((&scores["label_error"], &scores["rows"]), (&0.0.into(), &4.into()), "{warnings}");
    warnings
}

fn refusal(predictions: &str, truth: &str, flags: &str) -> String {
    files(predictions, truth).fails(&format!("evaluate p.csv --truth y.csv {flags}"))
}

#[test]
fn a_label_that_only_the_truth_has_is_named_and_missed() {
    let lists = "id,label\nt1,billing|login|refund\nt2,billing|refund\nt3,login\nt4,refund\n";
    let columns = "id,billing,refund,login\nt1,1,1,1\nt2,1,1,0\nt3,0,0,1\nt4,0,1,0\n";
    for (truth, flags) in [(lists, LISTED), (columns, ""), (columns, "--labels last:3")] {
        let told = ["never names \"refund\" (3 rows)"];
        let (scores, warnings) = evaluate(TAGS, truth, flags);
        assert_says(&warnings, &told);
        assert_eq!(scores["counts"]["false_negatives"], 3);
        assert_says(
            &files(TAGS, truth).expect(0, &format!("tune p.csv --truth y.csv --row-budget 1 {flags}")).1,
            &told,
        );
    }
    assert_eq!(agree(TAGS, lists, &format!("{LISTED} --ignore refund")), "");
    for flags in ["--labels billing,login", "--ignore refund"] {
        assert_eq!(agree(TAGS, columns, flags), "");
    }
}

#[test]
fn a_label_that_only_the_predictions_have_is_named() {
    let more = "id,billing,login,refund\nt1,1,1,0\nt2,1,0,0\nt3,0,1,0\nt4,0,0,0\n";
    assert_says(&agree(more, LISTS, LISTED), &["no row lists \"refund\""]);
    assert_says(&refusal(more, TAGS, ""), &["no column \"refund\""]);
    assert_eq!(agree(more, TAGS, "--ignore refund"), "");

    let sandbox = files(more, TAGS);
    sandbox.write(
        "policy.toml",
        "loss = 'hamming'\npenalty = 'sep'\ncost = 0.2\nlabels = ['billing', 'login']\n",
    );
    assert_says(
        &sandbox.expect(0, "evaluate p.csv --truth y.csv --policy policy.toml").1,
        &["\"refund\" is left out"],
    );
}

#[test]
fn names_in_lists_match_as_columns_do() {
    let spelled = TAGS.replace("billing", "Billing Issue");
    assert_eq!(
        agree(&spelled, "id,label\nt1,billing_issue|LOGIN\nt2,Billing Issue\nt3,login\nt4,\n", LISTED),
        ""
    );
    let marked = LISTS.replace("billing", "__label__billing").replace("login", "__label__login");
    agree(TAGS, &marked, LISTED);
}

#[test]
fn a_list_that_was_not_split_is_never_scored() {
    let fix = "--list-separator";
    for mark in ["/", "+", "~", " ", " and "] {
        let sandbox = files(TAGS, &LISTS.replace('|', mark));
        assert_says(&sandbox.fails("evaluate p.csv --truth y.csv --labels list:label"), &[fix]);
        assert_says(&sandbox.fails("tune p.csv --truth y.csv --labels list:label --min-recall 0.5"), &[fix]);
    }
    let bracketed = "id,label\nt1,<billing><login>\nt2,<billing>\nt3,<login>\nt4,\n";
    assert_says(&refusal(TAGS, bracketed, LISTED), &["--list-separator \"><\""]);
    assert_eq!(agree(TAGS, bracketed, "--labels list:label --list-separator ><"), "");
}

#[test]
fn a_list_that_was_split_in_the_wrong_place_is_never_scored() {
    let wrapped = "id,label\nt1,\"Seq(billing, login)\"\nt2,Seq(billing)\nt3,Seq(login)\nt4,Seq()\n";
    assert_says(&refusal(TAGS, wrapped, LISTED), &["\"Seq(billing\" and \"login)\"", "plain list"]);

    let tags = TAGS.replace("billing", "\"tax, fees\"");
    let lists = "id,label\nt1,\"tax, fees|login\"\nt2,\"tax, fees\"\nt3,login\nt4,\n";
    assert_says(&refusal(&tags, lists, LISTED), &["\"tax, fees\" is cut into pieces"]);
    assert_eq!(agree(&tags, lists, "--labels list:label --list-separator |"), "");
}

#[test]
fn an_accent_matches_however_it_is_stored() {
    let spelt = |text: &str, accent: &str| {
        text.replace("billing", &format!("caf{accent}")).replace("t2", &format!("{accent}.jpg"))
    };
    let tags = spelt(TAGS, "\u{e9}");
    assert_eq!(agree(&tags, &spelt(TAGS, "e\u{301}"), ""), "");
    assert_eq!(agree(&tags, &spelt(LISTS, "e\u{301}"), LISTED), "");
    assert_eq!(agree(&TAGS.replace("billing", "=b"), &TAGS.replace("billing", "''=b"), ""), "");
}

#[test]
fn a_saved_index_is_a_key_where_it_cannot_be_a_count() {
    let predictions = "__index_level_0__,billing,login\n17,1,1\n4,1,0\n9,0,1\n2,0,0\n";
    assert_eq!(agree(predictions, ",billing,login\n2,0,0\n4,1,0\n9,0,1\n17,1,1\n", ""), "");
    // One of these may have been numbered anew.
    let shuffled = ",billing,login\n3,0,0\n1,1,0\n2,0,1\n0,1,1\n";
    let counted = ",billing,login\n0,1,1\n1,1,0\n2,0,1\n3,0,0\n";
    assert_says(&refusal(counted, shuffled, ""), &["index column differs", "--id"]);
}

#[test]
fn predictions_may_be_lists() {
    assert_eq!(agree(LISTS, TAGS, LISTED), "");
    assert_eq!(agree(LISTS, "id,label\nt4,\nt3,login\nt2,billing\nt1,login;billing\n", LISTED), "");
    // A label that is never predicted still counts against the predictions.
    for truth in [TAGS, LISTS] {
        let (scores, warning) = evaluate("id,label\nt1,billing\nt2,billing\nt3,\nt4,\n", truth, LISTED);
        assert_eq!(scores["missed_positives"], 0.5);
        assert_says(&warning, &["\"login\" (2 rows)", "never names"]);
    }
    // The truth's lists may have passed through `decide` beside the answers.
    let beside = "id,label,billing,login\nt1,old,1,1\nt2,old,1,0\nt3,,0,1\nt4,,0,0\n";
    assert_eq!(agree(beside, LISTS, LISTED), "");
}

#[test]
fn rows_that_only_one_side_has_are_counted() {
    let (scores, warning) = evaluate(TAGS, "id,billing,login\nt3,0,1\nt9,0,0\nt1,1,0\n", "");
    assert_eq!((&scores["rows"], &scores["label_error"]), (&2.into(), &0.25.into()));
    assert_says(&warning, &["2 of the 4 rows of p.csv", "\"t2\"", "1 of the 3 rows of y.csv"]);
    assert_says(&refusal(TAGS, &TAGS.replace('t', "u"), ""), &["no row in common"]);
}

#[test]
fn identifiers_that_were_retyped_are_not_taken_for_other_rows() {
    for (own, other) in [("t2", "T2"), ("002", "2"), ("1234567890123456789", "1.23456789012346E+18")] {
        let message = refusal(&TAGS.replace("t2", own), &TAGS.replace("t2", other), "");
        assert_says(&message, &[own, other, "write the identifiers alike"]);
    }
}

#[test]
fn the_key_is_what_tells_rows_apart() {
    let with = |cells: [&str; 4]| {
        let lines = TAGS.lines().zip(["status"].into_iter().chain(cells));
        lines.map(|(line, cell)| format!("{line},{cell}\n")).collect::<String>()
    };
    let (before, after) = (with(["open"; 4]), with(["open", "closed", "open", "open"]));
    assert_says(&refusal(&before, &after, ""), &["only in \"status\"", "--id \"id\""]);
    assert_eq!(agree(&before, &after, "--id id"), "");

    // A label that is left out is no part of the key, whatever it holds.
    let sandbox = files(&with(["0.1", "0.6", "0.2", "0.7"]), &with(["0", "1", "0", "1"]));
    let tuned = json(&sandbox.ok("tune p.csv --truth y.csv --labels billing,login --row-budget 50% --json"));
    assert_eq!((&tuned["labels"], &tuned["rows"]), (&json(r#"["billing", "login"]"#), &4.into()));
    assert_eq!(agree(&with(["?", "0", "0", "1"]), &with(["1"; 4]), "--labels billing,login"), "");
    assert_eq!(evaluate(TAGS, TAGS, "--labels login").0["labels"].as_array().unwrap().len(), 1);
}

#[test]
fn position_is_a_warning_if_either_side_has_identifiers() {
    let bare = "billing,login\n1,1\n1,0\n0,1\n0,0\n";
    let numbered = "ticket,billing,login\n5001,1,1\n5002,1,0\n5003,0,1\n5004,0,0\n";
    let same_town = "town,billing,login\nEly,1,1\nEly,1,0\nEly,0,1\nEly,0,0\n";
    for (predictions, truth) in
        [(bare, TAGS), (TAGS, bare), (bare, numbered), (TAGS, numbered), (same_town, same_town)]
    {
        assert_says(&agree(predictions, truth, ""), &["matched by position"]);
    }
    assert_says(&agree(bare, LISTS, LISTED), &["matched by position"]);
    assert_eq!(agree(bare, bare, ""), "");
    let reordered = "key,billing,login\nt2,1,0\nt1,1,1\nt3,0,1\nt4,0,0\n";
    assert_says(&refusal(TAGS, reordered, ""), &["\"key\"", "\"id\"", "another order"]);
}

#[test]
fn a_prefix_or_suffix_of_all_labels_is_dropped_with_a_note() {
    let rows = "\nt1,0.9,0.95\nt2,0.9,0.05\nt3,0.1,0.9\nt4,0.05,0.1\n";
    for header in ["id,prob_billing,prob_login", "id,billing (p),login (p)"] {
        for (truth, flags) in [(TAGS, ""), (LISTS, LISTED), (TAGS, "--labels billing,login")] {
            let sandbox = files(&format!("{header}{rows}"), truth);
            let (_, note) = sandbox
                .expect(0, &format!("tune p.csv --truth y.csv --label-budget 20% -o policy.toml {flags}"));
            assert_says(&note, &["prefix or suffix"]);
            assert!(
                sandbox
                    .ok("decide p.csv --policy policy.toml")
                    .starts_with("id,billing,login,abstained,expected_loss\nt1,1,1,")
            );
        }
    }

    let sandbox = files(&format!("id,prob_login,prob_billing{rows}"), TAGS);
    sandbox.ok("calibrate p.csv --truth y.csv --method platt -o c");
    let (decisions, note) = sandbox.expect(0, "decide p.csv --calibration c --cost 0.2");
    assert_says(&note, &["prefix or suffix"]);
    sandbox.write("p.csv", format!("id,login,billing{rows}"));
    assert_eq!(decisions.replace("prob_", ""), sandbox.ok("decide p.csv --calibration c --cost 0.2"));
}

#[test]
fn a_declared_feature_is_never_a_true_label() {
    let arff =
        "@relation 'y: -C -1'\n@attribute billing {0,1}\n@attribute login {0,1}\n@data\n1,1\n1,0\n0,1\n0,0\n";
    assert_says(&refusal(TAGS, arff, ""), &["no truth for the label \"billing\""]);

    let sandbox = files("x0,x1,x2\n1,0,0\n0,1,0\n", "");
    sandbox.write("y.svm", "0 1:1\n1 2:1\n");
    let (scores, note) = sandbox.expect(0, "evaluate p.csv --truth y.svm --json");
    assert_eq!(json(&scores)["label_error"], 0.0);
    assert_says(&note, &["\"x0\" is taken for the label 0"]);
}

#[test]
fn a_test_file_is_the_truth_of_its_runs_probabilities() {
    let probabilities = "row,repeat,fold,a,b\n4,0,0,1,0\n5,0,0,0,1\n";
    let (scores, note) = evaluate(probabilities, "x,a,b\n1.5,1,0\n3.5,0,1\n", "");
    assert_eq!(scores["label_error"], 0.0);
    assert_says(&note, &["starts at 4", "taken for the test file"]);
    assert_says(&refusal(probabilities, "a,b\n1,0\n0,1\n1,1\n0,0\n", ""), &["only 4 rows"]);
}

#[test]
fn numbered_columns_meet_named_ones_only_with_a_warning() {
    let numbered = "id,\"0\",\"1\"\nt1,1,1\nt2,1,0\nt3,0,1\nt4,0,0\n";
    assert_says(&agree(numbered, TAGS, "--labels last:2"), &["labels are matched by position"]);
    let array = "\"0\",\"1\"\n1,1\n1,0\n0,1\n0,0\n";
    assert_says(&agree(TAGS, array, ""), &["y.csv only numbers them"]);
    let swapped = "label_1,label_0\n1,1\n0,1\n1,0\n0,0\n";
    agree(swapped, array, "");
    agree(array, swapped, "--labels last:2");
    assert_says(&refusal(numbered, LISTS, LISTED), &["no row lists \"0\""]);
}

#[test]
fn a_labels_target_finds_it_as_a_column_would_be_found() {
    let tuned = files(TAGS, TAGS).ok("tune p.csv --truth y.csv --label-recall LOGIN=50% --json");
    assert_eq!(json(&tuned)["guarantees"][0]["label"], "login");
}
