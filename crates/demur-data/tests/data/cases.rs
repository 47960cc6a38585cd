//! ARFF: the small files in `files/cases` with their right readings, and how labels are found.

use demur_core::ColumnKind;
use demur_data::{DataOptions, Dataset, Error};
use serde_json::{Value, json};

use crate::support::{Folder, assert_mentions, assert_refused, fixture, load, options, read, show};

fn as_json(dataset: &Dataset) -> Value {
    let (matrix, labels) = (dataset.features.matrix().to_dense(), dataset.labels.values());
    let features = dataset.features.columns().iter().zip(matrix.columns()).map(|(column, values)| {
        let cell = |&value: &f64| match &column.kind {
            ColumnKind::Nominal(names) if !value.is_nan() => json!(names[value as usize]),
            _ if value.fract() == 0.0 => json!(value as i64),
            _ => json!(value),
        };
        (column.name.clone(), values.iter().map(cell).collect::<Value>())
    });
    let labels = dataset.labels.names().iter().zip(labels.columns());
    let labels =
        labels.map(|(name, values)| (name, values.iter().map(|v| v.map(u8::from)).collect::<Value>()));
    let ids = dataset.ids.names.iter().zip(&dataset.ids.columns);
    let ids = ids.map(|(name, texts)| (name, texts.iter().collect::<Value>()));
    json!({"ids": Value::from_iter(ids), "features": Value::from_iter(features), "labels": Value::from_iter(labels)})
}

#[test]
fn every_case_reads_as_expected() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(fixture("cases/expected.json")).unwrap()).unwrap();
    let files = fixture("cases").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let files: Vec<_> =
        files.filter_map(|name| name.into_string().ok()).filter(|n| n.ends_with(".arff")).collect();
    assert_eq!(files.len(), expected.as_object().unwrap().len());
    for name in files {
        let (case, outcome) =
            (&expected[&name], Dataset::load(fixture("cases").join(&name), &DataOptions::default()));
        let Some(fault) = case.get("error") else {
            let actual = as_json(&outcome.unwrap());
            for part in ["ids", "features", "labels"] {
                // As text, so that the order of the columns counts.
                assert_eq!(
                    actual[part].to_string(),
                    case.get(part).unwrap_or(&json!({})).to_string(),
                    "{name}"
                );
            }
            continue;
        };
        let Err(Error::Content { place, message, .. }) = outcome else { panic!("{name}: {outcome:?}") };
        assert!(place.path.ends_with(&name));
        assert_eq!(place.line, fault["line"].as_u64(), "{name}");
        if let Some(named) = fault["names"].as_str() {
            assert!(
                place.column.as_deref() == Some(named) || message.plain().contains(named),
                "{name}: {message:?}"
            );
        }
    }
}

const THREE: &str =
    "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n1,0,1\n";

#[test]
fn the_user_beats_the_xml_file_which_beats_the_relation() {
    let folder = Folder::new();
    let names = |file: &str, settings: &str| {
        Dataset::load(folder.write(file, THREE), &options(settings)).unwrap().labels.names().join(",")
    };
    assert_eq!(names("set.arff", ""), "a");
    folder.write("set.xml", r#"<labels><label name="b"/></labels>"#);
    for file in ["set.arff", "set-train.arff", "set-test.arff", "set.ARFF"] {
        assert_eq!(names(file, ""), "b", "{file}");
    }
    assert_eq!(names("set.arff", "labels=c,a"), "a,c");
    assert_eq!(names("set.arff", "labels=first:2"), "a,b");
    assert_eq!(names("set.arff", "labels=last:1"), "c");
    let other = folder.write("other.xml", r#"<labels><label name="c"/></labels>"#);
    assert_eq!(names("set.arff", &format!("labels={}", other.display())), "c");
}

#[test]
fn labels_that_cannot_be_are_refused() {
    assert_refused(load("a.arff", THREE, "labels=last:4"), &["4 columns", "only 3"]);
    assert_refused(load("a.arff", THREE, "labels=A"), &["no column \"A\"", "did you mean \"a\""]);
    assert_refused(load("a.arff", THREE.replace("-C 1", "-C -9"), ""), &["-C -9", "3 attributes"]);
    assert_refused(load("a.arff", THREE, "labels=a id=a"), &["both `id` and `labels`"]);
}

#[test]
fn a_label_is_positive_by_its_text() {
    let file = |kind: &str, rows: &str| format!("@relation 'r: -C 1'\n@attribute y {kind}\n@data\n{rows}");
    assert_eq!(read("a.arff", file("{Yes,NO}", "Yes\nNO\n?\n{}"), ""), "+y / 1 / 0 / ? / 1");
    assert_eq!(read("a.arff", file("{0,1}", "1.0\n0.0"), ""), "+y / 1 / 0");
    assert_eq!(read("a.arff", file("numeric", "1\n{}\nNaN"), ""), "+y / 1 / 0 / ?");
    for (kind, value) in [("{none,yes}", "none"), ("{none,yes}", "{}"), ("{0,'?'}", "'?'"), ("real", "0.5")] {
        assert_refused(
            load("a.arff", file(kind, value), ""),
            &["line 4", "column \"y\"", "no value for a label"],
        );
    }
}

#[test]
fn strings_and_dates_identify_rows_and_weights_are_reported() {
    let text = "@relation 'r: -C -1'\n@attribute day date 'yyyy-MM-dd'\n@attribute x real\n@attribute y {0,1}\n\
                @data\n2024-03-14,1,0,{2.5}\n{0 2024-03-15,2 1} {1}\n";
    let dataset = load("a.arff", text, "").unwrap();
    assert_eq!(show(&dataset), "#day|x|+y / 2024-03-14|1|0 / 2024-03-15|0|1");
    assert_mentions(&dataset.warnings, "weights are not used");
    assert!(load("a.arff", text.replace("2.5", "1"), "").unwrap().warnings.is_empty());
}
