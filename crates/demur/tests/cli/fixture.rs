//! Holding today's results against those that a release left in one of the `*-format-*` folders.
//!
//! Later versions may add columns, keys and files, so whatever the release wrote is looked up by its name.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, Table};

/// For numbers that are worked out from given probabilities.
pub(crate) const SCORED: f64 = 1e-12;
/// For numbers that come from training, whose last digits depend on the processor.
pub(crate) const TRAINED: f64 = 1e-6;

/// Keys of `run.json` that tell of the occasion, not of the results. They must keep their types.
const OCCASIONAL: [&str; 4] = ["demur", "platform", "timings", "seconds"];

/// A folder with inputs in `given/` and results in `expected/`.
#[derive(Clone, Copy)]
pub(crate) struct Fixture(pub(crate) &'static str);

impl Fixture {
    fn path(self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(self.0).join(name)
    }

    /// The lines of one of its files, less the comments.
    pub(crate) fn lines(self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        text.lines().filter(|line| !line.starts_with('#')).map(String::from).collect()
    }

    /// Copies one of its folders, with all that is below it.
    pub(crate) fn copy(self, folder: &str, sandbox: &Sandbox, to: &str) {
        for entry in self.path(folder).read_dir().unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                self.copy(&format!("{folder}/{name}"), sandbox, &format!("{to}/{name}"));
            } else {
                sandbox.write(&format!("{to}/{name}"), std::fs::read(entry.path()).unwrap());
            }
        }
    }

    /// A sandbox with the inputs.
    pub(crate) fn sandbox(self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.copy("given", &sandbox, ".");
        sandbox
    }

    /// Runs the lines of `commands.txt`, which must write what is in `expected/`.
    pub(crate) fn assert_commands_agree(self, tolerance: f64) {
        let sandbox = self.sandbox();
        for line in self.lines("commands.txt") {
            let status = i32::from(line.starts_with('!'));
            let line = line.trim_start_matches('!');
            match line.split_once(" > ") {
                Some((arguments, file)) if arguments.trim().starts_with("tune") => {
                    self.tune(&sandbox, status, arguments, file)
                }
                Some((arguments, file)) => sandbox.write(file, sandbox.expect(status, arguments).0),
                None => drop(sandbox.expect(status, line)),
            }
        }
        self.assert_same_files("expected", &sandbox, ".", tolerance);
    }

    /// Runs `tune` with the flags that ask for a bare cost. A budget gives the same one as ever. A guarantee is tested in
    /// another way, so its JSON is held to its keys and their types, and the stored policy goes on to decide.
    fn tune(self, sandbox: &Sandbox, status: i32, arguments: &str, file: &str) {
        // These few rows now certify what the release refused, so the keys of a refusal take a higher confidence.
        let confidence = if status == 0 { "" } else { "--confidence 0.9999" };
        let json =
            sandbox.expect(status, &format!("{arguments} {confidence} --calibrate none --row-effort 0")).0;
        if arguments.contains("-budget") {
            return sandbox.write(file, json);
        }
        let stored = |name: &str| std::fs::read(self.path(&format!("expected/{name}")));
        let then = stored(file).unwrap();
        let [now, parsed] = [json.as_bytes(), &then].map(|text| serde_json::from_slice(text).unwrap());
        assert_same_json(&now, &parsed, file, None);
        sandbox.write(file, then);
        let policy = file.replace(".json", ".toml");
        if status == 0 {
            sandbox.write(&policy, stored(&policy).unwrap());
        }
    }

    /// Holds one of its tables against today's.
    pub(crate) fn assert_same_table(self, name: &str, now: &Path, tolerance: f64) {
        assert_same_table(now, &self.path(name), tolerance);
    }

    /// Holds each file in `folder` against the file of that name in the sandbox's `written`.
    pub(crate) fn assert_same_files(self, folder: &str, sandbox: &Sandbox, written: &str, tolerance: f64) {
        for name in file_names(&self.path(folder)) {
            let (now, then) = (format!("{written}/{name}"), format!("{folder}/{name}"));
            if name.ends_with(".csv") {
                assert_same_table(&sandbox.path(&now), &self.path(&then), tolerance);
            } else if name.ends_with(".json") {
                let json = serde_json::from_str(&sandbox.read(&now)).unwrap();
                let then = serde_json::from_slice(&std::fs::read(self.path(&then)).unwrap()).unwrap();
                assert_same_json(&json, &then, &now, Some(tolerance));
            } else {
                // A policy gains its certificate, which the release kept in comments.
                let [now, then] =
                    [sandbox.path(&now), self.path(&then)].map(|path| demur::Policy::read(path).unwrap());
                assert_eq!(rule(&now), rule(&then), "{name}");
                let targets = |policy: &demur::Policy| {
                    policy.certificate().map(|it| (it.confidence, it.targets.clone()))
                };
                assert!(targets(&then).is_some() && targets(&now) == targets(&then), "{name}");
            }
        }
    }
}

/// The names of the files in a folder, which must have some.
pub(crate) fn file_names(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    assert!(!names.is_empty(), "{}", folder.display());
    names.sort();
    names
}

/// The keys of a policy's file that decide.
fn rule(policy: &demur::Policy) -> toml::Table {
    let mut table: toml::Table = policy.to_toml().unwrap().parse().unwrap();
    table.retain(|key, _| !key.ends_with("certificate"));
    table
}

fn is_close(now: f64, then: f64, tolerance: f64) -> bool {
    (now - then).abs() <= tolerance * then.abs().max(1.0)
}

pub(crate) fn assert_same_table(now: &Path, then: &Path, tolerance: f64) {
    let file = then.display();
    let (now, then) = (Table::read(now), Table::read(then));
    assert_eq!(now.rows(), then.rows(), "the rows of {file}");
    for column in then.names() {
        let cells = now.texts(column);
        for (row, (now, then)) in cells.iter().zip(then.texts(column)).enumerate() {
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
                // The release's check had approximate bounds.
                let is_bound = place.contains("check.json") && ["lower", "upper"].contains(&key.as_str());
                let tolerance = if OCCASIONAL.contains(&key.as_str()) || is_bound { None } else { tolerance };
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
