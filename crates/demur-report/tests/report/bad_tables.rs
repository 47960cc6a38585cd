use std::path::Path;

use demur_core::Hint;
use demur_report::{Figures, Options, Report};

use crate::run::{Run, assert_says, text};

const HEADER: &str = "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention";
const GOOD: &str = "d,a,hamming,5,sep,0.1,0.4,0.6";

#[track_caller]
fn error(folders: &[&Path]) -> String {
    let message = Report::from_folders(folders, &Options::default()).unwrap_err().message();
    message.worded(|hint| match hint {
        Hint::Workflow(name) => format!("`demur {name}`"),
        other => other.plain(),
    })
}

#[test]
fn a_bad_cell_is_named_by_file_row_and_column() {
    let rows = [
        ("d,a,hamming,5,sep,0.2,lots,0.6", "generalised_loss"),
        ("d,a,hamming,5,sep,0.2,-1,0.6", "`generalised_loss` is -1, but cannot be negative"),
        ("d,a,hamming,5,sep,0.2,1e300,0.6", "`generalised_loss` is 1e300, which is too large"),
        ("d,a,hamming,5,sep,0.2,0.4,60", "`abstention` is 60, but shares run from 0 to 1"),
        ("d,a,hamming,5,sep,,0.4,0.6", "`sep_cost` is empty"),
        (",a,hamming,5,sep,0.2,0.4,0.6", "`dataset` is empty"),
        ("d,a,hamming,5,be\tst,0.2,0.4,0.6", "`rule`: \"be\\tst\" is no name for a rule"),
        ("e,a,hamming,0,sep,0.2,0.4,0.6", "`labels` must be the number of labels"),
        ("e,a,hamming,2.5,sep,0.2,0.4,0.6", "`labels` is 2.5, which is not a count"),
        (GOOD, "an earlier row has the same setting"),
    ];
    for (row, problem) in rows {
        let run = Run::new();
        run.write("summary.csv", &format!("{HEADER}\n{GOOD}\n{row}\n"));
        assert_says(&error(&[run.path()]), &["summary.csv", "row 2", problem]);
    }
}

#[test]
fn a_bad_file_is_named() {
    let files = [
        (
            "summary.csv",
            "dataset,learner,loss,rule\nd,a,hamming,mlc\n",
            "there is no column `generalised_loss`",
        ),
        ("summary.csv", &format!("{HEADER}\n{GOOD}\nd,a,hamming,5,se"), "summary.csv"),
        ("summary.csv", "", "summary.csv"),
        ("credal.csv", "dataset,strategy,s\nd,branching,2\n", "there is no column `incorrectness`"),
        ("run.json", "{\n\"demur\": ", "line 2"),
        ("run.json", r#"{"failures": 3}"#, "line 1"),
        ("run.json", r#"{"format": 2, "failures": 3}"#, "format 2, which needs a newer demur"),
    ];
    for (file, contents, problem) in files {
        let run = Run::new();
        run.write(file, contents);
        assert_says(&error(&[run.path()]), &[file, problem]);
    }
}

#[test]
fn folders_must_be_different_runs() {
    let (empty, run) = (Run::new(), Run::paper());
    assert_says(&error(&[]), &["name the folder of at least one run"]);
    assert_says(&error(&[empty.path()]), &["has no summary.csv, credal.csv or run.json"]);
    assert_says(&error(&[&empty.path().join("absent")]), &["absent", "name a folder that `demur run` wrote"]);
    assert_says(&error(&[&run.path().join("run.json")]), &["this is a file"]);
    assert_says(&error(&[run.path(), &run.path().join(".")]), &["is named twice"]);
}

#[test]
fn a_table_saved_by_a_spreadsheet_reads_the_same() {
    let tables = [
        format!("{HEADER}\n{GOOD}\n"),
        format!(
            "\u{feff}{};remark\r\nd;a;hamming;5;sep;0,1;0,4;0,6;mine\r\n",
            HEADER.replace(',', ";").to_uppercase()
        ),
    ];
    let [plain, saved] = tables.map(|table| {
        let run = Run::new();
        run.write("summary.csv", &table);
        text(&run.report(Figures::None), "tables/curves-hamming.md")
    });
    assert_says(&plain, &["| d | a | 0.1 | 8.00 | 60.00 |"]);
    assert_eq!(saved, plain);
}
