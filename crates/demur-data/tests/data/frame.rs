use demur_data::{Frame, Statistic, Values};

use crate::support::{Folder, assert_refused};

fn csv(frame: &Frame) -> String {
    let folder = Folder::new();
    frame.write(folder.path("a.csv")).unwrap();
    folder.read("a.csv")
}

#[test]
fn groups_keep_their_order_and_leave_nulls_out() {
    let keys = Values::from(vec![Some("b"), None, Some("b"), Some("b"), Some("b")]);
    let frame = Frame::new([("key", keys), ("x", vec![1.0, 7.0, f64::NAN, 3.0, 5.0].into())]).unwrap();
    let statistics =
        [("x", Statistic::Mean, "mean"), ("x", Statistic::Sd, "sd"), ("x", Statistic::Count, "n")];
    assert_eq!(csv(&frame.group_by(&["key"], &statistics).unwrap()), "key,mean,sd,n\nb,3,2,3\n,7,,1\n");
    assert_refused(frame.group_by(&["absent"], &statistics), &["no column \"absent\""]);
}

#[test]
fn a_table_saved_again_by_a_spreadsheet_keeps_its_numbers_and_names() {
    let folder = Folder::new();
    let frame = Frame::read(folder.write("a.csv", "name;x\r\n007;0,5\r\nNA;1,250\r\n")).unwrap();
    assert_eq!(frame.texts("name").unwrap(), ["007", "NA"]);
    assert_eq!(frame.numbers("x").unwrap(), [0.5, 1.25]);
}

#[test]
fn a_header_that_looks_like_another_delimiter_is_read_back() {
    let folder = Folder::new();
    for names in [&["sep=;"][..], &["sep=a"], &["'", ";'"]] {
        let frame = Frame::new(names.iter().map(|name| (name, Values::Text(Vec::new())))).unwrap();
        frame.write(folder.path("a.csv")).unwrap();
        assert_eq!(Frame::read(folder.path("a.csv")).unwrap().names(), names);
    }
}

#[test]
fn a_name_that_ends_in_gz_is_compressed() {
    let (folder, frame) = (Folder::new(), Frame::new([("x", Values::from(vec![0.5]))]).unwrap());
    frame.write(folder.path("a.csv.gz")).unwrap();
    assert!(std::fs::read(folder.path("a.csv.gz")).unwrap().starts_with(b"\x1f\x8b"));
    assert_eq!(Frame::read(folder.path("a.csv.gz")).unwrap().numbers("x").unwrap(), [0.5]);
}
