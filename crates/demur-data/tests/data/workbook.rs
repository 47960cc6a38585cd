//! Workbooks that pandas and openpyxl wrote. `scripts/make_format_fixtures.py` makes them.

use demur_data::{ColumnType, TableWriter};

use crate::support::{
    Folder, assert_mentions, assert_refused, cells, fixture, load, read, saved, show, write_table,
};

#[test]
fn a_frame_reads_with_its_index() {
    let dataset = saved("pandas.xlsx", "labels=a,b").unwrap();
    assert_eq!(show(&dataset), "#|x|+a|+b / 0|0.5|1|0 / 1|1.5|0|1 / 2|2.5|1|1");
    assert!(dataset.warnings.is_empty());
    assert_eq!(
        read("misnamed.csv", std::fs::read(fixture("saved/pandas.xlsx")).unwrap(), "labels=a,b"),
        show(&dataset)
    );
}

#[test]
fn titles_dates_and_numbers_as_text_are_read() {
    let dataset = saved("typed.xlsx", "labels=tags id=id ignore=a").unwrap();
    assert_eq!(
        show(&dataset),
        "#id|#day|share|as text|+sea|+sky / 007|2024-03-14|0.93|1234|1|1 / 123456789012345|2024-03-15 09:30:00|?|2.5|0|0"
    );
    assert_mentions(&dataset.warnings, "line 3: the column names are taken from this line");
    assert_mentions(&dataset.warnings, "only the sheet \"Tickets\" is read, and not \"Notes\"");
    let labels = saved("typed.xlsx", "labels=a header_line=3").unwrap().labels;
    assert_eq!(labels.values().as_slice().unwrap(), [Some(true), Some(false)]);
}

#[test]
fn faults_name_the_sheet_or_the_cell() {
    assert_refused(
        saved("typed.xlsx", "labels=a sheet=notes"),
        &["line 3, column \"x\": \"#DIV/0!\" is not a number"],
    );
    assert_refused(
        saved("typed.xlsx", "labels=a sheet=Other"),
        &["no sheet \"Other\"", "\"Tickets\", \"Notes\""],
    );
    let folder = Folder::new();
    write_table(folder.path("a.xlsx"), &[("t", ColumnType::Text), ("0.9", ColumnType::Text)], &["u", "0.1"]);
    assert_refused(cells(folder.path("a.xlsx")), &["line 1: this looks like a row of values"]);
    let whole = std::fs::read(fixture("saved/pandas.xlsx")).unwrap();
    assert_refused(load("a.xlsx", &whole[..whole.len() / 2], "labels=a"), &["damaged"]);
}

#[test]
fn what_is_written_stays_text_and_keeps_its_digits() {
    let folder = Folder::new();
    let columns = [("name", ColumnType::Text), ("hash", ColumnType::Integer), ("y", ColumnType::Integer)];
    let mut writer = TableWriter::create(folder.path("a.xlsx"), columns).unwrap();
    let mut rows = writer.rows();
    rows.text("=1+1");
    rows.integer(i64::MAX);
    rows.null_as("?");
    writer.write(rows).unwrap();
    writer.finish().unwrap();
    assert_eq!(cells(folder.path("a.xlsx")).unwrap()[1], ["=1+1", "9223372036854775807", "?"]);

    let too_wide = (0..=16_384).map(|column| (column.to_string(), ColumnType::Float));
    assert_refused(TableWriter::create(folder.path("b.xlsx"), too_wide), &["at most 16384 columns"]);
}

#[test]
fn a_fault_may_be_that_the_data_is_on_another_sheet() {
    let remark = "(only the sheet \"Tickets\" is read, and not \"Notes\"; choose one with ";
    assert_refused(saved("typed.xlsx", "labels=elsewhere"), &["no column \"elsewhere\"", remark]);
    assert_refused(saved("typed.xlsx", "labels=share"), &["no value for a label", remark]);
}

/// A zip archive of one part.
fn archive(name: &str, content: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<m/>"),
        (name, content),
    ] {
        archive.start_file(name, stored).unwrap();
        std::io::Write::write_all(&mut archive, content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_huge_cell_is_refused_before_it_is_unpacked() {
    let strings = format!("<sst><si><t>{}</t></si></sst>", "a".repeat(3 << 20));
    assert_refused(
        load("a.xlsx", archive("xl/sharedStrings.xml", &strings), "labels=y"),
        &["over 1 MiB, the limit"],
    );
}

#[test]
fn merged_cells_of_an_opendocument_sheet_fill_their_rows() {
    let cell = |text: &str, more: &str| {
        format!(
            "<table:table-cell office:value-type=\"string\"{more}><text:p>{text}</text:p></table:table-cell>"
        )
    };
    let rows = [
        cell("y", "") + &cell("id", ""),
        cell("1", "") + &cell("a", " table:number-rows-spanned=\"2\""),
        cell("0", "") + "<table:covered-table-cell/>",
        cell("1", ""),
    ];
    let rows = rows.map(|row| format!("<table:table-row>{row}</table:table-row>")).concat();
    let content = format!("<c><table:table table:name=\"S\">{rows}</table:table></c>");
    assert_eq!(read("a.ods", archive("content.xml", &content), "labels=y id=id"), "#id|+y / a|1 / a|0 / |1");
}
