//! `merge`.

use super::{DECISIONS, assert_says, json};
use crate::support::Sandbox;

const HEAD: &str = "photo,review_reason,to_answer,sea,sunset,tree,blanks_mean_no,row_number\n";
/// Answers three of the four open labels, and corrects the first row's tree.
const LINES: [&str; 3] =
    ["c.jpg,unsure,\"sea, sunset\",no,,,,3\n", "007,unsure,sunset,,x,Yes,,1\n", "b.jpg,unsure,tree,,,0,,2\n"];
const MERGED: &str = "photo,sea,sunset,tree,sea_decided_by,sunset_decided_by,tree_decided_by,review_reason\n\
                      007,1,1,1,demur,reviewer,reviewer,unsure\n\
                      b.jpg,0,1,0,demur,demur,reviewer,unsure\n\
                      c.jpg,0,?,1,reviewer,,demur,unsure\n";

fn sheet() -> String {
    format!("{HEAD}{}", LINES.concat())
}

fn with_answers(answers: &str) -> Sandbox {
    let sandbox = super::sandbox();
    sandbox.write("d.csv", DECISIONS);
    sandbox.write("a.csv", answers);
    sandbox
}

#[test]
fn answers_stand_and_what_nobody_answered_stays_open() {
    let (merged, summary) = with_answers(&sheet()).expect(0, "merge d.csv a.csv");
    assert_eq!(merged, MERGED);
    assert_says(&summary, &["3 answered, 1 still open", "0 confirmed, 1 corrected"]);
    assert!(!summary.contains("warning"), "{summary}");
}

#[test]
fn a_sheet_merges_the_same_however_it_was_saved() {
    let plain = "Tree;Photo;SEA;sunset\nFALSE;b.jpg;;\n;c.jpg;n;?\n1,0;007;; X \n";
    let long = "photo,label,answer\n007,Sunset,yes\n007,tree,1\nb.jpg,tree,0\nc.jpg,sea,no\nc.jpg,sunset,\n";
    for answers in [
        format!("{HEAD}{}{}{}", LINES[2], LINES[0], LINES[1]),
        format!("\u{feff}{}", sheet().replace(',', ";").replace("; ", ", ").replace('\n', "\r\n")),
        sheet().replace("007", "7"),
        sheet() + LINES[1],
        plain.to_owned(),
        long.to_owned(),
    ] {
        assert_eq!(with_answers(&answers).ok("merge d.csv a.csv"), MERGED, "{answers}");
    }

    // Filtered into two files, merged at once or one after the other, and into decisions that were sorted since.
    let sandbox = with_answers(&format!("{HEAD}{}", LINES[0]));
    sandbox.write("b.csv", format!("{HEAD}{}", LINES[1..].concat()));
    assert_eq!(sandbox.ok("merge d.csv a.csv b.csv"), MERGED);
    sandbox.ok("merge d.csv b.csv -o first.xlsx");
    assert_eq!(sandbox.ok("merge first.xlsx a.csv"), MERGED);
    let mut sorted: Vec<&str> = DECISIONS.lines().collect();
    sorted[1..].reverse();
    sandbox.write("sorted.csv", sorted.join("\n"));
    assert!(
        sandbox.ok("merge sorted.csv a.csv b.csv").ends_with("007,1,1,1,demur,reviewer,reviewer,unsure\n")
    );
}

#[test]
fn one_mark_turns_the_blanks_that_were_asked_for_into_no() {
    let answers =
        format!("{HEAD}c.jpg,unsure,\"sea, sunset\",x,,,x,3\nb.jpg,unsure+audit,every label,,,1,yes,2\n");
    assert_says(
        &with_answers(&answers).ok("merge d.csv a.csv"),
        &[
            "\nb.jpg,0,0,1,reviewer,reviewer,reviewer,unsure+audit\n",
            "\nc.jpg,1,0,1,reviewer,reviewer,demur,unsure\n",
        ],
    );
}

#[test]
fn a_second_reviewers_no_is_a_conflict_in_one_merge_or_in_two() {
    let sandbox = with_answers(&format!("{HEAD}c.jpg,unsure,\"sea, sunset\",x,x,,,3\n"));
    sandbox.ok("merge d.csv a.csv -o m.csv");
    for second in ["photo,to_answer,your_tags\nc.jpg,\"sea, sunset\",sea\n", "photo,your_tags\nc.jpg,sea\n"] {
        sandbox.write("b.csv", second);
        for command in ["merge d.csv a.csv b.csv", "merge m.csv b.csv"] {
            assert_says(&sandbox.fails(command), &["b.csv", "says no for \"sunset\""]);
        }
    }
}

#[test]
fn a_list_says_nothing_of_a_decided_label_that_another_reviewer_corrected() {
    let sandbox = with_answers("photo,sea\nb.jpg,x\n");
    sandbox.write("b.csv", "photo,your_tags\nb.jpg,sunset\n");
    let merged = sandbox.ok("merge d.csv a.csv b.csv");
    assert_says(&merged, &["b.jpg,1,1"]);
    assert_eq!(sandbox.ok("merge d.csv b.csv a.csv"), merged);
}

#[test]
fn no_answer_is_dropped_in_silence() {
    for (answers, causes) in [
        (sheet().replace("Yes", "maybe"), &["a.csv, line 3, column \"tree\"", "\"maybe\" is no answer"][..]),
        (sheet().replace("Yes", "-"), &["line 3, column \"tree\""]),
        (sheet().replace("b.jpg", "z.jpg"), &["row 3", "\"z.jpg\"", "no row of d.csv"]),
        (
            sheet() + &LINES[1].replace("Yes", "no"),
            &["row 4 says no for \"tree\" of \"007\"", "row 2 of a.csv says yes"],
        ),
        ("photo,label,answer\n007,trees,1\n".into(), &["line 2", "did you mean \"tree\""]),
        ("photo,cat\n007,1\n".into(), &["no column has the name of a label"]),
        (DECISIONS.into(), &["demur's own decisions"]),
    ] {
        let sandbox = with_answers(&answers);
        assert_says(&sandbox.fails("merge d.csv a.csv -o m.csv"), causes);
        assert!(!sandbox.path("m.csv").exists());
    }
    let misspelt = with_answers(&sheet().replace("tree,blanks", "trees,blanks"));
    assert_says(&misspelt.expect(0, "merge d.csv a.csv").1, &["warning", "\"trees\" is not merged"]);
    assert_says(&misspelt.expect(2, "merge d.csv a.csv -o a.csv").1, &["would replace an input"]);
}

#[test]
fn demurs_own_guesses_do_not_pass_for_a_reviewers() {
    let sandbox = with_answers("");
    sandbox.ok("decide p.csv --cost 0.2 --review-queue q.csv --review-sheet s.xlsx");
    let (merged, warning) = sandbox.expect(0, "merge d.csv s.xlsx");
    assert!(!merged.contains("reviewer") && warning.contains("has no answers"), "{merged}{warning}");

    // One changed answer does not make the others a person's.
    sandbox.write("q.csv", sandbox.read("q.csv").replace("0.4,0,", "0.4,1,"));
    assert_says(&sandbox.fails("merge d.csv q.csv"), &["demur's own guesses", "--review-sheet"]);
    sandbox.write("q.csv", "photo,label,answer,priority\n007,sunset,1,0.4\n");
    assert_says(&sandbox.ok("merge d.csv q.csv"), &["\n007,1,1,0,demur,reviewer,demur,"]);
}

#[test]
fn without_identifiers_rows_go_by_their_numbers() {
    let sandbox = with_answers("");
    sandbox.write("p.csv", "a,b\n0.9,0.4\n0.1,0.9\n0.5,0.1\n");
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv");
    sandbox.write("s.csv", sandbox.read("s.csv").replace("(50%),,", "(50%),x,"));
    assert!(sandbox.ok("merge d.csv s.csv").ends_with("\n1,0,reviewer,demur,unsure\n"));
    sandbox.write("other.csv", "a,b\n?,0\n0,1\n1,?\n");
    assert_says(&sandbox.fails("merge other.csv s.csv"), &["row 3 of the decisions", "asks for \"a\""]);

    sandbox.write("p.csv", ",a,b\n0,0.9,0.4\n1,0.1,0.9\n2,0.5,0.1\n");
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet indexed.csv");
    sandbox.ok("merge d.csv indexed.csv");
    sandbox.write("other.csv", ",a,b\n0,?,0\n1,0,1\n2,1,?\n");
    assert_says(&sandbox.fails("merge other.csv indexed.csv"), &["row 3 of the decisions", "asks for \"a\""]);
}

#[test]
fn a_column_to_ignore_must_be_in_one_of_the_tables() {
    let sandbox = with_answers(&sheet());
    sandbox.write("features.csv", "photo,hue,town\nc.jpg,0.5,Ely\n007,1.5,Rye\nb.jpg,2,Ely\n");
    let merged = sandbox.ok("merge d.csv a.csv --data features.csv --ignore town,to_answer,abstained");
    assert!(merged.starts_with("photo,hue,sea,"), "{merged}");
    let refusal = sandbox.fails("merge d.csv a.csv --data features.csv --ignore twon -o m.csv");
    assert_says(&refusal, &["\"twon\", which --ignore names"]);
    assert!(!sandbox.path("m.csv").exists());
}

#[test]
fn the_output_serves_fit_and_evaluate() {
    let sandbox = with_answers(&sheet());
    sandbox.write("features.csv", "photo;hue;town\nc.jpg;0,5;Ely\n007;1,5;Rye\nb.jpg;;Ely\n");
    sandbox.write("y.csv", "photo,sea,sunset,tree\n007,1,1,1\nb.jpg,0,0,0\nc.jpg,0,1,1\n");
    for merged in ["m.csv", "m.parquet"] {
        sandbox.ok(&format!("merge d.csv a.csv --data features.csv -o {merged}"));
        let (_, fitted) =
            sandbox.expect(0, &format!("fit {merged} --id photo --labels last:3 --learner br+lr -o m"));
        assert_says(&fitted, &["features: 2, labels: 3"]);
        assert_eq!(
            json(&sandbox.ok(&format!("evaluate {merged} --truth y.csv --json")))["label_error"],
            0.125
        );

        // Of demur's own decisions a reviewer saw one, and it was wrong.
        let (scores, warning) = sandbox.expect(0, &format!("evaluate d.csv --truth {merged} --json"));
        assert_eq!(json(&scores)["label_error"], 1.0);
        assert_says(&warning, &["only the reviewers' answers"]);
        assert_says(
            &sandbox.fails(&format!("tune p.csv --truth {merged} --row-budget 1")),
            &["no fair sample", "--audit"],
        );
    }
    assert_says(&sandbox.read("m.csv"), &["photo,hue,town,sea,", "\n007,1.5,Rye,1,1,1,"]);
}

#[test]
fn a_sheets_lines_never_go_by_position() {
    let sandbox = with_answers("");
    sandbox.write("d.csv", "a,b\n?,0\n?,1\n");
    for sheet in ["to_answer,a\na,x\na,no\n", "a,row_number\nx,2\nno,\n", "label,answer\na,x\na,no\n"] {
        sandbox.write("a.csv", sheet);
        assert_says(&sandbox.fails("merge d.csv a.csv"), &["neither an identifier nor a row_number"]);
    }
    // The identifier's column was deleted.
    sandbox.write("d.csv", "id,a\nt1,?\nt2,?\n");
    sandbox.write("a.csv", "a,row_number\nx,2\nno,1\n");
    assert_says(&sandbox.ok("merge d.csv a.csv --id id"), &["\nt1,0,", "\nt2,1,"]);
}

#[test]
fn an_audit_that_marks_only_what_applies_certifies_nothing() {
    let lines =
        "007,audit,every label,x,,,,1\nb.jpg,audit,every label,x,x,x,,2\nc.jpg,audit,every label,,x,,,3\n";
    let sandbox = with_answers(&format!("{HEAD}{lines}"));
    let tune = "tune p.csv --truth m.csv --row-budget 1 --json";
    assert_says(
        &sandbox.expect(0, "merge d.csv a.csv -o m.csv").1,
        &["never says no", "4 labels", "blanks_mean_no"],
    );
    assert_says(&sandbox.fails(tune), &["2 of its 3 audited rows lack answers", "blanks_mean_no"]);

    sandbox.write("a.csv", format!("{HEAD}{}", lines.replace(",,1", ",x,1")));
    sandbox.ok("merge d.csv a.csv -o m.csv");
    let (tuned, warning) = sandbox.expect(0, tune);
    assert_eq!(json(&tuned)["rows"], 2);
    assert_says(&warning, &["1 of the 3 audited rows"]);
}

#[test]
fn an_embedding_stays_a_feature_for_each_item() {
    let sandbox = with_answers(&sheet());
    let row = |photo: &str| format!("{{\"photo\": \"{photo}\", \"vector\": [0.5, 2]}}\n");
    sandbox.write("features.jsonl", ["007", "b.jpg", "c.jpg"].map(row).concat());
    assert_says(
        &sandbox.ok("merge d.csv a.csv --data features.jsonl"),
        &["photo,vector[0],vector[1],sea,", "\n007,0.5,2,1,"],
    );
}

#[test]
fn a_label_that_was_struck_out_of_demurs_lists_is_not_passed_over() {
    let sandbox = super::sandbox();
    sandbox.write("p.csv", "photo,sea,sunset,tree\na.jpg,0.9,0.5,0.9\n");
    sandbox.ok("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv");
    sandbox.write("a.csv", sandbox.read("s.csv").replace("\"sea, tree\"", "sea"));
    assert_says(&sandbox.fails("merge d.csv a.csv"), &["row 1 was changed", "demur_applied"]);
}
