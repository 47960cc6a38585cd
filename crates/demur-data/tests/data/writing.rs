//! The table writer, and what saving a data set does to the files around it.

use demur_data::{ColumnType, Dataset, SaveOptions, TableWriter};

use crate::support::{self, Folder, assert_mentions, assert_refused, load, options, show, write_table};

#[test]
fn no_text_is_written_as_a_formula_and_no_number_is_escaped() {
    let cells = [
        ("=1+1", "'=1+1"),
        ("+cmd", "'+cmd"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1", "\"'\t=1\""),
        ("=A(\"x\",1)", "\"'=A(\"\"x\"\",1)\""),
        ("'=1", "''=1"),
        ("'tis", "'tis"),
        ("-5", "-5"),
        ("'-5", "'-5"),
        ("+1.5e-3", "+1.5e-3"),
    ];
    let folder = Folder::new();
    for (text, written) in cells {
        let columns = [("=name", ColumnType::Text), ("n", ColumnType::Integer), ("x", ColumnType::Float)];
        write_table(folder.path("a.csv"), &columns, &[text, "-5", "-0.5"]);
        assert_eq!(folder.read("a.csv"), format!("'=name,n,x\n{written},-5,-0.5\n"));
        assert_eq!(
            support::cells(folder.path("a.csv")).unwrap(),
            [["=name", "n", "x"], [text, "-5", "-0.5"]]
        );
    }
}

#[test]
fn a_header_that_looks_like_another_delimiter_is_read_back() {
    let folder = Folder::new();
    for names in [&["sep=;"][..], &["sep=a"], &["'", ";'"]] {
        let columns: Vec<_> = names.iter().map(|&name| (name, ColumnType::Text)).collect();
        write_table(folder.path("a.csv"), &columns, &[]);
        assert_eq!(support::cells(folder.path("a.csv")).unwrap(), [names]);
    }
}

#[test]
fn a_name_that_ends_in_gz_is_compressed() {
    let folder = Folder::new();
    write_table(folder.path("a.csv.gz"), &[("x", ColumnType::Float)], &["0.5"]);
    assert!(std::fs::read(folder.path("a.csv.gz")).unwrap().starts_with(b"\x1f\x8b"));
    assert_eq!(support::cells(folder.path("a.csv.gz")).unwrap(), [["x"], ["0.5"]]);
}

#[test]
fn the_bytes_do_not_depend_on_how_rows_are_grouped() {
    let folder = Folder::new();
    for file in ["a.csv", "a.tsv.gz", "a.parquet", "a.jsonl", "a.xlsx"] {
        let written = |group: i64| {
            let columns = [("n", ColumnType::Integer), ("x", ColumnType::Float)];
            let mut writer = TableWriter::create(folder.path(file), columns).unwrap();
            for start in (0..4200).step_by(group as usize) {
                let mut rows = writer.rows();
                for row in start..start + group {
                    rows.integer(row);
                    rows.float(if row % 7 == 0 { f64::NAN } else { 1.0 / row as f64 });
                }
                writer.write(rows).unwrap();
            }
            writer.finish().unwrap();
            std::fs::read(folder.path(file)).unwrap()
        };
        assert!(written(3) == written(200), "{file}");
        assert_eq!(support::cells(folder.path(file)).unwrap()[5][1], "0.25");
    }
}

#[test]
fn wrong_rows_are_refused_and_leave_no_file() {
    let folder = Folder::new();
    let create = |file: &str, second: &str| {
        TableWriter::create(folder.path(file), [("a", ColumnType::Text), (second, ColumnType::Float)])
    };
    assert_refused(create("a.csv", "a"), &["two columns"]);
    assert_refused(create("a.arff", "b"), &[".csv, .tsv, .parquet"]);
    let mut writer = create("a.parquet", "b").unwrap();
    let mut rows = writer.rows();
    rows.text("half a row");
    assert_refused(writer.write(rows.clone()), &["column \"b\""]);
    rows.integer(1);
    assert_refused(writer.write(rows), &["Float", "column \"b\""]);
    drop(writer);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_table_says_how_to_read_it_back() {
    let dataset = load("a.csv", "id,zip,y\na,10115,1\nb,80331,0\n", "labels=y id=id nominal=zip").unwrap();
    let notes = dataset.save(Folder::new().path("b.csv"), &Default::default()).unwrap();
    for part in ["labels = \"last:1\"", "\"id\" with `id`", "\"zip\" with `nominal`"] {
        assert_mentions(&notes, part);
    }
    assert_refused(dataset.save("b.npy", &Default::default()), &["names no format"]);
}

#[test]
fn compressed_files_are_written_by_their_extension() {
    let (folder, dataset) = (Folder::new(), load("a.csv", "x1,y0\n0.5,1\n", "labels=y0").unwrap());
    for (file, magic) in
        [("a.arff.gz", &b"\x1f\x8b"[..]), ("b.svm.bz2", b"BZh"), ("c.parquet.gz", b"\x1f\x8b")]
    {
        dataset.save(folder.path(file), &Default::default()).unwrap();
        assert!(std::fs::read(folder.path(file)).unwrap().starts_with(magic), "{file}");
        assert_eq!(show(&Dataset::load(folder.path(file), &options("labels=y0")).unwrap()), show(&dataset));
    }
}

#[test]
fn a_label_file_that_other_data_needs_is_never_changed() {
    let (folder, hierarchy) =
        (Folder::new(), r#"<labels><label name="a"><label name="b"/></label></labels>"#);
    folder.write("set.xml", hierarchy);
    let source = folder.write("set-train.csv", "x,a,b\n5,1,0\n");
    let save = |settings: &str| {
        Dataset::load(&source, &options(settings)).unwrap().save(folder.path("set.arff"), &Default::default())
    };
    assert_refused(save("labels=b"), &["set.xml", "set-train.csv"]);
    assert!(!folder.path("set.arff").exists());
    save("").unwrap();
    assert_eq!(folder.read("set.xml"), hierarchy);

    let fewer = Dataset::load(&source, &options("labels=b")).unwrap();
    std::fs::remove_file(&source).unwrap();
    fewer.save(folder.path("set.arff"), &Default::default()).unwrap();
    assert_eq!(Dataset::load(folder.path("set.arff"), &options("")).unwrap().labels.names(), ["b"]);
}

#[test]
fn an_unrelated_xml_file_is_never_replaced() {
    let (folder, dataset) = (Folder::new(), load("a.csv", "x,y\n5,1\n", "labels=y").unwrap());
    for other in ["<notes/>", "no XML <", r#"<labels><label name="z"/></labels>"#] {
        folder.write("mine.xml", other);
        assert_refused(
            dataset.save(folder.path("mine.arff"), &Default::default()),
            &["mine.xml", "would replace it"],
        );
        assert_eq!((folder.read("mine.xml").as_str(), folder.path("mine.arff").exists()), (other, false));
    }
    folder.write("mine.arff", "older");
    folder.write("mine.xml", "<notes/>");
    assert_refused(dataset.save(folder.path("mine.arff"), &Default::default()), &["no MULAN label file"]);
}

#[test]
fn a_name_with_an_apostrophe_before_a_formula_survives() {
    let folder = Folder::new();
    let text = "id,'=x,''=y,tags\n'+4917,5,7,'=a|'=b\n'=c,'-2,3,'=b\n";
    let dataset = load("a.csv", text, "id=id ignore=tags labels=first:1 label_values=other=1").unwrap();
    assert_eq!(show(&dataset), "#id|'=y|+=x / '+4917|7|1 / =c|3|1");
    dataset.save(folder.path("b.csv"), &Default::default()).unwrap();
    assert_eq!(folder.read("b.csv"), "id,''=y,'=x\n'+4917,7,1\n'=c,3,1\n");
    // Another program does not know of the apostrophe that demur takes off, and the names must still meet.
    let listed = load("a.csv", text, "labels=tags id=id,'=x").unwrap().labels;
    let index = demur_data::NameIndex::new(listed.names());
    assert_eq!(["=a", "'=a", "=b", "'=b"].map(|name| index.find(name).is_some()), [true; 4]);
}

#[test]
fn csv_is_written_in_the_dialect_of_its_source_on_request() {
    let folder = Folder::new();
    let forms = [
        "town;x;y\n\"a;b\";-0,25;1\n",
        "town,x,y\na,\"0,5\",1\n",
        "town|x|y\na|0.5|1\n",
        "town x y\n\"a b\" 0.5 1\n",
    ];
    for text in forms {
        let (dataset, mut options) = (load("a.csv", text, "labels=y").unwrap(), SaveOptions::default());
        options.dialect = dataset.dialect().unwrap();
        dataset.save(folder.path("b.csv"), &options).unwrap();
        assert_eq!(folder.read("b.csv"), text);
    }
}
