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
                "datasets = [{data}]\nlearners = ['br+lr']\nlosses = ['hamming']\n[report]\nfigures = false"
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
