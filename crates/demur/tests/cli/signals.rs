//! Real signals, sent while demur waits for input that the test holds back.
#![cfg(unix)]
#![allow(unsafe_code, reason = "std can neither send these signals nor set their actions")]

use std::ffi::c_int;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, sighandler_t};

use crate::support::{Sandbox, assert_says};

const DECIDE: &str = "decide - --loss hamming --cost 0.2 -o tags.csv --review-queue queue.csv --threads 1";

fn names(sandbox: &Sandbox) -> Vec<String> {
    let entries = sandbox.path(".").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Starts demur with this action for the signal, whatever the tests themselves were started with.
fn start(sandbox: &Sandbox, arguments: &str, signal: c_int, action: sighandler_t) -> Child {
    let mut command = sandbox.command(arguments);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        });
    }
    command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn send(signal: c_int, child: &Child) {
    // SAFETY: the child has not been waited for, so the number is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

/// Feeds `demur decide` until it has a temporary file, and sends the signal.
fn signalled(sandbox: &Sandbox, signal: c_int, action: sighandler_t) -> Child {
    sandbox.write("tags.csv", "old");
    let mut child = start(sandbox, DECIDE, signal, action);
    let input = child.stdin.as_mut().unwrap();
    input.write_all(b"sea,tree\n").unwrap();
    let rows = "0.912345678901234,0.512345678901234\n".repeat(1000);
    // A full pipe blocks, so demur sets the pace, and it cannot finish while the pipe is open.
    let is_writing = (0..10_000).any(|_| {
        input.write_all(rows.as_bytes()).unwrap();
        names(sandbox).iter().any(|name| name.starts_with(".demur-tmp-"))
    });
    assert!(is_writing);
    send(signal, &child);
    child
}

#[test]
fn a_signal_leaves_the_old_output_and_no_temporary_file() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Ctrl-C ends a whole pipeline, so the input may end at the same moment.
        for input_ends in [false, true] {
            let sandbox = Sandbox::new();
            let mut child = signalled(&sandbox, signal, SIG_DFL);
            let _held_open = if input_ends { None } else { child.stdin.take() };
            let output = child.wait_with_output().unwrap();
            assert_eq!(output.status.signal(), Some(signal), "{output:?}");
            assert_eq!(names(&sandbox), ["tags.csv"]);
            assert_eq!(sandbox.read("tags.csv"), "old");
        }
    }
}

#[test]
fn a_signal_leaves_no_stage_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "datasets = ['demo']\nlearners = ['br+lr']");
    sandbox.ok("slurm c.toml --out run --shards 2");
    let before = sandbox.read("run/slurm/submit.sh");
    // demur reads its old files before it replaces them, and waits for ever at one that has become a pipe.
    let old = sandbox.path("run/slurm/train.sh");
    std::fs::remove_file(&old).unwrap();
    assert!(Command::new("mkfifo").arg(old).status().unwrap().success());

    let mut child = start(&sandbox, "slurm c.toml --out run --shards 3", SIGINT, SIG_DFL);
    while !sandbox.path("run/.demur/stage/slurm/submit.sh").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    send(SIGINT, &child);
    assert_eq!(child.wait().unwrap().signal(), Some(SIGINT));
    assert!(!sandbox.path("run/.demur/stage").exists());
    assert_eq!(sandbox.read("run/slurm/submit.sh"), before);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::new();
    let output = signalled(&sandbox, SIGHUP, SIG_IGN).wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(names(&sandbox), ["queue.csv", "tags.changed-1.csv", "tags.csv"]);
    assert_says(&sandbox.read("tags.csv"), &["sea,tree"]);
}
