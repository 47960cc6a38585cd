//! The review sheet and its audit.

use std::collections::HashSet;

use super::{assert_says, sandbox};
use crate::support::{Sandbox, Table};

fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<String> {
    Table::read(sandbox.path(file)).texts(name)
}

#[test]
fn a_sheet_has_a_line_for_each_row_to_open_by_priority() {
    let sandbox = sandbox();
    sandbox.write("p.csv", format!("{}d.jpg,0,0,1\n", super::PROBABILITIES));
    assert_says(&sandbox.expect(0, "decide p.csv --cost 0.2 --review-sheet s.csv").1, &["sheet: 3 rows"]);
    assert_eq!(
        sandbox.read("s.csv"),
        "photo,review_reason,to_answer,demur_applied,demur_suggests,sea,sunset,tree,blanks_mean_no,review_priority,row_number,row_check\n\
         c.jpg,unsure,\"sea, sunset\",tree,\"sea: no (50%), sunset: no (25%)\",,,,,0.75,3,d94f6c8-4000\n\
         007,unsure,sunset,sea,sunset: no (40%),,,,,0.4,1,dedea32-3500\n\
         b.jpg,unsure,tree,sunset,tree: yes (70%),,,,,0.3,2,d2c77dd-3700\n"
    );
}

#[test]
fn text_in_a_sheet_stays_text() {
    let sandbox = sandbox();
    let ids = ["=1+1", "007", "1e5", "@a", "2024-01-02"];
    sandbox.write("p.csv", format!("id,=b\n{}", ids.map(|id| format!("{id},0.5\n")).concat()));
    for sheet in ["s.xlsx", "s.csv"] {
        sandbox.ok(&format!("decide p.csv --id id --cost 0.2 --review-sheet {sheet}"));
        assert_eq!(column(&sandbox, sheet, "id"), ids);
        assert_eq!(column(&sandbox, sheet, "to_answer")[0], "=b");
    }
    assert_says(&sandbox.read("s.csv"), &["\n'=1+1,unsure,'=b,"]);
    let first = std::fs::read(sandbox.path("s.xlsx")).unwrap();
    sandbox.ok("decide p.csv --id id --cost 0.2 --review-sheet s.xlsx --threads 1");
    assert_eq!(std::fs::read(sandbox.path("s.xlsx")).unwrap(), first);
}

#[test]
fn an_audit_draws_its_share_of_opened_and_of_unopened_rows() {
    let sandbox = sandbox();
    let rows: String =
        (0..1000).map(|row| format!("t{row},0.99,{}\n", if row % 5 == 0 { 0.5 } else { 0.01 })).collect();
    sandbox.write("p.csv", format!("id,a,b\n{rows}"));
    let audit = |flags: &str| {
        sandbox.ok(&format!("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv --audit 10% {flags}"));
        sandbox.read("s.csv")
    };
    assert_ne!(audit("--seed 1"), audit(""));
    assert_eq!(audit("--threads 1"), audit(""));

    let reasons = column(&sandbox, "s.csv", "review_reason");
    let count = |wanted: &str| reasons.iter().filter(|reason| *reason == wanted).count();
    assert_eq!([count("unsure"), count("unsure+audit"), count("audit")], [180, 20, 80]);
    assert_eq!(column(&sandbox, "s.csv", "id").into_iter().collect::<HashSet<_>>().len(), 280);
    assert!(reasons[..70].iter().any(|reason| reason == "audit"), "the audit is not left to the end");
    for (reason, applied) in reasons.iter().zip(column(&sandbox, "s.csv", "demur_applied")) {
        assert_eq!(applied, if reason == "unsure" { "a" } else { "" });
    }
}

#[test]
fn the_reviewer_sees_the_columns_that_are_asked_for() {
    let sandbox = sandbox();
    sandbox.write("texts.csv", "caption,photo,size\nwaves,b.jpg,2\nshore,c.jpg,3\nspy,007,1\n");
    sandbox.ok("decide p.csv --cost 0.2 --review-sheet s.csv --show caption --show-from texts.csv");
    assert_eq!(column(&sandbox, "s.csv", "caption"), ["shore", "spy", "waves"]);
    sandbox.write("texts.csv", "caption,photo\nwaves,b.jpg\n");
    let message = sandbox
        .fails("decide p.csv --cost 0.2 -o d.csv --review-sheet s.csv --show caption --show-from texts.csv");
    assert_says(&message, &["no row has \"photo\" = \"007\""]);
    assert!(!sandbox.path("d.csv").exists());

    sandbox.write("d.csv", "id,x,a,b\nt1,1,0,1\nt2,2,1,0\n");
    for learner in ["br+lr", "credal"] {
        sandbox.ok(&format!("fit d.csv --id id --labels a,b --learner {learner} -o m"));
        let policy = if learner == "credal" { "" } else { "--cost 0.01" };
        sandbox.ok(&format!("predict m d.csv {policy} --review-sheet s.csv --audit 1 --show x"));
        assert_says(&sandbox.read("s.csv"), &["id,x,review_reason", "\nt2,2,"]);
    }
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = sandbox();
    for (flags, cause) in [
        ("--audit 0.1", "--review-sheet"),
        ("--review-sheet s.csv --audit 10", "share from 0 to 1"),
        ("--review-sheet s.parquet", ".xlsx, .csv or .tsv"),
        ("--review-sheet s.csv -o s.csv", "a file each"),
        ("--review-sheet p.csv", "would replace an input"),
        ("--review-sheet s.csv --loss rank", "other than rank"),
    ] {
        assert_says(&sandbox.expect(2, &format!("decide p.csv --cost 0.2 {flags}")).1, &[cause]);
    }
}

#[test]
fn text_that_no_workbook_holds_is_named() {
    let sandbox = sandbox();
    sandbox.write("p.csv", format!("text,a\nshort,0.5\n{},0.5\n", "long ".repeat(7000)));
    assert_says(
        &sandbox.fails("decide p.csv --cost 0.2 --review-sheet s.xlsx"),
        &["\"text\" has more in row 2"],
    );
    assert_says(&sandbox.fails("decide p.csv --cost 0.2 -o d.xlsx"), &["row 2 has over 32767 characters"]);
}
