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
