//! What `demur slurm` asks of a stand-in for sbatch, and how a task keeps within its allocation.
//! `scripts/test-slurm.sh` uses a real Slurm.
#![cfg(unix)]

use std::process::{Command, Output};

use crate::support::{Sandbox, assert_says};

const CONFIG: &str = "datasets = ['demo']\nlearners = ['br+lr']\nlosses = ['hamming']\n";

/// A shell function that notes its arguments and the memory that it would hand on, and numbers the jobs from 41.
const SBATCH: &str = r#"
sbatch() {
    echo "$* ${SLURM_MEM_PER_CPU-}${SBATCH_ARRAY_INX-}" >>"$CALLS"
    case "$*" in *"$REFUSED") echo "sbatch: error: too many jobs" >&2 && return 1 ;; esac
    echo "$((40 + $(wc -l <"$CALLS")))$SUFFIX"
}
. run/slurm/submit.sh
"#;

fn with_config() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", CONFIG);
    sandbox
}

/// What `submit.sh` printed, and each of its calls of sbatch.
fn submit(sandbox: &Sandbox, flags: &str, variables: &[(&str, &str)]) -> (Output, Vec<String>) {
    sandbox.ok(&format!("slurm c.toml --out run {flags}"));
    sandbox.write("calls", "");
    let mut shell = Command::new("sh");
    shell.args(["-c", SBATCH]).current_dir(sandbox.path(".")).env("CALLS", sandbox.path("calls"));
    let output = shell.envs([("SUFFIX", ""), ("REFUSED", "none")]).envs(variables.to_vec()).output().unwrap();
    (output, sandbox.read("calls").lines().map(|line| line.trim().to_owned()).collect())
}

#[test]
fn an_array_of_the_users_goes_to_the_array_alone() {
    let sandbox = with_config();
    for (flags, array, shards) in [
        ("", "1-10", 10),
        ("--sbatch=--array=1-6%2", "1-6%2", 6),
        ("--sbatch=--array --sbatch=1-12:2", "1-12:2", 12),
        ("--sbatch=-a --sbatch=3,7 --shards 8", "3,7", 8),
        ("--sbatch=-a2", "2", 2),
        ("--sbatch=--arr=%2 --shards 4", "1-4%2", 4),
    ] {
        let (_, calls) = submit(&sandbox, &format!("{flags} --sbatch=--account=lab"), &[]);
        let defaults = "--parsable --ntasks=1 --cpus-per-task=1 --job-name=demur";
        let expected = [
            format!("{defaults}-train --output=train-%A-%a.log --account=lab --array={array} train.sh"),
            format!(
                "{defaults}-gather --output=gather-%j.log --account=lab --dependency=afterany:41 gather.sh"
            ),
        ];
        assert_eq!(calls, expected, "{flags}");
        assert_says(&sandbox.read("run/slurm/train.sh"), &[&format!("$SLURM_ARRAY_TASK_ID/{shards}\"")]);
    }
    for (flags, expected) in [
        ("--sbatch=--array=0-5", "count from 1"),
        ("--sbatch=--array=all", "count from 1"),
        ("--sbatch=--array=1-6 --shards 4", "the 4 shards"),
        ("--sbatch=-a", "needs a value"),
    ] {
        assert_says(&sandbox.fails(&format!("slurm c.toml {flags}")), &[expected]);
    }
}

#[test]
fn the_gathering_job_follows_the_array_to_its_cluster() {
    let (output, calls) = submit(&with_config(), "--sbatch=--clusters=east,west", &[("SUFFIX", ";west")]);
    assert!(calls[1].ends_with("east,west --clusters=west --dependency=afterany:41 gather.sh"), "{calls:?}");
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["array 41 to the cluster west, and the job 42 that"],
    );
}

#[test]
fn an_array_without_its_gathering_job_is_told_of() {
    let (output, _) = submit(&with_config(), "", &[("REFUSED", "gather.sh")]);
    assert!(!output.status.success());
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        &["too many jobs", "the array 41, but no job to gather"],
    );
}

#[test]
fn another_jobs_settings_are_not_handed_on() {
    let inherited = [("SLURM_MEM_PER_CPU", "9000"), ("SBATCH_ARRAY_INX", "1-3")];
    let (_, calls) = submit(&with_config(), "--mem 1G", &inherited);
    assert!(calls.len() == 2 && calls.iter().all(|call| call.ends_with(".sh")), "{calls:?}");
}

/// The job needs under 1 MiB, and demur itself more than 2 and less than 4,000.
#[test]
fn memory_in_use_counts_against_the_allocation() {
    for (variables, fits) in [
        (&[("DEMUR_MEMORY_MIB", "2")][..], true),
        (&[("SLURM_MEM_PER_NODE", "2")], false),
        (&[("SLURM_MEM_PER_NODE", "0")], true),
        (&[("SLURM_MEM_PER_NODE", "2"), ("DEMUR_MEMORY_MIB", "4000")], false),
        (&[("SLURM_MEM_PER_NODE", "2"), ("SLURM_MEM_PER_CPU", "4000"), ("SLURM_CPUS_PER_TASK", "1")], false),
        (&[("SLURM_MEM_PER_CPU", "1"), ("SLURM_CPUS_PER_TASK", "2")], false),
        (&[("SLURM_MEM_PER_CPU", "1"), ("SLURM_CPUS_PER_TASK", "4000")], true),
    ] {
        let sandbox = with_config();
        let mut command = sandbox.command("run c.toml --shard 1/10");
        let output = command.env_remove("SLURM_MEM_PER_NODE").envs(variables.to_vec()).output().unwrap();
        assert_eq!(output.status.success(), fits, "{variables:?}: {output:?}");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("memory"), !fits, "{output:?}");
    }
}
