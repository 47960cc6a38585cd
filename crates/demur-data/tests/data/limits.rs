//! Each limit refuses what lies beyond it, and none refuses wide real data.

use demur_data::limits::{MAX_COLUMNS, MAX_LINE_BYTES, MAX_PARQUET_DEPTH, MAX_XML_DEPTH};
use demur_data::{ColumnType, Dataset, read_text};

use crate::support::{Folder, assert_refused, cells, load, options, write_table};

#[test]
fn an_endless_line_is_refused() {
    let folder = Folder::new();
    let path = folder.write("a.arff", "@relation r\n@attribute y {0,1}\n@data\n");
    std::fs::File::options().write(true).open(&path).unwrap().set_len(1000 * MAX_LINE_BYTES as u64).unwrap();
    assert_refused(Dataset::load(&path, &options("labels=y")), &["line 4", "over 64 MiB"]);
    assert_refused(read_text(&path), &["over 64 MiB"]);
}

#[test]
fn too_many_columns_are_refused() {
    assert_refused(load("a.csv", ",".repeat(MAX_COLUMNS), ""), &["over 5000000 columns"]);
    assert_refused(load("a.svm", "0 99999999999:1\n", ""), &["line 1", "5000000, the limit"]);
    assert_refused(load("a.svm", "4000000 4000000:1\n", ""), &["over 5000000 columns"]);
    assert_refused(load("a.svm", "1 99999999999 1\n0 1:1\n", ""), &["line 1", "over 5000000 columns"]);
}

#[test]
fn declared_sizes_are_not_believed() {
    assert_refused(load("a.svm", "999999999999 2 2\n0 1:1\n", ""), &["declares 999999999999 rows"]);
    // Few bytes, but rows × labels would take 5 GB.
    assert_refused(load("a.svm", "50000 1:1\n".repeat(100_000), ""), &["over 4000000000 values"]);
}

#[test]
fn the_sizes_in_a_parquet_page_are_not_believed() {
    let folder = Folder::new();
    // In the first page's header, each doubled by Thrift's zigzag code: the 14 bytes and the 1 value of a plain page,
    // and the 16 bytes and the 2 entries of the dictionary that bits have.
    for (value, at, declared) in [("2", 7, 28), ("2", 12, 2), ("1", 7, 32), ("1", 12, 4)] {
        write_table(folder.path("a.parquet"), &[("y", ColumnType::Integer)], &[value]);
        assert_eq!(cells(folder.path("a.parquet")).unwrap()[1], [value]);
        let mut bytes = std::fs::read(folder.path("a.parquet")).unwrap();
        assert_eq!(bytes[at], declared);
        bytes.splice(at..=at, [0xfe, 0xff, 0xff, 0xff, 0x0f]);
        assert_refused(load("a.parquet", bytes, "labels=y"), &["impossible size"]);
    }
}

#[test]
fn a_deep_parquet_schema_is_refused() {
    let with_depth = |depth: usize| {
        // In Thrift: the version and a list of nodes, whose count takes three bytes; required groups of one child; an
        // integer column; and no rows.
        let count = [0, 7, 14].map(|shift| ((depth + 1) >> shift) as u8 & 0x7f);
        let mut footer = vec![0x15, 2, 0x19, 0xfc, count[0] | 0x80, count[1] | 0x80, count[2]];
        footer.extend([0x35, 0, 0x18, 1, b'g', 0x15, 2, 0].repeat(depth));
        footer.extend([0x15, 2, 0x25, 0, 0x18, 1, b'y', 0]);
        footer.extend([0x16, 0, 0x19, 0x0c, 0]);
        let length = (footer.len() as u32).to_le_bytes();
        let bytes = [&b"PAR1"[..], &footer[..], &length[..], &b"PAR1"[..]].concat();
        cells(Folder::new().write("a.parquet", bytes))
    };
    assert_eq!(with_depth(MAX_PARQUET_DEPTH).unwrap(), [["y"]]);
    assert_refused(with_depth(MAX_PARQUET_DEPTH + 1), &["more than 100 deep"]);
    assert_refused(with_depth(100_000), &["more than 100 deep"]);
}

#[test]
fn deep_or_self_expanding_xml_is_refused() {
    let folder = Folder::new();
    let data = folder.write("a.csv", "x,y\n5,1\n");
    let with_xml = |xml: String| {
        folder.write("a.xml", xml);
        Dataset::load(&data, &options(""))
    };
    let nested = |depth: usize| r#"<label name="y">"#.repeat(depth) + &"</label>".repeat(depth);
    assert_eq!(with_xml(nested(MAX_XML_DEPTH)).unwrap().labels.names(), ["y"]);
    assert_refused(with_xml(nested(MAX_XML_DEPTH + 1)), &["a.xml, line 1", "256 deep"]);
    let entity = r#"<!DOCTYPE labels [<!ENTITY e "y">]><labels><label name="&e;"/></labels>"#;
    assert_refused(with_xml(entity.into()), &["a.xml", "not well-formed"]);
}

#[test]
fn lines_longer_than_a_block_are_read() {
    let line = |cell: fn(usize) -> String| (0..30_000).map(cell).collect::<Vec<_>>().join(",");
    let (names, values) = (line(|at| format!("gene_number_{at}")), line(|at| format!("{at}.0625")));
    let dataset = load("a.csv", format!("{names},y\n{values},1\n{values},0\n"), "labels=y").unwrap();
    assert_eq!(dataset.features.matrix().to_dense().column(29_999).to_vec(), [29_999.062_5; 2]);
}
