//! The benchmark sets in DEMUR_DATA_DIR.

use demur_data::{DataFolder, DataOptions, Dataset, catalogue};

use crate::support::{Folder, options};

fn folder() -> DataFolder {
    DataFolder::new(Some(std::env::var_os("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is set").into())).offline()
}

fn load(name: &str) -> Dataset {
    folder().load(name, &DataOptions::default(), &demur_core::Silent).unwrap()
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn every_arff_set_has_its_published_shape() {
    let shapes = [
        ("emotions", [593, 72, 6]),
        ("scene", [2407, 294, 6]),
        ("yeast", [2417, 103, 14]),
        ("cal500", [502, 68, 174]),
        ("medical", [978, 1449, 45]),
        ("enron", [1702, 1001, 53]),
        ("bibtex", [7395, 1836, 159]),
        ("delicious", [16_105, 500, 983]),
        ("flags", [194, 19, 7]),
        ("meka-music", [592, 71, 6]),
        ("mediamill-sample", [2000, 120, 101]),
    ];
    let banking = load("banking");
    assert_eq!((banking.rows(), banking.test_start, banking.labels.count()), (2071, Some(1450), 48));
    for (name, shape) in shapes {
        let dataset = load(name);
        assert_eq!(
            [dataset.rows(), dataset.features.columns().len(), dataset.labels.count()],
            shape,
            "{name}"
        );
        assert_eq!(dataset.warnings, [], "{name}");
        assert_eq!(dataset.test_start, (name == "mediamill-sample").then_some(1500));
        if let Some(entry) = catalogue().iter().find(|entry| entry.name == name) {
            assert_eq!([entry.rows, entry.features, entry.labels], shape);
            // With the files in place, this compares their checksums with the catalogue's.
            let size = |path: &std::path::Path| path.metadata().unwrap().len();
            let arff = folder().fetch(name, &demur_core::Silent).unwrap();
            assert_eq!(Some(size(&arff) + size(&arff.with_extension("xml"))), entry.bytes());
        }
    }
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn the_known_quirks_are_met() {
    let rare = |dataset: &Dataset, least: usize| {
        (0..dataset.labels.count()).filter(|&label| dataset.labels.positives(label) < least).count()
    };
    assert_eq!(rare(&load("cal500"), 10), 28);
    assert!(load("yeast").labels.names().iter().cloned().eq((1..=14).map(|number| format!("Class{number}"))));
    let train = Dataset::load(folder().path().join("medical/medical-train.arff"), &options("")).unwrap();
    assert_eq!(rare(&train, 1), 7);
    assert_eq!(folder().load_pair("medical", &options("")).unwrap().test_start, Some(train.rows()));

    let scenes = |file: &str, labels: &str| {
        let settings = options(&format!("id=Filenames labels={labels}"));
        Dataset::load(folder().path().join("natural-scenes").join(file), &settings).unwrap()
    };
    let (columns, lists) = (scenes("miml_labels_1.csv", "last:5"), scenes("miml_labels_2.csv", "labels"));
    assert_eq!((columns.rows(), &columns.labels, &columns.ids), (2000, &lists.labels, &lists.ids));
}

#[test]
#[ignore = "needs the benchmark data in DEMUR_DATA_DIR"]
fn real_sets_survive_conversion() {
    let scratch = Folder::new();
    for (name, file) in
        [("delicious", "a.arff"), ("flags", "b.arff"), ("cal500", "c.csv"), ("emotions", "d.parquet")]
    {
        let dataset = load(name);
        dataset.save(scratch.path(file), &Default::default()).unwrap();
        let again =
            Dataset::load(scratch.path(file), &options(&format!("labels=last:{}", dataset.labels.count())));
        assert_eq!(again.unwrap().checksum(), dataset.checksum(), "{name}");
    }
}
