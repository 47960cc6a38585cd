//! JSON Lines, as annotation tools and models write them, and fastText's lines.

use demur_data::TableReader;

use crate::support::{Folder, assert_mentions, assert_refused, cells, load, read};

/// The whole table as CSV, with ` / ` between the rows.
fn table(text: &str) -> String {
    let lines = cells(Folder::new().write("a.txt", text)).unwrap();
    lines.iter().map(|line| line.join(",")).collect::<Vec<_>>().join(" / ")
}

#[test]
fn scores_get_a_column_for_each_label_however_they_are_listed() {
    let forms = [
        r#"[{"label":"b","score":0.2},{"label":"a","score":0.9}]|[{"label":"a","score":0.1},{"label":"b","score":0.8}]"#,
        r#"[[{"label":"a","score":0.9},{"label":"b","score":0.2}]]|[[{"label":"b","score":0.8},{"label":"a","score":0.1}]]"#,
        r#"{"scores":{"a":0.9,"b":0.2}}|{"scores":{"b":0.8,"a":0.1}}"#,
        r#"{"p":[["a",0.9],["b",0.2]]}|{"p":[["b",0.8],["a",0.1]]}"#,
        r#"{"a":0.9,"b":0.2}||{"b":0.8,"a":0.1}|"#,
        r#"{'a': 0.9, 'b': 0.2}|{'a': 0.1, 'b': 0.8}"#,
        r#"[{"a":0.9,"b":0.2},{"a":0.1,"b":0.8}]"#,
        r#"[[{"label":"a","score":0.9},{"label":"b","score":0.2}],[{"label":"b","score":0.8},{"label":"a","score":0.1}]]"#,
        r#"{|  "a": 0.9,|  "b": 0.2|}|{|  "a": 0.1,|  "b": 0.8|}"#,
        "__label__a 0.9 __label__b 0.2|__label__b 0.8 __label__a 0.1|",
    ];
    for form in forms {
        assert_eq!(table(&form.replace('|', "\n")), "a,b / 0.9,0.2 / 0.1,0.8", "{form}");
        assert_eq!(table(&form.replace('|', "\r\n")), "a,b / 0.9,0.2 / 0.1,0.8", "{form}");
    }
    assert_eq!(table(r#"[{"label":"a","score":0.9},{"label":"b","score":0.2}]"#), "a,b / 0.9,0.2");
    assert_eq!(table(r#"[{"label":" a","score":"0.9"},{"label":"b","score":null}]"#), "a,b / 0.9,");
    assert_eq!(table("{\"p\":{\"a\":0.9},\"a\":1}\n"), "p.a,a / 0.9,1");
}

#[test]
fn a_score_that_is_left_out_is_zero_with_a_warning() {
    let text = "__label__a 0.9\n\n__label__b 0.8 __label__a 0.1\n";
    assert_eq!(table(text), "a,b / 0.9,0 / 0,0 / 0.1,0.8");
    let folder = Folder::new();
    let reader = TableReader::open(folder.write("a.txt", text), &Default::default()).unwrap();
    assert_mentions(reader.warnings(), "(3 in all) count as 0");
    assert_eq!(reader.declared().unwrap().labels, [0, 1]);
}

#[test]
fn labels_are_read_from_lists_and_records() {
    let forms = [
        [r#"["sea","a,b"]"#, r#"["sea"]"#, "[]"],
        [r#"{"choices":["sea","a,b"]}"#, r#""sea""#, r#""""#],
        [r#"{"choices":["sea","a,b"]}"#, r#"{"choices":["sea"]}"#, r#"{"choices":[]}"#],
        [r#"[{"name":"sea"},{"name":"a,b"}]"#, r#"[{"name":"sea"}]"#, "[]"],
        [r#"{"a,b":true,"sea":1}"#, r#"{"a,b":false,"sea":1}"#, r#"{"sea":0,"a,b":0}"#],
    ];
    for form in forms {
        let text = form.map(|labels| format!("{{\"x\":0.5,\"tags\":{labels}}}\n")).concat();
        for labels in ["labels=tags", "labels=list:tags"] {
            assert_eq!(read("a.jsonl", &text, labels), "x|+a,b|+sea / 0.5|1|1 / 0.5|0|1 / 0.5|0|0", "{text}");
        }
    }
    let text = "__label__sea __label__sky a view\n__label__sea waves\n";
    assert_eq!(read("a.txt", text, "id=text"), "#text|+sea|+sky / a view|1|1 / waves|1|0");
}

#[test]
fn a_key_may_first_come_in_the_last_line() {
    let early = "{\"id\":9007199254740993,\"v\":[1,2.5],\"y\":true}\n".repeat(8000);
    let text = early + "{\"id\":18446744073709551615,\"late\":3,\"v\":[NaN,0],\"y\":false}\n";
    let reading = read("a.jsonl", text, "labels=y id=id");
    assert!(
        reading.starts_with("#id|v[0]|v[1]|late|+y / 9007199254740993|1|2.5|?|1 /"),
        "{}",
        &reading[..80]
    );
    assert!(reading.ends_with("/ 18446744073709551615|?|0|3|0"));
}

#[test]
fn faults_name_the_line_and_the_cause() {
    let faults = [
        ("{\"x\":1,\"y\":0}\n{\"x\":2,\"y\"", "line 2: this is not JSON"),
        ("// note\n{\"x\":1,\"y\":0}\n", "not JSON (expected value at line 1"),
        ("[]\n[{\"label\":null,\"score\":1}]\n", "line 2: this list has scores, but not a label"),
        ("{\"x\":1,\"y\":0}\n7\n", "line 2: a row must be"),
        ("{\"x\":1,\"y\":0}\n\n{\"x\":2,\"y\":5}\n", "line 3, column \"y\""),
        (
            "{\"x\":[1,2],\"y\":0}\n{\"x\":[1],\"y\":1}\n",
            "line 2, column \"x\": this is no list of 2 numbers",
        ),
        ("{\"x\":[[1,2]],\"y\":0}\n", "column \"x\": a column of lists or records is no feature"),
        (r#"{"x":{"0":1,"1":2},"y":{"0":0,"1":1}}"#, "orient=\"records\""),
        (r#"{"columns":["x","y"],"data":[[1,0]]}"#, "orient=\"records\""),
        (r#"{"labels":{"0":["a"],"1":["b"]},"scores":{"0":[0.9],"1":[0.8]}}"#, "orient=\"records\""),
        (r#"{"labels":[["a"],["b"]],"scores":[[0.9],[0.8]]}"#, "orient=\"records\""),
        (r#"{"x":[1,2],"y":[0,1]}"#, "orient=\"records\""),
    ];
    for (text, message) in faults {
        assert_refused(load("a.json", text, "labels=y"), &["a.json", message]);
    }
}

#[test]
fn a_header_with_brackets_is_no_json() {
    assert_eq!(read("a.csv", "[x],y\n5,1\n", "labels=y"), "[x]|+y / 5|1");
    assert_eq!(read("a.json", "x,y\n5,1\n", "labels=y"), "x|+y / 5|1");
    assert_eq!(read("a.txt", "__label__x,y\n5,1\n", "labels=y"), "__label__x|+y / 5|1");
}
