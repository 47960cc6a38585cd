//! `demur fit` and `demur predict`.

use std::path::Path;

use demur::model::{LearnerOptions, Model};
use demur_data::{DataOptions, Dataset};

use crate::support::{Sandbox, Table};

/// Every kind of fitted model, by the name of its fixture.
const LEARNERS: [(&str, &str); 8] = [
    ("br-lr", "br+lr --set standardise=true"),
    ("ecc-lr", "ecc+lr --set chains=3"),
    ("br-svm", "br+svm"),
    ("ecc-svm", "ecc+svm --set chains=2 --set chain_on=probabilities"),
    ("br-svm-linear", "br+svm --set kernel=linear"),
    ("br-lr-linfa", "br+lr --set solver=linfa"),
    ("br-svm-linfa", "br+svm --set solver=linfa"),
    ("credal", "credal --set s=1 --set bins=3"),
];

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/model-format-1").join(name)).unwrap()
}

/// A sandbox with a small synthetic table that has an identifier, a nominal feature and gaps, and its model `m`.
fn fitted(learner: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", fixture("data.csv"));
    sandbox.ok(&format!("fit d.csv --labels last:3 --id ticket --seed 7 -o m --learner {learner}"));
    sandbox
}

fn numbers_flag(name: &str) -> &str {
    if name == "credal" { "--bounds" } else { "--probabilities" }
}

fn columns(path: &Path) -> Vec<Vec<f64>> {
    let frame = Table::read(path);
    frame
        .names()
        .into_iter()
        .filter(|name| !["ticket", "score_origin"].contains(name))
        .map(|name| frame.numbers(name))
        .collect()
}

/// The files were written by version 0.1.0, and are never to be made again.
#[test]
fn files_of_format_1_still_open_and_predict() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", fixture("data.csv"));
    for (name, _) in LEARNERS {
        sandbox.write("m", fixture(&format!("{name}.model")));
        sandbox.write("then.csv", fixture(&format!("{name}.csv")));
        sandbox.ok(&format!("predict m d.csv {} -o now.csv", numbers_flag(name)));
        assert_eq!(sandbox.read("now.csv").lines().next(), sandbox.read("then.csv").lines().next());
        let (now, then) =
            (columns(&sandbox.path("now.csv")).concat(), columns(&sandbox.path("then.csv")).concat());
        assert_eq!(now.len(), then.len());
        assert!(now.iter().zip(then).all(|(now, then)| (now - then).abs() < 1e-6), "{name}");
    }
}

#[test]
fn a_saved_model_predicts_exactly_as_in_memory() {
    for (name, learner) in LEARNERS {
        let sandbox = fitted(learner);
        sandbox.ok(&format!("predict m d.csv {} -o p.csv", numbers_flag(name)));
        let mut reading = DataOptions::default();
        (reading.labels, reading.id) = (Some("last:3".parse().unwrap()), vec!["ticket".into()]);
        let Dataset { features, labels, .. } = Dataset::load(sandbox.path("d.csv"), &reading).unwrap();
        let mut words = learner.split(" --set ");
        let options = LearnerOptions::named(words.next().unwrap())
            .unwrap()
            .with(words.map(|word| word.split_once('=').unwrap()))
            .unwrap();
        let fitting = demur::FitOptions { seed: 7, ..Default::default() };
        let model = demur::fit((&features, &labels), &options, &fitting, &demur::Silent).unwrap().model;
        let expected: Vec<Vec<f64>> = match model.bounds(&features) {
            Ok(bounds) => (bounds.columns().into_iter())
                .flat_map(|label| {
                    <[Vec<f64>; 2]>::from(
                        label.iter().map(|bounds| bounds.probabilities()).unzip::<_, _, Vec<_>, Vec<_>>(),
                    )
                })
                .collect(),
            Err(_) => model
                .probabilities(&features)
                .unwrap()
                .columns()
                .into_iter()
                .map(|label| label.to_vec())
                .collect(),
        };
        assert_eq!(columns(&sandbox.path("p.csv")), expected, "{name}");
    }
}

#[test]
fn predicting_by_a_policy_is_deciding_the_probabilities() {
    let sandbox = fitted("br+lr");
    let policy = "--loss f1 --penalty par --cost 0.6/K --abstain-as NA";
    sandbox.ok("predict m d.csv --probabilities -o p.csv");
    let direct = sandbox.ok(&format!("predict m d.csv {policy} --review-queue direct.csv"));
    assert_eq!(direct, sandbox.ok(&format!("decide p.csv {policy} --review-queue staged.csv")));
    assert!(
        direct.starts_with("ticket,billing,outage,urgent,abstained,expected_loss\n") && direct.contains("NA")
    );
    assert_eq!(sandbox.read("direct.csv"), sandbox.read("staged.csv"));
}

#[test]
fn a_credal_model_abstains_where_its_bounds_hold_one_half() {
    let sandbox = fitted("credal");
    sandbox.ok("predict m d.csv --bounds -o b.csv");
    sandbox.ok("predict m d.csv -o tags.csv --review-queue q.csv");
    let (bounds, tags) = (columns(&sandbox.path("b.csv")), Table::read(sandbox.path("tags.csv")));
    let answer = |(&lower, &upper): (&f64, &f64)| {
        if lower > 0.5 {
            "1"
        } else if upper < 0.5 {
            "0"
        } else {
            "?"
        }
    };
    let expected: Vec<_> = bounds[0].iter().zip(&bounds[1]).map(answer).collect();
    assert!(["0", "1", "?"].iter().all(|answer| expected.contains(answer)));
    assert_eq!(tags.texts("billing"), expected);
    assert_eq!(
        tags.numbers("abstained").iter().sum::<f64>(),
        Table::read(sandbox.path("q.csv")).rows() as f64
    );
    for wrong in ["--probabilities", "--loss hamming --cost 0.2"] {
        assert!(sandbox.expect(2, &format!("predict m d.csv {wrong}")).1.contains("credal"));
    }
}

#[test]
fn a_credal_queue_answers_by_log_odds_where_probabilities_round_to_one() {
    let sandbox = Sandbox::new();
    sandbox.ok("data synth --rows 60 --features 600 --labels 2 -o d.csv");
    sandbox.ok("fit d.csv --labels last:2 --learner credal --set s=4 -o m");
    sandbox.ok("predict m d.csv -o tags.csv --review-queue q.csv");
    let model = Model::open(sandbox.path("m")).unwrap();
    let reading = DataOptions { labels: Some("last:2".parse().unwrap()), ..DataOptions::default() };
    let bounds = model.bounds(&Dataset::load(sandbox.path("d.csv"), &reading).unwrap().features).unwrap();
    let abstained: Vec<_> = bounds.iter().filter(|bounds| !bounds.decision().is_decided()).collect();
    assert!(abstained.iter().any(|bounds| bounds.probabilities().1 == 1.0 && !bounds.minimax()));
    let expected: Vec<f64> = abstained.iter().map(|bounds| u8::from(bounds.minimax()).into()).collect();
    assert_eq!(Table::read(sandbox.path("q.csv")).numbers("answer"), expected);
}

#[test]
fn features_are_found_by_name_and_an_unseen_value_counts_as_missing() {
    let sandbox = fitted("ecc+lr");
    sandbox.write("plain.csv", "length,channel,age\n0.5,,2\n1.5,,\n");
    sandbox.write("other.csv", "note,age,channel,length\nx,2,fax,0.5\ny,,pigeon,1.5\n");
    let (output, message) = sandbox.expect(0, "predict m other.csv --probabilities");
    assert_eq!(output, sandbox.ok("predict m plain.csv --probabilities"));
    assert!(
        message.lines().count() == 1 && message.contains("fax") && message.contains("channel"),
        "{message}"
    );
    assert!(sandbox.ok("predict m other.csv --probabilities --id note").starts_with("note,billing"));

    for (last, is_named) in [("", true), ("3", false)] {
        sandbox.write("gaps.csv", format!("length,channel,age\n{}0.5,web,{last}\n", "0.5,web,\n".repeat(30)));
        let (_, message) = sandbox.expect(0, "predict m gaps.csv --probabilities");
        assert_eq!(message.contains("no row has a value for \"age\""), is_named, "{message}");
    }

    sandbox.write("short.csv", "length,channel\n0.5,web\n");
    let message = sandbox.fails("predict m short.csv --probabilities -o p.csv");
    assert!(message.contains("age") && message.contains("the model needs"), "{message}");
    assert!(!sandbox.path("p.csv").exists());
}

#[test]
fn a_file_that_is_not_whole_is_refused_with_the_cause() {
    let sandbox = fitted("br+lr");
    let whole = std::fs::read(sandbox.path("m")).unwrap();
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat();
    let cases = [
        (whole[..60].to_vec(), "truncated"),
        (vec![], "truncated"),
        (changed(60), "altered"),
        (changed(8), "newer"),
        (fixture("data.csv"), "another kind"),
    ];
    for (bytes, cause) in cases {
        sandbox.write("bad", bytes);
        let message = sandbox.fails("predict bad d.csv --probabilities");
        assert!(message.contains("bad:") && message.contains(cause), "{message}");
    }
    assert!(
        (0..whole.len())
            .all(|at| Model::from_bytes(&changed(at)).is_err() && Model::from_bytes(&whole[..at]).is_err())
    );
}

#[test]
fn wrong_usage_is_refused_and_replaces_nothing() {
    let sandbox = fitted("br+lr");
    let cases = [
        ("fit d.csv --labels last:3 --learner br+lrr -o n", "br+lr"),
        ("fit d.csv --labels last:3 --learner br+lr --set gamma=1 -o n", "does not apply"),
        ("fit d.csv --labels last:3 --learner br+lr -o d.csv", "would replace"),
        ("predict m d.csv", "a policy is needed"),
        ("predict m d.csv --bounds", "only a credal model"),
        ("predict m d.csv --probabilities -o m", "would replace"),
    ];
    for (arguments, cause) in cases {
        let (_, message) = sandbox.expect(2, arguments);
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(sandbox.read("d.csv").into_bytes(), fixture("data.csv"));
}

#[test]
fn the_svm_loss_is_saved_only_where_it_is_not_the_hinge() {
    let linear = "br+svm --set kernel=linear";
    let [plain, hinge, squared] = ["", "--set svm_loss=hinge", "--set svm_loss=squared_hinge"].map(|loss| {
        let sandbox = fitted(&format!("{linear} {loss}"));
        let model = Model::open(sandbox.path("m")).unwrap();
        let settings = model.options().settings();
        let saved =
            settings.into_iter().find(|(key, _)| *key == "svm_loss").map(|(_, value)| value.to_string());
        (saved, sandbox.ok("predict m d.csv --probabilities"))
    });
    assert!(plain == hinge && plain.0.is_none());
    assert_eq!(squared.0.as_deref(), Some("squared_hinge"));
    assert_ne!(squared.1, plain.1);

    let on_rbf = "fit d.csv --labels last:3 -o n --learner br+svm --set svm_loss=squared_hinge";
    let (_, message) = fitted(linear).expect(2, on_rbf);
    assert!(message.contains("kernel = \"linear\""), "{message}");
}

#[test]
fn a_model_is_of_format_3_however_many_columns_are_empty() {
    for last_feature in [50, 150_000] {
        let sandbox = Sandbox::new();
        sandbox.write("d.svm", format!("0,2,4,6 1:1\n1,3,5,7 2:1\n0,3 1:2\n1,2 {last_feature}:1\n"));
        sandbox.ok("fit d.svm --learner br+lr -o m");
        assert_eq!(std::fs::read(sandbox.path("m")).unwrap()[8..12], 3_u32.to_le_bytes());
        assert_eq!(sandbox.ok("predict m d.svm --probabilities").lines().count(), 5);
    }
}
