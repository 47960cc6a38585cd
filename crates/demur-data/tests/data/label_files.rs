//! True labels as annotation tools and people write them: their values, their lists, and what a file declares.

use demur_data::{DataOptions, Dataset, Error, LabelValues, TableReader, Truth};

use crate::support::{Folder, assert_mentions, assert_refused, load, options, read};

/// The truth from one list in each row.
fn listed(cells: &[&str], options: &DataOptions) -> Result<Truth, Error> {
    let rows: String = cells.iter().map(|cell| format!("t,\"{}\"\n", cell.replace('"', "\"\""))).collect();
    let reader =
        TableReader::open(Folder::new().write("a.csv", format!("id,tags\n{rows}")), &options.table())?;
    Truth::from_table(reader, options)
}

fn digits(truth: &Truth) -> String {
    truth.labels.values().iter().map(|label| label.map_or('?', |yes| if yes { '1' } else { '0' })).collect()
}

#[test]
fn an_unknown_separator_is_noticed_and_can_be_named() {
    for mark in ["#", "/", " + ", " & ", " and ", "\n", "\t", "::", ":", "-"] {
        let (both, mut options) = (format!("billing{mark}log in"), options("labels=list:tags"));
        let cells = [both.as_str(), "billing", ""];
        options.list_separator = Some(mark.parse().unwrap());
        assert_eq!(digits(&listed(&cells, &options).unwrap()), "111000", "{mark:?}");
    }
    let warnings = |rows: &str| load("a.csv", format!("x,tags\n{rows}"), "labels=tags").unwrap().warnings;
    assert_mentions(&warnings("5,a#b\n7,a\n4,b#c\n9,b\n"), "list_separator = \"#\"");
    assert!(warnings("5,tcp/ip\n7,c#\n4,tcp\n").is_empty());
    assert_eq!(read("a.tsv", "x\ttags\n5\ta, b#c\n", "labels=tags list_separator=#"), "x|+a, b|+c / 5|1|1");
}

#[test]
fn records_in_a_cell_are_read_or_refused_with_the_cause() {
    let forms = [
        [r#"{"choices": ["billing", "log in"]}"#, "billing", ""],
        ["{'choices': ['billing', 'log in']}", "{'choices': ['billing']}", "{'choices': []}"],
        ["{'billing': 1, 'log in': True}", "{'billing': 1.0, 'log in': 0}", "{}"],
        [r#"[{"label": "billing"}, {"name": "log in", "id": 3}]"#, r#"{"label": "billing"}"#, "[]"],
        ["billing|log in", "billing", ""],
    ];
    for form in forms {
        assert_eq!(digits(&listed(&form, &options("labels=list:tags")).unwrap()), "111000", "{form:?}");
    }
    let votes = ["{'billing': 100.0, 'log in': 50.0}", "{'billing': 80.0, 'log in': 0.0}", "{}"];
    assert_refused(
        listed(&votes, &options("labels=list:tags")),
        &["line 2", "dictionary of scores", "other=1"],
    );
    assert_eq!(digits(&listed(&votes, &options("labels=list:tags label_values=other=1")).unwrap()), "111000");
    for nested in
        [r#"[[0, 5, "billing"]]"#, "[('billing', 0.9)]", r#"{"a": "billing", "b": "x"}"#, "{'billing': "]
    {
        assert_refused(listed(&[nested], &options("labels=list:tags")), &["line 2", "finds no labels"]);
    }
}

#[test]
fn a_file_tells_what_it_declares() {
    let folder = Folder::new();
    let declared = |name: &str, text: &str| {
        let declared = TableReader::open(folder.write(name, text), &Default::default())?.declared()?;
        Ok::<_, Error>(declared.labels)
    };
    let attributes = "@attribute n string\n@attribute u real[0,1]\n@attribute y real\n";
    let arff = |relation: &str, more: &str| format!("@relation {relation}\n{attributes}{more}@data\na,1,0\n");
    assert_eq!(declared("a.arff", &arff("'r: -C -1'", "")).unwrap(), [2]);
    assert_eq!(declared("a.dat", &arff("r", "@inputs n, y\n@outputs u\n")).unwrap(), [1]);
    assert_eq!(declared("a.arff", &arff("r", "")).unwrap(), [0; 0]);
    assert_refused(declared("a.dat", &arff("r", "@outputs z\n")), &["line 5", "no @attribute"]);
    assert_refused(declared("a.arff", &arff("'r -C -1'", "")), &["no colon before -C -1"]);
    folder.write("b.xml", r#"<labels><label name="y"/></labels>"#);
    assert_eq!(declared("b.csv", ",u,y\n0,1,0\n").unwrap(), [2]);
}

#[test]
fn values_mean_what_the_user_says() {
    let text = "x,a,b\n5,1.0,-1.0\n7,,NA\n4,-1,0\n";
    assert_refused(load("a.csv", text, "labels=a,b"), &["line 2", "label_values = \"-1=missing,blank=0\""]);
    assert_eq!(
        read("a.csv", text, "labels=a,b label_values=-1=missing,blank=0"),
        "x|+a|+b / 5|1|? / 7|0|? / 4|?|0"
    );
    assert_eq!(
        read("a.csv", text, "labels=a,b label_values=-1=0,0=missing,na=1"),
        "x|+a|+b / 5|1|0 / 7|?|1 / 4|0|?"
    );
    assert_eq!(read("a.csv", "x,a\n5,X\n7,\n", "labels=a label_values=x=1,blank=0"), "x|+a / 5|1 / 7|0");
    let sparse = "@relation 'r: -C 1'\n@attribute a numeric\n@data\n{0 -1}\n{}\n{0 1}\n";
    assert_eq!(read("a.arff", sparse, "label_values=-1=0,0=missing"), "+a / 0 / ? / 1");

    let vectors = "x;v\n5;[1, -1]\n7;[0, 1]\n";
    assert_refused(load("a.csv", vectors, "labels=v"), &["vectors of numbers", "\"-1\""]);
    assert_eq!(read("a.csv", vectors, "labels=v label_values=-1=missing"), "x|+0|+1 / 5|1|? / 7|0|1");

    let values: LabelValues = " -1.0 = ?, Blank=no,Pos=1".parse().unwrap();
    assert_eq!(values.to_string(), "-1=missing,blank=0,pos=1");
    for wrong in ["-1", "-1=2", "1=0,1.0=1", ""] {
        assert_refused(wrong.parse::<LabelValues>(), &["meaning"]);
    }
}

#[test]
fn a_label_with_only_ones_and_blanks_gets_a_warning() {
    let text = "x,ticked,judged\n5,1,\n7,,0\n4,,1\n";
    assert_mentions(
        &load("a.csv", text, "labels=last:2").unwrap().warnings,
        "a blank is missing: \"ticked\";",
    );
    assert!(load("a.csv", text, "labels=last:2 label_values=blank=0").unwrap().warnings.is_empty());
}

#[test]
fn image_names_are_no_feature() {
    let arff = |names: &str, first: &str| {
        format!("@relation 'r: -C -1'\n@attribute c {{{names}}}\n@attribute y {{0,1}}\n@data\n{first},1\n")
    };
    assert_eq!(read("nus-wide-cvladplus.arff", arff("img1,img2", "img1"), ""), "#c|+y / img1|1");
    assert_eq!(read("copy.arff", arff("a.jpg,b.JPG", "a.jpg"), ""), "#c|+y / a.jpg|1");
    assert_eq!(read("copy.arff", arff("a.jpg,b.JPG", "a.jpg"), "nominal=c"), "~c|+y / a.jpg|1");
    assert_eq!(read("copy.arff", arff("red,blue", "red"), ""), "~c|+y / red|1");
}

#[test]
fn what_a_merge_says_about_each_label_is_no_feature() {
    let text = "x,y,y_decided_by,review_reason\n5,1,person,audit\n";
    assert_eq!(read("a.csv", text, "labels=last:1"), "#y_decided_by|#review_reason|x|+y / person|audit|5|1");
}

#[test]
fn every_file_that_is_read_or_written_is_told() {
    let folder = Folder::new();
    let [train, test] = ["set-train.csv", "set-test.csv"].map(|name| folder.write(name, "x,y\n5,1\n"));
    let xml = folder.write("set.xml", r#"<labels><label name="y"/></labels>"#);
    let (folds, mut options) = (folder.write("folds.txt", "0\n1\n"), DataOptions::default());
    options.fold_file = Some(folds.clone());
    assert_eq!(
        Dataset::load_pair(&train, &test, &options).unwrap().files(),
        [train, test, xml.clone(), folds]
    );
    assert_eq!(
        Dataset::files_to_save(folder.path("set.arff.gz")).unwrap(),
        [folder.path("set.arff.gz"), xml]
    );
    assert_eq!(Dataset::files_to_save(folder.path("set.csv")).unwrap(), [folder.path("set.csv")]);
}

#[test]
fn a_label_that_lists_spell_in_two_ways_gets_a_warning() {
    let warnings = |text: &str, labels: &str| load("a.csv", text, labels).unwrap().warnings;
    assert_mentions(
        &warnings("x,tags\n5,Sea|sky\n7,sea\n", "labels=tags"),
        "\"Sea\" and \"sea\" count as two",
    );
    assert!(warnings("x,Sea,sea\n5,1,0\n7,0,1\n", "labels=last:2").is_empty());
}
