//! Files from annotation tools, pandas, Spark and other models, each with its right result.

use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, assert_says};

const HAMMING: &str = "--loss hamming --cost 0.2";
/// The labels of `tags.csv`.
const TAGS: [&str; 4] = ["1,1", "1,0", "0,1", "0,0"];

fn with_samples() -> Sandbox {
    let (sandbox, samples) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/samples"));
    for folder in ["", "parts.parquet/"] {
        for entry in samples
            .join(folder)
            .read_dir()
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file())
        {
            sandbox.write(
                &format!("{folder}{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            );
        }
    }
    sandbox
}

fn json(sandbox: &Sandbox, command: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("{command} --json"))).unwrap()
}

/// The header and the rows of the decisions, without the two columns of results.
fn decisions(sandbox: &Sandbox, input: &str) -> Vec<String> {
    let text = sandbox.ok(&format!("decide {input} {HAMMING}"));
    text.lines().map(|line| line.rsplitn(3, ',').last().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_flawless(sandbox: &Sandbox, arguments: &str) {
    let scores = json(sandbox, &format!("evaluate {arguments}"));
    assert_eq!(scores["label_error"], 0.0, "{scores}");
}

#[test]
fn lists_of_true_labels_are_read_or_refused_with_the_cause() {
    let sandbox = with_samples();
    let hash = "tags.csv --truth truth-hash.csv --labels list:label";
    assert_says(&sandbox.fails(&format!("evaluate {hash}")), &["billing#login", "--list-separator"]);
    assert_flawless(&sandbox, &format!("{hash} --list-separator #"));
    assert_flawless(&sandbox, "tags.csv --truth truth-choices.csv --labels list:label");
    assert_flawless(&sandbox, "spelled-tags.csv --truth spelled-list.csv --labels list:label");

    let dict = "inspect truth-dict.csv --labels list:label --id id";
    assert_says(&sandbox.fails(dict), &["dictionary of scores", "--label-values other=1"]);
    assert_eq!(
        json(&sandbox, &format!("{dict} --label-values other=1"))["labels"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn other_values_of_labels_point_to_their_flag() {
    let sandbox = with_samples();
    let minus = "tags.csv --truth truth-minus-one.csv";
    assert_says(&sandbox.fails(&format!("evaluate {minus}")), &["--label-values -1=missing,blank=0"]);
    assert_flawless(&sandbox, &format!("{minus} --label-values -1=missing,blank=0"));
    let (_, warnings) =
        sandbox.expect(0, "fit blank-means-no.csv --labels last:2 --id id --learner br+lr -o m");
    assert_says(&warnings, &["only ones and blanks", ": \"healthy\";", "--label-values blank=0"]);
}

#[test]
fn parquet_keeps_its_identifiers() {
    let sandbox = with_samples();
    sandbox.ok(&format!("decide range-index.parquet {HAMMING} -o out.csv"));
    assert!(sandbox.read("out.csv").starts_with("ticket,billing,login,"));
    assert_flawless(&sandbox, "out.csv --truth range-truth.csv");

    let named = json(&sandbox, "inspect named-index.parquet --labels a,b");
    assert_eq!((&named["features"], &named["ids"][0]), (&1.into(), &"ticket".into()));
    assert_eq!(decisions(&sandbox, "uuid.parquet")[1], "11111111-1111-1111-1111-111111111111,1,1");
    assert_eq!(decisions(&sandbox, "time-column.parquet")[2], "09:01:00,1,0");
    assert_eq!(decisions(&sandbox, "time-column.parquet --ignore at")[1..], TAGS);
}

#[test]
fn parts_and_embeddings_serve_every_command() {
    let sandbox = with_samples();
    assert_eq!(decisions(&sandbox, "parts.parquet")[1..], TAGS);
    sandbox.ok("convert tags.csv truth/part-0.parquet --labels last:2 --id id");
    assert_flawless(&sandbox, "tags.csv --truth truth");

    assert_eq!(json(&sandbox, "inspect embedding.parquet --labels a,b")["features"], 3);
    sandbox.ok("fit embedding.parquet --labels a,b --learner br+lr -o m");
    assert_eq!(sandbox.ok("predict m embedding.parquet --probabilities").lines().count(), 5);
}

#[test]
fn a_models_scores_are_decided_in_any_layout() {
    let sandbox = with_samples();
    assert_eq!(
        decisions(&sandbox, "long.csv --long id,label,score"),
        sandbox.read("tags.csv").lines().collect::<Vec<_>>()
    );
    assert_eq!(decisions(&sandbox, "pipe.jsonl"), ["billing,login", "1,0", "0,1"]);
    assert_eq!(decisions(&sandbox, "ft-pred.txt"), ["billing,login", "1,0", "0,1", "1,0"]);

    for out in ["out.xlsx", "out.jsonl"] {
        sandbox.ok(&format!("decide long.csv --long id,label,score {HAMMING} -o {out}"));
        assert_flawless(&sandbox, &format!("{out} --truth tags.csv"));
    }
}

#[test]
fn data_sets_of_other_tools_are_read_or_explained() {
    let sandbox = with_samples();
    let export = json(&sandbox, "inspect export.jsonl --labels label");
    assert_eq!((&export["rows"], export["labels"].as_array().unwrap().len()), (&2.into(), 2));
    let keel = json(&sandbox, "inspect keel.dat");
    assert_eq!((&keel["features"], keel["labels"].as_array().unwrap().len()), (&2.into(), 2));
    assert_says(
        &sandbox.expect(0, "inspect headless.tsv --labels list:2").1,
        &["header looks like data", "--header-line 0"],
    );
    assert_says(&sandbox.fails("inspect no-colon.arff"), &["no colon before -C 2"]);
}

#[test]
fn a_config_takes_the_readers_options_and_records_only_those_that_are_set() {
    let sandbox = Sandbox::new();
    let rows: String =
        (0..12).map(|row| format!("r{row},{row},a,{}\nr{row},{row},b,{}\n", row % 2, -(row / 6))).collect();
    sandbox.write("long.csv", format!("id,x,tag,value\n{rows}"));
    let set = r#"{ path = "long.csv", long = "id,tag,value", label_values = "-1=1", encoding = "cp1251" }"#;
    let rest = "learners = [\"br+lr\"]\nlosses = [\"hamming\"]\n[validation]\nfolds = 2\n[report]\nfigures = false\n";
    sandbox.write("c.toml", format!("datasets = [{set}]\n{rest}"));
    sandbox.ok("run c.toml --out run");
    let record: String = sandbox.read("run/run.json").split_whitespace().collect();
    assert_says(
        &record,
        &[r#""long":"id,tag,value""#, r#""label_values":"-1=1""#, r#""encoding":"windows-1251""#],
    );
    assert!(!record.contains("list_separator") && !record.contains("sheet"));
}

#[test]
fn what_would_not_fit_in_memory_is_refused_at_once() {
    let sandbox = Sandbox::new();
    let rows: String = (0..20_000).map(|row| format!("5,tag{row}\n")).collect();
    sandbox.write("tags.csv", format!("x,tags\n{rows}"));
    let strings: String = (0..2000).map(|number| format!("@attribute a{number} string\n")).collect();
    let rows = "{}\n".repeat(60_000);
    sandbox.write("empty.arff", format!("@relation r\n{strings}@attribute y {{0,1}}\n@data\n{rows}"));
    for command in [
        "inspect empty.arff --labels y",
        "inspect tags.csv --labels list:tags",
        "data synth -o big.csv --rows 3000000 --features 1000",
    ] {
        let output = sandbox.command(command).env("DEMUR_MEMORY_MIB", "100").output().unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{command}");
        assert_says(&String::from_utf8_lossy(&output.stderr), &["need about", "only 100 MiB are free"]);
    }
}

#[test]
fn a_very_long_name_sticks_out_of_a_printed_table() {
    let (sandbox, name) = (Sandbox::new(), "a".repeat(70_000));
    sandbox.write("tags.csv", format!("x,tags\n1,{name}\n2,sea\n"));
    let text = sandbox.ok("inspect tags.csv --labels list:tags");
    assert!(text.contains(&name));
    assert!(text.lines().find(|line| line.starts_with("sea")).unwrap().len() < 200);
}

#[test]
fn convert_keeps_a_dialect_and_leaves_a_header_out_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "x;a;b\n0,5;1;0\n");
    assert_eq!(sandbox.ok("convert a.csv - --labels a,b --same-dialect"), sandbox.read("a.csv"));
    assert_says(&sandbox.expect(0, "convert a.csv a.svm --labels a,b").1, &["scikit-learn", "--no-header"]);
    sandbox.ok("convert a.csv a.svm --labels a,b --no-header");
    assert_eq!(sandbox.read("a.svm"), "0 1:0.5\n");
}

#[test]
fn predictions_meet_their_truth_or_say_what_was_left_out() {
    let sandbox = with_samples();
    let warnings = |command: &str| sandbox.expect(0, command).1;
    let extra = "tags.csv --truth truth-extra.csv --labels list:label";
    assert_says(&warnings(&format!("evaluate {extra}")), &["\"refund\" (3 rows)"]);
    assert_says(&warnings(&format!("tune {extra} --row-budget 1")), &["never names \"refund\""]);
    assert_flawless(&sandbox, "truth-list.csv --truth tags.csv --labels list:label");

    let audited = "evaluate tags.csv --truth audited.csv";
    assert_eq!(json(&sandbox, audited)["label_error"], 0.25);
    assert_says(&warnings(audited), &["2 of the 4 rows"]);

    sandbox.ok(&format!("decide top-k.txt {HAMMING} -o out.csv"));
    assert_flawless(&sandbox, "out.csv --truth top-k-truth.svm");
    assert_says(&warnings("tune prefixed.csv --truth tags.csv --label-budget 20%"), &["prefix"]);
    let two = json(
        &sandbox,
        "tune three-labels.csv --truth three-truth.csv --labels billing,login --row-budget 50%",
    );
    assert_eq!(two["labels"], serde_json::json!(["billing", "login"]));

    sandbox.ok("run pair.toml");
    let pair = "tune results/pair/probabilities/p/br+lr.parquet --truth pair-test.csv --row-budget 1";
    assert_eq!(json(&sandbox, pair)["rows"], 2);
}

#[test]
fn odd_probabilities_are_decided_or_pointed_out() {
    let sandbox = with_samples();
    let warnings = |input: &str| sandbox.expect(0, &format!("decide {input} {HAMMING}")).1;
    sandbox.write("best.jsonl", "{\"label\":\"a\",\"score\":0.95}\n{\"label\":\"b\",\"score\":0.9}\n");
    for (input, advice) in [("long.csv", "--long id,label,score"), ("best.jsonl", "--labels score")] {
        assert_says(&sandbox.fails(&format!("decide {input} {HAMMING}")), &[advice]);
    }
    assert_eq!(decisions(&sandbox, "best.jsonl --labels score"), ["label,score", "a,1", "b,1"]);
    sandbox.write("birds.csv", "file,bird,p\na,wren,0.9\na,owl,0.1\nb,wren,0.2\nb,owl,0.8\n");
    assert_says(&warnings("birds.csv"), &["--long file,bird,p"]);
    assert_eq!(decisions(&sandbox, "probs.arff"), ["billing,login", "1,0", "0,1"]);
    assert_eq!(decisions(&sandbox, "just-over-one.csv")[1], "t1,1,0");
    assert_eq!(warnings("just-over-one.csv").matches("warning").count(), 1);

    sandbox.ok("fit svm-two-rows.csv --labels y --learner br+svm -o m");
    let scores = sandbox.ok("predict m svm-two-rows.csv --probabilities");
    let scores: Vec<f64> = scores.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert!(scores[1] >= scores[0], "{scores:?}");
}
