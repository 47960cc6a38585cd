//! Files that pyarrow and pandas wrote. `scripts/check_parquet.py` and `scripts/make_format_fixtures.py` make them,
//! and the first compares many more forms in both directions.

use demur_data::{ColumnType, Dataset, Error, Format, TableReader, Truth};

use crate::support::{
    Folder, assert_mentions, assert_refused, cells, features, fixture, load, options, read, saved, show,
    write_table,
};

fn sample(settings: &str) -> Result<Dataset, demur_data::Error> {
    Dataset::load(fixture("pyarrow.parquet"), &options(settings))
}

#[test]
fn every_type_of_column_is_read() {
    assert_eq!(
        show(&sample("labels=tags id=hash ignore=answer").unwrap()),
        "#hash|#day|size|price|~town|flag|+sea|+sunset / 18446744073709551615|2024-03-14|0.5|12.34|Genève|1|1|1 \
         / 7|2024-03-15|?|-0.5|?|0|0|0 / 8||-2|?|NA|?|?|?"
    );
}

#[test]
fn booleans_and_words_are_label_values() {
    let labels = |choice: &str| {
        let labels = sample(&format!("labels={choice} ignore=tags")).unwrap().labels;
        (labels.names().join(","), labels.values().iter().copied().collect::<Vec<_>>())
    };
    assert_eq!(labels("flag"), ("flag".into(), vec![Some(true), Some(false), None]));
    assert_eq!(labels("answer"), ("answer".into(), vec![Some(false), Some(true), Some(true)]));
}

#[test]
fn faults_name_the_row_and_the_column() {
    assert_refused(sample("labels=flag,size ignore=tags"), &["row 1, column \"size\""]);
    assert_refused(sample("labels=flag"), &["column \"tags\"", "`ignore`"]);
    assert_refused(load("a.parquet", "x,y\n1,0\n", ""), &["not Parquet"]);
}

#[test]
fn the_content_tells_the_format() {
    let folder = Folder::new();
    let path = folder.write("misnamed.csv", std::fs::read(fixture("pyarrow.parquet")).unwrap());
    assert_eq!(TableReader::open(path, &Default::default()).unwrap().format(), Format::Parquet);
}

#[test]
fn the_index_of_pandas_identifies_the_rows() {
    let reading = |name| show(&saved(name, "labels=a,b").unwrap());
    assert_eq!(reading("ranged.parquet"), "#ticket|x|+a|+b / 30|0.5|1|0 / 20|1.5|0|1 / 10|2.5|1|1");
    assert_eq!(reading("sliced.parquet"), "#__index_level_0__|x|+a|+b / 1|1.5|0|1 / 2|2.5|1|1");
    assert_eq!(
        reading("levels.parquet"),
        "#site|#visit|x|~zip|+a|+b / n|7|0.5|80331|1|0 / n|8|1.5|10115|0|1 / s|7|2.5|80331|1|1"
    );
}

#[test]
fn rare_types_are_read_with_and_without_arrows_note() {
    for name in ["types.parquet", "types-bare.parquet"] {
        assert_eq!(
            show(&saved(name, "labels=a id=digest").unwrap()),
            "#uuid|#seconds|#millis|#digest|wide|+a / 00000000-0000-0000-0000-000000000001|09:00:00|00:00:01.500|ff00|0.9|1 \
             / 80000000-0000-0000-0000-000000000000|23:59:01||fe00|-12345.25|0"
        );
    }
}

#[test]
fn records_and_vectors_become_columns() {
    let nested = |settings: &str| saved("nested.parquet", settings);
    let dataset = nested("labels=truth ignore=tags,votes").unwrap();
    assert_eq!(
        show(&dataset),
        "~meta.town|meta.floor|embedding[0]|embedding[1]|spark[0]|spark[1]|+a|+b / Bonn|2|0.25|-1|0.5|1.5|1|0 / ?|?|?|?|0|7|0|1"
    );
    assert_eq!(show(&nested("labels=tags ignore=meta,truth,embedding,spark,votes").unwrap()), "+a / 1 / 0");
    assert_eq!(
        show(&nested("labels=votes ignore=meta,truth,embedding,spark,tags").unwrap()),
        "+a|+b / 0|1 / 1|0"
    );
    assert_refused(nested("labels=truth ignore=tags"), &["column \"votes\"", "no feature"]);

    let (columns, mut matrices) = (&dataset.features.columns()[2..], Vec::new());
    let mut reader = features(fixture("saved/nested.parquet"), columns, "").unwrap();
    let keep = |batch: demur_data::FeatureBatch| {
        matrices.push(batch.features.matrix().to_dense().to_string());
        Ok(())
    };
    reader.map_batches(Ok::<_, Error>, keep).unwrap();
    assert_eq!(matrices, ["[[0.25, -1, 0.5, 1.5],\n [NaN, NaN, 0, 7]]"]);
    assert_refused(features(fixture("saved/nested.parquet"), &columns[..1], ""), &["have 2 numbers, but 1"]);
}

#[test]
fn a_list_of_numbers_is_the_scores_where_nothing_else_can_be() {
    let prepared = |name: &str, settings: &str| {
        let mut table = TableReader::open(fixture("saved").join(name), &Default::default())?;
        options(settings).prepare_scores(&mut table).map(|()| table)
    };
    for settings in ["", "labels=scores", "id=id"] {
        let mut table = prepared("scores.parquet", settings).unwrap();
        assert_eq!(table.names(), ["id", "0", "1"]);
        assert_eq!(options("labels=scores").label_columns(&table).unwrap(), [1, 2]);
        assert_eq!(
            table.next_batch().unwrap().unwrap().numbers(&[1, 2]).unwrap().to_string(),
            "[[0.9, 0.1],\n [0.2, 0.8]]"
        );
    }
    assert_eq!(prepared("scores.parquet", "id=scores").unwrap().names(), ["id", "scores"]);
    assert_refused(prepared("nested.parquet", "ignore=truth"), &["both \"embedding\" and \"spark\""]);
}

#[test]
fn a_flipped_bit_is_found_in_a_column_that_is_used_and_no_other_is_decoded() {
    let mut bytes = std::fs::read(fixture("saved/checksums.parquet")).unwrap();
    assert_eq!(read("a.parquet", &bytes, "labels=a id=id"), "#id|+a / first|1 / other|0");
    let at = bytes.windows(5).position(|word| word == b"first").unwrap();
    bytes[at] ^= 1;
    assert_refused(
        load("a.parquet", &bytes, "labels=a id=id"),
        &["column \"id\"", "checksum is wrong", "`ignore`"],
    );
    assert_eq!(read("a.parquet", &bytes, "labels=a ignore=id"), "+a / 1 / 0");
    let reader = TableReader::open(Folder::new().write("a.parquet", &bytes), &Default::default()).unwrap();
    assert!(Truth::from_table(reader, &options("labels=a")).is_ok());
}

#[test]
fn a_folder_is_its_parts_in_the_order_of_their_names() {
    let dataset = saved("by-site", "labels=a,b").unwrap();
    assert_eq!(show(&dataset), "x|~site|+a|+b / 0.5|n/w|1|0 / 1.5|n/w|0|1 / 2.5|s|1|1");
    assert_eq!(dataset.files().len(), 2);

    let folder = Folder::new();
    let part = |name: &str, columns: [(&str, Vec<i64>); 2]| {
        let cells: Vec<_> = (0..columns[0].1.len())
            .flat_map(|row| columns.iter().map(move |it| it.1[row].to_string()))
            .collect();
        let cells: Vec<_> = cells.iter().map(String::as_str).collect();
        write_table(folder.path(name), &columns.map(|(name, _)| (name, ColumnType::Integer)), &cells);
    };
    let whole = || Dataset::load(folder.path("t"), &options("labels=y"));
    folder.write("t/_SUCCESS", "");
    assert_refused(whole(), &["no Parquet parts"]);
    part("t/part.0.parquet", [("x", vec![]), ("y", vec![])]);
    part("t/part.2.parquet", [("x", vec![5]), ("y", vec![1])]);
    part("t/part.10.parquet", [("y", vec![0]), ("x", vec![9])]);
    folder.write("t/more.csv", "");
    assert_eq!(show(&whole().unwrap()), "x|+y / 5|1 / 9|0");
    assert_mentions(&whole().unwrap().warnings, "not \"more.csv\"");
    part("t/part.11.parquet", [("x", vec![1, 1]), ("y", vec![0, 2])]);
    assert_refused(whole(), &["part.11.parquet, row 2, column \"y\""]);
    part("t/part.11.parquet", [("z", vec![1]), ("y", vec![0])]);
    assert_refused(whole(), &["part.11.parquet: its columns differ", "\"x\", \"z\""]);
    part("t/train.parquet", [("x", vec![1]), ("y", vec![0])]);
    part("t/test.parquet", [("x", vec![1]), ("y", vec![0])]);
    assert_refused(whole(), &["for training and for testing"]);
}

/// Nulls at every depth, in both versions of pages, with dictionaries and with deltas.
#[test]
fn levels_and_encodings_give_the_same_cells() {
    let expected = [
        r#"sea|4294967295|1.5|5ms|2024-07-01 05:30:00 -04:00|[[1,null],[],null]|[{"name":"a\"","at":[2]},null]"#,
        "||||||",
        "seal|1|-0.25|-7ms|2024-01-01 04:30:00 -05:00|[]|[]",
    ];
    for name in ["deep.parquet", "deep-delta.parquet"] {
        let lines = cells(fixture("saved").join(name)).unwrap();
        assert_eq!(Vec::from_iter(lines[1..].iter().map(|line| line.join("|"))), expected, "{name}");
    }
}

#[test]
fn each_part_has_its_own_units_and_time_zones() {
    assert_eq!(
        cells(fixture("saved/units")).unwrap()[1..],
        [
            ["5s", "1970-01-01 00:00:00 +00:00"],
            ["5ms", "1970-01-01 09:00:00 +09:00"],
            ["5us", "1970-01-01 09:00:00 +09:00"],
        ]
    );
}

#[test]
fn no_changed_byte_makes_the_reader_panic() {
    let (folder, whole) = (Folder::new(), std::fs::read(fixture("saved/deep-delta.parquet")).unwrap());
    let is_refused = |&at: &usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x81;
        cells(folder.write("a.parquet", bytes)).is_err()
    };
    assert!((0..whole.len()).filter(is_refused).count() > whole.len() / 4);
}

/// More rows than are decoded at once, in which a column of bits turns into one of any numbers.
#[test]
fn bits_numbers_and_nulls_are_read_back() {
    let (folder, rows) = (Folder::new(), 40_003);
    let cell = |at: usize| match (at / 2, at % 2) {
        (row, _) if row % 7 == 3 => String::new(),
        (39_000, 1) => "-5".into(),
        (row, _) => (row * row % 5 % 2).to_string(),
    };
    let written = Vec::from_iter((0..2 * rows).map(cell));
    let columns = [("bits", ColumnType::Integer), ("numbers", ColumnType::Integer)];
    write_table(folder.path("a.parquet"), &columns, &Vec::from_iter(written.iter().map(String::as_str)));
    assert!(cells(folder.path("a.parquet")).unwrap()[1..].concat() == written);
}
