//! No command destroys a person's answers, or merges them into other decisions than they were given for.

use std::io::Write;
use std::process::Stdio;

use super::{PROBABILITIES, assert_says, sandbox};
use crate::support::Sandbox;

const DECIDE: &str = "decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv";

/// A folder with decisions and their sheet, and that sheet's text with an answer in it.
fn answered() -> (Sandbox, String) {
    let sandbox = sandbox();
    sandbox.ok(DECIDE);
    let filled = sandbox.read("s.csv").replace("(40%),,,", "(40%),,no,");
    assert_ne!(filled, sandbox.read("s.csv"));
    (sandbox, filled)
}

#[test]
fn a_sheet_that_is_not_as_demur_wrote_it_is_never_replaced() {
    let (sandbox, filled) = answered();
    let blank = sandbox.read("s.csv");
    for changed in [
        filled.clone().into_bytes(),
        filled.replace("demur_suggests", "guess").into(),
        filled.replace("tree,blanks", "sea,blanks").into(),
        blank.replacen('\n', ",c.jpg is a lake\n", 2).into(),
        b"\xff\xfe not even text".into(),
    ] {
        sandbox.write("s.csv", &changed);
        assert_says(&sandbox.fails(DECIDE), &["s.csv", "may hold a reviewer's answers"]);
        assert_eq!(std::fs::read(sandbox.path("s.csv")).unwrap(), changed);
    }
}

#[test]
fn any_other_output_keeps_the_file_in_its_way() {
    let (sandbox, filled) = answered();
    sandbox.write("a.csv", "photo,sea\nc.jpg,1\n");
    sandbox.write("y.csv", "photo,sea,sunset,tree\n007,1,0,0\nb.jpg,0,1,1\nc.jpg,1,0,1\n");
    let commands = [
        "decide p.csv --cost 0.2 -o",
        "decide p.csv --cost 0.2 --review-queue",
        "merge d.csv a.csv -o",
        "calibrate p.csv --truth y.csv --method platt -o",
        "fit demo --learner br+lr -o",
        "convert demo",
        "data synth --rows 5 -o",
    ];
    for (number, command) in (1..).zip(commands) {
        sandbox.write("mine.csv", &filled);
        let kept = format!("mine.changed-{number}.csv");
        assert_says(&sandbox.expect(0, &format!("{command} mine.csv")).1, &[&kept]);
        assert_eq!(sandbox.read(&kept), filled, "{command}");
    }
    sandbox.write("mine.toml", &filled);
    sandbox.ok("tune p.csv --truth y.csv --label-budget 0.5 -o mine.toml");
    assert_eq!(sandbox.read("mine.changed-1.toml"), filled);
}

#[test]
fn demurs_own_outputs_are_replaced_without_a_word() {
    let sandbox = sandbox();
    for cost in ["0.2", "0.1", "0.3"] {
        let decide =
            format!("decide p.csv --cost {cost} -o d.parquet --review-queue q.csv --review-sheet s.xlsx");
        assert!(!sandbox.expect(0, &decide).1.contains("warning"));
    }
}

#[test]
fn a_second_merge_keeps_the_answers_of_the_first() {
    let (sandbox, filled) = answered();
    sandbox.write("s.csv", filled);
    sandbox.write("a.csv", "photo,sea\nc.jpg,1\n");
    for _ in 0..2 {
        assert!(!sandbox.expect(0, "merge d.csv s.csv -o merged.csv").1.contains("warning"));
    }
    let merged = sandbox.read("merged.csv");
    sandbox.ok("merge d.csv a.csv -o merged.csv");
    assert_eq!(sandbox.read("merged.changed-1.csv"), merged);
}

#[test]
fn a_sheet_that_is_saved_while_decide_runs_is_kept() {
    let (sandbox, filled) = answered();
    let before = sandbox.read("d.csv");
    let mut command = sandbox.command("decide - --cost 0.1 -o d.csv --review-sheet s.csv");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(PROBABILITIES.as_bytes()).unwrap();
    // A full pipe blocks, so once this much is written the sheet has been looked at for the first time.
    input.write_all("z.jpg,0,0,0\n".repeat(1_000_000).as_bytes()).unwrap();
    sandbox.write("s.csv", &filled);
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!([sandbox.read("s.csv"), sandbox.read("d.csv")], [filled, before]);
}

#[test]
fn a_sheet_merges_only_into_its_own_decisions() {
    let (sandbox, filled) = answered();
    // A sheet of release 0.2.0 has no check in its lines.
    let unchecked: String =
        filled.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect();
    sandbox.write("tuesday.csv", "photo,sea,sunset,tree\n007,0.5,0.9,0\nb.jpg,0.5,0.9,0\nc.jpg,0.5,0.9,0\n");
    sandbox.ok("decide tuesday.csv --cost 0.2 -o other-day.csv");
    sandbox.ok("decide p.csv --cost 0.05 -o other-cost.csv");
    for sheet in [filled, unchecked] {
        sandbox.write("s.csv", sheet);
        assert_says(&sandbox.ok("merge d.csv s.csv"), &["007,1,0,0,demur,reviewer,demur"]);
        for other in ["other-day.csv", "other-cost.csv"] {
            assert_says(&sandbox.fails(&format!("merge {other} s.csv")), &["written for other decisions"]);
        }
    }
    sandbox.write("own.csv", "photo,sunset\n007,no\n");
    sandbox.ok("merge other-day.csv own.csv");
}

#[test]
fn merging_copies_the_datas_cells_as_they_are() {
    let (sandbox, filled) = answered();
    sandbox.write("s.csv", filled);
    sandbox
        .write("data.csv", "photo,zip,account\n007,00501,9007199254740993\nb.jpg,10001,2\nc.jpg,10002,3\n");
    for flags in ["", "--nominal zip,account"] {
        assert_says(
            &sandbox.ok(&format!("merge d.csv s.csv --data data.csv {flags}")),
            &["007,00501,9007199254740993,"],
        );
    }
}
