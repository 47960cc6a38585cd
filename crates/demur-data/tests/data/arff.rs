//! The rules of ARFF and of MULAN's XML, one by one.

use demur_core::{Column, Features, Labels, Matrix};
use demur_data::limits::MAX_COLUMNS;
use demur_data::{Dataset, Error, TableReader};
use ndarray::array;
use proptest::prelude::*;

use crate::support::{Folder, assert_refused, options, seeded};

fn open(text: &str) -> Result<TableReader, Error> {
    TableReader::open(Folder::new().write("a.arff", text), &Default::default())
}

/// The cells of a line, with `None` for a missing one.
fn cells(header: &str, line: &str) -> Result<Vec<Option<String>>, Error> {
    let mut reader = open(&format!("{header}\n@data\n{line}\n"))?;
    let batch = reader.next_batch()?.unwrap();
    let cell = |column| (!batch.is_missing(0, column)).then(|| batch.text(0, column).into_owned());
    Ok((0..batch.rows() * reader.names().len()).map(cell).collect())
}

/// A line's values, under a number, a category, a string and a label.
fn values(line: &str) -> Result<Vec<String>, Error> {
    let header = "@attribute x real\n@attribute c {a,'?',b}\n@attribute s string\n@attribute y{0,1}";
    Ok(cells(header, line)?.into_iter().map(|cell| cell.unwrap_or("missing".into())).collect())
}

#[test]
fn commas_blanks_and_tabs_all_separate() {
    for line in [
        "1.5,b,t,1",
        " 1.5 b\tt , 1,",
        "15e-1,'b',\"t\",1.0%note",
        "+1.5,b,t,1 {3}",
        "{0 1.5,1 b,2 t,3 1},{3}",
    ] {
        assert_eq!(values(line).unwrap(), ["1.5", "b", "t", "1"], "{line}");
    }
    for line in ["{}", "{ } % nothing"] {
        assert_eq!(values(line).unwrap(), ["0", "a", "missing", "0"], "{line}");
    }
    for line in [" \t", " % a comment"] {
        assert!(values(line).unwrap().is_empty(), "{line}");
    }
}

#[test]
fn only_a_bare_mark_is_missing() {
    assert_eq!(values("?,?,?,?").unwrap(), ["missing"; 4]);
    assert_eq!(values("NaN,NaN,NaN,NaN").unwrap(), ["missing"; 4]);
    assert_eq!(values("1,'?','?',0").unwrap()[1..3], ["?", "?"]);
}

#[test]
fn escapes_apply_only_inside_quotes() {
    let texts = [
        (r#"'a\n\t\\\'\"\101\0'"#, "a\n\t\\'\"A\0"),
        (r#""it's 5%, {so}""#, "it's 5%, {so}"),
        (r"m\'usica\n", r"m\'usica\n"),
        ("''", ""),
    ];
    for (written, text) in texts {
        assert_eq!(values(&format!("1,a,{written},0")).unwrap()[2], text);
    }
}

#[test]
fn faults_in_a_row_name_their_attribute() {
    let faults = [
        ("1,a,t,1,0", "\"y\":", "goes on"),
        ("1,a", "\"s\":", "ends after 2 of its 4"),
        ("1,,t,1", "\"c\":", "two commas"),
        ("1,a, ,1", "\"s\":", "two commas"),
        ("1,a,'t,1", "\"s\":", "never closed"),
        ("1e999,a,t,1", "\"x\":", "infinite"),
        ("-Infinity,a,t,1", "\"x\":", "infinite"),
        ("1x,a,t,1", "\"x\":", "not a number"),
        ("1,A,t,1", "\"c\":", "not among"),
        ("{1 a,0 1}", "\"x\":", "increasing"),
        ("{1 a,1 a}", "\"c\":", "increasing"),
        ("{0}", "\"x\":", "no value"),
        ("{4 1}", "line 6:", "from 0 to 3"),
        ("{0 1", "line 6:", "not closed"),
        ("1,a,t,1,{heavy}", "line 6:", "weight"),
    ];
    for (line, place, message) in faults {
        assert_refused(values(line), &[place, message]);
    }
}

#[test]
fn keywords_ignore_case_and_names_do_not() {
    let reader =
        open("@ATTRIBUTE a REAL [0,1]\n@Attribute A Integer[0,9]\n@attribute 'b c' DATE \"yyyy\"\n@DATA")
            .unwrap();
    assert_eq!(reader.names(), ["a", "A", "b c"]);
    assert_eq!([0, 1, 2].map(|column| reader.is_numeric(column)), [true, true, false]);
}

#[test]
fn faults_in_a_header_are_named() {
    let faults = [
        ("@attribute bag relational", "relational"),
        ("@attribute a real\n@attribute a real", "two attributes"),
        ("@attribute two words real", "in quotes"),
        ("@attribute a {x,y", "not closed"),
        ("@attribute a {x,x}", "twice"),
        ("@relation r", "no @attribute"),
        ("1,2,3", "expected @relation"),
    ];
    for (text, message) in faults {
        assert_refused(open(&format!("{text}\n@data")), &[message]);
    }
}

#[test]
fn mekas_option_counts_only_after_the_colon() {
    let labels = |relation: &str| {
        let attributes = "@attribute a real\n@attribute b real\n@attribute c real";
        open(&format!("@relation {relation}\n{attributes}\n@data"))?
            .declared()
            .map(|declared| declared.labels)
    };
    assert_eq!(labels("'r: -C 1'").unwrap(), [0]);
    assert_eq!(labels("\"r:-x 1 -C -2 -y\"").unwrap(), [1, 2]);
    assert_eq!(labels("r: -C 2 % note").unwrap(), [0, 1]);
    assert_refused(labels("'r -C 1'"), &["no colon"]);
}

#[test]
#[ignore = "takes a gigabyte of memory"]
fn attributes_are_limited() {
    let header: String = (0..=MAX_COLUMNS).map(|at| format!("@attribute a{at} real\n")).collect();
    assert_refused(open(&header), &[&format!("line {}", MAX_COLUMNS + 1), "the limit"]);
}

#[test]
fn label_files_may_have_prefixes_comments_and_entities() {
    let load = |xml: &str| {
        let folder = Folder::new();
        folder.write("a.xml", xml);
        Dataset::load(folder.write("a.csv", "no,R&B é\n1,1\n"), &options(""))
    };
    let xml = "<m:labels xmlns:m='x'><!-- <label name='no'/> --><m:label name='R&amp;B &#233;'/></m:labels>";
    assert_eq!(load(xml).unwrap().labels.names(), ["R&B é"]);
    for (faulty, line) in
        [("<labels>\n<label/>", 2), ("<labels>\n<label name='a'/>\n", 3), ("<a>\n</b>", 2), ("", 1)]
    {
        assert_refused(load(faulty), &[&format!("a.xml, line {line}:")]);
    }
    let bell = Labels::new(vec!["bell\x07".into()], array![[Some(true)]]).unwrap();
    let dataset = Dataset::new("a", array![[1.0]].into(), bell).unwrap();
    assert_refused(dataset.save(Folder::new().path("a.arff"), &Default::default()), &["rename"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_is_read_back(text in "[ -~\\x00-\\x1fé語\u{85}]{0,6}", number in prop::num::f64::NORMAL) {
        let columns = vec![Column::nominal(format!("{text}c"), vec![text.clone()]), Column::numeric(format!("{text}x"))];
        let features = Features::new(columns, Matrix::from(array![[0.0, number]])).unwrap();
        let label = text.replace(|c| c < ' ' && !matches!(c, '\t' | '\n' | '\r'), "") + "y";
        let mut dataset = Dataset::new("a", features, Labels::new(vec![label], array![[Some(true)]]).unwrap()).unwrap();
        dataset.ids.names.push(format!("{text}id"));
        dataset.ids.columns.push([&text].into_iter().collect());
        let folder = Folder::new();
        dataset.save(folder.path("a.arff"), &Default::default()).unwrap();
        let again = Dataset::load(folder.path("a.arff"), &options("")).unwrap();
        prop_assert_eq!((again.ids, again.features, again.labels), (dataset.ids, dataset.features, dataset.labels));
    }

    #[test]
    fn decimals_are_rounded_as_the_standard_library_rounds_them(number in "-?[0-9]{1,11}(\\.[0-9]{0,14})?|-?\\.[0-9]{1,20}|-0") {
        let text = format!("@attribute a real\n@attribute b real\n@attribute c real\n@data\n1,{number},1");
        let read = open(&text).unwrap().next_batch().unwrap().unwrap().number(0, 1).unwrap();
        prop_assert_eq!(read.to_bits(), number.parse::<f64>().unwrap().to_bits());
    }

    /// Values between plain commas take a shortcut past the tokenizer, and a blank before each comma bars it.
    #[test]
    fn the_shortcut_agrees_with_the_tokenizer(values in prop::collection::vec("[01a.e+?-]{0,3}|1|0|nan|inf|1e999", 3)) {
        let header = "@attribute w real\n@attribute x real\n@attribute y {0,1,a}\n@attribute z string";
        let parse = |separator: &str| match cells(header, &format!("1{separator}{}", values.join(separator))) {
            Err(Error::Content { place, message }) => Err((place.column, message)),
            read => Ok(read.unwrap()),
        };
        prop_assert_eq!(parse(","), parse(" ,"));
    }
}
