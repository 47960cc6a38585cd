use demur_data::Dataset;

use crate::support::{Folder, assert_mentions, assert_refused, load, options, read, show};

#[test]
fn rows_may_lack_labels_or_features() {
    let text = "# a comment\n0,2 3:1 1:0.5 # another\n 2:-1\n2:4\n\n1\n0, 1 qid:7 1:2\n";
    let reading =
        "x1|x2|x3|+y0|+y1|+y2 / 0.5|0|1|1|0|1 / 0|-1|0|0|0|0 / 0|4|0|0|0|0 / 0|0|0|0|1|0 / 2|0|0|1|1|0";
    assert_eq!(read("a.svm", text, ""), reading);
    assert_eq!(read("a.txt", text, ""), reading);
    assert!(load("a.svm", text, "").unwrap().features.matrix().is_sparse());
}

#[test]
fn numbers_count_from_one_unless_there_is_a_zero_or_a_header() {
    assert_eq!(read("a.svm", "2 0:5\n", ""), "x0|+y1|+y2 / 5|0|1");
    assert_eq!(read("a.txt", "2 3 2\n1 1:5\n\n", ""), "x0|x1|x2|+y0|+y1 / 0|5|0|0|1 / 0|0|0|0|0");
    assert_eq!(read("a.txt", "1 2 1\n1 2:5\n", ""), "x1|x2|+y1 / 0|5|1");
}

#[test]
fn a_pair_has_the_numbers_of_both_files() {
    let folder = Folder::new();
    let pair =
        Dataset::load_pair(folder.write("a.svm", "1 1:5\n"), folder.write("b.svm", "0 2:7\n"), &options(""));
    assert_eq!(show(&pair.unwrap()), "x1|x2|+y0|+y1 / 5|0|0|1 / 0|7|1|0");
}

#[test]
fn faults_are_refused_with_their_line() {
    let faults = [
        ("0 1:1\n0 1:1 1:2\n", "line 2: feature 1 is given twice"),
        ("0 1:1\n0 1:inf\n", "line 2: \"1:inf\" has no finite value"),
        ("0 1:1\n0 1:1 7\n", "line 2: \"7\" has no colon"),
        ("-1 1:1\n", "line 1: \"-1\" is no label"),
        ("3 2 1\n0 1:1\n", "line 1: this line declares 3 rows, but the file has 1"),
        ("1 2 1\n0 5:1\n", "line 1: this line declares 2 features"),
        ("", "it is empty"),
    ];
    for (text, message) in faults {
        assert_refused(load("a.svm", text, ""), &[message]);
    }
}

#[test]
fn a_few_huge_numbers_do_not_make_millions_of_columns() {
    let (folder, text) = (Folder::new(), "0 3:1 4999990:2\n1 3:5\n");
    let dataset = load("a.svm", text, "").unwrap();
    assert_eq!(show(&dataset), "x3|x4999990|+y0|+y1 / 1|2|1|0 / 5|0|0|1");
    assert_mentions(&dataset.warnings, "only 2 of its 4999990 feature numbers occur");
    dataset.save(folder.path("b.svm"), &Default::default()).unwrap();
    assert_eq!(folder.read("b.svm"), text);
    assert_eq!(read("a.svm", "1 4000000 900000\n7 5:1\n", ""), "x5|+y7 / 1|1");
}

#[test]
fn the_header_line_is_explained_and_can_be_left_out() {
    let (folder, dataset) = (Folder::new(), load("a.csv", "x,a,b\n5,1,0\n", "labels=a,b").unwrap());
    assert_mentions(
        &dataset.save(folder.path("a.svm"), &Default::default()).unwrap(),
        "scikit-learn cannot read that line",
    );
    assert_eq!(folder.read("a.svm"), "1 1 2\n0 0:5\n");
    let options = demur_data::SaveOptions { no_header: true, ..Default::default() };
    dataset.save(folder.path("a.svm"), &options).unwrap();
    assert_eq!(folder.read("a.svm"), "0 1:5\n");
}
