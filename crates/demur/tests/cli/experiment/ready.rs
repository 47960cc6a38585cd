//! `demur split`, and a learner that is a file of probabilities.

use super::{Row, assert_says, rows, with_config};
use crate::support::Sandbox;

const DATA: &str = "datasets = [{ path = 'd.csv', labels = 'a,b', id = 'key' }]\nlosses = ['hamming']\n";

/// Six rows, of which the even ones have label a.
fn six_rows(further: &str) -> Sandbox {
    let sandbox = with_config(&format!("{DATA}{further}"));
    let lines: String = (0..6).map(|row| format!("k{row},{},{},0\n", row * row % 5, 1 - row % 2)).collect();
    sandbox.write("d.csv", format!("key,x,a,b\n{lines}"));
    sandbox
}

#[test]
fn a_runs_own_probabilities_score_the_same_when_they_come_back() {
    let sandbox = Sandbox::new();
    let config = |learner| {
        format!(
            "datasets = ['demo']\nlearners = [{learner}]\nlosses = ['f1']\n[validation]\nfolds = 3\nrepeats = 2\nsplit = 'stratified'\n[report]\nfigures = false"
        )
    };
    sandbox.write("own.toml", config("'br+lr'"));
    sandbox.write(
        "ready.toml",
        config("{ name = 'br+lr', probabilities = 'results/own/probabilities/demo/br+lr.parquet' }"),
    );
    sandbox.ok("run own.toml");
    sandbox.ok("run ready.toml");
    assert_eq!(sandbox.read("results/own/folds.csv"), sandbox.read("results/ready/folds.csv"));

    sandbox.ok("split own.toml -o folds.csv");
    let (split, used) =
        (rows(sandbox.path("folds.csv")), rows(sandbox.path("results/own/probabilities/demo/br+lr.parquet")));
    assert_eq!(split.len(), 1200);
    assert!(split.iter().zip(&used).all(|(split, used)| split.same(used, &["row", "repeat", "fold"])));

    sandbox.write("ready.toml", format!("seed = 1\n{}", sandbox.read("ready.toml")));
    assert_says(&sandbox.fails("run ready.toml"), &["line 3", "and this run in fold", "demur split"]);
}

#[test]
fn rows_are_matched_by_number_identifier_or_position() {
    let sandbox = six_rows("learners = [{ probabilities = 'p.csv' }]");
    let write = |head: &str, rows: &[usize], cells: fn(usize) -> String| {
        let lines: String =
            rows.iter().map(|&row| format!("{}{},0.1\n", cells(row), [0.9, 0.2][row % 2])).collect();
        sandbox.write("p.csv", format!("{head}a,b\n{lines}"));
    };
    let is_perfect = || {
        sandbox.ok("run c.toml");
        rows(sandbox.path("results/c/summary.csv"))[0].number("generalised_loss") == 0.0
    };
    let shuffled = [3, 0, 5, 1, 4, 2];
    write("key,", &shuffled, |row| format!("k{row},"));
    assert!(is_perfect());
    write("row,", &shuffled, |row| format!("{row},"));
    assert!(is_perfect());
    write("KEY,", &shuffled, |row| format!("k{row},"));
    assert!(is_perfect());
    write("", &[0, 1, 2, 3, 4, 5], |_| String::new());
    assert!(is_perfect());
    assert_says(&sandbox.expect(0, "run c.toml").1, &["matched by position", "no identifier \"key\""]);
    write("", &shuffled, |_| String::new());
    assert!(!is_perfect());

    let refused = |parts| assert_says(&sandbox.fails("run c.toml"), parts);
    write("", &shuffled[1..], |_| String::new());
    refused(&["6 rows", "against 5 in p.csv"]);
    write("key,", &shuffled[1..], |row| format!("k{row},"));
    refused(&["lacks row 3"]);
    write("key,", &[0, 0], |row| format!("k{row},"));
    refused(&["rows 1 and 2 both have"]);
    write("key,", &shuffled, |row| format!("k{},", row + 1));
    refused(&["k6", "no row of d"]);
    write("row,", &shuffled, |row| format!("{},", row + 1));
    refused(&["has 6", "only 6 rows, counted from 0"]);
    write("row,key,", &shuffled, |row| format!("{row},k{},", 5 - row));
    refused(&["calls row 3"]);
}

#[test]
fn a_split_by_groups_or_time_needs_the_files_folds() {
    for (column, split, folds) in [("group", "grouped", 3), ("time", "time", 2)] {
        let sandbox = Sandbox::new();
        let config = format!(
            "datasets = [{{ path = 'd.csv', labels = 'a', {column} = 'day' }}]\nlosses = ['hamming']\n\
             learners = [{{ probabilities = 'p.csv' }}]\nreport = {{ figures = false }}\n\
             validation = {{ folds = {folds}, split = '{split}' }}"
        );
        sandbox.write("c.toml", config);
        sandbox.write("d.csv", "day,x,a\n1,0,1\n2,1,0\n3,2,1\n");
        sandbox.write("p.csv", "row,a\n0,0.9\n1,0.2\n2,0.9\n");
        assert_says(&sandbox.fails("run c.toml"), &["no column `fold`", "demur split"]);

        sandbox.ok("split c.toml -o folds.csv");
        let tested = rows(sandbox.path("folds.csv")).into_iter().filter(|row| !row.text("fold").is_empty());
        let lines: String =
            tested.map(|row| format!("{},{},0.9\n", row.text("row"), row.text("fold"))).collect();
        sandbox.write("p.csv", format!("row,fold,a\n{lines}"));
        sandbox.ok("run c.toml");
    }
}

#[test]
fn split_gives_the_noisy_labels_and_hides_the_test_labels() {
    let sandbox = six_rows("learners = ['br+lr']\nnoise = ['none', { kind = 'reversing', rate = 1 }]");
    sandbox.ok("split c.toml -o s.csv");
    let split = rows(sandbox.path("s.csv"));
    assert_eq!(split.len(), 2 * 3 * 6);
    let (test, train): (Vec<&Row>, Vec<&Row>) = split.iter().partition(|row| row.text("part") == "test");
    assert_eq!(test.len(), 2 * 6);
    assert!(test.iter().all(|row| row.text("a").is_empty()));
    for row in train {
        let relevant = (row.number("row") % 2.0 == 0.0) != (row.text("noise") == "reversing");
        assert_eq!(row.text("a") == "1", relevant);
        assert_eq!(row.text("key"), format!("k{}", row.text("row")));
    }
}
