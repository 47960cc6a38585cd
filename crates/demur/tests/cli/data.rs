//! `inspect`, `convert` and `data`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;

const TICKETS: &str =
    "ticket,words,channel,urgent,=billing\n007,120,mail,1,0\n008,,phone,1,\n009,-5,mail,0,1\n";
const COLUMNS: &str = "--labels last:2 --id ticket";

fn with_tickets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tickets.csv", TICKETS);
    sandbox
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let plain = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(parts.iter().all(|part| plain.contains(part)), "{parts:?} not in:\n{text}");
}

#[test]
fn inspect_describes_for_people_and_for_programs() {
    let sandbox = with_tickets();
    let (text, warnings) = sandbox.expect(0, &format!("inspect tickets.csv {COLUMNS}"));
    assert_has(&text, &["rows 3", "2: 1 numeric, 1 nominal", "cardinality 1.000", "urgent 2 66.7% 0"]);
    assert_has(&warnings, &["warning:", "too rare for 10 folds"]);

    let report: Value =
        serde_json::from_str(&sandbox.ok(&format!("inspect tickets.csv {COLUMNS} --json"))).unwrap();
    let expected = json!({
        "rows": 3, "features": 2, "cardinality": 1.0, "density": 0.5,
        "labels": [{"name": "urgent", "positives": 2, "missing": 0}, {"name": "=billing", "positives": 1, "missing": 1}],
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&report[key], value, "{key}"));
}

#[test]
fn bad_files_fail_with_1_and_bad_flags_with_2() {
    let sandbox = with_tickets();
    assert_has(&sandbox.fails("inspect tickets.csv"), &["tickets.csv", "--labels last:N"]);
    assert_has(&sandbox.fails("inspect tickets.csv --labels last:3"), &["line 2, column \"channel\""]);
    assert_has(&sandbox.fails("inspect absent.arff"), &["absent.arff", "no such file"]);
    for wrong in [
        "inspect tickets.csv --labels last:0",
        "inspect tickets.csv --decimal dot",
        "convert demo demo.npy",
        "convert tickets.csv ./tickets.csv --labels last:2",
        "data synth --rows 0",
        "data fetch",
    ] {
        assert_has(&sandbox.expect(2, wrong).1, &["error:"]);
    }
    assert_eq!(sandbox.read("tickets.csv"), TICKETS);
}

#[test]
fn convert_goes_round_all_formats_and_says_what_it_drops() {
    let sandbox = with_tickets();
    sandbox.ok(&format!("convert tickets.csv a.arff {COLUMNS}"));
    assert_has(&sandbox.read("a.xml"), &["<label name=\"=billing\"/>"]);
    sandbox.ok("convert a.arff b.parquet");
    sandbox.ok(&format!("convert b.parquet c.tsv.gz {COLUMNS}"));
    assert_eq!(sandbox.ok(&format!("convert c.tsv.gz - {COLUMNS}")), TICKETS.replace('=', "'="));

    let (_, notes) = sandbox.expect(0, "convert a.arff d.svm");
    assert_has(
        &notes,
        &["no names", "\"ticket\" are dropped", "\"channel\" become", "missing labels (1 in all)"],
    );
    assert_eq!(sandbox.read("d.svm"), "0 1:120 2:0\n0 1:NaN 2:1\n1 1:-5\n");
}

#[test]
fn every_format_is_read_from_standard_input() {
    let sandbox = Sandbox::new();
    for file in ["a.arff", "b.csv.gz", "c.parquet", "d.svm"] {
        sandbox.ok(&format!("data synth --rows 40 -o {file}"));
        let mut command = sandbox.command("inspect - --labels last:6 --json");
        let output = command.stdin(std::fs::File::open(sandbox.path(file)).unwrap()).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&report["rows"], &report["features"]), (&json!(40), &json!(12)), "{file}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("data synth --rows 3000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert_eq!((status.code(), String::from_utf8(stderr).unwrap().as_str()), (Some(0), ""));
}

#[test]
fn synthetic_data_is_seeded_and_called_synthetic() {
    let sandbox = Sandbox::new();
    let demo = sandbox.ok("convert demo -");
    assert!(sandbox.ok("data synth") == demo && sandbox.ok("data synth --seed 1") != demo);
    sandbox.ok("data synth -o data/own/own.arff --rows 50 --features 300 --labels 4 --density 0.1");
    assert_has(
        &sandbox.ok("inspect own"),
        &["own (synthetic)", "rows 50", "300, numeric; sparse", "labels 4"],
    );
}

#[test]
fn the_catalogue_is_listed_and_offline_says_where_files_go() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/yeast/yeast.arff", "");
    assert_has(&sandbox.ok("data list --data-dir elsewhere"), &["yeast yes Elisseeff", "scene no Boutell"]);
    let place = sandbox.path("data").join("scene").join("scene.arff");
    for command in ["data fetch scene", "inspect scene"] {
        assert_has(&sandbox.fails(command), &["https://", &format!("/scene.arff as {}", place.display())]);
    }
    assert_has(&sandbox.fails("data fetch sene"), &["did you mean scene?"]);
}

/// Runs demur with a server on loopback, which serves `folder`, as its only source.
fn with_mirror(sandbox: &Sandbox, folder: PathBuf, arguments: &str) -> (Option<i32>, String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = sandbox.command(arguments);
    command
        .env("DEMUR_MIRROR", format!("http://{}/", listener.local_addr().unwrap()))
        .env("DEMUR_OFFLINE", "0");
    for proxy in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"] {
        command.env_remove(proxy).env_remove(proxy.to_lowercase());
    }
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let body = std::fs::read(folder.join(&head[0].split(' ').nth(1).unwrap()[1..])).unwrap();
            _ = client.write_all(&[b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", &body[..]].concat());
        }
    });
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn a_download_with_the_wrong_checksum_is_not_kept() {
    let sandbox = Sandbox::new();
    // The right length.
    sandbox.write("mirror/emotions/emotions.xml", "x".repeat(323));
    let (status, _, message) = with_mirror(&sandbox, sandbox.path("mirror"), "data fetch emotions");
    assert_eq!(status, Some(1));
    assert_has(&message, &["Downloading emotions.xml", "its checksum is", "To get it by hand"]);
    assert_eq!(sandbox.path("data/emotions").read_dir().unwrap().count(), 0);
}

#[test]
fn banking_is_converted_once_its_folds_have_all_their_rows() {
    let sandbox = Sandbox::new();
    // Made-up examples in the layout of NLU++, which leaves out the keys that would be empty.
    let write = |folder: &str, fold: usize, rows: usize| {
        let tagged = r#"{ "text": "pay \u00a37, now", "intents": ["b", "a"], "slots": { "x": { "span": [0, 1] } } }, "#;
        let examples = format!(r#"[{}{{ "text": "hello" }}]"#, tagged.repeat(rows - 1));
        sandbox.write(&format!("{folder}/banking/fold{fold}.json"), examples);
    };
    (0..20).for_each(|fold| write("mirror", fold, if fold == 0 { 150 } else { 100 }));
    let (status, _, message) = with_mirror(&sandbox, sandbox.path("mirror"), "data fetch banking");
    assert!(status == Some(1) && !sandbox.path("data/banking/banking-test.csv").exists(), "{message}");
    assert_has(&message, &["600 rows, and not 621"]);

    write("data", 19, 121);
    assert_has(
        &sandbox.ok("inspect banking"),
        &["1450 for training, 621 for testing", "1, text", "labels 2"],
    );
    let test = sandbox.read("data/banking/banking-test.csv");
    assert!(
        test.starts_with("id,text,tags\nb14-0,\"pay £7, now\",\"b;a\"\n")
            && test.ends_with("b19-120,hello,\"\"\n")
    );
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn a_set_is_downloaded_on_its_first_use() {
    let (sandbox, real) =
        (Sandbox::new(), std::env::var_os("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is set"));
    let (status, description, progress) = with_mirror(&sandbox, real.into(), "inspect emotions");
    assert_eq!(status, Some(0), "{progress}");
    assert_has(&progress, &["Downloading emotions.arff"]);
    assert_has(&description, &["rows 593", "cardinality 1.868", "27 distinct"]);
    assert_eq!(sandbox.ok("inspect emotions"), description);
    assert_has(&sandbox.ok("data fetch emotions"), &["emotions.arff"]);
}
