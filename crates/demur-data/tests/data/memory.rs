//! Tables in memory are read as files are.

use demur_data::{DataOptions, Dataset, MemoryColumn, MemoryTable, TableOptions, TextKind, Truth};

fn table(columns: impl IntoIterator<Item = (&'static str, MemoryColumn)>) -> Result<MemoryTable, String> {
    let columns = columns.into_iter().map(|(name, column)| (name.to_owned(), column)).collect();
    MemoryTable::new("the rows", columns).map_err(|error| error.to_string())
}

#[test]
fn each_column_keeps_its_type() {
    let mut rows = table([
        ("key", MemoryColumn::integers(vec![9_007_199_254_740_993, 0], Some(vec![true, false]))),
        ("day", MemoryColumn::texts(&[Some("2024-01-05"), Some("2024-01-06")], TextKind::Times)),
        ("zip", MemoryColumn::texts(&[Some("90210"), Some("02134")], TextKind::Plain)),
        ("plan", MemoryColumn::numbers(vec![2.0, f64::NAN]).categorical()),
        ("price", MemoryColumn::texts(&[Some("1.5"), None], TextKind::Untyped)),
        ("place", MemoryColumn::vectors(&[Some(vec![1.0, 2.0]), Some(vec![3.0, 4.0])])),
        ("tags", MemoryColumn::lists(&[Some(vec!["b".into(), "a".into()]), Some(Vec::new())])),
    ])
    .unwrap();
    (rows.index, rows.labels) = (1, Some(vec![6]));
    let data = Dataset::from_table(rows.open(&TableOptions::default()).unwrap(), &DataOptions::default());
    let data = data.unwrap();

    assert_eq!(Vec::from_iter(data.ids.row(0)), ["9007199254740993", "2024-01-05"]);
    assert_eq!(Vec::from_iter(data.ids.row(1)), ["", "2024-01-06"]);
    let expected = [
        demur_core::Column::nominal("zip", vec!["02134".into(), "90210".into()]),
        demur_core::Column::nominal("plan", vec!["2".into()]),
        demur_core::Column::numeric("price"),
        demur_core::Column::numeric("place[0]"),
        demur_core::Column::numeric("place[1]"),
    ];
    assert_eq!(data.features.columns(), expected);
    assert_eq!(data.labels.names(), ["a", "b"]);
    assert_eq!(
        data.labels.values().map(|label| label.unwrap()),
        ndarray::array![[true, true], [false, false]]
    );
}

#[test]
fn a_fault_in_a_later_batch_names_its_row() {
    let cells = (0..200_000).map(|row| if row == 150_000 { 7 } else { row % 2 });
    let mut rows = table([("bug", MemoryColumn::integers(cells.collect(), None))]).unwrap();
    rows.labels = Some(vec![0]);
    let error = Truth::from_table(rows.open(&TableOptions::default()).unwrap(), &DataOptions::default());
    let message = error.unwrap_err().to_string();
    assert!(message.starts_with("the rows, row 150001, column \"bug\": \"7\""), "{message}");
}

#[test]
fn columns_of_unequal_length_are_refused() {
    let columns = [("a", MemoryColumn::numbers(vec![0.1])), ("b", MemoryColumn::numbers(vec![0.1, 0.2]))];
    assert!(table(columns).unwrap_err().contains("column \"b\": it has 2 rows, and \"a\" has 1"));
}
