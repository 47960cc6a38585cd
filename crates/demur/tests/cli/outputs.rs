//! What an output may not replace.

use crate::support::{Sandbox, assert_says};

const PROBABILITIES: &str = "sea,tree\n0.9,0.5\n";

#[test]
fn an_input_is_safe_under_every_name() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", PROBABILITIES);
    std::fs::hard_link(sandbox.path("p.csv"), sandbox.path("link.csv")).unwrap();
    for names in ["p.csv -o link.csv", "p.csv -o new/../p.csv", "- -o p.csv"] {
        let mut command = sandbox.command(&format!("decide {names} --loss hamming --cost 0.2"));
        let output = command.stdin(std::fs::File::open(sandbox.path("p.csv")).unwrap()).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stderr), &["would replace an input"]);
        assert_eq!([sandbox.read("p.csv"), sandbox.read("link.csv")], [PROBABILITIES; 2], "{names}");
    }
}

#[test]
fn a_read_only_output_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", PROBABILITIES);
    sandbox.write("tags.csv", "old");
    let mut permissions = sandbox.path("tags.csv").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("tags.csv"), permissions).unwrap();
    let message = sandbox.fails("decide p.csv --loss hamming --cost 0.2 -o tags.csv");
    assert_says(&message, &["tags.csv: it is read-only"]);
    assert_eq!(sandbox.read("tags.csv"), "old");
}

#[cfg(target_os = "linux")]
#[test]
fn the_outputs_of_a_command_appear_together_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", PROBABILITIES);
    sandbox.write("y.csv", "sea,tree\n1,0\n");
    sandbox.write("tags.csv", "old");
    sandbox.write("policy.toml", "old");
    // A device that takes no bytes fails only once the other output is whole.
    std::os::unix::fs::symlink("/dev/full", sandbox.path("full.svg")).unwrap();
    sandbox.fails("decide p.csv --cost 0.2 -o tags.csv --review-queue /dev/full");
    sandbox.fails("tune p.csv --truth y.csv --row-budget 1 -o policy.toml --plot full.svg");
    assert_eq!([sandbox.read("tags.csv"), sandbox.read("policy.toml")], ["old"; 2]);
}

#[test]
fn a_report_does_not_replace_that_of_another_run() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", "x,a\n1,0\n2,0\n3,1\n4,1\n5,0\n6,1\n");
    for name in ["a", "b"] {
        let data = format!("{{ name = '{name}', path = 'd.csv', labels = 'a' }}");
        sandbox.write(
            "c.toml",
            format!(
                "datasets = [{data}]\nlearners = ['br+lr']\nlosses = ['hamming']\n[validation]\nfolds = 2\n[report]\nfigures = false"
            ),
        );
        sandbox.ok(&format!("run c.toml --out {name}"));
    }
    let own = sandbox.read("b/report.html");
    for runs in ["a", "a b"] {
        assert_says(&sandbox.expect(2, &format!("report {runs} --out b")).1, &["folder of a run", "--out"]);
    }
    assert_eq!(sandbox.read("b/report.html"), own);
    sandbox.ok("report b --out a/../b");
}

#[test]
fn every_file_that_was_read_is_safe_however_it_was_found() {
    let sandbox = Sandbox::new();
    let data = "x,a,b\n1,0,1\n2,0,0\n3,1,1\n4,1,0\n";
    let files = [
        ("dd/mine/mine.csv", data),
        ("dd/mine/mine.xml", "<labels><label name=\"a\"/><label name=\"b\"/></labels>"),
        ("labels.xml", "<labels><label name=\"a\"/><label name=\"b\"/></labels>"),
        ("folds.csv", "0\n1\n0\n1\n"),
        ("p.csv", "a,b\n0.1,0.9\n0.2,0.1\n0.9,0.8\n0.7,0.4\n"),
    ];
    for (name, content) in files {
        sandbox.write(name, content);
    }
    let set = "{ name = 'mine', fold_file = 'folds.csv' }";
    sandbox.write(
        "c.toml",
        format!("datasets = [{set}]\nlearners = ['br+lr']\nlosses = ['hamming']\n[validation]\nfolds = 2\n[report]\nfigures = false"),
    );
    sandbox.ok("fit mine --data-dir dd --learner br+lr -o m");
    sandbox.ok("predict m mine --data-dir dd --probabilities -o parts/0.parquet");
    for command in [
        "fit mine --data-dir dd --learner br+lr -o dd/mine/mine.csv",
        "fit mine --data-dir dd --learner br+lr -o dd/mine/mine.xml",
        "fit dd/mine/mine.csv --labels labels.xml --learner br+lr -o labels.xml",
        "predict m mine --data-dir dd --cost 0.2 -o dd/mine/mine.csv",
        "predict m mine --data-dir dd --cost 0.2 --review-sheet dd/mine/mine.csv",
        "predict m mine --data-dir dd --probabilities -o dd/mine/mine.csv",
        "decide p.csv --labels labels.xml --cost 0.2 -o labels.xml",
        "decide parts --cost 0.2 -o parts/0.parquet",
        "decide p.csv --cost 0.2 --review-sheet s.csv --show x --show-from dd/mine/mine.csv -o dd/mine/mine.csv",
        "tune p.csv --truth mine --data-dir dd --row-budget 1 -o dd/mine/mine.xml",
        "tune p.csv --truth dd/mine/mine.csv --row-budget 1 -o dd/mine/mine.xml",
        "calibrate p.csv --truth mine --data-dir dd --method platt -o dd/mine/mine.csv",
        "convert mine dd/mine/mine.csv --data-dir dd",
        "split c.toml --data-dir dd -o dd/mine/mine.csv",
        "split c.toml --data-dir dd -o folds.csv",
    ] {
        let output = sandbox.command(command).output().unwrap();
        assert_says(
            &format!("{command}: {}", String::from_utf8_lossy(&output.stderr)),
            &["would replace an input"],
        );
    }
    for (name, content) in files {
        assert_eq!(sandbox.read(name), content);
    }

    // A run's own table, read as the data of the next run in that folder.
    sandbox.write(
        "parts.toml",
        sandbox
            .read("c.toml")
            .replace(set, "{ path = 'run/probabilities/mine/br+lr.parquet', labels = 'fold' }"),
    );
    sandbox.ok("run c.toml --data-dir dd --out run");
    assert_says(&sandbox.fails("run parts.toml --out run"), &["is a result of this folder"]);
}

#[test]
fn csv_keeps_the_inputs_dialect_on_request() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", "id;a\nt1;0,9\nt2;0,5\n");
    let decided =
        sandbox.ok("decide p.csv --cost 0.2 --same-dialect --review-queue q.csv --review-sheet s.csv");
    assert_eq!(decided, "id;a;abstained;expected_loss\nt1;1;0;0,1\nt2;?;1;0,2\n");
    assert_says(&sandbox.read("q.csv"), &["t2;a;0,5;"]);
    assert_says(&sandbox.read("s.csv"), &[";0,5;2;"]);
    assert!(sandbox.ok("decide p.csv --cost 0.2").starts_with("id,a,"));

    sandbox.write("d.csv", "x;a;b\n0,5;0;1\n1,5;1;0\n");
    sandbox.ok("fit d.csv --labels a,b --learner br+lr -o m");
    assert!(sandbox.ok("predict m d.csv --probabilities --same-dialect").starts_with("a;b\n0,"));
    assert!(sandbox.ok("predict m d.csv --cost 0.2 --same-dialect").starts_with("a;b;abstained"));
}
