//! Each fault is named with its file, line and mend, before anything is trained.

use super::{QUICK, assert_says, tables, with_config};
use crate::support::Sandbox;

#[test]
fn faults_name_their_line_and_mend() {
    let sound = [
        "seed = 1",
        "datasets = ['demo']",
        "learners = ['br+lr']",
        "losses = ['f1']",
        "noise = ['none']",
        "validation = { folds = 3 }",
    ];
    let cases: &[(usize, &str, &[&str])] = &[
        (1, "sead = 1", &["sead", "seed"]),
        (1, "report = { control = 'br+lrr' }", &["control", "br+lr"]),
        (1, "report = { width = '3.3' }", &["3.3in"]),
        (1, "seed = -1", &["0 or more"]),
        (1, "seed = “1”", &["straight quotes"]),
        (1, "seed =\u{a0}1", &["no-break space"]),
        (1, "penalties = ['spe']", &["sep"]),
        (2, "datasets = ['emotoins']", &["did you mean emotions"]),
        (2, "datasets = ['emotions']", &["https://", "emotions.arff"]),
        (2, "datasets = ['demo', 'demo']", &["two data sets"]),
        (2, "datasets = []", &["at least one"]),
        (2, "datasets = [{ path = 'absent.csv', labels = 'last:1' }]", &["absent.csv"]),
        (2, "datasets = [{ path = 'ragged.csv', labels = 'last:1' }]", &["ragged.csv", "line 3"]),
        (2, "datasets = [{ path = 'ragged.csv', lables = 'last:1' }]", &["lables", "labels"]),
        (2, "datasets = [{ path = 'one-fold.csv', labels = 'y', fold_column = 'f' }]", &["one fold"]),
        (3, "learners = ['br+lrr']", &["br+lr"]),
        (3, "learners = [{ name = 'br+lr', c = 0 }]", &["c"]),
        (3, "learners = [{ name = 'br+lr', chains = 3 }]", &["`chains` does not apply"]),
        (3, "learners = [{ name = 'ecc+lr', chians = 3 }]", &["chians", "chains"]),
        (3, "learners = [{ name = 'br+lr', base = 'svm' }]", &["rename it"]),
        (3, "learners = ['br+lr', 'br+lr']", &["two learners"]),
        (3, "learners = [{ name = 'credal', s = [1, -2] }]", &["s", "-2"]),
        (3, "learners = [{ name = 'credal', bins = 1 }]", &["bins"]),
        (3, "learners = [{ probabilities = 'absent.csv' }]", &["absent.csv"]),
        (4, "losses = ['haming']", &["haming", "hamming"]),
        (4, "losses = [{ measure = 'f1', sep_costs = [0.1, -0.2] }]", &["-0.2"]),
        (4, "losses = [{ measure = 'f1', sep_costs = [1e200] }]", &["at most"]),
        (4, "losses = [{ measure = 'rank', sep_costs = ['0.01*K'] }]", &["the cost of one label"]),
        (
            2,
            "datasets = [{ path = 'one-fold.csv', labels = 'y', fold_file = 'typo', optional = true }]",
            &["typo"],
        ),
        (4, "losses = [{ measure = 'f1', sep_costs = { from = 0.5, to = 0.1 } }]", &["below `to`"]),
        (4, "losses = [{ measure = 'f1', sep_costs = { from = 0.1, to = '1/K' } }]", &["alike"]),
        (
            4,
            "losses = [{ measure = 'f1', sep_costs = { from = 0, to = 1, scale = 'log' } }]",
            &["start at 0"],
        ),
        (
            4,
            "losses = [{ measure = 'f1', sep_costs = { from = 0, to = 1, count = 10001 } }]",
            &["2 to 10000"],
        ),
        (4, "losses = [{ measure = 'f1', open_cost = -1 }]", &["open_cost", "-1"]),
        (1, "penalties = [{ open_cost = 0.1 }]", &["goes in `losses`"]),
        (4, "losses = [{ measure = 'f1', zero_division = 2 }]", &["0 or 1"]),
        (4, "losses = [{ measure = 'hamming', label_costs = 'absent.csv' }]", &["absent.csv"]),
        (5, "noise = [{ kind = 'missing', rate = 1.5 }]", &["`rate`", "0 to 1"]),
        (5, "noise = [{ kind = 'flipping', rate = 0.5 }]", &["`beta` is missing"]),
        (6, "validation = { folds = 601 }", &["600 rows", "600 or fewer"]),
        (6, "validation = { split = 'stratifed' }", &["stratified"]),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("ragged.csv", "x,y\n1,0\n2,1,3\n");
    sandbox.write("one-fold.csv", "x,f,y\n1,0,0\n5,0,1\n");
    for &(line, text, parts) in cases {
        let mut lines = sound;
        lines[line - 1] = text;
        sandbox.write("c.toml", lines.join("\n"));
        let message = sandbox.fails("run c.toml");
        let place = format!("c.toml, line {line}: ");
        assert_says(&message, &[&place]);
        assert_says(message.split_once(&place).unwrap().1, parts);
        assert!(!sandbox.path("results").exists(), "{text}");
    }
    assert_says(&sandbox.fails("run absent.toml"), &["absent.toml"]);
}

#[test]
fn a_key_below_a_section_is_told_to_move() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "datasets = ['demo']\nlearners = ['br+lr']\n[validation]\nseed = 3");
    assert_says(&sandbox.fails("run c.toml"), &["line 4", "move it above"]);
}

#[test]
fn a_kernel_too_large_for_memory_is_refused_with_its_size() {
    let sandbox = with_config("datasets = [{ path = 'big.csv', labels = 'last:2' }]\nlearners = ['br+svm']");
    sandbox.ok("data synth --rows 20000 --features 2 --labels 2 -o big.csv");
    let output = sandbox.command("run c.toml").env("DEMUR_MEMORY_MIB", "100").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        &["line 2", "100.0 MiB is available", "kernel = \"linear\""],
    );
    assert!(!sandbox.path("results").exists());
}

#[test]
fn memory_is_needed_only_for_what_is_left_to_train() {
    let sandbox = with_config("datasets = ['demo']\nlearners = ['br+svm']\nlosses = ['hamming']");
    let status = |arguments, memory| {
        sandbox.command(arguments).env("DEMUR_MEMORY_MIB", memory).output().unwrap().status.code()
    };
    assert_eq!(status("run c.toml", "0"), Some(1));
    assert_eq!(status("run c.toml --dry-run", "0"), Some(0));
    assert_eq!(status("run c.toml", "1G"), Some(1));
    assert_eq!(status("run c.toml", "1024"), Some(0));
    assert_eq!(status("run c.toml", "0"), Some(0));
}

#[test]
fn doubtful_settings_warn() {
    let sandbox = with_config(
        "datasets = [{ path = 'd.csv', labels = 'last:3' }]\nlearners = ['br+lr']\nlosses = ['f1', { measure = 'subset', sep_costs = [9] }]",
    );
    sandbox.ok("data synth --labels 3 --cardinality 0.3 -o d.csv");
    assert_says(
        &sandbox.expect(0, "run c.toml --dry-run").1,
        &["f1 on d:", "zero_division = 1", "subset on d: the useful costs"],
    );
}

#[test]
fn an_optional_data_set_is_skipped_and_reported() {
    let sandbox = with_config(
        "datasets = ['demo', { name = 'mediamill', optional = true }]\nlearners = ['br+lr']\nlosses = ['hamming']",
    );
    assert_says(&sandbox.expect(0, "run c.toml").1, &["going on without mediamill"]);
    assert!(!sandbox.read("results/c/summary.csv").contains("mediamill"));
    assert_says(&sandbox.read("results/c/report.html"), &["mediamill"]);
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let head = "datasets = ['demo']\nlearners = [{ name = 'é', method = 'br' }]\nlosses = ['hamming']";
    let sandbox = with_config(head);
    let text = format!("\u{feff}{head}{QUICK}").replace('\n', "\r\n");
    sandbox.write("wide.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.ok("run c.toml");
    sandbox.ok("run wide.toml");
    assert!(tables(&sandbox.path("results/c")) == tables(&sandbox.path("results/wide")));
}
