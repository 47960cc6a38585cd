//! Writing and then reading gives back all that a format can hold, whatever the names.

use demur_core::ndarray::Array2;
use demur_core::{Column, ColumnKind, Features, Labels, Matrix, SparseMatrix, Warning};
use demur_data::{ColumnType, DataOptions, Dataset, Decimal, LabelChoice};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{self, Folder, seeded, show, write_table};

const AWKWARD: [&str; 44] = [
    "a",
    "b",
    "A",
    " ",
    "\t",
    "\n",
    "\r",
    ",",
    ";",
    "|",
    "\"",
    "'",
    "\\",
    "%",
    "{",
    "}",
    "?",
    "=",
    "+",
    "-",
    "@",
    "#",
    "<",
    ">",
    "&",
    ":",
    ".",
    "é",
    "語",
    "🙂",
    "\u{a0}",
    "\u{feff}",
    "0",
    "1",
    "5",
    "NA",
    "NaN",
    "true",
    "sep=",
    "@relation",
    "@data",
    "-C 1",
    "e",
    "=1+1",
];

fn name() -> impl Strategy<Value = String> {
    vec(select(&AWKWARD[..]), 1..4).prop_map(|parts| parts.concat())
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof![8 => name(), 1 => Just(String::new()), 1 => Just("\x07\x1a".to_owned())]
}

fn names(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<String>> {
    btree_set(name(), count).prop_map(Vec::from_iter).prop_shuffle()
}

fn number() -> impl Strategy<Value = f64> {
    use prop::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL};
    let plain = select(&[0.0, 0.0, 1.0, -5.0, 1.234, 0.1, 1e21, f64::NAN][..]);
    prop_oneof![3 => plain, 1 => POSITIVE | NEGATIVE | NORMAL | SUBNORMAL]
}

prop_compose! {
    /// An identifier, a nominal and two numeric features, and up to three labels.
    fn dataset()(
        name in name(),
        mut names in names(5..8),
        categories in names(1..4),
        rows in vec((text(), 0..4_usize, [number(), number()], any::<[Option<bool>; 3]>()), 1..6),
        (with_id, sparse) in any::<(bool, bool)>(),
    ) -> Dataset {
        let label_names = names.split_off(4);
        let shape = (rows.len(), label_names.len());
        let labels = Labels::new(label_names, Array2::from_shape_fn(shape, |(row, at)| rows[row].3[at])).unwrap();
        let mut matrix = SparseMatrix::new(3);
        for (_, category, [first, second], _) in &rows {
            let code = if *category < categories.len() { *category as f64 } else { f64::NAN };
            matrix.push_row([code, *first, *second].into_iter().enumerate()).unwrap();
        }
        let matrix = if sparse { matrix.into() } else { Matrix::Dense(Matrix::Sparse(matrix).to_dense()) };
        let columns = [Column::nominal(&names[1], categories), Column::numeric(&names[2]), Column::numeric(&names[3])];
        let mut dataset = Dataset::new(name, Features::new(columns, matrix).unwrap(), labels).unwrap();
        if with_id {
            dataset.ids.names.push(names[0].clone());
            dataset.ids.columns.push(rows.iter().map(|row| &row.0).collect());
        }
        dataset
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn arff_holds_everything(dataset in dataset()) {
        let folder = Folder::new();
        prop_assert!(dataset.save(folder.path("a.arff"), &Default::default()).unwrap().is_empty());
        for _with_and_without_xml in 0..2 {
            let again = Dataset::load(folder.path("a.arff"), &DataOptions::default()).unwrap();
            prop_assert_eq!(show(&again), show(&dataset));
            prop_assert_eq!(again.checksum(), dataset.checksum());
            _ = std::fs::remove_file(folder.path("a.xml"));
        }
    }

    #[test]
    fn tables_hold_every_name_and_value(dataset in dataset()) {
        let (folder, mut options) = (Folder::new(), DataOptions::default());
        options.labels = Some(LabelChoice::Last(dataset.labels.count()));
        options.id = dataset.ids.names.clone();
        options.nominal = vec![dataset.features.columns()[0].name.clone()];
        for file in ["a.csv", "a.tsv", "a.parquet", "a.jsonl"] {
            let notes = Warning::texts(&dataset.save(folder.path(file), &Default::default()).unwrap()).concat();
            options.decimal = notes.contains("decimal = \"point\"").then_some(Decimal::Point);
            let again = Dataset::load(folder.path(file), &options);
            prop_assert_eq!(again.as_ref().map(show).map_err(ToString::to_string), Ok(show(&dataset)), "{}", file);
        }
    }

    #[test]
    fn libsvm_holds_the_numbers_and_says_what_it_drops(dataset in dataset()) {
        let folder = Folder::new();
        let notes = Warning::texts(&dataset.save(folder.path("a.svm"), &Default::default()).unwrap()).join("\n");
        let again = Dataset::load(folder.path("a.svm"), &DataOptions::default()).unwrap();
        let bits = |dataset: &Dataset| dataset.features.matrix().to_dense().mapv(f64::to_bits);
        prop_assert_eq!(bits(&again), bits(&dataset));
        prop_assert_eq!(again.labels.values(), dataset.labels.values().mapv(|label| label.or(Some(false))));
        prop_assert!(again.features.columns().iter().all(|column| column.kind == ColumnKind::Numeric));
        prop_assert!(notes.contains("no names") && notes.contains("categories"));
        prop_assert_eq!(notes.contains("identifiers"), !dataset.ids.names.is_empty());
        prop_assert_eq!(notes.contains("missing labels"), dataset.labels.values().iter().any(Option::is_none));
    }

    #[test]
    fn result_tables_hold_any_text(names in names(1..4), cells in vec([text(), text(), text()], 0..5)) {
        let columns: Vec<_> = names.iter().map(|name| (name.as_str(), ColumnType::Text)).collect();
        let written: Vec<_> = cells.iter().flat_map(|row| &row[..names.len()]).map(String::as_str).collect();
        // A row of nothing but empty cells is no row, to spreadsheets and to demur.
        prop_assume!(names.len() == 1 || cells.iter().all(|row| !row[..names.len()].concat().is_empty()));
        let folder = Folder::new();
        for file in ["a.csv", "a.tsv", "a.parquet"] {
            write_table(folder.path(file), &columns, &written);
            let again = support::cells(folder.path(file)).map_err(|error| TestCaseError::fail(error.to_string()))?;
            prop_assert_eq!(&again[0], &names);
            prop_assert_eq!(&again[1..].concat(), &written);
        }
    }
}
