//! Damaged files give a data set or an error that names them, and never a panic.

use demur_data::Dataset;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{Folder, cells, fixture, options, seeded};

const CSV: &str =
    "Title\n,id,x,town,tags,y\n0,a,\"1,234.5\",Genève,\"['sea', 'sun']\",1\n1,\"b \"\"\n\",93%,NA,,no\n";
const JSON: &str = r#"{"v":[1,2.5],"m":{"a":"é"},"tags":["sea"],"p":[{"label":"a","score":0.5}]}
{"v":[NaN,0],"tags":{"choices":[]},"p":[["b",1]]}
"#;
const PIECES: [&[u8]; 24] = [
    b"\"",
    b"'",
    b"\\",
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"{",
    b"}",
    b"%",
    b":",
    b"?",
    b"-",
    b"0",
    b"\0",
    b"\xff",
    b"\xff\xfe",
    b"\xe2\x80\x8b",
    b"\xc2\xa0",
    b"e999",
    b"99999999999999999999",
    b"<label ",
];

#[derive(Clone, Debug)]
enum Damage {
    Insert(&'static [u8]),
    Overwrite(u8),
    Remove(usize),
    Repeat(usize),
    CutOff,
}

fn damages() -> impl Strategy<Value = Vec<(Index, Damage)>> {
    let damage = prop_oneof![
        6 => select(&PIECES[..]).prop_map(Damage::Insert),
        4 => any::<u8>().prop_map(Damage::Overwrite),
        3 => (1..12_usize).prop_map(Damage::Remove),
        2 => (1..40_usize).prop_map(Damage::Repeat),
        1 => Just(Damage::CutOff),
    ];
    prop::collection::vec((any::<Index>(), damage), 1..5)
}

fn damaged(mut bytes: Vec<u8>, damages: &[(Index, Damage)]) -> Vec<u8> {
    for (place, damage) in damages {
        let at = place.index(bytes.len() + 1);
        let span = |length: usize| at..bytes.len().min(at + length);
        let (range, new) = match *damage {
            Damage::Insert(piece) => (span(0), piece.to_vec()),
            Damage::Overwrite(byte) => (span(1), vec![byte]),
            Damage::Remove(length) => (span(length), Vec::new()),
            Damage::Repeat(length) => (span(0), bytes[span(length)].to_vec()),
            Damage::CutOff => (span(bytes.len()), Vec::new()),
        };
        bytes.splice(range, new);
    }
    bytes
}

fn check(folder: &Folder, name: &str, settings: &str) {
    match Dataset::load(folder.path(name), &options(settings)) {
        Ok(dataset) => assert_eq!(dataset.summary(10).rows, dataset.features.rows()),
        Err(error) => assert!(error.to_string().contains("sample."), "{error}"),
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn text_files(damages in damages()) {
        let case = |name: &str| std::fs::read(fixture("cases").join(name)).unwrap();
        let folder = Folder::new();
        for (name, bytes, settings) in [
            ("sample.csv", CSV.into(), "labels=last:1"),
            ("sample.csv", CSV.replace(',', ";").into(), "labels=tags"),
            ("sample.txt", "3 4 3\n0,2 0:0.5 3:1\n 1:-1 # note\n1\n".into(), ""),
            ("sample.jsonl", JSON.into(), "labels=tags ignore=p"),
            ("sample.csv", "id,tag,p\na,sea,1\na,sky,0\nb,sea,\n".into(), "long=id,tag,p"),
            ("sample.csv", "x;tags\n1;{'a': 1, 'b': [\"é\"]}\n2;a#b\n3;a\n".into(), "labels=tags"),
            ("sample.arff", case("sparse-omitted.arff"), ""),
            ("sample.arff", case("typed-by-hand.arff"), "labels=last:2"),
        ] {
            let path = folder.write(name, damaged(bytes, &damages));
            check(&folder, name, settings);
            prop_assert!(cells(path).err().is_none_or(|error| error.to_string().contains(name)));
        }
        folder.write("sample.arff", case("xml-wins.arff"));
        folder.write("sample.xml", damaged(case("xml-wins.xml"), &damages));
        check(&folder, "sample.arff", "");
    }

    #[test]
    fn binary_files(damages in damages(), flips in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4)) {
        let folder = Folder::new();
        let dataset = Dataset::load(fixture("cases/true-false.arff"), &options("")).unwrap();
        for name in ["sample.csv.gz", "sample.parquet"] {
            dataset.save(folder.path(name), &Default::default()).unwrap();
            folder.write(name, damaged(std::fs::read(folder.path(name)).unwrap(), &damages));
            check(&folder, name, "labels=last:2");
        }
        // With every offset still right, the damage reaches the decoders of the pages.
        let flips: Vec<_> = flips.into_iter().map(|(place, byte)| (place, Damage::Overwrite(byte))).collect();
        folder.write("sample.parquet", damaged(std::fs::read(fixture("pyarrow.parquet")).unwrap(), &flips));
        check(&folder, "sample.parquet", "labels=tags");
        for (name, settings) in [("nested.parquet", "labels=tags ignore=votes"), ("half.npy", "labels=last:2"), ("pandas.xlsx", "labels=a")] {
            folder.write("sample.bin", damaged(std::fs::read(fixture("saved").join(name)).unwrap(), &flips));
            check(&folder, "sample.bin", settings);
        }
    }
}
