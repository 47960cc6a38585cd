//! The certificate in a policy file.

use serde_json::Value;

use super::synthetic::{rows, sandbox, write};
use super::{assert_says, json};
use crate::support::Sandbox;

const CHECK: &str = "evaluate d.csv --truth y.csv --policy other.toml --check --json";

fn tuned() -> Sandbox {
    let sandbox = sandbox(&rows(2_000, 0));
    sandbox.ok(
        "tune p.csv --truth y.csv --calibrate platt --min-precision 85% --label-recall b=80% -o policy.toml",
    );
    sandbox.ok("decide p.csv --policy policy.toml -o d.csv");
    sandbox
}

fn checked(sandbox: &Sandbox, policy: &str) -> Value {
    sandbox.write("other.toml", policy);
    json(&sandbox.ok(CHECK))["targets"].clone()
}

#[test]
fn it_survives_comments_and_being_saved_again() {
    let sandbox = tuned();
    let policy = sandbox.read("policy.toml");
    let targets = checked(&sandbox, &policy);
    assert_eq!(targets[1]["target"], "recall of \"b\" at least 80%");

    let table: toml::Table = policy.parse().unwrap();
    assert_eq!(table["certificate"]["confidence"].as_float(), Some(0.95));
    let table: toml::Table = table.into_iter().rev().collect();
    let commented = policy.replace("\n[", "\n# Agreed with the team.\n[").replace('\n', "\r\n");
    for other in [commented, toml::to_string_pretty(&table).unwrap()] {
        assert_eq!(checked(&sandbox, &other), targets);
    }
}

#[test]
fn an_edited_rule_decides_but_is_not_certified() {
    let sandbox = tuned();
    let policy = sandbox.read("policy.toml");
    for edited in
        [policy.replacen("\ncost = 1.0", "\ncost = 0.4", 1), policy.replace("share = 0.85", "share = 0.5")]
    {
        assert_ne!(edited, policy);
        sandbox.write("other.toml", edited);
        assert_says(&sandbox.expect(0, "decide p.csv --policy other.toml").1, &["no longer certified"]);
        assert_says(&sandbox.fails(CHECK), &["no longer certified"]);
    }
}

#[test]
fn a_file_that_is_cut_at_any_line_is_refused() {
    let policy = tuned().read("policy.toml");
    let whole = policy.trim_end().len();
    for (end, _) in policy.match_indices('\n').filter(|&(end, _)| end < whole) {
        assert!(demur::Policy::parse(&policy[..end], "cut.toml").is_err(), "{}", &policy[..end]);
    }
}

#[test]
fn it_records_the_groups_and_a_larger_one_is_reported() {
    let rows = rows(3_000, 1);
    let sandbox = sandbox(&rows);
    let grouped = |size: usize| {
        write(&sandbox, "p.csv", "id,customer,a,b,c\n", &rows, |row| {
            let ([a, b, c], number) = (row.scores, row.id[1..].parse::<usize>().unwrap());
            format!("{},{},{a},{b},{c}\n", row.id, number / size)
        });
    };
    grouped(2);
    let tune = "tune p.csv --truth y.csv --group customer --max-label-error 8%";
    assert_says(&sandbox.fails(&format!("{tune} --max-group-rows 1")), &["2"]);
    let said = sandbox.ok(&format!("{tune} --max-group-rows 3 -o other.toml"));
    assert_says(&said, &["no customer has more than 3 rows"]);

    for (size, is_reported) in [(3, false), (4, true)] {
        grouped(size);
        for command in ["decide p.csv --policy other.toml -o d.csv", CHECK] {
            let (_, notes) = sandbox.expect(0, command);
            assert_eq!(notes.contains("only for groups of up to 3"), is_reported, "{command}: {notes}");
        }
    }
}

#[test]
fn an_older_policy_that_was_cut_before_its_labels_is_refused() {
    let cut = "# Tuned on 900 held-out rows, and certified with confidence 0.95:\n#   precision at least 90%\n\
               format = 2\nloss = 'hamming'\npenalty = 'sep'\ncost = 0.5\n";
    assert_says(&demur::Policy::parse(cut, "cut.toml").unwrap_err().to_string(), &["cut short"]);
    assert!(
        demur::Policy::parse(&format!("{cut}labels = ['a']"), "whole.toml").unwrap().certificate().is_some()
    );
}

#[test]
fn an_older_policy_stays_unverified_when_it_is_saved_again() {
    let old = "# Tuned on 900 held-out rows, and certified with confidence 0.95:\n#   precision at least 90%\n\
               format = 2\nloss = 'hamming'\npenalty = 'sep'\ncost = 0.5\nlabels = ['a']\n";
    let saved = demur::Policy::parse(old, "old.toml").unwrap().to_toml().unwrap();
    assert!(demur::Policy::parse(&saved, "saved.toml").unwrap().certificate().unwrap().unverified);
    let claimed = saved.replace("unverified = true", "");
    assert!(demur::Policy::parse(&claimed, "claimed.toml").unwrap().certificate().is_none());
}
