//! What each column becomes: label lists, categories, identifiers, folds, and pairs of files.

use demur_core::Column;
use demur_data::{Dataset, LabelChoice};

use crate::support::{Folder, assert_mentions, assert_refused, load, options, read, show};

fn lists(cells: [&str; 3], settings: &str) -> Dataset {
    let rows = cells.map(|cell| format!("0.5,\"{}\"\n", cell.replace('"', "\"\"")));
    load("a.csv", format!("x,tags\n{}", rows.concat()), &format!("ignore=x {settings}")).unwrap()
}

#[test]
fn lists_of_labels_are_read_however_they_are_printed() {
    let forms = [
        ["sunset,sea", "", "sea"],
        ["sunset; sea", " ", "sea;"],
        ["sunset|sea", "", "sea|sea"],
        ["['sunset', 'sea']", "[]", "['sea']"],
        ["['sunset' 'sea']", "[]", "[sea]"],
        ["{'sunset', 'sea'}", "set()", "('sea',)"],
        ["c(\"sunset\", \"sea\")", "character(0)", "sea"],
    ];
    for form in forms {
        let dataset = lists(form, "labels=tags");
        assert_eq!(show(&dataset), "+sea|+sunset / 1|1 / 0|0 / 1|0", "{form:?}");
        assert!(dataset.warnings.is_empty());
    }
    for form in [["10,2", "", "2"], ["[10 2]", "[]", "[2]"]] {
        assert_eq!(show(&lists(form, "labels=list:tags")), "+2|+10 / 1|1 / 0|0 / 1|0");
    }
    assert_eq!(read("a.csv", "x,tags\n1,sea\n2,NA\n", "labels=tags"), "x|+sea / 1|1 / 2|?");
}

#[test]
fn blanks_separate_labels_only_when_asked() {
    let cells = ["sunset sea", "", "sea"];
    assert_eq!(show(&lists(cells, "labels=words:tags")), "+sea|+sunset / 1|1 / 0|0 / 1|0");
    assert_mentions(&lists(cells, "labels=tags").warnings, "labels = \"words:COLUMN\"");
    let dataset = lists(["ice cream,tea", "", "tea"], "labels=tags");
    assert_eq!((show(&dataset).as_str(), dataset.warnings.len()), ("+ice cream|+tea / 1|1 / 0|0 / 0|1", 0));
}

#[test]
fn vectors_of_zeros_and_ones_are_not_lists_of_two_names() {
    for form in [["[0, 1, 1]", "[0, 0, 0]", "[1, 0, 0]"], ["[0. 1. 1.]", "[0. 0. 0.]", "[1. 0. 0.]"]] {
        let dataset = lists(form, "labels=tags");
        assert_eq!(show(&dataset), "+0|+1|+2 / 0|1|1 / 0|0|0 / 1|0|0");
        assert_mentions(&dataset.warnings, "named by their positions");
    }
    assert_eq!(show(&lists(["[0, 1]", "[1]", "[]"], "labels=tags")), "+0|+1 / 1|1 / 0|1 / 0|0");
}

#[test]
fn label_choices_survive_being_printed() {
    for text in ["first:2", "last:10", "a,b c", "list:tags", "words:tags", "folder/labels.xml"] {
        let choice: LabelChoice = text.parse().unwrap();
        assert_eq!(choice.to_string(), text);
        assert_eq!(serde_json::from_value::<LabelChoice>(serde_json::json!(choice)).unwrap(), choice);
    }
    for text in ["", "last:0", "first:x", ","] {
        assert_refused(text.parse::<LabelChoice>(), &["first:N"]);
    }
}

#[test]
fn columns_are_set_aside_before_labels_are_counted() {
    let text = "Zip Code,x,y,ticket,note,fold\n10,0.5,1,007,a,1\n9,1.5,0,008,b,0\n";
    let settings = "labels=last:1 id=ticket ignore=note nominal=zip_code fold_column=fold";
    let dataset = load("a.csv", text, settings).unwrap();
    assert_eq!(show(&dataset), "#ticket|~Zip Code|x|+y / 007|10|0.5|1 / 008|9|1.5|0");
    assert_eq!(dataset.features.columns()[0], Column::nominal("Zip Code", vec!["9".into(), "10".into()]));
    assert_eq!(dataset.folds, Some(vec![1, 0]));
    assert_refused(load("a.csv", text, "labels=y fold_column=x"), &["line 2", "no fold number"]);
    assert_refused(load("a.csv", text, "labels=y id=tickt"), &["`id`", "did you mean \"ticket\""]);
}

#[test]
fn folds_come_from_a_list_or_a_table() {
    let folds = |text: &str| {
        let folder = Folder::new();
        let settings = format!("labels=y fold_file={}", folder.write("folds.txt", text).display());
        load("a.csv", "x,y\n5,0\n7,1\n4,1\n", &settings).map(|dataset| dataset.folds.unwrap())
    };
    for text in [
        "2\n1\n2\n",
        "2.0e+00\n1.0e+00\n2.0e+00\n",
        "part\n2\n1\n2",
        "row,fold\n0,2\n1,1\n2,2",
        ",0\n0,2\n1,1\n2,2",
    ] {
        assert_eq!(folds(text).unwrap(), [2, 1, 2], "{text}");
    }
    assert_refused(folds("1\n2\n"), &["2 fold numbers for 3 rows"]);
    assert_refused(folds("1\n-1\n2\n"), &["line 2", "no fold number"]);
}

#[test]
fn a_pair_is_matched_by_name_and_shares_its_categories() {
    let folder = Folder::new();
    let train = folder.write("set-train.csv", ",x,colour,y\n0,1.5,red,1\n1,2.5,green,0\n");
    let pair =
        |test: &str| Dataset::load_pair(&train, folder.write("set-test.csv", test), &options("labels=y"));
    let dataset = pair("y;more;colour;x\n1;0;blue;3,5\n").unwrap();
    assert_eq!(show(&dataset), "x|~colour|+y / 1.5|red|1 / 2.5|green|0 / 3.5|blue|1");
    assert_eq!((dataset.name.as_str(), dataset.test_start), ("set", Some(2)));
    assert_mentions(&dataset.warnings, "lacks \"more\"");
    assert_mentions(&dataset.save(folder.path("all.csv"), &Default::default()).unwrap(), "first 2 rows");
    assert_refused(pair("x,y\n1.5,1\n"), &["set-test.csv", "no column \"colour\"", "set-train.csv"]);
}

#[test]
fn a_pair_may_declare_its_values_in_different_orders() {
    let folder = Folder::new();
    let file = |name: &str, colours: &str, labels: &str| {
        let header =
            format!("@relation 'r: -C -1'\n@attribute c {{{colours}}}\n@attribute y {{{labels}}}\n@data\n");
        folder.write(name, header + "{}\nred,0\n")
    };
    let pair = Dataset::load_pair(
        file("a.arff", "red,blue", "0,1"),
        file("b.arff", "blue,red", "1,0"),
        &options(""),
    );
    assert_eq!(show(&pair.unwrap()), "~c|+y / red|0 / red|0 / blue|1 / red|0");
}

#[test]
fn the_checksum_follows_the_content_and_not_the_form() {
    let checksum = |text: &str| load("a.csv", text, "labels=last:1").unwrap().checksum();
    let clean = checksum("x,y\n0.5,1\n0,0\n");
    assert_eq!(checksum(";x;y\r\n7;50%;TRUE\r\n8;-0;no\r\n"), clean);
    for other in ["x,y\n0.5,1\n0,1\n", "x,y\n0.5,1\n,0\n", "x,z\n0.5,1\n0,0\n", "x,y\n0,0\n0.5,1\n"] {
        assert_ne!(checksum(other), clean, "{other}");
    }
}
