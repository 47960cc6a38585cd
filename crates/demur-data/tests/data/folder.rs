//! Data sets by name.

use demur_data::{DataFolder, Dataset, Error, Synthetic, catalogue};

use crate::support::{Folder, assert_refused, options};

const ARFF: &str = "@relation 'r: -C -1'\n@attribute x real\n@attribute y {0,1}\n@data\n5,1\n";

fn offline(folder: &Folder) -> DataFolder {
    DataFolder::new(Some(folder.path(""))).offline()
}

fn load(folder: &Folder, name: &str) -> Result<Dataset, Error> {
    offline(folder).load(name, &options(""), &demur_core::Silent)
}

#[test]
fn a_name_finds_its_file_or_its_pair() {
    let folder = Folder::new();
    for file in
        ["own/own.arff", "own/own-train.arff", "own/own-test.arff", "only/Other.arff", "half/half-train.arff"]
    {
        folder.write(file, ARFF);
    }
    for part in ["train", "test"] {
        folder.write(&format!("two/x-{part}.arff"), ARFF);
    }
    for (name, test_start) in [("own", None), ("only", None), ("two", Some(1))] {
        let dataset = load(&folder, name).unwrap();
        assert_eq!((dataset.name.as_str(), dataset.test_start), (name, test_start));
    }
    assert_eq!(offline(&folder).load_pair("own", &options("")).unwrap().test_start, Some(1));
    assert_refused(load(&folder, "half"), &["no data set in"]);
    assert_refused(load(&folder, "emotoins"), &["did you mean emotions?"]);
    assert_refused(load(&folder, "absent.csv"), &["cannot read absent.csv", "no such file"]);
}

#[test]
fn the_demo_is_the_default_synthetic_set() {
    let demo = load(&Folder::new(), "demo").unwrap();
    assert!(demo.synthetic && demo.summary(10).warnings.is_empty());
    assert_eq!(demo.checksum(), Synthetic::default().generate().unwrap().checksum());
}

#[test]
fn offline_the_message_gives_each_address_and_place() {
    let folder = Folder::new();
    assert_eq!(catalogue().len(), 12);
    assert_refused(load(&folder, "banking"), &["nlupp/data/banking/fold19.json\n    as "]);
    for name in catalogue().iter().map(|entry| entry.name).filter(|&name| name != "banking") {
        let place =
            |extension: &str| format!(".{extension}\n    as {}", folder.path(name).join(name).display());
        assert_refused(load(&folder, name), &[&place("xml"), &place("arff")]);
    }
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_users_own_file_is_used_and_never_replaced() {
    let folder = Folder::new();
    folder.write("emotions/emotions.arff", ARFF);
    assert_eq!(load(&folder, "emotions").unwrap().rows(), 1);
    assert_refused(offline(&folder).fetch("emotions", &demur_core::Silent), &["emotions.arff", "differs"]);
    assert_eq!(folder.read("emotions/emotions.arff"), ARFF);
}
