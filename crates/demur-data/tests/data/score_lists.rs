//! Scores that each row lists with their labels, in any format.

use demur_data::{DataOptions, Error, MemoryColumn, MemoryTable, TableReader};

use crate::support::{Folder, assert_mentions, assert_refused, options, read};

/// The names and then the rows, with ` / ` between them.
fn show(mut reader: TableReader, options: &DataOptions) -> Result<String, Error> {
    options.prepare_scores(&mut reader)?;
    let mut lines = vec![reader.names().join("|")];
    while let Some(batch) = reader.next_batch()? {
        for row in 0..batch.rows() {
            let cells: Vec<_> = (0..reader.names().len()).map(|column| batch.text(row, column)).collect();
            lines.push(cells.join("|"));
        }
    }
    Ok(lines.join(" / "))
}

fn scores(text: &str, settings: &str) -> Result<String, Error> {
    let options = options(settings);
    show(
        TableReader::open(Folder::new().write("a.txt", text.replace('|', "\n")), &options.table())?,
        &options,
    )
}

#[test]
fn names_beside_scores_are_paired_whatever_the_keys_and_the_format() {
    for form in [
        r#"{"labels":["a","b"],"scores":[0.9,0.2]}|{"labels":["b","a"],"scores":[0.8,0.1]}"#,
        r#"{"p":[0.9,0.2],"n":["a","b"]}|{"p":[0.8,0.1],"n":[" b ","a"]}"#,
        r#"[{"r":{"n":["a","b"],"p":[0.9,0.2]}},{"r":{"n":["b","a"],"p":[0.8,0.1]}}]"#,
        r#"{"r":[{"n":["a","b"],"p":[0.9,0.2]}]}|{"r":[{"n":["b","a"],"p":[0.8,0.1]}]}"#,
        r#"{"r":[{"topic":"a","w":0.9},{"topic":"b","w":0.2}]}|{"r":[{"topic":"b","w":0.8},{"topic":"a","w":0.1}]}"#,
        r#"n,p|"['a', 'b']","[0.9, 0.2]"|"['b', 'a']","[0.8, 0.1]""#,
        r#"p|"[('a', np.float32(0.9)), ('b', np.float32(0.2))]"|"[('b', 0.8), ('a', 0.1)]""#,
        r#"p|"{'a': 0.9, 'b': 0.2}"|"{'b': 0.8, 'a': 0.1}""#,
    ] {
        assert_eq!(scores(form, "").unwrap(), "a|b / 0.9|0.2 / 0.1|0.8", "{form}");
    }
    let names = MemoryColumn::lists(&[Some(vec!["b".into(), "a".into()]), Some(vec![]), None]);
    let numbers = MemoryColumn::vectors(&[Some(vec![0.8, 0.1]), Some(vec![]), None]);
    let table = MemoryTable::new("t", vec![("n".into(), names), ("p".into(), numbers)]).unwrap();
    assert_eq!(
        show(table.open(&Default::default()).unwrap(), &options("")).unwrap(),
        "a|b / 0.1|0.8 / 0|0 / |"
    );
}

#[test]
fn the_numbers_of_the_best_labels_name_them_too() {
    let best = r#"{"k":[7,2],"p":[0.9,0.2]}|{"k":[2,7],"p":[0.8,0.1]}"#;
    assert_eq!(scores(best, "").unwrap(), "2|7 / 0.2|0.9 / 0.8|0.1");
    let ranking = r#"{"k":[2,0,1],"p":[0.2,0.1,0.9]}|{"k":[0,1,2],"p":[0.8,0.3,0.1]}"#;
    assert_eq!(scores(ranking, "id=k").unwrap(), "k|0|1|2 / 2,0,1|0.2|0.1|0.9 / 0,1,2|0.8|0.3|0.1");
}

#[test]
fn lists_that_are_not_the_scores_labels_stay_as_they_are() {
    let tags = r#"{"tags":["a"],"p":[0.9,0.2]}|{"tags":["a","b"],"p":[0.8,0.7]}"#;
    assert_eq!(scores(tags, "").unwrap(), "tags|0|1 / a|0.9|0.2 / a,b|0.8|0.7");
    let words = r#"{"a":0.9,"b":0.2,"words":["x"],"weights":[0.5]}"#;
    assert_refused(scores(words, ""), &["\"weights\" lists", "other columns look like scores"]);
    assert_eq!(scores(&words.replace("0.5", "-0.5"), "").unwrap(), "a|b|words|weights / 0.9|0.2|x|-0.5");
    assert_eq!(scores(words, "id=weights").unwrap(), "a|b|words|weights / 0.9|0.2|x|0.5");
    assert_eq!(scores(words, "labels=a").unwrap(), "a|b|words|weights / 0.9|0.2|x|0.5");
    assert_eq!(scores(words, "labels=weights").unwrap(), "a|b|x / 0.9|0.2|0.5");
}

#[test]
fn labels_and_scores_are_the_labels_whatever_stands_beside_them() {
    let timed = r#"{"labels":["b","a"],"scores":[0.9,0.2],"latency":0.31,"cost":0.02}"#;
    assert_eq!(scores(timed, "").unwrap(), "a|b|latency|cost / 0.2|0.9|0.31|0.02");
}

#[test]
fn scores_are_not_read_by_position_beside_what_may_name_them() {
    for (first, second) in [("[0,1]", "[1,0]"), ("[7,3]", "[3,7]"), ("\"a,b\"", "\"b; a\"")] {
        let text = format!(r#"{{"k":{first},"p":[0.9,0.2]}}|{{"k":{second},"p":[0.1,0.8]}}"#);
        for settings in ["", "labels=p"] {
            assert_refused(scores(&text, settings), &["\"k\" may name the labels", "`id`"]);
        }
        assert!(scores(&text, "id=k").unwrap().ends_with("|0.1|0.8"));
    }
    for (first, second) in [("[0,1]", "[0,1]"), ("[1,0]", "[1,1]")] {
        let text = format!(r#"{{"k":{first},"p":[0.9,0.2]}}|{{"k":{second},"p":[0.1,0.8]}}"#);
        assert!(scores(&text, "labels=p").unwrap().starts_with("k|0|1 /"));
    }
}

#[test]
fn doubt_and_faults_are_refused() {
    let two_names = r#"{"id":1,"en":["sea","sky"],"de":["Meer","Himmel"],"p":[0.9,0.2]}"#;
    assert_refused(scores(two_names, ""), &["\"en\", \"de\"", "`ignore`"]);
    assert_eq!(scores(two_names, "ignore=de").unwrap(), "id|de|sea|sky / 1|Meer,Himmel|0.9|0.2");
    let two_scores = r#"{"id":1,"n":["sea","sky"],"z":[2.5,-1.5],"p":[0.9,0.2]}"#;
    assert_refused(scores(two_scores, ""), &["both \"z\" and \"p\"", "`labels`"]);
    assert_eq!(scores(two_scores, "labels=p").unwrap(), "id|z|sea|sky / 1|2.5,-1.5|0.9|0.2");
    let good = r#"{"n":["a","b"],"p":[0.9,0.2]}|"#.repeat(2);
    for faulty in [r#"{"n":["a"],"p":[0.9,0.2]}"#, r#"{"n":["a","a"],"p":[0.9,0.2]}"#, r#"{"p":[0.9]}"#] {
        assert_refused(
            scores(&format!("{good}{faulty}"), ""),
            &["line 3, column \"n\"", "a label of its own"],
        );
    }
}

#[test]
fn a_label_may_first_come_in_the_last_row() {
    let csv = format!("n,p|{}['b'],[0.25]", "['a'],[0.5]|".repeat(30_000));
    let json = r#"{"n":["a"],"p":[0.5]}|"#.repeat(30_000) + r#"{"n":["b"],"p":[0.25]}"#;
    for text in [csv, json] {
        assert!(scores(&text, "").unwrap() == format!("a|b / {}0|0.25", "0.5|0 / ".repeat(30_000)));
    }
}

#[test]
fn an_unlisted_score_has_the_value_that_is_asked_for() {
    for (text, settings) in [
        ("{\"n\":[\"a\"],\"p\":[0.5]}\n{\"n\":[\"b\"],\"p\":[0.5]}", ""),
        ("[[\"a\",0.5]]\n[[\"b\",0.5]]", ""),
        ("id,n,p\n1,a,0.5\n2,b,0.5", "long=id,n,p"),
    ] {
        let options = DataOptions { unlisted_score: Some(-9.0), ..options(settings) };
        let mut reader = TableReader::open(Folder::new().write("a.txt", text), &options.table()).unwrap();
        options.prepare_scores(&mut reader).unwrap();
        assert!(reader.has_listed_scores());
        assert_mentions(reader.warnings(), "count as -9");
        let columns = ["a", "b"].map(|name| reader.find(name).unwrap());
        let values = reader.next_batch().unwrap().unwrap().numbers(&columns).unwrap();
        assert_eq!(values.as_slice().unwrap(), [0.5, -9.0, -9.0, 0.5]);
    }
}

#[test]
fn a_data_set_has_listed_scores_as_features_or_as_labels() {
    let text = "{\"n\":[\"a\",\"b\"],\"p\":[0.9,0.2],\"y\":1}\n{\"n\":[\"b\",\"a\"],\"p\":[0.8,0.1],\"y\":0}";
    assert_eq!(read("a.jsonl", text, "labels=y"), "a|b|+y / 0.9|0.2|1 / 0.1|0.8|0");
    let text = "{\"n\":[\"a\",\"b\"],\"p\":[1,0]}\n{\"n\":[\"b\",\"a\"],\"p\":[1,0]}";
    assert_eq!(read("a.jsonl", text, "labels=p"), "+a|+b / 1|0 / 0|1");
    let text = "{\"tags\":[\"a\",\"b\"],\"v\":[0.5,1.5]}\n{\"tags\":[\"a\",\"c\"],\"v\":[2.5,3.5]}";
    assert_eq!(read("a.jsonl", text, "labels=tags"), "v[0]|v[1]|+a|+b|+c / 0.5|1.5|1|1|0 / 2.5|3.5|1|0|1");
}
