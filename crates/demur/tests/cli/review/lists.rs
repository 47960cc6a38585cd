//! Scores that come as a list for each row.

use serde_json::{Value, json};

use super::assert_says;
use crate::support::{Sandbox, Table};

const POLICY: &str = "loss = 'hamming'\npenalty = 'sep'\ncost = 0.2\nlabels = ['a', 'b', 'c']\n";

fn decided(sandbox: &Sandbox, input: &str, labels: &[&str]) -> (Vec<String>, String) {
    let (_, notes) = sandbox.expect(0, &format!("decide {input} -o d.csv"));
    let table = Table::read(sandbox.path("d.csv"));
    (labels.iter().map(|label| table.texts(label).concat()).collect(), notes)
}

#[test]
fn under_a_policy_an_unlisted_label_is_0_and_an_unknown_one_goes_to_review() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.toml", POLICY);
    sandbox.write(
        "p.jsonl",
        "{\"id\": \"x\", \"labels\": [\"b\", \"new\"], \"scores\": [0.9, 0.99]}\n\
         {\"id\": \"y\", \"labels\": [\"a\"], \"scores\": [0.5]}\n",
    );
    sandbox.write("p.csv", "id,label,score\nx,b,0.9\nx,new,0.99\ny,a,0.5\n");
    for input in ["p.jsonl", "p.csv --long id,label,score"] {
        let (answers, notes) =
            decided(&sandbox, &format!("{input} --policy policy.toml"), &["a", "b", "c", "new"]);
        assert_eq!(answers, ["0?", "10", "00", "?0"], "{input}");
        assert_says(&notes, &["does not know \"new\"", "1 listed score"]);
    }
}

#[test]
fn an_unlisted_logit_is_a_probability_of_0() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.toml", POLICY);
    sandbox.write(
        "p.jsonl",
        "{\"id\": \"x\", \"labels\": [\"a\"], \"scores\": [3.5]}\n{\"id\": \"y\", \"labels\": [\"b\"], \"scores\": [0.0]}\n",
    );
    sandbox.write("p.csv", "id,label,score\nx,a,3.5\ny,b,0.0\n");
    for input in ["p.jsonl", "p.csv --long id,label,score"] {
        for rule in ["--cost 0.2", "--policy policy.toml"] {
            let (answers, _) = decided(&sandbox, &format!("{input} --logits {rule}"), &["a", "b"]);
            assert_eq!(answers, ["10", "0?"], "{input} {rule}");
        }
    }
}

/// Scores of three rows, as records in JSON Lines, and the same as a long table in two orders.
fn write_scores(sandbox: &Sandbox, [a, b, c]: [&str; 3]) {
    let rows = [("x", vec![(a, 0.9), (b, 0.5)]), ("y", vec![(c, 0.95), (a, 0.85)]), ("z", vec![(b, 0.1)])];
    let line = |(id, scores): &(&str, Vec<(&str, f64)>)| format!("{}\n", json!({"id": id, "scores": scores}));
    sandbox.write("p.jsonl", rows.iter().map(line).collect::<String>());
    let mut lines = Vec::new();
    for (id, scores) in &rows {
        lines
            .extend(scores.iter().map(|(label, p)| format!("{id},\"{}\",{p}\n", label.replace('"', "\"\""))));
    }
    sandbox.write("long.csv", format!("id,label,score\n{}", lines.concat()));
    lines.swap(1, 3);
    sandbox.write("scattered.csv", format!("id,label,score\n{}", lines.concat()));
}

#[test]
fn lists_have_the_answers_of_the_columns() {
    let sandbox = Sandbox::new();
    write_scores(&sandbox, ["a", "b", "c"]);
    sandbox.write("dense.csv", "id,a,b,c\nx,0.9,0.5,0\ny,0.85,0,0.95\nz,0,0.1,0\n");
    let expected = "id,applied,to_review,abstained,expected_loss\n\
                    x,\"[\"\"a\"\"]\",\"[\"\"b\"\"]\",1,0.3\ny,\"[\"\"a\"\",\"\"c\"\"]\",[],0,0.2\nz,[],[],0,0.1\n";
    let long = "--long id,label,score";
    for input in ["p.jsonl", "dense.csv", &format!("long.csv {long}"), &format!("scattered.csv {long}")] {
        assert_eq!(sandbox.ok(&format!("decide {input} --cost 0.2 --lists")), expected, "{input}");
    }
    assert_says(
        &sandbox.expect(2, "decide p.jsonl --loss rank --cost 0.2 --lists").1,
        &["--lists", "other than rank"],
    );
}

#[test]
fn any_name_survives_lists_in_every_format() {
    let sandbox = Sandbox::new();
    for names in [["=a, \"b\"; c", "007", "NA"], ["1", "[]", "new\nline \\ é😀"]] {
        write_scores(&sandbox, names);
        let tags = [("x", vec![names[0], names[1]]), ("y", vec![names[0]]), ("z", vec![names[2]])];
        sandbox.write(
            "t.jsonl",
            tags.map(|(id, tags)| format!("{}\n", json!({"id": id, "tags": tags}))).concat(),
        );
        let evaluated = |flags: &str, file: &str| {
            sandbox.ok(&format!("decide p.jsonl --cost 0.2 {flags} -o {file}"));
            let text =
                sandbox.ok(&format!("evaluate {file} --truth t.jsonl --labels list:tags --cost 0.2 --json"));
            let mut scores: Value = serde_json::from_str(&text).unwrap();
            scores["labels"].as_array_mut().unwrap().sort_by_key(|label| label["name"].to_string());
            scores
        };
        let expected = evaluated("", "columns.parquet");
        assert_eq!(expected["counts"]["false_negatives"], 1);
        for extension in ["csv", "tsv", "jsonl", "parquet", "xlsx"] {
            assert_eq!(evaluated("--lists", &format!("d.{extension}")), expected, "{extension}");
        }
    }
}

#[test]
fn a_column_for_each_of_very_many_labels_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.svm", (0..32_000).map(|row| format!("{}:0.5\n", row + 1)).collect::<String>());
    assert_says(&sandbox.expect(2, "decide p.svm --cost 0.2 -o d.csv").1, &["32000 rows", "--lists"]);
    assert!(!sandbox.path("d.csv").exists());
    let whole = sandbox.expect(2, "decide p.svm --loss f1 --cost 0.1/K --lists -o d.csv").1;
    assert_says(&whole, &["all 32000 labels", "raise the cost"]);
}

#[test]
fn a_sheet_of_many_labels_is_merged_into_lists_that_serve_as_a_truth() {
    let sandbox = Sandbox::new();
    let filler = Vec::from_iter((0..1_100).map(|label| (format!("t{label}"), 0.01)));
    let rows = [("x", json!([["a", 0.9], ["b", 0.5]])), ("y", json!([["a", 0.9]])), ("z", json!(filler))];
    sandbox.write(
        "p.jsonl",
        rows.map(|(id, scores)| format!("{}\n", json!({"id": id, "scores": scores}))).concat(),
    );
    sandbox.ok("decide p.jsonl --cost 0.2 --lists -o d.csv --review-sheet s.csv --audit 100%");
    let sheet = Table::read(sandbox.path("s.csv"));
    assert!(sheet.names().contains(&"your_tags") && !sheet.names().contains(&"a"));
    let line = |(id, check): (String, String)| {
        let tags = [("x", "b; t7"), ("y", "a"), ("z", "none")].iter().find(|(own, _)| *own == id).unwrap().1;
        format!("{id},audit,{tags},{check}\n")
    };
    let lines: String = sheet.texts("id").into_iter().zip(sheet.texts("row_check")).map(line).collect();
    sandbox.write("filled.csv", format!("id,review_reason,your_tags,row_check\n{lines}"));

    let (_, notes) = sandbox.expect(0, "merge d.csv filled.csv -o m.csv");
    assert_says(&notes, &["no row of the decisions lists \"t7\""]);
    let merged = Table::read(sandbox.path("m.csv"));
    assert_eq!(merged.texts("applied"), [r#"["b","t7"]"#, r#"["a"]"#, "[]"]);
    assert_eq!(merged.texts("reviewed_labels"), ["every label"; 3]);

    let scores: Value = serde_json::from_str(&sandbox.ok("evaluate d.csv --truth m.csv --json")).unwrap();
    let counts = ["true_positives", "false_positives", "false_negatives", "abstained_positives"];
    assert_eq!(counts.map(|count| scores["counts"][count].as_u64()), [Some(1); 4]);

    sandbox.write("more.csv", "id,label,answer\nz,a,yes\n");
    assert_says(&sandbox.fails("merge m.csv more.csv"), &["says yes for \"a\"", "says no"]);
    assert_says(
        &sandbox.fails("calibrate p.jsonl --truth d.csv --labels list:applied"),
        &["demur's own answers"],
    );
}

#[test]
fn only_what_a_reviewer_answered_in_merged_lists_is_a_truth() {
    let sandbox = Sandbox::new();
    write_scores(&sandbox, ["a", "b", "c"]);
    sandbox.ok("decide p.jsonl --cost 0.2 --lists -o d.parquet");
    sandbox.write("answers.csv", "id,b,c\nx,no,\ny,,no\n");
    sandbox.ok("merge d.parquet answers.csv -o m.jsonl");
    assert_eq!(Table::read(sandbox.path("m.jsonl")).texts("reviewed_labels"), [r#"["b"]"#, r#"["c"]"#, "[]"]);
    let counts = |truth: &str| {
        let scores = super::json(&sandbox.ok(&format!("evaluate d.parquet --truth {truth} --json")));
        let counts = ["true_positives", "true_negatives", "false_positives", "abstained_negatives"];
        counts.map(|count| scores["counts"][count].as_u64().unwrap())
    };
    assert_eq!(counts("m.jsonl"), [0, 0, 1, 1]);

    // It stays a merged table when its lists become columns.
    sandbox.write("answers.csv", "id,b,c\nx,yes,\ny,,yes\n");
    sandbox.ok("merge d.parquet answers.csv -o m.jsonl");
    for copy in ["k.jsonl", "k.csv", "k.arff", "k.parquet"] {
        sandbox.ok(&format!("convert m.jsonl --id id --labels list:applied {copy}"));
        assert_eq!(counts(copy), [1, 0, 0, 0], "{copy}");
    }

    sandbox.write("twice.csv", "id,applied,to_review\nx,a;b,b\n");
    assert_says(&sandbox.fails("merge twice.csv answers.csv"), &["line 2", "\"b\" is applied too"]);
}

#[test]
fn seldom_listed_labels_neither_spoil_a_guarantee_nor_pass_for_drift() {
    let (sandbox, mut random) = (Sandbox::new(), demur_core::Random::new(0, &["rare labels"]));
    for name in ["held-out", "new"] {
        let (mut scores, mut truth) = ("id,label,score\n".to_owned(), "id,tags\n".to_owned());
        for row in 0..3_000 {
            let mut tags = Vec::new();
            for place in 0..5 {
                let label = format!("t{place}-{}", (random.uniform() * 1_000.0) as usize);
                let p = demur_core::sigmoid(16.0 * random.uniform() - 9.0);
                scores += &format!("r{row},{label},{p}\n");
                tags.extend(random.chance(p * p).then_some(label));
            }
            truth += &format!("r{row},{}\n", tags.join(";"));
        }
        sandbox.write(&format!("{name}.csv"), scores);
        sandbox.write(&format!("{name}-truth.csv"), truth);
    }
    let long = "--long id,label,score";
    let tune =
        format!("tune held-out.csv {long} --truth held-out-truth.csv --labels list:tags --min-precision 92%");
    let (result, notes) = sandbox.expect(0, &format!("{tune} -o policy.toml"));
    assert_says(&result, &["Certified", "platt"]);
    // A label is in none of the rows with the chance e⁻³, so 1 − (1 − e⁻³)⁵ = 22.5 % of new rows have such a one.
    let told: f64 = notes.split("about ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap();
    assert!((told - 22.5).abs() < 3.0, "{notes}");

    let notes = sandbox.expect(0, &format!("decide new.csv {long} --policy policy.toml --lists -o d.csv")).1;
    assert!(notes.contains("does not know") && !notes.contains("have changed"), "{notes}");
}

#[test]
fn a_label_that_is_never_true_is_not_called_missed() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", "id,applied,to_review\nx,a,[]\ny,[],[]\n");
    sandbox.write("t.csv", "id,a,b,c\nx,1,0,0\ny,0,0,1\n");
    let notes = sandbox.expect(0, "evaluate d.csv --truth t.csv --labels a,b,c").1;
    assert_says(&notes, &["never names \"c\" (1 row) of"]);
}
