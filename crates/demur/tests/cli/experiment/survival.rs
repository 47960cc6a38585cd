//! However a run is split, stopped or damaged, it ends with the same tables.

use std::path::PathBuf;
use std::process::Stdio;

use super::{QUICK, assert_says, rows, tables, with_config};
use crate::support::Sandbox;

const EVERY_KIND: &str = "datasets = [{ path = 'd.csv', labels = 'last:4' }]
learners = ['br+lr', 'br+svm', { name = 'ecc+lr', chains = 4 }, { name = 'ecc+svm', chains = 2, kernel = 'linear' }, 'credal']
losses = ['hamming', 'rank', 'f1']
noise = ['none', { kind = 'missing', rate = 0.3 }]";
const SMALL: &str =
    "datasets = [{ path = 'd.csv', labels = 'last:4' }]\nlearners = ['br+lr']\nlosses = ['hamming']";

fn prepared(head: &str) -> Sandbox {
    let sandbox = with_config(head);
    sandbox.ok("data synth --rows 150 --labels 4 -o d.csv");
    sandbox
}

fn stored(sandbox: &Sandbox, run: &str) -> Vec<PathBuf> {
    let entries = sandbox.path(run).join("store").read_dir().into_iter().flatten();
    let mut jobs: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|kind| kind == "job"))
        .collect();
    jobs.sort();
    jobs
}

#[test]
fn threads_shards_kills_and_rivals_change_no_byte() {
    let sandbox = prepared(EVERY_KIND);
    let spawn =
        |arguments| sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    sandbox.ok("run c.toml --out one --threads 1");
    sandbox.ok("run c.toml --out two --threads 2");

    for shard in [3, 1, 2] {
        sandbox.ok(&format!("run c.toml --out shards --threads 3 --shard {shard}/3"));
    }
    assert_says(&sandbox.expect(0, "run c.toml --out shards").1, &["30 in the store, 0 to train"]);

    let mut doomed = spawn("run c.toml --out killed --threads 1");
    while stored(&sandbox, "killed").len() < 2 && doomed.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    doomed.kill().unwrap();
    doomed.wait().unwrap();
    let kept = stored(&sandbox, "killed").len();
    assert_says(&sandbox.expect(0, "run c.toml --out killed").1, &[&format!(": {kept} in the store")]);

    for mut rival in [spawn("run c.toml --out rivals"), spawn("run c.toml --out rivals")] {
        assert!(rival.wait().unwrap().success());
    }

    let expected = tables(&sandbox.path("one"));
    for run in ["two", "shards", "killed", "rivals"] {
        assert!(tables(&sandbox.path(run)) == expected, "{run}");
    }
}

#[test]
fn only_what_determines_a_job_trains_it_again() {
    let sandbox = prepared(SMALL);
    let trains = |head: String, count: usize| {
        sandbox.write("c.toml", format!("{head}{QUICK}"));
        assert_says(&sandbox.expect(0, "run c.toml").1, &[&format!(", {count} to train")]);
    };
    trains(SMALL.into(), 3);
    trains(
        SMALL.replace("'hamming'", "{ measure = 'jaccard', sep_costs = [0.03] }") + "\npenalties = ['par']",
        0,
    );
    assert!(rows(sandbox.path("results/c/summary.csv")).iter().all(|row| row.text("loss") == "jaccard"));
    trains(SMALL.replace("'br+lr'", "{ name = 'renamed', method = 'br', c = 1.0 }"), 0);
    assert!(!sandbox.path("results/c/probabilities/d/br+lr.parquet").exists());
    trains(SMALL.replace("'br+lr'", "{ name = 'br+lr', c = 2 }"), 3);
    trains(format!("{SMALL}\nseed = 1"), 3);
    trains(format!("{SMALL}\nnoise = ['none', {{ kind = 'reversing', rate = 0.1 }}]"), 3);

    let mut data = sandbox.read("d.csv").trim_end().to_owned();
    let last = data.pop().unwrap();
    sandbox.write("d.csv", format!("{data}{}\n", u8::from(last == '0')));
    trains(SMALL.into(), 3);
}

#[test]
fn damaged_files_are_noticed_and_made_again() {
    let sandbox = prepared(SMALL);
    sandbox.ok("run c.toml");
    let (expected, jobs) = (tables(&sandbox.path("results/c")), stored(&sandbox, "results/c"));
    let mut bytes = std::fs::read(&jobs[0]).unwrap();
    std::fs::write(&jobs[1], &bytes).unwrap();
    std::fs::write(&jobs[2], &bytes[..bytes.len() / 2]).unwrap();
    bytes[100] ^= 1;
    std::fs::write(&jobs[0], &bytes).unwrap();
    assert_says(&sandbox.expect(0, "run c.toml").1, &["altered", "another job's", "truncated", "3 to train"]);
    assert!(tables(&sandbox.path("results/c")) == expected);
}

#[test]
fn a_failing_job_stops_no_other_and_is_reported() {
    let sandbox = prepared(&SMALL.replace("'br+lr'", "'br+lr', 'br+svm'"));
    sandbox.ok("run c.toml --shard 1/6");
    // A folder in the place of the first job's file makes that one write fail, as a full disk would.
    let blocked = stored(&sandbox, "results/c").remove(0);
    std::fs::remove_file(&blocked).unwrap();
    std::fs::create_dir(&blocked).unwrap();

    assert_says(&sandbox.fails("run c.toml"), &["failed: d, br+lr, fold 0", "1 job failed"]);
    assert!(rows(sandbox.path("results/c/summary.csv")).iter().all(|row| row.text("learner") == "br+svm"));
    assert_says(&sandbox.read("results/c/report.html"), &["failed", "d, br+lr, fold 0"]);

    std::fs::remove_dir(&blocked).unwrap();
    assert_says(&sandbox.expect(0, "run c.toml").1, &["5 in the store, 1 to train"]);
    assert!(!sandbox.read("results/c/report.html").contains("d, br+lr, fold 0"));
}

#[test]
fn the_users_files_are_never_touched() {
    let sandbox = prepared(SMALL);
    sandbox.write("out/summary.csv", "mine");
    assert_says(&sandbox.fails("run c.toml --out out"), &["summary.csv: it exists and demur did not"]);
    assert_eq!(sandbox.read("out/summary.csv"), "mine");
    assert!(stored(&sandbox, "out").is_empty());

    let mine = ["out/notes.txt", "out/tables/mine.md", "out/store/mine.job", "out/probabilities/d/mine.csv"];
    std::fs::remove_file(sandbox.path("out/summary.csv")).unwrap();
    mine.iter().for_each(|name| sandbox.write(name, "mine"));
    sandbox.ok("run c.toml --out out");
    sandbox.write("out/summary.csv", "edited");
    assert_says(&sandbox.expect(0, "run c.toml --out out").1, &["summary.changed-1.csv"]);
    assert_eq!(sandbox.read("out/summary.changed-1.csv"), "edited");
    assert!(mine.iter().all(|name| sandbox.read(name) == "mine"));
}

#[test]
fn no_command_replaces_its_own_input() {
    let sandbox = prepared(SMALL);
    sandbox.ok("run c.toml");
    let own = "results/c/probabilities/d/br+lr.parquet";
    sandbox.write("costs.csv", "label,false_positive\ny1,2\n");
    let commands = [
        "split c.toml -o d.csv".to_owned(),
        "split c.toml -o ./c.toml".to_owned(),
        format!("decide {own} --loss hamming --cost 0.2 --label-costs costs.csv -o costs.csv"),
        format!("tune {own} --truth c.toml --label-budget 0.1 -o c.toml"),
        "convert d.csv d.csv".to_owned(),
    ];
    for command in commands {
        let output = sandbox.command(&command).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stderr), &["would replace an input"]);
    }
    sandbox.write("c.toml", SMALL.replace("'br+lr'", &format!("{{ probabilities = '{own}' }}")) + QUICK);
    assert_says(&sandbox.fails("run c.toml"), &["line 2", "copy it elsewhere"]);
    assert!(sandbox.path(own).exists());
}

#[test]
fn a_report_that_cannot_be_written_leaves_no_old_one() {
    let sandbox = prepared(SMALL);
    sandbox.ok("run c.toml");
    sandbox.write("results/c/tables/curves-f1.md", "mine");
    sandbox.write("c.toml", SMALL.replace("hamming", "f1") + QUICK);
    assert_says(&sandbox.fails("run c.toml"), &["curves-f1.md: it exists"]);
    assert!(!sandbox.path("results/c/report.html").exists());
}

/// The folder was written by version 0.1.0, and is never to be made again.
#[test]
fn a_run_folder_of_format_1_still_resumes_and_reports() {
    let (sandbox, fixture) =
        (Sandbox::new(), PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/run-format-1"));
    let mut folders = vec![fixture.clone()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            match std::fs::read(&path) {
                Ok(bytes) => sandbox.write(path.strip_prefix(&fixture).unwrap().to_str().unwrap(), bytes),
                Err(_) => folders.push(path),
            }
        }
    }
    let before = rows(sandbox.path("run/summary.csv"));
    sandbox.ok("report run --out again");
    let (_, message) = sandbox.expect(0, "run config.toml --out run");
    assert_says(&message, &["4 in the store, 0 to train"]);
    assert!(!message.contains("warning"), "{message}");
    let after = rows(sandbox.path("run/summary.csv"));
    assert_eq!(after.len(), before.len());
    for (after, before) in after.iter().zip(&before) {
        assert!((after.number("generalised_loss") - before.number("generalised_loss")).abs() < 1e-12);
    }
}
