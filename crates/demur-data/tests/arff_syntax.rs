//! The rules of ARFF and of MULAN's XML, one by one.

use demur_data::arff::{
    Attribute, AttributeKind, Error, Header, HeaderParser, MAX_ATTRIBUTES, Row, Value, parse_label_xml,
    write_label_xml,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn header(text: &str) -> Result<Header, Error> {
    let mut parser = HeaderParser::new();
    text.lines().chain(["@data"]).find_map(|line| parser.push_line(line).transpose()).unwrap()
}

/// A line's values, under a number, a category, a string and a label.
fn values(line: &str) -> Result<Vec<Value<'_>>, Error> {
    let header = header("@attribute x real\n@attribute c {a,'?',b}\n@attribute s string\n@attribute y{0,1}")?;
    let mut row = Row::default();
    header.parse_row(line, &mut row)?;
    Ok(row.values.into_iter().map(|(_, value)| value).collect())
}

#[test]
fn commas_blanks_and_tabs_all_separate() {
    let expected = [Value::Number(1.5), Value::Category(2), Value::Text("t".into()), Value::Category(1)];
    for line in [
        "1.5,b,t,1",
        " 1.5 b\tt , 1,",
        "15e-1,'b',\"t\",1.0%note",
        "+1.5,b,t,1 {3}",
        "{0 1.5,1 b,2 t,3 1},{3}",
    ] {
        assert_eq!(values(line).unwrap(), expected, "{line}");
    }
    for line in ["", " \t", " % a comment", "{}", "{ } % nothing"] {
        assert_eq!(values(line).unwrap(), [], "{line}");
    }
}

#[test]
fn only_a_bare_mark_is_missing() {
    assert_eq!(values("?,?,?,?").unwrap(), vec![Value::Missing; 4]);
    assert_eq!(values("NaN,NaN,NaN,NaN").unwrap(), vec![Value::Missing; 4]);
    assert_eq!(values("1,'?','?',0").unwrap()[1..3], [Value::Category(1), Value::Text("?".into())]);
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
        assert_eq!(values(&format!("1,a,{written},0")).unwrap()[2], Value::Text(text.into()));
    }
}

#[test]
fn faults_in_a_row_name_their_attribute() {
    let faults = [
        ("1,a,t,1,0", Some("y"), "goes on"),
        ("1,a", Some("s"), "ends after 2 of its 4"),
        ("1,,t,1", Some("c"), "two commas"),
        ("1,a, ,1", Some("s"), "two commas"),
        ("1,a,'t,1", Some("s"), "never closed"),
        ("1e999,a,t,1", Some("x"), "infinite"),
        ("-Infinity,a,t,1", Some("x"), "infinite"),
        ("1x,a,t,1", Some("x"), "not a number"),
        ("1,A,t,1", Some("c"), "not among"),
        ("{1 a,0 1}", Some("x"), "increasing"),
        ("{1 a,1 a}", Some("c"), "increasing"),
        ("{0}", Some("x"), "no value"),
        ("{4 1}", None, "from 0 to 3"),
        ("{0 1", None, "not closed"),
        ("1,a,t,1,{heavy}", None, "weight"),
    ];
    for (line, attribute, message) in faults {
        let error = values(line).unwrap_err();
        assert!(
            error.attribute.as_deref() == attribute && error.message.contains(message),
            "{line}: {error:?}"
        );
    }
}

#[test]
fn keywords_ignore_case_and_names_do_not() {
    let header =
        header("@ATTRIBUTE a REAL [0,1]\n@Attribute A Integer[0,9]\n@attribute 'b c' DATE \"yyyy\"").unwrap();
    let expected =
        [("a", AttributeKind::Numeric), ("A", AttributeKind::Numeric), ("b c", AttributeKind::Date)];
    assert_eq!(header.attributes, expected.map(|(name, kind)| Attribute::new(name, kind)));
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
        assert!(header(text).unwrap_err().message.contains(message), "{text}");
    }
}

#[test]
fn mekas_option_counts_only_after_the_colon() {
    let relations = [
        ("'r: -C 6'", Some(6)),
        ("\"r:-x 1 -C -2 -y\"", Some(-2)),
        ("r: -C 3 % note", Some(3)),
        ("'r -C 6'", None),
    ];
    for (relation, labels) in relations {
        assert_eq!(
            header(&format!("@relation {relation}\n@attribute a real")).unwrap().meka_labels(),
            labels
        );
    }
}

#[test]
#[ignore = "takes a gigabyte of memory"]
fn attributes_are_limited() {
    let mut parser = HeaderParser::new();
    let refused =
        (0..=MAX_ATTRIBUTES).find(|at| parser.push_line(&format!("@attribute a{at} real")).is_err());
    assert_eq!(refused, Some(MAX_ATTRIBUTES));
}

#[test]
fn label_files_may_have_prefixes_comments_and_entities() {
    let xml = "<m:labels xmlns:m='x'><!-- <label name='no'/> --><m:label name='R&amp;B &#233;'/></m:labels>";
    assert_eq!(parse_label_xml(xml).unwrap(), ["R&B é"]);
    for (faulty, line) in
        [("<labels>\n<label/>", 2), ("<labels>\n<label name='a'/>\n", 3), ("<a>\n</b>", 2), ("", 1)]
    {
        assert_eq!(parse_label_xml(faulty).unwrap_err().line, Some(line), "{faulty}");
    }
    assert!(write_label_xml(&["bell\x07".into()]).unwrap_err().message.contains("rename"));
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_back(text in "[ -~\\x00-\\x1fé語\u{85}]{0,6}", number in prop::num::f64::NORMAL, sparse: bool) {
        let kinds = [AttributeKind::String, AttributeKind::Nominal([&text].into_iter().collect()), AttributeKind::Numeric];
        let attributes = kinds.into_iter().enumerate().map(|(at, kind)| Attribute::new(text.clone() + &"x".repeat(at), kind));
        let written = Header::new(&text, attributes.collect());
        prop_assert_eq!(&header(&written.to_string()).unwrap(), &written);

        let (mut row, mut again, mut line) = (Row::default(), Row::default(), String::new());
        row.values.extend([Value::Text(text.as_str().into()), Value::Category(0), Value::Number(number)].into_iter().enumerate());
        (row.sparse, row.weight) = (sparse, Some(0.5));
        written.write_row(&row, &mut line).unwrap();
        prop_assert!(written.parse_row(&line, &mut again).unwrap());
        prop_assert_eq!(again, row);

        let names = [text.replace(|c| c < ' ' && !matches!(c, '\t' | '\n' | '\r'), "")];
        prop_assert_eq!(parse_label_xml(&write_label_xml(&names).unwrap()).unwrap(), names);
    }

    #[test]
    fn decimals_are_rounded_as_the_standard_library_rounds_them(number in "-?[0-9]{1,11}(\\.[0-9]{0,14})?|-?\\.[0-9]{1,20}|-0") {
        let header = header("@attribute a real\n@attribute b real\n@attribute c real").unwrap();
        let (line, mut row) = (format!("1,{number},1"), Row::default());
        header.parse_row(&line, &mut row).unwrap();
        let Value::Number(read) = row.values[1].1 else { panic!("{row:?}") };
        prop_assert_eq!(read.to_bits(), number.parse::<f64>().unwrap().to_bits());
    }

    /// Values between plain commas take a shortcut past the tokenizer, and a blank before each comma bars it.
    #[test]
    fn the_shortcut_agrees_with_the_tokenizer(cells in prop::collection::vec("[01a.e+?-]{0,3}|1|0|nan|inf|1e999", 4)) {
        let header = header("@attribute w real\n@attribute x real\n@attribute y {0,1,a}\n@attribute z string").unwrap();
        let parse = |separator: &str| {
            let (line, mut row) = (format!("1{separator}{}", cells[1..].join(separator)), Row::default());
            header.parse_row(&line, &mut row).map(|_| format!("{row:?}"))
        };
        prop_assert_eq!(parse(","), parse(" ,"));
    }
}
