//! The ways that take many cells at once give what the ways that take one at a time do.

use demur_data::{ColumnType, TableOptions, TableReader, TableWriter};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Folder, assert_refused, load, seeded};

const NUMBER: &str = r"-?[0-9]{1,2}(\.[0-9]{1,20})?([eE][-+]?0?[0-9])?";

/// All that a reader says of a table, after checking that its bulk calls agree with those for one cell.
fn describe(name: &str, text: &str) -> Option<Vec<String>> {
    let folder = Folder::new();
    let mut reader = TableReader::open(folder.write(name, text), &TableOptions::default()).ok()?;
    let columns = Vec::from_iter(0..reader.names().len());
    let head = |&column: &usize| format!("{} {}", reader.names()[column], reader.is_numeric(column));
    let mut all = Vec::from_iter(columns.iter().map(head));
    while let Some(batch) = reader.next_batch().ok()? {
        let labels = batch.plain_labels(&columns);
        for &column in &columns {
            let bits = |number: f64| if number.is_nan() { 0 } else { number.to_bits() };
            let numbers: Option<Vec<_>> =
                (0..batch.rows()).map(|row| batch.number(row, column).ok().map(bits)).collect();
            assert_eq!(batch.numbers(&[column]).ok().map(|all| Vec::from_iter(all.mapv(bits))), numbers);
            all.push(format!("{numbers:?}"));
            for (row, text) in batch.texts(column).iter().enumerate() {
                let (label, plain) = (batch.label(row, column).ok(), labels[row * columns.len() + column]);
                assert!(text == batch.text(row, column) && (plain.is_none() || plain == label));
                all.push(format!("{text} {label:?} {}", batch.is_missing(row, column)));
            }
        }
    }
    Some(all)
}

fn cell(others: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop_oneof![6 => NUMBER, 3 => "[01]", 2 => select(others).prop_map(String::from)]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn lines_that_are_alike_read_as_the_parser_reads_them(
        rows in prop::collection::vec(prop::array::uniform3(cell(&[
            "null", "NaN", "true", "false", "-0", "1.", "1e999", "18446744073709551615", "1 2", "[1]", "{}", "\"\"",
            "\"?\"", "\"0.5\"", "\"a b\"", "\"\\u00e9\\\"\"", "\"\\ud83d\"", "\"\t\"",
        ])), 2..5),
    ) {
        let line = |[a, b, c]: &[String; 3]| format!("{{\"a\":{a},\"a long name of a record\": {{\"b\": {b}, \"c\":{c}}}}}");
        let lines = Vec::from_iter(rows.iter().map(line));
        // An empty line is not like the others.
        prop_assert_eq!(describe("a.jsonl", &lines.join("\n")), describe("a.jsonl", &lines.join("\n\n")));
    }

    #[test]
    fn plain_cells_read_as_padded_ones_do(
        rows in prop::collection::vec(prop::array::uniform3(cell(&["", "?", "NA", "x", "é", "93%", "\"1\"", "'-1"])), 2..9),
        point in "[.,]",
    ) {
        let table = |delimiter: &str| {
            let lines = rows.iter().map(|cells| format!("row;{}\n", cells.join(delimiter).replace('.', &point)));
            describe("a.csv", &format!("id;a;b;c\n{}", String::from_iter(lines)))
        };
        prop_assert!(table(";").is_some());
        prop_assert_eq!(table(";"), table(" ; "));
    }
}

#[test]
fn a_row_of_floats_or_labels_is_written_as_its_cells_are() {
    let floats = [0.0, -1.0, 0.25, 0.1 + 0.2, 1e-7, 123.5, f64::NAN, f64::INFINITY];
    let labels = [Some(true), None, Some(false)];
    let folder = Folder::new();
    for (name, mark) in [("a.csv", "?"), ("a.tsv", "-1"), ("a.jsonl", "?")] {
        let written = |in_bulk: bool| {
            let types = [[ColumnType::Float; 8].as_slice(), &[ColumnType::Integer; 3]].concat();
            let mut writer = TableWriter::create(folder.path(name), ('a'..).zip(types)).unwrap();
            let mut rows = writer.rows();
            for _ in 0..2 {
                if in_bulk {
                    rows.floats(&floats);
                    rows.labels(labels.into_iter(), mark);
                } else {
                    floats.into_iter().for_each(|number| rows.float(number));
                    rows.integer(1);
                    rows.null_as(mark);
                    rows.integer(0);
                }
            }
            writer.write(rows).unwrap();
            writer.finish().unwrap();
            folder.read(name)
        };
        assert_eq!(written(true), written(false));
    }
}

#[test]
fn the_first_fault_in_json_lines_is_reported_whatever_the_threads() {
    let mut lines = vec![&b"{\"x\":0.123456789,\"y\":1}\n"[..]; 40_000];
    lines[5] = b"{oops}\n";
    lines[20_000] = b"{\"x\":\"\xff\"}\n";
    for threads in [1, 4] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            assert_refused(load("a.jsonl", lines.concat(), "labels=y"), &["line 6:", "not JSON"])
        });
    }
}
