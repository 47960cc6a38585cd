//! Policy files and tables of label costs.

use super::{DECISIONS, assert_says, sandbox};

const POLICY: &str = "format = 1\nloss = \"hamming\"\npenalty = \"sep\"\ncost = 0.2\nlabels = [\"sea\", \"sunset\", \"tree\"]\n";

#[test]
fn a_policy_file_finds_its_labels_by_name() {
    let sandbox = sandbox();
    sandbox.write("policy.toml", POLICY);
    sandbox.write(
        "moved.csv",
        "Tree,photo,sunset,sea\n0.1,007,0.4,0.95\n0.7,b.jpg,0.85,0.02\n1,c.jpg,0.25,0.5\n",
    );
    assert_eq!(sandbox.ok("decide moved.csv --policy policy.toml"), DECISIONS);
    sandbox.write("typed.toml", "\u{feff}loss = 'hamming'\r\npenalty = 'sep'\r\ncost = '0.6/K'\r\n");
    assert_eq!(sandbox.ok("decide p.csv --policy typed.toml"), DECISIONS);
}

#[test]
fn a_faulty_policy_is_named_with_its_cause() {
    let sandbox = sandbox();
    for (from, to, causes) in [
        ("cost =", "costs =", &["policy.toml, line 4", "`costs`"][..]),
        ("0.2", "-0.2", &["line 4", "from 0 upwards"]),
        ("hamming", "haming", &["line 2", "did you mean"]),
        ("format = 1", "format = 4\nnovelty = true", &["format 4", "update demur"]),
        ("cost = 0.2", "", &["nothing says what abstaining costs"]),
        ("\"hamming\"", "\"f1\"\nfalse_positive_cost = 2", &["need the loss hamming"]),
        ("\"tree\"", "\"sea\"", &["listed twice"]),
        ("\"tree\"", "\"trees\"", &["no column \"trees\""]),
        (", \"tree\"", "", &["no label for the numbers in \"tree\""]),
    ] {
        sandbox.write("policy.toml", POLICY.replace(from, to));
        assert_says(&sandbox.fails("decide p.csv --policy policy.toml"), causes);
    }
}

#[test]
fn labels_have_their_own_costs() {
    let sandbox = sandbox();
    sandbox.write(
        "costs.csv",
        "Label,False positive,false_negative,abstention,remarks\ntree,,20,1,never miss one\nsunset,,,1.5/K,\n",
    );
    // A tree at 0.1 risks 0.9 if it is applied and 2 if it is not. The sea's abstention falls back on --cost.
    assert_eq!(
        sandbox.ok("decide p.csv --loss hamming --cost 0.2 --label-costs costs.csv"),
        "photo,sea,sunset,tree,abstained,expected_loss\n007,1,0,1,0,1.35\nb.jpg,0,1,1,0,0.47\nc.jpg,?,0,1,1,0.45\n"
    );
}

#[test]
fn a_faulty_table_of_costs_is_named_with_its_cause() {
    let sandbox = sandbox();
    let hamming = "--loss hamming --cost 0.2";
    for (table, flags, status, cause) in [
        ("label,false_positive\nsae,2\n", hamming, 1, "did you mean \"sea\""),
        ("label,false_postive\nsea,2\n", hamming, 1, "did you mean \"false_positive\""),
        ("label,abstention,cost\nsea,0.1,1/K\n", hamming, 1, "no column of a costs table"),
        ("label,abstention\nsea,0.1\ntree,-1\n", hamming, 1, "line 3, column \"abstention\""),
        ("label,abstention\nsea,0.1\nsea,0.2\n", hamming, 1, "listed twice"),
        ("label,abstention\n", hamming, 1, "there are no costs"),
        ("label,abstention\nsea,0.1\n", "--loss hamming", 1, "\"sunset\" has no abstention cost"),
        ("label,abstention\nsea,0.1\n", "--loss hamming --penalty par --cost 0.2", 2, "need the penalty sep"),
        ("label,false_positive\nsea,2\n", "--loss f1 --cost 0.1", 2, "need the loss hamming"),
    ] {
        sandbox.write("costs.csv", table);
        assert_says(
            &sandbox.expect(status, &format!("decide p.csv {flags} --label-costs costs.csv")).1,
            &[cause],
        );
    }
}
