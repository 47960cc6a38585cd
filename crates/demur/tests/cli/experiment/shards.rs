//! A shard loads only the data that it needs, and still trains the jobs that the whole plan deals it.

use std::collections::BTreeSet;

use crate::support::{Sandbox, assert_says};

fn stored(sandbox: &Sandbox, run: &str) -> BTreeSet<String> {
    let entries = sandbox.path(&format!("{run}/store")).read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Small sets that differ, so that no two share a job.
fn with_sets(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, name) in names.iter().enumerate() {
        sandbox.ok(&format!("data synth -o {name} --rows 12 --features 2 --labels 2 --seed {seed}"));
    }
    sandbox
}

#[test]
fn shards_train_every_nth_job_of_the_whole_plan() {
    let files = ["a.arff", "b.arff", "b-test.arff", "c.arff", "data/pair/train.arff", "data/pair/test.arff"];
    let sandbox = with_sets(&[&files[..], &["data/own/own.arff", "data/within/x.arff"]].concat());
    sandbox.write("folds.txt", "0\n1\n2\n".repeat(4));
    let config = r#"
datasets = [
    "a.arff",
    { path = "absent.arff", optional = true },
    { path = "b.arff", test = "b-test.arff" },
    { path = "c.arff", fold_file = "folds.txt" },
    "pair",
    { name = "within", file = "x.arff" },
    "own",
]
learners = [{ name = "br+lr", datasets = ["a", "b", "c", "own"] }, { name = "credal", s = [1, 2] }]
noise = ["none", { kind = "missing", rate = 0.2 }]
losses = ["hamming"]
validation = { folds = 2, repeats = 2 }
report = { figures = false }
"#;
    sandbox.write("c.toml", config);
    sandbox.ok("run c.toml --out whole");
    let record: serde_json::Value = serde_json::from_str(&sandbox.read("whole/run.json")).unwrap();
    let jobs = record["jobs"].as_array().unwrap();
    let names: Vec<_> = jobs.iter().map(|job| format!("{}.job", job["key"].as_str().unwrap())).collect();
    assert_eq!(names.len(), 16 + 4 + 12 + 2 + 8 + 16);

    for (number, count) in [(1, 1), (2, 3), (5, 7), (20, 23), (33, 40), (58, 60), (59, 60)] {
        let run = format!("part-{number}");
        sandbox.ok(&format!("run c.toml --out {run} --shard {number}/{count}"));
        let expected = names.iter().skip(number - 1).step_by(count).cloned().collect();
        assert_eq!(stored(&sandbox, &run), expected, "{number}/{count}");
    }
}

#[cfg(unix)]
#[test]
fn the_gathering_job_trains_what_is_left_one_data_set_at_a_time() {
    let sandbox = with_sets(&["a.arff", "b.arff"]);
    let config = "datasets = ['a.arff', 'b.arff']\nlearners = ['br+lr']\nlosses = ['hamming']";
    sandbox
        .write("c.toml", format!("{config}\nvalidation = {{ folds = 2 }}\nreport = {{ figures = false }}"));
    sandbox.ok("slurm c.toml --out run");
    let output = std::process::Command::new("sh").arg(sandbox.path("run/slurm/gather.sh")).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(log.matches("0 in the store, 2 to train").count(), 2, "{log}");
    assert!(output.status.success() && log.contains("4 in the store, 0 to train"), "{log}");
}

#[test]
fn a_shard_opens_no_data_set_of_which_it_has_no_job() {
    let sandbox = with_sets(&["b.arff"]);
    for broken in ["a.arff", "data/c/c.arff"] {
        sandbox.write(broken, "@relation broken\n@attribute\n");
    }
    let config = "datasets = ['a.arff', 'b.arff', 'c']\nlearners = ['br+lr']\nvalidation = { folds = 2 }";
    sandbox.write("c.toml", config);
    assert_says(&sandbox.expect(0, "run c.toml --shard 3/8").1, &["0 in the store, 1 to train"]);
    assert_says(&sandbox.expect(0, "run c.toml --shard 7/8").1, &["0 jobs"]);
    assert_says(&sandbox.fails("run c.toml --shard 2/8"), &["a.arff"]);
    assert_says(&sandbox.fails("run c.toml --shard 5/8"), &["c.arff"]);

    sandbox.write("c.toml", "datasets = [{ path = 'absent.arff', optional = true }]\nlearners = ['br+lr']");
    assert_says(&sandbox.fails("run c.toml --shard 1/2"), &["none of the data sets could be had"]);
}
