//! What `tune` says of calibrating, groups, single labels and targets that conflict.

use demur::demur_core::Random;
use serde_json::Value;

use super::synthetic::{Row, rows, sandbox, write};
use crate::support::{Sandbox, assert_says};

/// A synthetic model on two common labels and a rare one. `distort` makes its log-odds from the true ones.
fn prepared(tickets: usize, copies: usize, distort: fn(f64) -> f64) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut random = Random::new(0, &["guarantees"]);
    let (mut probabilities, mut truth) =
        ("id,bug,billing,legal\n".to_owned(), "id,customer,bug,billing,legal\n".to_owned());
    for ticket in 0..tickets {
        let log_odds = [-1.0, -2.0, -8.5].map(|mean| mean + 3.5 * random.normal());
        let [a, b, c] = log_odds.map(|log_odds| u8::from(random.chance(1.0 / (1.0 + (-log_odds).exp()))));
        let [p, q, r] = log_odds.map(|log_odds| 1.0 / (1.0 + (-distort(log_odds)).exp()));
        for copy in 0..copies {
            probabilities += &format!("t{ticket}-{copy},{p},{q},{r}\n");
            truth += &format!("t{ticket}-{copy},{},{a},{b},{c}\n", 1000 + ticket);
        }
    }
    sandbox.write("p.csv", probabilities);
    sandbox.write("truth.csv", truth);
    sandbox
}

const TUNE: &str = "tune p.csv --truth truth.csv";

fn json(sandbox: &Sandbox, status: i32, flags: &str) -> Value {
    serde_json::from_str(&sandbox.expect(status, &format!("{TUNE} {flags} --json")).0).unwrap()
}

#[test]
fn where_calibrating_would_do_tune_says_so_and_it_does() {
    // This model orders the rows well, but says 1 with near certainty to most of them.
    let sandbox = prepared(2_000, 1, |log_odds| 33.0 + 0.4 * log_odds);
    let (said, _) = sandbox.expect(1, &format!("{TUNE} --min-precision 90% --calibrate none"));
    assert_says(&said, &["Not certified", "With --calibrate auto, it would be certified"]);
    assert!(!said.contains("better model"), "{said}");

    let promised = json(&sandbox, 1, "--min-precision 90% --calibrate none")["with_calibration"].clone();
    let tuned = json(&sandbox, 0, "--min-precision 90% -o policy.toml");
    assert_eq!((&promised["counts"], &tuned["tested_rows"]), (&tuned["counts"], &1_400.into()));
    assert_eq!(tuned["guarantees"][0]["bound"], 0.9);
    assert_says(
        &sandbox.read("policy.toml"),
        &["format = 3", "max_applied", "false_positive_cost", "[calibration"],
    );

    let calibrated = prepared(2_000, 1, |log_odds| log_odds);
    assert!(!calibrated.ok(&format!("{TUNE} --max-label-error 5% --calibrate none")).contains("--calibrate"));
}

#[test]
fn a_label_with_too_few_cases_goes_to_review_and_is_listed() {
    let sandbox = prepared(2_000, 1, |log_odds| log_odds);
    let flags = "--calibrate platt --label-precision 85% --label-recall 90% --label-recall bug=95%";
    let said = sandbox.ok(&format!("{TUNE} {flags} -o policy.toml --plot figure.svg"));
    assert_says(
        &said,
        &[
            "never applied without a person: precision of \"legal\"",
            "recall of bug",
            "at least 95%",
            "left to review; needs about",
        ],
    );
    for guarantee in json(&sandbox, 0, flags)["guarantees"].as_array().unwrap() {
        assert_eq!(guarantee["left_to_review"], guarantee["label"] == "legal", "{guarantee}");
    }
    assert!(
        !said.contains("for each of 3 labels")
            && !sandbox.read("policy.toml").contains("\"precision\"\nlabel = \"legal")
    );
    sandbox.write("new.csv", "legal,bug,billing\n0.9999,0.9999,0.0001\n0.0001,0.0001,0.9999\n");
    let decided = sandbox.ok("decide new.csv --policy policy.toml");
    let answers: Vec<_> = decided.lines().map(|line| line.rsplitn(3, ',').last().unwrap()).collect();
    assert_eq!(answers, ["bug,billing,legal", "1,0,?", "0,1,?"]);
    assert_says(
        &sandbox.expect(2, &format!("{TUNE} --label-recall legl=90%")).1,
        &["did you mean \"legal\""],
    );
}

#[test]
fn repeated_rows_are_refused_and_groups_count_once() {
    let sandbox = prepared(100, 22, |log_odds| log_odds);
    let said = sandbox.fails(&format!("{TUNE} --max-label-error 3%"));
    assert_says(&said, &["2100 of the 2200 rows repeat", "--group"]);
    let (verdict, said) = sandbox.expect(1, &format!("{TUNE} --max-label-error 3% --group customer"));
    assert_says(&verdict, &["Not certified"]);
    assert!(!said.contains("repeat"), "{said}");
    assert_says(
        &sandbox.ok(&format!("{TUNE} --max-label-error 20% --group customer")),
        &["no customer has more than 22 rows"],
    );
    assert_says(
        &sandbox.fails(&format!("{TUNE} --max-label-error 20% --group firm")),
        &["\"firm\"", "--group"],
    );
}

#[test]
fn conflicts_name_what_blocks_them() {
    let sandbox = prepared(1_000, 1, |log_odds| log_odds);
    for engine in ["--calibrate none", "--calibrate platt"] {
        let said = |flags: &str| sandbox.expect(1, &format!("{TUNE} {engine} {flags}")).0;
        assert_says(
            &said("--min-precision 70% --min-recall 99.9% --row-budget 1%"),
            &[
                "What blocks it is recall at least 99.9%.",
                "That breaks the budget of rows to review at most 1%",
                "\nrecall ",
            ],
        );
    }
    let said = sandbox
        .expect(
            1,
            &format!("{TUNE} --calibrate platt --min-precision 70% --label-recall bug=97% --row-budget 5%"),
        )
        .0;
    assert_says(
        &said,
        &["Not certified within the budget", "What blocks it is recall of \"bug\" at least 97%."],
    );
}

#[test]
fn limits_on_applied_and_on_true_labels() {
    let sandbox = prepared(1_000, 1, |log_odds| log_odds);
    sandbox.write("new.csv", "a,b,c\n0.875,1,0.9375\n");
    let decided = sandbox.ok("decide new.csv --loss hamming --cost 0.25 --max-applied 2");
    assert_eq!(decided, "a,b,c,abstained,expected_loss\n?,1,1,1,0.3125\n");
    assert_says(
        &sandbox.expect(2, "decide new.csv --loss hamming --cap 1 --max-applied 2").1,
        &["a cap may forbid"],
    );
    assert_says(
        &sandbox.fails(&format!("{TUNE} --min-recall 90% --max-true-labels 1")),
        &["a held-out row has"],
    );
}

#[test]
fn a_models_scores_for_its_training_rows_certify_nothing() {
    let (all, sandbox) = (rows(3_000, 0), Sandbox::new());
    let line = |row: &Row| {
        format!("{},{},{}\n", row.id, row.scores.map(|p| p.to_string()).join(","), row.cells("0"))
    };
    // Three features of two values each: any new rows are like the training rows.
    let coarse = |row: &Row| {
        format!("{},{},{}\n", row.id, row.scores.map(|p| p.round().to_string()).join(","), row.cells("0"))
    };
    let tune = "tune p.csv --truth d.csv --labels a,b,c";
    for (line, is_told) in [(&line as &dyn Fn(&Row) -> String, true), (&coarse, false)] {
        write(&sandbox, "train.csv", "id,x,y,z,a,b,c\n", &all[..1_000], line);
        sandbox.ok("fit train.csv --id id --labels a,b,c --learner br+lr -o m");
        for (rows, has_training_rows) in [(&all[..1_000], true), (&all[700..], true), (&all[1_000..], false)]
        {
            write(&sandbox, "d.csv", "id,x,y,z,a,b,c\n", rows, line);
            sandbox.write("p.csv", sandbox.ok("predict m d.csv --probabilities"));
            if has_training_rows && is_told {
                for command in
                    [&format!("{tune} --max-label-error 20%"), "calibrate p.csv --truth d.csv -o c"]
                {
                    assert_says(&sandbox.fails(command), &["trained on these rows", "held out"]);
                }
                sandbox.ok(&format!("{tune} --row-budget 20%"));
            } else {
                sandbox.ok(&format!("{tune} --max-label-error 20%"));
            }
            sandbox.ok(&format!("{tune} --max-label-error 20% --ignore score_origin"));
            assert!(sandbox.ok("decide p.csv --cost 0.2").starts_with("id,a,b,c,abstained,"));
        }
    }
}

#[test]
fn training_rows_are_known_in_a_short_table_and_late_in_a_long_one() {
    let (all, sandbox) = (rows(80_000, 0), Sandbox::new());
    let write = |name, rows: &[Row]| {
        let line =
            |row: &Row| format!("{},{}\n", row.scores.map(|p| p.to_string()).join(","), row.cells("0"));
        write(&sandbox, name, "x,y,z,a,b,c\n", rows, line)
    };
    write("train.csv", &all[30_000..]);
    sandbox.ok("fit train.csv --labels a,b,c --learner prior -o m");
    for (rows, is_marked) in [(&all[29_900..30_100], true), (&all[..30_000], false), (&all[..40_000], true)] {
        write("d.csv", rows);
        sandbox.ok("predict m d.csv --probabilities -o p.csv");
        let scores = sandbox.read("p.csv");
        assert_eq!(scores.starts_with("a,b,c,score_origin\n"), is_marked, "{} rows", rows.len());
        assert_eq!(scores.lines().count(), 1 + rows.len());
    }
    assert_says(&sandbox.expect(0, "predict m d.csv --probabilities").1, &["some of the later rows"]);
}

#[test]
fn a_check_against_a_plain_truth_refuses_another_policys_decisions() {
    let sandbox = sandbox(&rows(2_000, 0));
    let tune = "tune p.csv --truth y.csv --min-precision 90%";
    sandbox.ok(&format!("{tune} --min-recall 90% -o policy.toml"));
    sandbox.ok(&format!("{tune} --min-recall 97% -o careful.toml"));
    let check = "evaluate d.csv --truth y.csv --policy policy.toml --check";
    for other in ["--policy careful.toml", "--cost 0.01", "--cost 0.5"] {
        sandbox.ok(&format!("decide p.csv {other} -o d.csv"));
        assert_says(&sandbox.fails(check), &["d.csv: this policy cannot have decided"]);
    }
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    sandbox.ok(check);
}
