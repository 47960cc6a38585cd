//! Tables with a line for each row and label.

use demur_data::{ColumnType, TableReader};

use crate::support::{Folder, assert_mentions, assert_refused, load, options, read, write_table};

#[test]
fn lines_in_any_order_become_rows() {
    let text = "id;x;rank;tag;value\nb;0,5;1;sky;1\na;2;1;sea;yes\nb;0,5;2;sea;0\na;2;2;sky;0\na;2;2;sky;0\n";
    assert_eq!(read("a.csv", text, "long=id,tag,value"), "#id|x|+sea|+sky / b|0.5|0|1 / a|2|1|0");
    assert_mentions(&load("a.csv", text, "long=id,tag,value").unwrap().warnings, "passed over: \"rank\"");
    assert_eq!(read("a.csv", "id,tag\na,sky\nb,\na,sea\n", "long=id,tag"), "#id|+sea|+sky / a|1|1 / b|0|0");

    let folder = Folder::new();
    let columns = [("id", ColumnType::Integer), ("tag", ColumnType::Integer), ("p", ColumnType::Float)];
    write_table(folder.path("a.parquet"), &columns, &["7", "10", "0.25", "7", "9", "0.5"]);
    let mut reader = TableReader::open(folder.path("a.parquet"), &options("long=id,tag,p").table()).unwrap();
    assert_eq!(reader.names(), ["id", "9", "10"]);
    assert_eq!(
        reader.next_batch().unwrap().unwrap().numbers(&[0, 1, 2]).unwrap().to_string(),
        "[[7, 0.5, 0.25]]"
    );
}

#[test]
fn a_pair_without_a_line_gets_a_warning_that_says_what_it_counts_as() {
    for (last, reading, meaning) in
        [("1", "a|1|0 / b|0|1", "count as 0"), ("0", "a|1|? / b|?|0", "count as missing")]
    {
        let text = format!("id,tag,value\na,sea,1\nb,sky,{last}\n");
        assert_eq!(read("a.csv", &text, "long=id,tag,value"), format!("#id|+sea|+sky / {reading}"));
        let warnings = load("a.csv", &text, "long=id,tag,value").unwrap().warnings;
        assert_mentions(&warnings, "2 of the 4 pairs");
        assert_mentions(&warnings, meaning);
    }
}

#[test]
fn faults_are_refused() {
    let faults = [
        ("a,sea,1\na,sea,0\n", "the row \"a\" has the label \"sea\" twice"),
        ("a,sea,1\n,sky,0\n", "line 3, column \"id\""),
        ("a,sea,1\nb,,1\n", "line 3, column \"tag\""),
    ];
    for (rows, message) in faults {
        assert_refused(load("a.csv", format!("id,tag,value\n{rows}"), "long=id,tag,value"), &[message]);
    }
    assert_refused("id".parse::<demur_data::Long>(), &["ID,LABEL,SCORE"]);
}

#[test]
fn only_options_for_two_files_may_leave_one_of_them_wide() {
    let folder = Folder::new();
    let (wide, mut options) = (folder.write("a.csv", "id,sea\na,1\n"), options("long=id,tag,value").table());
    assert_refused(TableReader::open(&wide, &options), &["no column \"tag\", which `long` names"]);
    options.shared = true;
    assert!(!TableReader::open(&wide, &options).unwrap().is_long());
    assert!(TableReader::open(folder.write("b.csv", "id,tag,value\na,sea,1\n"), &options).unwrap().is_long());
}
