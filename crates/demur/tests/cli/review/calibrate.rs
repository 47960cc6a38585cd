//! `calibrate`, and calibrations in `decide`, `tune`, `fit` and `predict`.

use demur::demur_core::Random;
use serde_json::Value;

use crate::support::{Sandbox, assert_says};

/// A synthetic model that is far too sure, on rows that have exactly one of three labels.
fn prepared(rows: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut random = Random::new(0, &["calibrate"]);
    let [mut probabilities, mut truth, mut data] = ["a,b,c\n", "a,b,c\n", "u,v,w,a,b,c\n"].map(String::from);
    for _ in 0..rows {
        let label = random.below(3);
        let is = [0, 1, 2].map(|at| f64::from(at == label));
        let scores = is.map(|is| 1.5 * is - 0.75 + random.normal());
        let [p, q, r] = scores.map(|score| 1.0 / (1.0 + (-5.0 * score).exp()));
        probabilities += &format!("{p},{q},{r}\n");
        truth += &format!("{},{},{}\n", is[0], is[1], is[2]);
        data += &format!("{},{},{},{},{},{}\n", scores[0], scores[1], scores[2], is[0], is[1], is[2]);
    }
    sandbox.write("p.csv", probabilities);
    sandbox.write("truth.csv", truth);
    sandbox.write("data.csv", data);
    sandbox
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn column(table: &str, position: usize) -> Vec<&str> {
    table.lines().skip(1).map(|line| line.split(',').nth(position).unwrap()).collect()
}

fn mean(cells: &[&str]) -> f64 {
    cells.iter().map(|cell| cell.parse::<f64>().unwrap()).sum::<f64>() / cells.len() as f64
}

#[test]
fn calibrated_decisions_lose_less_and_keep_their_promise() {
    let sandbox = prepared(2_000);
    let said = sandbox.ok("calibrate p.csv --truth truth.csv -o p.cal");
    assert_says(&said, &["Chose count, since", "Cross-validated log-loss", "gain over none", "chosen"]);
    let account = json(&sandbox.ok("calibrate p.csv --truth truth.csv --method platt --json"));
    assert_eq!((&account["chosen"], &account["reason"]), (&"platt".into(), &"named".into()));

    for policy in [
        "--loss subset --cost 0.1",
        "--loss f1 --penalty par --cost 0.2 --cap 2",
        "--loss hamming --penalty row --cost 0.4",
    ] {
        let losses = |calibration: &str| {
            sandbox.ok(&format!("decide p.csv {policy} {calibration} -o tags.csv"));
            let scores = json(&sandbox.ok(&format!("evaluate tags.csv --truth truth.csv {policy} --json")));
            (mean(&column(&sandbox.read("tags.csv"), 4)), scores["generalised_loss"].as_f64().unwrap())
        };
        let ((raw_promise, raw), (promise, calibrated)) = (losses(""), losses("--calibration p.cal"));
        assert!(
            calibrated < 0.9 * raw && raw_promise < 0.9 * raw,
            "{policy}: {calibrated} {raw} {raw_promise}"
        );
        assert!((promise - calibrated).abs() < 0.02, "{policy}: {promise} {calibrated}");
    }
}

#[test]
fn the_queue_shows_calibrated_probabilities_whatever_the_columns_order() {
    let sandbox = prepared(500);
    sandbox.ok("calibrate p.csv --truth truth.csv --method platt -o p.cal");
    let queue = |table: &str| {
        sandbox.write("new.csv", table);
        sandbox.ok("decide new.csv --loss hamming --cost 0.2 --calibration p.cal --review-queue q.csv");
        sandbox.read("q.csv")
    };
    let plain = queue("a,b,c\n0.99,0.000001,0.000001\n");
    assert_eq!(column(&plain, 1), ["a"]);
    assert!((0.4..0.8).contains(&mean(&column(&plain, 2))), "{plain}");
    assert_eq!(queue("c,a,b\n0.000001,0.99,0.000001\n"), plain);
}

#[test]
fn a_tuned_policy_carries_its_calibration() {
    let sandbox = prepared(2_000);
    sandbox.ok("calibrate p.csv --truth truth.csv -o p.cal");
    let tune = "tune p.csv --truth truth.csv --loss subset --penalty sep --row-budget 0.3";
    let tuned = json(&sandbox.ok(&format!("{tune} --calibration p.cal -o with.toml --json")));
    assert_says(&sandbox.read("with.toml"), &["format = 3", "[calibration"]);
    let decided = sandbox.ok("decide p.csv --policy with.toml");
    assert_eq!(
        decided,
        sandbox.ok(&format!("decide p.csv --calibration p.cal --loss subset --cost {}", tuned["cost"]))
    );
    let opened = column(&decided, 3).iter().filter(|&&abstained| abstained != "0").count();
    assert_eq!(opened as f64 / 2_000.0, tuned["rows_with_abstention"]);
    assert_says(&sandbox.expect(2, "decide p.csv --policy with.toml --calibration p.cal").1, &["of its own"]);

    sandbox.ok(&format!("{tune} --calibrate none -o without.toml"));
    assert_says(
        &sandbox.expect(0, "decide p.csv --policy without.toml --calibration p.cal").1,
        &["no longer hold"],
    );
}

#[test]
fn a_model_keeps_its_selection_and_its_calibrator() {
    let sandbox = prepared(600);
    let fit = "fit data.csv --labels last:3 --learner br+lr";
    let said =
        sandbox.expect(0, &format!("{fit} --set select=c=[1e-5,1] --set calibrate=joint -o joint.model")).1;
    assert_says(&said, &["Selected c = 1", "Calibrator: joint"]);
    sandbox.ok(&format!("{fit} -o plain.model"));

    // Exactly one label is relevant. The joint calibrator knows it, and its marginals cannot say so.
    let empty_rows = |table: &str| table.lines().filter(|line| line.starts_with("0,0,0,")).count();
    let complete = "--loss subset --cap 0";
    assert_eq!(empty_rows(&sandbox.ok(&format!("predict joint.model data.csv {complete}"))), 0);
    sandbox.ok("predict joint.model data.csv --probabilities -o marginals.csv");
    assert!(empty_rows(&sandbox.ok(&format!("decide marginals.csv {complete}"))) > 0);

    // A policy that was tuned on those marginals must decide as it did there.
    sandbox.ok(
        "tune marginals.csv --truth truth.csv --loss subset --row-budget 0.2 --calibrate none -o policy.toml",
    );
    let (predicted, said) = sandbox.expect(0, "predict joint.model data.csv --policy policy.toml");
    assert_eq!(predicted, sandbox.ok("decide marginals.csv --policy policy.toml"));
    assert_says(&said, &["decides from those alone"]);
}

#[test]
fn predict_takes_a_calibration_as_decide_does() {
    let sandbox = prepared(600);
    sandbox.ok("fit data.csv --labels last:3 --learner br+lr --set c=0.001 -o m.model");
    sandbox.ok("predict m.model data.csv --probabilities -o scores.csv");
    sandbox.ok("calibrate scores.csv --truth truth.csv --ignore score_origin --method platt -o m.cal");
    let policy = "--loss f1 --cost 0.1";
    let decided = sandbox.ok(&format!("decide scores.csv {policy} --calibration m.cal"));
    assert_ne!(decided, sandbox.ok(&format!("decide scores.csv {policy}")));
    assert_eq!(decided, sandbox.ok(&format!("predict m.model data.csv {policy} --calibration m.cal")));
    sandbox.ok("predict m.model data.csv --probabilities --calibration m.cal -o calibrated.csv");
    assert_eq!(decided, sandbox.ok(&format!("decide calibrated.csv {policy}")));
}

#[test]
fn weak_fits_warn_and_stay_finite() {
    let sandbox = prepared(20);
    let hard: String = (0..20).map(|row| format!("{},0,1\n", row % 2)).collect();
    sandbox.write("hard.csv", format!("a,b,c\n{hard}"));
    let gaps: String = (0..20).map(|row| format!("{},0,{}\n", row % 2, ["1", "", "0"][row % 3])).collect();
    sandbox.write("gaps.csv", format!("a,b,c\n{gaps}"));
    for method in ["auto", "platt", "isotonic", "count", "joint"] {
        let said = sandbox
            .expect(0, &format!("calibrate hard.csv --truth gaps.csv --method {method} -o weak.cal"))
            .1;
        assert_says(&said, &["only 20 rows", "no positive of \"b\"", "every probability is 0 or 1"]);
        let decided = sandbox.ok("decide p.csv --loss f1 --cost 0.1 --calibration weak.cal");
        assert!((0.0..=0.3).contains(&mean(&column(&decided, 4))), "{method}: {decided}");
    }
}

#[test]
fn other_labels_and_bad_files_are_refused_by_name() {
    let sandbox = prepared(200);
    sandbox.ok("calibrate p.csv --truth truth.csv -o p.cal");
    let refusal = |table: &str, file: &str| {
        sandbox.fails(&format!("decide {table} --loss hamming --cost 0.2 --calibration {file}"))
    };
    sandbox.write("other.csv", "a,b,d\n0.1,0.2,0.3\n");
    assert_says(&refusal("other.csv", "p.cal"), &["p.cal", "made for other labels", "\"c\""]);

    let whole = std::fs::read(sandbox.path("p.cal")).unwrap();
    let changed = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] += 1;
        bytes
    };
    for (bytes, cause) in [
        (changed(40), "altered or damaged"),
        (changed(8), "update demur"),
        (whole[..50].to_vec(), "truncated"),
        (b"a,b,c\n".to_vec(), "written by `demur calibrate`"),
    ] {
        sandbox.write("bad.cal", bytes);
        assert_says(&refusal("p.csv", "bad.cal"), &["bad.cal", cause]);
    }
    for command in [
        "calibrate p.csv --truth truth.csv -o truth.csv",
        "decide p.csv --loss f1 --cost 0.1 --calibration p.cal -o p.cal",
    ] {
        assert_says(&sandbox.expect(2, command).1, &["would replace an input"]);
    }
}

#[test]
fn an_open_cost_is_charged_once_a_row_and_kept_in_a_policy() {
    let sandbox = prepared(300);
    sandbox.write("two.csv", "a,b\n0.6,0.6\n0.6,1\n");
    let decided = sandbox.ok("decide two.csv --loss hamming --cost 0.125 --open-cost 0.5");
    assert_eq!(decided, "a,b,abstained,expected_loss\n?,?,2,0.75\n1,1,0,0.4\n");
    sandbox
        .ok("tune p.csv --truth truth.csv --open-cost 0.1 --row-budget 0.2 --calibrate none -o policy.toml");
    assert_says(&sandbox.read("policy.toml"), &["format = 3", "open_cost = 0.1"]);
    assert_says(
        &sandbox.expect(2, "decide two.csv --loss hamming --penalty row --cost 1 --open-cost 1").1,
        &["already charges"],
    );
}
