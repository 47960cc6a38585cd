//! What version 0.1.0 promised of the commands: its flags, and the results that it left in `commands-format-1`.
//!
//! Later versions may add columns, keys and files, so whatever the release wrote is looked up by its name.

use std::path::{Path, PathBuf};

use demur_data::Frame;
use serde_json::Value;

use crate::support::{Sandbox, assert_says};

/// For numbers that are worked out from given probabilities.
const SCORED: f64 = 1e-12;
/// For numbers that come from training, whose last digits depend on the processor.
const TRAINED: f64 = 1e-6;

/// Keys of `run.json` that tell of the occasion, not of the results. They must keep their types.
const OCCASIONAL: [&str; 4] = ["demur", "platform", "timings", "seconds"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/commands-format-1").join(name)
}

/// The lines of a fixture, less its comments.
fn lines(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
}

/// The names of the files in one of the fixture's folders.
fn files(folder: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fixture(folder).read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    assert!(!names.is_empty(), "{folder}");
    names
}

fn copy(folder: &str, sandbox: &Sandbox, to: &str) {
    for name in files(folder) {
        sandbox.write(&format!("{to}/{name}"), std::fs::read(fixture(folder).join(&name)).unwrap());
    }
}

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    copy("given", &sandbox, ".");
    sandbox
}

/// Holds each file that the release wrote to `folder` against the sandbox's file of that name.
fn assert_same_files(sandbox: &Sandbox, folder: &str, tolerance: f64) {
    for name in files(&format!("expected/{folder}")) {
        let name = format!("{folder}/{name}");
        let then = format!("expected/{name}");
        if name.ends_with(".csv") {
            assert_same_table(&sandbox.path(&name), &fixture(&then), tolerance);
        } else if name.ends_with(".json") {
            let now = serde_json::from_str(&sandbox.read(&name)).unwrap();
            let then = serde_json::from_slice(&std::fs::read(fixture(&then)).unwrap()).unwrap();
            assert_same_json(&now, &then, &name, Some(tolerance));
        } else {
            // A policy may gain no key, since the release refuses those that it does not know.
            let now = sandbox.read(&name);
            let now: Vec<_> = now.lines().filter(|line| !line.starts_with('#')).collect();
            assert_eq!(now, lines(&then), "{name}");
        }
    }
}

fn is_close(now: f64, then: f64, tolerance: f64) -> bool {
    (now - then).abs() <= tolerance * then.abs().max(1.0)
}

fn assert_same_table(now: &Path, then: &Path, tolerance: f64) {
    let file = then.display();
    let (now, then) = (Frame::read(now).unwrap(), Frame::read(then).unwrap());
    assert_eq!(now.rows(), then.rows(), "the rows of {file}");
    for column in then.names() {
        let cells = now.texts(column).unwrap_or_else(|error| panic!("{file}: {error}"));
        for (row, (now, then)) in cells.iter().zip(then.texts(column).unwrap()).enumerate() {
            let close = match (now.parse(), then.parse()) {
                (Ok(now), Ok(then)) => is_close(now, then, tolerance),
                _ => false,
            };
            assert!(close || *now == then, "{file}, row {row}: {column} is {now:?}, and was {then:?}");
        }
    }
}

/// Without a tolerance, only the keys and the types of their values are compared.
fn assert_same_json(now: &Value, then: &Value, place: &str, tolerance: Option<f64>) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now.get(key).unwrap_or_else(|| panic!("{place} has lost the key {key}"));
                let tolerance = if OCCASIONAL.contains(&key.as_str()) { None } else { tolerance };
                if key == "warnings" {
                    // Their wording is free, but they stay a list of sentences.
                    assert!(now.as_array().unwrap().iter().all(Value::is_string), "{place}: {now}");
                } else {
                    assert_same_json(now, then, &format!("{place}.{key}"), tolerance);
                }
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "the length of {place}");
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_same_json(now, then, &format!("{place}[{index}]"), tolerance);
            }
        }
        (Value::Number(now), Value::Number(then)) => {
            let (a, b) = (now.as_f64().unwrap(), then.as_f64().unwrap());
            let close = tolerance.is_none_or(|tolerance| is_close(a, b, tolerance));
            // A typed reader refuses 3.0 where it expects 3.
            assert!(close && (then.is_f64() || !now.is_f64()), "{place} is {now}, and was {then}");
        }
        (Value::String(_), Value::String(_)) if tolerance.is_none() => {}
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn released_commands_write_what_they_wrote() {
    let sandbox = with_inputs();
    for line in lines("commands.txt") {
        let status = i32::from(line.starts_with('!'));
        let line = line.trim_start_matches('!');
        match line.split_once(" > ") {
            Some((arguments, file)) => sandbox.write(file, sandbox.expect(status, arguments).0),
            None => drop(sandbox.expect(status, line)),
        }
    }
    // The tuned policies are the released ones, so the decisions made with them are also those of old files.
    assert_same_files(&sandbox, ".", SCORED);
}

#[test]
fn a_released_store_trains_nothing_and_gives_the_same_tables() {
    let sandbox = with_inputs();
    for run in ["learners", "numbers", "noise", "losses"] {
        copy("store", &sandbox, &format!("{run}/store"));
        let (_, notes) = sandbox.expect(0, &format!("run {run}.toml --out {run}"));
        assert_says(&notes, &[" in the store, 0 to train"]);
        assert_same_files(&sandbox, run, SCORED);
    }
}

/// `numbers.toml` is left out: with its extreme options the solvers' results depend on rounding.
#[test]
fn released_configs_train_to_the_same_tables() {
    let sandbox = with_inputs();
    for run in ["learners", "noise", "losses"] {
        sandbox.ok(&format!("run {run}.toml --out {run}"));
        assert_same_files(&sandbox, run, TRAINED);
    }
}

#[test]
fn every_released_flag_is_still_there() {
    let sandbox = Sandbox::new();
    for line in lines("flags.txt") {
        let (command, flags) = line.split_once(": ").unwrap();
        let help = sandbox.ok(&format!("{command} --help"));
        // The help's `-o, --output <FILE>` is the fixture's `-o,--output=`.
        let mut listed = Vec::new();
        for line in help.lines().map(str::trim).filter(|line| line.starts_with('-')) {
            let line = line.replace(", --", ",--").replace(" [<", "[=] ").replace(" <", "= ");
            listed.extend(line.split(' ').next().map(String::from));
        }
        for flag in flags.split(' ') {
            // A flag may gain a short form.
            let is_listed = listed.iter().any(|now| now == flag || now.ends_with(&format!(",{flag}")));
            assert!(is_listed, "demur {command} has lost {flag}");
        }
    }
}
