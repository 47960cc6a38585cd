//! `decide`, `evaluate` and `tune`.

mod answers;
mod audit;
mod bad_probabilities;
mod calibrate;
mod capacity;
mod certificate;
mod check;
mod decide;
mod evaluate;
mod guarantees;
mod history;
mod lists;
mod matching;
mod merge;
mod policies;
mod sheet;
mod synthetic;
mod truths;
mod tune;
mod workbook;

use std::io::Write;
use std::process::Stdio;

use crate::support::{Sandbox, assert_says};

const PROBABILITIES: &str =
    "photo,sea,sunset,tree\n007,0.95,0.4,0.1\nb.jpg,0.02,0.85,0.7\nc.jpg,0.5,0.25,1\n";
const HAMMING: &str = "--loss hamming --penalty sep --cost 0.2";
/// What `HAMMING` makes of `PROBABILITIES`: a label is left out if min(p, 1 − p) is above the cost.
const DECISIONS: &str = "photo,sea,sunset,tree,abstained,expected_loss\n007,1,?,0,1,0.35\nb.jpg,0,1,?,1,0.37\nc.jpg,?,?,1,2,0.4\n";

/// A folder with `PROBABILITIES` in p.csv.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", PROBABILITIES);
    sandbox
}

/// Standard output of a run that gets `input` on standard input, and must succeed.
fn piped(sandbox: &Sandbox, arguments: &str, input: &str) -> String {
    let mut command = sandbox.command(arguments);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "demur {arguments}");
    String::from_utf8(output.stdout).unwrap()
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}
